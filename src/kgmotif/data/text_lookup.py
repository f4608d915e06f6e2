"""Looking up a few of very many texts, without making a Python string of each."""

from collections.abc import Callable
from typing import Any
from unicodedata import normalize

import numpy as np
import polars as pl

from kgmotif.arrays import Int64, Ragged, UInt64, offsets_of, spans

_LOW_HALF = np.uint64(0xFFFFFFFF)


class TextsByPlace(dict[int, str]):
    """The texts of a series, by their places. Each is fetched when it is first asked for."""

    def __init__(self, texts: pl.Series) -> None:
        self._texts = texts

    def __missing__(self, place: int) -> str:
        text: str = self._texts[int(place)]
        self[place] = text
        return text


class PlacesByText:
    """Finds where a series has some texts, by their sorted hashes.

    >>> PlacesByText(pl.Series(["a", "b", "a"])).find(["a", "c"]).lengths
    array([2, 0])
    """

    def __init__(self, texts: pl.Series) -> None:
        self._texts = texts
        # The high half of each key is a hash, and the low half a place.
        self._keys = _hashes(texts) | np.arange(len(texts), dtype=np.uint64)
        self._keys.sort()

    def find(self, wanted: list[str]) -> Ragged:
        """A row of ascending places for each of the wanted texts."""
        hashes = _hashes(pl.Series(wanted, dtype=pl.String))
        starts: Int64 = np.searchsorted(self._keys, hashes)
        lengths = np.searchsorted(self._keys, hashes | _LOW_HALF, "right") - starts
        places = self._keys[spans(starts, lengths)] & _LOW_HALF
        alike = Ragged(offsets_of(lengths), places.astype(np.int32))
        pairs = zip(alike.row_indices.tolist(), alike.values.tolist(), strict=True)
        return alike.keep(
            np.array([self._texts[place] == wanted[row] for row, place in pairs], bool)
        )

    def __reduce__(self) -> tuple[Any, ...]:
        # Another release of Polars may hash otherwise.
        return PlacesByText, (self._texts,)


def folded_name(text: str) -> str:
    """Text without case, or what nobody types on purpose, such as a space that does not break."""
    return (text if text.isascii() else normalize("NFKC", text)).strip().casefold()


def folded_each(texts: pl.Series, fold: Callable[[str], str]) -> pl.Series:
    """Each text folded by a function that only puts plain ASCII into lower case."""
    others = texts.str.contains(r"[^ -~]").arg_true()
    folded = pl.Series([fold(text) for text in texts.gather(others)], dtype=pl.String)
    return texts.str.to_lowercase().scatter(others, folded)


def _hashes(texts: pl.Series) -> UInt64:
    return np.asarray(texts.hash().to_numpy() & ~_LOW_HALF)
