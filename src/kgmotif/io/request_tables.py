"""Reading what a call to a model names: a history, pairs to score, or candidate items."""

import logging
import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple, TypeGuard

import numpy as np
import polars as pl

from kgmotif.arrays import Float64, Int8, Int32
from kgmotif.data.event_types import EventType
from kgmotif.data.ids import Id, Ids, id_text, several
from kgmotif.data.orders import NO_ORDER
from kgmotif.errors import InputError, quoted
from kgmotif.io.events.columns import DETAIL_HEADERS, ITEM_HEADERS, SHOP_HEADERS, USER_HEADERS
from kgmotif.io.events.details import with_details, with_usable_columns
from kgmotif.io.events.placeholders import may_be_placeholders
from kgmotif.io.tables.float_ids import exact_ids
from kgmotif.io.tables.reading import read_table
from kgmotif.io.tables.table import Table
from kgmotif.sources import Frame, Source, is_path

log = logging.getLogger(__name__)


class HistoryColumns(NamedTuple):
    """One person's events, in the columns of `Interactions`."""

    items: list[str]
    ratings: Float64
    times: Float64
    types: Int8
    orders: Int32


def read_history(history: Any, known_items: Ids) -> HistoryColumns:
    """A history from item ids, oldest first, or from a table with the columns of events.

    Bare text is an id, not the name of a file.

    Args:
        history: The ids, or the table.
        known_items: The catalogue, which tells an item called "unknown" from a placeholder.
    """
    if not (_is_table(history) or isinstance(history, os.PathLike)):
        items = [id_text(item) for item in several(history)]
        times = np.arange(len(items), dtype=np.float64)
        types = np.full(len(items), EventType.CHOICE, np.int8)
        orders = np.full(len(items), NO_ORDER, np.int32)
        return HistoryColumns(items, np.full(len(items), np.nan), times, types, orders)
    optional = {**DETAIL_HEADERS, **SHOP_HEADERS, "user": USER_HEADERS}
    table = with_usable_columns(read_table(history, {"item": ITEM_HEADERS}, optional))
    n_users = table.rows["user"].drop_nulls().n_unique() if "user" in table else 0
    if n_users > 1:
        raise InputError(f"{table.origin} has {n_users:,} users, and a history is of one.")
    if table.rows.is_empty():
        return read_history([], known_items)
    table = _rows_with_items(table, known_items)
    if "event" not in table:
        # The spellings may have been given for the events of the same command.
        table = replace(table, layout=replace(table.layout, event_types=None))
    events = with_details(table, exact_ids(table, "item").to_frame("item").with_columns(user=0))
    details = (np.array(events[name]) for name in ("rating", "timestamp", "type", "order"))
    return HistoryColumns(events["item"].to_list(), *details)


def read_item_ids(source: Iterable[Id] | Source) -> Iterable[Id]:
    """The item ids that are given as they are, or as the `item` column of a table or file."""
    if is_path(source) or _is_table(source):
        return _ids(read_table(source, {"item": ITEM_HEADERS}), "item")
    return several(source)


def read_user_ids(source: Source) -> pl.Series:
    """The `user` column of a table or file."""
    return _ids(read_table(source, {"user": USER_HEADERS}), "user")


def read_pairs(source: Source) -> tuple[pl.Series, pl.Series]:
    """The users and the items of a table, a file or a list of pairs."""
    if isinstance(source, list | tuple) and all(isinstance(pair, tuple | list) for pair in source):
        if any(len(pair) != 2 for pair in source):
            raise InputError("Each pair is a user and an item, and nothing else.")
        rows = [(id_text(user), id_text(item)) for user, item in source]
        source = pl.DataFrame(rows, schema={"user": pl.String, "item": pl.String}, orient="row")
    table = read_table(source, {"user": USER_HEADERS, "item": ITEM_HEADERS})
    return _ids(table, "user"), _ids(table, "item")


def _ids(table: Table, column: str) -> pl.Series:
    """The ids in a column that every row must fill."""
    table.ids(column)
    return exact_ids(table, column)


def _is_table(source: object) -> TypeGuard[Frame | dict[str, Any]]:
    """Whether it is a table in memory: a data frame, or a dict of columns."""
    return hasattr(source, "columns") or isinstance(source, dict)


def _rows_with_items(table: Table, known_items: Ids) -> Table:
    """The table without the rows whose item is empty, or is a placeholder such as "n/a"."""
    table = table.having("item")
    items = table.text("item")
    doubtful = items.filter(may_be_placeholders(items)).unique()
    missing = doubtful.filter(known_items.find_twins(doubtful) < 0)
    if missing.is_empty():
        return table
    log.warning(f"{table.origin}: skipped the rows whose item is {quoted(sorted(missing), 'or')}.")
    return table.filter(~items.is_in(missing.implode()))
