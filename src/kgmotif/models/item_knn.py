"""Item-based nearest neighbours (Deshpande and Karypis, 2004)."""

from dataclasses import dataclass

import numpy as np

from kgmotif.arrays import Float64, Int32, SparseMatrix
from kgmotif.errors import require_at_least
from kgmotif.models.contributions import Contributions, EventContributions
from kgmotif.models.listed_items import ListedItems
from kgmotif.models.neighbours import add_neighbour_scores, cosine_neighbours, neighbour_weights
from kgmotif.models.scorer import Scorer
from kgmotif.models.storage import State
from kgmotif.models.user_batch import UserBatch


@dataclass(kw_only=True, eq=False, repr=False)
class ItemKNNSettings:
    """The keywords of `ItemKNN`, which documents them."""

    neighbours: int = 200
    shrinkage: float = 10.0


class ItemKNNScorer(Scorer[ItemKNNSettings]):
    """An item's score is the sum of its cosine similarities to the user's items."""

    name = "item-knn"
    has_log_scores = False
    uses_graph = False
    settings_class = ItemKNNSettings

    @classmethod
    def check_settings(cls, settings: ItemKNNSettings) -> None:
        require_at_least(1, neighbours=settings.neighbours)
        require_at_least(0, shrinkage=settings.shrinkage)

    def learn(self) -> State:
        settings = self.settings
        chosen = self.events.chosen().histories
        neighbours = cosine_neighbours(
            chosen, len(self.catalogue), settings.neighbours, settings.shrinkage
        )
        return neighbours.to_state()

    def scores(self, users: UserBatch) -> Float64:
        scores = np.zeros((users.size, len(self.catalogue)))
        neighbours = SparseMatrix.from_state(self.parameters)
        chosen = users.events.chosen()
        add_neighbour_scores(scores, neighbours, chosen.histories, np.ones(len(chosen)))
        return scores

    def contributions(self, user: UserBatch, items: Int32) -> list[Contributions]:
        neighbours = SparseMatrix.from_state(self.parameters)
        listed = ListedItems.of_one(items, user.events.histories)
        weights = user.events.is_chosen.astype(np.float64)
        return [EventContributions(neighbour_weights(neighbours, listed, weights))]
