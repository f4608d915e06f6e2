"""Joins the events of a dataset with those of the store, so that each counts once."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from kgmotif.data.dataset import Dataset
from kgmotif.data.ids import Ids
from kgmotif.data.interactions import Interactions
from kgmotif.data.spellings import respelt
from kgmotif.data.users import UserFacts
from kgmotif.errors import InputError
from kgmotif.files import PathLike
from kgmotif.io.posted_values import ItemProperties
from kgmotif.live.identity import spelt_as_known
from kgmotif.live.posted_items import PostedItems
from kgmotif.live.store.store import Store, StoredEvent, UserStatus

_POSTED = pl.Schema(
    {"number": pl.Int64, "user": pl.String, "item": pl.String}
    | {"rating": pl.Float64, "timestamp": pl.Float64, "id": pl.String}
)
_EVENT = ["user", "item", "rating", "timestamp"]
_PAIR = ["user", "item"]
# A posted time is kept to the microsecond, and a file's time is not rounded.
_SAME_MOMENT = 2e-6


def with_store(data: Dataset, store: PathLike) -> Dataset:
    """The dataset with a store's events and items, and without its deleted users.

    A model that is fitted on it knows which of the store's events it holds.
    """
    with Store(store, is_writer=False) as opened:
        posted = pl.concat([_table([]), *map(_table, opened.all_events())])
        deleted = pl.Series(opened.deleted_among(data.users.text), dtype=pl.String)
        grown = PostedItems(ItemProperties(data)).updated(opened).dataset()
    held = data.stores.get(opened.id)
    newest = int(posted["number"].to_numpy().max(initial=held or 0))
    merged = _merged(grown, posted, deleted, held, store)
    return replace(merged, stores=data.stores | {opened.id: newest})


def without_deleted(data: Dataset, store: PathLike) -> Dataset:
    """The dataset without a store's deleted users. A server adds the store's events on top."""
    with Store(store, is_writer=False) as opened:
        deleted = pl.Series(opened.deleted_among(data.users.text), dtype=pl.String)
    if deleted.is_empty():
        return data
    return _merged(data, _table([]), deleted, None, store)


def _merged(
    data: Dataset,
    posted: pl.DataFrame,
    deleted: pl.Series,
    held: int | None,
    store: PathLike,
) -> Dataset:
    events = data.interactions
    is_kept = ~pl.col("user").is_in(deleted.implode())
    fitted = events.to_frame().with_columns(repeats=events.repeats).filter(is_kept)
    own = events.log_frame().filter(is_kept)
    posted = posted.with_columns(respelt(posted["item"], data.items.text))
    posted = posted.with_columns(spelt_as_known(posted["user"], data.users.text))
    later = posted.filter(~is_kept | (pl.col("number") > (held or 0)))
    later = later.filter(~_is_fitted(later, fitted, held, events.are_counts))
    rows = pl.concat([own, later[_EVENT].with_columns(repeats=pl.lit(1, pl.Int32))])
    if rows.is_empty():
        raise InputError(f"No events are left: {store} deletes every user.")
    events = events.alike(rows)
    users = Ids.sorted(events.users.text, data.users.text.to_frame("user").filter(is_kept)["user"])
    events = events.with_users(users).with_items(Ids.sorted(data.items.text, events.items.text))
    return replace(
        data,
        interactions=events,
        user_facts=data.user_facts and facts_without(data.user_facts, deleted).with_users(users),
    )


def events_of(
    data: Dataset, events: Interactions, store: Store, user: str, status: UserStatus
) -> Interactions:
    """One user's history with their posted events, but for those of items that `data` lacks.

    Args:
        events: Those of `data`, as the model reads them.
    """
    held = _held(data, store, user, status)
    posted = _table(store.events_of(user, held or 0))
    first = posted["timestamp"].to_numpy().min(initial=np.inf)
    own = _own(data, events.log, user, status)
    if held is None and (own.timestamps >= first - _SAME_MOMENT).any():
        fitted = _fitted(data, user, status)
        posted = posted.filter(~_is_fitted(posted, fitted, held, events.are_counts))
    items = data.items.find_twins(posted["item"].to_list())
    is_known = items >= 0
    return events.of_one(
        np.concatenate([own.histories.values, items[is_known]]),
        np.concatenate([own.ratings, posted["rating"].to_numpy()[is_known]]),
        np.concatenate([own.timestamps, posted["timestamp"].to_numpy()[is_known]]),
        np.concatenate([own.repeats, np.ones(is_known.sum(), np.int32)]),
    )


def history_of(data: Dataset, store: Store, user: str, status: UserStatus) -> list[dict[str, Any]]:
    """One user's events. A posted one stays as it was given when it has been fitted, and then the
    fitted row of its item tells only what the data files add."""
    posted, fitted = _table(store.events_of(user)), _fitted(data, user, status)
    held, are_counts = _held(data, store, user, status), data.interactions.are_counts
    time, rating = pl.col("timestamp"), pl.col("rating")
    is_held = pl.col("number") <= (held or 0)
    inside = posted.filter(is_held | _is_fitted(posted, fitted, held, are_counts))
    inside = inside.group_by("item").agg(
        n=time.n_unique(), last=time.max(), total=rating.sum(), told=rating.drop_nulls().last()
    )
    rest = fitted.join(inside, on="item", how="left", maintain_order="left")
    ends_posted = _is_at(pl.col("last")).fill_null(False)
    own_rating = pl.when(~ends_posted | rating.ne_missing(pl.col("told"))).then(rating)
    rest = rest.filter(pl.col("repeats") > pl.col("n").fill_null(0)).with_columns(
        rating - pl.col("total").fill_null(0) if are_counts else own_rating,
        pl.when(~ends_posted).then(time),
    )
    events = pl.concat([rest[_EVENT], posted.drop("number")], how="diagonal")
    return [
        {name: value for name, value in row.items() if value is not None}
        for row in events.sort("timestamp", maintain_order=True).iter_rows(named=True)
    ]


def has_news(data: Dataset, store: Store, user: str, status: UserStatus) -> bool:
    """Whether the store has events of a user that the dataset lacks."""
    return status.newest > (_held(data, store, user, status) or 0)


def _held(data: Dataset, store: Store, user: str, status: UserStatus) -> int | None:
    """The number up to which the dataset holds a user's posted events, if it holds any."""
    return data.stores.get(store.id) if fitted_index(data, user, status) >= 0 else None


