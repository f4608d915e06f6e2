"""One item's score, rank and reasons for one user, and what keeps it off their list."""

import numpy as np

from kgmotif.arrays import Float64, Int32
from kgmotif.explain.results import Explanation, Note
from kgmotif.explain.why_not import filter_note, gap_note, lacked_pattern_notes
from kgmotif.recommend.requests import Request


def explanation_of(request: Request, rivals: Int32, k: int) -> Explanation:
    """The result of `Model.explain`. `rivals` are the items that the list of `k` is chosen from."""
    item = int(request.items[0])
    scores = request.steered.scores(request.users)[0]
    rank, notes = _standing(request, scores, rivals, k)
    data = request.scorer.data
    [reasons] = request.reasons(request.users, request.items, detailed=True)
    return Explanation(
        user=request.users.ids[0],
        item=data.items[item],
        label=data.item_labels[item],
        score=float(scores[item]),
        rank=rank,
        reasons=reasons,
        notes=notes,
    )


def _standing(
    request: Request, scores: Float64, rivals: Int32, k: int
) -> tuple[int | None, list[Note]]:
    """The item's rank, which is None if it is seen or filtered out, and why it is not listed."""
    steered = request.steered
    item = int(request.items[0])
    seen = request.users.events.histories
    if item in seen.values:
        return None, []
    allowed = steered.allowed(rivals)
    shown = steered.best_items(scores[None], seen, allowed, k).values
    if item in shown:
        return shown.tolist().index(item) + 1, []

    removing = [each for each in steered.filters if len(each.kept(request.items)) == 0]
    notes = [filter_note(item_filter.rule) for item_filter in removing]
    rank = None
    if not removing:
        places = request.scorer.catalogue.tie_places
        others = np.setdiff1d(allowed, np.append(seen.values, shown), assume_unique=True)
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


def _n_ahead(scores: Float64, places: Int32, item: int, others: Int32) -> int:
    """How many of the others rank above the item."""
    wins_tie = (scores[others] == scores[item]) & (places[others] < places[item])
    return int(((scores[others] > scores[item]) | wins_tie).sum())


def _lacked_patterns(request: Request, item: int) -> list[Note]:
    if not request.scorer.has_profiles:
        return []
    patterns, weights = request.steered.patterns(request.users)
    if weights is None:
        return []
    return lacked_pattern_notes(request.scorer, request.users.events, patterns.facts, weights, item)
