"""The sentence of a `repeat` reason."""

import numpy as np

from kgmotif.data.event_types import EventType
from kgmotif.data.interactions import Interactions
from kgmotif.data.period import DAY
from kgmotif.models.taste.habits import Habits
from kgmotif.models.taste.traits import LogTraits
from kgmotif.text import count_of

# Each unit tells a time of at least two of it, in days.
_UNITS = {"year": 365.25, "month": 30.44, "week": 7.0, "day": 1.0, "hour": 1 / 24}


def repeat_text(events: Interactions, habits: Habits, event: int, traits: LogTraits) -> str:
    """Such as "You bought this 6 times, about every 3 weeks; last 20 days ago"."""
    kind = EventType(events.types[event])
    times = int(events.repeats[event])
    text = f"You {kind.past_tense('this')}"
    first = float(habits.first_days[event])
    last = float(habits.last_days[event])
    if np.isnan(last):
        n_orders = int(habits.n_orders[event])
        if traits.has_baskets and kind >= EventType.CHOICE and n_orders >= max(times, 2):
            return f"{text} in {times:,} of your {n_orders:,} orders"
        return f"{text} {_how_often(times)}"
    # An event at midnight has a date with no time of day.
    unit = "day" if events.timestamps[event] % DAY == 0 else "hour"
    ago = f"within the last two {unit}s" if last < 2 * _UNITS[unit] else f"{_span(last)} ago"
    if times == 1:
        return f"{text} once, {ago}"
    text += f" {_how_often(times)}"
    interval = (first - last) / (times - 1)
    if interval >= 2 * _UNITS["hour"]:
        text += f", {_span(interval)} apart" if times == 2 else f", about every {_span(interval)}"
    return f"{text}; last {ago}"


def _how_often(times: int) -> str:
    return {1: "once", 2: "twice"}.get(times, f"{times:,} times")


def _span(days: float) -> str:
    """A time of at least two hours, in the largest unit that it has two of."""
    unit, length = next(each for each in _UNITS.items() if days >= 2 * each[1])
    return count_of(round(days / length), unit)
