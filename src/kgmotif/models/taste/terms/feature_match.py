"""The term of the graph: for each of an item's features, its weight times the history's amount."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Float64, Int32, Ragged, SparseMatrix
from kgmotif.derived import derived_by_item, derived_once
from kgmotif.features.merits import FeatureMerits
from kgmotif.models.contributions import Contributions, MatchContributions
from kgmotif.models.listed_items import ListedItems
from kgmotif.models.neighbours import add_neighbour_scores
from kgmotif.models.storage import State
from kgmotif.models.taste.network.architecture import item_scales
from kgmotif.models.taste.network.pooling import POOLING_POWER
from kgmotif.models.taste.query import TermQuery
from kgmotif.models.taste.sparse_sums import products_with_rows, shared_products, summed_rows
from kgmotif.models.taste.term import Stage, Term, TermContext, WeightPrior
from kgmotif.models.taste.traits import LogTraits, Occasion


@dataclass(frozen=True)
class FeatureMatchConfig:
    """Where stacking starts the weights of `FeatureMatch`, which says what each is for."""

    usual_next_weights: tuple[float, ...] = (0.7, 0.7, 0.55, 0.05, 0.05, 0.05)
    usual_later_weights: tuple[float, ...] = (0.05, 0.1, 0.45, 0.3, 0.1, 0.1)
    usual_untimed_weight: float = 0.65


class _Pools(NamedTuple):
    """Some people's features, pooled at several rates of forgetting.

    Attributes:
        features: Each person's. `parts` and `amounts` have a row for each of their values.
        parts: A feature's value in each part of the term.
        by_event: Each event's weight in each pool.
        amounts: A feature's amount in each pool or, from the pool `first_root` on, its root.
        pooled: The pool of each part.
    """

    features: Ragged
    parts: Float64
    by_event: Float64
    amounts: Float64
    first_root: int
    pooled: list[int]

    def unit_values(self, weights: Float64, rows: Int32 | slice = slice(None)) -> Float64:
        """What each feature (row) adds for each unit of its amount in each pool (column)."""
        by_pool = np.zeros((len(weights), self.amounts.shape[1]))
        by_pool[np.arange(len(weights)), self.pooled] = weights
        amounts = self.amounts[rows].copy()
        amounts[:, self.first_root :] **= 2
        return np.asarray(self.parts[rows] @ by_pool / np.where(amounts, amounts, 1))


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

    def add_scores(self, scores: Float64, query: TermQuery, weights: Float64) -> None:
        pools = self._pools(query)
        self._add_matches(scores, pools.features, pools.parts @ weights)

    def scores_of(self, query: TermQuery, items: Ragged, weights: Float64) -> Float64:
        pools = self._pools(query)
        values = (pools.parts @ weights)[:, None].copy()
        n_features = len(self.context.features)
        return products_with_rows(pools.features, values, self._by_item, items, n_features)[:, 0]

    def contributions(
        self, query: TermQuery, listed: ListedItems, weights: Float64
    ) -> list[Contributions]:
        """A feature's term is divided among the past items by their shares of its amount."""
        pools = self._pools(query)
        unit_values = partial(pools.unit_values, weights)
        values = shared_products(self._by_item, listed, pools.by_event, pools.features, unit_values)
        return [MatchContributions(values)]

    def event_scores(
        self, query: TermQuery, items: Int32, weights: Float64, shares: Float64
    ) -> Float64:
        pools = self._pools(query)
        by_event = pools.by_event * shares[:, None]
        n_features = len(self.context.features)
        _, amounts = summed_rows(self._by_item, query.events.histories, by_event, n_features)
        values = (amounts * pools.unit_values(weights)).sum(axis=1)
        scores = np.zeros((1, len(self.context.catalogue)))
        self._add_matches(scores, pools.features, values)
        return np.asarray(scores[0, items])

    def signals(self, query: TermQuery, candidates: Ragged, n_weights: int) -> Float64:
        features, parts, *_ = self._pools(query)
        n_features = len(self.context.features)
        return products_with_rows(features, parts, self._by_item, candidates, n_features)

    @derived_once
    def merits(self) -> FeatureMerits:
        """How much each feature is worth naming, by its weights."""
        weights = self.state["weights"].sum(axis=1, dtype=np.float64)
        return FeatureMerits.of(self.context.features.fitted, weights)

    def _add_matches(self, scores: Float64, features: Ragged, values: Float64) -> None:
        """Add the value of each of each person's features to the items that have it."""
        add_neighbour_scores(scores, self._by_feature, features, values)
        if self.n_items > self.context.catalogue.n_fitted:
            held, by_feature = self._later_by_feature
            places = np.searchsorted(held, features.values).astype(np.int32)
            is_held = places < np.searchsorted(held, features.values, "right")
            add_neighbour_scores(
                scores, by_feature, Ragged(features.offsets, places), values * is_held
            )

    def _pools(self, query: TermQuery) -> _Pools:
        if self.name not in query.memo:
            query.memo[self.name] = self._worked_out_pools(query)
        pools: _Pools = query.memo[self.name]
        return pools

    def _worked_out_pools(self, query: TermQuery) -> _Pools:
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
        parts = amounts.take(pooled, axis=1) * weights.take(rates, axis=1)
        return _Pools(features, parts, by_event, amounts, lasting, pooled)

    @derived_by_item
    def _by_item(self, start: int) -> SparseMatrix:
        """Each item's features that have a weight, at the item's scale."""
        by_item = self.context.features.by_item.between(start, self.n_items)
        rows = by_item.keep(self._have_weights[by_item.values])
        scales = item_scales(rows, self.context.network.scale_power)
        return SparseMatrix(rows, scales[rows.row_indices])

    @derived_once
    def _have_weights(self) -> Bool:
        return np.asarray(self.state["weights"].any(axis=1))

    @derived_once
    def _by_feature(self) -> SparseMatrix:
        """The postings of the fit's items."""
        return self._by_item.between(0, self.context.catalogue.n_fitted).transposed()

    @cached_property
    def _later_by_feature(self) -> tuple[Int32, SparseMatrix]:
        """The features of the items that came after the fit, and a row of postings for each."""
        n_fitted = self.context.catalogue.n_fitted
        rows, scales = self._by_item.between(n_fitted, self.n_items)
        held, places = np.unique(rows.values, return_inverse=True)
        return held, SparseMatrix.group(places, n_fitted + rows.row_indices, scales, len(held))
