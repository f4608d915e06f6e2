"""Recommending: score a block of users, rank their items, and give each item its reasons."""

from collections.abc import Generator
from contextlib import closing
from typing import NamedTuple

import numpy as np
import polars as pl

from kgmotif.arrays import Float64, Int64, Ragged
from kgmotif.compiled import in_threads
from kgmotif.data.dataset import Dataset
from kgmotif.explain.table import ReasonTable
from kgmotif.models.user_batch import UserBatch, user_blocks
from kgmotif.recommend.requests import Request
from kgmotif.recommend.scoring import scores_among, shortlist
from kgmotif.schemas import ReasonDict, RecommendationDict, polars_type

_REASONS_TYPE = polars_type(list[ReasonDict])


class Lists(NamedTuple):
    """Some users' recommendations.

    Attributes:
        data: The dataset that `items` index.
        users: Whose lists they are.
        items: A row for each user, best first.
        scores: Parallel to `items.values`.
        reasons: Those of all the items, unless they were not asked for.
    """

    data: Dataset
    users: UserBatch
    items: Ragged
    scores: Float64
    reasons: ReasonTable | None = None

    def to_frame(self) -> pl.DataFrame:
        """A row for each recommendation, with the fields of `RecommendationDict`."""
        columns = {
            "user": self.users.ids.gather(self.items.row_indices),
            "item": self.data.items.take(self.items.values),
            "rank": self._ranks(),
            "score": self.scores,
            "label": self.data.item_labels.gather(self.items.values),
        }
        if self.reasons is None:
            return pl.DataFrame(columns).with_columns(reasons=pl.lit([], _REASONS_TYPE))
        reasons = self.reasons.to_series(self.data.items, len(self.scores))
        return pl.DataFrame(columns | {"reasons": reasons})

    def to_dicts(self) -> list[RecommendationDict]:
        """The rows of `to_frame`, made without a table."""
        users = self.users.ids.to_list()
        user_rows = self.items.row_indices.tolist()
        item_ids = self.data.items.each(self.items.values)
        ranks = self._ranks().tolist()
        scores = self.scores.tolist()
        reasons: list[list[ReasonDict]] = [[] for _ in scores]
        if self.reasons:
            reasons = self.reasons.to_dicts(self.data.items, len(scores))
        return [
            {
                "user": users[user_rows[row]],
                "item": item_ids[row],
                "rank": ranks[row],
                "score": scores[row],
                "label": self.data.item_labels[item],
                "reasons": reasons[row],
            }
            for row, item in enumerate(self.items.values.tolist())
        ]

    def _ranks(self) -> Int64:
        return np.arange(len(self.scores)) - self.items.offsets[self.items.row_indices] + 1


def ranked_lists(request: Request, k: int, *, with_reasons: bool) -> Generator[Lists, None, None]:
    """The best `k` of the request's items for each of its users, a block of users at a time."""
    allowed = request.steered.allowed(request.items)

    def rank(block: slice) -> Lists:
        users = request.users.select(block)
        barred = request.barred(users)
        items = shortlist(request, users, barred, allowed, request.steered.n_contenders(k))
        scores = scores_among(request, users, items)
        best = request.steered.best_items(scores, barred, items, k)
        best_scores = scores[best.row_indices, best.values]
        reasons = request.reasons(users, best, detailed=False) if with_reasons else None
        return Lists(request.scorer.data, users, best, best_scores, reasons)

    blocks = user_blocks(request.users.size, len(request.scorer.catalogue))
    # A notebook keeps the traceback of a Ctrl-C, which would keep the threads too.
    with closing(in_threads(rank, blocks, "Recommending")) as ranked:
        yield from ranked
