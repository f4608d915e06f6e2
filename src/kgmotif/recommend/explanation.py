"""One item's score, rank and reasons for one user, and what keeps it off their list."""

import numpy as np

from kgmotif.arrays import Float64, Int32, Ragged
from kgmotif.explain.results import Explanation, Note
from kgmotif.explain.why_not import filter_note, gap_note, lacked_pattern_notes, retired_note
from kgmotif.recommend.requests import Request
from kgmotif.recommend.seen import are_in_cart


def explanation_of(request: Request, k: int) -> Explanation:
    """The result of `Model.explain`."""
    item = int(request.items[0])
    scores = request.steered.scores(request.users)[0]
    rank, notes = _standing(request, scores, k)
    data = request.scorer.data
    reasons = request.reasons(request.users, Ragged.of([request.items]), detailed=True)
    return Explanation(
        user=request.users.ids[0],
        item=data.items[item],
        label=data.item_labels[item],
        score=float(scores[item]),
        rank=rank,
        reasons=reasons.to_reasons(data.items),
        notes=notes,
    )


def _standing(request: Request, scores: Float64, k: int) -> tuple[int | None, list[Note]]:
    """The item's rank, which is None if it may not be listed, and why it is not."""
    steered = request.steered
    rivals = request.rivals
    item = int(request.items[0])
    barred = request.barred(request.users)
    if item in barred.values:
        data = request.scorer.data
        retired = [retired_note()] if data.items[item] in data.retired else []
        return None, retired + _barring_notes(request, item)
    allowed = steered.allowed(rivals)
    shown = steered.best_items(scores[None], barred, allowed, k).values
    if item in shown:
        return shown.tolist().index(item) + 1, []

    removing = [each for each in steered.filters if len(each.kept(request.items)) == 0]
    notes = [item_filter.note for item_filter in removing]
    rank = None
    if not removing:
        places = request.scorer.catalogue.tie_places
        others = np.setdiff1d(allowed, np.append(barred.values, shown), assume_unique=True)
        # Diversity may show items that score less. An outsider passes them on its score.
        n_shown_ahead = len(shown) if item in rivals else _n_ahead(scores, places, item, shown)
        rank = n_shown_ahead + _n_ahead(scores, places, item, others) + 1
    if len(shown) and (rank is None or rank > len(shown)):
        last = int(shown[-1])
        cause = "diversity" if steered.diversity else "tie"
        gap = float(scores[last] - scores[item])
        notes.append(
            gap_note(request.scorer, gap, last, len(shown), cause=None if removing else cause)
        )
        notes += _lacked_patterns(request, item)
    return rank, notes


def _barring_notes(request: Request, item: int) -> list[Note]:
    """Why a barred item is, unless it is simply that seen items are excluded."""
    is_item = request.users.events.histories.values == item
    if not is_item.any():
        return [filter_note("seen only")]
    if are_in_cart(request.users)[is_item].any():
        return [Note("filter", "Already in the cart", filter="cart")]
    if request.seen == "exclude":
        return []
    return [Note("filter", "Disliked or rated poorly, so never listed", filter="disliked")]


def _n_ahead(scores: Float64, places: Int32, item: int, others: Int32) -> int:
    """How many of the others rank above the item."""
    wins_tie = (scores[others] == scores[item]) & (places[others] < places[item])
    return int(((scores[others] > scores[item]) | wins_tie).sum())


def _lacked_patterns(request: Request, item: int) -> list[Note]:
    if not request.scorer.has_profiles:
        return []
    [(patterns, weights)] = request.steered.patterns_of_all(request.users)
    if weights is None:
        return []
    return lacked_pattern_notes(request.scorer, request.users.events, patterns.facts, weights, item)
