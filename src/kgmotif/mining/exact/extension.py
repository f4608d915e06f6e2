"""Rightmost extension: one pass over a pattern's embeddings counts the ways it can grow.

Each kind of step has a slot in a table, so counting needs no hashing. The grown embeddings are
only noted here; those of the few steps that are frequent and minimal are linked up afterwards.
A vertex that had no useful step in an embedding has none in those grown from it, and is skipped.
"""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Int32, Int64
from kgmotif.compiled import bare_kernel, inlined, popcount
from kgmotif.mining.exact import early_termination
from kgmotif.mining.exact.dfs_code import TYPE, DfsCode, may_follow, rank_of
from kgmotif.mining.exact.embedding import (
    BEFORE,
    BLOCK,
    NODE,
    SOURCES,
    TWICE,
    Embedding,
    follow_chains,
    load_embedding,
    move_leaf,
    replace_last,
    vertex_at,
)
from kgmotif.mining.exact.graph_index import GraphIndex, TypeTable

# The columns of a slot: the last unit counted (plus 1), the support, the number of embeddings,
# where the next of their links goes, and the bit of the source if the step is a useful forward one.
LAST_UNIT, COUNT, N_LINKS, CURSOR, SOURCE_BIT = range(5)
# The third column of a note. The first two are those of a link.
SLOT = 2
# Vertices from this one on share a bit.
LAST_BIT = 30
_MOST_IMPLIED = 1024


class ExtensionTable(NamedTuple):
    """What `count_extensions` finds for one pattern.

    Attributes:
        slots: A row for each step that could follow. It is all zeros between patterns.
        ranks: The steps whose slots are in use.
        notes: Each grown embedding's link before, new node and slot.
        implied: The implied edges, for early termination.
        arcs: Room for the arcs of one unit.
    """

    slots: Int32
    ranks: Int64
    notes: Int32
    implied: Int64
    arcs: Int64

    @staticmethod
    def empty(n_slots: int, n_notes: int, n_arcs: int) -> "ExtensionTable":
        """A clean table of these sizes."""
        return ExtensionTable(
            slots=np.zeros((n_slots, 5), np.int32),
            ranks=np.empty(n_slots, np.int64),
            notes=np.empty((n_notes, 3), np.int32),
            implied=np.empty((_MOST_IMPLIED, 3), np.int64),
            arcs=np.empty(n_arcs + 1, np.int64),
        )


class Projection(NamedTuple):
    """A pattern's projected database: its embeddings, as a run of links.

    Attributes:
        size: The pattern's number of edges.
        n_vertices: Its number of vertices.
        first: The last link of its first embedding.
        stop: The end of the run.
        is_last: Whether its extensions grow no further, so that one embedding a unit is enough.
        seeks_implied: Whether to look for implied edges.
    """

    size: int
    n_vertices: int
    first: int
    stop: int
    is_last: bool
    seeks_implied: bool


@inlined
def slot_of(code: DfsCode, types: TypeTable, source: int, target: int, type_: int) -> int:
    """A step's row in the table. Forward steps have the even rows and backward ones the odd."""
    if target > source:
        return int(code.bases[np.uint32(source)] + 2 * types.places[np.uint32(type_)])
    return int(code.bases[target] + 2 * types.places[types.reverse[type_]] + 1)


@inlined
def bit_of(vertex: int) -> int:
    """A vertex's bit in a set of sources. Late vertices share one, which costs only a look."""
    return 1 << min(vertex, LAST_BIT)


