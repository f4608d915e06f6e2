"""The depth-first search over codes, as a kernel that can pause, be split, and go on.

It allocates nothing. When an array is too small it returns, and is called again with a larger one.
"""

import numpy as np

from kgmotif.arrays import Bool, Int32, Int64
from kgmotif.compiled import bare_kernel, contains, inlined
from kgmotif.mining.bound import ContrastBound, judge
from kgmotif.mining.exact.dfs_code import (
    NO_RANK,
    SOURCE,
    TARGET,
    TYPE,
    DfsCode,
    describe,
    step_of,
)
from kgmotif.mining.exact.early_termination import highest_useful_rank
from kgmotif.mining.exact.embedding import BEFORE, NODE, SOURCES, TWICE
from kgmotif.mining.exact.extension import (
    COUNT,
    CURSOR,
    LAST_BIT,
    N_LINKS,
    SLOT,
    SOURCE_BIT,
    ExtensionTable,
    Projection,
    bit_of,
    count_extensions,
    slot_of,
)
from kgmotif.mining.exact.graph_index import GraphIndex
from kgmotif.mining.exact.minimality import MINIMAL, first_lower_step
from kgmotif.mining.exact.reporting import has_room, tally_labels, write_pattern
from kgmotif.mining.exact.search_state import (
    END,
    FIRST,
    N_CHILDREN,
    N_UNITS,
    NEXT,
    STOP,
    TOP,
    OutputBuffer,
    SearchLimits,
    SearchStack,
    Workspace,
)

# Why `advance` stopped.
DONE, PAUSED, NEEDS_SLOTS, NEEDS_NOTES, NEEDS_STACK, TOO_MANY_EMBEDDINGS = range(6)
_NO_SHORTAGE = -1
# Work is measured in embeddings.
_WORK_OF_A_VISIT = 40
_WORK_OF_A_MOVE = 8
_USUAL_A_UNIT = 200
_USUAL_A_VISIT = 20_000


@bare_kernel
def advance(
    index: GraphIndex,
    limits: SearchLimits,
    bound: ContrastBound,
    stack: SearchStack,
    depth: int,
    workspace: Workspace,
    output: OutputBuffer,
    budget: Int64,
    stop: Bool,
) -> tuple[int, int, int, int, int, int]:
    """Visit patterns until about `budget[0]` embeddings are seen. Another thread may lower that.

    Returns why it stopped, the depth to go on from, the numbers of patterns seen and written, the
    work in embeddings, and the surplus: the work beyond what is usual for the patterns' counts.
    """
    levels, children, links = stack
    code, embedding, extensions, pattern, tally = workspace
    # A literal 0 would make Numba compile each callee twice.
    zero = int(np.int64(0))
    n_seen = zero
    n_written = zero
    spent = zero
    surplus = zero
    while depth >= 0:
        # Take the next pattern from the stack. Its depth is its number of edges.
        child = levels[depth, NEXT]
        if child == levels[depth, END]:
            depth -= 1
            continue
        count = children[child, N_UNITS]
        if spent >= budget[0] or stop[0] or not has_room(output, n_written, depth, count):
            return PAUSED, depth, n_seen, n_written, spent, surplus

        # Under a bound, skip it and all that grows from it unless it is promising.
        is_wanted = depth > 0
        if is_wanted and len(tally):
            tally_labels(index, bound, links, children[child, FIRST], children[child, STOP], tally)
            is_promising, is_wanted = judge(bound, tally, count, depth)
            if not is_promising:
                levels[depth, NEXT] += 1
                spent += _WORK_OF_A_VISIT
                continue

        for field in range(3):
            code.steps[depth, field] = children[child, field]
        n_vertices, n_slots = describe(code, depth, index.types)
        if n_slots > len(extensions.slots):
            return NEEDS_SLOTS, depth, n_seen, n_written, spent, surplus
        projection = Projection(
            size=depth,
            n_vertices=n_vertices,
            first=children[child, FIRST],
            stop=children[child, STOP],
            is_last=depth + 1 == limits.max_edges,
            seeks_implied=limits.prunes and depth > 0,
        )

        # Find its frequent extensions.
        n_ranks = zero
        n_notes = zero
        n_implied = zero
        if depth < limits.max_edges:
            n_ranks, n_notes, n_implied = count_extensions(
                index, code, projection, links, embedding, extensions, stop
            )
        highest = highest_useful_rank(
            code, depth, n_vertices, index.types, extensions.implied, n_implied
        )
        n_ranks, highest_count = _keep_frequent(
            index, code, projection, extensions, n_ranks, limits
        )
        shortage = _shortage(limits, stack, extensions, depth, n_ranks, n_notes)
        if shortage != _NO_SHORTAGE:
            return shortage, depth, n_seen, n_written, spent, surplus

        # Report it, and put its children on the stack.
        is_not_closed = highest_count == count or highest != NO_RANK
        if is_wanted and not (limits.only_closed and is_not_closed):
            n_written += 1
            write_pattern(index, code, projection, links, output, n_written)
        pattern.moves_left[0] = limits.max_surplus
        _push_children(index, workspace, projection, stack, n_ranks, highest, stop)
        _link_up(index, workspace, projection, stack, n_ranks, n_notes)
        levels[depth, NEXT] += 1

        n_embeddings = projection.stop - projection.first
        moves = limits.max_surplus - pattern.moves_left[0]
        work = n_embeddings + n_notes + _WORK_OF_A_MOVE * moves + _WORK_OF_A_VISIT
        spent += work
        if depth > 0:
            n_seen += 1
            surplus += max(0, work - _USUAL_A_UNIT * count - _USUAL_A_VISIT)
        depth += 1
    return DONE, depth, n_seen, n_written, spent, surplus


