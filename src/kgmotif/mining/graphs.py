"""Many small labelled graphs in flat arrays. Units and patterns both have this form."""

from typing import NamedTuple

import numpy as np
import polars as pl

from kgmotif.arrays import Bool, Indices, Int32, Int64, Ragged, UInt64, offsets_of, spans
from kgmotif.compiled import kernel, sorted_order

# Numba compiles a kernel anew for each literal argument, so callers pass NumPy scalars instead.
Integer = int | np.int32 | np.int64

EDGE_TYPE = ("source_label", "property", "target_label")


class Edges(NamedTuple):
    """A list of edges as three parallel columns. Sources and targets are node numbers."""

    sources: Int32
    properties: Int32
    targets: Int32

    def keep(self, mask: Bool) -> "Edges":
        """The edges where `mask` holds."""
        return Edges(self.sources[mask], self.properties[mask], self.targets[mask])

    def followed_by(self, other: "Edges") -> "Edges":
        """These edges and then the others."""
        return Edges(
            sources=np.concatenate([self.sources, other.sources]),
            properties=np.concatenate([self.properties, other.properties]),
            targets=np.concatenate([self.targets, other.targets]),
        )


class Graphs(NamedTuple):
    """Many labelled graphs as one adjacency list, which kernels take as it is.

    Nodes are numbered across all graphs, and sorted by label within each. An edge is stored at both
    its ends, as two *arcs*. A node's arcs are sorted by neighbour, then code.

    Attributes:
        node_offsets: Graph g has the nodes `node_offsets[g]:node_offsets[g + 1]`.
        labels: Each node's label.
        arc_offsets: Node n has the arcs `arc_offsets[n]:arc_offsets[n + 1]`.
        neighbours: The node that each arc reaches.
        codes: Twice each arc's property, plus 1 for the arc at the target of a directed edge.
        is_directed: False for a collection, such as one of molecules.
    """

    node_offsets: Int64
    labels: Int32
    arc_offsets: Int64
    neighbours: Int32
    codes: Int32
    is_directed: bool = True

    @staticmethod
    def build(
        n_graphs: int,
        graph_indices: Indices,
        labels: Indices,
        edges: Edges,
        ties: UInt64 | None = None,
        *,
        is_directed: bool = True,
    ) -> "Graphs":
        """Graphs from each node's graph and label, and the edges between the nodes.

        Only nodes with an edge are kept. Those with one label are ordered by `ties`.
        """
        ends = np.concatenate([edges.sources, edges.targets])
        degrees = np.bincount(ends, minlength=len(labels))
        order = np.flatnonzero(degrees)
        if ties is not None:
            order = order[np.argsort(ties[order], kind="stable")]
        order = order[sorted_order(graph_indices[order], labels[order])]
        renumbered = np.zeros(len(labels), np.int32)
        renumbered[order] = np.arange(len(order))
        neighbours = renumbered[np.concatenate([edges.targets, edges.sources])]
        codes = np.concatenate([2 * edges.properties, 2 * edges.properties + is_directed])
        arcs = sorted_order(renumbered[ends], neighbours, codes)
        return Graphs(
            node_offsets=offsets_of(np.bincount(graph_indices[order], minlength=n_graphs)),
            labels=labels[order].astype(np.int32),
            arc_offsets=offsets_of(degrees[order]),
            neighbours=neighbours[arcs].astype(np.int32),
            codes=codes[arcs].astype(np.int32),
            is_directed=is_directed,
        )

    @property
    def n_graphs(self) -> int:
        """The number of graphs, empty ones included."""
        return len(self.node_offsets) - 1

    @property
    def graph_indices(self) -> Int32:
        """The graph of each node."""
        return np.repeat(np.arange(self.n_graphs, dtype=np.int32), np.diff(self.node_offsets))

    @property
    def edge_counts(self) -> Int64:
        """The number of edges in each graph."""
        return np.diff(self.arc_offsets[self.node_offsets]) // 2

    @property
    def tails(self) -> Int32:
        """The node that each arc leaves."""
        return np.repeat(np.arange(len(self.labels), dtype=np.int32), np.diff(self.arc_offsets))

    @property
    def outgoing(self) -> Bool:
        """A mask of one arc for each edge: at its source, or if undirected at its lower node."""
        if self.is_directed:
            return np.asarray((self.codes & 1) == 0)
        return np.asarray(self.tails < self.neighbours)

    def edges(self, arcs: Bool | None = None) -> Edges:
        """Each edge once, by source; or only those whose arcs are marked."""
        every = Edges(self.tails, self.codes // 2, self.neighbours)
        return every.keep(self.outgoing if arcs is None else self.outgoing & arcs)

    def rebuilt(
        self,
        n_graphs: int,
        graph_indices: Indices,
        labels: Indices,
        edges: Edges,
        ties: UInt64 | None = None,
    ) -> "Graphs":
        """As `build`, for graphs that are directed if these are."""
        return Graphs.build(
            n_graphs, graph_indices, labels, edges, ties, is_directed=self.is_directed
        )

    def edge_table(self) -> pl.DataFrame:
        """A row for each of `edges()`, with the columns `graph` and `EDGE_TYPE`."""
        sources, properties, targets = self.edges()
        return edge_table_of(
            self.graph_indices[sources], self.labels[sources], properties, self.labels[targets]
        )

    def take(self, chosen: Indices) -> "Graphs":
        """Some of the graphs, in the given order."""
        firsts = self.node_offsets[chosen]
        sizes = self.node_offsets[chosen + 1] - firsts
        nodes = spans(firsts, sizes)
        degrees = self.arc_offsets[nodes + 1] - self.arc_offsets[nodes]
        arcs = spans(self.arc_offsets[nodes], degrees)
        shifts = np.repeat(np.arange(len(nodes)) - nodes, degrees)
        return self._replace(
            node_offsets=offsets_of(sizes),
            labels=self.labels[nodes],
            arc_offsets=offsets_of(degrees),
            neighbours=(self.neighbours[arcs] + shifts).astype(np.int32),
            codes=self.codes[arcs],
        )

    def repeated_labels(self) -> Int32:
        """The label of each node that follows one like it in its graph."""
        follows = np.append(False, self.labels[1:] == self.labels[:-1])
        follows[self.node_offsets[self.node_offsets < len(follows)]] = False
        return self.labels.compress(follows[: len(self.labels)])

    def with_arcs(self, mask: Bool) -> "Graphs":
        """The graphs with only the arcs where `mask` holds, and the nodes that keep an arc.

        The mask must agree on the two arcs of each edge.
        """
        if mask.all():
            return self
        kept = Ragged(self.arc_offsets, self.neighbours).keep(mask)
        stays = kept.lengths > 0
        numbers = offsets_of(stays.astype(np.int32))
        return self._replace(
            node_offsets=numbers[self.node_offsets],
            labels=self.labels[stays],
            arc_offsets=offsets_of(kept.lengths[stays]),
            neighbours=numbers.astype(np.int32)[kept.values],
            codes=self.codes[mask],
        )


def edge_table_of(
    graph_indices: Indices, source_labels: Int32, properties: Int32, target_labels: Int32
) -> pl.DataFrame:
    """A table of edges with the columns `graph` and `EDGE_TYPE`."""
    columns = graph_indices, source_labels, properties, target_labels
    return pl.DataFrame(dict(zip(("graph", *EDGE_TYPE), columns, strict=True)))


@kernel
def first_at_least(values: Int32, start: int, stop: int, wanted: Integer) -> int:
    """The first position in the sorted `values[start:stop]` with at least `wanted`, or `stop`."""
    while start < stop:
        middle = (start + stop) // 2
        if values[middle] < wanted:
            start = middle + 1
        else:
            stop = middle
    return start
