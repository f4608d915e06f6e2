"""The fitted parts of `taste-rating`, put together. Fitting and serving both predict through it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Float64, Int32
from kgmotif.data.interactions import Interactions
from kgmotif.models.rating.scale import Scale
from kgmotif.models.rating.taste.config import TasteRatingConfig
from kgmotif.models.rating.taste.levels import RatingHabits, level_features
from kgmotif.models.rating.taste.user_effects import (
    GlobalEffects,
    UserEffects,
    fit_user_effects,
    predict,
)


class Standardiser(NamedTuple):
    """Turns ratings into standard deviations from their mean, so that any scale works alike."""

    mean: float
    deviation: float

    @staticmethod
    def of(ratings: Float64) -> "Standardiser":
        """The one for these ratings."""
        return Standardiser(float(ratings.mean()), float(ratings.std()) or 1.0)

    def scaled(self, ratings: Float64) -> Float64:
        """Ratings as standard deviations from the mean."""
        return (ratings - self.mean) / self.deviation

    def unscaled(self, values: Float64) -> Float64:
        """The reverse of `scaled`."""
        return self.mean + self.deviation * values


@dataclass(frozen=True, eq=False)
class Predictor:
    """Predicts one user's ratings from those that they have given.

    Attributes:
        rated: The ratings that `global_effects` were learned from.
    """

    config: TasteRatingConfig
    global_effects: GlobalEffects
    scale: Scale
    standardiser: Standardiser
    rated: Interactions

    def user_effects(self, history: Interactions) -> UserEffects:
        """The offsets and factors of someone with these ratings."""
        values = self.standardiser.scaled(history.ratings)
        items = history.histories.values
        return fit_user_effects(self.config.user_effects, self.global_effects, items, values)

    def expected(self, user: UserEffects, items: Int32) -> Float64:
        """The expected rating of each item."""
        return self.soft_clipped(self.sums(user, items))

    def sums(self, user: UserEffects, items: Int32) -> Float64:
        """Each item's sum of offsets, in the units of the scale, though it may pass its ends."""
        return self.standardiser.unscaled(predict(self.global_effects, user, items))

    def soft_clipped(self, sums: Float64) -> Float64:
        """Sums squeezed into the scale. Unlike clipping, this keeps the order of the highest."""
        low, high = self.scale.levels[[0, -1]]
        margin = self.config.soft_clip_share * (high - low)
        if margin == 0:
            return np.full(len(sums), low)
        clipped = np.clip(sums, low + margin, high - margin)
        excess = sums - clipped
        return np.asarray(clipped + excess / (1 + np.abs(excess) / margin))

    def level_features(
        self, history: Interactions, user: UserEffects, items: Int32, expected: Float64
    ) -> Float64:
        """The inputs of the regression in `levels`, for one user's items and expected ratings."""
        config = self.config.levels
        item_offsets = self.global_effects.item_offsets[history.histories.values]
        residuals = self.standardiser.scaled(history.ratings) - item_offsets
        unexplained = float(user.duals @ residuals)
        imagined = config.noise_shrinkage * config.prior_noise
        habits = RatingHabits(
            levels=self.standardiser.scaled(self.scale.levels),
            global_shares=self._global_shares,
            counts=self.scale.counts(history.ratings),
            noise=(unexplained + imagined) / (len(residuals) + config.noise_shrinkage),
        )
        scaled = self.standardiser.scaled(expected)
        return level_features(config, habits, scaled, self._level_counts[items])

    @cached_property
    def _level_counts(self) -> Float64:
        """How often each item (row) got each level (column)."""
        n_items = self.global_effects.by_item.n_rows
        n_levels = len(self.scale.levels)
        items = self.rated.histories.values.astype(np.int64)
        cells = items * n_levels + self.scale.nearest(self.rated.ratings)
        counts = np.bincount(cells, minlength=n_items * n_levels)
        return counts.reshape(-1, n_levels).astype(np.float64)

    @cached_property
    def _global_shares(self) -> Float64:
        """The share of all ratings at each level, smoothed so that none is 0."""
        counts = self._level_counts.sum(axis=0) + 1
        return np.asarray(counts / counts.sum())
