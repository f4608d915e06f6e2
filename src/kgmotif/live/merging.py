"""Joins the events of a dataset with those of the store, so that each counts once."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from kgmotif.data.dataset import Dataset
from kgmotif.data.ids import Ids
from kgmotif.data.naming import Relations
from kgmotif.data.users import UserFacts
from kgmotif.errors import InputError
from kgmotif.files import PathLike
from kgmotif.live.additions import Additions
from kgmotif.live.store import Standing, Store, StoredEvent

_POSTED = pl.Schema(
    {"number": pl.Int64, "user": pl.String, "item": pl.String}
    | {"rating": pl.Float64, "timestamp": pl.Float64, "id": pl.String}
)
_EVENT = ["user", "item", "rating", "timestamp"]
_PAIR = ["user", "item"]


def with_store(data: Dataset, store: PathLike) -> Dataset:
    """The dataset with a store's events and items, and without its deleted users.

    A model that is fitted on it knows which of the store's events it holds.
    """
    if not Path(store).is_file():
        raise InputError(f"There is no store {store}. `kgmotif serve` makes one beside its model.")
    with Store(store) as opened:
        posted = pl.concat([_table([]), *map(_table, opened.all_events())])
        deleted = pl.Series(opened.deleted_among(data.users.text), dtype=pl.String)
        grown = Additions(Relations(data)).updated(opened).dataset()
    held, events = data.stores.get(opened.id), data.interactions
    is_kept = ~pl.col("user").is_in(deleted.implode())
    fitted = events.to_frame().with_columns(repeats=events.repeats).filter(is_kept)
    own = _repeated(fitted) if events.with_repeats is None else events.with_repeats.filter(is_kept)
    later = posted.filter(~is_kept | (pl.col("number") > (held or 0)))
    rows = pl.concat([own[_EVENT], _beyond(fitted, later, held)])
    if rows.is_empty():
        raise InputError(f"No events are left: {store} deletes every user.")
    events = events.alike(rows)
    users = Ids.sorted(events.users.text, data.users.text.to_frame("user").filter(is_kept)["user"])
    events = events.with_users(users).with_items(Ids.sorted(grown.items.text, events.items.text))
    newest = int(posted["number"].to_numpy().max(initial=held or 0))
    return replace(
        grown,
        interactions=events,
        user_facts=data.user_facts and _without(data.user_facts, deleted).with_users(users),
        stores=data.stores | {opened.id: newest},
    )


def events_of(data: Dataset, store: Store, user: str, standing: Standing) -> pl.DataFrame:
    """One user's events as a model is to see them, without the items that it does not know."""
    held = _held(data, store, user, standing)
    fitted, posted = _fitted(data, user, standing), _table(store.events_of(user, held or 0))
    posted = posted.filter(data.items.find_each(posted["item"]) >= 0)
    return pl.concat([_repeated(fitted), _beyond(fitted, posted, held)])


def history_of(data: Dataset, store: Store, user: str, standing: Standing) -> list[dict[str, Any]]:
    """One user's events as they were given. A posted one keeps its id when it has been fitted."""
    posted = _table(store.events_of(user)).drop("number")
    fitted = _fitted(data, user, standing).join(
        posted, on=["item", "timestamp"], how="anti", maintain_order="left"
    )
    events = pl.concat([fitted[_EVENT], posted], how="diagonal")
    return [
        {name: value for name, value in row.items() if value is not None}
        for row in events.sort("timestamp", maintain_order=True).iter_rows(named=True)
    ]


def has_news(data: Dataset, store: Store, user: str, standing: Standing) -> bool:
    """Whether the store has events of a user that the dataset lacks."""
    return standing.newest > (_held(data, store, user, standing) or 0)


def _held(data: Dataset, store: Store, user: str, standing: Standing) -> int | None:
    """The number up to which the dataset holds a user's posted events, if it holds any."""
    return data.stores.get(store.id) if fitted_index(data, user, standing) >= 0 else None


def fitted_index(data: Dataset, user: str, standing: Standing) -> int:
    """-1 if the dataset lacks the user, or if what it has of them is deleted."""
    return -1 if standing.was_deleted else int(data.users.find_each([user])[0])


def _without(facts: UserFacts, users: pl.Series) -> UserFacts:
    is_kept = ~facts.users.text.is_in(users.implode()).to_numpy()
    return replace(facts, by_user=facts.by_user.keep(is_kept[facts.by_user.owners]))


def _table(rows: list[StoredEvent]) -> pl.DataFrame:
    return pl.DataFrame(rows, _POSTED, orient="row")


def _fitted(data: Dataset, user: str, standing: Standing) -> pl.DataFrame:
    events, index = data.interactions, fitted_index(data, user, standing)
    own = slice(0) if index < 0 else slice(*events.histories.offsets[index : index + 2])
    items = data.items.take(events.histories.values[own])
    details = events.ratings[own], events.timestamps[own], events.repeats[own]
    columns = pl.Series([user] * len(items), dtype=pl.String), items, *details
    return pl.DataFrame(dict(zip([*_EVENT, "repeats"], columns, strict=True)), nan_to_null=True)


def _repeated(fitted: pl.DataFrame) -> pl.DataFrame:
    """A row for every event. Of the earlier ones of a user and item, only their number is known."""
    rows = np.repeat(np.arange(len(fitted)), fitted["repeats"].to_numpy())
    is_last = pl.Series(rows).is_last_distinct()
    return fitted[rows, _EVENT].with_columns(timestamp=pl.when(is_last).then("timestamp"))


def _beyond(fitted: pl.DataFrame, posted: pl.DataFrame, held: int | None) -> pl.DataFrame:
    """The posted events that are not among the fitted ones.

    An app may post an event and also write it to the log that it fits on. Then the last fitted
    event of that user and item has a posted twin, which stands for it and for its repeats.
    """
    if held is not None or not posted["timestamp"].is_in(fitted["timestamp"].implode()).any():
        return posted[_EVENT]
    time, last_time, rating = pl.col("timestamp"), pl.col("timestamp_fitted"), pl.col("rating")
    is_twin = (time == last_time) & (rating.is_null() | (rating == pl.col("rating_fitted")))
    recency = pl.when(time <= last_time).then(time).rank("ordinal", descending=True)
    is_fitted = (is_twin.any() & (recency <= pl.col("repeats"))).over(_PAIR).fill_null(False)
    both = posted.join(fitted, on=_PAIR, how="left", suffix="_fitted", maintain_order="left")
    return both.filter(~is_fitted)[_EVENT]
