"""Tells whether a column holds the types of events, and which type each of its cells is."""

import logging
from collections.abc import Mapping

import polars as pl

from kgmotif.data.event_types import EventType
from kgmotif.errors import InputError, quoted
from kgmotif.io.events.columns import VAGUE_TYPES
from kgmotif.io.events.placeholders import NOTHING
from kgmotif.io.events.type_spellings import LOANS, TYPE_NAMES, known_types, plain_spelling
from kgmotif.io.tables.column_matching import plain_header
from kgmotif.io.tables.table import Table
from kgmotif.text import count_of

TypeMeaning = dict[str, EventType | None]
"""The type that each cell stands for, or None if its rows are ignored. Other cells have no type."""

_MOST_TYPES = 200
_MOST_NAMED = 8
# Among the names of concerts, one may be "Love".
_FEW = 0.05

log = logging.getLogger(__name__)


def type_meaning(table: Table, cells: pl.LazyFrame) -> TypeMeaning:
    """What the cells of a table's event column mean. `cells` has all the table's rows, as text.

    Raises:
        InputError: The column has types, and one of them is not known.
    """
    stated = table.layout.event_types
    if "event" not in table.headers:
        if stated:
            raise InputError(f"{table.origin} has no column of types. Name it with --event-column.")
        return {}
    header = table.headers["event"]
    cells = cells.filter(~pl.col("event").str.contains(f"^({NOTHING})$"))
    tally = cells.group_by("event").len().sort("len", "event", descending=[True, False])
    rows: dict[str, int] = dict(tally.head(_MOST_TYPES).collect(engine="streaming").iter_rows())
    types = known_types(list(rows), stated)
    unknown = [cell for cell in rows if cell not in types]
    is_named = bool(stated) or "event" in table.layout.columns
    if unknown and not is_named and _is_something_else(header, cells, rows, types):
        log.info(
            f"{table.origin}: {header!r} has {quoted(unknown[:3])}, so it is not read as the types "
            "of events. If it has those, name it with --event-column."
        )
        return {}
    if unknown:
        raise _unknown_types(table, unknown)
    if len(rows) == _MOST_TYPES:
        raise InputError(f"{table.origin}: {header!r} has {_MOST_TYPES} types of events or more.")
    types |= dict.fromkeys(_ends_of_loans(types, stated or {}))
    if ignored := [cell for cell, meant in types.items() if meant is None]:
        n_rows = count_of(sum(rows[cell] for cell in ignored), "row")
        log.info(f"{table.origin}: skipped {n_rows} whose {header!r} is {quoted(ignored, 'or')}.")
    return types


def _is_something_else(
    header: str, cells: pl.LazyFrame, rows: dict[str, int], types: TypeMeaning
) -> bool:
    """Whether a column with unknown cells plainly has ids, or the types of the items."""
    if plain_header(header) in VAGUE_TYPES:
        # A watch and a play are kinds of items too.
        return set(types.values()) <= {EventType.CHOICE} or _describes_items(cells)
    if sum(rows[cell] for cell in types) > _FEW * sum(rows.values()):
        return False
    are_unique = len(rows) > len(EventType) and max(rows.values()) == 1
    return len(rows) == _MOST_TYPES or are_unique or _describes_items(cells)


def _describes_items(cells: pl.LazyFrame) -> bool:
    """Whether items differ in the column, and each has the same cell in all its several rows."""
    pairs = cells.group_by("item", "event").len().collect(engine="streaming")
    of_repeated_items = pairs["event"].filter(pairs["len"] > 1)
    return of_repeated_items.n_unique() > 1 and pairs["item"].is_unique().all()


def _ends_of_loans(types: TypeMeaning, stated: Mapping[str, str]) -> list[str]:
    """The cells that say "return" where things are lent and not sold, which undoes nothing."""
    are_lent = any(plain_spelling(cell) in LOANS.split(", ") for cell in types)
    if not are_lent or EventType.PURCHASE in types.values():
        return []
    own = {plain_spelling(str(name)) for name in stated}
    return [cell for cell in types if plain_spelling(cell) in {"return", "returned"} - own]


def _unknown_types(table: Table, unknown: list[str]) -> InputError:
    header = table.headers["event"]
    more = f", and {len(unknown) - _MOST_NAMED} more" if len(unknown) > _MOST_NAMED else ""
    return InputError(
        f"{table.origin}: {header!r} has {count_of(len(unknown), 'unknown type')} of event: "
        f"{quoted(unknown[:_MOST_NAMED])}{more}. Say what each is, as by "
        f"--event-type {f'{unknown[0]}=ignore'!r} (event_types in a description or a TableSource). "
        f"It can be {quoted(TYPE_NAMES, 'or')}. If the column has no types, give --event-column ''."
    )
