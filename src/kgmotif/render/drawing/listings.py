"""A report's lists of units, stored compactly.

Each unit's name is stored once, and a list is a row of bits, one for each name. Equal lists share a
row, and the rows are compressed. So a list costs at most about a sixth of a byte for each unit.
"""

import json
import zlib
from base64 import b64encode
from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from kgmotif.arrays import Indices
from kgmotif.text import printable

Names = Callable[[Indices], pl.Series]
"""Gives the names of some units."""


class ListingStore:
    """The lists of one page.

    Attributes:
        names: The names of the units that are in any list, in alphabetical order.
    """

    def __init__(self, lists: Sequence[Indices], names_of: Names) -> None:
        is_listed = np.zeros(max((each.max(initial=0) for each in lists), default=0) + 1, np.bool_)
        for members in lists:
            is_listed[members] = True
        listed = np.flatnonzero(is_listed)
        table = pl.DataFrame({"unit": listed, "name": names_of(listed)})
        # Numbers count by their value, so that "d9" comes before "d10".
        padded = pl.col("name").str.to_lowercase().str.replace_all(r"\d+", "00000000${0}")
        table = table.sort(padded.str.replace_all(r"0*(\d{9})", "${1}"), "name", "unit")
        self.names = [printable(name) for name in table["name"]]
        self._places = np.zeros(len(is_listed), np.int64)
        self._places[table["unit"].to_numpy()] = np.arange(len(table))
        self._rows: dict[bytes, int] = {}

    def add(self, members: Indices, n_first: int) -> tuple[int, list[str]]:
        """Store a list. Returns its row, and its first few names."""
        bits = np.zeros(len(self.names), np.bool_)
        bits[self._places[members]] = True
        row = self._rows.setdefault(np.packbits(bits, bitorder="little").tobytes(), len(self._rows))
        return row, [self.names[place] for place in np.flatnonzero(bits)[:n_first]]

    def to_json(self) -> str:
        """The names and the rows, as JSON that is safe within a `<script>` element."""
        rows = b64encode(zlib.compress(b"".join(self._rows))).decode()
        whole = {"names": self.names, "rows": rows}
        return json.dumps(whole, ensure_ascii=False, separators=(",", ":")).replace("<", r"\u003c")
