"""The items most like one item.

Two signs are combined: how much choosing the item raises another's score, and their fact overlap.
The first alone finds what people choose at about the same time, such as the films of one year. The
second alone finds obscure items with few facts.
"""

from typing import Any

import numpy as np
import polars as pl

from kgmotif.arrays import Float64, Int32, Rows
from kgmotif.models.histories import Histories
from kgmotif.models.ranking import top_items
from kgmotif.models.scorer import Scorer
from kgmotif.text import count_of

# An item with this many users is about half trusted.
_DOUBT = 5
_FACTS_IN_TEXT = 3
# A fact that over a third of the catalogue has only pads the text.
_LEAST_RARITY_IN_TEXT = np.log(3)
_FACT = pl.Struct(dict.fromkeys(["name", "text", "subject", "predicate", "object"], pl.String()))


def similar_items(model: Scorer, item: int, allowed: Int32, k: int) -> pl.DataFrame:
    """The table of `Model.similar`."""
    likeness, itself = _likeness(model, item), Rows.of([np.array([item])])
    allowed = allowed[likeness[allowed] > 0]
    best = top_items(likeness[None], itself, allowed, model.tie_places, min(k, len(allowed))).values
    shared = [_shared(model, item, other) for other in best.tolist()]
    return pl.DataFrame(
        {
            "item": model.data.items.take(best),
            "rank": np.arange(len(best)) + 1,
            "score": likeness[best],
            "label": model.data.item_labels.gather(best),
            "text": pl.Series([_text(model, facts) for facts in shared], dtype=pl.String),
            "facts": pl.Series([_terms(model, facts) for facts in shared], dtype=pl.List(_FACT)),
        }
    )


def _likeness(model: Scorer, item: int) -> Float64:
    """From 0 to 1. Where one sign says nothing, the other decides."""
    counts = model.item_counts
    trust = (counts + 1) / (counts + 1 + _DOUBT)
    signs = [_lifts(model, item) * trust, model.overlap.with_all(item) * (1 + trust)]
    for sign in signs:
        sign[item] = 0
    # A mean of square roots favours the items that both signs speak for.
    roots = [np.sqrt(sign / sign.max()) for sign in signs if sign.any()]
    return np.asarray(np.mean(roots, axis=0) ** 2) if roots else np.zeros(len(counts))


def _lifts(model: Scorer, item: int) -> Float64:
    """How much more than most items each gains when an empty history gets this one, top rated."""
    rows = Rows(np.array([0, 1, 1]), np.array([item], np.int32))
    after, before = model.scores(
        Histories.of(rows, np.array([model.top_rating]), np.zeros(1), np.ones(1, np.int32), -np.inf)
    )
    lifts = after - before - np.median(after - before)
    # Rounding errors must not pass for a sign.
    return np.where(lifts > 1e-9 * np.abs(before).max(), lifts, 0.0)


def _shared(model: Scorer, item: int, other: int) -> Int32:
    """The facts that both have, rarest first."""
    facts = model.overlap.facts
    shared = np.intersect1d(facts.by_item.row(item), facts.by_item.row(other), assume_unique=True)
    return shared[np.argsort(-model.overlap.rarity[shared], stable=True)]


def _text(model: Scorer, shared: Int32) -> str:
    if len(shared) == 0:
        return "No shared facts; the model finds the two alike"
    # One fact of each relation first: a director and a genre say more than three keywords.
    facts = model.overlap.facts
    firsts = np.sort(np.unique(facts.relations[shared], return_index=True)[1])
    worded = shared[:1]
    for fact in shared[firsts[1:]]:
        if model.overlap.rarity[fact] < _LEAST_RARITY_IN_TEXT:
            break
        # A year implies its decade.
        pairs = (np.array([earlier, fact]) for earlier in worded)
        if all(len(facts.matching(pair)) < len(facts.by_fact.row(pair[0])) for pair in pairs):
            worded = np.append(worded, fact)
        if len(worded) == _FACTS_IN_TEXT:
            break
    n_more = len(shared) - len(worded)
    more = f", and share {count_of(n_more, 'more fact')}" * (n_more > 0)
    return f"Both are {facts.pattern(worded).phrase}{more}"


def _terms(model: Scorer, shared: Int32) -> list[dict[str, Any]]:
    facts = model.overlap.facts
    return [
        {"name": model.fact_names.name(one), "text": facts.pattern(one).phrase} | edge
        for one, edge in zip(shared[:, None], facts.edges.gather(shared).to_list(), strict=True)
    ]
