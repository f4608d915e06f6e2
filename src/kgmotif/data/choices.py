"""Which events of a log are real choices, and when the log ends."""

import numpy as np
import polars as pl

from kgmotif.arrays import Bool, Float64, Int8
from kgmotif.data.event_types import EventType
from kgmotif.data.interactions import EARLIEST_DATE, Interactions

DAY = 86_400.0

# At most this share of the visits may have stray dates at one end of a log, or else this many.
_STRAY_SHARE = 0.005
_STRAY_VISITS = 2
# They are stray if a long pause parts them from the others: this many times the mean pause,
_LONG_PAUSE = 20
# and more than a shop stays closed, which is a week, or this share of a short log.
_LONGEST_CLOSURE = 7 * DAY
_LONGEST_CLOSED_SHARE = 0.25


def lowest_choice(events: Interactions) -> int:
    """The lowest `EventType` that counts as a choice.

    Views and carts are only steps to a choice, unless the log has nothing higher.
    """
    types = events.types[events.types < EventType.DISLIKE]
    return min(int(types.max(initial=EventType.VIEW)), int(EventType.CHOICE))


def are_choices(types: Int8, lowest: int) -> Bool:
    """For each event, whether it is a real choice. `lowest` is what `lowest_choice` gave."""
    return np.asarray((types >= lowest) & (types < EventType.DISLIKE))


def period_of(events: Interactions) -> tuple[float, float]:
    """The first and the last time of some events that have dates, without a few stray ones."""
    dated = pl.DataFrame({"user": events.histories.row_indices, "time": events.timestamps})
    time = pl.col("time")
    visits = (
        dated.filter(events.timestamps >= EARLIEST_DATE)
        .group_by("user", day=time // DAY)
        .agg(start=time.min(), end=time.max())
    )
    return -_last(-visits["start"].to_numpy()), _last(visits["end"].to_numpy())


def _last(times: Float64) -> float:
    """The last of some visits' times that is not stray."""
    times = np.sort(times)
    n_doubtful = min(max(int(_STRAY_SHARE * len(times)), _STRAY_VISITS), len(times) // 4)
    sure = times[n_doubtful : len(times) - n_doubtful]
    span = sure[-1] - sure[0]
    closure = min(_LONGEST_CLOSURE, _LONGEST_CLOSED_SHARE * span)
    long_pause = max(_LONG_PAUSE * span / len(sure), closure)
    tail = times[-1 - n_doubtful :]
    is_before_pause = np.diff(tail, append=np.inf) > long_pause
    return float(tail[is_before_pause][0])
