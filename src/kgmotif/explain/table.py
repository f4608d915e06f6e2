"""The reasons of many items, in columns, and the forms in which callers get them."""

from collections.abc import Sequence
from itertools import chain, pairwise
from math import isnan
from typing import NamedTuple, TypeVar, get_args

import numpy as np
import polars as pl
from pydantic_core import to_json

from kgmotif.arrays import Bool, Float64, Indices, Int8, Int64, Ragged, offsets_of
from kgmotif.data.ids import Ids
from kgmotif.explain.results import Reason
from kgmotif.features.profile import CountedPattern, UserPattern
from kgmotif.models.contributions import Statement
from kgmotif.patterns.pattern import Pattern, shape_dict
from kgmotif.schemas import (
    PartsDict,
    PatternDict,
    ReasonDict,
    ReasonKind,
    ShapeDict,
    polars_schema,
)

KINDS: tuple[ReasonKind, ...] = get_args(ReasonKind)
"""The kinds of reasons. A table holds their places here."""

_KIND_NAMES = pl.Series(KINDS)
_SHAPE_SCHEMA = polars_schema(ShapeDict)
_PATTERN_SCHEMA = polars_schema(PatternDict)

Value = TypeVar("Value")


class ReasonTable(NamedTuple):
    """A row for each reason. `Reason` says what the columns mean.

    Attributes:
        rows: Which of the listed items each is a reason for. To be read, a table is sorted by it.
        kinds: Places in `KINDS`.
        evidence: Indices of items.
        matches: The `match` of the reason's `parts`, or NaN if it has none.
    """

    rows: Int64
    kinds: Int8
    texts: list[str]
    contributions: Float64
    evidence: Ragged
    patterns: Sequence[CountedPattern | UserPattern | None]
    in_common: Sequence[Pattern | None]
    matches: Float64

    @staticmethod
    def of(kind: ReasonKind, rows: Int64, texts: list[str], values: Float64) -> "ReasonTable":
        """Reasons of one kind that have nothing but a text and a contribution."""
        size = len(rows)
        kinds = np.full(size, KINDS.index(kind), np.int8)
        no_evidence = Ragged(np.zeros(size + 1, np.int64), np.empty(0, np.int32))
        nothing = [None] * size
        no_parts = np.full(size, np.nan)
        return ReasonTable(rows, kinds, texts, values, no_evidence, nothing, nothing, no_parts)

    @staticmethod
    def of_statements(
        rows: Int64, statements: Sequence[Statement], values: Float64, ids: Ids
    ) -> "ReasonTable":
        """Contributions with the words that their model gave them. `ids` are the items'."""
        table = ReasonTable.of("prior", rows, [each.text for each in statements], values)
        if cited := [item for each in statements for item in each.evidence]:
            offsets = offsets_of(np.array([len(each.evidence) for each in statements]))
            table = table._replace(evidence=Ragged(offsets, ids.require("item", cited)))
        return table._replace(
            kinds=np.array([KINDS.index(each.kind) for each in statements], np.int8),
            patterns=[each.pattern for each in statements],
        )

    @staticmethod
    def stack(tables: "Sequence[ReasonTable]") -> "ReasonTable":
        """The reasons of one table or more, in order."""
        if len(tables) == 1:
            return tables[0]
        return ReasonTable(
            np.concatenate([table.rows for table in tables]),
            np.concatenate([table.kinds for table in tables]),
            list(chain.from_iterable(table.texts for table in tables)),
            np.concatenate([table.contributions for table in tables]),
            Ragged.stack([table.evidence for table in tables]),
            list(chain.from_iterable(table.patterns for table in tables)),
            list(chain.from_iterable(table.in_common for table in tables)),
            np.concatenate([table.matches for table in tables]),
        )

    def take(self, reasons: Indices) -> "ReasonTable":
        """These reasons, in this order."""
        places = reasons.tolist()
        return ReasonTable(
            self.rows[reasons],
            self.kinds[reasons],
            [self.texts[place] for place in places],
            self.contributions[reasons],
            self.evidence.take(reasons),
            [self.patterns[place] for place in places],
            [self.in_common[place] for place in places],
            self.matches[reasons],
        )

    def to_reasons(self, ids: Ids) -> list[Reason]:
        """All the reasons as objects. `ids` are the items'."""
        reasons = []
        for place, value in enumerate(self.contributions.tolist()):
            evidence = ids.each(self.evidence.row(place))
            pattern = self.patterns[place]
            if isinstance(pattern, CountedPattern):
                pattern = pattern.with_items(evidence, value)
            match = float(self.matches[place])
            parts = None if isnan(match) else _parts(match, value)
            kind = KINDS[self.kinds[place]]
            text = self.texts[place]
            in_common = self.in_common[place]
            reasons.append(Reason(kind, text, value, evidence, pattern, in_common, parts))
        return reasons

    def to_dicts(self, ids: Ids, n_rows: int) -> list[list[ReasonDict]]:
        """For each listed item, its reasons as `Reason.to_dict` gives them."""
        reasons = []
        for kind, text, value, evidence, pattern, match in zip(
            self.kinds.tolist(),
            self.texts,
            self.contributions.tolist(),
            _split(list(ids.each(self.evidence.values)), self.evidence.offsets),
            self.patterns,
            self.matches.tolist(),
            strict=True,
        ):
            reason: ReasonDict = {
                "kind": KINDS[kind],
                "text": text,
                "contribution": value,
                "evidence": evidence,
            }
            if pattern:
                reason["pattern"] = pattern.to_dict()
            if not isnan(match):
                reason["parts"] = _parts(match, value)
            reasons.append(reason)
        return _split(reasons, self._offsets(n_rows))

    def to_series(self, ids: Ids, n_rows: int) -> pl.Series:
        """The lists of `to_dicts` as a column, with nulls for the fields that those leave out."""
        has_parts = ~np.isnan(self.matches)
        matches = self.matches[has_parts]
        parts = {"match": matches, "history": self.contributions[has_parts] - matches}
        columns = {
            "kind": _KIND_NAMES.gather(self.kinds),
            "text": pl.Series(self.texts, dtype=pl.String),
            "contribution": self.contributions,
            "evidence": _as_lists(ids.take(self.evidence.values), self.evidence.offsets),
            "pattern": _patterns_column(self.patterns),
            "parts": _among_nulls(pl.DataFrame(parts), has_parts),
        }
        return _as_lists(pl.DataFrame(columns).to_struct(), self._offsets(n_rows))

    def _offsets(self, n_rows: int) -> Int64:
        return np.searchsorted(self.rows, np.arange(n_rows + 1))


