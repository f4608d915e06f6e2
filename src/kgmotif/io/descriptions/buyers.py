"""Finds the columns of an item table that name who chose each row's item, by the events."""

from typing import NamedTuple

import polars as pl

from kgmotif.io.events.choices import Choices
from kgmotif.io.events.columns import USER_HEADERS
from kgmotif.io.tables.column_matching import matching
from kgmotif.io.tables.table import Table

_ITEMS_COMPARED = 2000
# Small numbers are ids of users by chance, unless this many of them are.
_MANY_MATCHES = 20
_LEAST_HISTORIES = 5


class _Overlap(NamedTuple):
    """What the events say of the items that are compared.

    Attributes:
        users: Those who chose any of them.
        histories: The `_item_sets` of those users.
        n_pairs: The number of pairs of a user and an item.
        n_shared: For each column, how many of its own pairs with the items are among those.
    """

    users: pl.Series
    histories: pl.Series
    n_pairs: int
    n_shared: dict[str, int]


def user_columns(
    table: Table, id_column: str, columns: list[str], choices: Choices, has_repeats: bool
) -> list[str]:
    """The columns that name the users who chose. A seller or an author may be a user too.

    Args:
        has_repeats: Whether any item has several rows.
    """
    compared = choices.items.text.gather_every(len(choices.items) // _ITEMS_COMPARED + 1)
    table = table.filter(table.text(id_column).is_in(compared.implode()))
    items = table.text(id_column)
    pairs = {
        column: pl.DataFrame({"item": items, "user": _bare(table.text(column))})
        .drop_nulls()
        .unique()
        for column in columns
    }
    overlap = _overlap(choices, items.unique(), pairs)
    return [name for name in columns if _holds_users(name, pairs[name], overlap, has_repeats)]


def _overlap(choices: Choices, items: pl.Series, pairs: dict[str, pl.DataFrame]) -> _Overlap:
    """Compare each column's pairs with the events, in one pass over these."""
    users = []
    histories = []
    n_pairs = 0
    n_shared = dict.fromkeys(pairs, 0)
    for part in choices.pairs_of(items):
        chosen = part.select("item", user=_bare(part["user"]))
        users.append(chosen["user"].unique())
        histories.append(_item_sets(chosen))
        n_pairs += len(chosen)
        for column, stated in pairs.items():
            of_users = stated.filter(pl.col("user").is_in(users[-1].implode()))
            if len(of_users):
                n_shared[column] += len(of_users.join(chosen, on=["item", "user"], how="semi"))
    return _Overlap(pl.concat(users), pl.concat(histories).unique(), n_pairs, n_shared)


def _holds_users(column: str, pairs: pl.DataFrame, events: _Overlap, has_repeats: bool) -> bool:
    has_several_users = has_repeats and pairs["item"].is_duplicated().any()
    if has_several_users and _are_histories(pairs, events):
        return True
    # However few the events are, a table that has them all is taken for their own.
    if events.n_shared[column] == events.n_pairs > 0:
        return True
    names = pairs["user"].unique()
    found = names.filter(names.is_in(events.users.implode()))
    are_words = found.str.contains(r"\D").all() and len(found) > 0
    if not (matching(USER_HEADERS, [column]) or are_words or len(found) >= _MANY_MATCHES):
        return False
    if has_repeats and are_words and 2 * len(found) > len(names):
        return True
    # The events may be a part of the export, or the export a part of the events.
    n_possible = min(len(pairs), events.n_pairs) if has_repeats else events.n_pairs
    return 2 * events.n_shared[column] > n_possible


def _item_sets(pairs: pl.DataFrame) -> pl.Series:
    """A hash of each distinct set of several items that a user has."""
    sets = pairs.group_by("user").agg(pl.col("item").hash().bitwise_xor(), pl.len())
    return sets.filter(pl.col("len") > 1)["item"].unique()


def _are_histories(pairs: pl.DataFrame, events: _Overlap) -> bool:
    """Whether a column groups the items as the events' users do, though under other names."""
    item_sets = _item_sets(pairs)
    histories = events.histories
    n_shared = int(item_sets.is_in(histories.implode()).sum())
    if len(pairs) == events.n_pairs and n_shared == len(item_sets) == len(histories) > 1:
        return True
    return n_shared >= _LEAST_HISTORIES and 2 * n_shared > min(len(item_sets), len(histories))


def _bare(ids: pl.Series) -> pl.Series:
    return ids.str.to_lowercase().str.strip_suffix(".0")
