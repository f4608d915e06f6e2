"""The window of the protocol "later": the days at a log's end that are held out."""

import math
from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Float64, Int32
from kgmotif.data.choices import are_choices, lowest_choice
from kgmotif.data.interactions import Interactions
from kgmotif.data.period import DAY, end_of, start_of

_USUAL_DAYS = (30, 60, 90, 180, 365)
_LONGEST_SHARE_OF_LOG = 0.25
# A window grows until this many users return in it. The protocol is no default with too few.
_ENOUGH_USERS = 200
_LEAST_USERS = 50
# A small log needs only this share of its users, but not fewer than the number.
_SHARE_OF_USERS = 0.25
_LEAST_USERS_OF_A_SMALL_LOG = 10


class Window(NamedTuple):
    """A period in seconds since 1970. It includes its start, but not its end."""

    start: float
    end: float = math.inf

    def __str__(self) -> str:
        start = np.datetime_as_string(np.datetime64(math.floor(self.start), "s"), "auto")
        if self.end == math.inf:
            return f"the events from {start} on"
        days = (self.end - self.start) / DAY
        return f"the day from {start}" if days == 1 else f"the {days:,.4g} days from {start}"


def last_days(log: Interactions, days: float) -> Window:
    """The window of this length at the end of a log with dates."""
    return _ending_after(end_of(log), days)


def suitable_window(log: Interactions) -> tuple[Window, bool]:
    """The shortest usual window in which enough users return, or else the one in which most do.

    Returns:
        The window, and whether its users are enough to compare models on.
    """
    last = end_of(log)
    longest = _LONGEST_SHARE_OF_LOG * (last - start_of(log)) / DAY
    longest = math.floor(longest) or longest
    lengths = sorted({min(days, longest) for days in _USUAL_DAYS})
    windows = [_ending_after(last, days) for days in lengths]
    counts = _returning_users(log, windows)
    n_users = np.count_nonzero(log.histories.lengths)
    of_small_log = max(_SHARE_OF_USERS * n_users, _LEAST_USERS_OF_A_SMALL_LOG)
    best = int(np.argmax(np.minimum(counts, min(_ENOUGH_USERS, of_small_log))))
    return windows[best], counts[best] >= min(_LEAST_USERS, of_small_log)


def _ending_after(last: float, days: float) -> Window:
    """The window that ends just after a time: at midnight, unless it is shorter than a day."""
    step = DAY if days >= 1 else 1.0
    end = (last // step + 1) * step
    return Window(end - days * DAY, end)


def _returning_users(log: Interactions, windows: list[Window]) -> list[int]:
    """For each window, how many earlier users choose an earlier item in it."""
    times = np.nan_to_num(log.timestamps, nan=-np.inf)
    user_starts = _first_times(log.histories.row_indices, times)
    item_starts = _first_times(log.histories.values, times)
    standing = log.standing()
    choices = standing.keep(are_choices(standing.types, lowest_choice(standing)))
    users = choices.histories.row_indices
    known_since = np.maximum(user_starts[users], item_starts[choices.histories.values])
    counts = []
    for start, end in windows:
        is_within = (choices.timestamps >= start) & (choices.timestamps < end)
        counts.append(len(np.unique(users[is_within & (known_since < start)])))
    return counts


def _first_times(indices: Int32, times: Float64) -> Float64:
    firsts = np.full(indices.max() + 1, np.inf)
    np.minimum.at(firsts, indices, times)
    return firsts
