"""The baseline that gives everyone the same list."""

from collections.abc import Iterable

import numpy as np

from kgmotif.arrays import Float64, Int32
from kgmotif.models.base import Model
from kgmotif.models.histories import Histories, History
from kgmotif.models.reasons import Terms
from kgmotif.models.storage import State


class Popularity(Model):
    """An item's score is its number of users."""

    name = "popularity"

    def _fit(self) -> State:
        return {}

    def scores(self, histories: Histories) -> Float64:
        return np.tile(self.item_counts, (histories.n_users, 1))

    def terms(self, history: History, items: Int32) -> Iterable[list[Terms]]:
        counts = self.item_counts
        return ([self._audience.prior_terms(item, counts[item].item())] for item in items.tolist())
