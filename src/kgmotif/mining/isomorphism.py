"""Whether one pattern maps one-to-one into one graph, keeping labels, edges and directions.

Each pattern node has a domain: the graph's nodes that it may still map to. A candidate stays only
while the node's neighbours can be matched to distinct neighbours of the candidate, and all nodes
together must have distinct candidates. Both are bipartite matchings. The search guesses only
while two adjacent nodes are both open, so sibling leaves are matched and never permuted, and a
star needs no guess at all. The worst case is exponential, hence the budget of guesses.

Reference: the filter is Solnon's LAD ("AllDifferent-based filtering for subgraph isomorphism").
"""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Int32, Int64
from kgmotif.compiled import kernel
from kgmotif.mining.graphs import Graphs, Integer, first_at_least

ABSENT, PRESENT, UNDECIDED = 0, 1, 2


class Rules(NamedTuple):
    """What else a mapping must obey. Pattern nodes are counted from the pattern's first.

    Attributes:
        pins: Rows of a pattern node and the graph node that it must map to.
        ascending: Rows of two pattern nodes, of which the first must map to the lower node.
    """

    pins: Int64
    ascending: Int64
    max_guesses: int


class _Domains(NamedTuple):
    """The slots `offsets[v]:offsets[v + 1]` stand for the graph's nodes from `lowest[v]` on.

    `removed` holds the level of the search at which a slot was ruled out, or 0. `stale` marks the
    pattern nodes whose domains changed since their neighbours were checked.
    """

    pattern_base: int
    graph_base: int
    lowest: Int64
    offsets: Int64
    removed: Int32
    sizes: Int64
    stale: Bool


class _Matching(NamedTuple):
    """Room for a bipartite matching: `choices[offsets[i]:offsets[i + 1]]` are open to chooser i."""

    offsets: Int64
    choices: Int64
    work: Int64


@kernel
def embeds(patterns: Graphs, pattern: int, graphs: Graphs, graph: int, rules: Rules) -> int:
    """`PRESENT`, `ABSENT`, or `UNDECIDED` if the guesses ran out."""
    base, first = patterns.node_offsets[pattern], graphs.node_offsets[graph]
    size, stop = patterns.node_offsets[pattern + 1] - base, graphs.node_offsets[graph + 1]
    if size > stop - first:
        return ABSENT
    lowest, offsets = np.empty(size, np.int64), np.empty(size + 1, np.int64)
    sizes, stale = np.empty(size, np.int64), np.empty(size, np.bool_)
    offsets[0] = 0
    for node in range(size):
        label = patterns.labels[base + node]
        lowest[node] = first_at_least(graphs.labels, first, stop, label)
        sizes[node] = first_at_least(graphs.labels, first, stop, np.int32(label + 1)) - lowest[node]
        if sizes[node] == 0:
            return ABSENT
        offsets[node + 1], stale[node] = offsets[node] + sizes[node], True
    domains = _Domains(
        base, first, lowest, offsets, np.zeros(offsets[size], np.int32), sizes, stale
    )
    matching = _Matching(
        np.empty(size + 1, np.int64),
        np.empty(offsets[size], np.int64),
        np.empty((5, stop - first), np.int64),
    )
    return _search(patterns, graphs, domains, matching, rules)


@kernel
def _search(
    patterns: Graphs, graphs: Graphs, domains: _Domains, matching: _Matching, rules: Rules
) -> int:
    """Guess that a node maps to a candidate; if that fails, go on without the candidate."""
    guessed = np.empty((len(domains.sizes) + 2, 2), np.int64)
    level, n_guesses = np.int64(1), 0
    for row in range(len(rules.pins)):
        _restrict(domains, rules.pins[row, 0], rules.pins[row, 1], rules.pins[row, 1], level)
    while True:
        if _filter(patterns, graphs, domains, matching, level) and _all_fit(domains, matching):
            node = _most_constrained(patterns, domains)
            if node < 0:
                return PRESENT
            if n_guesses == rules.max_guesses:
                return UNDECIDED
            slot = domains.offsets[node]
            while domains.removed[slot]:
                slot += 1
            target = domains.lowest[node] + slot - domains.offsets[node]
            level, n_guesses = level + 1, n_guesses + 1
            guessed[level, 0], guessed[level, 1] = node, target
            _assign(domains, node, target, rules.ascending, level)
        elif level == 1:
            return ABSENT
        else:
            _undo(domains, level)
            node, target = guessed[level, 0], guessed[level, 1]
            level -= 1
            _restrict(domains, node, target + 1, len(graphs.labels), level)


@kernel
def _remove(domains: _Domains, node: int, slot: int, level: Integer) -> None:
    if not domains.removed[slot]:
        domains.removed[slot], domains.stale[node] = level, True
        domains.sizes[node] -= 1


@kernel
def _restrict(domains: _Domains, node: int, low: int, high: int, level: Integer) -> None:
    """Keep only the candidates from `low` to `high`, inclusive."""
    for slot in range(domains.offsets[node], domains.offsets[node + 1]):
        if not low <= domains.lowest[node] + slot - domains.offsets[node] <= high:
            _remove(domains, node, slot, level)


@kernel
def _assign(domains: _Domains, node: int, target: int, ascending: Int64, level: Integer) -> None:
    _restrict(domains, node, target, target, level)
    lowest, width = domains.lowest[node], domains.offsets[node + 1] - domains.offsets[node]
    for other in range(len(domains.sizes)):
        if other != node and domains.lowest[other] == lowest:
            _remove(domains, other, domains.offsets[other] + target - lowest, level)
    for row in range(len(ascending)):
        if ascending[row, 0] == node:
            _restrict(domains, ascending[row, 1], target + 1, lowest + width, level)
        elif ascending[row, 1] == node:
            _restrict(domains, ascending[row, 0], lowest, target - 1, level)


