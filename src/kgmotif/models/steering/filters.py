"""Which items a list may show, by their facts. Filters change no score."""

from dataclasses import dataclass

import numpy as np

from kgmotif.arrays import Int32
from kgmotif.models.reasons import Note
from kgmotif.models.steering.names import FactNames
from kgmotif.models.steering.options import Steering


@dataclass(frozen=True, eq=False)
class Filter:
    """Keeps the items that have all of `facts`, or else those that do not."""

    names: FactNames
    facts: Int32
    is_required: bool

    def kept(self, items: Int32) -> Int32:
        matching = self.names.facts.matching(self.facts)
        return items[np.isin(items, matching, invert=not self.is_required, kind="table")]

    def note(self) -> Note:
        verb = "require" if self.is_required else "exclude"
        name = self.names.name(self.facts)
        return Note("filter", f"Removed by the filter: {verb} {name}", filter=f"{verb} {name}")


def filters_of(steering: Steering, names: FactNames) -> list[Filter]:
    return [Filter(names, names.find(named), True) for named in steering.require] + [
        Filter(names, names.find(named), False) for named in steering.exclude
    ]
