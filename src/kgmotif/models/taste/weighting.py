"""How much each past event counts: by its rating or count, and then by its age."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from kgmotif.arrays import Bool, Float64, Int64, Ragged
from kgmotif.compiled import kernel
from kgmotif.data.interactions import Interactions
from kgmotif.data.ratings import POOR_SHARE_OF_SCALE


@dataclass(frozen=True)
class WeightingConfig:
    """The constants of `EventWeighting`.

    Attributes:
        is_timed: Whether the order of the training events meant anything. If not, nothing fades.
        poor_share: Ratings in this lowest share of the scale are poor: 1 and 2 of five stars.
        worst_share: Those in this lowest share, such as one star, add nothing at all.
        poor_weight: The weight of other poor ratings, which tell what someone browses.
        shrinkage: Added to a history's total weight, so that one item says less than ten.
        length_power: The power of the total weight that the sparse terms divide by. At 0 they would
            be sums, and at 1 means.
        forgotten: An event that has faded below this counts for nothing.
    """

    is_timed: bool
    poor_share: float = POOR_SHARE_OF_SCALE
    worst_share: float = POOR_SHARE_OF_SCALE / 2
    poor_weight: float = 0.5
    shrinkage: float = 1.0
    length_power: float = 0.75
    forgotten: float = 1e-4


@dataclass(frozen=True)
class EventWeighting:
    """Gives the events of a history their weights.

    Attributes:
        worst_below: Lower ratings weigh nothing.
        has_counts: Whether the ratings are counts. If not, an item's repeats are its count.
    """

    config: WeightingConfig
    worst_below: float
    has_counts: bool

    @property
    def is_timed(self) -> bool:
        """Whether later events weigh more."""
        return self.config.is_timed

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
        return replace(events, given_weights=weights)

    def decays(self, decays: Sequence[float]) -> Float64:
        """These rates of forgetting or, for events without times, the one that forgets nothing."""
        return np.array(decays if self.is_timed else [1.0])

    def by_age(self, histories: Ragged, weights: Float64, decays: Float64, power: float) -> Float64:
        """Each event's weight (rows), faded at each rate (columns), over its history's total.

        With a `power` of 1 the weights give a mean. Below 1, a longer history says more.
        """
        config = self.config
        return _faded(histories.offsets, weights, decays, power, config.shrinkage, config.forgotten)

    def of_liked_items(self, events: Interactions, decay: float) -> Float64:
        """A weight for each event, between a sum and a mean of the liked items."""
        decays = self.decays([decay])
        power = self.config.length_power
        return self.by_age(events.histories, liked_weights(events), decays, power)[:, 0]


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
    weights: Float64,
    decays: Float64,
    power: float,
    shrinkage: float,
    forgotten: float,
) -> Float64:
    faded = np.zeros((len(weights), len(decays)))
    for user in range(len(offsets) - 1):
        for rate in range(len(decays)):
            first = offsets[user + 1]
            recency = 1.0
            total = shrinkage
            while first > offsets[user] and recency > forgotten:
                first -= 1
                faded[first, rate] = recency * weights[first]
                total += faded[first, rate]
                recency *= decays[rate]
            scale = total**-power
            for event in range(first, offsets[user + 1]):
                faded[event, rate] *= scale
    return faded
