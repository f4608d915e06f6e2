"""Follows what a store changes of the fit's pairs of a user and an item, for a model's trend.

Each look at the store merges the histories of only those users who were posted to or deleted since
the last, and puts their rows in place of those that they had.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from kgmotif.arrays import Float64, Int8, Int32, Int64, offsets_of
from kgmotif.data.dataset import Dataset
from kgmotif.data.event_types import EventType
from kgmotif.data.ids import Ids
from kgmotif.data.interactions import Interactions
from kgmotif.features.timeline import RecentChanges
from kgmotif.live.histories import histories_of, with_posted
from kgmotif.live.identity import indices_of_users, plain_id
from kgmotif.live.posted_events import all_posted, posted_table
from kgmotif.live.store import Store

# For more users than this, one pass over the store is quicker than asking it about each.
_MOST_USERS_ASKED_ABOUT = 20_000


class _Rows(NamedTuple):
    """Some users' changed pairs, with those of one user together.

    The first three have an entry for each user, and the others for each pair. A user's key is the
    start of their hash in the store, which is all that a deletion leaves of them.
    """

    keys: Int64
    n_pairs: Int64
    user_times: Float64
    items: Int32
    times: Float64
    fitted_times: Float64
    types: Int8
    fitted_types: Int8

    def replacing(self, keys: Int64, new: "_Rows") -> "_Rows":
        """These rows without the users who have these keys, and with the new ones."""
        gone = np.flatnonzero(np.isin(self.keys, keys))
        offsets = offsets_of(self.n_pairs)
        of_users = _slices_between(gone, gone + 1)
        of_pairs = _slices_between(offsets[gone], offsets[gone + 1])
        kept = [of_users] * 3 + [of_pairs] * 5
        old_columns: list[Any] = list(self)
        columns: list[Any] = [
            np.concatenate([*(old[part] for part in parts), added])
            for old, parts, added in zip(old_columns, kept, new, strict=True)
        ]
        return _Rows(*columns)


@dataclass(frozen=True, eq=False)
class _FittedUsers:
    """Finds the fit's users by their keys. The table for that is built at the first deletion."""

    store: Store
    ids: Ids

    def with_keys(self, keys: Int64) -> list[str]:
        """The users of the fit who have any of these keys."""
        if not len(keys):
            return []
        return self.ids.take(np.flatnonzero(np.isin(self._keys, keys))).to_list()

    @cached_property
    def _keys(self) -> Int64:
        return _keys_of([self.store.hasher.user(user) for user in self.ids.text])


@dataclass(frozen=True, eq=False)
class RecentEvents:
    """What a store's events and deletions change of a dataset's, up to a time of the store's clock.

    Attributes:
        data: The dataset of the fit, with the store's items.
        waiting: Users who have had events for items that `data` lacks.
    """

    store: Store
    data: Dataset
    clock: int
    rows: _Rows
    waiting: frozenset[str]
    fitted_users: _FittedUsers = field(repr=False)

    @classmethod
    def read(cls, store: Store, data: Dataset) -> "RecentEvents":
        """All the changes that the store has now."""
        clock = store.clock()
        events = data.interactions
        deleted = store.deleted_among(data.users.text)
        last_fitted_number = data.stores.get(store.id, 0)
        # A deleted user's fitted events go, so all that they have posted since counts.
        refitted = [
            row for user in deleted for row in store.events_of(user) if row[0] <= last_fitted_number
        ]
        parts = [posted_table(refitted, events), all_posted(store, events, last_fitted_number)]
        rows, waiting = _changed_pairs(store, data, pl.concat(parts), deleted)
        return cls(store, data, clock, rows, waiting, _FittedUsers(store, data.users))

    @property
    def changes(self) -> RecentChanges:
        """The changes, as a scorer takes them."""
        rows = self.rows
        user_times = rows.user_times[~np.isnan(rows.user_times)]
        return RecentChanges(
            rows.items, rows.times, rows.fitted_times, user_times, rows.types, rows.fitted_types
        )

    def updated(self) -> "RecentEvents":
        """These changes, and those that the store has gained since."""
        # Read first, so that what arrives meanwhile is looked at again.
        clock = self.store.clock()
        erased = _keys_of(self.store.deleted_after(self.clock))
        users = [*self.store.users(after=self.clock), *self.fitted_users.with_keys(erased)]
        return replace(self, clock=clock)._with_users_again(users, erased)

    def with_items(self, data: Dataset) -> "RecentEvents":
        """The same for data that has more items, for which events may have been waiting."""
        grown = replace(self, data=data, waiting=frozenset())
        return grown._with_users_again(list(self.waiting), _keys_of([]))

    def _with_users_again(self, users: list[str], erased: Int64) -> "RecentEvents":
        """With these users as the store has them now, and without other users of `erased` keys."""
        if not users and not len(erased):
            return self
        if len(users) > _MOST_USERS_ASKED_ABOUT:
            return self.read(self.store, self.data)
        store = self.store
        last_fitted_number = self.data.stores.get(store.id, 0)
        by_hash = {store.hasher.user(user): user for user in users}
        deleted = []
        stored = []
        for user in by_hash.values():
            was_deleted = store.user_status(user).was_deleted
            if was_deleted:
                deleted.append(user)
            stored += store.events_of(user, after=0 if was_deleted else last_fitted_number)
        posted = posted_table(stored, self.data.interactions)
        new, waiting = _changed_pairs(store, self.data, posted, deleted)
        rows = self.rows.replacing(np.concatenate([_keys_of(list(by_hash)), erased]), new)
        waiting = self.waiting if waiting <= self.waiting else self.waiting | waiting
        return replace(self, rows=rows, waiting=waiting)


