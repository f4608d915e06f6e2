"""Item-based nearest neighbours (Deshpande and Karypis, 2004)."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from kgmotif.arrays import Float64, Int32
from kgmotif.errors import require_at_least
from kgmotif.models.base import Model
from kgmotif.models.histories import Histories, History
from kgmotif.models.neighbours import (
    Neighbours,
    add_neighbour_scores,
    affinities,
    cosine_neighbours,
)
from kgmotif.models.reasons import Terms
from kgmotif.models.storage import State


class ItemKNN(Model):
    """An item's score is the sum of its similarities to the user's items, however they were rated.

    Args:
        neighbours: How many similar items each item keeps.
        shrinkage: Added to the cosine's denominator.
    """

    name = "item-knn"

    def __init__(self, *, neighbours: int = 200, shrinkage: float = 10.0) -> None:
        self.neighbours = neighbours
        self.shrinkage = shrinkage

    def check_settings(self) -> None:
        require_at_least(1, neighbours=self.neighbours)
        require_at_least(0, shrinkage=self.shrinkage)

    def _fit(self) -> State:
        histories, n_items = self.histories.items, len(self.data.items)
        return cosine_neighbours(histories, n_items, self.neighbours, self.shrinkage).to_state()

    @cached_property
    def _similar(self) -> Neighbours:
        return Neighbours.from_state(self.parameters)

    def scores(self, histories: Histories) -> Float64:
        scores = np.zeros((histories.n_users, len(self.data.items)))
        past = histories.items
        add_neighbour_scores(scores, self._similar, past, np.ones(len(past.values)))
        return scores

    def terms(self, history: History, items: Int32) -> Iterable[list[Terms]]:
        ones = np.ones(len(history.items))
        for item, row in zip(items.tolist(), items[:, None], strict=True):
            by_past_item = affinities(self._similar, history.items, ones, row)[0]
            yield [self._audience.history_terms(history, item, by_past_item)]
