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
from kgmotif.models.rating.taste.fitting import fit_taste_rating, shared_of
from kgmotif.models.rating.taste.levels import level_probabilities
from kgmotif.models.rating.taste.personal import Personal
from kgmotif.models.rating.taste.predictor import MIN_PATTERN_COUNT, Predictor, Standard
from kgmotif.models.storage import State
from kgmotif.models.user_batch import UserBatch

# A profile leaves out offsets smaller than this share of the ratings' standard deviation.
_LEAST_OFFSET_IN_PROFILE = 0.02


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

    def learn(self) -> State:
        scale = self.scale
        settings = self.settings
        return fit_taste_rating(self.data, self.rated_events, scale, settings.width, settings.seed)

    def expected_ratings(self, rated: Interactions) -> Float64:
        return self._predictor.expected(self._predictor.personal(rated), self.catalogue.all_items)

    def rate(self, rated: Interactions, items: Int32) -> Ratings:
        predictor = self._predictor
        levels = self.scale.levels
        personal = predictor.personal(rated)
        expected = predictor.expected(personal, items)
        terms = predictor.level_terms(rated, personal, items, expected)
        probabilities = level_probabilities(
            terms @ self.parameters["level_weights"],
            predictor.standard.values(levels),
            predictor.standard.values(expected),
        )
        return Ratings(expected, levels[probabilities.argmax(axis=1)], probabilities)

    def contributions(self, user: UserBatch, items: Int32) -> list[Contributions]:
        rated = user.events.rated()
        personal = self._predictor.personal(rated)
        past_with = self.features.by_item.take(rated.histories.values).transpose(len(self.features))
        by_event = np.zeros((len(items), len(user.events)))
        by_event[:, ~np.isnan(user.events.ratings)] = self._by_rated_item(
            rated, personal, past_with, items
        )
        return [
            self._of_item(items),
            self._of_user_and_scale(rated, personal, items),
            self._by_pattern(personal, past_with, items),
            EventContributions(by_event),
        ]

    def patterns(self, user: UserBatch) -> tuple[Itemsets, Float64]:
        rated = user.events.rated()
        offsets = self._predictor.personal(rated).facts
        is_frequent = self._feature_counts(rated) >= MIN_PATTERN_COUNT
        features = np.flatnonzero(is_frequent & (np.abs(offsets) >= _LEAST_OFFSET_IN_PROFILE))
        counts = self._feature_counts(user.events)[features].astype(np.int32)
        return Itemsets(_singles(features), counts), self._deviation * offsets[features]

    def _by_pattern(self, personal: Personal, past_with: Ragged, items: Int32) -> Contributions:
        """The user's own offsets for the features that several of their rated items have."""
        own = self.features.by_item.take(items)
        own = own.keep(past_with.lengths[own.values] >= MIN_PATTERN_COUNT)
        features, columns = np.unique(own.values, return_inverse=True)
        values = np.zeros((len(items), len(features)))
        values[own.row_indices, columns] = self._deviation * personal.facts[own.values]
        return PatternContributions(values, _singles(features))

    def _by_rated_item(
        self, rated: Interactions, personal: Personal, past_with: Ragged, items: Int32
    ) -> Float64:
        """What each rated item (column) says of each item through the factors."""
        factors = self._predictor.shared.factors.means
        pulls = personal.weights[:, None] * personal.factor_variances
        values = factors[items] @ (pulls * factors[rated.histories.values]).T
        # A feature that only one rated item has is no pattern, so its offset is that item's.
        own = self.features.by_item.take(items)
        lone = own.keep(past_with.lengths[own.values] == 1)
        holders = past_with.take(lone.values).values
        np.add.at(values, (lone.row_indices, holders), personal.facts[lone.values])
        return np.asarray(self._deviation * values)

    def _of_item(self, items: Int32) -> Contributions:
        """An item's own offset, and that of its features, which are the same for everyone."""
        offsets = self.parameters["offsets"]
        features = self.features.by_item.take(items)
        of_features = np.bincount(
            features.row_indices, offsets["facts"][features.values], len(items)
        )
        own = self._predictor.shared.item_offsets[items] - of_features
        own[items >= len(offsets["own"])] = 0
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
        self, rated: Interactions, personal: Personal, items: Int32
    ) -> Contributions:
        """The user's usual level, and the bend that keeps a sum inside the scale."""
        predictor = self._predictor
        sums = predictor.sums(personal, items)
        usual = predictor.standard.mean + self._deviation * personal.offset
        values = np.column_stack([np.full(len(items), usual), predictor.bent(sums) - sums])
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
        features = self.features.by_item.take(history.histories.values).values
        return np.bincount(features, minlength=len(self.features)).astype(np.int32)

    @property
    def _deviation(self) -> float:
        """The unit in which offsets are learned."""
        return self._predictor.standard.deviation

    @cached_property
    def _predictor(self) -> Predictor:
        shared = shared_of(self.features, self.parameters)
        standard = Standard(**self.parameters["standard"])
        return Predictor(shared, self.scale, standard, self.rated_events)


def _singles(features: Indices) -> Ragged:
    """Each feature as a pattern of its own."""
    return Ragged(np.arange(len(features) + 1), features.astype(np.int32))


def _usual_text(rated: Interactions) -> str:
    if len(rated) == 0:
        return "The mean of all ratings"
    return f"Your usual level, from {len(rated):,} rated, on average {rated.ratings.mean():.3g}"
