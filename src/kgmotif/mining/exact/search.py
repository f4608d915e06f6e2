"""The depth-first search over codes, as a kernel that can pause, be split, and go on.

It allocates nothing. When an array is too small it returns, and is called again with a larger one.
"""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Int32, Int64
from kgmotif.compiled import bare_kernel, inlined
from kgmotif.mining.exact.codes import (
    NO_RANK,
    SOURCE,
    TARGET,
    TYPE,
    Code,
    describe,
    step_of,
)
from kgmotif.mining.exact.extension import (
    COUNT,
    CURSOR,
    LAST_BIT,
    N_LINKS,
    SLOT,
    SOURCE_BIT,
    Tally,
    Visit,
    bit_of,
    count_extensions,
    slot_of,
)
from kgmotif.mining.exact.implied import highest_useful_rank
from kgmotif.mining.exact.index import Index
from kgmotif.mining.exact.minimality import MINIMAL, Sketch, beaten_step
from kgmotif.mining.exact.placement import BEFORE, NODE, SOURCES, TWICE, Placement

DONE, PAUSED, NEEDS_SLOTS, NEEDS_NOTES, NEEDS_STACK, TOO_MANY_EMBEDDINGS = range(6)
FIRST, STOP, N_UNITS = range(3, 6)
NEXT, END, N_CHILDREN, TOP = range(4)
_WORK_OF_A_VISIT = 40
_WORK_OF_A_MOVE = 8
_USUAL_A_UNIT = 200
_USUAL_A_VISIT = 20_000


class Goal(NamedTuple):
    """`prunes` leaves out the branches that hold nothing closed.

    Of a pattern's `max_edges`, only `max_counted` may have another property than `free_property`.
    """

    min_count: int
    max_edges: int
    max_counted: int
    free_property: int
    max_embeddings: int
    max_links: int
    max_surplus: int
    only_closed: bool
    prunes: bool


class SearchStack(NamedTuple):
    """The patterns that wait for a visit.

    Attributes:
        levels: For each size, the children `NEXT:END` that wait, and how many children and links
            are in use up to there.
        children: A step, the links `FIRST:STOP` of its embeddings, and its count.
    """

    levels: Int64
    children: Int64
    links: Int32


class OutputBuffer(NamedTuple):
    """The values of a `PatternArrays`. A row of `ends` tells where one pattern ends in each."""

    ends: Int64
    labels: Int32
    triples: Int32
    supporting_units: Int32


class Workspace(NamedTuple):
    code: Code
    placed: Placement
    tally: Tally
    sketch: Sketch


@bare_kernel
def advance(
    index: Index,
    goal: Goal,
    stack: SearchStack,
    depth: int,
    room: Workspace,
    output: OutputBuffer,
    budget: Int64,
    stop: Bool,
) -> tuple[int, int, int, int, int]:
    """Visit patterns until about `budget[0]` embeddings are seen. Another thread may lower that.

    Returns why it stopped, the depth to go on from, the numbers of patterns seen and written, and
    the surplus: the work, in embeddings, beyond what is usual for the patterns' counts.
    """
    (levels, children, links), code, tally = stack, room.code, room.tally
    # A literal 0 would make Numba compile each callee twice.
    n_seen = n_written = spent = surplus = zero = depth - depth
    while depth >= 0:
        child = levels[depth, NEXT]
        if child == levels[depth, END]:
            depth -= 1
            continue
        count = children[child, N_UNITS]
        if spent >= budget[0] or stop[0] or not _has_room(output, n_written, depth, count):
            return PAUSED, depth, n_seen, n_written, surplus
        for field in range(3):
            code.steps[depth, field] = children[child, field]
        first, end = children[child, FIRST], children[child, STOP]
        n_vertices, n_slots = describe(code, depth, index.types)
        if n_slots > len(tally.slots):
            return NEEDS_SLOTS, depth, n_seen, n_written, surplus
        is_last, prunes = depth + 1 == goal.max_edges, goal.prunes and depth > 0
        visit = Visit(depth, n_vertices, first, end, is_last, prunes)
        n_ranks = n_notes = n_implied = zero
        if depth < goal.max_edges:
            n_ranks, n_notes, n_implied = count_extensions(
                index, code, visit, links, room.placed, tally, stop
            )
        highest = highest_useful_rank(
            code, depth, n_vertices, index.types, tally.implied, n_implied
        )
        n_ranks, most = _keep_frequent(index, code, visit, tally, n_ranks, goal)
        top = levels[depth, TOP] + n_notes
        status = PAUSED
        if depth and (n_notes > goal.max_embeddings or top > goal.max_links):
            status = TOO_MANY_EMBEDDINGS
        elif n_notes > len(tally.notes):
            status = NEEDS_NOTES
        elif top > len(links) or levels[depth, N_CHILDREN] + n_ranks > len(children):
            status = NEEDS_STACK
        if status != PAUSED:
            return status, depth, n_seen, n_written, surplus
        if depth and not (goal.only_closed and (most == count or highest != NO_RANK)):
            n_written += 1
            _write(index, code, visit, links, output, n_written)
        room.sketch.moves_left[0] = goal.max_surplus
        _push(index, room, visit, stack, n_ranks, highest, stop)
        _link_up(index, room, visit, stack, n_ranks, n_notes)
        levels[depth, NEXT] += 1
        n_seen += depth > 0
        moves = goal.max_surplus - room.sketch.moves_left[0]
        work = end - first + n_notes + _WORK_OF_A_MOVE * moves + _WORK_OF_A_VISIT
        surplus += max(0, work - _USUAL_A_UNIT * count - _USUAL_A_VISIT) if depth else 0
        spent += work
        depth += 1
    return DONE, depth, n_seen, n_written, surplus


