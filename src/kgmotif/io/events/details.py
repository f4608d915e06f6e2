"""What a row says of its event besides who and what: its rating, time, type and order."""

from dataclasses import replace

import polars as pl

from kgmotif.data.event_types import EventType
from kgmotif.data.interactions import EARLIEST_DATE
from kgmotif.data.orders import NO_ORDER
from kgmotif.io.events.columns import SHOP_HEADERS
from kgmotif.io.events.meanings import Meanings
from kgmotif.io.events.order_ids import OrderMeaning, order_codes, order_meaning
from kgmotif.io.events.purchases import with_purchases, with_voids_returned
from kgmotif.io.events.type_column import TypeMeaning, type_meaning
from kgmotif.io.events.type_spellings import plain_spelling
from kgmotif.io.tables.table import Table
from kgmotif.io.tables.times import seconds
from kgmotif.io.tables.values import WrittenColumn, numbers


def with_usable_columns(table: Table) -> Table:
    """The table without a list or a date that only has the header of an order, a type or such.

    Quantities that the user has named are the counts, if there are no ratings.
    """
    types = {role: table.rows[role].dtype for role in SHOP_HEADERS if role in table}
    unfit = [role for role, dtype in types.items() if dtype.is_nested() or dtype.is_temporal()]
    unfit = [role for role in unfit if role not in table.layout.columns]
    headers = {role: header for role, header in table.headers.items() if role not in unfit}
    rows = table.rows.drop(unfit)
    if table.layout.columns.get("quantity") and "rating" not in (*headers, *table.layout.columns):
        headers["rating"] = headers["quantity"]
        rows = rows.with_columns(rating="quantity")
    return replace(table, rows=rows, headers=headers)


def with_details(table: Table, events: pl.DataFrame, told: Meanings | None = None) -> pl.DataFrame:
    """The events with the columns `rating`, `timestamp`, `type` and `order`.

    Rows that are no events, such as impressions, are left out.

    Args:
        events: The `user` and `item` of each of the table's rows.
        told: What the whole input means, if the table is only a part of it.
    """
    events = _with_ratings_and_times(table, events, told)
    cells = table.rows.lazy().select(pl.col(role).cast(pl.String) for role in table.headers)
    events = _with_orders(table, events, told.order if told else order_meaning(table, cells))
    events = _with_types(table, events, told.types if told else type_meaning(table, cells))
    events = with_purchases(table, events)
    if events["type"].has_nulls():
        events = events.drop_nulls("type")
    return with_voids_returned(events)


def _with_ratings_and_times(
    table: Table, events: pl.DataFrame, told: Meanings | None
) -> pl.DataFrame:
    absent = pl.lit(None, pl.Float64)
    events = events.with_columns(rating=absent, timestamp=absent)
    if "rating" in table:
        cells = WrittenColumn(table, "rating")
        ratings = cells.numbers(told.rating_mark) if told else numbers(table, "rating")
        events = events.with_columns(rating=ratings)
    if "timestamp" in table:
        cells = WrittenColumn(table, "timestamp")
        times = told.time_format.seconds(cells) if told else seconds(table, "timestamp")
        events = events.with_columns(timestamp=times)
    if "rating" in table and "timestamp" in table:
        is_shifted = events["timestamp"].is_null() & (events["rating"] > EARLIEST_DATE)
        table.reject(is_shifted, "rating", "looks like a time", "Is a separator missing?")
    return events


def _with_orders(table: Table, events: pl.DataFrame, meaning: OrderMeaning) -> pl.DataFrame:
    if meaning == "none":
        return events.with_columns(order=pl.lit(NO_ORDER, pl.Int32))
    events = events.with_columns(order=order_codes(table.text("order")))
    if meaning == "ids":
        return events
    code = pl.col("order")
    return events.with_columns(timestamp=pl.when(code != NO_ORDER).then(code - 1).cast(pl.Float64))


def _with_types(table: Table, events: pl.DataFrame, meaning: TypeMeaning) -> pl.DataFrame:
    """The events with `is_untyped`, and with a `type` that is null for rows to ignore."""
    choice = EventType.CHOICE.value
    if not meaning:
        return events.with_columns(type=pl.lit(choice, pl.Int8), is_untyped=True)
    # A cluster's parts may hold one code as 1 and as 1.0.
    types = {plain_spelling(cell): meant for cell, meant in meaning.items()}
    cells = table.text("event")
    typed = [cell for cell in cells.drop_nulls().unique() if plain_spelling(cell) in types]
    codes = pl.Series([types[plain_spelling(cell)] for cell in typed], dtype=pl.Int8)
    spellings = pl.Series(typed, dtype=pl.String)
    return events.with_columns(
        type=cells.replace_strict(spellings, codes, default=choice, return_dtype=pl.Int8),
        is_untyped=~cells.is_in(spellings.implode()).fill_null(False),
    )