@kernel
def _undo(domains: _Domains, level: Integer) -> None:
    for node in range(len(domains.sizes)):
        domains.stale[node] = False
        for slot in range(domains.offsets[node], domains.offsets[node + 1]):
            if domains.removed[slot] == level:
                domains.removed[slot] = 0
                domains.sizes[node] += 1


@kernel
def _most_constrained(patterns: Graphs, domains: _Domains) -> int:
    """The open node with the fewest candidates for each of its open neighbours, or -1."""
    base, sizes = domains.pattern_base, domains.sizes
    best, best_degree = -1, 0
    for node in range(len(sizes)):
        degree = 0
        for arc in range(patterns.arc_offsets[base + node], patterns.arc_offsets[base + node + 1]):
            degree += sizes[patterns.neighbours[arc] - base] > 1
        if (
            sizes[node] > 1
            and degree
            and (best < 0 or sizes[node] * best_degree < sizes[best] * degree)
        ):
            best, best_degree = node, degree
    return best


@kernel
def _filter(
    patterns: Graphs, graphs: Graphs, domains: _Domains, matching: _Matching, level: Integer
) -> bool:
    """Remove candidates whose neighbours do not fit, until none is left or a domain is empty."""
    base, size = domains.pattern_base, len(domains.sizes)
    due = np.empty(size, np.bool_)
    while True:
        for node in range(size):
            due[node] = False
        settled = True
        for node in range(size):
            if domains.stale[node]:
                domains.stale[node] = settled = False
                arcs = patterns.arc_offsets[base + node], patterns.arc_offsets[base + node + 1]
                for arc in range(arcs[0], arcs[1]):
                    due[patterns.neighbours[arc] - base] = True
        if settled:
            return True
        for node in range(size):
            if due[node]:
                for slot in range(domains.offsets[node], domains.offsets[node + 1]):
                    target = domains.lowest[node] + slot - domains.offsets[node]
                    if not domains.removed[slot] and not _neighbours_fit(
                        patterns, base + node, graphs, target, domains, matching
                    ):
                        _remove(domains, node, slot, level)
            if domains.sizes[node] == 0:
                return False


@kernel
def _neighbours_fit(
    patterns: Graphs, node: int, graphs: Graphs, target: int, domains: _Domains, matching: _Matching
) -> bool:
    """Whether the node's neighbours can map to distinct neighbours of `target`."""
    arc, last = patterns.arc_offsets[node], patterns.arc_offsets[node + 1]
    start, stop = graphs.arc_offsets[target], graphs.arc_offsets[target + 1]
    if last - arc > stop - start:
        return False
    n_choosers, n_choices = np.int64(0), 0
    while arc < last:
        neighbour, end = patterns.neighbours[arc], arc + 1
        while end < last and patterns.neighbours[end] == neighbour:
            end += 1
        index = neighbour - domains.pattern_base
        lowest, first_slot = domains.lowest[index], domains.offsets[index]
        matching.offsets[n_choosers] = n_choices
        # Parallel arcs are sorted by code on both sides, so one scan finds them all.
        wanted, previous = arc, -1
        for other in range(first_at_least(graphs.neighbours, start, stop, np.int32(lowest)), stop):
            choice = graphs.neighbours[other]
            slot = first_slot + choice - lowest
            if slot >= domains.offsets[index + 1]:
                break
            if choice != previous:
                wanted, previous = arc, choice
            if wanted < end and graphs.codes[other] == patterns.codes[wanted]:
                wanted += 1
                if wanted == end and not domains.removed[slot]:
                    matching.choices[n_choices] = choice - domains.graph_base
                    n_choices += 1
        if n_choices == matching.offsets[n_choosers]:
            return False
        arc, n_choosers = end, n_choosers + 1
    matching.offsets[n_choosers] = n_choices
    return n_choosers == 1 or _all_choose(matching, n_choosers)


@kernel
def _all_fit(domains: _Domains, matching: _Matching) -> bool:
    """Whether all pattern nodes can have distinct candidates."""
    n_choices = matching.offsets[0] = 0
    for node in range(len(domains.sizes)):
        shift = domains.lowest[node] - domains.offsets[node] - domains.graph_base
        for slot in range(domains.offsets[node], domains.offsets[node + 1]):
            if not domains.removed[slot]:
                matching.choices[n_choices] = slot + shift
                n_choices += 1
        matching.offsets[node + 1] = n_choices
    return _all_choose(matching, len(domains.sizes))


@kernel
def _all_choose(matching: _Matching, n_choosers: Integer) -> bool:
    """Whether each chooser can have a choice of its own, by augmenting paths."""
    offsets, choices, work = matching
    owner, seen_by, came_from, chosen, queue = work[0], work[1], work[2], work[3], work[4]
    for index in range(offsets[n_choosers]):
        owner[choices[index]] = seen_by[choices[index]] = -1
    for newcomer in range(n_choosers):
        queue[0], chosen[newcomer] = newcomer, -1
        head, tail, free = 0, 1, -1
        while head < tail and free < 0:
            for index in range(offsets[queue[head]], offsets[queue[head] + 1]):
                choice = choices[index]
                if seen_by[choice] != newcomer:
                    seen_by[choice], came_from[choice] = newcomer, queue[head]
                    if owner[choice] < 0:
                        free = choice
                        break
                    queue[tail] = owner[choice]
                    tail += 1
            head += 1
        if free < 0:
            return False
        while free >= 0:
            chooser = owner[free] = came_from[free]
            chosen[chooser], free = free, chosen[chooser]
    return True
