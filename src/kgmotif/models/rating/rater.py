"""What every rating predictor implements. Its score is the expected rating."""

from abc import abstractmethod
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Float64, Int32, Int64, Ragged
from kgmotif.data.interactions import Interactions
from kgmotif.errors import InputError
from kgmotif.models.rating.scale import Scale
from kgmotif.models.scorer import Scorer, Settings
from kgmotif.models.user_batch import UserBatch


class Ratings(NamedTuple):
    """The predictions for some items.

    Attributes:
        expected: The mean rating.
        predicted: A level of the scale.
        probabilities: A column for each level, if the model gives them.
    """

    expected: Float64
    predicted: Float64
    probabilities: Float64 | None = None


class RatingScorer(Scorer[Settings]):
    """A scorer that predicts ratings. A subclass writes `rate` in place of `scores`.

    Items that a history has without a rating count as seen, and say nothing else.
    """

    predicts_ratings = True
    has_costly_scores = True

    @abstractmethod
    def rate(self, rated: Interactions, items: Int32) -> Ratings:
        """The predictions for one history, which holds only rated items."""

    def expected_ratings(self, rated: Interactions) -> Float64:
        """The expected rating of every item, for one such history."""
        return self.rate(rated, self.catalogue.all_items).expected

    def scores(self, users: UserBatch) -> Float64:
        rated = users.events.rated()
        rows = [self.expected_ratings(rated.one(person)) for person in range(users.size)]
        return np.reshape(rows, (-1, len(self.catalogue)))

    def rate_each(self, users: UserBatch, items: Ragged) -> Ratings:
        """The predictions for each user's row of items, one user after another."""
        rated = users.events.rated()
        parts = [self.rate(rated.one(person), items.row(person)) for person in range(users.size)]
        if not parts:
            # Even for nobody, the result must show whether the model gives probabilities.
            no_history = rated.take(slice(0), np.zeros(2, np.int64))
            return self.rate(no_history, items.values)
        probabilities = [part.probabilities for part in parts if part.probabilities is not None]
        return Ratings(
            np.concatenate([part.expected for part in parts]),
            np.concatenate([part.predicted for part in parts]),
            np.concatenate(probabilities) if probabilities else None,
        )

    def check_ratings(self, ratings: Float64) -> None:
        """Raise an error for a rating off the scale. Training may have missed its last level."""
        ratings = self.events.as_ratings(ratings)
        low, high = self.scale.levels[[0, -1]]
        slack = (high - low) / 4
        is_off = (ratings < low - slack) | (ratings > high + slack)
        if slack and is_off.any():
            raise InputError(
                f"The rating {ratings[is_off][0]:g} is off this model's scale, {low:g} to {high:g}."
            )

    @cached_property
    def scale(self) -> Scale:
        """The levels of the training ratings."""
        return Scale.of(self.events.ratings)

    @cached_property
    def rated_events(self) -> Interactions:
        """Every known user's rated items."""
        return self.events.rated()

    @cached_property
    def level_counts(self) -> Int64:
        """How many of the training ratings are at each level."""
        return self.scale.counts(self.rated_events.ratings)

    def level_preferences(self, rated: Interactions) -> Float64:
        """How often one user gives each level. The audience's counts only break ties."""
        ties = self.level_counts / (self.level_counts.sum() + 1)
        return np.asarray(self.scale.counts(rated.ratings) + ties)
