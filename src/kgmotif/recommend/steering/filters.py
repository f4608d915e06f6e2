"""Which items a list may show. Filters change no score."""

from dataclasses import dataclass

import numpy as np

from kgmotif.arrays import Int32
from kgmotif.data.dataset import Dataset
from kgmotif.explain.results import Note
from kgmotif.explain.why_not import filter_note, retired_note
from kgmotif.recommend.steering.matching import Matcher
from kgmotif.recommend.steering.options import Named, Steering


@dataclass(frozen=True, eq=False)
class Filter:
    """Keeps the `matching` items, or else the others. Its `note` says so of one that it removes."""

    matching: Int32
    is_required: bool
    note: Note

    @classmethod
    def of(cls, matcher: Matcher, named: Named, *, is_required: bool) -> "Filter":
        """The filter that requires or excludes what is named."""
        match = matcher.match(named, is_required=is_required)
        verb = "require" if is_required else "exclude"
        return cls(match.items, is_required, filter_note(f"{verb} {match.text}"))

    def kept(self, items: Int32) -> Int32:
        """Those of some items that pass."""
        return items[np.isin(items, self.matching, invert=not self.is_required, kind="table")]


def standing_filters(data: Dataset) -> list[Filter]:
    """The filters of every call: one for the retired items, if there are any."""
    if not data.retired:
        return []
    return [Filter(data.items.find_each(data.retired), is_required=False, note=retired_note())]


def filters_of(steering: Steering, matcher: Matcher) -> list[Filter]:
    """A filter for each of `require` and `exclude`."""
    required = [Filter.of(matcher, named, is_required=True) for named in steering.require]
    excluded = [Filter.of(matcher, named, is_required=False) for named in steering.exclude]
    return required + excluded
