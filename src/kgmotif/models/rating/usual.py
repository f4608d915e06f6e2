"""The baseline that ignores the item."""

from collections.abc import Iterable

import numpy as np

from kgmotif.arrays import Int32
from kgmotif.models.histories import History
from kgmotif.models.rating.rater import Rater, Ratings
from kgmotif.models.reasons import Reason, Terms
from kgmotif.models.storage import State


class UsualRating(Rater):
    """Expects the user's mean rating, and predicts their most common one."""

    name = "usual-rating"

    def _fit(self) -> State:
        return {"mean": float(np.average(self.levels, weights=self._level_counts))}

    def _mean(self, history: History) -> float:
        return float(history.ratings.mean() if len(history.items) else self.parameters["mean"])

    def _rate(self, history: History, items: Int32) -> Ratings:
        commonest = self.levels[self._preferences(history).argmax()]
        return Ratings(np.full(len(items), self._mean(history)), np.full(len(items), commonest))

    def terms(self, history: History, items: Int32) -> Iterable[list[Terms]]:
        rated = history.rated()
        text = "Your mean rating" if len(rated.items) else "The mean of all ratings"
        return [[Terms.only(Reason("prior", text, self._mean(rated)))] for _ in items]
