"""The one mapping between callers' ids, which are text, and inner indices."""

from collections.abc import Iterable
from decimal import Decimal
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
import polars as pl

from kgmotif.appending import appended
from kgmotif.arrays import Indices, Int32, Ragged
from kgmotif.data.spellings import folded
from kgmotif.data.text_lookup import PlacesByText, TextsByPlace
from kgmotif.errors import UnknownIdError, listed, near_matches

Id = str | int

_NEAR_MATCH_POOL = 20_000
# A dictionary is the quickest to ask, but one of millions takes seconds and gigabytes to make.
_MOST_IN_A_DICTIONARY = 200_000
# To look for one id in so many, or fewer, is quicker than to join with all.
_FEW_ONE_IN = 32


def as_text(column: pl.Series) -> pl.Series:
    """A column of ids as text. Whole floats and decimals lose their ".0", as they are integers."""
    if isinstance(column.dtype, pl.Decimal) and column.dtype.scale:
        return column.cast(pl.String).str.strip_chars_end("0").str.strip_suffix(".")
    if column.dtype.is_float():
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return column.cast(pl.String)


def id_text(value: Id) -> str:
    """One id as text, by the rule of `as_text`."""
    if type(value) is str:
        return value
    if isinstance(value, Decimal):
        text = format(value, "f")
        return text.rstrip("0").removesuffix(".") if "." in text else text
    return str(value).removesuffix(".0") if isinstance(value, float | np.floating) else str(value)


def several(ids: Any) -> list[Id]:
    """One id or many, as a list."""
    return [ids] if isinstance(ids, str) or not isinstance(ids, Iterable) else list(ids)


def id_order(text: pl.Series) -> pl.Series:
    """The places that sort ids: numbers first, with 9 before 10, and then the others as text."""
    is_number = text.str.contains("^[0-9]+$")
    numbers = is_number.arg_true()
    others = (~is_number).arg_true()
    # Apart, since one sort by two keys is several times slower on long ids.
    digits = text.gather(numbers).to_frame("id")
    by_size = digits.select(pl.arg_sort_by(pl.col("id").str.len_bytes(), "id")).to_series()
    return pl.concat([numbers.gather(by_size), others.gather(text.gather(others).arg_sort())])


