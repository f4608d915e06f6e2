"""From a caller's ids to the indices that a model works with."""

import logging
import os
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from kgmotif.arrays import Float64, Int32
from kgmotif.data.dataset import Dataset
from kgmotif.data.events.columns import DETAIL_HEADERS, ITEM_HEADERS, USER_HEADERS
from kgmotif.data.events.placeholders import may_be_placeholders
from kgmotif.data.ids import Id, id_text, several
from kgmotif.data.tables.float_ids import exact_ids
from kgmotif.data.tables.reading import Source, Table, is_path, read_table
from kgmotif.data.tables.values import numbers, seconds
from kgmotif.errors import InputError, quoted
from kgmotif.models.histories import Events, Histories, History

log = logging.getLogger(__name__)


class People(NamedTuple):
    """The id of someone known only by a history is null.

    Attributes:
        small_groups: Facts about users that deletions have left too few people with.
    """

    ids: pl.Series
    histories: Histories
    small_groups: tuple[int, ...] = ()

    def take(self, part: slice) -> "People":
        return People(self.ids[part], self.histories.between(part), self.small_groups)


class SomePeople(People):
    """One share of the people of a larger job. What is to hold of them all need not hold here."""


Users = Id | Iterable[Id] | People


class Request(NamedTuple):
    """Whom and what a call asks about. `data` has gained any graph nodes that it names."""

    data: Dataset
    people: People
    items: Int32

    @staticmethod
    def of(
        data: Dataset,
        known: Callable[[Int32], Histories],
        poor_limit: float,
        user: Users | None,
        history: Any,
        items: Iterable[Id],
    ) -> "Request":
        if (user is None) == (history is None):
            raise InputError(
                "Give a user or a history" + (", not both." if user is not None else ".")
            )
        if isinstance(user, People):
            people = user
        elif user is not None:
            users = data.require_users(user)
            people = People(pl.Series(data.users.each(users), dtype=pl.String), known(users))
        else:
            past, ratings, times = _read_history(history, data)
            ratings = data.interactions.as_ratings(ratings)
            if (
                np.isfinite(ratings).any()
                and poor_limit == -np.inf
                and np.isnan(data.interactions.ratings).all()
            ):
                log.warning("The model was fitted without ratings, so it ignores this history's.")
            data, indices = _indexed(data, past)
            own = History.of(
                Events(indices, ratings, times), poor_limit, data.interactions.are_counts
            )
            people = People(pl.Series([None], dtype=pl.String), own.alone())
        data, indices = _indexed(data, items)
        return Request(data, people, indices)


def check_k(k: int) -> None:
    if not isinstance(k, int | np.integer) or k < 1:
        raise InputError(f"k must be a whole number, 1 or more, not {k!r}.")


def item_ids(source: Iterable[Id] | Source) -> Iterable[Id]:
    """Ids as they are, or the `item` column of a table or file."""
    if is_path(source) or _is_table(source):
        return _ids(read_table(source, {"item": ITEM_HEADERS}), "item")
    return several(source)


def read_pairs(source: Source) -> tuple[pl.Series, pl.Series]:
    """Users and items, from a table, a file or a list of pairs."""
    if isinstance(source, list | tuple) and all(isinstance(pair, tuple | list) for pair in source):
        if any(len(pair) != 2 for pair in source):
            raise InputError("Each pair is a user and an item, and nothing else.")
        rows = [(id_text(user), id_text(item)) for user, item in source]
        source = pl.DataFrame(rows, schema={"user": pl.String, "item": pl.String}, orient="row")
    table = read_table(source, {"user": USER_HEADERS, "item": ITEM_HEADERS})
    return _ids(table, "user"), _ids(table, "item")


def _ids(table: Table, column: str) -> pl.Series:
    """Of a column that every row must fill."""
    table.ids(column)
    return exact_ids(table, column)


def _is_table(source: Any) -> bool:
    return hasattr(source, "columns") or isinstance(source, dict)


def _read_history(history: Any, data: Dataset) -> tuple[list[str], Float64, Float64]:
    if _is_table(history) or isinstance(history, os.PathLike):
        table = read_table(history, {"item": ITEM_HEADERS}, DETAIL_HEADERS | {"user": USER_HEADERS})
        if "user" in table and (n_users := table.rows["user"].drop_nulls().n_unique()) > 1:
            raise InputError(f"{table.origin} has {n_users:,} users, and a history is of one.")
        if table.rows.is_empty():
            return _read_history([], data)
        table = _with_items(table, data)
        ratings, times = (
            np.array(read(table, name)) if name in table else np.full(len(table.rows), np.nan)
            for read, name in ((numbers, "rating"), (seconds, "timestamp"))
        )
        return exact_ids(table, "item").to_list(), ratings, times
    items = list(map(id_text, several(history)))
    return items, np.full(len(items), np.nan), np.arange(len(items), dtype=np.float64)


def _with_items(table: Table, data: Dataset) -> Table:
    """Without the rows whose item is empty, or is a placeholder that the data has as no id."""
    table = table.having("item")
    items = table.text("item")
    doubtful = items.filter(may_be_placeholders(items)).unique()
    missing = doubtful.filter(data.items.find_twins(doubtful) < 0)
    if missing.is_empty():
        return table
    log.warning(f"{table.origin}: skipped the rows whose item is {quoted(sorted(missing), 'or')}.")
    return table.filter(~items.is_in(missing.implode()))


def _indexed(data: Dataset, items: Iterable[Id]) -> tuple[Dataset, Int32]:
    items = list(items)
    indices = data.items.find_twins(items)
    if (indices >= 0).all():
        return data, indices
    places = np.flatnonzero(indices < 0)
    others = list(dict.fromkeys(id_text(items[place]) for place in places))
    nodes = data.graph.nodes.find(pl.Series(others))
    if (nodes < 0).any():
        raise data.items.unknown("item", others[int(nodes.argmin())], data.item_labels)
    data = data.with_nodes_as_items(pl.Series(others))
    indices[places] = data.items.find_each(items[place] for place in places)
    return data, indices
