"""One pass over a pattern's embeddings that counts the ways in which it can grow.

Each kind of step has a slot in a table, so counting needs no hashing. The grown embeddings are
only noted here; those of the few steps that are frequent and minimal are linked up afterwards.
A vertex that had no useful step in an embedding has none in those grown from it, and is skipped.
"""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Int32, Int64
from kgmotif.compiled import bare_kernel, inlined, popcount
from kgmotif.mining.exact import implied
from kgmotif.mining.exact.codes import TYPE, Code, may_follow, rank_of
from kgmotif.mining.exact.index import Index, Types
from kgmotif.mining.exact.placement import (
    BEFORE,
    BLOCK,
    NODE,
    SOURCES,
    TWICE,
    Placement,
    follow_chains,
    load,
    move,
    replace_last,
    vertex_at,
)

LAST_UNIT, COUNT, N_LINKS, CURSOR, SOURCE_BIT = range(5)
SLOT = 2
_MOST_IMPLIED = 1024
LAST_BIT = 30


class Tally(NamedTuple):
    """`slots` is all zeros between patterns.

    Attributes:
        ranks: The steps whose slots are in use.
        notes: Each grown embedding's link before, new node and slot.
        arcs: Room for the arcs of one unit.
    """

    slots: Int32
    ranks: Int64
    notes: Int32
    implied: Int64
    arcs: Int64

    @staticmethod
    def empty(n_slots: int, n_notes: int, n_arcs: int) -> "Tally":
        slots, notes = np.zeros((n_slots, 5), np.int32), np.empty((n_notes, 3), np.int32)
        ranks, edges = np.empty(n_slots, np.int64), np.empty((_MOST_IMPLIED, 3), np.int64)
        return Tally(slots, ranks, notes, edges, np.empty(n_arcs + 1, np.int64))


class Visit(NamedTuple):
    """A pattern whose embeddings end in the links `first:stop`.

    Attributes:
        is_last: Whether its extensions grow no further, so that one embedding a unit is enough.
    """

    size: int
    n_vertices: int
    first: int
    stop: int
    is_last: bool
    seeks_implied: bool


@inlined
def slot_of(code: Code, types: Types, source: int, target: int, type_: int) -> int:
    if target > source:
        return int(code.bases[np.uint32(source)] + 2 * types.places[np.uint32(type_)])
    return int(code.bases[target] + 2 * types.places[types.reverse[type_]] + 1)


@inlined
def bit_of(vertex: int) -> int:
    """Late vertices share a bit, which costs only a needless look."""
    return 1 << min(vertex, LAST_BIT)


