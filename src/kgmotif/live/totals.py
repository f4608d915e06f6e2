"""How many users, items and events a model has, with its store's updates."""

from typing import NamedTuple

import numpy as np
import polars as pl

from kgmotif.arrays import Int32
from kgmotif.data.dataset import Dataset
from kgmotif.live.identity import indices_of_users
from kgmotif.live.overlap import SAME_MOMENT, are_in_files
from kgmotif.live.posted_events import all_posted, indexed_log
from kgmotif.live.snapshot import Snapshot
from kgmotif.live.store import Store


class Totals(NamedTuple):
    """The users, the items on offer, the events of all users' histories, and the graph's facts."""

    users: int
    items: int
    events: int
    facts: int


def totals_of(snapshot: Snapshot) -> Totals:
    """The totals with all posts, deletions and retirements. It takes a pass over the store."""
    data = snapshot.model.data
    n_items = len(data.items) - len(data.retired)
    return Totals(len(snapshot.users), n_items, _n_events(data, snapshot.store), len(data.graph))


def _n_events(data: Dataset, store: Store) -> int:
    log = data.interactions.log
    deleted = store.deleted_among(data.users.text)
    gone = data.users.find_each(deleted)
    n_fitted = len(log) - int(log.histories.lengths[gone].sum())
    last = data.stores.get(store.id)
    if last is None:
        return n_fitted + store.count_events() - _n_also_in_files(data, store, gone)
    # A deleted user's fitted events go, so all that they have posted since counts.
    n_refitted = sum(row[0] <= last for user in deleted for row in store.events_of(user))
    return n_fitted + n_refitted + store.count_events(after=last)


def _n_also_in_files(data: Dataset, store: Store, deleted: Int32) -> int:
    """How many posted events the fit has read from its files."""
    events = data.interactions
    end = np.fmax.reduce(events.log.timestamps, initial=-np.inf)
    posted = all_posted(store, events, until=float(end) + SAME_MOMENT)
    users = indices_of_users(posted["user"].to_list(), data.users)
    is_kept = (users >= 0) & ~np.isin(users, deleted)
    posters, places = np.unique(users[is_kept], return_inverse=True)
    posted = posted.filter(is_kept)
    posted = posted.with_columns(
        user=pl.Series(places, dtype=pl.Int32), item=data.items.find_twins(posted["item"].to_list())
    )
    fitted = indexed_log(events.log.select(posters))
    return int(are_in_files(posted, fitted, events.are_counts).sum())
