"""The paths that join the two ends of a property's facts, from a sample of those facts.

All the paths between a fact's ends are found by meeting in the middle: up to two steps from the
end with fewer facts, and one from the other. A path's number of facts decides whether it is kept.
"""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Int32, Int64
from kgmotif.compiled import bare_kernel, inlined
from kgmotif.mining.hashing import home_slot, mix
from kgmotif.mining.rules.following import HUB_SIZE
from kgmotif.mining.rules.implication import MAX_LENGTH
from kgmotif.mining.rules.links import NONE, Links

SAMPLED_FACTS = 1_000
MAX_PATHS = 2_000
"""For each property and each length, the paths that are kept: those that join the most facts."""
_MAX_WORK = 20_000_000
_SLOTS = 1 << 17


class _Tally(NamedTuple):
    """A hash table of paths. It takes no new one once it is half full.

    Attributes:
        paths: Each slot's padded path.
        counts: The number of facts that it joins; 0 in a free slot.
        latest: The last of those facts.
        totals: The number of slots in use, and of facts and paths looked at.
        arrivals: For a node beside the far end, the place of its first step there among the traits.
    """

    paths: Int32
    counts: Int32
    latest: Int32
    totals: Int64
    arrivals: Int64


def candidate_paths(links: Links, head: int, max_length: int, stop: Bool) -> Int32:
    """A row for each padded path that joins at least two of the sampled facts of a step."""
    found = [np.empty((0, MAX_LENGTH), np.int32)]
    rows = links.rows(head)
    n_facts = len(rows.values)
    sample = np.random.default_rng(0).choice(n_facts, min(n_facts, SAMPLED_FACTS), replace=False)
    starts = rows.row_indices[sample]
    ends = rows.values[sample]
    for length in range(1, max_length + 1):
        tally = _Tally(
            paths=np.empty((_SLOTS, MAX_LENGTH), np.int32),
            counts=np.zeros(_SLOTS, np.int32),
            latest=np.empty(_SLOTS, np.int32),
            totals=np.zeros(2, np.int64),
            arrivals=np.zeros(links.n_nodes, np.int64),
        )
        _tally_paths(links, starts, ends, length, tally, stop)
        slots = np.flatnonzero(tally.counts >= 2)
        commonest = np.argsort(-tally.counts[slots], kind="stable")[:MAX_PATHS]
        found.append(tally.paths[slots[commonest]])
    paths = np.concatenate(found)
    is_head = (paths == (NONE, NONE, head)).all(axis=1)
    return paths[np.flatnonzero(~is_head)]


def reversed_paths(paths: Int32) -> Int32:
    """The padded paths that lead back along these."""
    back = np.where(paths == NONE, NONE, paths ^ 1)[:, ::-1]
    padding_first = np.argsort(back != NONE, axis=1, kind="stable")
    return np.take_along_axis(back, padding_first, axis=1)


@bare_kernel
def _tally_paths(
    links: Links, starts: Int32, ends: Int32, length: int, tally: _Tally, stop: Bool
) -> None:
    """Count the facts that each path of one length joins, until the work reaches its limit."""
    traits = links.traits
    carriers = links.carriers
    for fact in range(len(starts)):
        near = starts[fact]
        far = ends[fact]
        is_turned = _degree(links, far) < _degree(links, near)
        if is_turned:
            near, far = far, near
        for place in range(traits.offsets[far + 1] - 1, traits.offsets[far] - 1, -1):
            beside = links.trait_values[traits.values[place]]
            if beside != NONE:
                tally.arrivals[beside] = place
        tally.totals[1] += _degree(links, far)
        if length == 1:
            _close(links, near, far, NONE, NONE, is_turned, fact, tally)
            continue
        for first in range(links.steps.offsets[near], links.steps.offsets[near + 1]):
            step = links.steps.values[first]
            for second_node in carriers.values[
                carriers.offsets[first] : carriers.offsets[first + 1]
            ]:
                if tally.totals[1] > _MAX_WORK or stop[0]:
                    return
                if second_node == far or links.is_value[second_node]:
                    continue
                if length == 2:
                    _close(links, second_node, far, NONE, step, is_turned, fact, tally)
                else:
                    _go_on(links, near, second_node, far, step, is_turned, fact, tally)


@inlined
def _degree(links: Links, node: int) -> int:
    return int(links.traits.offsets[node + 1] - links.traits.offsets[node])


@inlined
def _go_on(
    links: Links,
    near: int,
    node: int,
    far: int,
    first: int,
    is_turned: bool,
    fact: int,
    tally: _Tally,
) -> None:
    """Count the paths that take two more steps from a node to the far end."""
    for trait in range(links.steps.offsets[node], links.steps.offsets[node + 1]):
        low = links.carriers.offsets[trait]
        high = links.carriers.offsets[trait + 1]
        if high - low > HUB_SIZE:
            continue
        for middle in links.carriers.values[low:high]:
            if middle != near and not links.is_value[middle]:
                _close(links, middle, far, first, links.steps.values[trait], is_turned, fact, tally)


@inlined
def _close(
    links: Links,
    middle: int,
    far: int,
    first: int,
    second: int,
    is_turned: bool,
    fact: int,
    tally: _Tally,
) -> None:
    """Count the paths that take their last step from a middle to the far end."""
    tally.totals[1] += 1
    # What an earlier far end left in `arrivals` lies outside this one's traits.
    if tally.arrivals[middle] < links.traits.offsets[far]:
        return
    for place in range(tally.arrivals[middle], links.traits.offsets[far + 1]):
        trait = links.traits.values[place]
        if links.trait_values[trait] != middle:
            return
        back = links.trait_steps[trait]
        if not is_turned:
            path = (np.int64(first), np.int64(second), np.int64(back ^ 1))
        elif second == NONE:
            path = (np.int64(NONE), np.int64(NONE), np.int64(back))
        elif first == NONE:
            path = (np.int64(NONE), np.int64(back), np.int64(second ^ 1))
        else:
            path = (np.int64(back), np.int64(second ^ 1), np.int64(first ^ 1))
        _count(tally, path, fact)


@inlined
def _count(tally: _Tally, path: tuple[np.int64, np.int64, np.int64], fact: int) -> None:
    """Count a fact for a path, unless it has been counted."""
    tally.totals[1] += 1
    key = mix(mix(np.uint64(path[0] + 1), np.uint64(path[1] + 1)), np.uint64(path[2]))
    slot = home_slot(key, _SLOTS)
    while tally.counts[slot]:
        if (tally.paths[slot, 0], tally.paths[slot, 1], tally.paths[slot, 2]) == path:
            tally.counts[slot] += tally.latest[slot] != fact
            tally.latest[slot] = fact
            return
        slot = (slot + 1) % _SLOTS
    if tally.totals[0] < _SLOTS // 2:
        tally.totals[0] += 1
        tally.counts[slot] = 1
        tally.latest[slot] = fact
        for place in range(MAX_LENGTH):
            tally.paths[slot, place] = path[place]
