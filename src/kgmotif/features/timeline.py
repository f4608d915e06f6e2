"""When items were chosen: how many users each item had in windows of time."""

from collections.abc import Hashable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from kgmotif.arrays import Float32, Float64, Int8, Int32, Int64, Ragged
from kgmotif.compiled import kernel, slices
from kgmotif.data.event_types import EventType
from kgmotif.data.interactions import EARLIEST_DATE, Interactions
from kgmotif.data.period import DAY, HOUR, end_of, last_times, present_with_posts

WINDOW_DAYS = (1, 3, 7, 14, 30, 60, 120, 365)
"""The lengths of the windows. Model files store counts for these, so they never change."""

_USERS_AT_ONCE = 50_000


class RecentChanges(NamedTuple):
    """What a store has changed since the fit.

    All but `user_times` have a row for each pair of a user and an item that has changed. A pair's
    time and type are those that it has in the view with each item once, without dislikes.

    Attributes:
        items: The pair's item.
        times: Its time now. It is NaN if the pair is gone: returned, disliked, or its user deleted.
        fitted_times: Its time in the fit, or NaN if it had none.
        user_times: The latest time of each user who has posted.
        types: The pair's `EventType` now. All those above `CHOICE` are given as that.
        fitted_types: The same in the fit.
    """

    items: Int32
    times: Float64
    fitted_times: Float64
    user_times: Float64
    types: Int8
    fitted_types: Int8

    def of_choices(self, lowest: int) -> "RecentChanges":
        """The changes as they are if no pair counts whose type is below `lowest`."""
        return self._replace(
            times=np.where(self.types >= lowest, self.times, np.nan),
            fitted_times=np.where(self.fitted_types >= lowest, self.fitted_times, np.nan),
        )


class Timeline:
    """The users of each item in each of some windows, up to now or up to an earlier time.

    Args:
        events: Dated events, with each item once.
        now: Where the windows end. The few events that are later count in all of them.
        counts: `users_now`, if they have been counted already.
        shares: The same for `usual_shares`.
        window_days: The lengths of the windows, ascending.
    """

    has_posted_steps = False
    """Whether views, wishes or carts that were posted are among the counts."""

    # The times of the last changes, and their `_present_with`. A `_ChangedTimeline` here would make
    # a cycle, which a server never collects.
    _latest: "tuple[Float64, Timeline] | None" = None

    def __init__(
        self,
        events: Interactions,
        now: float,
        counts: Int32 | None = None,
        shares: Float32 | None = None,
        window_days: tuple[int, ...] = WINDOW_DAYS,
    ) -> None:
        self._events = events
        self.now = now
        self.fitted_now = now
        self._counts = counts
        self._shares = shares
        self._window_days = window_days
        self._windows = DAY * np.array(window_days, np.float64)

    @staticmethod
    def of(events: Interactions) -> "Timeline":
        """The timeline of these events, up to where they really end."""
        return Timeline(events, end_of(events))

    @cached_property
    def users_now(self) -> Int32:
        """For each window (row) and item, the users who chose the item in it."""
        if self._counts is not None:
            return self._counts
        events = self._events.chosen()
        starts = self.now - self._windows
        return _count(events.histories.values, events.timestamps, starts, len(events.items))

    @cached_property
    def usual_shares(self) -> Float32:
        """For each window (row) and item, its share of all items' users in such windows at large.

        Someone who buys an item every week is among its users in every month, and counts in each.
        """
        if self._shares is not None:
            return self._shares
        sums = np.zeros((len(self._windows), self._n_items))
        for users in slices(self._events.n_histories, _USERS_AT_ONCE):
            log = self._events.select(users).standing().chosen()
            previous = _previous_times(log.histories, log.timestamps, self._n_items)
            _add_coverage(sums, log.histories.values, log.timestamps - previous, self._windows)
        return np.asarray(sums / sums.sum(axis=1, keepdims=True).clip(1), np.float32)

    @cached_property
    def totals_now(self) -> Int64:
        """For each window, the sum of `users_now`."""
        return np.asarray(self.users_now.sum(axis=1))

    def users_before(self, time: float, n_windows: int) -> Int32:
        """Like `users_now`, for the first few windows, from the events before a time."""
        items, times, previous = self._by_time
        starts = time - self._windows[:n_windows]
        first, end = np.searchsorted(times, [starts[-1], time])
        span = slice(first, end)
        return _count_distinct(items[span], times[span], previous[span], starts, self._n_items)

    def with_changes(self, changes: RecentChanges) -> "Timeline":
        """The timeline with what has been posted."""
        # A posted item has the same changes taken up again.
        latest = self._latest
        if latest is None or latest[0] is not changes.times:
            latest = (changes.times, self._present_with(changes))
            self._latest = latest
        _, present = latest
        return _ChangedTimeline(self, present)

    def _present_with(self, changes: RecentChanges) -> "Timeline":
        """A timeline whose windows end at the present of the changes, and count them."""
        now = present_with_posts(self.now, self._last_times, changes.user_times)
        # The windows move by whole hours, so that not every post has all events counted again.
        end = self.now + (now - self.now) // HOUR * HOUR
        if end != self._moved[0].now:
            self._moved[0] = Timeline(self._events, end, window_days=self._window_days)
        fitted = self._moved[0].users_now
        n_items = max(fitted.shape[1], int(changes.items.max(initial=0)) + 1)
        starts = end - self._windows
        counts = _count(changes.items, changes.times, starts, n_items)
        counts -= _count(changes.items, changes.fitted_times, starts, n_items)
        counts[:, : fitted.shape[1]] += fitted
        present = Timeline(self._events, now, counts, window_days=self._window_days)
        present.has_posted_steps = bool((changes.types < EventType.CHOICE).any())
        return present

    def to_state(self) -> dict[str, Any]:
        """What a model file stores, so that its first answer needs no pass over all events."""
        return {"now": self.now, "counts": self.users_now, "shares": self.usual_shares}

    @cached_property
    def memo(self) -> dict[Hashable, Float64]:
        """A place for what others work out from `users_now`."""
        return {}

    @property
    def _n_items(self) -> int:
        return len(self._events.items)

    @cached_property
    def _last_times(self) -> Float64:
        return np.sort(last_times(self._events))

    @cached_property
    def _moved(self) -> "list[Timeline]":
        return [Timeline(self._events, self.now, self.users_now, window_days=self._window_days)]

    @cached_property
    def _by_time(self) -> tuple[Int32, Float64, Float64]:
        """Every dated event's item and time, and the time of its user's last event with it."""
        log = self._events.standing().chosen()
        previous = _previous_times(log.histories, log.timestamps, self._n_items)
        dated = np.flatnonzero(log.timestamps >= EARLIEST_DATE)
        order = dated[np.argsort(log.timestamps[dated])]
        return log.histories.values[order], log.timestamps[order], previous[order]


