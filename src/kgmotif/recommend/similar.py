"""The items most like one item.

Two signs are combined: how much the item in a cart raises another's score, and their fact overlap.
The first alone finds what people choose at about the same time, such as the films of one year. The
second alone finds obscure items with few facts.
"""

from dataclasses import replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from kgmotif.arrays import Float64, Ragged
from kgmotif.models.ranking import top_items
from kgmotif.models.scorer import AnyScorer
from kgmotif.models.user_batch import UserBatch
from kgmotif.recommend.requests import Request

# An item with this many users is about half trusted.
_SHRINKAGE = 5
_FACT = pl.Struct(dict.fromkeys(["name", "text", "subject", "predicate", "object"], pl.String()))
_FACTS = pl.Schema({"facts": pl.List(_FACT)})


def similar_items(request: Request, k: int) -> pl.DataFrame:
    """The table of `Model.similar`, for the request's one item."""
    catalogue = request.scorer.catalogue
    item = int(request.items[0])
    likeness = _likeness(request.scorer, item)
    allowed = request.steered.allowed(request.rivals)
    itself = Ragged.of([request.items])
    size = min(k, len(allowed))
    best = top_items(likeness[None], itself, allowed, catalogue.tie_places, size).values
    best = best[likeness[best] > 0]
    facts = request.recommender.shared_facts
    shared = facts.between(item, best)
    # Polars builds nested values many times faster from JSON than from Python objects.
    rows = (b'{"facts":[%b]}' % b",".join(map(facts.as_json, own)) for own in shared)
    columns = [
        pl.Series("item", catalogue.data.items.each(best), pl.String),
        pl.Series("rank", np.arange(1, len(best) + 1)),
        pl.Series("score", likeness[best]),
        pl.Series("label", [catalogue.labels[other] for other in best.tolist()], pl.String),
        pl.Series("text", [facts.text(own) for own in shared], pl.String),
        pl.read_json(b"[%b]" % b",".join(rows), schema=_FACTS).to_series(),
    ]
    return pl.DataFrame(columns)


class _Baseline(NamedTuple):
    """What is the same whichever item is asked about.

    Attributes:
        cart: A visitor with one item in their cart.
        scores: Those for an empty cart. As carts, the two share all that holds for everyone.
        least_lift: Rounding errors must not pass for a sign.
        trust: From 0 to 1, how much is known of each item.
    """

    cart: UserBatch
    scores: Float64
    least_lift: float
    trust: Float64

    @staticmethod
    def of(scorer: AnyScorer) -> "_Baseline":
        empty = scorer.visitor(np.empty(0, np.int32), np.empty(0), np.empty(0))
        cart = empty.with_cart(np.zeros(1, np.int32))
        # A rater learns nothing from an item without a rating.
        top_rating = np.array([scorer.catalogue.stats.top_rating])
        cart = cart._replace(events=replace(cart.events, ratings=top_rating))
        [scores] = scorer.scores(empty._replace(cart_size=cart.cart_size))
        counts = scorer.catalogue.item_counts
        trust = (counts + 1) / (counts + 1 + _SHRINKAGE)
        return _Baseline(cart, scores, 1e-9 * np.abs(scores).max(), trust)

    def cart_with(self, item: int) -> UserBatch:
        events = self.cart.events
        histories = Ragged(events.histories.offsets, np.array([item], np.int32))
        return self.cart._replace(events=replace(events, histories=histories))


_BASELINES: WeakKeyDictionary[AnyScorer, _Baseline] = WeakKeyDictionary()


def _likeness(scorer: AnyScorer, item: int) -> Float64:
    """Each item's likeness to this one, from 0 to 1. If one sign is silent, the other decides."""
    if scorer not in _BASELINES:
        _BASELINES[scorer] = _Baseline.of(scorer)
    baseline = _BASELINES[scorer]
    trust = baseline.trust
    overlaps = scorer.catalogue.overlap.with_all(item)
    # A mean of square roots favours the items that both signs speak for.
    roots = []
    for sign in (_lifts(scorer, baseline, item) * trust, overlaps * (1 + trust)):
        sign[item] = 0
        if strongest := sign.max():
            roots.append(np.sqrt(sign / strongest))
    return np.asarray((sum(roots) / len(roots)) ** 2) if roots else np.zeros(len(trust))


def _lifts(scorer: AnyScorer, baseline: _Baseline, item: int) -> Float64:
    """How much more than most items each gains when an empty cart gets this one."""
    lifts = scorer.scores(baseline.cart_with(item))[0] - baseline.scores
    lifts -= _median(lifts)
    return np.asarray(lifts * (lifts > baseline.least_lift))


def _median(values: Float64) -> float:
    """NumPy's takes several times as long, as it partitions by more than one place."""
    middle = len(values) // 2
    parted = np.partition(values, middle)
    if len(values) % 2:
        return float(parted[middle])
    return float(parted[:middle].max() + parted[middle]) / 2
