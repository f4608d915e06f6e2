"""What every mining method returns: patterns as lists of edges, and the units that hold them."""

from typing import NamedTuple

import numpy as np
import polars as pl

from kgmotif.arrays import Indices, Int32, Int64, Ragged
from kgmotif.mining.graphs import EDGE_TYPE, Edges, Graphs


class Found(NamedTuple):
    """A row a pattern. An edge is three values: source, property and target.

    Sources and targets count from the pattern's first node.
    """

    labels: Ragged
    triples: Ragged
    holders: Ragged

    @staticmethod
    def of(patterns: Graphs, holders: Ragged) -> "Found":
        sources, properties, targets = patterns.edges()
        firsts = patterns.node_offsets[patterns.owners[sources]]
        triples = np.column_stack([sources - firsts, properties, targets - firsts])
        offsets = 3 * patterns.arc_offsets[patterns.node_offsets] // 2
        labels = Ragged(patterns.node_offsets, patterns.labels)
        return Found(labels, Ragged(offsets, triples.astype(np.int32).ravel()), holders)

    @staticmethod
    def stack(parts: "list[Found]") -> "Found":
        nothing = Ragged.of([])
        return Found(*(Ragged.stack([nothing, *(p[i] for p in parts)]) for i in range(3)))

    @property
    def n_patterns(self) -> int:
        return self.labels.n_rows

    @property
    def n_values(self) -> int:
        return sum(len(rows.values) for rows in self)

    @property
    def counts(self) -> Int64:
        return self.holders.lengths

    @property
    def sizes(self) -> Int64:
        return self.triples.lengths // 3

    def take(self, chosen: Indices) -> "Found":
        return Found(*(rows.take(chosen) for rows in self))

    def edges(self) -> tuple[Int32, Edges]:
        """Each edge's pattern, and the edges, with nodes numbered across all patterns."""
        owners = np.repeat(np.arange(self.n_patterns, dtype=np.int32), self.sizes)
        sources, properties, targets = self.triples.values.reshape(-1, 3).T
        firsts = self.labels.offsets[:-1].astype(np.int32)[owners]
        return owners, Edges(sources + firsts, properties, targets + firsts)

    def graphs(self, *, is_directed: bool) -> Graphs:
        nodes, edges = self.labels, self.edges()[1]
        return Graphs.build(
            nodes.n_rows, nodes.row_indices, nodes.values, edges, is_directed=is_directed
        )

    def edge_table(self, *, is_directed: bool) -> pl.DataFrame:
        """As `Graphs.edge_table`."""
        owners, (sources, properties, targets) = self.edges()
        one, other = self.labels.values[sources], self.labels.values[targets]
        if not is_directed:
            one, other = np.minimum(one, other), np.maximum(one, other)
        columns = owners, one, properties, other
        return pl.DataFrame(dict(zip(("graph", *EDGE_TYPE), columns, strict=True)))
