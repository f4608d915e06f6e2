"""Finds a table's header row, and the columns that are wanted in it."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

Names = Sequence[str | Sequence[str]]
"""The headers that may name a column. The first is preferred, and each nested group is a fallback
for all before it."""

Wanted = Mapping[str, Names]

Cells = Sequence[str | None]

SEARCHED_ROWS = 30
_REPEAT = "_duplicated_"


def plain_header(header: str) -> str:
    """
    >>> plain_header("User_ID"), plain_header("Rating (1-5)")
    ('userid', 'rating')
    """
    return re.sub(r"(?<=\w)\s*\([^(]*\)|[\W_]", "", header.casefold())


def matching(names: Names, headers: Iterable[str]) -> list[str]:
    """The headers that fit best. More than one is an ambiguity.

    >>> matching(["item", "movie id", ["movie"]], ["Movie", "movieId"])
    ['movieId']
    """
    plain = {header: plain_header(written(header)) for header in headers}
    own = [name for name in names if isinstance(name, str)]
    for group in (own[:1], own[1:], *(name for name in names if not isinstance(name, str))):
        accepted = set(map(plain_header, group))
        if found := [header for header in plain if plain[header] in accepted]:
            # A name that was given exactly tells "Price (USD)" from "Price (EUR)".
            exact = [header for header in found if written(header) in own[:1]]
            return exact or found
    return []


def n_named(required: Wanted, cells: Cells) -> int:
    headers = [cell for cell in cells if cell]
    return sum(bool(matching(names, headers)) for names in required.values())


def header_row(rows: Sequence[Cells], required: Wanted) -> int:
    """The first row that names the most required columns, and is wider than a title would be."""
    widths = [sum(bool(cell and cell.strip()) for cell in row) for row in rows]
    usual = max(Counter(filter(None, widths)).items(), key=lambda each: each[::-1], default=(0, 0))
    return max(
        range(len(rows)), key=lambda n: (n_named(required, rows[n]), widths[n] * 2 > usual[0])
    )


def distinct(headers: Cells) -> list[str]:
    """Names for a data frame's columns, with repeats marked as Polars marks them."""
    seen: Counter[str] = Counter()
    names = []
    for header in ((cell or "").strip() for cell in headers):
        names.append(f"{header}{_REPEAT}{seen[header] - 1}" if seen[header] else header)
        seen[header] += 1
    return names


def written(header: str) -> str:
    """A column's name as its file has it."""
    return header.split(_REPEAT)[0]
