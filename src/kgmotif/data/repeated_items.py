"""The one rule for an item that a user has several times."""

import numpy as np

from kgmotif.arrays import Float64, Int8, Int32, Ragged
from kgmotif.compiled import kernel
from kgmotif.data.event_types import EventType


@kernel
def merge_repeats(
    histories: Ragged,
    types: Int8,
    ratings: Float64,
    repeats: Int32,
    occasions: Int32,
    n_items: int,
    are_counts: bool,
) -> tuple[Float64, Int32]:
    """Each event's rating and number of repeats, once one event of an item stands for them all.

    That is the last of the item's highest `EventType`, and its repeats are the events of that type.
    The last rating holds, but counts add up. The other events get 0 repeats.

    Args:
        histories: Oldest first, with no event that undoes another.
        occasions: Events of an item with the same number here are one, such as an order's lines.
    """
    offsets, items = histories
    merged_ratings = ratings.copy()
    merged_repeats = repeats.copy()
    # Only a history's own items are set, since a catalogue may be far larger than a history.
    standing = np.empty(n_items, np.int64)
    for history in range(len(offsets) - 1):
        for event in range(offsets[history], offsets[history + 1]):
            standing[items[event]] = -1
        for event in range(offsets[history], offsets[history + 1]):
            earlier = standing[items[event]]
            if earlier < 0:
                standing[items[event]] = event
                continue
            if not _overrules(types[event], types[earlier]):
                merged_repeats[event] = 0
                if not are_counts and not np.isnan(ratings[event]):
                    merged_ratings[earlier] = ratings[event]
                continue
            standing[items[event]] = event
            is_alike = are_alike(types[event], types[earlier])
            if is_alike:
                is_same = occasions[earlier] == occasions[event]
                merged_repeats[event] += merged_repeats[earlier] - is_same
            merged_repeats[earlier] = 0
            if np.isnan(merged_ratings[earlier]) or (are_counts and not is_alike):
                continue
            if np.isnan(ratings[event]):
                merged_ratings[event] = merged_ratings[earlier]
            elif are_counts:
                merged_ratings[event] += merged_ratings[earlier]
    return merged_ratings, merged_repeats


@kernel
def _overrules(later: int, earlier: int) -> bool:
    if earlier == EventType.DISLIKE.value:
        return later >= EventType.CHOICE.value
    return later >= earlier or are_alike(later, earlier)


@kernel
def are_alike(one: int, other: int) -> bool:
    """An event that is posted with no type is a purchase among purchases."""
    goals = (EventType.CHOICE.value, EventType.PURCHASE.value)
    return one == other or (one in goals and other in goals)
