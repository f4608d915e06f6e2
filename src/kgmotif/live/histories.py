"""Joins users' fitted events with their posted ones, so that each counts once."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from kgmotif.arrays import Indices, Int32
from kgmotif.data.dataset import Dataset
from kgmotif.data.interactions import Interactions
from kgmotif.live.listing import listed, rows_of_files
from kgmotif.live.overlap import are_in_files, may_be_posted
from kgmotif.live.posted_events import LOG_COLUMNS, indexed_log, posted_table
from kgmotif.live.store import Store, UserStatus
from kgmotif.schemas import PastEventDict


@dataclass(frozen=True, eq=False)
class LiveUser:
    """One user, as a dataset and a store have them.

    Attributes:
        data: The dataset that the model was fitted on.
        store: The store.
        id: The user's id.
        status: What the store said of them.
    """

    data: Dataset
    store: Store
    id: str
    status: UserStatus

    @cached_property
    def index(self) -> int:
        """Their index in the dataset. It is -1 if they are not in it, or were deleted."""
        return -1 if self.status.was_deleted else int(self.data.users.find_each([self.id])[0])

    @property
    def is_known(self) -> bool:
        """Whether they have posted events, or are in the dataset and not deleted."""
        return self.status.newest > 0 or self.index >= 0

    @property
    def has_new_events(self) -> bool:
        """Whether the store has events of theirs that the dataset did not take from it."""
        return self.status.newest > (self._last_fitted_number or 0)

    def merged_events(self, events: Interactions) -> Interactions:
        """Their history with their posted events, but for those of items that the dataset lacks.

        Args:
            events: The dataset's events, as the model reads them.
        """
        stored = self.store.events_of(self.id, after=self._last_fitted_number or 0)
        posted = posted_table(stored, events)
        items = self.data.items.find_twins(posted["item"].to_list())
        owners = np.zeros(len(posted), np.int32)
        log = histories_of(events.log, np.array([self.index]))
        log = replace(log, items=events.items, poor_below=events.poor_below)
        return with_posted(log, posted, owners, items, may_overlap=self._last_fitted_number is None)

    def listed_events(self) -> list[PastEventDict]:
        """Their events, oldest first. A posted one stays as it was given, also once fitted."""
        events = self.data.interactions
        posted = posted_table(self.store.events_of(self.id), events)
        indexed = _as_one_history(posted, self.data.items.find_twins(posted["item"].to_list()))
        fitted = indexed_log(histories_of(events.log, np.array([self.index])))
        if self._last_fitted_number is None:
            posted_and_fitted = indexed.filter(are_in_files(indexed, fitted, events.are_counts))
        else:
            posted_and_fitted = indexed.filter(pl.col("number") <= self._last_fitted_number)
        from_files = rows_of_files(fitted, posted_and_fitted, events.are_counts)
        from_files = from_files.with_columns(item=self.data.items.text.gather(from_files["item"]))
        return listed(self.id, from_files.drop("user"), posted.drop("user"), events.are_counts)

    @property
    def _last_fitted_number(self) -> int | None:
        """The number up to which the dataset took their events from the store, if it took any."""
        return self.data.stores.get(self.store.id) if self.index >= 0 else None


def histories_of(events: Interactions, indices: Indices) -> Interactions:
    """These users' histories. That of the index -1 is empty."""
    offsets = events.histories.offsets
    lengths = np.where(indices >= 0, offsets[indices + 1] - offsets[indices], 0)
    return events.spans(offsets[indices], lengths)


def with_posted(
    log: Interactions, posted: pl.DataFrame, owners: Int32, items: Int32, *, may_overlap: bool
) -> Interactions:
    """The histories of a log with some posted events in them, and each item once.

    It is NumPy's work, since each step of Polars would take as long as all of it does for one user.

    Args:
        posted: A `posted_table`.
        owners: The history of each of its events.
        items: The item of each. With -1, the event is left out.
        may_overlap: Whether some may have come into the log through its files too.
    """
    is_new = items >= 0
    if may_overlap and may_be_posted(log.timestamps, posted).any():
        indexed = posted.with_columns(user=owners, item=items)[LOG_COLUMNS].filter(is_new)
        is_new[is_new] = ~are_in_files(indexed, indexed_log(log), log.are_counts)
    columns = [posted[name].to_numpy()[is_new] for name in LOG_COLUMNS[2:]]
    return log.with_events(owners[is_new], items[is_new], columns)


def _as_one_history(posted: pl.DataFrame, items: Int32) -> pl.DataFrame:
    """One user's posted events, with indices for ids as `indexed_log` has them."""
    return posted.with_columns(user=pl.lit(0, pl.Int32), item=items)
