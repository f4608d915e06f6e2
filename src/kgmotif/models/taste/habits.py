"""What a log says of each user's habit with each of their items: how often, and how long ago."""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Float64, Int8, Int64, Ragged
from kgmotif.compiled import kernel
from kgmotif.data.event_types import EventType
from kgmotif.data.interactions import EARLIEST_DATE, Interactions
from kgmotif.data.period import DAY
from kgmotif.data.repeated_items import are_alike


class Habits(NamedTuple):
    """A value for each event of a view with each item once, from the item's events of its type.

    Attributes:
        first_days: The days since the first of them, which is NaN without dates.
        last_days: The same for the last.
        first_orders: How many orders the user has placed since the first.
        last_orders: The same for the last.
        n_orders: How many orders the user has placed in all.
        by_days: A column for each half-life: the number of the events, each faded by its days.
        by_orders: A column for each decay: the same, faded by the orders that followed.
    """

    first_days: Float64
    last_days: Float64
    first_orders: Float64
    last_orders: Float64
    n_orders: Float64
    by_days: Float64
    by_orders: Float64

    @staticmethod
    def of(events: Interactions, ends: Float64, half_lives: Float64, decays: Float64) -> "Habits":
        """The habits of each history as of its end, which is a time or NaN."""
        log = events.standing()
        is_dated = log.timestamps >= EARLIEST_DATE
        seconds = ends[log.histories.row_indices] - np.where(is_dated, log.timestamps, np.nan)
        last_item = max(log.histories.values.max(initial=0), events.histories.values.max(initial=0))
        return _habits(
            events.histories,
            events.types,
            log.histories,
            log.types,
            log.by_order().offsets,
            seconds.clip(0) / DAY,
            half_lives,
            decays,
            int(last_item) + 1,
        )


@kernel
def _habits(
    view: Ragged,
    view_types: Int8,
    log: Ragged,
    types: Int8,
    orders: Int64,
    days: Float64,
    half_lives: Float64,
    decays: Float64,
    n_items: int,
) -> Habits:
    size = len(view.values)
    found = Habits(
        np.full(size, np.nan),
        np.full(size, np.nan),
        np.zeros(size),
        np.zeros(size),
        np.zeros(size),
        np.zeros((size, len(half_lives))),
        np.zeros((size, len(decays))),
    )
    latest_order = np.full(size, -1, np.int64)
    places = np.empty(n_items, np.int64)
    last_order = 0
    for user in range(len(view.offsets) - 1):
        for event in range(log.offsets[user], log.offsets[user + 1]):
            places[log.values[event]] = -1
        for place in range(view.offsets[user], view.offsets[user + 1]):
            places[view.values[place]] = place
        while orders[last_order] < log.offsets[user + 1]:
            last_order += 1
        n_later = 0
        order = last_order
        while orders[order] > log.offsets[user]:
            order -= 1
            has_choice = False
            for event in range(orders[order], orders[order + 1]):
                has_choice |= EventType.CHOICE.value <= types[event] < EventType.DISLIKE.value
                place = places[log.values[event]]
                if place < 0 or latest_order[place] == order:
                    continue
                if not are_alike(types[event], view_types[place]):
                    continue
                if latest_order[place] < 0:
                    found.last_days[place] = days[event]
                    found.last_orders[place] = n_later
                latest_order[place] = order
                found.first_days[place] = days[event]
                found.first_orders[place] = n_later
                for column in range(len(half_lives)):
                    if not np.isnan(days[event]):
                        found.by_days[place, column] += np.exp2(-days[event] / half_lives[column])
                for column in range(len(decays)):
                    found.by_orders[place, column] += decays[column] ** n_later
            n_later += has_choice
        for place in range(view.offsets[user], view.offsets[user + 1]):
            found.n_orders[place] = n_later
    return found
