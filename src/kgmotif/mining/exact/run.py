"""Run the search on threads, within its limits.

A thread works on a branch for some milliseconds at a time. When a thread is idle, a branch gives up
half of what waits nearest to its root. That half comes after all the rest in depth-first order, so
the result is in the same order however it was split.
"""

from concurrent.futures import Future

import numpy as np

from kgmotif import progress
from kgmotif.compiled import finished, stop_flag, stoppable_pool, thread_count
from kgmotif.mining.arc_types import ArcTypes
from kgmotif.mining.bound import ContrastBound
from kgmotif.mining.exact.branch import Branch, Turn, too_many_ways
from kgmotif.mining.exact.closed import closed_rows
from kgmotif.mining.exact.graph_index import build_index
from kgmotif.mining.exact.search_state import SearchLimits
from kgmotif.mining.graphs import Graphs
from kgmotif.mining.pattern_arrays import PatternArrays
from kgmotif.mining.settings import (
    MAX_EMBEDDINGS,
    MAX_PATTERNS,
    UNBOUNDED,
    MiningSettings,
)

# How many embeddings a branch sees in one turn.
_BUDGET = 2_000_000
_BUDGET_WHILE_OTHERS_WAIT = 20_000
_LEVELS_AT_THE_LIMIT = 3
_PATTERNS_AT_THE_LIMIT = 20


def mine_exactly(
    units: Graphs, arcs: ArcTypes, minimum: int, settings: MiningSettings
) -> PatternArrays:
    """All frequent patterns, or the closed ones, in the order of their codes."""
    if minimum > arcs.counts.max(initial=0):
        return PatternArrays.stack([])
    index, starts = build_index(units, arcs, minimum)
    limits = _limits_of(units, minimum, settings)
    bound = settings.bound or ContrastBound.none()
    found = _search(Branch.whole(index, starts, limits, bound), settings)
    if limits.only_closed:
        found = found.take(closed_rows(found, units.is_directed, settings.max_match_steps))
    settings.check_size(found.n_patterns, found.n_values)
    return found


def _limits_of(units: Graphs, minimum: int, settings: MiningSettings) -> SearchLimits:
    """The settings as the kernels take them."""
    only_closed = settings.method == "closed"
    # A frequent pattern fits into `minimum` units, so it is no larger than the least of them.
    largest = int(np.sort(units.edge_counts)[-minimum])
    free = settings.free_property
    most_edges = settings.max_edges if free is None else 2 * settings.max_edges + 1
    most_links = _LEVELS_AT_THE_LIMIT * settings.max_embeddings + 2 * len(units.codes)
    return SearchLimits(
        min_count=minimum,
        max_edges=min(most_edges, largest),
        max_counted=settings.max_edges,
        free_property=-1 if free is None else free,
        max_embeddings=settings.max_embeddings,
        max_links=min(most_links, UNBOUNDED),
        # Many patterns that each stay just within the limit would take days.
        max_surplus=_PATTERNS_AT_THE_LIMIT * max(settings.max_embeddings, MAX_EMBEDDINGS),
        only_closed=only_closed,
        # Every pattern of `max_edges` counts as closed, so no branch that reaches it is in vain.
        prunes=only_closed and settings.max_edges >= largest,
    )


def _search(whole: Branch, settings: MiningSettings) -> PatternArrays:
    """Give the branches turns on the threads until all are done, and join what they found."""
    if whole.limits.only_closed or settings.bound:
        # The search passes patterns that it does not return, which a low limit is not meant for.
        settings = settings._replace(max_patterns=max(settings.max_patterns, MAX_PATTERNS))
    branches = [whole]
    ready = [whole]
    running: dict[Future[Turn], Branch] = {}
    n_seen = 0
    n_values = 0
    surplus = 0
    stop = stop_flag()
    with stoppable_pool(stop) as pool, progress.task("Searching patterns", None) as advance:
        while ready or running:
            _share_out(branches, ready, list(running.values()))
            running |= {pool.submit(branch.work, stop): branch for branch in ready}
            ready = []
            for future in finished(running):
                branch = running.pop(future)
                turn = future.result()
                n_seen += turn.n_seen
                n_values += turn.n_values
                surplus += turn.surplus
                settings.check_size(n_seen, n_values, "The search meets")
                if settings.budget:
                    settings.budget.spend(turn.work, turn.n_values)
                if surplus > whole.limits.max_surplus:
                    raise too_many_ways("The patterns", settings.max_embeddings)
                advance(turn.n_seen)
                if branch.is_done:
                    branch.release()
                else:
                    ready.append(branch)
    return PatternArrays.stack([part for branch in branches for part in branch.parts])


def _share_out(branches: list[Branch], ready: list[Branch], running: list[Branch]) -> None:
    """Split ready branches while a thread is idle, and shorten all turns if one still is.

    New branches join `ready`, and go into `branches` in depth-first order.
    """
    for branch in ready:
        if len(ready) + len(running) >= thread_count():
            break
        other = branch.split()
        if other is not None:
            branches.insert(branches.index(branch) + 1, other)
            ready.append(other)
    is_busy = len(ready) + len(running) >= thread_count()
    for branch in ready + running:
        branch.budget[0] = _BUDGET if is_busy else min(_BUDGET, _BUDGET_WHILE_OTHERS_WAIT)
