"""The term that is the same for everyone: how often an item is chosen."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kgmotif.arrays import Float64, Int32
from kgmotif.models.contributions import Contributions, PriorContributions
from kgmotif.models.taste.term import Term, TermContext, WeightPrior
from kgmotif.models.taste.terms.item_embeddings import ItemEmbeddings
from kgmotif.models.user_batch import UserBatch


@dataclass(frozen=True)
class ItemPriorConfig:
    """Where stacking starts the two weights of `ItemPrior`, and the least for popularity."""

    usual_bias_weight: float = 0.6
    usual_popularity_weight: float = 0.5
    least_popularity_weight: float = 0.05


class ItemPrior(Term[ItemPriorConfig]):
    """An item's learned bias plus the log of its number of users, against the average choice.

    An item with no events gets nothing here, and its prior from `ColdStartItems`.
    """

    name = "item_prior"
    config_class = ItemPriorConfig

    @classmethod
    def weight_priors(cls, config: ItemPriorConfig, context: TermContext) -> list[WeightPrior]:
        return [
            WeightPrior(config.usual_bias_weight),
            WeightPrior(config.usual_popularity_weight, config.least_popularity_weight),
        ]

    def add_scores(self, scores: Float64, users: UserBatch) -> None:
        scores += self._priors

    def contributions(self, user: UserBatch, items: Int32) -> list[Contributions]:
        return [PriorContributions(self._priors[items, None])]

    @cached_property
    def _priors(self) -> Float64:
        bias_weight, popularity_weight = self.weights
        counts = self.context.item_counts
        priors = bias_weight * self.context.term(ItemEmbeddings).biases
        priors += popularity_weight * np.log1p(counts)
        return np.where(counts > 0, priors - np.average(priors, weights=counts), 0.0)
