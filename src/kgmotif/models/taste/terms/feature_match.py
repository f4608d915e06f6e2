"""The term of the graph: for each of an item's features, its weight times the history's amount."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kgmotif.arrays import Float64, Int32, Ragged, SparseMatrix
from kgmotif.models.contributions import Contributions, PatternContributions
from kgmotif.models.neighbours import add_neighbour_scores
from kgmotif.models.storage import State
from kgmotif.models.taste.network.architecture import item_scales
from kgmotif.models.taste.network.pooling import POOLING_POWER
from kgmotif.models.taste.query import Query
from kgmotif.models.taste.sparse_sums import products_with_rows, summed_rows
from kgmotif.models.taste.term import Stage, Term, TermContext, WeightPrior
from kgmotif.models.taste.traits import LogTraits, Occasion


@dataclass(frozen=True)
class FeatureMatchConfig:
    """Where stacking starts the weights of `FeatureMatch`, which says what each is for."""

    usual_next_weights: tuple[float, ...] = (0.8, 0.8, 0.8, 0.1, 0.1, 0.1)
    usual_later_weights: tuple[float, ...] = (0.0, 0.1, 0.6, 0.3, 0.3, 0.1)
    usual_untimed_weight: float = 0.8


class FeatureMatch(Term[FeatureMatchConfig]):
    """The network learns a weight for each feature at each of its rates of forgetting.

    With times, the term has six parts, and stacking weighs each. The first three are as trained:
    the latest items, the recent ones, and the root of the lasting amount. The others take the root
    of the lasting amount, or of the amount faded by elapsed time, with weights that were trained
    for another: lasting amounts with those of the latest items, faded amounts with the lasting
    weights, and faded amounts with those of the latest items.
    """

    name = "feature_match"
    config_class = FeatureMatchConfig

    @classmethod
    def weight_priors(
        cls, config: FeatureMatchConfig, traits: LogTraits, occasion: Occasion
    ) -> list[WeightPrior]:
        if not traits.is_timed:
            return [WeightPrior(config.usual_untimed_weight)]
        usual = config.usual_later_weights if occasion == "later" else config.usual_next_weights
        return [WeightPrior(each) for each in usual[: None if traits.is_dated else 4]]

    @classmethod
    def fit(cls, config: FeatureMatchConfig, context: TermContext, stage: Stage) -> State:
        return {"weights": stage.network["feature_weights"]}

    def add_scores(self, scores: Float64, query: Query, weights: Float64) -> None:
        features, parts = self._parts(query)
        add_neighbour_scores(scores, self._by_feature, features, parts @ weights)

    def contributions(self, query: Query, items: Int32, weights: Float64) -> list[Contributions]:
        """A column for each feature that the history shares with any of the items."""
        own = self._by_item.rows.take(items)
        entries = self.values(query, weights)[own.values] * self._scales[items][own.row_indices]
        is_shared = entries != 0
        features, columns = np.unique(own.values[is_shared], return_inverse=True)
        values = np.zeros((len(items), len(features)))
        values[own.row_indices[is_shared], columns] = entries[is_shared]
        return [PatternContributions(values, Ragged(np.arange(len(features) + 1), features))]

    def signals(self, query: Query, candidates: Ragged, n_weights: int) -> Float64:
        features, parts = self._parts(query)
        n_features = len(self.context.features)
        return products_with_rows(features, parts, self._by_item, candidates, n_features)

    def values(self, query: Query, weights: Float64) -> Float64:
        """For one person, what each feature adds to an item that has it, before its scale."""
        features, parts = self._parts(query)
        values = np.zeros(len(self.context.features))
        values[features.values] = parts @ weights
        return values

    @cached_property
    def usual_scales(self) -> Float64:
        """For each feature, the mean scale of its items."""
        rows = self._by_item.rows
        n_features = len(self.context.features)
        totals = np.bincount(rows.values, self._by_item.weights, n_features)
        return np.asarray(totals / np.bincount(rows.values, minlength=n_features).clip(1))

    def _parts(self, query: Query) -> tuple[Ragged, Float64]:
        """Each person's features, and for each (row) its value in each part of the term."""
        if self.name not in query.memo:
            query.memo[self.name] = self._worked_out_parts(query)
        parts: tuple[Ragged, Float64] = query.memo[self.name]
        return parts

    def _worked_out_parts(self, query: Query) -> tuple[Ragged, Float64]:
        context = self.context
        decays = context.weighting.decays(context.network.match_decays)
        by_event = query.by_position(query.liked_weights, decays, POOLING_POWER)
        if context.traits.is_dated:
            by_time = query.by_time(query.liked_weights, POOLING_POWER)
            by_event = np.column_stack([by_event, by_time])
        histories = query.events.histories
        features, amounts = summed_rows(self._by_item, histories, by_event, len(context.features))
        lasting = len(decays) - 1
        np.sqrt(amounts[:, lasting:], out=amounts[:, lasting:])
        rates = list(range(len(decays)))
        pooled = rates.copy()
        if context.traits.is_timed:
            rates += [0]
            pooled += [lasting]
        if context.traits.is_dated:
            rates += [lasting, 0]
            pooled += [lasting + 1, lasting + 1]
        weights = self.state["weights"].take(features.values, axis=0)
        return features, amounts.take(pooled, axis=1) * weights.take(rates, axis=1)

    @cached_property
    def _by_item(self) -> SparseMatrix:
        """Each item's features that have a weight, at the item's scale."""
        by_item = self.context.features.by_item
        rows = by_item.keep(self.state["weights"].any(axis=1)[by_item.values])
        scales = item_scales(rows, self.context.network.scale_power)
        return SparseMatrix(rows, scales[rows.row_indices])

    @cached_property
    def _scales(self) -> Float64:
        return item_scales(self._by_item.rows, self.context.network.scale_power).astype(np.float64)

    @cached_property
    def _by_feature(self) -> SparseMatrix:
        return self._by_item.transposed()
