"""Finds a table's header row, and the columns that are wanted in it."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from statistics import multimode

Names = Sequence[str | Sequence[str]]
"""The headers that may name a column. The first is preferred, and each nested group is a fallback
for all before it. Messages use the first, which stands later in the order if a group has it too."""

Wanted = Mapping[str, Names]

Cells = Sequence[str | None]

SEARCHED_ROWS = 30
_REPEAT = "_duplicated_"


def plain_header(header: str) -> str:
    """A header without its case, punctuation and remarks in brackets.

    >>> plain_header("User_ID"), plain_header("Rating (1-5)"), plain_header("Customer #")
    ('userid', 'rating', 'customerno')
    """
    worded = re.sub(r"(?<=\w)\s*#$", "no", header.casefold())
    return re.sub(r"(?<=\w)\s*\([^(]*\)|[\W_]", "", worded)


def matching(names: Names, headers: Iterable[str]) -> list[str]:
    """The headers that fit best. More than one is an ambiguity.

    >>> matching(["item", "movie id", ["movie"]], ["Movie", "movieId"])
    ['movieId']
    """
    plain = {header: plain_header(written(header)) for header in headers}
    for accepted in _by_preference(names):
        if found := [header for header in plain if plain[header] in accepted]:
            # A name that was given exactly tells "Price (USD)" from "Price (EUR)".
            return [header for header in found if written(header) == names[0]] or found
    return []


def _by_preference(names: Names) -> list[set[str]]:
    own = [name for name in names if isinstance(name, str)]
    groups = (own[:1], own[1:], *(name for name in names if not isinstance(name, str)))
    first, *later = (set(map(plain_header, group)) for group in groups)
    return [first.difference(*later[1:]), *later]


def header_row(rows: Sequence[Cells], required: Wanted) -> tuple[int, int]:
    """The header's place among the rows, and how many required columns it names.

    It is the first row that names the most, and is wider than a title would be.
    """
    accepted = [set.union(*_by_preference(names)) for names in required.values()]
    filled = [[cell for cell in row if cell and cell.strip()] for row in rows]
    usual_width = max(multimode(len(row) for row in filled if row), default=0)

    def fit(place: int) -> tuple[int, bool]:
        headers = set(map(plain_header, filled[place]))
        n_named = sum(not headers.isdisjoint(names) for names in accepted)
        return n_named, len(filled[place]) * 2 > usual_width

    place = max(range(len(rows)), key=fit)
    return place, fit(place)[0]


def distinct(headers: Cells, *taken: str) -> list[str]:
    """Names for a data frame's columns, with repeats marked as Polars marks them."""
    seen = Counter(taken)
    names = []
    # Polars takes a name that starts with ^ for a pattern.
    for header in (written(cell or "").strip().lstrip("^") for cell in headers):
        names.append(f"{header}{_REPEAT}{seen[header] - 1}" if seen[header] else header)
        seen[header] += 1
    return names


def written(header: str) -> str:
    """A column's name as its file has it."""
    return header.split(_REPEAT)[0]
