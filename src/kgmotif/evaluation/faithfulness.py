"""Whether the items that a reason cites are what the score rests on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Float64, Int32
from kgmotif.models.scorer import AnyScorer
from kgmotif.models.user_batch import UserBatch, user_blocks
from kgmotif.schemas import Horizon

DRAWS = 5
# Scores may come from single precision, in which a relative change this small is rounding.
_ROUNDING = 1e-5


class Drops(NamedTuple):
    """How far each score falls without its cited items, and without as many random ones."""

    cited: Float64
    random: Float64
    is_faithful: Bool


def score_drops(
    scorer: AnyScorer,
    user: int,
    items: Int32,
    citations: Sequence[Int32],
    seed: int,
    horizon: Horizon | None = None,
) -> Drops:
    """How far a user's scores of some items fall when past items are removed.

    `citations` has the past items cited for each of `items`. Citing none of the history or all of
    it is no better than chance, since both drops are then the same.
    """
    past = scorer.events.histories.row(user)
    # Nested draws: the n items removed are the first n of a random order, for any model.
    random = np.random.default_rng([seed, user])
    places = [random.permutation(len(past)) for _ in range(DRAWS)]
    # One scoring serves all the items that need the same removal. Row 0 removes nothing.
    row_of = {np.zeros(len(past), np.bool_).tobytes(): 0}
    rows = np.zeros((len(items), 1 + DRAWS), np.int64)
    for own, cited in zip(rows, citations, strict=True):
        is_cited = np.isin(past, cited)
        if size := is_cited.sum():
            removals = [is_cited, *(order < size for order in places)]
            own[:] = [row_of.setdefault(each.tobytes(), len(row_of)) for each in removals]

    is_removed = np.frombuffer(b"".join(row_of), np.bool_)
    copies = scorer.events.select(np.full(len(row_of), user))
    variants = UserBatch.of_visitors(copies.keep(~is_removed))._replace(horizon=horizon)
    blocks = user_blocks(variants.size, len(scorer.catalogue))
    scores = np.concatenate([scorer.scores(variants.select(block))[:, items] for block in blocks])
    drops = scores[0, :, None] - scores[rows, np.arange(len(items))[:, None]]
    of_cited = drops[:, 0]
    of_random = drops[:, 1:].mean(axis=1)
    margin = _ROUNDING * np.abs(scores).max(initial=0)
    return Drops(of_cited, of_random, of_cited > np.maximum(of_random, 0) + margin)
