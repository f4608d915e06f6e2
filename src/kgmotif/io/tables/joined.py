"""Finds the headers in the middle of files that were joined end to end."""

import re
from collections.abc import Sequence
from itertools import zip_longest

import polars as pl

from kgmotif.io.tables.column_matching import Cells, Names, Wanted, plain_header, written

_SEPARATOR = r"[,;|\t]|::"
_FILLER = "[[:punct:] ]*"
# The first may be one that only the later file has.
_COLUMNS_SEARCHED = 2


class Header:
    """A table's first header, by which the later ones are known."""

    def __init__(self, columns: Sequence[str], required: Wanted, is_given: bool) -> None:
        """`is_given` says that the names come from the user, in place of any in the file."""
        self._columns = [written(column) for column in columns]
        self._words = _plain(self._columns)
        self._is_given = is_given
        self._roles = list(map(_accepted, required.values()))

    def later_ones(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The rows that are headers. The first column holds their lines."""
        known = set(self._words).union(*self._roles)
        names = [_FILLER.join(word) for word in sorted(known) if not word.isdigit() and word]
        if not names or rows.is_empty():
            return rows.clear()
        start = rf"(?i)^{_FILLER}(?:{'|'.join(names)}){_FILLER}(?:$|\(|{_SEPARATOR})"
        searched = [rows[name] for name in rows.columns[1 : 1 + _COLUMNS_SEARCHED]]
        is_likely = [cells.str.contains(start) for cells in searched]
        if len(searched) > 1 and (is_alone := searched[1].fill_null("") == "").any():
            # A header with another separator is all in the first cell.
            is_likely.append(is_alone & searched[0].str.contains(_SEPARATOR))
        likely = rows.filter(pl.any_horizontal(is_likely))
        is_header = [self.is_header(row[1:]) for row in likely.iter_rows()]
        return likely.filter(pl.Series(is_header, dtype=pl.Boolean))

    def is_header(self, cells: Cells) -> bool:
        """Whether a row names the same columns, or at least the required ones."""
        filled = [cell for cell in cells if cell]
        if len(filled) == 1 < len(self._words):
            filled = re.split(_SEPARATOR, filled[0])
        if self._has_names_of(filled):
            return True
        words = set(_plain(filled))
        if len(words) < 2 or any(map(str.isdigit, words)):
            return False
        if len(self._roles) > 1:
            return all(words & names for names in self._roles)
        return len(self._words) > 1 and (words < set(self._words) or words > set(self._words))

    def _has_names_of(self, cells: Cells) -> bool:
        """Whether the cells are the header's names, in any order."""
        return sorted(_plain(cells)) == sorted(self._words)

    def is_changed_by(self, cells: Cells) -> bool:
        """Whether the rows below this later header have other columns, or in another order."""
        if self._is_given and not self._has_names_of(cells):
            return False
        pairs = zip_longest(cells, self._columns)
        return any(plain_header(cell or "") != plain_header(name or "") for cell, name in pairs)


def _accepted(names: Names) -> set[str]:
    """The plain forms of the accepted headers, but no single letter: `s,p,o` may be a fact."""
    groups = ([name] if isinstance(name, str) else name for name in names)
    return {plain_header(name) for group in groups for name in group if len(name) > 1}


def _plain(cells: Cells) -> list[str]:
    return [word for cell in cells if (word := plain_header(cell or ""))]
