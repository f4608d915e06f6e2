"""The term of items with no events, scored by what their features predict of their audience.

A Poisson regression predicts how many people will choose such an item. A ridge regression predicts
the mean taste of those people. If tastes are spread normally about that mean, the log odds that a
user is among them are linear in the user's taste, and so a sum over their past items.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Float32, Float64, Int32
from kgmotif.compiled import one_blas_thread
from kgmotif.models.contributions import Contributions, EventContributions, PriorContributions
from kgmotif.models.storage import State
from kgmotif.models.taste.audience_regression import (
    AudienceRegressionConfig,
    fit_audiences,
    log_audience_sizes,
    mean_tastes,
    taste_weights,
)
from kgmotif.models.taste.mix import Mix
from kgmotif.models.taste.network.layers import embed
from kgmotif.models.taste.query import Query
from kgmotif.models.taste.term import Stage, Term, TermContext
from kgmotif.models.taste.terms.feature_match import FeatureMatch
from kgmotif.models.taste.terms.item_embeddings import ItemEmbeddings
from kgmotif.models.user_batch import UserBatch, user_blocks

_SEEN_SCORE = -1e3


@dataclass(frozen=True)
class ColdStartConfig:
    """The constants of `ColdStartItems`.

    Attributes:
        regression: Those of the two regressions.
        taste_weight: The weight of a user's closeness to the audience. A normal spread gives 1.
        narrowness_weight: What a narrow audience costs. A normal spread gives 0.5, but features
            overrate the audience of a narrow taste.
        damping: All is multiplied by this, since the highest of many estimates are too high.
    """

    regression: AudienceRegressionConfig = field(default_factory=AudienceRegressionConfig)
    taste_weight: float = 1.15
    narrowness_weight: float = 1.4
    damping: float = 0.65


class _Audiences(NamedTuple):
    """Some items, with what each scores for everyone, and the mean taste of its audience."""

    items: Int32
    priors: Float64
    tastes: Float64


class ColdStartItems(Term[ColdStartConfig]):
    """It adds nothing to an item that has events. No held-out event can weigh it, so it is levelled
    instead: its one weight is a constant, with which old items that are scored as new keep their
    odds."""

    name = "cold_start"
    config_class = ColdStartConfig
    weighed_on = "nothing"

    @classmethod
    def fit(cls, config: ColdStartConfig, context: TermContext, stage: Stage) -> State:
        inputs = context.term(ItemEmbeddings).inputs
        return fit_audiences(config.regression, context, stage, inputs)

    def add_scores(self, scores: Float64, query: Query, weights: Float64) -> None:
        if len(self._new_items):
            # Row by row is many times quicker than indexing the columns.
            for row, added in zip(scores, self._scores(query.users, self._new), strict=True):
                np.add.at(row, self._new_items, added + weights[0])

    def contributions(self, query: Query, items: Int32, weights: Float64) -> list[Contributions]:
        is_new = self.context.item_counts[items] == 0
        if not is_new.any():
            return []
        rows = np.searchsorted(self._new_items, items[is_new])
        by_event = taste_weights(query.events, self.context.weighting)
        shares = by_event * self._item_tastes[query.events.histories.values]
        values = np.zeros((len(items), len(shares)))
        values[is_new] = self._new.tastes[rows] @ shares.T
        priors = np.zeros((len(items), 1))
        priors[is_new, 0] = self._new.priors[rows] + weights[0]
        return [PriorContributions(priors), EventContributions(values)]

    def levelled(self, query: Query, weights: dict[str, Float64]) -> Float64:
        """How much more a typical user's old items score as they are, than as if they were new."""
        context = self.context
        old = np.flatnonzero(context.item_counts).astype(np.int32)
        audiences = self._audiences_of(old)
        by_features = Mix({FeatureMatch.name: weights[FeatureMatch.name]})
        gaps = []
        for block in user_blocks(query.users.size, len(context.catalogue)):
            some = query.select(block)
            as_old = Mix(weights).scores(context.terms, some)
            as_new = by_features.scores(context.terms, some)
            as_new[:, old] += self._scores(some.users, audiences)
            gaps.append(_log_odds(as_old, some.users, old) - _log_odds(as_new, some.users, old))
        return np.array([np.median(np.concatenate(gaps))])

    def _scores(self, users: UserBatch, audiences: _Audiences) -> Float64:
        """A row for each user, and a column for each of the audiences' items."""
        tastes = mean_tastes(users.events, self.context.weighting, self._item_tastes)
        scores = tastes @ audiences.tastes.T
        scores += audiences.priors
        return np.asarray(scores)

    def _audiences_of(self, items: Int32) -> _Audiences:
        config = self.config
        state = self.state
        features = self.context.features
        rows = features.weighted(state["rarities"], columns=state["shared"], unit_length=True)
        tastes = embed(state["by_fact"], rows, items).astype(np.float64)
        # To know nothing of an item's audience is not to know that it is broad.
        is_unknown = rows.rows.lengths[items] == 0
        narrowness = np.where(is_unknown, state["usual_narrowness"], (tastes**2).sum(axis=1))
        sizes = log_audience_sizes(state, self.context, items)
        priors = config.damping * (sizes - config.narrowness_weight * narrowness)
        return _Audiences(items, priors, config.damping * config.taste_weight * tastes)

    @cached_property
    def _new_items(self) -> Int32:
        return np.flatnonzero(self.context.item_counts == 0).astype(np.int32)

    @cached_property
    def _new(self) -> _Audiences:
        return self._audiences_of(self._new_items)

    @cached_property
    def _item_tastes(self) -> Float32:
        """Each item's input vector, along the main directions in which users differ."""
        axes = self.state["axes"]
        # In single precision, the number of threads would show in the scores' eighth digit.
        with one_blas_thread():
            inputs = self.context.term(ItemEmbeddings).inputs
            return np.asarray(inputs @ axes - self.state["centre"] @ axes)


def _log_odds(scores: Float64, users: UserBatch, items: Int32) -> Float64:
    """For each user, the log of the summed odds of those of these items that they have not had."""
    seen = users.events.histories
    scores[seen.row_indices, seen.values] = _SEEN_SCORE
    return np.asarray(np.logaddexp.reduce(scores[:, items], axis=1))
