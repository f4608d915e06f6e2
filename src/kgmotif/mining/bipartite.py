"""Bipartite matching: whether each of some choosers can have a choice of its own."""

from typing import NamedTuple

from kgmotif.arrays import Int64
from kgmotif.compiled import bare_kernel
from kgmotif.mining.graphs import Integer


class BipartiteGraph(NamedTuple):
    """The choices that are open to each chooser. Both are numbered from 0.

    Attributes:
        offsets: Chooser i has `choices[offsets[i]:offsets[i + 1]]`.
        choices: The lists of all choosers, in turn.
        scratch: Five rows to work in, each with room for every choice and every chooser.
    """

    offsets: Int64
    choices: Int64
    scratch: Int64


@bare_kernel
def can_match_all(graph: BipartiteGraph, n_choosers: Integer) -> bool:
    """Whether the first `n_choosers` can all have distinct choices.

    Each in turn looks breadth-first for an augmenting path: a chain of choosers who each give
    their choice to the one before, and of whom the last takes a free one.
    """
    offsets, choices, scratch = graph
    taken_by = scratch[0]
    seen_by = scratch[1]
    came_from = scratch[2]
    chosen = scratch[3]
    queue = scratch[4]
    for index in range(offsets[n_choosers]):
        taken_by[choices[index]] = -1
        seen_by[choices[index]] = -1
    for newcomer in range(n_choosers):
        chosen[newcomer] = -1
        queue[0] = newcomer
        head = 0
        tail = 1
        free = -1
        while head < tail and free < 0:
            for index in range(offsets[queue[head]], offsets[queue[head] + 1]):
                choice = choices[index]
                if seen_by[choice] != newcomer:
                    seen_by[choice] = newcomer
                    came_from[choice] = queue[head]
                    if taken_by[choice] < 0:
                        free = choice
                        break
                    queue[tail] = taken_by[choice]
                    tail += 1
            head += 1
        if free < 0:
            return False
        while free >= 0:
            chooser = came_from[free]
            taken_by[free] = chooser
            chosen[chooser], free = free, chosen[chooser]
    return True
