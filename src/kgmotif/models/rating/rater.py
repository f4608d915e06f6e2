"""What every rating predictor offers. Its score is the expected rating."""

import logging
from abc import abstractmethod
from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from kgmotif.arrays import Float64, Int32, Int64, Rows
from kgmotif.data.ids import Id
from kgmotif.errors import InputError
from kgmotif.models.base import Model
from kgmotif.models.histories import NOBODY, Histories, History
from kgmotif.models.rating.scale import Scale
from kgmotif.models.requests import Request, Users

log = logging.getLogger(__name__)


class Ratings(NamedTuple):
    """For each item. `probabilities` has a column for each level, if the model gives them."""

    expected: Float64
    predicted: Float64
    probabilities: Float64 | None = None


class Rater(Model):
    """Items that a history has without a rating count as seen, and say nothing else."""

    predicts_ratings = _has_costly_scores = True

    @abstractmethod
    def _rate(self, history: History, items: Int32) -> Ratings:
        """`history` holds only rated items."""

    def _expected(self, history: History) -> Float64:
        """Of every item."""
        return self._rate(history, self._catalogue).expected

    def rate(self, histories: Histories, items: Rows) -> Ratings:
        """The ratings of each history's row of items, by inner index."""
        parts = [self._rate(histories.one(u).rated(), items.row(u)) for u in range(items.n_rows)]
        columns = zip(*parts or [self._rate(NOBODY, NOBODY.items)], strict=True)
        return Ratings(*(None if each[0] is None else np.concatenate(each) for each in columns))  # type: ignore[arg-type]

    def scores(self, histories: Histories) -> Float64:
        rows = [self._expected(histories.one(user).rated()) for user in range(histories.n_users)]
        return np.reshape(rows, (-1, len(self.data.items)))

    def check_ratings(self, ratings: Float64) -> None:
        """Training may have missed the last level of a scale, but not much more."""
        ratings = self.data.interactions.as_ratings(ratings)
        low, high = self.levels[[0, -1]]
        slack = (high - low) / 4
        is_off = (ratings < low - slack) | (ratings > high + slack)
        if slack and is_off.any():
            raise InputError(
                f"The rating {ratings[is_off][0]:g} is off this model's scale, {low:g} to {high:g}."
            )

    def _request(self, user: Users | None, history: Any, items: Iterable[Id]) -> Request:
        request = super()._request(user, history, items)
        ratings = request.people.histories.ratings
        if history is not None and len(ratings):
            self.check_ratings(ratings)
            if np.isnan(ratings).all():
                log.warning(
                    f"{self.name} learns nothing from items without ratings. "
                    "Give the history as a table of item and rating, as --history-file takes."
                )
        return request

    def score_pairs(self, histories: Histories, items: Rows) -> pl.DataFrame:
        expected, predicted, probabilities = self.rate(histories, items)
        columns = {"score": expected, "expected": expected, "predicted": predicted}
        if probabilities is not None:
            columns |= dict(zip(map("p_{:.10g}".format, self.levels), probabilities.T, strict=True))
        return pl.DataFrame(columns)

    @property
    def levels(self) -> Float64:
        """The levels of the rating scale, ascending."""
        return self._scale.levels

    @cached_property
    def _scale(self) -> Scale:
        return Scale.of(self.data.interactions.ratings)

    @cached_property
    def _rated(self) -> Histories:
        """Every known user's rated items."""
        return self.histories.keep(~np.isnan(self.histories.ratings))

    @cached_property
    def _level_counts(self) -> Int64:
        return self._scale.counts(self._rated.ratings)

    def _preferences(self, history: History) -> Float64:
        """How often the user gives each level. The audience's counts only break ties."""
        ties = self._level_counts / (self._level_counts.sum() + 1)
        return np.asarray(self._scale.counts(history.ratings) + ties)
