"""The test of one pattern: at each fork of its tree, do the conditions go together?"""

import math
from functools import cache, reduce
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Int32, Int64
from kgmotif.mining.graph_database import GraphDatabase
from kgmotif.mining.graphs import Graphs
from kgmotif.mining.significance.population import Population
from kgmotif.mining.significance.restating import Restating
from kgmotif.mining.significance.tails import log_tail
from kgmotif.mining.significance.trees import Condition, tree_of

# The splits double with each condition. Beyond this many, the rarest ones stay together.
_MOST_GROUPS = 8


class Finding(NamedTuple):
    """What is significant in a pattern.

    Attributes:
        log_p: The log of the highest p-value among its forks and their splits.
        ends: The ends of the conditions that were shown to go together.
    """

    log_p: float
    ends: frozenset[tuple[int, int]]


# Conditions that claim no association, and those that claim one which the data does not bear out.
_NO_CLAIM = Finding(-math.inf, frozenset())
_REFUTED = Finding(0.0, frozenset())


class _Fork(NamedTuple):
    """A node of a pattern's tree.

    Attributes:
        label: Its label.
        given: What makes a node of the units a peer: its classes, and the arc that reaches it.
        conditions: The rest of what the pattern asks of it, the rarest first.
    """

    label: int
    given: tuple[Condition, ...]
    conditions: tuple[Condition, ...]


class PatternTest:
    """Tests of patterns, such that the chance of any false finding is at most `alpha`."""

    def __init__(self, database: GraphDatabase, alpha: float) -> None:
        population = Population(database)
        self._population = population
        leaves = database.hierarchy.leaves if database.hierarchy else None
        self._restating = Restating(population, leaves)
        self._log_alpha = math.log(alpha / max(population.n_abstract_labels, 1))

    def finding(self, patterns: Graphs, pattern: int, count: int) -> Finding | None:
        """What is significant in one of the patterns, which `count` units hold, if anything is."""
        tree = tree_of(patterns, pattern, self._population.ranges)
        if tree is None:
            return None
        finding = self._from_node(tree.label, (), tree.conditions, count)
        return finding if finding.ends else None

    def _from_node(
        self,
        label: int,
        arrival: tuple[Condition, ...],
        conditions: tuple[Condition, ...],
        count: int,
    ) -> Finding:
        """Test the fork at one node, if it is one, and the forks below it."""
        mark_code = self._population.ranges.mark_code
        marks = tuple(each for each in conditions if each.code == mark_code)
        kept = tuple(each for each in conditions if each.code != mark_code)
        if len(kept) > 1:
            kept = self._restating.distinct(label, kept)
        finding = _NO_CLAIM
        if len(kept) > 1:
            finding, kept = self._at_fork(_Fork(label, arrival + marks, kept), count)
        for condition in kept:
            way_back = Condition(condition.code ^ self._population.is_directed, label)
            below = self._from_node(condition.label, (way_back,), condition.below, count)
            if below is _REFUTED:
                return _REFUTED
            if below.ends:
                finding = Finding(max(finding.log_p, below.log_p), finding.ends | below.ends)
        return finding

    def _at_fork(self, fork: _Fork, count: int) -> tuple[Finding, tuple[Condition, ...]]:
        """Test one fork. Also returns the conditions that the finding rests on.

        A closed pattern carries whatever its units happen to share, such as a fact that is true of
        nearly all. So if the weakest split has a half that loses no node, the other is set aside.
        """
        fork = self._without_surplus(fork)
        groups = _groups_of(fork.conditions)
        supports = self._supports(fork, groups)
        totals = supports.sum(axis=1)
        overlap = self._overlap(fork, int(totals[-1]), count)
        subset = len(supports) - 1
        while True:
            kept = tuple(
                each for bit, group in enumerate(groups) if subset >> bit & 1 for each in group
            )
            if subset.bit_count() == 1:
                return _NO_CLAIM, kept
            half, log_p = _weakest_split(supports, subset, overlap)
            if log_p <= self._log_alpha + self._log_share(fork.label, kept):
                return Finding(log_p, reduce(frozenset.union, (each.ends for each in kept))), kept
            sufficient = [each for each in (half, subset ^ half) if totals[each] == overlap]
            if not sufficient:
                return _REFUTED, ()
            subset = max(sufficient, key=int.bit_count)

    def _without_surplus(self, fork: _Fork) -> _Fork:
        """The fork with no more conditions than can be split, as far as the commonest lose no node.

        They would otherwise leave the rarest, which tell most, in one group.
        """
        surplus = len(fork.conditions) - _MOST_GROUPS
        if surplus <= 0:
            return fork
        holders = (self._population.holders(fork.label, each) for each in fork.conditions)
        n_meeting = [len(nodes) for nodes in accumulate(holders, _common)]
        idle = [at for at in range(1, len(n_meeting)) if n_meeting[at] == n_meeting[at - 1]]
        kept = (each for at, each in enumerate(fork.conditions) if at not in idle[-surplus:])
        return fork._replace(conditions=tuple(kept))

    def _supports(self, fork: _Fork, groups: list[tuple[Condition, ...]]) -> Int64:
        """How many peers meet each subset of the groups (a row, by its bits) in each stratum."""
        population = self._population
        chains = frozenset(population.size_measure(fork.label, each) for each in fork.conditions)
        strata = population.strata(fork.label, chains)
        n_strata = int(strata.max()) + 1
        cells = strata.copy()
        for bit, group in enumerate(groups):
            holders = reduce(_common, (population.holders(fork.label, c) for c in group))
            cells[holders] += n_strata << bit
        if fork.given:
            cells = cells[population.meeting(fork.label, fork.given)]
        table = np.bincount(cells, minlength=n_strata << len(groups))
        # So far a row counts the peers that meet just its subset. Add those that meet more.
        for bit in range(len(groups)):
            pairs = table.reshape(-1, 2, n_strata << bit)
            pairs[:, 0] += pairs[:, 1]
        return table.reshape(-1, n_strata)

    def _overlap(self, fork: _Fork, n_meeting_all: int, count: int) -> int:
        """How many peers are known to hold the fork, with a node of their own for each part.

        Where labels repeat, one node may have met two conditions, so only the count is sure.
        """
        ranges = self._population.ranges
        if fork.label < ranges.n_starts:
            return count
        parts = [part for each in fork.given + fork.conditions for part in each.walk()]
        labels = [fork.label, *(part.label for part in parts if part.label < ranges.n_abstract)]
        return n_meeting_all if len(set(labels)) == len(labels) else min(n_meeting_all, count)

    def _log_share(self, label: int, conditions: tuple[Condition, ...]) -> float:
        """The log of the chance of writing these conditions blindly, in any order.

        After the second, a coin is tossed for whether to go on.
        """
        shares = sum(self._population.log_share(label, each) for each in conditions)
        return shares + math.lgamma(len(conditions) + 1) - (len(conditions) - 1) * math.log(2)


