"""Joins one user's fitted events with their posted ones, so that each counts once."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from kgmotif.arrays import Int32
from kgmotif.data.dataset import Dataset
from kgmotif.data.interactions import Interactions
from kgmotif.live.listing import listed, rows_of_files
from kgmotif.live.overlap import are_in_files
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
        posted = _as_one_history(posted, items).filter(items >= 0)
        rows = indexed_log(self._own(events.log))
        if self._last_fitted_number is None:
            posted = posted.filter(~are_in_files(posted, rows, events.are_counts))
        rows = pl.concat([rows, posted[LOG_COLUMNS]])
        return events.of_one(*(rows[name].to_numpy(writable=True) for name in LOG_COLUMNS[1:]))

    def listed_events(self) -> list[PastEventDict]:
        """Their events, oldest first. A posted one stays as it was given, also once fitted."""
        events = self.data.interactions
        posted = posted_table(self.store.events_of(self.id), events)
        indexed = _as_one_history(posted, self.data.items.find_twins(posted["item"].to_list()))
        fitted = indexed_log(self._own(events.log))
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

    def _own(self, events: Interactions) -> Interactions:
        """Their history among the dataset's events, or no history."""
        return events.select(slice(0, 0)) if self.index < 0 else events.one(self.index)


def _as_one_history(posted: pl.DataFrame, items: Int32) -> pl.DataFrame:
    """One user's posted events, with indices for ids as `indexed_log` has them."""
    return posted.with_columns(user=pl.lit(0, pl.Int32), item=items)
