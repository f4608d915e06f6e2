"""The baseline that ignores the item."""

import numpy as np

from kgmotif.arrays import Int32
from kgmotif.data.interactions import Interactions
from kgmotif.models.contributions import Contributions, Statement, WordedContributions
from kgmotif.models.rating.rater import Ratings, RatingScorer
from kgmotif.models.scorer import NoSettings
from kgmotif.models.storage import State
from kgmotif.models.user_batch import UserBatch


class UsualRatingScorer(RatingScorer[NoSettings]):
    """Expects the user's mean rating, and predicts their most common one."""

    name = "usual-rating"
    uses_graph = False

    def learn(self) -> State:
        return {"mean": float(np.average(self.scale.levels, weights=self.level_counts))}

    def rate(self, rated: Interactions, items: Int32) -> Ratings:
        commonest = self.scale.levels[self.level_preferences(rated).argmax()]
        return Ratings(np.full(len(items), self._mean(rated)), np.full(len(items), commonest))

    def contributions(self, user: UserBatch, items: Int32) -> list[Contributions]:
        rated = user.events.rated()
        text = "Your mean rating" if len(rated) else "The mean of all ratings"
        values = np.full((len(items), 1), self._mean(rated))
        return [WordedContributions(values, lambda row, key: Statement("prior", text))]

    def _mean(self, rated: Interactions) -> float:
        return float(rated.ratings.mean() if len(rated) else self.parameters["mean"])
