"""What every mining method returns: patterns as lists of edges, and the units that hold them."""

from typing import NamedTuple

import numpy as np
import polars as pl

from kgmotif.arrays import Indices, Int32, Int64, Ragged
from kgmotif.mining.graphs import EDGE_TYPE, Edges, Graphs


class PatternArrays(NamedTuple):
    """A row a pattern. An edge is three values: source, property and target.

    Sources and targets count from the pattern's first node.
    """

    labels: Ragged
    triples: Ragged
    supporting_units: Ragged

    @staticmethod
    def of(patterns: Graphs, supporting_units: Ragged) -> "PatternArrays":
        sources, properties, targets = patterns.edges()
        firsts = patterns.node_offsets[patterns.graph_indices[sources]]
        triples = np.column_stack([sources - firsts, properties, targets - firsts])
        offsets = 3 * patterns.arc_offsets[patterns.node_offsets] // 2
        labels = Ragged(patterns.node_offsets, patterns.labels)
        return PatternArrays(
            labels, Ragged(offsets, triples.astype(np.int32).ravel()), supporting_units
        )

    @staticmethod
    def stack(parts: "list[PatternArrays]") -> "PatternArrays":
        nothing = Ragged.of([])
        return PatternArrays(*(Ragged.stack([nothing, *(p[i] for p in parts)]) for i in range(3)))

    @property
    def n_patterns(self) -> int:
        return self.labels.n_rows

    @property
    def n_values(self) -> int:
        return sum(len(rows.values) for rows in self)

    @property
    def counts(self) -> Int64:
        return self.supporting_units.lengths

    @property
    def sizes(self) -> Int64:
        return self.triples.lengths // 3

    def take(self, chosen: Indices) -> "PatternArrays":
        return PatternArrays(*(rows.take(chosen) for rows in self))

    def edges(self) -> tuple[Int32, Edges]:
        """Each edge's pattern, and the edges, with nodes numbered across all patterns."""
        graph_indices = np.repeat(np.arange(self.n_patterns, dtype=np.int32), self.sizes)
        sources, properties, targets = self.triples.values.reshape(-1, 3).T
        firsts = self.labels.offsets[:-1].astype(np.int32)[graph_indices]
        return graph_indices, Edges(sources + firsts, properties, targets + firsts)

    def graphs(self, *, is_directed: bool) -> Graphs:
        nodes, edges = self.labels, self.edges()[1]
        return Graphs.build(
            nodes.n_rows, nodes.row_indices, nodes.values, edges, is_directed=is_directed
        )

    def edge_table(self, *, is_directed: bool) -> pl.DataFrame:
        """As `Graphs.edge_table`."""
        graph_indices, (sources, properties, targets) = self.edges()
        one, other = self.labels.values[sources], self.labels.values[targets]
        if not is_directed:
            one, other = np.minimum(one, other), np.maximum(one, other)
        columns = graph_indices, one, properties, other
        return pl.DataFrame(dict(zip(("graph", *EDGE_TYPE), columns, strict=True)))