def _parts(match: float, contribution: float) -> PartsDict:
    return {"match": match, "history": contribution - match}


def _split(values: list[Value], offsets: Int64) -> list[list[Value]]:
    return [values[start:end] for start, end in pairwise(offsets.tolist())]


def _as_lists(values: pl.Series, offsets: Int64) -> pl.Series:
    """Like `_split`, for a column."""
    lengths = np.diff(offsets)
    table = pl.DataFrame({"row": np.arange(len(lengths)).repeat(lengths), "values": values})
    lists = table.set_sorted("row").group_by("row", maintain_order=True).all()["values"]
    if len(lists) == len(lengths):
        return lists
    # The rows that have no values all take an empty list from the end.
    lists = lists.append(values.clear().implode())
    return lists.gather(np.where(lengths, np.cumsum(lengths > 0), len(lists)) - 1)


def _among_nulls(table: pl.DataFrame, is_given: Bool) -> pl.Series:
    """A column of structs, with the table's rows where `is_given` holds and nulls elsewhere."""
    rows = pl.Series(np.cumsum(is_given) - 1).scatter(np.flatnonzero(~is_given), None)
    return table.to_struct().gather(rows)


def _patterns_column(patterns: Sequence[CountedPattern | UserPattern | None]) -> pl.Series:
    """The patterns as structs. What does not depend on the user is converted once for each."""
    given = [pattern for pattern in patterns if pattern]
    keys = [id(pattern.general) for pattern in given]
    distinct = dict(zip(keys, given, strict=True))
    places = {key: place for place, key in enumerate(distinct)}
    # Polars builds nested values many times faster from JSON than from Python objects.
    text = to_json([shape_dict(pattern.general) for pattern in distinct.values()])
    table = pl.read_json(text, schema=_SHAPE_SCHEMA)[np.array([places[key] for key in keys], int)]
    counted: dict[str, Sequence[object]] = {
        "text": [pattern.text for pattern in given],
        "count": [pattern.count for pattern in given],
        "support": [pattern.support for pattern in given],
        "catalogue_share": [pattern.catalogue_share for pattern in given],
    }
    columns = {name: pl.Series(counted[name], dtype=_PATTERN_SCHEMA[name]) for name in counted}
    columns |= table.to_dict()
    is_given = np.array([pattern is not None for pattern in patterns], np.bool_)
    return _among_nulls(pl.DataFrame({name: columns[name] for name in _PATTERN_SCHEMA}), is_given)