class Ids:
    """Distinct ids; an id's position is its index."""

    def __init__(self, text: pl.Series) -> None:
        self.text = text

    @classmethod
    def sorted(cls, *columns: pl.Series) -> "Ids":
        """The distinct values, in an order that row order cannot change."""
        text = pl.concat([column.unique() for column in columns]).unique().drop_nulls()
        return cls(text.gather(id_order(text)).alias("id"))

    def __len__(self) -> int:
        return len(self.text)

    def __getitem__(self, index: int) -> str:
        return str(self.text[int(index)])

    def take(self, indices: Indices) -> pl.Series:
        """The id at each index."""
        return self.text.gather(indices)

    def each(self, indices: Indices) -> tuple[str, ...]:
        """Like `take`, and quicker for a few ids."""
        return tuple(map(self.by_index.__getitem__, indices.tolist()))

    def find(self, text: pl.Series) -> Int32:
        """The index of each id, or -1."""
        if len(text) * _FEW_ONE_IN <= len(self):
            return self._find_texts(text.to_list())
        numbered = self.text.to_frame("id").with_row_index("index")
        found = text.to_frame("id").join(numbered, on="id", how="left", maintain_order="left")
        return found["index"].cast(pl.Int32).fill_null(-1).to_numpy(writable=True)

    def find_each(self, ids: Iterable[Id]) -> Int32:
        """Like `find`, and quicker for a few ids."""
        if isinstance(ids, pl.Series) and ids.dtype == pl.String:
            return self.find(ids)
        return self._find_texts([id_text(value) for value in ids])

    def find_twins(self, ids: Iterable[Id]) -> Int32:
        """Like `find_each`, and an id that is here in just one other spelling is found too."""
        ids = ids if isinstance(ids, pl.Series) else list(ids)
        indices = self.find_each(ids)
        if others := np.flatnonzero(indices < 0).tolist():
            forms = folded(pl.Series([id_text(ids[place]) for place in others]))
            indices[others] = _only_values(self._twins_of(forms))
        return indices

    def require(self, kind: str, ids: Id | Iterable[Id]) -> Int32:
        """The index of each id; all must be known."""
        ids = several(ids)
        indices = self.find_twins(ids)
        if (indices < 0).any():
            raise self.unknown(kind, ids[int(indices.argmin())])
        return indices

    def followed_by(self, others: pl.Series) -> "Ids":
        """These ids and then some new ones. What was built to find these is not built again."""
        return _GrownIds(self, Ids(others)) if len(others) else self

    @cached_property
    def by_index(self) -> TextsByPlace:
        """Each id, for those who ask for one at a time."""
        return TextsByPlace(self.text)

    def _find_texts(self, texts: list[str]) -> Int32:
        if len(self) <= _MOST_IN_A_DICTIONARY or not texts:
            return np.array([self._indices.get(text, -1) for text in texts], np.int32)
        return _only_values(self._places.find(texts))

    def _twins_of(self, forms: pl.Series) -> Ragged:
        """The indices of all the spellings of each `folded` form."""
        return self._places_of_forms.find(forms.to_list())

    @cached_property
    def _indices(self) -> dict[str, int]:
        return dict(zip(self.text.to_list(), range(len(self)), strict=True))

    @cached_property
    def _places(self) -> PlacesByText:
        return PlacesByText(self.text)

    @cached_property
    def _places_of_forms(self) -> PlacesByText:
        return PlacesByText(folded(self.text))

    def unknown(self, kind: str, value: Id, labels: pl.Series | None = None) -> UnknownIdError:
        """The error for an id that is not here, naming ids and labels like it."""
        wanted = id_text(value)
        table = pl.DataFrame({"id": self.text, "label": self.text if labels is None else labels})
        in_label = pl.col("label").str.to_lowercase().str.contains(wanted.lower(), literal=True)
        named = table.filter(in_label, pl.col("label") != pl.col("id"))
        near = named.sort(pl.col("label").str.len_chars(), "id")["id"].head(3).to_list()
        if wanted.isdigit() or not near:
            # difflib is slow, so it sees only the ids that share the most letters.
            shared = pl.col("id").str.extract_many(list(set(wanted)) or [" "]).list.n_unique()
            pool = table.top_k(_NEAR_MATCH_POOL, by=[shared, "id"])["id"]
            near = near_matches(wanted, pool)
        label_of = dict(table.filter(pl.col("id").is_in(near)).iter_rows())
        shown = [_with_label(id_, label_of[id_]) for id_ in near]
        hint = f"Did you mean {listed(shown, 'or')}?"
        if not shown:
            hint = f"Ids here look like {listed(map(repr, self.text.head(3)))}."
        return UnknownIdError(f"Unknown {kind} {wanted!r}. {hint}", kind=kind)


class _GrownIds(Ids):
    """Many ids that have been looked up before, followed by a few that came later."""

    def __init__(self, first: Ids, later: Ids) -> None:
        super().__init__(appended(first.text, later.text))
        self._first = first
        self._later = later

    def followed_by(self, others: pl.Series) -> Ids:
        return self._first.followed_by(pl.concat([self._later.text, others], rechunk=True))

    def _find_texts(self, texts: list[str]) -> Int32:
        indices = self._later._find_texts(texts)
        is_later = indices >= 0
        indices[is_later] += len(self._first)
        indices[~is_later] = self._first._find_texts(list(compress(texts, ~is_later)))
        return indices

    def _twins_of(self, forms: pl.Series) -> Ragged:
        offsets, later = self._later._twins_of(forms)
        return self._first._twins_of(forms).beside(Ragged(offsets, later + len(self._first)))


def _only_values(rows: Ragged) -> Int32:
    """The value of each row that has just one, and -1 for the others."""
    values = np.full(rows.n_rows, -1, np.int32)
    is_single = rows.lengths == 1
    values[is_single] = rows.values[rows.offsets[:-1][is_single]]
    return values


def _with_label(id_: str, label: str) -> str:
    return repr(id_) if label == id_ else f"{id_!r} ({label})"
