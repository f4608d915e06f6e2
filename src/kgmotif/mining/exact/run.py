"""Run the search on threads, within its limits.

A thread works on a branch for some milliseconds at a time. When a thread is idle, a branch gives up
half of what waits nearest to its root. That half comes after all the rest in depth-first order, so
the result is in the same order however it was split.
"""

from concurrent.futures import Future

import numpy as np
from numpy.typing import NDArray

from kgmotif import progress
from kgmotif.advice import advice
from kgmotif.arrays import Bool, Ragged
from kgmotif.compiled import Scalar, finished, stop_flag, stoppable_pool, thread_count
from kgmotif.mining.arc_types import ArcTypes
from kgmotif.mining.exact import search
from kgmotif.mining.exact.closed import closed_rows
from kgmotif.mining.exact.codes import TYPE, Code
from kgmotif.mining.exact.extension import Tally
from kgmotif.mining.exact.index import Index, Starts, index_of
from kgmotif.mining.exact.minimality import Sketch
from kgmotif.mining.exact.placement import Placement
from kgmotif.mining.exact.search import (
    END,
    N_CHILDREN,
    NEXT,
    TOP,
    Goal,
    OutputBuffer,
    SearchStack,
    Workspace,
)
from kgmotif.mining.graphs import Graphs
from kgmotif.mining.pattern_arrays import PatternArrays
from kgmotif.mining.settings import (
    MAX_EMBEDDINGS,
    MAX_PATTERNS,
    UNBOUNDED,
    MiningSettings,
    TooManyError,
)

_BUDGET = 2_000_000
_BUDGET_WHILE_OTHERS_WAIT = 20_000
_PATTERNS_A_TURN = 4096
_LEVELS_AT_THE_LIMIT = 3
_PATTERNS_AT_THE_LIMIT = 20


def mine_exactly(
    units: Graphs, arcs: ArcTypes, minimum: int, settings: MiningSettings
) -> PatternArrays:
    """All frequent patterns, or the closed ones, in the order of their codes."""
    if minimum > arcs.counts.max(initial=0):
        return PatternArrays.stack([])
    index, starts = index_of(units, arcs, minimum)
    only_closed = settings.method == "closed"
    largest = int(np.sort(units.edge_counts)[-minimum])
    free = settings.free_property
    most_edges = settings.max_edges if free is None else 2 * settings.max_edges + 1
    goal = Goal(
        min_count=minimum,
        max_edges=min(most_edges, largest),
        max_counted=settings.max_edges,
        free_property=-1 if free is None else free,
        max_embeddings=settings.max_embeddings,
        max_links=min(
            _LEVELS_AT_THE_LIMIT * settings.max_embeddings + 2 * len(units.codes), UNBOUNDED
        ),
        # Many patterns that each stay just within the limit would take days.
        max_surplus=_PATTERNS_AT_THE_LIMIT * max(settings.max_embeddings, MAX_EMBEDDINGS),
        only_closed=only_closed,
        # Every pattern of `max_edges` counts as closed, so no branch that reaches it is in vain.
        prunes=only_closed and settings.max_edges >= largest,
    )
    found = _search(_Branch.whole(index, starts, goal), settings)
    if only_closed:
        found = found.take(closed_rows(found, units.is_directed, settings.max_match_steps))
    settings.check_size(found.n_patterns, found.n_values)
    return found


def _search(whole: "_Branch", settings: MiningSettings) -> PatternArrays:
    if whole.goal.only_closed:
        # The search passes many patterns that are not closed, which a low limit is not meant for.
        settings = settings._replace(max_patterns=max(settings.max_patterns, MAX_PATTERNS))
    branches, n_seen, n_values, stop = [whole], 0, 0, stop_flag()
    allowance = whole.goal.max_surplus
    with stoppable_pool(stop) as pool, progress.task("Searching patterns", None) as advance:
        running: dict[Future[tuple[int, int, int]], _Branch] = {}
        ready = [whole]
        while ready or running:
            for branch in ready:
                if len(ready) + len(running) < thread_count() and (other := branch.split()):
                    branches.insert(branches.index(branch) + 1, other)
                    ready.append(other)
            is_busy = len(ready) + len(running) >= thread_count()
            for branch in [*ready, *running.values()]:
                branch.budget[0] = _BUDGET if is_busy else min(_BUDGET, _BUDGET_WHILE_OTHERS_WAIT)
            running |= {pool.submit(branch.work, stop): branch for branch in ready}
            ready = []
            for future in finished(running):
                branch, (seen, values, surplus) = running.pop(future), future.result()
                n_seen, n_values = n_seen + seen, n_values + values
                settings.check_size(n_seen, n_values, "The search meets")
                allowance -= surplus
                if allowance < 0:
                    raise _too_many_ways("The patterns", settings.max_embeddings)
                advance(seen)
                if branch.depth < 0:
                    branch.release()
                else:
                    ready.append(branch)
    return PatternArrays.stack([part for branch in branches for part in branch.parts])