def _common(nodes: Int32, others: Int32) -> Int32:
    return np.intersect1d(nodes, others, assume_unique=True)


def _groups_of(conditions: tuple[Condition, ...]) -> list[tuple[Condition, ...]]:
    """The conditions in groups that are never split. If they are few, each is a group."""
    n_together = max(len(conditions) - _MOST_GROUPS, 0) + 1
    return [conditions[:n_together], *((each,) for each in conditions[n_together:])]


def _weakest_split(supports: Int64, subset: int, overlap: int) -> tuple[int, float]:
    """One half of the split of a subset with the highest p-value, and the log of that."""
    halves = _halves_of(subset)
    sizes = np.maximum(supports[0], 1)
    firsts = supports[halves] / sizes
    seconds = supports[subset ^ halves] / sizes
    means = (firsts * seconds) @ sizes
    variances = (firsts * (1 - firsts) * seconds * (1 - seconds)) @ sizes
    # The exact tail is dear. The mean ranks the splits well if it is small, and z if it is large.
    z_scores = (overlap - means) / np.sqrt(variances + 1e-9)
    suspects = sorted({int(halves[means.argmax()]), int(halves[z_scores.argmin()])})
    if means.max() >= overlap:
        return int(halves[means.argmax()]), 0.0
    log_p, half = max(
        (log_tail(supports[0], supports[half], supports[subset ^ half], overlap), half)
        for half in suspects
    )
    return half, log_p


@cache
def _halves_of(subset: int) -> Int64:
    """One half of each way to split a set of bits in two."""
    return np.array([half for half in range(1, subset // 2 + 1) if half & subset == half])