@inlined
def _shortage(
    limits: SearchLimits,
    stack: SearchStack,
    extensions: ExtensionTable,
    depth: int,
    n_ranks: int,
    n_notes: int,
) -> int:
    """The reason why a pattern's extensions cannot be stored, or `_NO_SHORTAGE`."""
    n_links = stack.levels[depth, TOP] + n_notes
    n_children = stack.levels[depth, N_CHILDREN] + n_ranks
    if depth > 0 and (n_notes > limits.max_embeddings or n_links > limits.max_links):
        return TOO_MANY_EMBEDDINGS
    if n_notes > len(extensions.notes):
        return NEEDS_NOTES
    if n_links > len(stack.links) or n_children > len(stack.children):
        return NEEDS_STACK
    return _NO_SHORTAGE


@inlined
def _keep_frequent(
    index: GraphIndex,
    code: DfsCode,
    projection: Projection,
    extensions: ExtensionTable,
    n_ranks: int,
    limits: SearchLimits,
) -> tuple[int, int]:
    """Sort the frequent steps, and free the others' slots.

    Returns their number, and the highest count of any step.
    """
    ranks = extensions.ranks
    kept = int(np.int64(0))
    highest_count = 0
    is_full = _is_full(index, code, projection, limits)
    for place in range(n_ranks):
        source, target, type_ = step_of(ranks[place], projection.n_vertices)
        slot = slot_of(code, index.types, source, target, type_)
        highest_count = max(highest_count, extensions.slots[slot, COUNT])
        fits = not is_full or index.types.codes[type_] >> 1 == limits.free_property
        if fits and len(index.types.rivals.values):
            fits = not _has_rival(index, code, projection.size, source, target, type_)
        if fits and extensions.slots[slot, COUNT] >= limits.min_count:
            extensions.slots[slot, SOURCE_BIT] = bit_of(source) if target > source else 0
            ranks[kept] = ranks[place]
            kept += 1
        else:
            _free_slot(extensions, slot)
    _sort(ranks, kept)
    return kept, highest_count


@inlined
def _has_rival(
    index: GraphIndex, code: DfsCode, size: int, source: int, target: int, type_: int
) -> bool:
    """Whether the code has a rival of a new step, at either of the step's ends."""
    offsets, values = index.types.rivals
    reverse = index.types.reverse
    for end in range(2):
        vertex = target if end else source
        leaving = reverse[type_] if end else type_
        rivals = values[offsets[leaving] : offsets[leaving + 1]]
        for step in range(1, size + 1):
            other = code.steps[step, TYPE]
            if code.steps[step, TARGET] == vertex:
                other = reverse[other]
            elif code.steps[step, SOURCE] != vertex:
                continue
            if contains(rivals, other):
                return True
    return False


