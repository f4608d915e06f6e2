"""The users likeliest to choose an item.

Scores cannot be compared between users, since a long history may raise them all. So users are
ranked by the item's probability among all that they could choose. That takes each user's scores
for the whole catalogue, and one pass over the users serves any number of items.
"""

import logging
from contextlib import closing
from typing import NamedTuple

import numpy as np
import polars as pl

from kgmotif import progress
from kgmotif.arrays import Float64, Int32, Int64, Ragged
from kgmotif.compiled import in_threads, slices
from kgmotif.errors import LimitError, UnknownIdError, quoted
from kgmotif.models.scorer import AnyScorer
from kgmotif.models.user_batch import UserBatch, user_blocks
from kgmotif.recommend.directory import UserDirectory
from kgmotif.recommend.lists import Lists
from kgmotif.recommend.requests import Request
from kgmotif.recommend.scoring import scores_among
from kgmotif.recommend.seen import are_barred, barred_items

MAX_ITEMS = 1_000
_USERS_AT_ONCE = 4096

log = logging.getLogger(__name__)


class _Standings(NamedTuple):
    """Users in the running, with a column for each item.

    Attributes:
        users: All whom `people` index.
        people: Who is in each place.
        merits: What they are ranked by; minus infinity if they may not be shown the item.
        scores: Their scores for the item.
    """

    users: UserBatch
    people: Int64
    merits: Float64
    scores: Float64

    def followed_by(self, later: "_Standings") -> "_Standings":
        """These users, and then some more."""
        return _Standings(
            self.users.followed_by(later.users),
            np.vstack([self.people, later.people + self.users.size]),
            np.vstack([self.merits, later.merits]),
            np.vstack([self.scores, later.scores]),
        )

    def best(self, k: int) -> "_Standings":
        """The first `k` places for each item, and only those users. The earlier user wins a tie."""
        places = np.argsort(-self.merits, axis=0, stable=True)[:k]
        people = np.take_along_axis(self.people, places, axis=0)
        kept, renumbered = np.unique(people, return_inverse=True)
        return _Standings(
            self.users.select(kept),
            renumbered.reshape(people.shape),
            np.take_along_axis(self.merits, places, axis=0),
            np.take_along_axis(self.scores, places, axis=0),
        )


def audience_table(
    request: Request, directory: UserDirectory, k: int, *, with_reasons: bool
) -> pl.DataFrame:
    """The table of `Model.audience`, for the request's items, with its `seen` and its horizon."""
    items = np.array(list(dict.fromkeys(request.items.tolist())), np.int32)
    if len(items) > MAX_ITEMS:
        raise LimitError(
            f"An audience is found for up to {MAX_ITEMS:,} items at a time, not {len(items):,}."
        )
    items = _without_retired(request, items)
    ids = directory.users
    chunks = slices(len(ids), _USERS_AT_ONCE)
    leaders = None
    with progress.task("Finding the audience", len(chunks)) as advance:
        for chunk in chunks:
            users = _still_known(directory, ids[chunk])._replace(horizon=request.users.horizon)
            standings = _standings(request, users, items)
            leaders = (leaders.followed_by(standings) if leaders else standings).best(k)
            advance(1)
    assert leaders is not None
    return _table(request, leaders, items, with_reasons)


def _without_retired(request: Request, items: Int32) -> Int32:
    kept = request.steered.allowed(items)
    if retired := request.scorer.data.items.each(np.setdiff1d(items, kept)):
        log.warning(f"A retired item has no audience: {quoted(retired)}.")
    return kept


def _still_known(directory: UserDirectory, ids: pl.Series) -> UserBatch:
    """Some users, without any who were deleted after the pass began."""
    try:
        return directory.people(ids)
    except UnknownIdError:
        return directory.people(user for user in ids if directory.knows(user))


def _standings(request: Request, users: UserBatch, items: Int32) -> _Standings:
    """The merits of some users, who stay in their order."""
    scorer = request.scorer
    retired = np.setdiff1d(request.rivals, request.steered.allowed(request.rivals))

    def measure(block: slice) -> tuple[Float64, Float64]:
        some = users.select(block)
        is_barred = are_barred(some, request.seen, items, len(scorer.catalogue))
        merits = np.full(is_barred.shape, -np.inf)
        scores = np.zeros(is_barred.shape)
        # With `seen="only"`, this spares scoring nearly everyone.
        eligible = np.flatnonzero(~is_barred.all(axis=1))
        if len(eligible):
            measures = _merits(request, some.select(eligible), items, retired)
            merits[eligible], scores[eligible] = measures
        merits[is_barred] = -np.inf
        return merits, scores

    blocks = user_blocks(users.size, len(scorer.catalogue))
    with closing(in_threads(measure, blocks, "Scoring")) as measured:
        merits, scores = map(np.vstack, zip(*measured, strict=True))
    people = np.broadcast_to(np.arange(users.size)[:, None], merits.shape)
    return _Standings(users, people, merits, scores)


def _merits(
    request: Request, users: UserBatch, items: Int32, retired: Int32
) -> tuple[Float64, Float64]:
    """For each user and item, a figure that can be compared between users, and the score."""
    scorer = request.scorer
    if scorer.predicts_ratings:
        expected_ratings = scores_among(request, users, items)[:, items]
        return expected_ratings, expected_ratings
    scores = request.steered.scores(users)
    own_scores = scores[:, items]
    # Among their own items alone, whoever has just one would be certain to choose it.
    seen = "allow" if request.seen == "only" else request.seen
    barred = barred_items(users, seen, len(scorer.catalogue))
    scores[barred.row_indices, barred.values] = -np.inf
    scores[:, retired] = -np.inf
    return _probabilities(scorer, scores, items), own_scores


def _probabilities(scorer: AnyScorer, scores: Float64, items: Int32) -> Float64:
    """Each item's share of each row: a softmax, or a share of the positive scores.

    The scores are overwritten.
    """
    if scorer.has_log_scores:
        scores -= scores.max(axis=1, keepdims=True)
        weights = np.exp(scores, out=scores)
    else:
        weights = np.maximum(scores, 0, out=scores)
    totals = weights.sum(axis=1, keepdims=True)
    return weights[:, items] / np.where(totals > 0, totals, 1)


def _table(request: Request, leaders: _Standings, items: Int32, with_reasons: bool) -> pl.DataFrame:
    columns, places = np.nonzero(np.isfinite(leaders.merits.T))
    people = leaders.people[places, columns]
    # Each user's items are explained together, and the rows then go back into their order.
    by_user = Ragged.group(people, np.arange(len(people)), leaders.users.size)
    rows = by_user.values
    own_items = Ragged(by_user.offsets, items[columns][rows])
    scores = leaders.scores[places, columns][rows]
    reasons = request.reasons(leaders.users, own_items, detailed=False) if with_reasons else None
    lists = Lists(request.scorer.data, leaders.users, own_items, scores, reasons)
    table = lists.to_frame()[np.argsort(rows)]
    merits = leaders.merits[places, columns]
    probabilities = np.full(len(merits), np.nan) if request.scorer.predicts_ratings else merits
    return table.select(
        "user",
        "item",
        rank=pl.Series(places + 1),
        probability=pl.Series(probabilities, nan_to_null=True),
        score="score",
        label="label",
        reasons="reasons",
    )
