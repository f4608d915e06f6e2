"""The sources of a graph in; `Statements` out, which `Graph.build` codes. Start at `sources`."""
