"""The baseline that gives everyone the same list."""

import numpy as np

from kgmotif.arrays import Float64, Int32
from kgmotif.features.catalogue import Catalogue
from kgmotif.models.contributions import Contributions, PriorContributions
from kgmotif.models.scorer import NoSettings, Scorer
from kgmotif.models.storage import State
from kgmotif.models.user_batch import UserBatch


class PopularityScorer(Scorer[NoSettings]):
    """An item's score is its number of users."""

    name = "popularity"
    uses_graph = False

    def learn(self) -> State:
        return {}

    def scores(self, users: UserBatch) -> Float64:
        return np.tile(self.catalogue.item_counts, (users.size, 1))

    def contributions(self, user: UserBatch, items: Int32) -> list[Contributions]:
        return [PriorContributions(self.catalogue.item_counts[items, None])]


def tie_breakers(catalogue: Catalogue) -> Float64:
    """Each item's share of the users, kept below 1 so that it only settles ties between counts."""
    return catalogue.item_counts / (catalogue.stats.n_active_users + 1)