@bare_kernel
def count_extensions(
    index: Index,
    code: Code,
    visit: Visit,
    links: Int32,
    placed: Placement,
    tally: Tally,
    stop: Bool,
) -> tuple[int, int, int]:
    """The numbers of ranks, notes and implied edges. It gives up when the notes overflow."""
    (_, neighbours, types), (slots, ranks, notes, _, _) = index.graph, tally
    size, n_vertices, last = visit.size, visit.n_vertices, visit.n_vertices - 1
    n_ranks = n_notes = n_implied = 0
    is_last_loose, path, vertex = code.is_loose[last], 0, code.parents[last]
    while vertex >= 0:
        path, vertex = path | bit_of(vertex), code.parents[vertex]
    for link in range(np.uint32(visit.first), np.uint32(visit.stop)):
        column = (link - visit.first) & (BLOCK - 1)
        if column == 0:
            if stop[0] or n_notes > len(notes):
                break
            follow_chains(links, link, visit.stop, n_vertices, placed.block)
        code.is_loose[last] = False
        # Growth elsewhere leaves the last vertex behind, so its other places add nothing.
        is_repeat = link > visit.first and links[link, BEFORE] == links[link - 1, BEFORE]
        if is_repeat:
            replace_last(index.graph, code, last, links[link, NODE], placed)
        else:
            load(index.graph, code, n_vertices, column, placed)
        if link == visit.first and visit.seeks_implied:
            n_implied = implied.list_missing(index, code, n_vertices, placed, tally.implied)
        elif n_implied:
            n_implied = implied.keep_present(index, placed, tally.implied, n_implied)
        unit = index.units[links[link, NODE]] + 1
        code.is_loose[last] = is_last_loose
        sources = 0 if is_repeat else links[link, SOURCES] & path
        links[link, TWICE] = 0
        n_arcs = _promising_arcs(index, code, visit, placed, sources, tally.arcs)
        for place in range(n_arcs):
            source, arc = (
                tally.arcs[np.uint32(place)] >> 32,
                np.uint32(tally.arcs[np.uint32(place)]),
            )
            code.is_loose[np.uint32(last)] = is_last_loose & (source != last)
            node, type_, target = neighbours[arc], types[arc], n_vertices
            holder = vertex_at(placed, node)
            if holder >= 0 and not code.is_loose[np.uint32(holder)]:
                target = holder
                if not may_follow(code, size, index.types, source, target, type_):
                    continue
            slot = np.uint32(slot_of(code, index.types, source, target, type_))
            if visit.is_last and slots[slot, LAST_UNIT] == unit:
                continue
            if target == n_vertices:
                twin = index.twins[np.uint32(node)]
                if twin >= 0 and _is_open(code, placed, twin):
                    links[link, TWICE] |= bit_of(source)
                    continue
                if holder >= 0 and not move(index.graph, code, holder, placed):
                    continue
            if slots[slot, COUNT] == 0:
                ranks[n_ranks] = rank_of(source, target, type_)
                n_ranks += 1
            slots[slot, COUNT] += slots[slot, LAST_UNIT] != unit
            slots[slot, LAST_UNIT] = unit
            slots[slot, N_LINKS] += 1
            if n_notes < len(notes):
                note = np.uint32(n_notes)
                notes[note, BEFORE], notes[note, NODE], notes[note, SLOT] = link, node, slot
            n_notes += 1
    code.is_loose[last] = is_last_loose
    return n_ranks, n_notes, n_implied


@inlined
def _promising_arcs(
    index: Index, code: Code, visit: Visit, placed: Placement, sources: int, arcs: Int64
) -> int:
    """List the arcs from the last vertex and `sources` that may be steps, each with its source.

    Most arcs are none, in no foreseeable order, so the test is written without branches.
    """
    (offsets, neighbours, types), reverse = index.graph, index.types.reverse
    source = last = visit.n_vertices - 1
    parent, entry = code.parents[last], reverse[code.steps[code.entries[last], TYPE]]
    n_arcs, first_type = 0, code.steps[1, TYPE] if visit.size else entry
    while True:
        tail, floor = np.uint32(placed.images[np.uint32(source)]), code.floors[np.uint32(source)]
        arc, end = np.uint32(offsets[tail]), np.uint32(offsets[tail + 1])
        while arc != end:  # LLVM would unroll a range, which is slower for so few arcs.
            holder, type_ = vertex_at(placed, neighbours[arc]), np.uint32(types[arc])
            is_open = (holder < 0) | code.is_loose[np.uint32(max(holder, 0))]
            is_backward = (source == last) & ((holder != parent) | (type_ != entry))
            is_allowed = (index.types.lowest[type_] >= first_type) & (type_ >= floor)
            arcs[np.uint32(n_arcs)] = source << 32 | arc
            n_arcs += is_allowed & (is_open | is_backward)
            arc = np.uint32(arc + 1)
        if source > LAST_BIT and code.parents[source] >= LAST_BIT and sources >> LAST_BIT:
            source = code.parents[source]
        elif sources & ~(1 << LAST_BIT):
            source = popcount(np.uint64((sources & -sources) - 1))
            sources &= (sources - 1) & ~(1 << LAST_BIT)
        else:
            return n_arcs


@inlined
def _is_open(code: Code, placed: Placement, node: int) -> bool:
    holder = vertex_at(placed, node)
    return holder < 0 or bool(code.is_loose[holder])
