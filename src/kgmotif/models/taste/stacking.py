"""Stacking: the weights of all terms on one occasion, from held-out choices.

First the weights are set among the items that are new to each user, which is the default list.
Then, if users come back to their own items, those are ranked into that list.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from kgmotif.arrays import Float32, Float64, Ragged
from kgmotif.compiled import in_threads
from kgmotif.data.interactions import Interactions
from kgmotif.data.orders import CART_ORDER
from kgmotif.features.timeline import Timeline
from kgmotif.models.ranking import top_items
from kgmotif.models.taste.examples import Examples
from kgmotif.models.taste.mix import Mix
from kgmotif.models.taste.query import TermQuery
from kgmotif.models.taste.ranking_loss import Pools, RankingConfig, best_weights
from kgmotif.models.taste.term import Term, TermContext, WeightPrior
from kgmotif.models.taste.traits import Occasion
from kgmotif.models.user_batch import UserBatch, user_blocks

# A list is judged by its first ten places.
_DISCOUNTS = 1 / np.log2(np.arange(10) + 2)


@dataclass(frozen=True)
class StackingConfig:
    """The constants of stacking.

    Attributes:
        candidates: How many of a history's strongest new items are compared.
        new_beside_own: How many of those are compared with the user's own items,
        own_candidates: and how many of these, the latest first.
        usual_own_item_factor: Where the factor of each term for the user's own items starts.
    """

    ranking: RankingConfig = field(default_factory=RankingConfig)
    candidates: int = 200
    new_beside_own: int = 40
    own_candidates: int = 160
    usual_own_item_factor: float = 0.5


class Trial(NamedTuple):
    """Examples, with the terms and the timeline as they are without the examples' choices."""

    examples: Examples
    context: TermContext
    timeline: Timeline | None


Priors = dict[str, list[WeightPrior]]
"""The priors of some terms' weights, by the terms' names."""


def usual_weights(priors: Priors) -> dict[str, Float64]:
    """The weights that no event has moved."""
    return {name: np.array([prior.usual for prior in own]) for name, own in priors.items()}


def stacked(
    trials: Sequence[Trial],
    occasion: Occasion,
    of_new_items: Priors,
    of_own_items: Priors,
    config: StackingConfig,
    random: np.random.Generator,
) -> Mix:
    """The weights of the terms that are weighed on new items, and of those on the user's own."""

    def learned(pool: Callable[..., Pools], mix: Mix, priors: Priors) -> dict[str, Float64]:
        parts = [part for trial in trials for part in _pools(trial, occasion, partial(pool, mix))]
        if not parts:
            return usual_weights(priors)
        every = [prior for own in priors.values() for prior in own]
        weights = best_weights(Pools.stack(parts), every, config.ranking, random)
        ends = np.cumsum([len(own) for own in priors.values()])
        return dict(zip(priors, np.split(weights, ends[:-1]), strict=True))

    usual = Mix(usual_weights(of_new_items))
    weights = learned(partial(_among_new_items, config), usual, of_new_items)
    if not of_own_items:
        return Mix(weights)
    factors = {name: [WeightPrior(config.usual_own_item_factor)] for name in weights}
    with_own = Mix(weights | usual_weights(of_own_items))
    found = learned(partial(_with_own_items, config), with_own, factors | of_own_items)
    own_weights = {name: found[name] for name in of_own_items}
    return Mix(weights | own_weights, {name: float(found[name][0]) for name in factors})


def _pools(trial: Trial, occasion: Occasion, pool: Callable[..., Pools]) -> list[Pools]:
    """The pools of those examples that have a chosen candidate, a block at a time."""
    histories, chosen = trial.examples
    context = trial.context

    def of_block(block: slice) -> Pools:
        users = UserBatch.of_visitors(histories.select(block))
        query = TermQuery.of(users, occasion, context.weighting, trial.timeline)
        pools = pool(context, query, chosen.select(block))
        return pools.select(pools.gains.sum(axis=1) > 0)

    if histories.n_histories == 0:
        return []
    blocks = user_blocks(histories.n_histories, len(context.catalogue))
    return list(in_threads(of_block, blocks, "Weighing the terms"))


