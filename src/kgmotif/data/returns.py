"""The one rule for events that undo others: returns, and removals from a cart."""

import numpy as np

from kgmotif.arrays import Bool, Float64, Int8, Ragged
from kgmotif.compiled import kernel
from kgmotif.data.event_types import EventType


def are_undoing(types: Int8, ratings: Float64, are_counts: bool) -> Bool:
    """For each event, whether it undoes another. One with a negative quantity does."""
    is_undoing = types >= EventType.REMOVAL
    return is_undoing | (ratings < 0) if are_counts else is_undoing


@kernel
def undo(
    histories: Ragged,
    types: Int8,
    quantities: Float64,
    times: Float64,
    is_undoing: Bool,
    n_items: int,
) -> tuple[Bool, Float64]:
    """Which events still stand, and with what quantity. Histories are oldest first.

    A return takes its quantity from the item's latest purchases that are not later than itself.
    Where either has no quantity, it undoes one purchase. What it finds none for is dropped.
    """
    offsets, items = histories
    stands = ~is_undoing
    left = quantities.copy()
    # An item's events are linked from its latest to its first.
    latest = np.empty(n_items, np.int64)
    earlier = np.empty(len(items), np.int64)
    for history in range(len(offsets) - 1):
        events = range(offsets[history], offsets[history + 1])
        for event in events:
            latest[items[event]] = -1
        for event in events:
            if stands[event]:
                earlier[event] = latest[items[event]]
                latest[items[event]] = event
        for event in events:
            if not is_undoing[event]:
                continue
            owed = abs(quantities[event])
            other = latest[items[event]]
            while other >= 0 and not owed <= 0:
                is_later = times[other] > times[event]
                if stands[other] and not is_later and _undoes(types[event], types[other]):
                    if np.isnan(owed) or np.isnan(left[other]):
                        stands[other] = False
                        break
                    taken = min(owed, left[other])
                    owed -= taken
                    left[other] -= taken
                    stands[other] = left[other] > 0
                other = earlier[other]
    return stands, left


@kernel
def _undoes(undoing: int, undone: int) -> bool:
    if undoing in (EventType.REMOVAL.value, EventType.CART.value, EventType.WISH.value):
        return undone in (EventType.CART.value, EventType.WISH.value)
    if undoing == EventType.VIEW.value:
        return False
    return undone in (EventType.PURCHASE.value, EventType.CHOICE.value)
