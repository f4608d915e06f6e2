"""The counts of path rules: how many pairs a path joins, and how many of those are facts."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Float64, Int32, Int64, Ragged
from kgmotif.compiled import bare_kernel
from kgmotif.mining.rules.following import (
    HUB_SIZE,
    NO_HUBS,
    Reach,
    find_ends,
    find_middles,
    share_middles,
)
from kgmotif.mining.rules.links import NONE, Links, shares_of

SAMPLED_STARTS = 1_000
_SAMPLED_PAIRS = 2_000
_SCREENED_PAIRS = 300
_FEWEST_STARTS = 20
_SAMPLED_WORK = 500_000
_WORK_PER_FACT = 50
# A sample must come this near to a threshold, for the rule to be counted in full.
_SLACK = 0.5


class PathCounts(NamedTuple):
    """Path rules with one head.

    Attributes:
        paths: A row for each rule's padded path, sorted.
        counts: The number of pairs that the path joins.
        supports: The number of those that the head joins too.
        expected: The support if the head went to each node by its share of the head's holders.
        starts: The number of nodes from which the path reaches any.
        work: The number of facts that were looked at.
    """

    paths: Int32
    counts: Int64
    supports: Int64
    expected: Float64
    starts: Int64
    work: Int64

    @staticmethod
    def zeros(paths: Int32) -> "PathCounts":
        """The rules of some paths, with nothing counted yet."""
        paths = np.ascontiguousarray(paths[np.lexsort(paths.T[::-1])])
        counts, supports, starts, work = np.zeros((4, len(paths)), np.int64)
        return PathCounts(paths, counts, supports, np.zeros(len(paths)), starts, work)

    def take(self, rules: Bool | Int64 | slice) -> "PathCounts":
        """Some of the rules."""
        return PathCounts(*(column[rules] for column in self))  # type: ignore[arg-type]


class _Enough(NamedTuple):
    """When a rule is counted no further: past the pairs and the starts, or past the work."""

    pairs: int
    starts: int
    work: int
    hub_size: int


def sampled_counts(links: Links, head: int, paths: Int32, stop: Bool) -> PathCounts:
    """The counts from a sample of the nodes that have the head, without going through hubs."""
    rules = PathCounts.zeros(paths)
    rows = links.rows(head)
    starts = _sample_of(links.holders(head))
    enough = _Enough(_SAMPLED_PAIRS, _FEWEST_STARTS, _SAMPLED_WORK, HUB_SIZE)
    _count(links, rows, shares_of(rows), starts, rules, enough, Reach.of(links.n_nodes), stop)
    return rules


def full_counts(
    links: Links, head: int, paths: Int32, min_support: int, min_confidence: float, stop: Bool
) -> tuple[PathCounts, int]:
    """The exact counts of the paths that a sample shows may reach a support and a confidence.

    Returns:
        Those, and the number of paths that were given up because they lead through hubs too often.
    """
    rows = links.rows(head)
    shares = shares_of(rows)
    reach = Reach.of(links.n_nodes)

    def screened(paths: Int32, enough: _Enough) -> Int32:
        sampled = PathCounts.zeros(paths)
        may_pass = np.zeros(len(paths), bool)
        for step, part in _by_first_step(sampled.paths):
            starts = _sample_of(links.holders(step))
            rules = sampled.take(part)
            _count(links, rows, shares, starts, rules, enough, reach, stop)
            likely_support = (rules.supports + 1) * len(links.holders(step)) / len(starts)
            is_cut_short = (rules.counts > enough.pairs) | (rules.work > enough.work)
            has_support = (likely_support >= _SLACK * min_support) | is_cut_short
            has_confidence = rules.supports >= _SLACK * min_confidence * rules.counts
            may_pass[part] = has_support & has_confidence
        return sampled.paths[may_pass]

    # Most paths fail even without hubs, which is cheap to see. Hubs then add many pairs to some.
    paths = screened(paths, _Enough(_SCREENED_PAIRS, _FEWEST_STARTS, _SAMPLED_WORK, HUB_SIZE))
    max_work = links.n_facts + _SAMPLED_WORK
    paths = screened(paths, _Enough(_SCREENED_PAIRS, _FEWEST_STARTS, max_work, NO_HUBS))

    rules = PathCounts.zeros(paths)
    max_pairs = math.ceil(len(rows.values) / min_confidence)
    enough = _Enough(max_pairs, 0, _WORK_PER_FACT * links.n_facts + _SAMPLED_WORK, NO_HUBS)
    for step, part in _by_first_step(rules.paths):
        _count(links, rows, shares, links.holders(step), rules.take(part), enough, reach, stop)
    rules = rules.take(rules.counts <= max_pairs)
    is_whole = rules.work <= enough.work
    return rules.take(is_whole), int((~is_whole).sum())


def _sample_of(nodes: Int32) -> Int32:
    return np.random.default_rng(0).choice(nodes, min(len(nodes), SAMPLED_STARTS), replace=False)


def _by_first_step(paths: Int32) -> Iterator[tuple[int, slice]]:
    """Each run of padded paths that begin with one step, and that step."""
    steps = paths[np.arange(len(paths)), (paths != NONE).argmax(axis=1)]
    bounds = [*np.flatnonzero(np.diff(steps, prepend=NONE)).tolist(), len(paths)]
    for first, end in pairwise(bounds):
        yield steps[first], slice(first, end)


@bare_kernel
def _count(
    links: Links,
    rows: Ragged,
    shares: Float64,
    starts: Int32,
    rules: PathCounts,
    enough: _Enough,
    reach: Reach,
    stop: Bool,
) -> None:
    """Add to the rules' counts the pairs from each start. `rows` are the head's facts."""
    paths = rules.paths
    for start in starts:
        known = rows.values[rows.offsets[start] : rows.offsets[start + 1]]
        followed = NONE
        n_middles = 0
        for rule in range(len(paths)):
            has_pairs = rules.counts[rule] > enough.pairs and rules.starts[rule] >= enough.starts
            if has_pairs or rules.work[rule] > enough.work:
                continue
            if stop[0]:
                return
            work_before = reach.clock[1]
            if followed == NONE or not share_middles(paths, followed, rule):
                n_middles = find_middles(links, start, paths[rule], enough.hub_size, reach)
                followed = rule
            n_ends = 0
            if n_middles:
                n_ends = find_ends(links, start, n_middles, paths[rule, 2], enough.hub_size, reach)
            rules.work[rule] += reach.clock[1] - work_before
            if n_ends == 0:
                continue
            rules.work[rule] += len(known)
            rules.starts[rule] += 1
            rules.counts[rule] += n_ends
            for end in reach.ends[:n_ends]:
                rules.expected[rule] += shares[end]
            for end in known:
                rules.supports[rule] += reach.seen[end] == reach.clock[0]
