"""Many small labelled graphs in flat arrays. Units and patterns both have this form."""

from typing import NamedTuple

import numpy as np
import polars as pl

from kgmotif.arrays import Bool, Indices, Int32, Int64, UInt64, offsets_of
from kgmotif.compiled import kernel

# Numba compiles a kernel anew for each literal argument, so callers pass NumPy scalars instead.
Integer = int | np.int32 | np.int64

EDGE_TYPE = ("source_label", "property", "target_label")


class Edges(NamedTuple):
    sources: Int32
    properties: Int32
    targets: Int32

    def keep(self, mask: Bool) -> "Edges":
        return Edges(self.sources[mask], self.properties[mask], self.targets[mask])


class Graphs(NamedTuple):
    """Nodes are numbered across all graphs, and sorted by label within each.

    An edge is stored at both its ends, as two arcs. The arc's code is twice the property at the
    source, and one more at the target. A node's arcs are sorted by neighbour, then code.
    """

    node_offsets: Int64
    labels: Int32
    arc_offsets: Int64
    neighbours: Int32
    codes: Int32

    @staticmethod
    def build(
        n_graphs: int, owners: Indices, labels: Indices, edges: Edges, ties: UInt64 | None = None
    ) -> "Graphs":
        """Only nodes with an edge are kept. Those with one label are ordered by `ties`."""
        ends = np.concatenate([edges.sources, edges.targets])
        degrees = np.bincount(ends, minlength=len(labels))
        order = np.flatnonzero(degrees)
        if ties is not None:
            order = order[np.argsort(ties[order], kind="stable")]
        places = owners[order].astype(np.int64) << 32 | labels[order]
        order = order[np.argsort(places, kind="stable")]
        renumbered = np.zeros(len(labels), np.int64)
        renumbered[order] = np.arange(len(order))
        neighbours = renumbered[np.concatenate([edges.targets, edges.sources])]
        codes = np.concatenate([2 * edges.properties, 2 * edges.properties + 1])
        arcs = np.lexsort((codes, renumbered[ends] << 32 | neighbours))
        return Graphs(
            node_offsets=offsets_of(np.bincount(owners[order], minlength=n_graphs)),
            labels=labels[order].astype(np.int32),
            arc_offsets=offsets_of(degrees[order]),
            neighbours=neighbours[arcs].astype(np.int32),
            codes=codes[arcs].astype(np.int32),
        )

    @property
    def n_graphs(self) -> int:
        return len(self.node_offsets) - 1

    @property
    def owners(self) -> Int32:
        """The graph of each node."""
        return np.repeat(np.arange(self.n_graphs, dtype=np.int32), np.diff(self.node_offsets))

    @property
    def edge_counts(self) -> Int64:
        return np.diff(self.arc_offsets[self.node_offsets]) // 2

    def edges(self, arcs: Bool | None = None) -> Edges:
        """Each edge once, by source; or only those whose arcs are marked."""
        nodes = np.arange(len(self.labels), dtype=np.int32)
        every = Edges(np.repeat(nodes, np.diff(self.arc_offsets)), self.codes // 2, self.neighbours)
        outgoing = self.codes % 2 == 0
        return every.keep(outgoing if arcs is None else outgoing & arcs)

    def edge_table(self) -> pl.DataFrame:
        """The `graph` and the `EDGE_TYPE` of each of `edges()`."""
        sources, properties, targets = self.edges()
        columns = self.owners[sources], self.labels[sources], properties, self.labels[targets]
        return pl.DataFrame(dict(zip(("graph", *EDGE_TYPE), columns, strict=True)))

    def edge_frequencies(self) -> Int64:
        """For each of `edges()`, the number of graphs that hold an edge like it."""
        holders = pl.col("graph").n_unique().over(EDGE_TYPE).cast(pl.Int64)
        return self.edge_table().select(holders).to_series().to_numpy()

    def only(self, graph: int) -> "Graphs":
        """One graph, with its nodes numbered from 0."""
        first, stop = self.node_offsets[graph : graph + 2].tolist()
        arc_offsets = self.arc_offsets[first : stop + 1]
        arcs = slice(arc_offsets[0], arc_offsets[-1])
        return Graphs(
            node_offsets=np.array([0, stop - first], np.int64),
            labels=self.labels[first:stop],
            arc_offsets=arc_offsets - arc_offsets[0],
            neighbours=self.neighbours[arcs] - first,
            codes=self.codes[arcs],
        )

    def take(self, chosen: Indices) -> "Graphs":
        """Some of the graphs, each at most once, in the given order."""
        places = np.full(self.n_graphs, -1)
        places[chosen] = np.arange(len(chosen))
        owners, edges = places[self.owners], self.edges()
        return Graphs.build(
            len(chosen), owners, self.labels, edges.keep(owners[edges.sources] >= 0)
        )

    def with_edges(self, mask: Bool) -> "Graphs":
        return Graphs.build(self.n_graphs, self.owners, self.labels, self.edges().keep(mask))


@kernel
def first_at_least(values: Int32, start: int, stop: int, wanted: Integer) -> int:
    """Binary search in `values[start:stop]`."""
    while start < stop:
        middle = (start + stop) // 2
        if values[middle] < wanted:
            start = middle + 1
        else:
            stop = middle
    return start
