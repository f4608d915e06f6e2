"""The baseline that gives everyone the same list."""

import numpy as np

from kgmotif.arrays import Float64
from kgmotif.models.base import Model
from kgmotif.models.histories import Histories, History
from kgmotif.models.reasons import Splitter
from kgmotif.models.storage import State


class Popularity(Model):
    """An item's score is its number of users."""

    name = "popularity"

    def _fit(self) -> State:
        return {}

    def scores(self, histories: Histories) -> Float64:
        return np.tile(self.item_counts, (histories.n_users, 1))

    def splitter(self, history: History) -> Splitter:
        return lambda item: [self._audience.prior_terms(item, float(self.item_counts[item]))]
