"""Joins one user's fitted events with their posted ones, so that each counts once."""

from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np
import polars as pl

from kgmotif.data.dataset import Dataset
from kgmotif.data.interactions import Interactions
from kgmotif.live.posted_events import EVENT_COLUMNS, SAME_MOMENT, are_in_files, event_table, is_at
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
        posted = event_table(self.store.events_of(self.id, after=self._last_fitted_number or 0))
        own = self._own(events.log)
        first_time = posted["timestamp"].to_numpy().min(initial=np.inf)
        if self._last_fitted_number is None and (own.timestamps >= first_time - SAME_MOMENT).any():
            posted = posted.filter(~are_in_files(posted, self._fitted_table(), events.are_counts))
        items = self.data.items.find_twins(posted["item"].to_list())
        is_known = items >= 0
        return events.of_one(
            np.concatenate([own.histories.values, items[is_known]]),
            np.concatenate([own.ratings, posted["rating"].to_numpy()[is_known]]),
            np.concatenate([own.timestamps, posted["timestamp"].to_numpy()[is_known]]),
            np.concatenate([own.repeats, np.ones(is_known.sum(), np.int32)]),
        )

    def listed_events(self) -> list[PastEventDict]:
        """Their events, oldest first, as they are shown.

        A posted event stays as it was given when it has been fitted. Then the fitted row of its
        item tells only what the data files add.
        """
        posted = event_table(self.store.events_of(self.id))
        fitted = self._fitted_table()
        are_counts = self.data.interactions.are_counts
        if self._last_fitted_number is None:
            posted_and_fitted = posted.filter(are_in_files(posted, fitted, are_counts))
        else:
            posted_and_fitted = posted.filter(pl.col("number") <= self._last_fitted_number)
        from_files = _less_posted(fitted, posted_and_fitted, are_counts)
        events = pl.concat([from_files, posted.drop("number")], how="diagonal")
        return [
            cast(PastEventDict, {name: value for name, value in row.items() if value is not None})
            for row in events.sort("timestamp", maintain_order=True).iter_rows(named=True)
        ]

    @property
    def _last_fitted_number(self) -> int | None:
        """The number up to which the dataset took their events from the store, if it took any."""
        return self.data.stores.get(self.store.id) if self.index >= 0 else None

    def _own(self, events: Interactions) -> Interactions:
        """Their history among the dataset's events, or no history."""
        return events.select(slice(0, 0)) if self.index < 0 else events.one(self.index)

    def _fitted_table(self) -> pl.DataFrame:
        own = self._own(self.data.interactions)
        items = self.data.items.take(own.histories.values)
        columns = {
            "user": pl.Series([self.id] * len(items), dtype=pl.String),
            "item": items,
            "rating": own.ratings,
            "timestamp": own.timestamps,
            "repeats": own.repeats,
        }
        return pl.DataFrame(columns, nan_to_null=True)


def _less_posted(fitted: pl.DataFrame, posted: pl.DataFrame, are_counts: bool) -> pl.DataFrame:
    """What is left of a user's fitted rows without the posted events that went into them."""
    time = pl.col("timestamp")
    rating = pl.col("rating")
    by_item = posted.group_by("item").agg(
        n_posted=time.n_unique(),
        last_time=time.max(),
        total=rating.sum(),
        last_rating=rating.drop_nulls().last(),
    )
    ends_posted = is_at(pl.col("last_time")).fill_null(False)
    if are_counts:
        rating_left = rating - pl.col("total").fill_null(0)
    else:
        rating_left = pl.when(~ends_posted | rating.ne_missing(pl.col("last_rating"))).then(rating)
    rows = fitted.join(by_item, on="item", how="left", maintain_order="left")
    rows = rows.filter(pl.col("repeats") > pl.col("n_posted").fill_null(0))
    return rows.with_columns(rating_left, pl.when(~ends_posted).then(time))[EVENT_COLUMNS]
