"""Some people's recommendations, as a table or as plain values."""

from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from pydantic_core import to_json

from kgmotif.arrays import Float64, Int64, Rows, offsets_of
from kgmotif.data.dataset import Dataset
from kgmotif.models.reasons import Reason
from kgmotif.models.requests import People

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
_REASON = pl.Struct(
    {
        "kind": pl.String,
        "text": pl.String,
        "contribution": pl.Float64,
        "evidence": pl.List(pl.String),
        "pattern": _PATTERN,
    }
)
REASONS = pl.List(_REASON)


class Lists(NamedTuple):
    """`scores` is parallel to `items.values`. So is `reasons`, or it is empty."""

    data: Dataset
    people: People
    items: Rows
    scores: Float64
    reasons: list[list[Reason]]

    def to_frame(self) -> pl.DataFrame:
        return pl.select(
            user=self.people.ids.gather(self.items.owners),
            item=self.data.items.take(self.items.values),
            rank=pl.Series(self._ranks()),
            score=pl.Series(self.scores),
            label=self.data.item_labels.gather(self.items.values),
        ).with_columns(reasons=self._reasons_column() if self.reasons else pl.lit([], REASONS))

    def to_dicts(self) -> list[dict[str, Any]]:
        users, labels, items = self.people.ids.to_list(), self.data.item_labels, self.items.values
        plain = [[reason.to_dict() for reason in own] for own in self.reasons]
        columns = {
            "user": [users[owner] for owner in self.items.owners.tolist()],
            "item": self.data.items.each(items),
            "rank": self._ranks().tolist(),
            "score": self.scores.tolist(),
            "label": [labels[item] for item in items.tolist()],
            "reasons": plain or [[] for _ in items],
        }
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def _ranks(self) -> Int64:
        return np.arange(len(self.scores)) - self.items.offsets[self.items.owners] + 1

    def _reasons_column(self) -> pl.Series:
        # A user's pattern is one reason for several of their items, and is converted once.
        flat = list(chain.from_iterable(self.reasons))
        addresses = np.fromiter(map(id, flat), np.int64, len(flat))
        _, firsts, rows = np.unique(addresses, return_index=True, return_inverse=True)
        # Polars builds nested values many times faster from JSON than from Python objects.
        text = to_json(flat[first].to_dict() for first in firsts.tolist())
        reasons = pl.read_json(text, schema=pl.Schema(_REASON.to_schema())).to_struct().gather(rows)
        lengths = np.fromiter(map(len, self.reasons), np.int64, len(self.reasons))
        places = pl.DataFrame({"start": offsets_of(lengths)[:-1], "length": lengths})
        return places.select(pl.lit(reasons).implode().list.slice("start", "length")).to_series()
