"""Every frequent connected subgraph, or every closed one.

The search is gSpan's: a pattern is a depth-first code (`codes`), it grows along its rightmost path
(`extension`), and only the lowest code of a graph is followed (`minimality`). Two things keep the
embeddings few. Interchangeable nodes of a unit are used in one order (`twins`), and leaves that
can grow no more are matched rather than listed (`placement`).

Time is the number of patterns times their embeddings; either can be exponential, hence the limits.

Reference: Yan and Han, "gSpan: graph-based substructure pattern mining".
"""
