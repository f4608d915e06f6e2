"""The counts of path rules: how many pairs a path joins, and how many of those are facts."""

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
_FEWEST_STARTS = 20
_SAMPLED_WORK = 500_000
_WORK_PER_FACT = 50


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
    starts = np.random.default_rng(0).permutation(links.holders(head))[:SAMPLED_STARTS]
    enough = _Enough(_SAMPLED_PAIRS, _FEWEST_STARTS, _SAMPLED_WORK, HUB_SIZE)
    reach = Reach.of(links.n_nodes)
    _count(links, rows, shares_of(rows), starts, rules, enough, reach, stop)
    return rules


def full_counts(
    links: Links, head: int, paths: Int32, max_pairs: int, stop: Bool
) -> tuple[PathCounts, int]:
    """The counts from every node, of the paths that join at most `max_pairs`.

    Returns:
        Those, and the number of paths that were given up because they lead through hubs too often.
    """
    rules = PathCounts.zeros(paths)
    rows = links.rows(head)
    shares = shares_of(rows)
    max_work = _WORK_PER_FACT * links.n_facts + _SAMPLED_WORK
    enough = _Enough(max_pairs, 0, max_work, NO_HUBS)
    reach = Reach.of(links.n_nodes)
    openings = rules.paths[np.arange(len(paths)), (rules.paths != NONE).argmax(axis=1)]
    firsts = np.flatnonzero(np.diff(openings, prepend=NONE)).tolist()
    for first, end in zip(firsts, [*firsts[1:], len(paths)], strict=False):
        starts = links.holders(openings[first])
        _count(links, rows, shares, starts, rules.take(slice(first, end)), enough, reach, stop)
    rules = rules.take(rules.counts <= max_pairs)
    is_whole = rules.work <= max_work
    return rules.take(is_whole), int((~is_whole).sum())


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
