"""The reasons that are the same for everyone: how an item is rated, and what its facts suggest.

An item's offset is a weighted mean of two estimates: how far above their usual level its raters put
it, and what its facts and its popularity suggest. The first weighs more with each rating.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kgmotif.arrays import Float64, Int32
from kgmotif.features.matrix import ItemFeatures
from kgmotif.models.contributions import Statement, WordedContributions
from kgmotif.models.rating.taste.comparison import Comparer, bear_out
from kgmotif.models.rating.taste.offsets import Offsets, popularity_offsets, row_sums
from kgmotif.models.rating.taste.predictor import Predictor


@dataclass(frozen=True, eq=False)
class ItemReasons:
    """Divides items' offsets between those two estimates, and words them."""

    predictor: Predictor
    features: ItemFeatures
    offsets: Offsets
    item_ridge: float

    def contributions(self, items: Int32) -> WordedContributions:
        """A column for each item's own ratings, and one for its facts and popularity."""
        comparer = Comparer.of(self.predictor.scale)
        mean, deviation = self.predictor.standardiser
        counts = self._counts[items]
        suggested = deviation * self._suggested[items]
        of_facts = suggested * self.item_ridge / (self.item_ridge + counts)
        totals = deviation * self.predictor.global_effects.item_offsets[items]
        values = np.column_stack([np.where(counts, totals - of_facts, 0), of_facts])

        averages = self._rating_sums[items] / np.maximum(counts, 1)
        levels = comparer.on_scale(self._level_sums[items] / np.maximum(counts, 1))
        estimates = comparer.on_scale(mean + suggested)
        directions = np.column_stack(
            [comparer.directions(averages, levels), comparer.directions(estimates, mean)]
        )

        def describe(row: int, key: int) -> Statement:
            if key == 1:
                return Statement("prior", self._suggestion(comparer, items[row], estimates[row]))
            text = (
                f"Rated by {counts[row]:,}, on average {comparer.text(averages[row])}, "
                f"against their usual {comparer.text(levels[row])}"
            )
            return Statement("prior", text)

        is_told = bear_out(directions, values)
        return WordedContributions(values, describe, limit=2, importance=is_told.astype(np.float64))

    def _suggestion(self, comparer: Comparer, item: int, estimate: float) -> str:
        """Such as "Its facts and popularity suggest 4.1, against 3.5 overall; everyone rates…"."""
        mean = self.predictor.standardiser.mean
        features = self.features.by_item.row(item)
        if item >= len(self.offsets.items):
            source = "Its facts suggest"
        elif len(features):
            source = "Its facts and popularity suggest"
        else:
            source = "Its popularity suggests"
        text = f"{source} {comparer.text(estimate)}, against {comparer.text(mean)} overall"
        if self._counts[item] == 0:
            text = f"Nobody has rated it yet. {text}"

        # The example is a fact that pulls far this way, and whose plain ratings show it well.
        direction = np.sign(estimate - mean)
        averages = self._feature_averages[features]
        pulls = self.offsets.facts[features] * (averages - mean)
        pulls[comparer.directions(averages, mean) != direction] = 0
        if pulls.max(initial=0) > 0:
            chief = pulls.argmax()
            phrase = self.features.pattern(features[[chief]]).phrase
            text += f"; {phrase} average {comparer.text(averages[chief])}"
        return text

    @cached_property
    def _counts(self) -> Int32:
        """Each item's number of ratings."""
        return self._sum_by_item(None).astype(np.int32)

    @cached_property
    def _rating_sums(self) -> Float64:
        return self._sum_by_item(self.predictor.rated.ratings)

    @cached_property
    def _level_sums(self) -> Float64:
        """For each item, the sum of its raters' usual levels. Those are not stored."""
        rated = self.predictor.rated
        rows = rated.histories
        standardiser = self.predictor.standardiser
        item_offsets = self.predictor.global_effects.item_offsets[rows.values]
        residuals = standardiser.scaled(rated.ratings) - item_offsets
        sums = np.bincount(rows.row_indices, residuals, rows.n_rows)
        levels = standardiser.unscaled(
            sums / (rows.lengths + self.predictor.config.offsets.user_ridge)
        )
        return self._sum_by_item(levels[rows.row_indices])

    @cached_property
    def _suggested(self) -> Float64:
        """The offset that each item's facts and popularity alone would give it."""
        n_fitted = len(self.offsets.items)
        of_popularity = popularity_offsets(
            self.predictor.config.offsets, self.offsets, self._counts[:n_fitted], self.item_ridge
        )
        # An item without ratings has no other offset of its own.
        own = np.where(self._counts[:n_fitted], of_popularity, self.offsets.items)
        return self.offsets._replace(items=own).item_totals(self.features.by_item)

    @cached_property
    def _feature_averages(self) -> Float64:
        """The mean of all ratings of each feature's items, or NaN if they have none."""
        counts = row_sums(self.features.by_feature, self._counts.astype(np.float64))
        sums = row_sums(self.features.by_feature, self._rating_sums)
        return sums / np.where(counts, counts, np.nan)

    def _sum_by_item(self, of_ratings: Float64 | None) -> Float64:
        items = self.predictor.rated.histories.values
        return np.bincount(items, of_ratings, self.features.by_item.n_rows).astype(np.float64)