@bare_kernel
def count_extensions(
    index: GraphIndex,
    code: DfsCode,
    projection: Projection,
    links: Int32,
    embedding: Embedding,
    extensions: ExtensionTable,
    stop: Bool,
) -> tuple[int, int, int]:
    """Fill `extensions` from all embeddings of a pattern. It gives up when the notes overflow.

    Returns the numbers of ranks, notes and implied edges. The loop is the search's hottest, and
    is kept in one piece for that reason.
    """
    _, neighbours, types = index.graph
    slots, ranks, notes, implied, arcs = extensions
    n_vertices = projection.n_vertices
    last = n_vertices - 1
    is_last_loose = code.is_loose[last]
    path = _rightmost_path(code, last)
    n_ranks = 0
    n_notes = 0
    n_implied = int(np.int64(0))
    for link in range(np.uint32(projection.first), np.uint32(projection.stop)):
        # Change to the link's embedding.
        column = (link - projection.first) & (BLOCK - 1)
        if column == 0:
            if stop[0] or n_notes > len(notes):
                break
            follow_chains(links, link, projection.stop, n_vertices, embedding.block)
        code.is_loose[last] = False
        is_repeat = link > projection.first and links[link, BEFORE] == links[link - 1, BEFORE]
        if is_repeat:
            replace_last(index.graph, code, last, links[link, NODE], embedding)
        else:
            load_embedding(index.graph, code, n_vertices, column, embedding)
        if link == projection.first and projection.seeks_implied:
            n_implied = early_termination.list_missing(index, code, n_vertices, embedding, implied)
        elif n_implied:
            n_implied = early_termination.keep_present(index, embedding, implied, n_implied)
        code.is_loose[last] = is_last_loose

        # Growth elsewhere leaves the last vertex behind, so its other places add nothing.
        sources = 0 if is_repeat else links[link, SOURCES] & path
        unit = index.units[links[link, NODE]] + 1
        links[link, TWICE] = 0
        n_arcs = _promising_arcs(index, code, projection, embedding, sources, arcs)
        for place in range(n_arcs):
            # Find the step that the arc is, if it is one.
            source = arcs[np.uint32(place)] >> 32
            arc = np.uint32(arcs[np.uint32(place)])
            code.is_loose[np.uint32(last)] = is_last_loose & (source != last)
            node = neighbours[arc]
            type_ = types[arc]
            target = n_vertices
            occupant = vertex_at(embedding, node)
            if occupant >= 0 and not code.is_loose[np.uint32(occupant)]:
                target = occupant
                if not may_follow(code, projection.size, index.types, source, target, type_):
                    continue
            slot = np.uint32(slot_of(code, index.types, source, target, type_))
            if projection.is_last and slots[slot, LAST_UNIT] == unit:
                continue
            if target == n_vertices:
                twin = index.twins[np.uint32(node)]
                if twin >= 0 and _is_open(code, embedding, twin):
                    links[link, TWICE] |= bit_of(source)
                    continue
                if occupant >= 0 and not move_leaf(index.graph, code, occupant, embedding):
                    continue

            # Count it, once a unit, and note the grown embedding.
            if slots[slot, COUNT] == 0:
                ranks[n_ranks] = rank_of(source, target, type_)
                n_ranks += 1
            slots[slot, COUNT] += slots[slot, LAST_UNIT] != unit
            slots[slot, LAST_UNIT] = unit
            slots[slot, N_LINKS] += 1
            if n_notes < len(notes):
                note = np.uint32(n_notes)
                notes[note, BEFORE] = link
                notes[note, NODE] = node
                notes[note, SLOT] = slot
            n_notes += 1
    code.is_loose[last] = is_last_loose
    return n_ranks, n_notes, n_implied


@inlined
def _rightmost_path(code: DfsCode, last: int) -> int:
    """The bits of the last vertex's ancestors."""
    path = 0
    vertex = code.parents[last]
    while vertex >= 0:
        path |= bit_of(vertex)
        vertex = code.parents[vertex]
    return path


@inlined
def _promising_arcs(
    index: GraphIndex,
    code: DfsCode,
    projection: Projection,
    embedding: Embedding,
    sources: int,
    arcs: Int64,
) -> int:
    """List the arcs from the last vertex and `sources` that may be steps, each with its source.

    Most arcs are none, in no foreseeable order, so the test is written without branches.
    """
    (offsets, neighbours, types) = index.graph
    reverse = index.types.reverse
    last = projection.n_vertices - 1
    source = last
    parent = code.parents[last]
    entry = reverse[code.steps[code.entries[last], TYPE]]
    n_arcs = 0
    first_type = code.steps[1, TYPE] if projection.size else entry
    while True:
        tail = np.uint32(embedding.images[np.uint32(source)])
        floor = code.floors[np.uint32(source)]
        arc = np.uint32(offsets[tail])
        end = np.uint32(offsets[tail + 1])
        while arc != end:  # LLVM would unroll a range, which is slower for so few arcs.
            occupant = vertex_at(embedding, neighbours[arc])
            type_ = np.uint32(types[arc])
            is_open = (occupant < 0) | code.is_loose[np.uint32(max(occupant, 0))]
            is_backward = (source == last) & ((occupant != parent) | (type_ != entry))
            is_allowed = (index.types.lowest[type_] >= first_type) & (type_ >= floor)
            arcs[np.uint32(n_arcs)] = source << 32 | int(arc)
            n_arcs += is_allowed & (is_open | is_backward)
            arc = np.uint32(arc + 1)
        # On to the next source: first those that share the last bit, then by the lowest set bit.
        if source > LAST_BIT and code.parents[source] >= LAST_BIT and sources >> LAST_BIT:
            source = code.parents[source]
        elif sources & ~(1 << LAST_BIT):
            source = popcount(np.uint64((sources & -sources) - 1))
            sources &= (sources - 1) & ~(1 << LAST_BIT)
        else:
            return n_arcs


@inlined
def _is_open(code: DfsCode, embedding: Embedding, node: int) -> bool:
    """Whether a node is free, or taken by a leaf that may move aside."""
    occupant = vertex_at(embedding, node)
    return occupant < 0 or bool(code.is_loose[occupant])
