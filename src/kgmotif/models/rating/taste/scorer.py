"""The scorer of `taste-rating`."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kgmotif.arrays import Float64, Int32, Ragged
from kgmotif.data.interactions import Interactions
from kgmotif.errors import require_at_least
from kgmotif.mining.itemsets.database import Itemsets
from kgmotif.models.contributions import Contributions
from kgmotif.models.rating.rater import Ratings, RatingScorer
from kgmotif.models.rating.scale import Scale
from kgmotif.models.rating.taste.config import TasteRatingConfig
from kgmotif.models.rating.taste.fitting import fit_taste_rating, global_effects_of
from kgmotif.models.rating.taste.item_reasons import ItemReasons
from kgmotif.models.rating.taste.levels import level_probabilities
from kgmotif.models.rating.taste.offsets import Offsets
from kgmotif.models.rating.taste.predictor import Predictor, Standardiser
from kgmotif.models.rating.taste.user_reasons import UserReasons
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
        own = UserReasons(self._predictor, self.catalogue, self.features, user.events)
        return [
            self._item_reasons.contributions(items),
            own.of_level_and_scale(items),
            own.of_patterns(items),
            own.of_past_items(items),
        ]

    def patterns(self, user: UserBatch) -> tuple[Itemsets, Float64]:
        rated = user.events.rated()
        offsets = self._predictor.user_effects(rated).facts
        is_frequent = self._feature_counts(rated) >= self.config.user_effects.min_pattern_count
        is_large = np.abs(offsets) >= self.config.least_offset_in_profile
        features = np.flatnonzero(is_frequent & is_large)
        counts = self._feature_counts(user.events)[features].astype(np.int32)
        singles = Ragged(np.arange(len(features) + 1), features.astype(np.int32))
        return Itemsets(singles, counts), self._predictor.standardiser.deviation * offsets[features]

    def _feature_counts(self, history: Interactions) -> Int32:
        """How many of the history's items have each feature."""
        features = self.features.by_item.take(history.histories.values).values
        return np.bincount(features, minlength=len(self.features)).astype(np.int32)

    @cached_property
    def _item_reasons(self) -> ItemReasons:
        offsets = Offsets(**self.parameters["offsets"])
        item_ridge = self.parameters["ridges"]["item"]
        return ItemReasons(self._predictor, self.features, offsets, item_ridge)

    @cached_property
    def _predictor(self) -> Predictor:
        effects = global_effects_of(self.features, self.parameters)
        standardiser = Standardiser(**self.parameters["standardiser"])
        return Predictor(self.config, effects, self.scale, standardiser, self.rated_events)
