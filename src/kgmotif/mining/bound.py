"""The bound that turns an exact search into one for contrast, by branch and bound.

A larger pattern is in some of its part's units. At best it keeps all those that have a label and
loses all the others, and that case has the lowest p-value. So where even that falls short for every
label, nothing that grows from the part is looked at.

Reference: Morishita and Sese, "Traversing itemset lattices with statistical metric pruning".
"""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Float64, Int64, Ragged
from kgmotif.compiled import inlined
from kgmotif.mining.fisher import log_chance


class ContrastBound(NamedTuple):
    """What a pattern must show to be returned. With no labels, there is no bound.

    The search may return a few patterns that fall just short, since it sums no tails.

    Attributes:
        labels_of: The labels of each unit.
        sizes: The number of units with each label.
        floors: For each label, the least evidence by Fisher's test.
        log_factorials: The table of that test.
        min_edges: The size of the smallest pattern that is wanted.
        may_grow: One flag, which the search sets if a larger pattern than that could pass too.
    """

    labels_of: Ragged
    sizes: Int64
    floors: Float64
    log_factorials: Float64
    min_edges: int
    may_grow: Bool

    @staticmethod
    def none() -> "ContrastBound":
        """The bound of a plain search."""
        return ContrastBound(
            labels_of=Ragged.of([]),
            sizes=np.empty(0, np.int64),
            floors=np.empty(0),
            log_factorials=np.empty(0),
            min_edges=0,
            may_grow=np.zeros(1, np.bool_),
        )


@inlined
def tally_unit(bound: ContrastBound, unit: int, tally: Int64) -> None:
    """Add one of a pattern's units to the count of each label that it has."""
    offsets, labels = bound.labels_of
    for place in range(offsets[unit], offsets[unit + 1]):
        tally[labels[place]] += 1


@inlined
def judge(bound: ContrastBound, tally: Int64, count: int, size: int) -> tuple[bool, bool]:
    """Whether a pattern or one that holds it may pass, and whether it may pass itself.

    `tally` has the labels of the pattern's `count` units, and is cleared.
    """
    table = bound.log_factorials
    n_units = len(bound.labels_of.offsets) - 1
    is_promising = False
    may_pass = False
    for label in range(len(tally)):
        members = tally[label]
        tally[label] = 0
        group = bound.sizes[label]
        floor = bound.floors[label]
        if members and -log_chance(table, n_units, members, group, members) >= floor:
            is_promising = True
            if size >= bound.min_edges and members * n_units > count * group:
                may_pass |= -log_chance(table, n_units, count, group, members) >= floor
    if is_promising and size >= bound.min_edges:
        bound.may_grow[0] = True
    return is_promising, may_pass
