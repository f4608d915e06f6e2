"""From a caller's ids to the indices that a model works with."""

import logging
import os
from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from kgmotif.arrays import Float64, Int32, Rows
from kgmotif.data.dataset import Dataset
from kgmotif.data.ids import Id, id_text, several
from kgmotif.data.interactions import DETAIL_HEADERS, ITEM_HEADERS, USER_HEADERS, Interactions
from kgmotif.data.tables import Source, is_path, read_table
from kgmotif.errors import InputError
from kgmotif.models.histories import Histories

log = logging.getLogger(__name__)


class People(NamedTuple):
    """The id of someone known only by a history is null."""

    ids: pl.Series
    histories: Histories

    def take(self, part: slice) -> "People":
        return People(self.ids[part], self.histories.between(part))


Users = Id | Iterable[Id] | People


class Request(NamedTuple):
    """Whom and what a call asks about. `data` has gained any graph nodes that it names."""

    data: Dataset
    people: People
    items: Int32

    @staticmethod
    def of(
        data: Dataset,
        known: Histories,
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
            users = data.users.require("user", user)
            people = People(pl.Series(data.users.each(users), dtype=pl.String), known.take(users))
        else:
            past, ratings, times, repeats = _read_history(history)
            if (
                np.isfinite(ratings).any()
                and poor_limit == -np.inf
                and np.isnan(data.interactions.ratings).all()
            ):
                log.warning("The model was fitted without ratings, so it ignores this history's.")
            data, indices = _indexed(data, past)
            nobody = pl.Series([None], dtype=pl.String)
            histories = Histories.of(Rows.of([indices]), ratings, times, repeats, poor_limit)
            people = People(nobody, histories)
        data, indices = _indexed(data, items)
        return Request(data, people, indices)


def check_k(k: int) -> None:
    if not isinstance(k, int | np.integer) or k < 1:
        raise InputError(f"k must be a whole number, 1 or more, not {k!r}.")


def item_ids(source: Iterable[Id] | Source) -> Iterable[Id]:
    """Ids as they are, or the `item` column of a table or file."""
    if is_path(source) or _is_table(source):
        return read_table(source, {"item": ITEM_HEADERS}).ids("item")
    return several(source)


def read_pairs(source: Source) -> tuple[pl.Series, pl.Series]:
    """Users and items, from a table, a file or a list of pairs."""
    if isinstance(source, list | tuple) and all(isinstance(pair, tuple | list) for pair in source):
        if any(len(pair) != 2 for pair in source):
            raise InputError("Each pair is a user and an item, and nothing else.")
        rows = [(id_text(user), id_text(item)) for user, item in source]
        source = pl.DataFrame(rows, schema={"user": pl.String, "item": pl.String}, orient="row")
    table = read_table(source, {"user": USER_HEADERS, "item": ITEM_HEADERS})
    return table.ids("user"), table.ids("item")


def _is_table(source: Any) -> bool:
    return hasattr(source, "columns") or isinstance(source, dict)


def _read_history(history: Any) -> tuple[list[str], Float64, Float64, Int32]:
    if _is_table(history) or isinstance(history, os.PathLike):
        table = read_table(history, {"item": ITEM_HEADERS}, DETAIL_HEADERS | {"user": USER_HEADERS})
        if "user" in table and (n_users := table.rows["user"].drop_nulls().n_unique()) > 1:
            raise InputError(f"{table.origin} has {n_users:,} users, and a history is of one.")
        if table.rows.is_empty():
            return _read_history([])
        own = Interactions.from_table(table.with_rows(table.rows.with_columns(user=pl.lit(""))))
        return list(own.items.each(own.histories.values)), own.ratings, own.timestamps, own.repeats
    # As in training, an item given twice stands at its last place.
    newest_first = Counter(map(id_text, reversed(several(history))))
    places = np.arange(len(newest_first), dtype=np.float64)
    repeats = np.array(list(reversed(newest_first.values())), np.int32)
    return list(reversed(newest_first)), np.full(len(places), np.nan), places, repeats


def _indexed(data: Dataset, items: Iterable[Id]) -> tuple[Dataset, Int32]:
    items = list(items)
    indices = data.items.find_each(items)
    if (indices >= 0).all():
        return data, indices
    others = list(
        dict.fromkeys(id_text(items[position]) for position in np.flatnonzero(indices < 0))
    )
    nodes = data.graph.nodes.find(pl.Series(others))
    if (nodes < 0).any():
        raise data.items.unknown("item", others[int(nodes.argmin())], data.item_labels)
    data = data.with_nodes_as_items(pl.Series(others))
    return data, data.items.find_each(items)
