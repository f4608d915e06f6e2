"""Which rows are purchases and which are returns, by their order, quantity and status."""

import logging

import polars as pl

from kgmotif.data.event_types import EventType
from kgmotif.data.orders import NO_ORDER
from kgmotif.io.events.columns import COUNTS, QUANTITIES
from kgmotif.io.tables.column_matching import matching
from kgmotif.io.tables.table import Table
from kgmotif.text import count_of

_VOID = (
    r"(?i)^((wc|order|payment|fully)[\W_]*)?(cancel+(ed)?|refund(ed)?|return(ed)?|void(ed)?|failed"
    r"|declined|rejected|charge.?back|storniert|erstattet|annul[eé]e?|rembours[eé]e?|cancelad[oa]"
    r"|reembolsad[oa])([\W_]+by[\W_].*)?$"
)
# Accounts write -2 as (2) or 2-. "500 g" is the size of an item, and no quantity.
_NUMBER = r"^[-+\u2212(]?(?<digits>[\d.,' ]*\d)([eE][-+]?\d+)?[-)]?$"
_MINUS = r"^[-\u2212(]|-$"
_ITEM_OF_ORDER = ("user", "order", "item")

_HAS_ORDER = pl.col("order") != NO_ORDER

log = logging.getLogger(__name__)


def quantity_role(table: Table) -> str | None:
    """The column of a table that has quantities, which may be the one that is read as ratings."""
    if "quantity" in table.headers:
        return "quantity"
    is_refused = table.layout.columns.get("quantity") == ""
    header = table.headers.get("rating", "")
    return "rating" if matching(QUANTITIES, [header]) and not is_refused else None


def with_purchases(table: Table, events: pl.DataFrame) -> pl.DataFrame:
    """The events with their final types, and with a `type` of null for a row that is no event.

    Args:
        events: A row for each of the table's, with `type` as its event column gives it.

    Returns:
        Those rows, with the column `is_void` if a status says that some came to nothing.
    """
    is_untyped = pl.col("is_untyped")
    events = _retyped(events, is_untyped & _HAS_ORDER, EventType.PURCHASE)
    if role := quantity_role(table):
        events = _by_quantity(table, role, events)
    if matching((*COUNTS, *QUANTITIES), [table.headers.get("rating", "")]):
        # The -1 of a dislike is no quantity that came back.
        is_dislike = _is(EventType.DISLIKE)
        events = events.with_columns(rating=pl.when(~is_dislike).then("rating"))
    if "status" in table:
        events = _by_status(table, events)
    return events.drop("is_untyped")


def with_voids_returned(events: pl.DataFrame) -> pl.DataFrame:
    """The events, with a return for each void purchase, so that it undoes no other."""
    if "is_void" not in events.columns:
        return events
    returns = events.filter("is_void").with_columns(type=pl.lit(EventType.RETURN.value, pl.Int8))
    return pl.concat([events, returns]).drop("is_void")


def _is(wanted: EventType) -> pl.Expr:
    return pl.col("type") == wanted.value


def _retyped(events: pl.DataFrame, where: pl.Expr, new: EventType | None) -> pl.DataFrame:
    value = pl.lit(None if new is None else new.value, pl.Int8)
    return events.with_columns(type=pl.when(where).then(value).otherwise("type"))


def _by_quantity(table: Table, role: str, events: pl.DataFrame) -> pl.DataFrame:
    cells = table.text(role)
    distinct = cells.drop_nulls().unique()
    plain = distinct.str.normalize("NFKC")
    is_nonzero = plain.str.extract(_NUMBER).str.contains("[1-9]")
    signs = is_nonzero.cast(pl.Int8) * (1 - 2 * plain.str.contains(_MINUS).cast(pl.Int8))
    sign = pl.lit(cells.replace_strict(distinct, signs, default=None, return_dtype=pl.Int8))
    is_number = sign.is_not_null()
    is_negative = sign.eq_missing(-1)
    is_zero = sign.eq_missing(0)
    events = _retyped(events, pl.col("is_untyped") & is_number, EventType.PURCHASE)
    is_purchase = _is(EventType.PURCHASE)
    if n_empty := events.select((is_purchase & is_zero).sum()).item():
        header = table.headers[role]
        log.info(f"{table.origin}: skipped {count_of(n_empty, 'row')} whose {header!r} is 0.")
    events = _retyped(events, is_purchase & is_zero, None)
    events = _retyped(events, is_purchase & is_negative, EventType.RETURN)
    events = _retyped(events, _is(EventType.CART) & is_negative, EventType.REMOVAL)
    if table.headers[role] != table.headers.get("rating"):
        return events
    # Trackers write 0 for an event that has no quantity.
    return events.with_columns(rating=pl.when(~is_zero).then("rating"))


def _by_status(table: Table, events: pl.DataFrame) -> pl.DataFrame:
    """A void row is the purchase itself. Only a purchase can be, unlike a loan that is returned."""
    if "status" in table.layout.columns or not matching(["status"], [table.headers["status"]]):
        is_choice = _is(EventType.CHOICE)
        events = _retyped(events, pl.col("is_untyped") & is_choice, EventType.PURCHASE)
    is_purchase = _is(EventType.PURCHASE)
    is_void = pl.col("is_void")
    events = events.with_columns(is_void=table.text("status").str.contains(_VOID))
    # Some shops write the status only on an order's first line, and some add rows as it changes.
    of_order = is_void.drop_nulls().first().over("user", "order")
    events = events.with_columns(is_void.fill_null(_HAS_ORDER & of_order) & is_purchase)
    voided_at = pl.when(is_void).then("timestamp").max().over(_ITEM_OF_ORDER)
    is_outdated = _HAS_ORDER & is_purchase & (pl.col("timestamp") < voided_at)
    events = events.with_columns((is_void | is_outdated).fill_null(False))
    if n_void := events["is_void"].sum():
        log.info(
            f"{table.origin}: by {table.headers['status']!r}, "
            f"the purchase in {count_of(int(n_void), 'row')} is void, and counts as returned."
        )
    return events
