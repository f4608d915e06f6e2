"""Conditions that one fact can meet together, so that their going together means nothing.

"With author Ann" restates "a publication of Ann" if the two properties are nearly inverses. "About
pets" restates "about mammals", since a dog is both.
"""

from functools import cache
from itertools import product

import numpy as np

from kgmotif.mining.leaves import Leaves
from kgmotif.mining.significance.population import Population
from kgmotif.mining.significance.trees import Condition

# Two properties say the same if one has this share of the other's links, to more values than a flag
# has. That smokers have a cough is a finding, though both facts end at "yes".
_SAME_LINKS = 0.9
_VALUES_OF_A_FLAG = 2


class Restating:
    """Tells which conditions on the nodes with one label restate each other."""

    def __init__(self, population: Population, leaves: Leaves | None) -> None:
        self._population = population
        self._leaves = leaves
        self._say_the_same = cache(self._compare_links)
        self._values = cache(self._find_values)

    def distinct(self, label: int, conditions: tuple[Condition, ...]) -> tuple[Condition, ...]:
        """The conditions, the rarest first, without those that restate an earlier one."""
        kept: list[Condition] = []
        for one in sorted(conditions, key=lambda each: len(self._population.holders(label, each))):
            if not any(self._restates(label, one, other) for other in kept):
                kept.append(one)
        return tuple(kept)

    def _restates(self, label: int, one: Condition, other: Condition) -> bool:
        ranges = self._population.ranges
        if ranges.mark_code in (one.code, other.code):
            return False
        if min(one.label, other.label) < ranges.n_abstract:
            have_common_end = one.label == other.label and any(
                self._restates(one.label, *pair) for pair in product(one.below, other.below)
            )
        else:
            have_common_end = not self._values(label, one).isdisjoint(self._values(label, other))
        return have_common_end and self._say_the_same(label, one.code, other.code)

    def _find_values(self, label: int, condition: Condition) -> frozenset[int]:
        """The labels of the concrete nodes that a condition can end at."""
        if self._leaves is None or condition.label < self._leaves.first:
            return frozenset([condition.label])
        values = self._population.labels_reached(label, condition.code)
        implied = self._leaves.implied_by(np.full_like(values, condition.code), values)
        return frozenset(values[implied.row_indices[implied.values == condition.label]].tolist())

    def _compare_links(self, label: int, code: int, other_code: int) -> bool:
        if code == other_code:
            return True
        links = self._population.links(label, code)
        others = self._population.links(label, other_code)
        shared = np.intersect1d(links, others, assume_unique=True)
        is_flag = len(np.unique(shared >> 32)) <= _VALUES_OF_A_FLAG
        return not is_flag and len(shared) >= _SAME_LINKS * min(len(links), len(others))
