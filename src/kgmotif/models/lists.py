"""Some people's recommendations, as a table or as plain values."""

import json
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from kgmotif.arrays import Float64, Int64, Rows
from kgmotif.data.dataset import Dataset
from kgmotif.models.reasons import Reason

_PATTERN = pl.Struct(
    {
        "text": pl.String,
        "count": pl.Int64,
        "support": pl.Float64,
        "nodes": pl.List(
            pl.Struct({"term": pl.String, "label": pl.String, "abstract": pl.Boolean})
        ),
        "edges": pl.List(
            pl.Struct({"source": pl.Int64, "predicate": pl.String, "target": pl.Int64})
        ),
        "sparql": pl.String,
        "catalogue_share": pl.Float64,
    }
)
REASONS = pl.List(
    pl.Struct(
        {
            "kind": pl.String,
            "text": pl.String,
            "contribution": pl.Float64,
            "evidence": pl.List(pl.String),
            "pattern": _PATTERN,
        }
    )
)


class Lists(NamedTuple):
    """`scores` is parallel to `items.values`. So is `reasons`, or it is empty."""

    data: Dataset
    users: pl.Series
    items: Rows
    scores: Float64
    reasons: list[list[Reason]]

    def to_frame(self) -> pl.DataFrame:
        table = pl.DataFrame(
            {
                "user": self.users.gather(self.items.owners),
                "item": self.data.items.take(self.items.values),
                "rank": self._ranks(),
                "score": self.scores,
                "label": self.data.item_labels.gather(self.items.values),
            }
        )
        if not self.reasons:
            return table.with_columns(reasons=pl.lit([], REASONS))
        # Polars builds nested values many times faster from JSON than from Python objects.
        texts = pl.Series(map(json.dumps, self._plain_reasons()), dtype=pl.String)
        return table.with_columns(reasons=texts.str.json_decode(REASONS))

    def to_dicts(self) -> list[dict[str, Any]]:
        users, labels, items = self.users.to_list(), self.data.item_labels, self.items.values
        columns = {
            "user": [users[owner] for owner in self.items.owners.tolist()],
            "item": self.data.items.each(items),
            "rank": self._ranks().tolist(),
            "score": self.scores.tolist(),
            "label": [labels[item] for item in items.tolist()],
            "reasons": self._plain_reasons() or [[] for _ in items],
        }
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def _ranks(self) -> Int64:
        return np.arange(len(self.scores)) - self.items.offsets[self.items.owners] + 1

    def _plain_reasons(self) -> list[list[dict[str, Any]]]:
        return [[reason.to_dict() for reason in own] for own in self.reasons]