@inlined
def _keep_frequent(
    index: Index, code: Code, visit: Visit, tally: Tally, n_ranks: int, goal: Goal
) -> tuple[int, int]:
    """Sort the frequent steps, and free the others' slots.

    Returns their number, and the highest count of any step.
    """
    ranks, kept, most = tally.ranks, 0, 0
    is_full = _is_full(index, code, visit, goal)
    for place in range(n_ranks):
        source, target, type_ = step_of(ranks[place], visit.n_vertices)
        slot = slot_of(code, index.types, source, target, type_)
        most = max(most, tally.slots[slot, COUNT])
        fits = not is_full or index.types.codes[type_] >> 1 == goal.free_property
        if fits and tally.slots[slot, COUNT] >= goal.min_count:
            tally.slots[slot, SOURCE_BIT] = bit_of(source) if target > source else 0
            ranks[kept] = ranks[place]
            kept += 1
        else:
            _free(tally, slot)
    gap = kept
    while gap > 1:  # Shell sort
        gap = max(gap // 3, 1)
        for place in range(gap, kept):
            at = place
            while at >= gap and ranks[at - gap] > ranks[at]:
                ranks[at - gap], ranks[at] = ranks[at], ranks[at - gap]
                at -= gap
    return kept, most


@inlined
def _is_full(index: Index, code: Code, visit: Visit, goal: Goal) -> bool:
    """Whether the pattern may grow only by edges that are not counted."""
    if visit.size < goal.max_counted:
        return False
    n_counted = 0
    for step in range(1, visit.size + 1):
        n_counted += index.types.codes[code.steps[step, TYPE]] >> 1 != goal.free_property
    return n_counted >= goal.max_counted


@inlined
def _free(tally: Tally, slot: int) -> None:
    for field in range(5):
        tally.slots[slot, field] = 0


@inlined
def _push(
    index: Index,
    room: Workspace,
    visit: Visit,
    stack: SearchStack,
    n_ranks: int,
    highest: int,
    stop: Bool,
) -> None:
    """Make the next level of the minimal steps up to a rank, with room for their links."""
    (levels, children, _), code, tally = stack, room.code, room.tally
    slots, size = tally.slots, visit.size + 1
    first = child = levels[size - 1, N_CHILDREN]
    top = levels[size - 1, TOP]
    for place in range(n_ranks):
        if tally.ranks[place] > highest:
            break
        source, target, type_ = step_of(tally.ranks[place], visit.n_vertices)
        slot = slot_of(code, index.types, source, target, type_)
        code.steps[size, SOURCE], code.steps[size, TARGET] = source, target
        code.steps[size, TYPE] = type_
        beaten = beaten_step(code, size, index.types.reverse, room.sketch, stop)
        if MINIMAL < beaten < size:
            # The same walk beats every longer code that takes this step later.
            slots[slot, SOURCE_BIT] = 0
        if beaten == MINIMAL:
            for field in range(3):
                children[child, field] = code.steps[size, field]
            children[child, FIRST] = slots[slot, CURSOR] = top
            top += slots[slot, N_LINKS]
            children[child, STOP], children[child, N_UNITS] = top, slots[slot, COUNT]
            child += 1
    levels[size, NEXT], levels[size, END] = first, child
    levels[size, N_CHILDREN], levels[size, TOP] = child, top


@inlined
def _link_up(
    index: Index, room: Workspace, visit: Visit, stack: SearchStack, n_ranks: int, n_notes: int
) -> None:
    """Turn the notes of the new level's steps into links, and free the slots."""
    (levels, _, links), (slots, ranks, notes, _, _) = stack, room.tally
    if levels[visit.size + 1, NEXT] < levels[visit.size + 1, END]:
        _mark_sources(room.tally, visit, links, n_notes)
        for note in range(np.uint32(n_notes)):
            slot, before = np.uint32(notes[note, SLOT]), np.uint32(notes[note, BEFORE])
            new, bit = np.uint32(slots[slot, CURSOR]), slots[slot, SOURCE_BIT]
            if new:
                # A backward step adds no node, so its links are copies.
                links[new, BEFORE] = before if bit else links[before, BEFORE]
                links[new, NODE] = notes[note, NODE] if bit else links[before, NODE]
                links[new, SOURCES] = links[before, SOURCES] & (~bit | links[before, TWICE])
                slots[slot, CURSOR] = new + 1
    for place in range(n_ranks):
        source, target, type_ = step_of(ranks[place], visit.n_vertices)
        _free(room.tally, slot_of(room.code, index.types, source, target, type_))


@inlined
def _mark_sources(tally: Tally, visit: Visit, links: Int32, n_notes: int) -> None:
    """Set the bits of the vertices that took one useful step in an embedding, and two."""
    for link in range(np.uint32(visit.first), np.uint32(visit.stop)):
        links[link, SOURCES] = 0
    for note in range(np.uint32(n_notes)):
        grown = np.uint32(tally.notes[note, BEFORE])
        bit = tally.slots[np.uint32(tally.notes[note, SLOT]), SOURCE_BIT]
        links[grown, TWICE] |= links[grown, SOURCES] & bit
        links[grown, SOURCES] |= bit
    # A repeat was looked at from its last vertex only.
    ancestors, before, inherited = ~bit_of(visit.n_vertices - 1) | 1 << LAST_BIT, -1, 0
    for link in range(np.uint32(visit.first), np.uint32(visit.stop)):
        inherited = links[link, SOURCES] | inherited * (links[link, BEFORE] == before)
        links[link, SOURCES], before = inherited, links[link, BEFORE]
        # Vertices that share a bit cannot be told apart.
        links[link, TWICE] |= 1 << LAST_BIT
        inherited &= ancestors


@inlined
def _has_room(output: OutputBuffer, n_written: int, size: int, count: int) -> bool:
    return bool(
        n_written + 1 < len(output.ends)
        and output.ends[n_written, 0] + size < len(output.labels)
        and output.ends[n_written, 1] + 3 * size <= len(output.triples)
        and output.ends[n_written, 2] + count <= len(output.supporting_units)
    )


@inlined
def _write(
    index: Index, code: Code, visit: Visit, links: Int32, output: OutputBuffer, row: int
) -> None:
    ends, labels, triples, supporting_units = output
    for vertex in range(visit.n_vertices):
        type_ = code.steps[code.entries[vertex], TYPE]
        labels[ends[row - 1, 0] + vertex] = index.types.heads[type_]
    at = ends[row - 1, 1]
    for step in range(1, visit.size + 1):
        arc_code = index.types.codes[code.steps[step, TYPE]]
        triples[at], triples[at + 1] = code.steps[step, arc_code & 1], arc_code >> 1
        triples[at + 2] = code.steps[step, 1 - (arc_code & 1)]
        at += 3
    end, previous = ends[row - 1, 2], -1
    for link in range(visit.first, visit.stop):
        unit = index.units[links[link, NODE]]
        if unit != previous:
            supporting_units[end] = previous = unit
            end += 1
    ends[row, 0], ends[row, 1], ends[row, 2] = ends[row - 1, 0] + visit.n_vertices, at, end
