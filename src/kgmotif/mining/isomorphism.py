"""Subgraph isomorphism: whether one pattern has an embedding in one graph.

An embedding maps nodes one-to-one, keeping labels, edges and directions.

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
from kgmotif.compiled import bare_kernel, kernel
from kgmotif.mining.bipartite import BipartiteGraph, can_match_all
from kgmotif.mining.graphs import Graphs, Integer, first_at_least

ABSENT = 0
PRESENT = 1
UNDECIDED = 2


class MatchConstraints(NamedTuple):
    """What else a mapping must obey. Pattern nodes are counted from the pattern's first.

    Attributes:
        pins: Rows of a pattern node and the graph node that it must map to.
        ascending: Rows of two pattern nodes, of which the first must map to the lower node.
        max_guesses: After so many, the search gives up.
        steps_left: One number, which searches count down, and below 0 give up. A step is one
            candidate of one node, and each guess goes over them all.
    """

    pins: Int64
    ascending: Int64
    max_guesses: int
    steps_left: Int64


class _Domains(NamedTuple):
    """For each pattern node, the graph nodes that it may still map to, as a run of slots.

    Attributes:
        pattern_base: The pattern's first node.
        graph_base: The graph's first node.
        lowest: The graph node that a pattern node's first slot stands for. The others follow it.
        offsets: Pattern node v has the slots `offsets[v]:offsets[v + 1]`.
        removed: For each slot, the level of the search at which it was ruled out, or 0.
        sizes: The number of slots that are left.
        stale: Whether the domain changed since the node's neighbours were checked.
    """

    pattern_base: int
    graph_base: int
    lowest: Int64
    offsets: Int64
    removed: Int32
    sizes: Int64
    stale: Bool


@kernel
def embeds(
    patterns: Graphs, pattern: int, graphs: Graphs, graph: int, constraints: MatchConstraints
) -> int:
    """Look for one of the patterns in one of the graphs.

    Returns `PRESENT`, `ABSENT`, or `UNDECIDED` if the guesses or the steps ran out.
    """
    base = patterns.node_offsets[pattern]
    size = patterns.node_offsets[pattern + 1] - base
    first = graphs.node_offsets[graph]
    stop = graphs.node_offsets[graph + 1]
    if size > stop - first:
        return ABSENT
    lowest = np.empty(size, np.int64)
    offsets = np.empty(size + 1, np.int64)
    sizes = np.empty(size, np.int64)
    stale = np.empty(size, np.bool_)
    offsets[0] = 0
    for node in range(size):
        label = patterns.labels[base + node]
        lowest[node] = first_at_least(graphs.labels, first, stop, label)
        sizes[node] = first_at_least(graphs.labels, first, stop, np.int32(label + 1)) - lowest[node]
        if sizes[node] == 0:
            return ABSENT
        offsets[node + 1] = offsets[node] + sizes[node]
        stale[node] = True
    removed = np.zeros(offsets[size], np.int32)
    domains = _Domains(base, first, lowest, offsets, removed, sizes, stale)
    bipartite = BipartiteGraph(
        offsets=np.empty(size + 1, np.int64),
        choices=np.empty(offsets[size], np.int64),
        scratch=np.empty((5, stop - first), np.int64),
    )
    return _search(patterns, graphs, domains, bipartite, constraints)


@kernel
def _search(
    patterns: Graphs,
    graphs: Graphs,
    domains: _Domains,
    bipartite: BipartiteGraph,
    constraints: MatchConstraints,
) -> int:
    """Guess that a node maps to a candidate; if that fails, go on without the candidate."""
    guessed = np.empty((len(domains.sizes) + 2, 2), np.int64)
    level = np.int64(1)
    n_guesses = 0
    for row in range(len(constraints.pins)):
        target = constraints.pins[row, 1]
        _restrict(domains, constraints.pins[row, 0], target, target, level)
    while True:
        constraints.steps_left[0] -= len(domains.removed)
        if constraints.steps_left[0] < 0:
            return UNDECIDED
        is_consistent = _propagate(patterns, graphs, domains, bipartite, level)
        if is_consistent and _all_different(domains, bipartite):
            node = _most_constrained(patterns, domains)
            if node < 0:
                return PRESENT
            if n_guesses == constraints.max_guesses:
                return UNDECIDED
            slot = domains.offsets[node]
            while domains.removed[slot]:
                slot += 1
            target = domains.lowest[node] + slot - domains.offsets[node]
            level += 1
            n_guesses += 1
            guessed[level, 0] = node
            guessed[level, 1] = target
            _assign(domains, node, target, constraints.ascending, level)
        elif level == 1:
            return ABSENT
        else:
            _undo(domains, level)
            node = guessed[level, 0]
            target = guessed[level, 1]
            level -= 1
            _restrict(domains, node, target + 1, len(graphs.labels), level)


@bare_kernel
def _remove(domains: _Domains, node: int, slot: int, level: Integer) -> None:
    """Rule out one candidate of a node, until the search leaves `level`."""
    if not domains.removed[slot]:
        domains.removed[slot] = level
        domains.stale[node] = True
        domains.sizes[node] -= 1


@bare_kernel
def _restrict(domains: _Domains, node: int, low: int, high: int, level: Integer) -> None:
    """Keep only the candidates from `low` to `high`, inclusive."""
    for slot in range(domains.offsets[node], domains.offsets[node + 1]):
        if not low <= domains.lowest[node] + slot - domains.offsets[node] <= high:
            _remove(domains, node, slot, level)


@bare_kernel
def _assign(domains: _Domains, node: int, target: int, ascending: Int64, level: Integer) -> None:
    """Map a node to `target`, and rule out for the other nodes what that forbids."""
    _restrict(domains, node, target, target, level)
    lowest = domains.lowest[node]
    width = domains.offsets[node + 1] - domains.offsets[node]
    for other in range(len(domains.sizes)):
        if other != node and domains.lowest[other] == lowest:
            _remove(domains, other, domains.offsets[other] + target - lowest, level)
    for row in range(len(ascending)):
        if ascending[row, 0] == node:
            _restrict(domains, ascending[row, 1], target + 1, lowest + width, level)
        elif ascending[row, 1] == node:
            _restrict(domains, ascending[row, 0], lowest, target - 1, level)


@bare_kernel
def _undo(domains: _Domains, level: Integer) -> None:
    """Give back the candidates that were ruled out at `level`."""
    for node in range(len(domains.sizes)):
        domains.stale[node] = False
        for slot in range(domains.offsets[node], domains.offsets[node + 1]):
            if domains.removed[slot] == level:
                domains.removed[slot] = 0
                domains.sizes[node] += 1


@bare_kernel
def _most_constrained(patterns: Graphs, domains: _Domains) -> int:
    """The open node with the fewest candidates for each of its open neighbours, or -1."""
    base = domains.pattern_base
    sizes = domains.sizes
    best = -1
    best_degree = 0
    for node in range(len(sizes)):
        degree = 0
        for arc in range(patterns.arc_offsets[base + node], patterns.arc_offsets[base + node + 1]):
            degree += sizes[patterns.neighbours[arc] - base] > 1
        if sizes[node] <= 1 or degree == 0:
            continue
        if best < 0 or sizes[node] * best_degree < sizes[best] * degree:
            best = node
            best_degree = degree
    return best


@kernel
def _propagate(
    patterns: Graphs, graphs: Graphs, domains: _Domains, bipartite: BipartiteGraph, level: Integer
) -> bool:
    """Remove candidates whose neighbours do not fit, until none is left or a domain is empty."""
    base = domains.pattern_base
    size = len(domains.sizes)
    due = np.empty(size, np.bool_)
    while True:
        for node in range(size):
            due[node] = False
        settled = True
        for node in range(size):
            if domains.stale[node]:
                domains.stale[node] = False
                settled = False
                first_arc = patterns.arc_offsets[base + node]
                for arc in range(first_arc, patterns.arc_offsets[base + node + 1]):
                    due[patterns.neighbours[arc] - base] = True
        if settled:
            return True
        for node in range(size):
            if due[node]:
                for slot in range(domains.offsets[node], domains.offsets[node + 1]):
                    if domains.removed[slot]:
                        continue
                    target = domains.lowest[node] + slot - domains.offsets[node]
                    if not _neighbours_fit(
                        patterns, base + node, graphs, target, domains, bipartite
                    ):
                        _remove(domains, node, slot, level)
            if domains.sizes[node] == 0:
                return False


@bare_kernel
def _neighbours_fit(
    patterns: Graphs,
    node: int,
    graphs: Graphs,
    target: int,
    domains: _Domains,
    bipartite: BipartiteGraph,
) -> bool:
    """Whether the node's neighbours can map to distinct neighbours of `target`."""
    arc = patterns.arc_offsets[node]
    last = patterns.arc_offsets[node + 1]
    start = graphs.arc_offsets[target]
    stop = graphs.arc_offsets[target + 1]
    if last - arc > stop - start:
        return False
    n_choosers = np.int64(0)
    n_choices = 0
    while arc < last:
        neighbour = patterns.neighbours[arc]
        end = arc + 1
        while end < last and patterns.neighbours[end] == neighbour:
            end += 1
        index = neighbour - domains.pattern_base
        lowest = domains.lowest[index]
        first_slot = domains.offsets[index]
        bipartite.offsets[n_choosers] = n_choices
        # Parallel arcs are sorted by code on both sides, so one scan finds them all.
        wanted = arc
        previous = -1
        first_arc = first_at_least(graphs.neighbours, start, stop, np.int32(lowest))
        for other in range(first_arc, stop):
            choice = graphs.neighbours[other]
            slot = first_slot + choice - lowest
            if slot >= domains.offsets[index + 1]:
                break
            if choice != previous:
                wanted = arc
                previous = choice
            if wanted < end and graphs.codes[other] == patterns.codes[wanted]:
                wanted += 1
                if wanted == end and not domains.removed[slot]:
                    bipartite.choices[n_choices] = choice - domains.graph_base
                    n_choices += 1
        if n_choices == bipartite.offsets[n_choosers]:
            return False
        arc = end
        n_choosers += 1
    bipartite.offsets[n_choosers] = n_choices
    return n_choosers == 1 or can_match_all(bipartite, n_choosers)


@bare_kernel
def _all_different(domains: _Domains, bipartite: BipartiteGraph) -> bool:
    """Whether all pattern nodes can have distinct candidates."""
    n_choices = 0
    bipartite.offsets[0] = 0
    for node in range(len(domains.sizes)):
        shift = domains.lowest[node] - domains.offsets[node] - domains.graph_base
        for slot in range(domains.offsets[node], domains.offsets[node + 1]):
            if not domains.removed[slot]:
                bipartite.choices[n_choices] = slot + shift
                n_choices += 1
        bipartite.offsets[node + 1] = n_choices
    return can_match_all(bipartite, len(domains.sizes))
