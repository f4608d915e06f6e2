"""How much each past event counts: by its type, its rating or count, and then by its age."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kgmotif.arrays import Bool, Float64, Int64, Ragged
from kgmotif.compiled import kernel
from kgmotif.data.event_types import EventType
from kgmotif.data.interactions import EARLIEST_DATE, Interactions
from kgmotif.data.orders import CART_ORDER
from kgmotif.data.period import DAY
from kgmotif.data.ratings import POOR_SHARE_OF_SCALE


@dataclass(frozen=True)
class WeightingConfig:
    """The constants of `EventWeighting`.

    Attributes:
        type_weights: The weight of each type of event, by name. A dislike has none.
        poor_share: Ratings in this lowest share of the scale are poor: 1 and 2 of five stars.
        worst_share: Those in this lowest share, such as one star, add nothing at all.
        poor_weight: The weight of other poor ratings, which tell what someone browses.
        shrinkage: Added to a history's total weight, so that one item says less than ten.
        next_half_life: The days in which an event loses half its weight for the next choice.
        later_half_life: The same for a coming visit.
        forgotten: An event that has faded below this counts for nothing.
    """

    type_weights: dict[str, float]
    poor_share: float = POOR_SHARE_OF_SCALE
    worst_share: float = POOR_SHARE_OF_SCALE / 2
    poor_weight: float = 0.5
    shrinkage: float = 1.0
    next_half_life: float = 0.5
    later_half_life: float = 60.0
    forgotten: float = 1e-4


@dataclass(frozen=True)
class EventWeighting:
    """Gives the events of a history their weights.

    Attributes:
        is_timed: Whether the sequence of the training events meant anything. If not, nothing fades.
        worst_below: Lower ratings weigh nothing.
        has_counts: Whether the ratings are counts. If not, an item's repeats are its count.
    """

    config: WeightingConfig
    is_timed: bool
    worst_below: float
    has_counts: bool

    def gains(self, events: Interactions) -> Float64:
        """What each event is worth by its type alone. The cart that is asked about counts fully."""
        return np.where(events.orders == CART_ORDER, 1.0, self._by_type[events.types])

    @cached_property
    def _by_type(self) -> Float64:
        # The steps to a choice have negative numbers, which index from the end.
        weights = np.zeros(len(EventType))
        for name, weight in self.config.type_weights.items():
            weights[EventType[name.upper()]] = weight
        return weights

    def weighted(self, events: Interactions) -> Interactions:
        """The events with their `weights`.

        A liked item weighs by its rating and the log of its count, each against its history's mean.
        """
        ratings = events.ratings
        is_liked = events.is_liked
        is_rated = ~np.isnan(ratings)
        weights = np.where(is_liked, 1.0, self.config.poor_weight * (ratings >= self.worst_below))
        counts: Float64 = events.repeats.astype(np.float64)
        if self.has_counts:
            counts = np.where(is_rated, np.maximum(ratings, 0), counts)
        elif np.isfinite(self.worst_below):
            above_zero = ratings - min(self.worst_below, 0)
            weights *= _over_row_mean(events.histories, above_zero, is_liked & is_rated)
            # To rate an item again is to change one's mind, not to want it more.
            counts = np.where(is_rated, 1, counts)
        if (counts != 1).any():
            weights *= _over_row_mean(events.histories, np.log1p(counts), is_liked)
        return replace(events, given_weights=weights * self.gains(events))

    def decays(self, decays: Sequence[float]) -> Float64:
        """These rates of forgetting or, for events without times, the one that forgets nothing."""
        return np.array(decays if self.is_timed else [1.0])

    def by_position(
        self, offsets: Int64, orders: Int64, weights: Float64, decays: Float64, power: float
    ) -> Float64:
        """Each event's weight (rows), faded at each rate (columns), over its history's total.

        The lines of an order each get the mean of what their places would give them.

        Args:
            offsets: Where each history starts.
            orders: Where each order starts.
            power: That of the total. At 1 the weights give a mean. Below, more events say more.
        """
        config = self.config
        return _faded(offsets, orders, weights, decays, power, config.shrinkage, config.forgotten)

    def by_time(
        self, events: Interactions, weights: Float64, ends: Float64, half_life: float, power: float
    ) -> Float64:
        """Each event's weight, faded by the days until its history's end, over that one's total."""
        offsets = events.histories.offsets
        shrinkage = self.config.shrinkage
        return _aged(offsets, events.timestamps, weights, ends, DAY * half_life, power, shrinkage)


def liked_weights(events: Interactions) -> Float64:
    """The events' weights, with 0 for poor ratings."""
    return np.asarray(events.weights * events.is_liked)


def _over_row_mean(rows: Ragged, values: Float64, is_given: Bool) -> Float64:
    """Each given value over the mean of those in its row, and 1 for the others."""
    owners = rows.row_indices
    given = np.where(is_given, values, 0)
    totals = np.bincount(owners, given, rows.n_rows)
    sizes = np.bincount(owners, is_given, rows.n_rows)
    scales = sizes / np.where(totals, totals, 1)
    return np.where(is_given & (totals > 0)[owners], given * scales[owners], 1)


@kernel
def _faded(
    offsets: Int64,
    orders: Int64,
    weights: Float64,
    decays: Float64,
    power: float,
    shrinkage: float,
    forgotten: float,
) -> Float64:
    faded = np.zeros((len(weights), len(decays)))
    last_order = 0
    for user in range(len(offsets) - 1):
        while orders[last_order] < offsets[user + 1]:
            last_order += 1
        for rate in range(len(decays)):
            order = last_order
            recency = 1.0
            total = shrinkage
            while orders[order] > offsets[user] and recency > forgotten:
                order -= 1
                size = orders[order + 1] - orders[order]
                mean = 0.0
                for _ in range(size):
                    mean += recency / size
                    recency *= decays[rate]
                for event in range(orders[order], orders[order + 1]):
                    faded[event, rate] = mean * weights[event]
                    total += faded[event, rate]
            scale = total**-power
            for event in range(orders[order], offsets[user + 1]):
                faded[event, rate] *= scale
    return faded


@kernel
def _aged(
    offsets: Int64,
    times: Float64,
    weights: Float64,
    ends: Float64,
    half_life: float,
    power: float,
    shrinkage: float,
) -> Float64:
    """An event with no date is as old as the one that follows it."""
    aged = np.empty(len(weights))
    for user in range(len(offsets) - 1):
        recency = 1.0
        total = shrinkage
        for event in range(offsets[user + 1] - 1, offsets[user] - 1, -1):
            if EARLIEST_DATE <= times[event] < ends[user]:
                recency = np.exp2((times[event] - ends[user]) / half_life)
            aged[event] = recency * weights[event]
            total += aged[event]
        scale = total**-power
        for event in range(offsets[user], offsets[user + 1]):
            aged[event] *= scale
    return aged
