"""The term that is the same for everyone at all times: how many users an item has."""

from dataclasses import dataclass

import numpy as np

from kgmotif.arrays import Float64, Ragged
from kgmotif.derived import derived_by_item
from kgmotif.models.contributions import Contributions, PriorContributions
from kgmotif.models.listed_items import ListedItems
from kgmotif.models.taste.query import TermQuery
from kgmotif.models.taste.term import Term, WeightPrior
from kgmotif.models.taste.traits import LogTraits, Occasion


@dataclass(frozen=True)
class ItemPriorConfig:
    """Where stacking starts the weight of `ItemPrior`, and its lower bound."""

    usual_weight: float = 0.7
    least_weight: float = 0.05


class ItemPrior(Term[ItemPriorConfig]):
    """The log of an item's number of users, against that of the average choice.

    It depends on nothing else, so the count in its reason explains its number. An item with no
    events gets nothing here, and its prior from `ColdStartItems`.
    """

    name = "item_prior"
    config_class = ItemPriorConfig
    has_event_contributions = False

    @classmethod
    def weight_priors(
        cls, config: ItemPriorConfig, traits: LogTraits, occasion: Occasion
    ) -> list[WeightPrior]:
        return [WeightPrior(config.usual_weight, config.least_weight)]

    def add_scores(self, scores: Float64, query: TermQuery, weights: Float64) -> None:
        scores += weights[0] * self._log_counts

    def scores_of(self, query: TermQuery, items: Ragged, weights: Float64) -> Float64:
        return np.asarray(weights[0] * self._log_counts[items.values])

    def contributions(
        self, query: TermQuery, listed: ListedItems, weights: Float64
    ) -> list[Contributions]:
        return [PriorContributions(weights[0] * self._log_counts[listed.items, None])]

    @derived_by_item
    def _log_counts(self, start: int) -> Float64:
        counts = self.context.item_counts[start:]
        logs = np.log1p(counts)
        return np.where(counts > 0, logs - logs @ counts / max(counts.sum(), 1), 0.0)
