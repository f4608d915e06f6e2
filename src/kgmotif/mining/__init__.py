"""From a graph and a query to patterns. Knows nothing of users. Start reading at `mine`.

cutting the graph   query -> paths -> resolved_query -> units, which are `graphs` in a `database`
what nodes mean     labels, hierarchy, rules
searching           `methods` picks chunking (with `candidates`), exact/ or itemsets/;
                    subsumption runs them on a hierarchy
comparing graphs    matching, embedding, refinement
the result          `found` as arrays; `patterns`, `pattern` and `shape` for callers; lift
showing a pattern   wording (with `english`), drawing/, rdf/
a first query       proposal
"""