class _ChangedTimeline(Timeline):
    """A fitted timeline with posted events. They have no bearing on its past."""

    def __init__(self, fitted: Timeline, present: Timeline) -> None:
        super().__init__(
            fitted._events, present.now, present.users_now, fitted.usual_shares, fitted._window_days
        )
        self.has_posted_steps = present.has_posted_steps
        self.totals_now = present.totals_now
        self.memo = present.memo
        self.fitted_now = fitted.now
        self._fitted = fitted

    def users_before(self, time: float, n_windows: int) -> Int32:
        return self._fitted.users_before(time, n_windows)

    def with_changes(self, changes: RecentChanges) -> Timeline:
        return self._fitted.with_changes(changes)


@kernel
def _count(items: Int32, times: Float64, starts: Float64, n_items: int) -> Int32:
    counts = np.zeros((len(starts), n_items), np.int32)
    for event in range(len(items)):
        window = len(starts) - 1
        # A log of dates alone would otherwise have 15 of them in 14 days.
        while window >= 0 and times[event] > starts[window]:
            counts[window, items[event]] += 1
            window -= 1
    return counts


@kernel
def _count_distinct(
    items: Int32, times: Float64, previous: Float64, starts: Float64, n_items: int
) -> Int32:
    """A user counts in a window by their first event in it. The events are in time order."""
    counts = np.zeros((len(starts), n_items), np.int32)
    for window in range(len(starts)):
        event = len(items) - 1
        while event >= 0 and times[event] >= starts[window]:
            counts[window, np.uint32(items[event])] += not previous[event] >= starts[window]
            event -= 1
    return counts


@kernel
def _add_coverage(sums: Float64, items: Int32, pauses: Float64, windows: Float64) -> None:
    """An event puts its user in a window's length of windows, less those that its last one did."""
    for window in range(len(windows)):
        for event in range(len(items)):
            share = pauses[event] / windows[window]
            sums[window, items[event]] += share if share < 1 else 1.0


@kernel
def _previous_times(histories: Ragged, times: Float64, n_items: int) -> Float64:
    offsets, items = histories
    previous = np.empty(len(items))
    latest = np.empty(n_items)
    for history in range(len(offsets) - 1):
        for event in range(offsets[history], offsets[history + 1]):
            latest[items[event]] = np.nan
        for event in range(offsets[history], offsets[history + 1]):
            previous[event] = latest[items[event]]
            latest[items[event]] = times[event]
    return previous
