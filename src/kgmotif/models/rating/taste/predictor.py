"""The fitted parts of `taste-rating`, put together. Fitting and serving both predict through it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Float64, Int32
from kgmotif.data.interactions import Interactions
from kgmotif.models.rating.scale import Scale
from kgmotif.models.rating.taste.levels import Spread, level_terms
from kgmotif.models.rating.taste.personal import Personal, Shared, fit_personal, predict

MIN_PATTERN_COUNT = 2
# Sums within this share of the scale from an end are bent, so that they never pass it.
_BEND = 0.06
_USUAL_NOISE, _NOISE_DOUBT = 0.6, 10


class Standard(NamedTuple):
    """Ratings are learned in standard deviations from their mean, so any scale works alike."""

    mean: float
    deviation: float

    @staticmethod
    def of(ratings: Float64) -> "Standard":
        return Standard(float(ratings.mean()), float(ratings.std()) or 1.0)

    def values(self, ratings: Float64) -> Float64:
        return (ratings - self.mean) / self.deviation


@dataclass(frozen=True, eq=False)
class Predictor:
    """`rated` is the ratings that `shared` was learned from."""

    shared: Shared
    scale: Scale
    standard: Standard
    rated: Interactions

    def personal(self, history: Interactions) -> Personal:
        values = self.standard.values(history.ratings)
        return fit_personal(self.shared, history.histories.values, values, MIN_PATTERN_COUNT)

    def expected(self, personal: Personal, items: Int32) -> Float64:
        return self.bent(self.sums(personal, items))

    def sums(self, personal: Personal, items: Int32) -> Float64:
        """In the units of the scale, though they may pass its ends."""
        return self.standard.mean + self.standard.deviation * predict(self.shared, personal, items)

    def bent(self, sums: Float64) -> Float64:
        """Within the scale. Unlike clipping, this keeps the order of the highest sums."""
        low, high = self.scale.levels[[0, -1]]
        bend = _BEND * (high - low)
        if bend == 0:
            return np.full(len(sums), low)
        inner = np.clip(sums, low + bend, high - bend)
        return np.asarray(inner + (sums - inner) / (1 + np.abs(sums - inner) / bend))

    def level_terms(
        self, history: Interactions, personal: Personal, items: Int32, expected: Float64
    ) -> Float64:
        residuals = (
            self.standard.values(history.ratings)
            - self.shared.item_offsets[history.histories.values]
        )
        unexplained = float(personal.weights @ residuals)
        noise = (unexplained + _NOISE_DOUBT * _USUAL_NOISE) / (len(residuals) + _NOISE_DOUBT)
        counts = self.scale.counts(history.ratings)
        spread = Spread(
            self.standard.values(self.scale.levels), self._audience_shares, counts, noise
        )
        return level_terms(spread, self.standard.values(expected), self._level_counts[items])

    @cached_property
    def _level_counts(self) -> Float64:
        """How often each item (row) got each level (column)."""
        n_items, n_levels = self.shared.by_item.n_rows, len(self.scale.levels)
        items, levels = self.rated.histories.values, self.scale.nearest(self.rated.ratings)
        counts = np.bincount(items.astype(np.int64) * n_levels + levels, None, n_items * n_levels)
        return counts.reshape(-1, n_levels).astype(np.float64)

    @cached_property
    def _audience_shares(self) -> Float64:
        counts = self._level_counts.sum(axis=0) + 1
        return np.asarray(counts / counts.sum())
