"""Reasons that gather: what the past items add, told under the patterns that they share."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from kgmotif.arrays import Int32
from kgmotif.data.interactions import Interactions
from kgmotif.explain.choosing import Rest
from kgmotif.explain.results import Reason
from kgmotif.explain.wording import Wording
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
_MOST_AGAINST = 3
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
        self._patterns: dict[tuple[int, ...], tuple[UserPattern, str]] = {}

        limit = _MOST_GROUPS_IN_DETAIL if detailed else _MOST_GROUPS
        self._groups = gather(vocabulary, self._past, self._is_liked, items, self._values, limit)
        is_own = items[:, None] == self._past
        rows, events = np.nonzero(is_own)
        self._own_events = dict(zip(rows.tolist(), events.tolist(), strict=True))
        self._untold = np.where(is_own, 0.0, self._values)
        self._n_shown = self._count_shown(detailed=detailed)
        of_events = self._groups.of_events
        self._untold[(of_events >= 0) & (of_events < self._n_shown[:, None])] = 0
        self._against = self._take_against() if detailed else [[] for _ in items]

    def reasons(self, row: int) -> list[Reason]:
        """A reason for each of an item's groups and, in detail, for what counts against it."""
        reasons = [self._of_group(row, group) for group in range(self._n_shown[row])]
        return reasons + [self._past_item(row, event) for event in self._against[row]]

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

    @cached_property
    def rests(self) -> list[Rest]:
        """For each item, the past items that no reason tells."""
        totals = self._untold.sum(axis=1).tolist()
        counts = np.count_nonzero(self._untold, axis=1).tolist()
        of_poor = (self._untold @ ~self._is_liked).tolist()
        return list(map(Rest, totals, counts, of_poor))

    def _count_shown(self, *, detailed: bool) -> Int32:
        """How many of each item's groups to show."""
        is_shown = self._groups.sizes > 0
        if not detailed:
            totals = self._groups.totals
            left = self._untold.sum(axis=1, keepdims=True) - totals.cumsum(axis=1) + totals
            # A further group must leave the rest smaller than it was.
            is_worth_it = (totals < 2 * left) & (totals > _MINOR_SHARE * totals[:, :1])
            is_shown[:, 1:] &= is_worth_it[:, 1:]
        return np.asarray(is_shown.cumprod(axis=1).sum(axis=1))

    def _take_against(self) -> list[list[int]]:
        """For each item, the largest untold events that count against it or are not liked."""
        sizes = np.where(self._is_liked, -self._untold, np.abs(self._untold))
        against = []
        for row, largest in enumerate(np.argsort(-sizes, stable=True)[:, :_MOST_AGAINST]):
            events = largest[sizes[row, largest] > 0]
            self._untold[row, events] = 0
            against.append(events.tolist())
        return against

    def _of_group(self, row: int, group: int) -> Reason:
        groups = self._groups
        features = tuple(sorted(each for each in groups.features[row, group].tolist() if each >= 0))
        first, second = groups.examples[row, group].tolist()
        is_member = groups.of_events[row] == group
        if second < 0:
            reason = self._past_item(row, first, features)
        else:
            if features not in self._patterns:
                worded = self._wording.user_pattern(self._history, self._is_liked, features)
                self._patterns[features] = worded
            pattern, text = self._patterns[features]
            text = self._wording.with_examples(text, pattern, self._past[first], self._past[second])
            total = float(groups.totals[row, group])
            match = float(self._matches[row] @ is_member)
            parts: PartsDict = {"match": match, "history": total - match}
            pattern = replace(pattern, weight=total)
            reason = Reason("pattern", text, total, pattern.items, pattern, parts=parts)
        if self._factors is not None:
            factor, *others = set(self._factors[row, is_member].tolist())
            if factor != 1 and not others:
                return replace(reason, text=f"{reason.text} (weight times {factor:g})")
        return reason

    def _past_item(self, row: int, event: int, shared: tuple[int, ...] = ()) -> Reason:
        value = float(self._values[row, event])
        return self._wording.past_item(self._history, event, self._items[row], value, shared)
