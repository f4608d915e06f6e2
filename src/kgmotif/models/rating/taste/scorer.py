"""The scorer of `taste-rating`."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kgmotif.arrays import Float64, Indices, Int32, Ragged
from kgmotif.data.interactions import Interactions
from kgmotif.errors import require_at_least
from kgmotif.mining.itemsets.database import Itemsets
from kgmotif.models.contributions import (
    Contributions,
    EventContributions,
    PatternContributions,
    Statement,
    WordedContributions,
)
from kgmotif.models.rating.rater import Ratings, RatingScorer
from kgmotif.models.rating.scale import Scale
from kgmotif.models.rating.taste.config import TasteRatingConfig
from kgmotif.models.rating.taste.fitting import fit_taste_rating, global_effects_of
from kgmotif.models.rating.taste.levels import level_probabilities
from kgmotif.models.rating.taste.predictor import Predictor, Standardiser
from kgmotif.models.rating.taste.user_effects import UserEffects
from kgmotif.models.storage import State, config_from_state
from kgmotif.models.user_batch import UserBatch


@dataclass(kw_only=True, eq=False, repr=False)
class TasteRatingSettings:
    """The keywords of `TasteRating`, which documents them."""

    width: int = 24
    seed: int = 0


class TasteRatingScorer(RatingScorer[TasteRatingSettings]):
    """A sum of offsets: those that all users share, and a user's own, solved when asked for."""

    name = "taste-rating"
    settings_class = TasteRatingSettings
    has_profiles = True

    @classmethod
    def check_settings(cls, settings: TasteRatingSettings) -> None:
        require_at_least(0, width=settings.width, seed=settings.seed)

    def check_parameters(self) -> None:
        config_from_state(TasteRatingConfig, self.parameters["config"])

    @cached_property
    def config(self) -> TasteRatingConfig:
        """The constants that the model was fitted with, or the defaults before a fit."""
        return config_from_state(TasteRatingConfig, self.parameters.get("config", {}))

    @cached_property
    def scale(self) -> Scale:
        return Scale.of(self.events.ratings, self.config.scale)

    def learn(self) -> State:
        return fit_taste_rating(
            self.config,
            self.catalogue,
            self.rated_events,
            self.scale,
            self.settings.width,
            self.settings.seed,
        )

    def expected_ratings(self, rated: Interactions) -> Float64:
        effects = self._predictor.user_effects(rated)
        return self._predictor.expected(effects, self.catalogue.all_items)

    def rate(self, rated: Interactions, items: Int32) -> Ratings:
        predictor = self._predictor
        levels = self.scale.levels
        effects = predictor.user_effects(rated)
        expected = predictor.expected(effects, items)
        features = predictor.level_features(rated, effects, items, expected)
        probabilities = level_probabilities(
            features @ self.parameters["level_weights"],
            predictor.standardiser.scaled(levels),
            predictor.standardiser.scaled(expected),
        )
        return Ratings(expected, levels[probabilities.argmax(axis=1)], probabilities)

    def contributions(self, user: UserBatch, items: Int32) -> list[Contributions]:
        rated = user.events.rated()
        effects = self._predictor.user_effects(rated)
        # For each feature, the places of the rated items that have it.
        past_with = self.features.by_item.take(rated.histories.values).transpose(len(self.features))
        by_event = np.zeros((len(items), len(user.events)))
        by_event[:, ~np.isnan(user.events.ratings)] = self._by_rated_item(
            rated, effects, past_with, items
        )
        return [
            self._of_item(items),
            self._of_user_and_scale(rated, effects, items),
            self._by_pattern(effects, past_with, items),
            EventContributions(by_event),
        ]

    def patterns(self, user: UserBatch) -> tuple[Itemsets, Float64]:
        rated = user.events.rated()
        offsets = self._predictor.user_effects(rated).facts
        is_frequent = self._feature_counts(rated) >= self.config.user_effects.min_pattern_count
        is_large = np.abs(offsets) >= self.config.least_offset_in_profile
        features = np.flatnonzero(is_frequent & is_large)
        counts = self._feature_counts(user.events)[features].astype(np.int32)
        return Itemsets(_singles(features), counts), self._deviation * offsets[features]

    def _by_pattern(self, effects: UserEffects, past_with: Ragged, items: Int32) -> Contributions:
        """The user's own offsets for the features that several of their rated items have."""
        by_item = self.features.by_item.take(items)
        min_count = self.config.user_effects.min_pattern_count
        matched = by_item.keep(past_with.lengths[by_item.values] >= min_count)
        features, columns = np.unique(matched.values, return_inverse=True)
        values = np.zeros((len(items), len(features)))
        values[matched.row_indices, columns] = self._deviation * effects.facts[matched.values]
        return PatternContributions(values, _singles(features))

    def _by_rated_item(
        self, rated: Interactions, effects: UserEffects, past_with: Ragged, items: Int32
    ) -> Float64:
        """What each rated item (column) says of each item through the factors."""
        factors = self._predictor.global_effects.factors.means
        influences = effects.duals[:, None] * effects.factor_variances
        values = factors[items] @ (influences * factors[rated.histories.values]).T
        # A feature that only one rated item has is no pattern, so its offset is that item's.
        by_item = self.features.by_item.take(items)
        lone = by_item.keep(past_with.lengths[by_item.values] == 1)
        only_rated_item = past_with.take(lone.values).values
        np.add.at(values, (lone.row_indices, only_rated_item), effects.facts[lone.values])
        return np.asarray(self._deviation * values)

    def _of_item(self, items: Int32) -> Contributions:
        """An item's own offset, and that of its features, which are the same for everyone."""
        offsets = self.parameters["offsets"]
        features = self.features.by_item.take(items)
        of_features = np.bincount(
            features.row_indices, offsets["facts"][features.values], len(items)
        )
        own = self._predictor.global_effects.item_offsets[items] - of_features
        own[items >= len(offsets["items"])] = 0
        values = self._deviation * np.column_stack([own, of_features])

        def describe(row: int, key: int) -> Statement | None:
            if values[row, key] == 0:
                return None
            if key == 0:
                return Statement("prior", self._rated_by(items[row]))
            row_features = features.row(row)
            chief = (offsets["facts"][row_features] * of_features[row]).argmax()
            words = self.features.pattern(row_features[[chief]]).phrase
            return Statement("prior", f"How everyone rates its facts, such as {words}")

        return WordedContributions(values, describe)

    def _of_user_and_scale(
        self, rated: Interactions, effects: UserEffects, items: Int32
    ) -> Contributions:
        """The user's usual level, and the soft clipping that keeps a sum inside the scale."""
        predictor = self._predictor
        sums = predictor.sums(effects, items)
        usual = predictor.standardiser.mean + self._deviation * effects.offset
        values = np.column_stack([np.full(len(items), usual), predictor.soft_clipped(sums) - sums])
        low, high = self.scale.levels[[0, -1]]
        texts = (_usual_text(rated), f"The scale runs from {low:g} to {high:g}")

        def describe(row: int, key: int) -> Statement | None:
            return Statement("prior", texts[key]) if values[row, key] else None

        return WordedContributions(values, describe)

    def _rated_by(self, item: int) -> str:
        stats = self.catalogue.stats
        count = stats.rating_count(item)
        if count == 0:
            return "Nobody has rated it yet"
        return f"Rated by {count:,}, on average {stats.mean_rating(np.array([item])):.3g}"

    def _feature_counts(self, history: Interactions) -> Int32:
        """How many of the history's items have each feature."""
        features = self.features.by_item.take(history.histories.values).values
        return np.bincount(features, minlength=len(self.features)).astype(np.int32)

    @property
    def _deviation(self) -> float:
        """The unit in which offsets are learned."""
        return self._predictor.standardiser.deviation

    @cached_property
    def _predictor(self) -> Predictor:
        effects = global_effects_of(self.features, self.parameters)
        standardiser = Standardiser(**self.parameters["standardiser"])
        return Predictor(self.config, effects, self.scale, standardiser, self.rated_events)


def _singles(features: Indices) -> Ragged:
    """Each feature as a pattern of its own."""
    return Ragged(np.arange(len(features) + 1), features.astype(np.int32))


def _usual_text(rated: Interactions) -> str:
    if len(rated) == 0:
        return "The mean of all ratings"
    return f"Your usual level, from {len(rated):,} rated, on average {rated.ratings.mean():.3g}"
