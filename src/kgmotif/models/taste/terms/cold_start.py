"""The term of items with no events, scored by what their features predict of their audience.

A Poisson regression predicts how many people will choose such an item. A ridge regression predicts
the mean taste of those people. If tastes are spread normally about that mean, the log odds that a
user is among them are linear in the user's taste, and so a sum over their past items.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Float32, Float64, Int32, Ragged
from kgmotif.compiled import float_kernel, in_threads, one_blas_thread
from kgmotif.derived import derived_by_item
from kgmotif.models.contributions import Contributions, EventContributions, PriorContributions
from kgmotif.models.listed_items import ListedItems
from kgmotif.models.ranking import top_items
from kgmotif.models.storage import State
from kgmotif.models.taste.audience_regression import (
    AudienceRegressionConfig,
    fit_audiences,
    log_audience_sizes,
    mean_tastes,
    taste_weights,
)
from kgmotif.models.taste.mix import Mix
from kgmotif.models.taste.network.products import embed
from kgmotif.models.taste.query import TermQuery
from kgmotif.models.taste.term import Stage, Term, TermContext, WeightPrior
from kgmotif.models.taste.terms.feature_match import FeatureMatch
from kgmotif.models.taste.terms.item_embeddings import ItemEmbeddings
from kgmotif.models.taste.traits import LogTraits, Occasion
from kgmotif.models.user_batch import UserBatch, user_blocks


@dataclass(frozen=True)
class ColdStartConfig:
    """The constants of `ColdStartItems`.

    Attributes:
        regression: Those of the two regressions.
        taste_weight: The weight of a user's closeness to the audience. A normal spread gives 1.
        narrowness_weight: What a narrow audience costs. A normal spread gives 0.5, but features
            overrate the audience of a narrow taste.
        damping: All is multiplied by this, since the highest of many estimates are too high.
        levelled_items: The level follows from this many of each user's old items.
        half_known: A history of this many liked items gets half of what a long one adds to it.
    """

    regression: AudienceRegressionConfig = field(default_factory=AudienceRegressionConfig)
    taste_weight: float = 0.9
    narrowness_weight: float = 0.8
    damping: float = 0.65
    levelled_items: int = 10
    half_known: float = 4.0


class _Audiences(NamedTuple):
    """Some items, with what each scores for everyone, and the mean taste of its audience."""

    items: Int32
    priors: Float64
    tastes: Float32


class ColdStartItems(Term[ColdStartConfig]):
    """It adds nothing to an item that has events. No held-out event can weigh it, so it is levelled
    instead: a constant is added, with which the best old items that are scored as new keep their
    scores. Its weights are that level without a history, and what a long history adds to it."""

    name = "cold_start"
    config_class = ColdStartConfig
    weighed_on = "nothing"

    @classmethod
    def weight_priors(
        cls, config: ColdStartConfig, traits: LogTraits, occasion: Occasion
    ) -> list[WeightPrior]:
        return [WeightPrior(0.0, least=-np.inf)] * 2

    @classmethod
    def fit(cls, config: ColdStartConfig, context: TermContext, stage: Stage) -> State:
        inputs = context.term(ItemEmbeddings).inputs
        return fit_audiences(config.regression, context, stage, inputs)

    def add_scores(self, scores: Float64, query: TermQuery, weights: Float64) -> None:
        if len(self._new_items):
            levels = self._levels(query, weights)
            _add_scores(scores, self._tastes_of(query.users), levels, self._new)

    def scores_of(self, query: TermQuery, items: Ragged, weights: Float64) -> Float64:
        scores = np.zeros(len(items.values))
        is_new = self.context.item_counts[items.values] == 0
        if is_new.any():
            rows = np.searchsorted(self._new_items, items.values[is_new])
            people = items.row_indices[is_new]
            closeness = np.vecdot(self._tastes_of(query.users)[people], self._new.tastes[rows])
            scores[is_new] = (
                closeness + self._new.priors[rows] + self._levels(query, weights)[people]
            )
        return scores

    def contributions(
        self, query: TermQuery, listed: ListedItems, weights: Float64
    ) -> list[Contributions]:
        items = listed.items
        is_new = self.context.item_counts[items] == 0
        if not is_new.any():
            return []
        rows = np.searchsorted(self._new_items, items[is_new])
        by_event = taste_weights(query.events, self.context.weighting)
        shares = by_event * self._item_tastes[query.events.histories.values]
        tastes = np.zeros((len(items), shares.shape[1]))
        tastes[is_new] = self._new.tastes[rows]
        tastes *= self._taste_factor
        priors = np.zeros((len(items), 1))
        levels = self._levels(query, weights)
        priors[is_new, 0] = self._new.priors[rows] + levels[listed.owners[is_new]]
        return [PriorContributions(priors), EventContributions(listed.products(tastes, shares))]

    def event_scores(
        self, query: TermQuery, items: Int32, weights: Float64, shares: Float64
    ) -> Float64:
        is_new = self.context.item_counts[items] == 0
        scores = np.zeros(len(items))
        if is_new.any():
            by_event = taste_weights(query.events, self.context.weighting)
            taste = shares @ (by_event * self._item_tastes[query.events.histories.values])
            rows = np.searchsorted(self._new_items, items[is_new])
            scores[is_new] = self._taste_factor * (self._new.tastes[rows] @ taste)
        return scores

    def levelled(self, query: TermQuery, weights: dict[str, Float64]) -> Float64:
        """The level for someone with no history, and what a typical history adds to it."""
        nothing = np.zeros(1, np.int64)
        visitor = replace(query, users=UserBatch.of_visitors(query.events.spans(nothing, nothing)))
        [level] = self._gaps(visitor, weights)
        blocks = user_blocks(query.users.size, len(self.context.catalogue))
        parts = [query.select(block) for block in blocks]
        gaps = np.concatenate(
            list(in_threads(partial(self._gaps, weights=weights), parts, "Levelling new items"))
        )
        known = np.median(self._shares_known(query))
        return np.array([level, (np.median(gaps) - level) / known if known else 0.0])

    def _gaps(self, query: TermQuery, weights: dict[str, Float64]) -> Float64:
        """How much more each user's old items score as they are, than as if they were new.

        Those that would lead as new items count, since the top of a list is all that is shown.
        """
        terms = self.context.terms
        old = self._old.items
        as_new = Mix({FeatureMatch.name: weights[FeatureMatch.name]}).scores(terms, query)
        _add_scores(as_new, self._tastes_of(query.users), np.zeros(len(as_new)), self._old)
        gaps = Mix(weights).scores(terms, query) - as_new
        size = min(self.config.levelled_items, len(old))
        best = top_items(
            as_new, query.events.histories, old, self.context.catalogue.tie_places, size
        )
        totals = np.bincount(best.row_indices, gaps[best.row_indices, best.values], best.n_rows)
        return np.asarray(totals / best.lengths.clip(1))

    def _levels(self, query: TermQuery, weights: Float64) -> Float64:
        return np.asarray(weights[0] + weights[1] * self._shares_known(query))

    def _shares_known(self, query: TermQuery) -> Float64:
        """How much is known of each user's taste: 0 with no liked item, and towards 1 with many."""
        rows = query.events.histories
        totals = np.bincount(rows.row_indices, query.liked_weights, rows.n_rows)
        return np.asarray(totals / (totals + self.config.half_known))

    def _tastes_of(self, users: UserBatch) -> Float64:
        """For each user, what an audience's taste is multiplied by."""
        tastes = mean_tastes(users.events, self.context.weighting, self._item_tastes)
        return self._taste_factor * tastes

    @property
    def _taste_factor(self) -> float:
        return self.config.damping * self.config.taste_weight

    def _audiences_of(self, items: Int32) -> _Audiences:
        config = self.config
        state = self.state
        features = self.context.features.select(items)
        rows = features.weighted(state["rarities"], columns=state["shared"], unit_length=True)
        tastes = embed(state["by_fact"], rows, np.arange(len(items), dtype=np.int32))
        # To know nothing of an item's audience is not to know that it is broad.
        is_unknown = rows.rows.lengths == 0
        squares = np.square(tastes, dtype=np.float64).sum(axis=1)
        narrowness = np.where(is_unknown, state["usual_narrowness"], squares)
        sizes = log_audience_sizes(state, self.context, items)
        priors = config.damping * (sizes - config.narrowness_weight * narrowness)
        return _Audiences(items, priors, tastes)

    @derived_by_item
    def _new_items(self, start: int) -> Int32:
        return start + np.flatnonzero(self.context.item_counts[start:] == 0).astype(np.int32)

    @derived_by_item
    def _new(self, start: int) -> _Audiences:
        return self._audiences_of(self._new_items[self._new_items.searchsorted(np.int32(start)) :])

    @cached_property
    def _old(self) -> _Audiences:
        return self._audiences_of(np.flatnonzero(self.context.item_counts).astype(np.int32))

    @derived_by_item
    def _item_tastes(self, start: int) -> Float32:
        """Each item's input vector, along the main directions in which users differ."""
        axes = self.state["axes"]
        # In single precision, the number of threads would show in the scores' eighth digit.
        with one_blas_thread():
            inputs = self.context.term(ItemEmbeddings).inputs[start:]
            return np.asarray(inputs @ axes - self.state["centre"] @ axes)


@float_kernel
def _add_scores(scores: Float64, tastes: Float64, levels: Float64, audiences: _Audiences) -> None:
    """Add to the audiences' items in each user's row, given that user's taste and level."""
    items, priors, of_items = audiences
    for row in range(len(items)):
        item = np.uint32(items[row])
        for user in range(len(scores)):
            total = 0.0
            for d in range(tastes.shape[1]):
                total += tastes[user, d] * of_items[row, d]
            scores[user, item] += total + priors[row] + levels[user]
