"""Orders: the events of one basket or invoice, which are a set and no sequence.

An event's `order` is a code that tells its order from the user's others. Events that have none are
an order too if they have the very same time, unless they are ratings: people rate one item after
another, and such a log's rows are in that sequence.
"""

import numpy as np

from kgmotif.arrays import Bool, Float64, Int8, Int32, Int64, Ragged
from kgmotif.compiled import kernel

NO_ORDER = 0
CART_ORDER = -1
"""The code of the items that a request names as its cart. Those of a log are positive."""

# An invoice's lines may be stamped minutes apart. An id that comes back later is another order.
_LONGEST_PAUSE = 3600.0


def are_in_sets(orders: Int32, times: Float64, ratings: Float64, are_counts: bool) -> Bool:
    """For each event, whether its row says nothing of its place among those of the same time."""
    is_unrated = np.isnan(ratings) | are_counts
    return np.asarray((orders != NO_ORDER) | (is_unrated & ~np.isnan(times)))


def moments_of(histories: Ragged, times: Float64) -> Int32:
    """A rising number from 1 that the events of one history at one time, or with none, share."""
    times = np.nan_to_num(times, nan=-np.inf)
    is_new = np.ones(len(times), np.bool_)
    is_new[1:] = times[1:] != times[:-1]
    is_new[histories.offsets[:-1][histories.lengths > 0]] = True
    return np.cumsum(is_new, dtype=np.int32)


def sorted_sets(moments: Int32, orders: Int32, items: Int32, types: Int8, is_in_set: Bool) -> Int64:
    """A sequence of the events in which those of a moment are by order, item and type.

    If some of a moment's events are in no set, all that have no order keep their sequence.
    """
    has_sequence = np.bincount(moments, ~is_in_set) > 0
    is_in_set = (orders != NO_ORDER) | ~has_sequence[moments]
    places = np.arange(len(moments))
    tied = places[np.bincount(moments)[moments] > 1]
    of_lines = items[tied].astype(np.int64) * 16 + types[tied] + 8
    keys = np.where(is_in_set[tied], (orders[tied].astype(np.int64) << 32) + of_lines, 0)
    places[tied] = tied[np.lexsort((keys, moments[tied]))]
    return places


@kernel
def order_offsets(offsets: Int64, orders: Int32, times: Float64, is_in_set: Bool) -> Int64:
    """Where each order of some histories starts, and then where the last ends.

    An event that belongs to no order is one by itself.
    """
    starts = np.empty(len(orders) + 1, np.int64)
    n_orders = 0
    for history in range(len(offsets) - 1):
        for event in range(offsets[history], offsets[history + 1]):
            goes_on = event > offsets[history] and orders[event] == orders[event - 1]
            if goes_on:
                longest_pause = 0.0 if orders[event] == NO_ORDER else _LONGEST_PAUSE
                has_paused = times[event] - times[event - 1] > longest_pause
                goes_on = is_in_set[event] and is_in_set[event - 1] and not has_paused
            if not goes_on:
                starts[n_orders] = event
                n_orders += 1
    starts[n_orders] = len(orders)
    return starts[: n_orders + 1]
