"""The baseline that gives everyone the same list."""

import numpy as np

from kgmotif.arrays import Float64, Int32
from kgmotif.models.contributions import Contributions, PriorContributions
from kgmotif.models.scorer import NoSettings, Scorer
from kgmotif.models.storage import State
from kgmotif.models.user_batch import UserBatch


class PopularityScorer(Scorer[NoSettings]):
    """An item's score is its number of users."""

    name = "popularity"
    has_log_scores = False
    uses_graph = False

    def learn(self) -> State:
        return {}

    def scores(self, users: UserBatch) -> Float64:
        return np.tile(self.catalogue.item_counts, (users.size, 1))

    def contributions(self, user: UserBatch, items: Int32) -> list[Contributions]:
        return [PriorContributions(self.catalogue.item_counts[items, None])]
