"""The units as the search reads them: frequent arcs only, with types numbered in search order."""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Int32, Int64, Ragged
from kgmotif.compiled import inlined
from kgmotif.mining.arc_types import ArcTypes
from kgmotif.mining.exact.twins import Adjacency, Twins, find_twins
from kgmotif.mining.graphs import Graphs


class TypeTable(NamedTuple):
    """The frequent types of arc, numbered in search order.

    Rare labels come first, so that patterns start where embeddings are few.

    Attributes:
        reverse: The type of the same edge from its other end.
        lowest: The lower of the two. A minimum code starts with its lowest.
        places: Its place among the types that leave the same label.
        widths: The number of those types.
        is_unique: Whether no unit has two nodes with the label that it reaches.
        heads: That label.
        codes: Its property and direction, as in `Graphs`.
        rivals: The types that may not leave the same vertex, ascending.
    """

    reverse: Int32
    lowest: Int32
    places: Int32
    widths: Int32
    is_unique: Bool
    heads: Int32
    codes: Int32
    rivals: Ragged


class GraphIndex(NamedTuple):
    """All the units as one graph of their frequent arcs.

    Attributes:
        graph: The arcs of each node.
        types: What the types of the arcs are.
        units: Each node's unit.
        twins: Each node's previous twin, or -1.
        most_nodes: The size of the largest unit.
    """

    graph: Adjacency
    types: TypeTable
    units: Int32
    twins: Int32
    most_nodes: int


class StartNodes(NamedTuple):
    """The patterns of one vertex, from which the search starts. Both fields are by label.

    Attributes:
        types: A type of arc that reaches the label.
        nodes: Its nodes, without those that are copies of others.
    """

    types: Int32
    nodes: Ragged


def build_index(units: Graphs, arcs: ArcTypes, minimum: int) -> tuple[GraphIndex, StartNodes]:
    """Index the arcs whose type has a support of at least `minimum`."""
    # Rarity is taken before any arc is dropped, so the order of patterns is that of any threshold.
    rarity = np.bincount(units.labels) << 32 | np.arange(units.labels.max() + 1)
    frequent = np.flatnonzero(arcs.counts >= minimum)
    keys = arcs.codes[frequent], rarity[arcs.heads[frequent]], rarity[arcs.tails[frequent]]
    frequent = frequent[np.lexsort(keys)]
    new_numbers = np.full(len(arcs.counts), -1, np.int32)
    new_numbers[frequent] = np.arange(len(frequent))
    arc_types = new_numbers[arcs.of_arcs]
    is_kept = arc_types >= 0
    units = units.with_arcs(is_kept)
    graph = Adjacency(units.arc_offsets, units.neighbours, arc_types[is_kept])
    types = _type_table(units, arcs, frequent, rarity)
    twins = Twins.empty(len(units.labels))
    find_twins(graph, units.node_offsets, twins)
    index = GraphIndex(
        graph=graph,
        types=types,
        units=units.graph_indices,
        twins=twins.previous,
        most_nodes=int(np.diff(units.node_offsets).max()),
    )
    return index, _start_nodes(graph, types, twins)


def _type_table(units: Graphs, arcs: ArcTypes, frequent: Int64, rarity: Int64) -> TypeTable:
    """Describe the `frequent` types, which are sorted by the `rarity` of their tails and heads."""
    tails = rarity[arcs.tails[frequent]]
    heads = rarity[arcs.heads[frequent]]
    codes = arcs.codes[frequent]
    is_repeated = np.zeros(len(rarity), np.bool_)
    is_repeated[units.repeated_labels()] = True
    _, firsts, groups, widths = np.unique(
        tails, return_index=True, return_inverse=True, return_counts=True
    )
    # Every type's reverse is frequent too, so sorting the reversed types lines them up.
    reverse = np.lexsort((codes ^ units.is_directed, tails, heads)).astype(np.int32)
    return TypeTable(
        reverse=reverse,
        lowest=np.minimum(reverse, np.arange(len(reverse), dtype=np.int32)),
        places=(np.arange(len(tails)) - firsts[groups]).astype(np.int32),
        widths=widths[groups].astype(np.int32),
        is_unique=~is_repeated[arcs.heads[frequent]],
        heads=arcs.heads[frequent],
        codes=codes,
        rivals=_renumbered_rivals(arcs, frequent),
    )


def _renumbered_rivals(arcs: ArcTypes, frequent: Int64) -> Ragged:
    """The rivals among the `frequent` types, by their places there."""
    if arcs.rivals is None:
        return Ragged(np.zeros(len(frequent) + 1, np.int64), np.empty(0, np.int32))
    places = np.full(len(arcs.counts), -1, np.int32)
    places[frequent] = np.arange(len(frequent))
    rivals = arcs.rivals.take(frequent)
    rivals = rivals.keep(places[rivals.values] >= 0)
    return Ragged.distinct(rivals.row_indices, places[rivals.values], len(frequent))


def _start_nodes(graph: Adjacency, types: TypeTable, twins: Twins) -> StartNodes:
    """Group the nodes by label, which the type of a node's first arc tells."""
    is_first_of_label = types.places == 0
    label_of_type = np.cumsum(is_first_of_label) - 1
    nodes = np.flatnonzero(~twins.is_copy)
    labels = label_of_type[graph.types[graph.offsets[nodes]]]
    by_label = Ragged.group(labels, nodes, int(is_first_of_label.sum()))
    return StartNodes(types.reverse[is_first_of_label], by_label)


@inlined
def has_arc(graph: Adjacency, tail: int, head: int, type_: int) -> bool:
    """Whether such an arc leads from `tail` to `head`, or to any node if `head` is -1."""
    for arc in range(graph.offsets[tail], graph.offsets[tail + 1]):
        if graph.types[arc] == type_ and (head < 0 or graph.neighbours[arc] == head):
            return True
    return False
