"""The one rule for an item that a user has several times."""

import numpy as np

from kgmotif.arrays import Float64, Int32, Ragged
from kgmotif.compiled import kernel


@kernel
def merge_repeats(
    histories: Ragged,
    ratings: Float64,
    times: Float64,
    repeats: Int32,
    n_items: int,
    are_counts: bool,
) -> tuple[Float64, Int32]:
    """Each event's rating and number of repeats, once an item's last event stands for them all.

    The last rating holds, but counts add up. Events of one item at one time are one event that was
    exported twice. Events that a later one stands for get 0 repeats. Histories are oldest first.
    """
    offsets, items = histories
    merged_ratings = ratings.copy()
    merged_repeats = repeats.copy()
    # Only a history's own items are set, since a catalogue may be far larger than a history.
    latest = np.empty(n_items, np.int64)
    for history in range(len(offsets) - 1):
        for event in range(offsets[history], offsets[history + 1]):
            latest[items[event]] = -1
        for event in range(offsets[history], offsets[history + 1]):
            earlier = latest[items[event]]
            latest[items[event]] = event
            if earlier < 0:
                continue
            is_same_event = times[earlier] == times[event]
            merged_repeats[event] += merged_repeats[earlier] - is_same_event
            merged_repeats[earlier] = 0
            if np.isnan(ratings[event]):
                merged_ratings[event] = merged_ratings[earlier]
            elif are_counts and not np.isnan(merged_ratings[earlier]):
                merged_ratings[event] += merged_ratings[earlier]
    return merged_ratings, merged_repeats
