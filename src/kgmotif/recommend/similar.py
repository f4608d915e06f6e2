"""The items most like one item.

Two signs are combined: how much the item in a cart raises another's score, and their fact overlap.
The first alone finds what people choose at about the same time, such as the films of one year. The
second alone finds obscure items with few facts.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from kgmotif.arrays import Float64, Int32, Ragged
from kgmotif.features.catalogue import Catalogue
from kgmotif.features.merits import FeatureMerits
from kgmotif.models.ranking import top_items
from kgmotif.models.scorer import AnyScorer
from kgmotif.recommend.requests import Request
from kgmotif.recommend.steering.names import FactNames
from kgmotif.text import count_of

# An item with this many users is about half trusted.
_SHRINKAGE = 5
_FACTS_IN_TEXT = 3
# A fact that over a third of the catalogue has only pads the text.
_LEAST_RARITY_IN_TEXT = np.log(3)
_FACT = pl.Struct(dict.fromkeys(["name", "text", "subject", "predicate", "object"], pl.String()))


def similar_items(request: Request, k: int) -> pl.DataFrame:
    """The table of `Model.similar`, for the request's one item."""
    catalogue = request.scorer.catalogue
    item = int(request.items[0])
    likeness = _likeness(request.scorer, item)
    allowed = request.steered.allowed(request.rivals)
    allowed = allowed[likeness[allowed] > 0]
    itself = Ragged.of([request.items])
    best = top_items(
        likeness[None], itself, allowed, catalogue.tie_places, min(k, len(allowed))
    ).values
    shared = [_shared(catalogue, item, other) for other in best.tolist()]
    names = request.recommender.names
    merits = request.recommender.merits
    return pl.DataFrame(
        {
            "item": catalogue.data.items.take(best),
            "rank": np.arange(len(best)) + 1,
            "score": likeness[best],
            "label": catalogue.data.item_labels.gather(best),
            "text": pl.Series(
                [_text(catalogue, merits, facts) for facts in shared], dtype=pl.String
            ),
            "facts": pl.Series(
                [_described(names, facts) for facts in shared], dtype=pl.List(_FACT)
            ),
        }
    )


def _likeness(scorer: AnyScorer, item: int) -> Float64:
    """Each item's likeness to this one, from 0 to 1. If one sign is silent, the other decides."""
    counts = scorer.catalogue.item_counts
    trust = (counts + 1) / (counts + 1 + _SHRINKAGE)
    signs = [_lifts(scorer, item) * trust, scorer.catalogue.overlap.with_all(item) * (1 + trust)]
    for sign in signs:
        sign[item] = 0
    # A mean of square roots favours the items that both signs speak for.
    roots = [np.sqrt(sign / sign.max()) for sign in signs if sign.any()]
    return np.asarray(np.mean(roots, axis=0) ** 2) if roots else np.zeros(len(counts))


def _lifts(scorer: AnyScorer, item: int) -> Float64:
    """How much more than most items each gains when an empty cart gets this one.

    Both are scored as carts, so that what holds for everyone, such as a trend, cancels out.
    """
    # A rater learns nothing from an item without a rating.
    top_rating = np.array([scorer.catalogue.stats.top_rating])
    empty = scorer.visitor(np.empty(0, np.int32), np.empty(0), np.empty(0))
    filled = empty.with_cart(np.array([item], np.int32))
    filled = filled._replace(events=replace(filled.events, ratings=top_rating))
    after, before = scorer.scores(filled.followed_by(empty))
    lifts = after - before - np.median(after - before)
    # Rounding errors must not pass for a sign.
    return np.where(lifts > 1e-9 * np.abs(before).max(), lifts, 0.0)


def _shared(catalogue: Catalogue, item: int, other: int) -> Int32:
    """The facts that both have, rarest first."""
    facts = catalogue.features
    shared = np.intersect1d(facts.by_item.row(item), facts.by_item.row(other), assume_unique=True)
    return shared[np.argsort(-catalogue.rarities[shared], stable=True)]


def _text(catalogue: Catalogue, merits: FeatureMerits, shared: Int32) -> str:
    if len(shared) == 0:
        return "No shared facts; the model finds the two alike"
    # One fact of each relation first: a director and a genre say more than three keywords.
    facts = catalogue.features
    is_opaque = merits.is_opaque[shared]
    plain = shared[:1] if is_opaque.all() else shared[~is_opaque]
    firsts = np.sort(np.unique(facts.relations[plain], return_index=True)[1])
    worded = plain[:1]
    for fact in plain[firsts[1:]]:
        if catalogue.rarities[fact] < _LEAST_RARITY_IN_TEXT:
            break
        if merits.names[fact] in merits.names[worded]:
            continue
        # A year implies its decade.
        pairs = (np.array([earlier, fact]) for earlier in worded)
        if all(len(facts.matching(pair)) < len(facts.by_feature.row(pair[0])) for pair in pairs):
            worded = np.append(worded, fact)
        if len(worded) == _FACTS_IN_TEXT:
            break
    n_more = len(shared) - len(worded)
    more = f", and share {count_of(n_more, 'more fact')}" if n_more else ""
    return f"Both are {facts.pattern(worded).phrase}{more}"


def _described(names: FactNames, shared: Int32) -> list[dict[str, Any]]:
    facts = names.features
    return [
        {"name": names.name(one), "text": facts.pattern(one).phrase} | edge
        for one, edge in zip(shared[:, None], facts.edges.gather(shared).to_list(), strict=True)
    ]
