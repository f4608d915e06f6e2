"""What every mining method returns: patterns as lists of edges, and the units that hold them."""

from typing import NamedTuple

import numpy as np
import polars as pl

from kgmotif.arrays import Indices, Int32, Int64, Ragged
from kgmotif.mining.graphs import Edges, Graphs, edge_table_of


class PatternArrays(NamedTuple):
    """Many patterns in flat arrays, with a row a pattern in each field.

    Attributes:
        labels: The label of each node.
        triples: Three values for each edge: source, property and target. Sources and targets
            count from the pattern's first node.
        supporting_units: The units that contain the pattern, ascending.
    """

    labels: Ragged
    triples: Ragged
    supporting_units: Ragged

    @staticmethod
    def of(patterns: Graphs, supporting_units: Ragged) -> "PatternArrays":
        """The patterns that are these graphs."""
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
        """The patterns of all the parts, in turn."""
        return PatternArrays(
            labels=Ragged.stack([part.labels for part in parts]),
            triples=Ragged.stack([part.triples for part in parts]),
            supporting_units=Ragged.stack([part.supporting_units for part in parts]),
        )

    @property
    def n_patterns(self) -> int:
        """The number of patterns."""
        return self.labels.n_rows

    @property
    def n_values(self) -> int:
        """How many numbers are stored, as a measure of memory."""
        return sum(len(rows.values) for rows in self)

    @property
    def counts(self) -> Int64:
        """Each pattern's support, as a number of units."""
        return self.supporting_units.lengths

    @property
    def sizes(self) -> Int64:
        """Each pattern's number of edges."""
        return self.triples.lengths // 3

    def take(self, chosen: Indices) -> "PatternArrays":
        """Some of the patterns, in the given order."""
        return PatternArrays(
            labels=self.labels.take(chosen),
            triples=self.triples.take(chosen),
            supporting_units=self.supporting_units.take(chosen),
        )

    def edges(self) -> tuple[Int32, Edges]:
        """Each edge's pattern, and the edges, with nodes numbered across all patterns."""
        pattern_indices = np.repeat(np.arange(self.n_patterns, dtype=np.int32), self.sizes)
        sources, properties, targets = self.triples.values.reshape(-1, 3).T
        firsts = self.labels.offsets[:-1].astype(np.int32)[pattern_indices]
        return pattern_indices, Edges(sources + firsts, properties, targets + firsts)

    def graphs(self, *, is_directed: bool) -> Graphs:
        """The patterns as adjacency lists."""
        _, edges = self.edges()
        nodes = self.labels
        return Graphs.build(
            nodes.n_rows, nodes.row_indices, nodes.values, edges, is_directed=is_directed
        )

    def edge_table(self, *, is_directed: bool) -> pl.DataFrame:
        """The table of `Graphs.edge_table`, without the cost of building the graphs."""
        pattern_indices, edges = self.edges()
        source_labels = self.labels.values[edges.sources]
        target_labels = self.labels.values[edges.targets]
        if is_directed:
            return edge_table_of(pattern_indices, source_labels, edges.properties, target_labels)
        lower = np.minimum(source_labels, target_labels)
        higher = np.maximum(source_labels, target_labels)
        return edge_table_of(pattern_indices, lower, edges.properties, higher)