def _among_new_items(
    config: StackingConfig, mix: Mix, context: TermContext, query: TermQuery, chosen: Interactions
) -> Pools:
    candidates = _best_new_items(
        mix.scores(context.terms, query), context, query, config.candidates
    )
    gains = _gains(context, chosen, query.events.histories)
    signals = [
        term.signals(query, candidates, len(weights))
        for term, weights in mix.weighted(context.terms)
    ]
    return _padded(candidates, config.candidates, signals, np.zeros(len(candidates.values)), gains)


def _with_own_items(
    config: StackingConfig, mix: Mix, context: TermContext, query: TermQuery, chosen: Interactions
) -> Pools:
    """New items keep their scores. An own item's signals are each term's score, then the rest."""
    events = query.events
    rows = events.histories
    is_late = np.arange(len(events)) >= (rows.offsets[1:] - config.own_candidates)[rows.row_indices]
    is_in_cart = events.orders == CART_ORDER
    own = rows.keep(is_late & events.is_liked & ~is_in_cart)
    scores = np.zeros((rows.n_rows, len(context.catalogue)))
    of_terms = []
    signals = []
    for term, weights in mix.weighted(context.terms):
        if term.weighed_on == "own items":
            signals.append(term.signals(query, own, len(weights)))
            continue
        before = scores[own.row_indices, own.values]
        term.add_scores(scores, query, weights)
        of_terms.append(scores[own.row_indices, own.values] - before)
    of_own = np.column_stack([*of_terms, *signals])

    new = _best_new_items(scores, context, query, config.new_beside_own)
    users = np.concatenate([own.row_indices, new.row_indices])
    order = np.argsort(users, stable=True)
    candidates = Ragged(own.offsets + new.offsets, np.concatenate([own.values, new.values])[order])
    of_all = np.pad(of_own, ((0, len(new.values)), (0, 0)))[order]
    offsets = np.pad(scores[new.row_indices, new.values], (len(own.values), 0))[order]
    gains = _gains(context, chosen, rows.keep(is_in_cart))
    width = config.own_candidates + config.new_beside_own
    return _padded(candidates, width, [of_all], offsets, gains)


def _best_new_items(scores: Float64, context: TermContext, query: TermQuery, k: int) -> Ragged:
    """Items with no events are left out, since no term that is weighed knows them."""
    old = np.flatnonzero(context.item_counts).astype(np.int32)
    seen = query.events.histories
    return top_items(scores, seen, old, context.catalogue.tie_places, min(k, len(old)))


def _gains(context: TermContext, chosen: Interactions, left_out: Ragged) -> Float32:
    """What each item is worth to each example, over what the best list of ten would be."""
    rows = chosen.histories
    gains = np.zeros((rows.n_rows, len(context.catalogue)), np.float32)
    gains[rows.row_indices, rows.values] = context.weighting.gains(chosen)
    gains[left_out.row_indices, left_out.values] = 0
    # By the number of choices alone, so that an example of mere views counts less.
    n_chosen = np.bincount(rows.row_indices, gains[rows.row_indices, rows.values] > 0, rows.n_rows)
    best = np.cumsum(_DISCOUNTS)[np.clip(n_chosen.astype(np.int64), 1, len(_DISCOUNTS)) - 1]
    gains[rows.row_indices, rows.values] /= best[rows.row_indices]
    return gains


def _padded(
    candidates: Ragged, width: int, signals: list[Float64], offsets: Float64, gains: Float32
) -> Pools:
    rows = candidates.row_indices
    places = (rows, np.arange(len(rows)) - candidates.offsets[rows])
    flat = np.hstack(signals)
    shape = (candidates.n_rows, width)
    pools = Pools(
        np.zeros((*shape, flat.shape[1]), np.float32),
        np.full(shape, -np.inf, np.float32),
        np.zeros(shape, np.float32),
    )
    pools.signals[places] = flat
    pools.offsets[places] = offsets
    pools.gains[places] = gains[rows, candidates.values]
    return pools


def priors_of(
    terms: dict[type[Term[Any]], Any], context: TermContext, occasion: Occasion, weighed_on: str
) -> Priors:
    """The priors of those terms that take part on an occasion, and are weighed on these choices."""
    priors = {
        term.name: term.weight_priors(config, context.traits, occasion)
        for term, config in terms.items()
        if term.weighed_on == weighed_on
    }
    return {name: own for name, own in priors.items() if own}
