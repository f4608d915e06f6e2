"""One pass over a pattern's embeddings that counts the ways in which it can grow.

Each kind of step has a slot in a table, so counting needs no hashing. The grown embeddings are
only noted here; those of the few steps that are frequent and minimal are linked up afterwards.
"""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Int32, Int64
from kgmotif.compiled import bare_kernel, inlined
from kgmotif.mining.exact import implied
from kgmotif.mining.exact.codes import Code, may_follow, rank_of
from kgmotif.mining.exact.index import Index, Types
from kgmotif.mining.exact.placement import BEFORE, NODE, Placement, clear, load, move

LAST_UNIT, COUNT, N_LINKS, CURSOR = range(4)
SLOT = 2
_MOST_IMPLIED = 1024


class Tally(NamedTuple):
    """`slots` is all zeros between patterns.

    Attributes:
        ranks: The steps whose slots are in use.
        notes: Each grown embedding's link and slot.
    """

    slots: Int32
    ranks: Int64
    notes: Int32
    implied: Int64

    @staticmethod
    def empty(n_slots: int, n_notes: int) -> "Tally":
        slots, notes = np.zeros((n_slots, 4), np.int32), np.empty((n_notes, 3), np.int32)
        return Tally(slots, np.empty(n_slots, "i8"), notes, np.empty((_MOST_IMPLIED, 3), "i8"))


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
        return int(code.bases[source] + 2 * types.places[type_])
    return int(code.bases[target] + 2 * types.places[types.reverse[type_]] + 1)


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
    (offsets, neighbours, types), (slots, ranks, notes, _) = index.graph, tally
    size, n_vertices, vertices = visit.size, visit.n_vertices, placed.vertices
    last = n_vertices - 1
    n_ranks = n_notes = n_implied = 0
    is_last_loose = code.is_loose[last]
    for link in range(visit.first, visit.stop):
        if stop[0] or n_notes > len(notes):
            break
        code.is_loose[last] = False
        load(index.graph, code, n_vertices, links, link, placed)
        if link == visit.first and visit.seeks_implied:
            n_implied = implied.list_missing(index, code, n_vertices, placed, tally.implied)
        elif n_implied:
            n_implied = implied.keep_present(index, placed, tally.implied, n_implied)
        unit = index.units[links[link, NODE]] + 1
        # Growth elsewhere leaves the last vertex behind, so its other places add nothing.
        is_repeat = link > visit.first and links[link, BEFORE] == links[link - 1, BEFORE]
        source = last
        while source >= 0:
            tail = placed.images[source]
            for arc in range(offsets[tail], offsets[tail + 1]):
                node, type_ = neighbours[arc], np.int64(types[arc])
                holder = np.int64(vertices[node])
                is_backward = holder >= 0 and not code.is_loose[holder]
                target = holder if is_backward else n_vertices
                if is_backward and source != last:
                    continue
                if not may_follow(code, size, index.types, source, target, type_):
                    continue
                slot = slot_of(code, index.types, source, target, type_)
                if visit.is_last and slots[slot, LAST_UNIT] == unit:
                    continue
                if not is_backward:
                    twin = index.twins[node]
                    if twin >= 0 and (vertices[twin] < 0 or code.is_loose[vertices[twin]]):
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
                    notes[n_notes, BEFORE] = links[link, BEFORE] if is_backward else link
                    notes[n_notes, NODE] = tail if is_backward else node
                    notes[n_notes, SLOT] = slot
                n_notes += 1
            code.is_loose[last] = is_last_loose
            source = -1 if is_repeat else code.parents[source]
    clear(placed, np.int64(0), n_vertices)
    for vertex in range(n_vertices):
        placed.links[vertex] = -1
    return n_ranks, n_notes, n_implied
