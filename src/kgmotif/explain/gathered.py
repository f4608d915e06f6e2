"""Reasons that gather: what the past items add, told under the patterns that they share."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kgmotif.arrays import Int32
from kgmotif.data.interactions import Interactions
from kgmotif.explain.choosing import ReasonGroup
from kgmotif.explain.results import Reason
from kgmotif.explain.wording import Wording, deeds_of
from kgmotif.features.gathering import gather
from kgmotif.features.profile import UserPattern
from kgmotif.models.contributions import (
    Contributions,
    EventContributions,
    MatchContributions,
    summed,
)
from kgmotif.schemas import PartsDict

_MOST_GROUPS = 3
_MOST_GROUPS_IN_DETAIL = 8
# A short list leaves out a group this much smaller than its first.
_MINOR_SHARE = 0.08


class GatheredReasons:
    """The reasons that speak of one user's past items, for some items. Each is told just once.

    Args:
        contributions: Those of a scorer that has a `vocabulary`.
        detailed: Whether to give more reasons, and those that count against an item too.
    """

    def __init__(
        self,
        contributions: Sequence[Contributions],
        history: Interactions,
        items: Int32,
        wording: Wording,
        *,
        detailed: bool,
    ) -> None:
        by_event = summed(contributions, EventContributions)
        by_match = summed(contributions, MatchContributions)
        vocabulary = wording.scorer.vocabulary
        assert by_event
        assert vocabulary
        self._history = history
        self._wording = wording
        self._items = items.tolist()
        self._past = history.histories.values
        self._is_liked = history.is_liked
        self._values = by_event.values
        self._matches = by_match.values if by_match else np.zeros_like(by_event.values)
        self._factors = next(
            part.factors for part in contributions if isinstance(part, EventContributions)
        )
        self._deeds = dict(zip(history.items.each(self._past), deeds_of(history), strict=True))
        self._patterns: dict[tuple[int, ...], UserPattern] = {}

        limit = _MOST_GROUPS_IN_DETAIL if detailed else _MOST_GROUPS
        self._groups = gather(vocabulary, self._past, self._is_liked, items, self._values, limit)
        is_own = items[:, None] == self._past
        self._own_events = dict(np.argwhere(is_own).tolist())
        self._untold = np.where(is_own, 0.0, self._values)
        is_shown = self._groups.sizes > 0
        if not detailed:
            totals = self._groups.totals
            left = self._untold.sum(axis=1, keepdims=True) - totals.cumsum(axis=1) + totals
            # A further group must leave the rest smaller than it was.
            is_worth_it = (totals < 2 * left) & (totals > _MINOR_SHARE * totals[:, :1])
            is_shown[:, 1:] &= is_worth_it[:, 1:]
        self._n_shown = is_shown.cumprod(axis=1).sum(axis=1)
        of_events = self._groups.of_events
        self._untold[(of_events >= 0) & (of_events < self._n_shown[:, None])] = 0

    def reasons(self, row: int) -> list[Reason]:
        """A reason for each of an item's groups."""
        return [self._reason(row, group) for group in range(self._n_shown[row])]

    def with_own_event(self, row: int, reasons: list[Reason]) -> list[Reason]:
        """Some reasons, with what an item of the user's adds to itself put into its `repeat`."""
        event = self._own_events.get(row)
        if event is None:
            return reasons
        value = float(self._values[row, event])
        if not any(reason.kind == "repeat" for reason in reasons):
            return [*reasons, self._past_item(row, event)] if value else reasons
        return [
            replace(each, contribution=each.contribution + value) if each.kind == "repeat" else each
            for each in reasons
        ]

    def others(self, row: int) -> ReasonGroup:
        """The past items that no group has. Only a detailed list shows any: those against."""
        values = self._untold[row]
        is_poor = ~self._is_liked
        sizes = np.where(is_poor, np.abs(values), -values)
        return ReasonGroup(
            values,
            lambda event: self._past_item(row, event),
            1,
            sizes,
            is_poor,
            only_in_detail=True,
        )

    def _reason(self, row: int, group: int) -> Reason:
        groups = self._groups
        features = tuple(sorted(each for each in groups.features[row, group].tolist() if each >= 0))
        examples = groups.examples[row, group].tolist()
        total = float(groups.totals[row, group])
        if groups.sizes[row, group] == 1:
            reason = self._past_item(row, examples[0], features)
        else:
            pattern = self._pattern(features)
            deeds = {self._deeds[item] for item in pattern.items}
            text = self._wording.group(pattern, deeds, self._past[examples].tolist())
            match = float(self._matches[row] @ (groups.of_events[row] == group))
            parts: PartsDict = {"match": match, "history": total - match}
            reason = Reason("pattern", text, total, pattern.items, pattern, parts=parts)
        if self._factors is not None:
            factor, *others = set(self._factors[row, groups.of_events[row] == group].tolist())
            if factor != 1 and not others:
                return replace(reason, text=f"{reason.text} (weight times {factor:g})")
        return reason

    def _past_item(self, row: int, event: int, shared: tuple[int, ...] = ()) -> Reason:
        features = self._wording.scorer.features
        in_common = features.pattern(features.narrowest(np.array(shared))) if shared else None
        value = float(self._values[row, event])
        return self._wording.past_item(self._history, event, self._items[row], value, in_common)

    def _pattern(self, features: tuple[int, ...]) -> UserPattern:
        if features not in self._patterns:
            narrowest = self._wording.scorer.features.narrowest(np.array(features, np.int32))
            self._patterns[features] = self._wording.user_pattern(self._history, narrowest)
        return self._patterns[features]
