"""The protocol "last-out": each user's last order is held out."""

import logging
from dataclasses import replace

import numpy as np

from kgmotif.data.choices import are_choices, lowest_choice
from kgmotif.data.interactions import Interactions
from kgmotif.data.orders import NO_ORDER
from kgmotif.errors import unknown_name

TIES = ("auto", "keep", "shuffle")

log = logging.getLogger(__name__)


def last_orders(
    events: Interactions, ties: str, random: np.random.Generator
) -> tuple[Interactions, Interactions]:
    """The log before each user's last order of real choices, and what stands of that order.

    What follows the order, such as a view or a return, is in neither part. A user who has nothing
    before it keeps their whole log, and is not tested.
    """
    whole = _with_ties_ordered(events.log, ties, random)
    # Weights travel with their events, so these tell each one's place in the whole log.
    standing = replace(whole, given_weights=np.arange(len(whole), dtype=np.float64)).standing()
    choices = standing.keep(are_choices(standing.types, lowest_choice(standing)))
    places = choices.weights.astype(np.int64)

    users = np.flatnonzero(choices.histories.lengths)
    orders = choices.by_order()
    last_choices = choices.histories.offsets[users + 1] - 1
    first_lines = places[orders.offsets[orders.row_indices[last_choices]]]
    # The order may start earlier in the whole log, with a line that was returned.
    whole_orders = whole.by_order()
    starts = whole_orders.offsets[whole_orders.row_indices[first_lines]]

    has_past = starts > whole.histories.offsets[users]
    cuts = whole.histories.offsets[1:].copy()
    cuts[users[has_past]] = starts[has_past]
    is_earlier = np.arange(len(whole)) < cuts[whole.histories.row_indices]
    return whole.keep(is_earlier), choices.keep(~is_earlier[places])


def _with_ties_ordered(
    events: Interactions, ties: str, random: np.random.Generator
) -> Interactions:
    """A log whose orders with equal times are in the sequence that `ties` asks for."""
    if ties not in TIES:
        raise unknown_name("rule for ties", ties, TIES)
    users = events.histories.row_indices
    orders = events.by_order()
    times = np.nan_to_num(events.timestamps, nan=-np.inf)
    is_alone = (orders.lengths[orders.row_indices] == 1) & (events.orders == NO_ORDER)
    is_tie = (times[1:] == times[:-1]) & (np.diff(users) == 0) & is_alone[1:] & is_alone[:-1]
    rises = np.diff(events.histories.values)[is_tie] > 0
    is_sorted_by_item = len(rises) > 0 and abs(rises.mean() - 0.5) > 0.4
    if ties == "keep" or (ties == "auto" and not is_sorted_by_item):
        return events
    log.info("Events with equal times are put in random order.")
    draws = random.random(orders.n_rows)[orders.row_indices]
    return events.take(np.lexsort((draws, times, users)), events.histories.offsets)
