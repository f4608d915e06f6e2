"""Fitting `taste`, in two stages.

First the terms learn from all but some held-out events, and stacking sets their weights on those.
Then they learn from all events.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from kgmotif.arrays import Float64, Int32, Int64, Ragged
from kgmotif.compiled import one_blas_thread
from kgmotif.data.interactions import Interactions
from kgmotif.features.catalogue import Catalogue
from kgmotif.features.rates import Rates, item_shares, relation_weights
from kgmotif.models.storage import State
from kgmotif.models.taste.config import TasteConfig
from kgmotif.models.taste.stacking import hold_out, stacked_weights
from kgmotif.models.taste.term import Stage, TermContext
from kgmotif.models.taste.weighting import EventWeighting


def fit_terms(
    config: TasteConfig,
    catalogue: Catalogue,
    events: Interactions,
    weighting: EventWeighting,
    seed: int,
) -> State:
    """All parameters of a model but its users' profiles."""
    with one_blas_thread():
        return _Fitting(config, catalogue, events, weighting, seed).run()


class _Fitting:
    """One fit, with the sample and the held-out events that its two stages share."""

    def __init__(
        self,
        config: TasteConfig,
        catalogue: Catalogue,
        events: Interactions,
        weighting: EventWeighting,
        seed: int,
    ) -> None:
        self.config = config
        self.catalogue = catalogue
        self.events = events
        self.weighting = weighting
        self.random = np.random.default_rng(seed)
        self.checkpoints: dict[str, Any] = {}
        self.users = _sampled_users(events.histories.lengths, config.sample_events, self.random)
        self.sample = events.select(self.users)
        if not weighting.is_timed:
            self.sample = self.sample.shuffled(self.random)
        self.relation_weights = relation_weights(
            catalogue.features, _liked(self.sample), config.rates
        )

    def run(self) -> State:
        weights = self._first_stage()
        context = self._context(self.sample, self.catalogue.item_counts)
        stage = self._stage(self.sample, self.events.select, is_final=True)
        for term, config in self.config.terms.items():
            state = term.fit(config, context, stage)
            own_weights = weights.get(term.name, np.empty(0))
            context = context.with_term(term(config, context, state, own_weights))
        return {
            "config": self.config.to_state(),
            "fact_keys": context.features.keys,
            "rates": {
                "item_shares": context.rates.item_shares,
                "relation_weights": self.relation_weights,
            },
            "terms": {term.name: term.to_state() for term in context.terms},
        }

    def _first_stage(self) -> dict[str, Float64]:
        """The terms' weights. Nothing here may count a held-out event, or it would predict it."""
        is_timed = self.weighting.is_timed
        held_out = hold_out(self.sample, is_timed, self.config.stacking, self.random)
        held = _pair_keys(self.users, self.sample.histories.keep(held_out.is_held))

        def read_earlier(users: Int32) -> Interactions:
            events = self.events.select(users)
            return events.keep(~np.isin(_pair_keys(users, events.histories), held))

        earlier = self.sample.keep(~held_out.is_held)
        held_counts = np.bincount(held_out.chosen.values, minlength=len(self.catalogue))
        context = self._context(earlier, self.catalogue.item_counts - held_counts)
        stage = self._stage(earlier, read_earlier, is_final=False)
        for term, config in self.config.terms.items():
            usual = np.array([prior.usual for prior in term.weight_priors(config, context)])
            if len(usual):
                state = term.fit(config, context, stage)
                context = context.with_term(term(config, context, state, usual))
        return stacked_weights(context, held_out, self.config.stacking)

    def _context(self, sample: Interactions, item_counts: Float64) -> TermContext:
        features = self.catalogue.features
        shares = item_shares(_liked(sample), len(self.catalogue), self.config.rates)
        rates = Rates.of(features, shares, self.relation_weights)
        return TermContext(self.catalogue, features, item_counts, rates, self.weighting)

    def _stage(
        self, sample: Interactions, read: Callable[[Int32], Interactions], *, is_final: bool
    ) -> Stage:
        def read_weighted(users: Int32) -> Interactions:
            return self.weighting.weighted(read(users))

        weighted = self.weighting.weighted(sample)
        return Stage(weighted, read_weighted, is_final, self.random, self.checkpoints)


def _liked(events: Interactions) -> Ragged:
    return events.histories.keep(events.is_liked)


def _pair_keys(users: Int32, items: Ragged) -> Int64:
    """A number for each pair of a user and an item."""
    return users.astype(np.int64)[items.row_indices] << 32 | items.values


def _sampled_users(lengths: Int64, n_events: int, random: np.random.Generator) -> Int32:
    """Everyone, or random users who have about this many events between them."""
    if lengths.sum() <= n_events:
        return np.arange(len(lengths), dtype=np.int32)
    users = random.permutation(len(lengths)).astype(np.int32)
    return np.sort(users[: np.searchsorted(np.cumsum(lengths[users]), n_events) + 1])
