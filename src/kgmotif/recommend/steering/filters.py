"""Which items a list may show, by their facts. Filters change no score."""

from dataclasses import dataclass

import numpy as np

from kgmotif.arrays import Int32
from kgmotif.recommend.steering.names import Clause
from kgmotif.recommend.steering.options import Named, Steering
from kgmotif.recommend.steering.selection import Selector


@dataclass(frozen=True, eq=False)
class Filter:
    """Keeps the `matching` items, which meet all the clauses, or else the others."""

    selector: Selector
    clauses: list[Clause]
    matching: Int32
    is_required: bool

    @classmethod
    def of(cls, selector: Selector, named: Named, *, is_required: bool) -> "Filter":
        """The filter that requires or excludes the named facts."""
        clauses = selector.names.clauses(named)
        return cls(selector, clauses, selector.items(clauses, is_required), is_required)

    def kept(self, items: Int32) -> Int32:
        """Those of some items that pass."""
        return items[np.isin(items, self.matching, invert=not self.is_required, kind="table")]

    @property
    def rule(self) -> str:
        """The filter in words, such as "exclude genre=Horror"."""
        verb = "require" if self.is_required else "exclude"
        return f"{verb} {self.selector.names.spelt(self.clauses)}"


def filters_of(steering: Steering, selector: Selector) -> list[Filter]:
    """A filter for each of `require` and `exclude`."""
    required = [Filter.of(selector, named, is_required=True) for named in steering.require]
    excluded = [Filter.of(selector, named, is_required=False) for named in steering.exclude]
    return required + excluded
