"""What a model is told of the people it scores for."""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Float64, Indices, Int32, Int64, Rows, offsets_of, spans
from kgmotif.data.events.ratings import POOR_SHARE_OF_SCALE
from kgmotif.data.interactions import Interactions


def poor_rating_limit(ratings: Float64, share: float = POOR_SHARE_OF_SCALE) -> float:
    """Ratings below this are poor: 1 and 2 of five stars, or 0 where the choice is 0 or 1.

    >>> poor_rating_limit(np.array([1.0, 3, 5]))
    2.4
    """
    given = ratings[~np.isnan(ratings)]
    if len(given) == 0:
        return -np.inf
    # Not the extremes, or one mistyped rating would move the scale.
    low, high = np.quantile(given, [0.01, 0.99], method="nearest").tolist()
    # A scale starts at 1 or lower even if nobody uses its bottom, and ends at 1 or higher.
    low = min(low, 1)
    high = max(high, min(given.max(), 1))
    return float(low + share * (high - low))


class Events(NamedTuple):
    """One person's events, in any order. A rating or a time is NaN where there is none."""

    items: Int32
    ratings: Float64
    times: Float64


class History(NamedTuple):
    """Distinct items, oldest first. An item is liked unless it was rated poorly.

    A rating or a time is NaN where there is none.

    Attributes:
        repeats: How many events each item had.
        user: The known user whose whole history this is, or -1.
    """

    items: Int32
    is_liked: Bool
    ratings: Float64
    times: Float64
    repeats: Int32
    user: int = -1

    @staticmethod
    def of(events: Events, poor_limit: float, are_counts: bool) -> "History":
        """By the rules of `Interactions`, whose tables are far slower for one person."""
        moments = np.where(np.isnan(events.times), -np.inf, events.times)
        order = np.lexsort((moments, events.items))
        items, given = events.items[order], events.ratings[order]
        is_first = np.diff(items, prepend=-1) != 0
        groups, lasts = np.cumsum(is_first) - 1, order[np.diff(items, append=-1) != 0]
        # An item's events at the same time are one.
        is_new = is_first | (np.diff(events.times[order], prepend=np.nan) != 0)
        repeats = np.bincount(groups[is_new]).astype(np.int32)
        ratings = _last_or_total(given, groups, len(lasts), are_counts)
        places = np.lexsort((lasts, moments[lasts]))
        lasts, ratings = lasts[places], ratings[places]
        details = ratings, events.times[lasts], repeats[places]
        return History(events.items[lasts], ~(ratings < poor_limit), *details)

    def rated(self) -> "History":
        is_rated = ~np.isnan(self.ratings)
        return History(*(column[is_rated] for column in self[:-1]))  # type: ignore[arg-type]

    def alone(self) -> "Histories":
        rows = Rows(np.array([0, len(self.items)]), self.items)
        return Histories(rows, *self[1:-1], np.array([self.user], np.int32))


class Histories(NamedTuple):
    """The fields of `History`, for several."""

    items: Rows
    is_liked: Bool
    ratings: Float64
    times: Float64
    repeats: Int32
    users: Int32

    @staticmethod
    def of(
        items: Rows, ratings: Float64, times: Float64, repeats: Int32, poor_limit: float
    ) -> "Histories":
        return Histories(items, ~(ratings < poor_limit), ratings, times, repeats, _nobody(items))

    @staticmethod
    def of_known_users(events: Interactions, poor_limit: float) -> "Histories":
        details = events.ratings, events.timestamps, events.repeats
        histories = Histories.of(events.histories, *details, poor_limit)
        return histories._replace(users=np.arange(len(events.users), dtype=np.int32))

    @staticmethod
    def of_users(events: Interactions, users: Indices, poor_limit: float) -> "Histories":
        starts = events.histories.offsets[users]
        lengths = events.histories.offsets[users + 1] - starts
        own = spans(starts, lengths)
        items = Rows(offsets_of(lengths), events.histories.values[own])
        details = events.ratings[own], events.timestamps[own], events.repeats[own]
        return Histories.of(items, *details, poor_limit)._replace(users=users.astype(np.int32))

    @property
    def n_users(self) -> int:
        return self.items.n_rows

    def one(self, user: int) -> History:
        events = slice(*self.items.offsets[user : user + 2])
        return History(self.items.values[events], *self._at(events), int(self.users[user]))

    def take(self, users: Indices) -> "Histories":
        starts = self.items.offsets[users]
        whole = self.spans(starts, self.items.offsets[users + 1] - starts)
        return whole._replace(users=self.users[users])

    def between(self, users: slice) -> "Histories":
        offsets = self.items.offsets[users.start : users.stop + 1]
        whole = self._regrouped(offsets - offsets[0], slice(offsets[0], offsets[-1]))
        return whole._replace(users=self.users[users])

    def spans(self, starts: Int64, lengths: Int64) -> "Histories":
        """Runs of consecutive events, each as a history."""
        return self._regrouped(offsets_of(lengths), spans(starts, lengths))

    def keep(self, mask: Bool) -> "Histories":
        return Histories(self.items.keep(mask), *self._at(mask), _nobody(self.items))

    def shuffled(self, random: np.random.Generator) -> "Histories":
        """Each history in a random order, whatever order it had."""
        return self._regrouped(self.items.offsets, shuffled_within(self.items, random))

    def _regrouped(self, offsets: Int64, events: Int64 | slice) -> "Histories":
        items = Rows(offsets, self.items.values[events])
        return Histories(items, *self._at(events), _nobody(items))

    def _at(self, events: Int64 | Bool | slice) -> tuple[Bool, Float64, Float64, Int32]:
        return self.is_liked[events], self.ratings[events], self.times[events], self.repeats[events]


NOBODY = History(
    np.empty(0, np.int32), np.empty(0, np.bool_), np.empty(0), np.empty(0), np.empty(0, np.int32)
)


def shuffled_within(rows: Rows, random: np.random.Generator) -> Int64:
    """The places of the values, each row's in a random order that ignores the order they had."""
    owners = rows.owners.astype(np.int64) << 32
    by_value = np.argsort(owners + rows.values)
    return by_value[np.argsort(owners + random.integers(1 << 32, size=len(owners)), stable=True)]


def _last_or_total(values: Float64, groups: Int64, n_groups: int, is_total: bool) -> Float64:
    """For each of some ascending groups; NaN where it has no other value."""
    is_given, found = ~np.isnan(values), np.full(n_groups, np.nan)
    values, groups = values[is_given], groups[is_given]
    is_last = np.diff(groups, append=-1) != 0
    found[groups[is_last]] = (np.bincount(groups, values)[groups] if is_total else values)[is_last]
    return found


def _nobody(items: Rows) -> Int32:
    return np.full(items.n_rows, -1, np.int32)