def _changed_pairs(
    store: Store, data: Dataset, posted: pl.DataFrame, deleted: list[str]
) -> tuple[_Rows, frozenset[str]]:
    """The rows of some users, and those of them who wait for an item.

    Args:
        posted: All of their events that the fit did not take from the store.
        deleted: Those of them who were deleted. They may have no events.
    """
    ids, owners = _distinct([*deleted, *posted["user"]], one_spelling=True)
    is_deleted = np.bincount(owners[: len(deleted)], minlength=len(ids)) > 0
    owners = owners[len(deleted) :]
    item_ids, item_places = _distinct(posted["item"].to_list(), one_spelling=False)
    items = data.items.find_twins(item_ids)[item_places]
    waiting = frozenset(ids[owner] for owner in np.unique(owners[items < 0]))

    events = data.interactions
    indices = indices_of_users(ids, data.users)
    kept = histories_of(events.log, np.where(is_deleted, -1, indices))
    may_overlap = store.id not in data.stores
    merged = with_posted(kept, posted, owners, items, may_overlap=may_overlap)
    now = merged.chosen()
    before = histories_of(events, indices).chosen()

    user_times = np.full(len(ids), np.nan)
    np.fmax.at(user_times, now.histories.row_indices, now.timestamps)
    user_times[merged.log.histories.lengths == kept.histories.lengths] = np.nan
    pairs, times, fitted_times, types, fitted_types = _differences(now, before)
    n_pairs = np.bincount(pairs >> 32, minlength=len(ids))
    keys = _keys_of([store.hasher.user(user) for user in ids])
    items = (pairs & 0xFFFFFFFF).astype(np.int32)
    rows = _Rows(keys, n_pairs, user_times, items, times, fitted_times, types, fitted_types)
    return rows, waiting


def _distinct(ids: list[str], *, one_spelling: bool) -> tuple[list[str], Int32]:
    """The distinct ids, and the place of each given one among them."""
    spellings = {id_: plain_id(id_) if one_spelling else id_ for id_ in dict.fromkeys(ids)}
    firsts = {plain: id_ for id_, plain in reversed(spellings.items())}
    places = {plain: place for place, plain in enumerate(firsts)}
    places = {id_: places[plain] for id_, plain in spellings.items()}
    return list(firsts.values()), np.fromiter(map(places.__getitem__, ids), np.int32, len(ids))


def _differences(
    now: Interactions, before: Interactions
) -> tuple[Int64, Float64, Float64, Int8, Int8]:
    """The `pair_keys` whose time or type differs, sorted, and then both times and both types."""
    keys = [view.histories.pair_keys for view in (now, before)]
    pairs, places = np.unique(np.concatenate(keys), return_inverse=True)

    def by_pair(view: Interactions, own_places: Int64) -> tuple[Float64, Int8]:
        times = np.full(len(pairs), np.nan)
        times[own_places] = view.timestamps
        types = np.full(len(pairs), EventType.CHOICE, np.int8)
        types[own_places] = np.minimum(view.types, EventType.CHOICE)
        return times, types

    times, types = by_pair(now, places[: len(now)])
    fitted_times, fitted_types = by_pair(before, places[len(now) :])
    has_time = ~np.isnan(times) | ~np.isnan(fitted_times)
    differs = has_time & ((times != fitted_times) | (types != fitted_types))
    return (
        pairs[differs],
        times[differs],
        fitted_times[differs],
        types[differs],
        fitted_types[differs],
    )


def _keys_of(hashes: list[bytes]) -> Int64:
    return np.frombuffer(b"".join(user_hash[:8] for user_hash in hashes), np.int64)


def _slices_between(starts: Int64, ends: Int64) -> list[slice]:
    """What lies before, between and after some sorted ranges."""
    return list(map(slice, [0, *ends.tolist()], [*starts.tolist(), None]))
