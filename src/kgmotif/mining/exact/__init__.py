"""Every frequent connected subgraph, or every closed one, by gSpan.

A pattern is a DFS code. It grows by rightmost extension, and only the minimum code of a graph is
followed, so each pattern is met once. Two things keep the embeddings few: interchangeable nodes of
a unit are used in one order, and leaves that can grow no more are matched rather than listed.
A search for contrast also leaves out the branches that its `bound` rules out.

Time is the number of patterns times their embeddings; either can be exponential, hence the limits.

run                 the entry point, which spreads the search over threads
branch              one thread's part of the search, and its memory
search              the depth-first search itself
search_state        what it works on: its limits, its stack and its output
reporting           writing a pattern to that output, and counting the labels of its units
graph_index         the units as the search reads them
dfs_code            a pattern as a sequence of edges, and their order
embedding           where a pattern lies in a unit
extension           the support of each rightmost extension of a pattern
minimality          whether a code is the minimum one of its graph
twins               the interchangeable nodes
early_termination   the branches that can hold no closed pattern
closed              the closed patterns among those that are left

The kernels here are hot. They index with `np.uint32` to spare Numba's test for a negative index.

Reference: Yan and Han, "gSpan: graph-based substructure pattern mining".
"""
