"""The nodes that a path of up to three steps reaches from one node, through distinct nodes.

Paths are followed as sets, so a step costs no more than the facts that it touches. Two of the nodes
before each *middle*, where the last step starts, are remembered. Whatever the end is, one of those
differs from it. Paths that differ only in their last step share their middles.
"""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Int32, Int64
from kgmotif.compiled import bare_kernel, inlined
from kgmotif.mining.rules.links import NONE, Links, reached_by

HUB_SIZE = 200
"""While rules are sought or queries answered, a path does not fan out to more nodes than this from
any node but its start. That two people have one gender says little, and costs much to find."""
NO_HUBS = 2**31 - 1


class Reach(NamedTuple):
    """Room for following paths, for one thread.

    Attributes:
        middles: The nodes from which the last step starts.
        befores: For each node that is a middle, up to two nodes before it, or `NONE`.
        ends: The nodes that the last step reaches.
        throughs: For each of the ends, a middle that leads to it.
        seen: For each node, the visit in which it was last met.
        clock: The number of visits so far, and of facts looked at.
    """

    middles: Int32
    befores: Int32
    ends: Int32
    throughs: Int32
    seen: Int64
    clock: Int64

    @staticmethod
    def of(n_nodes: int) -> "Reach":
        """Room for a graph with so many nodes."""
        return Reach(
            middles=np.empty(n_nodes, np.int32),
            befores=np.empty((n_nodes, 2), np.int32),
            ends=np.empty(n_nodes, np.int32),
            throughs=np.empty(n_nodes, np.int32),
            seen=np.zeros(n_nodes, np.int64),
            clock=np.zeros(2, np.int64),
        )


@bare_kernel
def find_middles(links: Links, start: int, path: Int32, hub_size: int, reach: Reach) -> int:
    """Fill `middles` by all steps of a padded path but the last, and return their number."""
    if path[1] == NONE:
        reach.middles[0] = start
        reach.befores[start, 0] = NONE
        return 1
    nodes = links.carriers.values
    reach.clock[0] += 1
    visit = reach.clock[0]
    has_three = path[0] != NONE
    n_middles = 0
    low, high = reached_by(links, start, path[0] if has_three else path[1])
    reach.clock[1] += 1 + high - low
    for near in nodes[low:high]:
        if links.is_value[near]:
            continue
        if not has_three:
            reach.middles[n_middles] = near
            reach.befores[near, 0] = NONE
            n_middles += 1
            continue
        begin, end = reached_by(links, near, path[1])
        if end - begin > hub_size:
            continue
        reach.clock[1] += end - begin
        for middle in nodes[begin:end]:
            if reach.seen[middle] == visit:
                reach.befores[middle, 1] = near
            elif middle != start and not links.is_value[middle]:
                reach.seen[middle] = visit
                reach.befores[middle, 0] = near
                reach.befores[middle, 1] = NONE
                reach.middles[n_middles] = middle
                n_middles += 1
    return n_middles


@bare_kernel
def find_ends(
    links: Links, start: int, n_middles: int, step: int, hub_size: int, reach: Reach
) -> int:
    """Fill `ends` by the last step from the middles, and return their number."""
    reach.clock[0] += 1
    visit = reach.clock[0]
    reach.seen[start] = visit
    reach.clock[1] += n_middles
    n_ends = 0
    for middle in reach.middles[:n_middles]:
        low, high = reached_by(links, middle, step)
        if high - low > hub_size and middle != start:
            continue
        reach.clock[1] += high - low
        only_before = reach.befores[middle, 0] if reach.befores[middle, 1] == NONE else NONE
        for end in links.carriers.values[low:high]:
            if reach.seen[end] != visit and end != only_before:
                reach.seen[end] = visit
                reach.ends[n_ends] = end
                reach.throughs[n_ends] = middle
                n_ends += 1
    return n_ends


@inlined
def share_middles(paths: Int32, one: int, other: int) -> bool:
    """Whether two rows of padded paths differ only in their last step."""
    return bool(paths[one, 0] == paths[other, 0] and paths[one, 1] == paths[other, 1])


@inlined
def before_middle(reach: Reach, middle: int, end: int) -> int:
    """The second node of a path of three steps through a middle to an end. Else `NONE`."""
    return int(reach.befores[middle, 1 if reach.befores[middle, 0] == end else 0])