def _too_many_ways(subject: str, limit: int) -> TooManyError:
    return TooManyError(
        advice(
            "{subject} fit the units in too many ways, because many nodes look alike. Set a lower "
            "{--max-edges}, make fewer classes abstract, turn on {--specific-types}, raise the "
            "minimum count, or raise {--max-embeddings} (now {limit:,}).",
            subject=subject,
            limit=limit,
        )
    )


class _Branch:
    """A part of the search, and what it has found."""

    def __init__(self, index: Index, goal: Goal, stack: SearchStack, depth: int) -> None:
        self.index, self.goal, self.stack, self.depth = index, goal, stack, depth
        self.parts: list[PatternArrays] = []
        self.budget, size = np.zeros(1, np.int64), goal.max_edges
        placed = Placement.empty(size, index.most_nodes)
        tally = Tally.empty(1024, _first_room(index), len(index.graph.types))
        self.room = Workspace(Code.empty(size), placed, tally, Sketch.empty(size))
        values = 64 * _PATTERNS_A_TURN + 3 * size + int(index.units[-1])
        ends = np.zeros((_PATTERNS_A_TURN, 3), np.int64)
        self.output = OutputBuffer(ends, *np.empty((3, values), np.int32))

    @classmethod
    def whole(cls, index: Index, starts: Starts, goal: Goal) -> "_Branch":
        """Its first level is the patterns of one vertex."""
        offsets, nodes = starts.nodes
        children = np.tile(np.array([-1, 0, 0, 0, 0, 0], np.int64), (len(starts.types), 1))
        children[:, TYPE] = starts.types
        children[:, search.FIRST], children[:, search.STOP] = offsets[:-1], offsets[1:]
        levels = np.zeros((goal.max_edges + 2, 4), np.int64)
        levels[0] = 0, len(children), len(children), len(nodes)
        links = np.column_stack(
            [np.arange(len(nodes), dtype=np.int32), nodes, *np.zeros((2, len(nodes)), np.int32)]
        )
        return cls(
            index,
            goal,
            _enlarged(SearchStack(levels, children, links), 0, 2 * _first_room(index), 1024),
            0,
        )

    def work(self, stop: Bool) -> tuple[int, int, int]:
        """Take one turn. Returns the patterns seen, values stored and surplus embeddings."""
        status, self.depth, n_seen, n_written, surplus = search.advance(
            self.index, self.goal, self.stack, self.depth, self.room, self.output, self.budget, stop
        )
        if status == search.TOO_MANY_EMBEDDINGS:
            raise _too_many_ways(f"Patterns of {self.depth + 1} edges", self.goal.max_embeddings)
        if status not in (search.DONE, search.PAUSED):
            self._make_room(status)
        ends = self.output.ends[: n_written + 1].T.copy()
        rows = zip(ends, self.output[1:], strict=True)
        self.parts.append(
            PatternArrays(*(Ragged(each, values[: each[-1]].copy()) for each, values in rows))
        )
        return n_seen, self.parts[-1].n_values, surplus

    def _make_room(self, status: int) -> None:
        """The visit is made again from the start, with a clean tally."""
        n_slots, n_notes = len(self.room.tally.slots), len(self.room.tally.notes)
        if status == search.NEEDS_SLOTS:
            n_slots *= 4
        elif status == search.NEEDS_NOTES:
            n_notes = min(4 * n_notes, self.goal.max_embeddings)
        else:
            self.stack = _enlarged(self.stack, self.depth, n_notes, n_slots)
        self.room = self.room._replace(
            tally=Tally.empty(n_slots, n_notes, len(self.room.tally.arcs))
        )

    def split(self) -> "_Branch | None":
        """Hand over the later half of the lowest level, unless nothing would be left here."""
        levels = self.stack.levels[: self.depth + 1]
        waiting = levels[:, END] - levels[:, NEXT]
        if waiting.sum() < 2:
            return None
        depth = int(np.flatnonzero(waiting)[0])
        stack = _enlarged(self.stack, depth, 2 * _first_room(self.index), 1024)
        other = _Branch(self.index, self.goal, stack, depth)
        other.room.code.steps[:] = self.room.code.steps
        stack.levels[depth, NEXT] = levels[depth, END] = levels[depth, NEXT] + waiting[depth] // 2
        return other

    def release(self) -> None:
        del self.stack, self.room, self.output


def _first_room(index: Index) -> int:
    """Enough notes for most searches. Memory that is never written costs nothing."""
    n_arcs = len(index.graph.types)
    return n_arcs + min(4 * n_arcs, 1_000_000)


def _enlarged(stack: SearchStack, depth: int, n_links: int, n_children: int) -> SearchStack:
    """A copy of the levels up to `depth`, with room for at least so many more."""
    children = _with_spare(stack.children[: stack.levels[depth, N_CHILDREN]], n_children)
    links = _with_spare(stack.links[: stack.levels[depth, TOP]], n_links)
    return SearchStack(stack.levels.copy(), children, links)


def _with_spare(rows: NDArray[Scalar], spare: int) -> NDArray[Scalar]:
    larger = np.empty((len(rows) * 3 // 2 + spare, rows.shape[1]), rows.dtype)
    larger[: len(rows)] = rows
    return larger
