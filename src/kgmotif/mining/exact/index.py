"""The units as the search reads them: frequent arcs only, with types numbered in search order."""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Int32, Ragged
from kgmotif.compiled import inlined
from kgmotif.mining.arc_types import ArcTypes
from kgmotif.mining.exact.twins import Adjacency, Twins, find_twins
from kgmotif.mining.graphs import Graphs


class Types(NamedTuple):
    """By type of arc. Rare labels come first, so that patterns start where embeddings are few.

    Attributes:
        reverse: The type of the same edge from its other end.
        lowest: The lower of the two. A minimal code starts with its lowest.
        places: Its place among the types that leave the same label.
        widths: The number of those types.
        is_unique: Whether no unit has two nodes with the label that it reaches.
    """

    reverse: Int32
    lowest: Int32
    places: Int32
    widths: Int32
    is_unique: Bool
    heads: Int32
    codes: Int32


class Index(NamedTuple):
    """`units` and `twins` are by node. `most_nodes` is the size of the largest unit."""

    graph: Adjacency
    types: Types
    units: Int32
    twins: Int32
    most_nodes: int


class Starts(NamedTuple):
    """For each label, a type that reaches it and the nodes at which a search starts."""

    types: Int32
    nodes: Ragged


def index_of(units: Graphs, arcs: ArcTypes, minimum: int) -> tuple[Index, Starts]:
    frequent = np.flatnonzero(arcs.counts >= minimum)
    # Rarity is taken before any arc is dropped, so the order of patterns is that of any threshold.
    rarity = np.bincount(units.labels) << 32 | np.arange(units.labels.max() + 1)
    tails, heads = rarity[arcs.tails[frequent]], rarity[arcs.heads[frequent]]
    order = np.lexsort((arcs.codes[frequent], heads, tails))
    frequent, tails, heads = frequent[order], tails[order], heads[order]
    numbers = np.full(len(arcs.counts), -1, np.int32)
    numbers[frequent] = np.arange(len(frequent))
    numbered = numbers[arcs.of_arcs]
    is_kept = numbered >= 0
    units = units.with_arcs(is_kept)
    graph = Adjacency(units.arc_offsets, units.neighbours, numbered[is_kept])

    graph_indices, labels, codes = units.graph_indices, units.labels, arcs.codes[frequent]
    is_repeated = np.zeros(len(rarity), np.bool_)
    is_repeated[units.repeated_labels()] = True
    _, firsts, groups, widths = np.unique(
        tails, return_index=True, return_inverse=True, return_counts=True
    )
    reverse = np.lexsort((codes ^ units.is_directed, tails, heads)).astype(np.int32)
    types = Types(
        reverse=reverse,
        lowest=np.minimum(reverse, np.arange(len(reverse), dtype=np.int32)),
        places=(np.arange(len(tails)) - firsts[groups]).astype(np.int32),
        widths=widths[groups].astype(np.int32),
        is_unique=~is_repeated[arcs.heads[frequent]],
        heads=arcs.heads[frequent],
        codes=codes,
    )
    twins = Twins.empty(len(labels))
    find_twins(graph, units.node_offsets, twins)
    nodes = np.flatnonzero(~twins.is_copy)
    by_label = Ragged.group(groups[graph.types[graph.offsets[nodes]]], nodes, len(firsts))
    index = Index(
        graph, types, graph_indices, twins.previous, int(np.diff(units.node_offsets).max())
    )
    return index, Starts(types.reverse[firsts], by_label)


@inlined
def has_arc(graph: Adjacency, tail: int, head: int, type_: int) -> bool:
    """Whether such an arc leads from `tail` to `head`, or to any node if `head` is -1."""
    for arc in range(graph.offsets[tail], graph.offsets[tail + 1]):
        if graph.types[arc] == type_ and (head < 0 or graph.neighbours[arc] == head):
            return True
    return False
