"""Joins the events of a dataset with those of a store, so that each counts once in a refit."""

from dataclasses import replace

import polars as pl

from kgmotif.data.dataset import Dataset
from kgmotif.data.ids import Ids
from kgmotif.data.spellings import respelt
from kgmotif.data.users import UserFacts
from kgmotif.errors import InputError
from kgmotif.files import PathLike
from kgmotif.live.identity import spelt_as_known
from kgmotif.live.overlap import are_in_files
from kgmotif.live.posted_events import LOG_COLUMNS, all_posted, posted_table
from kgmotif.live.posted_items import PostedItems
from kgmotif.live.store import Store, deleted_in


def with_store(data: Dataset, store: PathLike) -> Dataset:
    """The dataset with a store's events and items, and without its deleted users.

    A model that is fitted on it knows which of the store's events it holds.

    Args:
        data: The events and the graph, as read from their files.
        store: The SQLite file of a `Live` or of `kgmotif serve`. It is only read.

    Returns:
        A new dataset.

    Raises:
        InputError: If there is no such file, or if it deletes every user.
        KgmotifError: If the store cannot be read.
    """
    with Store(store, is_writer=False) as opened:
        posted = all_posted(opened, data.interactions)
        deleted = opened.deleted_among(data.users.text)
        grown = PostedItems.read(opened, data).data
    last_fitted_number = data.stores.get(opened.id)
    newest = int(posted["number"].to_numpy().max(initial=last_fitted_number or 0))
    merged = _merged(grown, posted, deleted, last_fitted_number, store)
    return replace(merged, stores=data.stores | {opened.id: newest})


def without_deleted(data: Dataset, store: PathLike) -> Dataset:
    """The dataset without a store's deleted users. A server adds the store's events on top."""
    deleted = deleted_in(store, data.users.text)
    nothing = posted_table([], data.interactions)
    return _merged(data, nothing, deleted, None, store) if deleted else data


def facts_without(facts: UserFacts, users: pl.Series) -> UserFacts:
    """The facts about users, with none about these."""
    is_kept = ~facts.users.text.is_in(users.implode()).to_numpy()
    return replace(facts, by_user=facts.by_user.keep(is_kept[facts.by_user.row_indices]))


def _merged(
    data: Dataset,
    posted: pl.DataFrame,
    deleted_users: list[str],
    last_fitted_number: int | None,
    store: PathLike,
) -> Dataset:
    """`last_fitted_number` is that of the last event that `data` took from the store, if any."""
    events = data.interactions
    deleted = pl.Series(deleted_users, dtype=pl.String)
    is_kept = ~pl.col("user").is_in(deleted.implode())
    posted = posted.with_columns(
        respelt(posted["item"], data.items.text), spelt_as_known(posted["user"], data.users.text)
    )
    fitted = events.log_frame().filter(is_kept)
    if last_fitted_number is None:
        new = posted.filter(~are_in_files(posted, fitted, events.are_counts))
    else:
        # A deleted user's fitted events go, so all that they have posted since is new.
        new = posted.filter(~is_kept | (pl.col("number") > last_fitted_number))
    rows = pl.concat([fitted, new[LOG_COLUMNS]])
    if rows.is_empty():
        raise InputError(f"No events are left: {store} deletes every user.")
    events = events.alike(rows)
    kept_users = data.users.text.filter(~data.users.text.is_in(deleted.implode()))
    users = Ids.sorted(events.users.text, kept_users)
    items = Ids.sorted(data.items.text, events.items.text)
    user_facts = data.user_facts and facts_without(data.user_facts, deleted).with_users(users)
    events = events.with_users(users).with_items(items)
    retired = data.retired
    if data.retires_unlisted:
        retired |= frozenset(items.text.filter(data.items.find(items.text) < 0))
    return replace(data, interactions=events, user_facts=user_facts, retired=retired)