def fitted_index(data: Dataset, user: str, status: UserStatus) -> int:
    """-1 if the dataset lacks the user, or if what it has of them is deleted."""
    return -1 if status.was_deleted else int(data.users.find_each([user])[0])


def facts_without(facts: UserFacts, users: pl.Series) -> UserFacts:
    """With no fact about these users."""
    is_kept = ~facts.users.text.is_in(users.implode()).to_numpy()
    return replace(facts, by_user=facts.by_user.keep(is_kept[facts.by_user.row_indices]))


def _table(rows: list[StoredEvent]) -> pl.DataFrame:
    return pl.DataFrame(rows, _POSTED, orient="row")


def _own(data: Dataset, events: Interactions, user: str, status: UserStatus) -> Interactions:
    """A user's history among the events of `data`, or no history."""
    index = fitted_index(data, user, status)
    return events.select(slice(0, 0)) if index < 0 else events.one(index)


def _fitted(data: Dataset, user: str, status: UserStatus) -> pl.DataFrame:
    own = _own(data, data.interactions, user, status)
    items = data.items.take(own.histories.values)
    details = own.ratings, own.timestamps, own.repeats
    columns = pl.Series([user] * len(items), dtype=pl.String), items, *details
    return pl.DataFrame(dict(zip([*_EVENT, "repeats"], columns, strict=True)), nan_to_null=True)


def _is_at(moment: pl.Expr) -> pl.Expr:
    return (pl.col("timestamp") - moment).abs() <= _SAME_MOMENT


def _is_fitted(
    posted: pl.DataFrame, fitted: pl.DataFrame, held: int | None, are_counts: bool
) -> pl.Series:
    """Which posted events came into a dataset through its files, if not through the store.

    An app may post an event and also write it to the log that it fits on. Then the last fitted
    event of that user and item has a posted twin, which stands for it and for its repeats.
    """
    if held is not None:
        return pl.repeat(False, len(posted), eager=True)
    time, last_time, rating = pl.col("timestamp"), pl.col("timestamp_fitted"), pl.col("rating")
    agrees = rating <= pl.col("rating_fitted") if are_counts else rating == pl.col("rating_fitted")
    is_twin = _is_at(last_time) & (rating.is_null() | agrees)
    recency = pl.when(time <= last_time + _SAME_MOMENT).then(time).rank("ordinal", descending=True)
    is_fitted = (is_twin.any() & (recency <= pl.col("repeats"))).over(_PAIR).fill_null(False)
    both = posted.join(fitted, on=_PAIR, how="left", suffix="_fitted", maintain_order="left")
    return both.select(is_fitted).to_series()