@inlined
def _sort(values: Int64, length: int) -> None:
    """Shell sort of the first `length` values. Numba's own sort would allocate."""
    gap = length
    while gap > 1:
        gap = max(gap // 3, 1)
        for place in range(gap, length):
            at = place
            while at >= gap and values[at - gap] > values[at]:
                values[at - gap], values[at] = values[at], values[at - gap]
                at -= gap


@inlined
def _is_full(
    index: GraphIndex, code: DfsCode, projection: Projection, limits: SearchLimits
) -> bool:
    """Whether the pattern may grow only by edges that are not counted."""
    if projection.size < limits.max_counted:
        return False
    n_counted = 0
    for step in range(1, projection.size + 1):
        n_counted += index.types.codes[code.steps[step, TYPE]] >> 1 != limits.free_property
    return n_counted >= limits.max_counted


@inlined
def _free_slot(extensions: ExtensionTable, slot: int) -> None:
    for field in range(5):
        extensions.slots[slot, field] = 0


@inlined
def _push_children(
    index: GraphIndex,
    workspace: Workspace,
    projection: Projection,
    stack: SearchStack,
    n_ranks: int,
    highest: int,
    stop: Bool,
) -> None:
    """Make the next level of the minimal steps up to a rank, with room for their links."""
    (levels, children, _) = stack
    code = workspace.code
    extensions = workspace.extensions
    slots = extensions.slots
    size = projection.size + 1
    first = levels[size - 1, N_CHILDREN]
    child = first
    top = levels[size - 1, TOP]
    for place in range(n_ranks):
        if extensions.ranks[place] > highest:
            break
        source, target, type_ = step_of(extensions.ranks[place], projection.n_vertices)
        slot = slot_of(code, index.types, source, target, type_)
        code.steps[size, SOURCE] = source
        code.steps[size, TARGET] = target
        code.steps[size, TYPE] = type_
        lower_step = first_lower_step(code, size, index.types.reverse, workspace.pattern, stop)
        if MINIMAL < lower_step < size:
            # The same walk beats every longer code that takes this step later.
            slots[slot, SOURCE_BIT] = 0
        if lower_step == MINIMAL:
            for field in range(3):
                children[child, field] = code.steps[size, field]
            children[child, FIRST] = top
            slots[slot, CURSOR] = top
            top += slots[slot, N_LINKS]
            children[child, STOP] = top
            children[child, N_UNITS] = slots[slot, COUNT]
            child += 1
    levels[size, NEXT] = first
    levels[size, END] = child
    levels[size, N_CHILDREN] = child
    levels[size, TOP] = top


@inlined
def _link_up(
    index: GraphIndex,
    workspace: Workspace,
    projection: Projection,
    stack: SearchStack,
    n_ranks: int,
    n_notes: int,
) -> None:
    """Turn the notes of the new level's steps into links, and free the slots."""
    (levels, _, links) = stack
    (slots, ranks, notes, _, _) = workspace.extensions
    if levels[projection.size + 1, NEXT] < levels[projection.size + 1, END]:
        _mark_sources(workspace.extensions, projection, links, n_notes)
        for note in range(np.uint32(n_notes)):
            slot = np.uint32(notes[note, SLOT])
            before = np.uint32(notes[note, BEFORE])
            new = np.uint32(slots[slot, CURSOR])
            bit = slots[slot, SOURCE_BIT]
            if new:
                # A backward step adds no node, so its links are copies.
                links[new, BEFORE] = before if bit else links[before, BEFORE]
                links[new, NODE] = notes[note, NODE] if bit else links[before, NODE]
                links[new, SOURCES] = links[before, SOURCES] & (~bit | links[before, TWICE])
                slots[slot, CURSOR] = new + 1
    for place in range(n_ranks):
        source, target, type_ = step_of(ranks[place], projection.n_vertices)
        _free_slot(
            workspace.extensions, slot_of(workspace.code, index.types, source, target, type_)
        )


@inlined
def _mark_sources(
    extensions: ExtensionTable, projection: Projection, links: Int32, n_notes: int
) -> None:
    """Set the bits of the vertices that took one useful step in an embedding, and two."""
    for link in range(np.uint32(projection.first), np.uint32(projection.stop)):
        links[link, SOURCES] = 0
    for note in range(np.uint32(n_notes)):
        grown = np.uint32(extensions.notes[note, BEFORE])
        bit = extensions.slots[np.uint32(extensions.notes[note, SLOT]), SOURCE_BIT]
        links[grown, TWICE] |= links[grown, SOURCES] & bit
        links[grown, SOURCES] |= bit
    # A repeat was looked at from its last vertex only.
    ancestors = ~bit_of(projection.n_vertices - 1) | (1 << LAST_BIT)
    before = -1
    inherited = 0
    for link in range(np.uint32(projection.first), np.uint32(projection.stop)):
        # Multiplying avoids a branch that is hard to predict.
        inherited = links[link, SOURCES] | inherited * (links[link, BEFORE] == before)
        links[link, SOURCES] = inherited
        before = links[link, BEFORE]
        # Vertices that share a bit cannot be told apart.
        links[link, TWICE] |= 1 << LAST_BIT
        inherited &= ancestors
