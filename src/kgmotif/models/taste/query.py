"""What the terms are asked: some people's histories, on one occasion, each at some time."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from kgmotif.arrays import Float64, Indices, Int64
from kgmotif.data.interactions import Interactions
from kgmotif.data.period import last_times
from kgmotif.features.timeline import Timeline
from kgmotif.models.taste.traits import LogTraits, Occasion
from kgmotif.models.taste.weighting import EventWeighting, liked_weights
from kgmotif.models.user_batch import UserBatch

VISIT_PAUSE = 1800.0
"""A visit is over after this many seconds without an event."""


@dataclass(frozen=True, eq=False)
class TermQuery:
    """Some people who are all to choose on the same occasion.

    Attributes:
        users: Their histories, with each item once, oldest first, and with the events' `weights`.
        occasion: What is asked.
        weighting: How much each past event counts.
        timeline: When everyone chose what; None without dates.
    """

    users: UserBatch
    occasion: Occasion
    weighting: EventWeighting
    timeline: Timeline | None

    @staticmethod
    def of(
        users: UserBatch, occasion: Occasion, weighting: EventWeighting, timeline: Timeline | None
    ) -> "TermQuery":
        """The query for people whose events have no weights yet."""
        weighted = users._replace(events=weighting.weighted(users.events))
        return TermQuery(weighted, occasion, weighting, timeline)

    @property
    def events(self) -> Interactions:
        """The people's histories."""
        return self.users.events

    @cached_property
    def times(self) -> Float64:
        """When each person is to choose: now or, for "next", as their last visit ended."""
        now = np.nan if self.timeline is None else self.timeline.now
        if self.occasion != "next":
            return np.full(self.users.size, now)
        last = _last_seen(self.events)
        return np.where(last < now - VISIT_PAUSE, last, now)

    @cached_property
    def liked_weights(self) -> Float64:
        """The events' weights, with 0 for poor ratings."""
        return liked_weights(self.events)

    @cached_property
    def memo(self) -> dict[str, Any]:
        """A place for a term to keep, under its name, what it has worked out for these people."""
        return {}

    def by_position(self, weights: Float64, decays: Float64, power: float) -> Float64:
        """See `EventWeighting.by_position`."""
        offsets = self.events.histories.offsets
        return self.weighting.by_position(offsets, self._orders, weights, decays, power)

    def by_time(self, weights: Float64, power: float) -> Float64:
        """See `EventWeighting.by_time`. The past fades in hours within a visit, else in weeks."""
        config = self.weighting.config
        days = config.later_half_life if self.occasion == "later" else config.next_half_life
        return self.weighting.by_time(self.events, weights, self.times, days, power)

    def select(self, people: Indices | slice) -> "TermQuery":
        """The query of some of the people."""
        return replace(self, users=self.users.select(people))

    @cached_property
    def _orders(self) -> Int64:
        return self.events.by_order().offsets


def occasions_of(
    users: UserBatch, traits: LogTraits, timeline: Timeline | None
) -> list[tuple[Occasion, Int64]]:
    """The occasions that some people are asked about, each with its people.

    Unless a horizon is given, it is "next" for a history without dates, and for someone whose visit
    is still going on. It is "later" for all others, and for someone with no history.
    """
    everyone = np.arange(users.size)
    if users.cart_size and users.horizon != "later":
        return [("cart" if "cart" in traits.occasions else "next", everyone)]
    if timeline is None:
        return [("next", everyone)]
    if users.horizon is not None:
        return [(users.horizon, everyone)]
    is_later = _last_seen(users.events) < timeline.now - VISIT_PAUSE
    is_later |= users.events.histories.lengths == 0
    groups: list[tuple[Occasion, Int64]] = [
        ("next", everyone[~is_later]),
        ("later", everyone[is_later]),
    ]
    return [(occasion, people) for occasion, people in groups if len(people)]


def _last_seen(events: Interactions) -> Float64:
    """The date of each one's last event, which may be a mere view of an item that they bought."""
    return np.maximum(last_times(events), last_times(events.standing()))
