"""The ids of orders: their codes, and whether a column holds them."""

import logging
import re
import zlib
from typing import Literal

import polars as pl

from kgmotif.data.ids import Id, id_text
from kgmotif.data.interactions import EARLIEST_DATE
from kgmotif.data.orders import NO_ORDER
from kgmotif.data.spellings import without_point_zero
from kgmotif.io.events.columns import VAGUE_ORDERS
from kgmotif.io.events.placeholders import NOTHING
from kgmotif.io.tables.column_matching import plain_header
from kgmotif.io.tables.table import Table

OrderMeaning = Literal["none", "ids", "places"]
"""What the order column holds. "places" are ids that also tell the orders' sequence in time."""

_KEPT_NUMBERS = 2**30
_LONGEST_NUMBER = 18
_WHOLE = rf"^[0-9]{{1,{_LONGEST_NUMBER}}}(\.0+)?$"
_MOST = 0.9

log = logging.getLogger(__name__)


def order_code(order: Id) -> int:
    """The code of an order, as `Interactions.orders` holds it. Files hold it, so it never changes.

    Args:
        order: The order's id. `17`, `"17"` and `"17.0"` are the same.

    Returns:
        A positive 32-bit number, or `NO_ORDER` for a blank or a placeholder such as `NULL`. Whole
        numbers below 2**30 keep their sequence, and so, nearly always, do ids such as `INV-7`.

    >>> order_code("17.0"), order_code("INV-8") - order_code("INV-7"), order_code("NULL")
    (18, 1, 0)
    """
    text = id_text(order).strip()
    if not text or re.fullmatch(NOTHING, text):
        return NO_ORDER
    if re.fullmatch(r"[0-9]+\.0+", text):
        text = text.partition(".")[0]
    digits = text[len(text.rstrip("0123456789")) :][-_LONGEST_NUMBER:]
    prefix = text.removesuffix(digits)
    number = int(digits or 0)
    if not prefix and number < _KEPT_NUMBERS:
        return number + 1
    start = zlib.crc32(prefix.encode(errors="replace"))
    return _KEPT_NUMBERS + 1 + (start + number) % (_KEPT_NUMBERS - 1)


def order_codes(ids: pl.Series) -> pl.Series:
    """The `order_code` of each id in a column of text."""
    numbers = _whole_numbers(ids)
    is_kept = (numbers < _KEPT_NUMBERS).fill_null(False)
    others = ids.filter(~is_kept).drop_nulls().unique()
    codes = pl.Series([order_code(each) for each in others], dtype=pl.Int64)
    hashed = ids.replace_strict(others, codes, default=NO_ORDER, return_dtype=pl.Int64)
    return (numbers + 1).zip_with(is_kept, hashed).cast(pl.Int32)


def order_names(codes: pl.Expr) -> pl.Expr:
    """What codes tell of their orders' ids: the id if it was a small number, and else "#CODE"."""
    number = (codes - 1).cast(pl.String)
    name = pl.when(codes <= _KEPT_NUMBERS).then(number).otherwise(pl.format("#{}", codes))
    return pl.when(codes != NO_ORDER).then(name)


def _whole_numbers(ids: pl.Series) -> pl.Series:
    digits = without_point_zero(ids.set(~ids.str.contains(_WHOLE).fill_null(False), None))
    return digits.cast(pl.Int64)


def order_meaning(table: Table, cells: pl.LazyFrame) -> OrderMeaning:
    """What a table's order column holds. `cells` has all the table's rows, as text."""
    if "order" not in table.headers:
        return "none"
    header = table.headers["order"]
    order = pl.col("order")
    cells = cells.filter(~order.str.contains(f"^({NOTHING})$"))
    is_place = order.str.contains(_WHOLE) & (order.cast(pl.Float64, strict=False) < EARLIEST_DATE)
    n_rows, are_numbers = cells.select(pl.len(), is_place.all()).collect(engine="streaming").row(0)
    if not n_rows:
        return "none"
    is_vague = plain_header(header) in VAGUE_ORDERS and "order" not in table.layout.columns
    if is_vague and not _look_like_orders(table, cells, n_rows, are_numbers):
        log.info(
            f"{table.origin}: {header!r} does not look like the ids of orders, and is left out. "
            "If it has them, name it with --order-column."
        )
        return "none"
    if are_numbers and "timestamp" not in (*table.headers, *table.layout.columns):
        log.info(f"{table.origin} has no times, so a higher {header!r} is taken to be later.")
        return "places"
    return "ids"


def _look_like_orders(table: Table, cells: pl.LazyFrame, n_rows: int, are_numbers: bool) -> bool:
    """Whether the cells tell baskets apart, rather than give a position or describe an item."""

    def n_distinct(*roles: str) -> int:
        present = [role for role in roles if role in table.headers]
        distinct = cells.select(present).unique().select(pl.len())
        return int(distinct.collect(engine="streaming").item()) if present else 1

    n_orders = n_distinct("user", "order")
    may_be_positions = are_numbers and plain_header(table.headers["order"]) == "order"
    if n_distinct("order") >= _MOST * n_orders:
        if not may_be_positions:
            return True
        if n_distinct("user") > 1:
            return n_orders < n_rows
    # Each user's orders may be numbered from 1. Unlike a position, such a number has several lines.
    if not may_be_positions:
        return are_numbers
    return n_distinct("user", "order", "timestamp") < _MOST * n_rows
