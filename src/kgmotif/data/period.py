"""When a log starts and ends, without a few stray dates.

Its end is "now" for the models, and where the test period of the protocol "later" ends. It follows
from the events and not from the clock, so the same input gives the same result.
"""

import numpy as np

from kgmotif.arrays import Bool, Float64
from kgmotif.data.interactions import EARLIEST_DATE, Interactions

HOUR = 3600.0
DAY = 24 * HOUR

# So many users' last events may be strays, or posts to an old model.
_STRAY_SHARE = 0.02
_LEAST_USERS = 3
# A time is the end only if the days before it have this share of the usual number of users.
_LEAST_ACTIVITY = 0.1
_ACTIVITY_SPAN = 14 * DAY
# Posts lead further than that from the fit once this share of its active users, or this many, post.
_SHARE_OF_POSTERS = 0.5
_ENOUGH_POSTERS = 1000


def start_of(events: Interactions) -> float:
    """When some events with dates start. It is the rule of `present_of`, with time reversed."""
    dated = events.keep(events.timestamps >= EARLIEST_DATE)
    firsts = dated.histories.offsets[:-1][dated.histories.lengths > 0]
    return -_last_not_stray(-dated.timestamps[firsts])


def end_of(events: Interactions) -> float:
    """When some events with dates end.

    A few users who come after a long pause leave the end before it, as their posts would.
    """
    times = last_times(events)
    end = present_of(times)
    dated = np.sort(times[times <= end])
    for paused in dated[:-1][_is_long_pause(dated[:-1], dated[1:], end)]:
        earlier_end = present_of(times[times <= paused])
        late = np.flatnonzero(times > paused)
        if _are_few(len(late), times[times <= paused], earlier_end):
            # Regulars go on through a pause among the last times.
            own = events.log.select(late).timestamps
            if _is_long_pause(paused, own[own > paused].min(), end):
                return earlier_end
    return end


def last_times(events: Interactions) -> Float64:
    """The date of each history's last event; NaN if it has none."""
    times = np.full(events.n_histories, np.nan)
    offsets = events.histories.offsets
    has_events = offsets[1:] > offsets[:-1]
    times[has_events] = events.timestamps[offsets[1:][has_events] - 1]
    return np.where(times >= EARLIEST_DATE, times, np.nan)


def present_of(user_times: Float64) -> float:
    """The latest of the users' last times that enough others come shortly before.

    So a stray date does not leave every window empty.
    """
    return _last_not_stray(user_times[user_times >= EARLIEST_DATE])


def present_with_posts(end: float, fitted_times: Float64, posted_times: Float64) -> float:
    """The present of a log that had this end, given the last times of its users and of posters.

    A few posts long after the fit leave it where it is, since they could not fill the windows.
    """
    times = np.concatenate([fitted_times, posted_times])
    if _are_few(int(np.count_nonzero(posted_times > end)), fitted_times, end):
        times = times[times <= end + _ACTIVITY_SPAN]
    return max(end, present_of(times))


def _are_few(n_late: int, times: Float64, end: float) -> bool:
    """Whether so many later users are too few to lead far from an end, by others' last times."""
    n_active = np.count_nonzero((times > end - _ACTIVITY_SPAN) & (times <= end + _ACTIVITY_SPAN))
    return bool(n_late < min(_SHARE_OF_POSTERS * n_active, _ENOUGH_POSTERS))


def _is_long_pause(start: Float64, stop: Float64, end: float) -> Bool:
    """Whether it is longer than the span of activity, and than all the time since."""
    return stop - start > np.maximum(_ACTIVITY_SPAN, end - stop)


def _last_not_stray(times: Float64) -> float:
    times = np.sort(times, kind="stable")
    n_strays = min(max(_LEAST_USERS, int(_STRAY_SHARE * len(times))), len(times) // 2)
    places = np.arange(len(times) - 1 - n_strays, len(times))
    n_active = places + 1 - np.searchsorted(times, times[places] - _ACTIVITY_SPAN)
    is_usual = n_active >= min(max(_LEAST_ACTIVITY * n_active[0], _LEAST_USERS), n_active[0])
    return float(times[places[is_usual][-1]])
