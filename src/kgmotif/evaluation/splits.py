"""Holding events out of training."""

import logging
from dataclasses import dataclass, replace

import numpy as np

from kgmotif.arrays import Int32, Int64
from kgmotif.data.dataset import Dataset
from kgmotif.data.interactions import Interactions
from kgmotif.errors import InputError, unknown_name

TIES = ("auto", "keep", "shuffle")

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Split:
    """Training data, and one held-out item for each of `users`.

    Attributes:
        candidates: The items that compete with a held-out one: those with any event.
    """

    train: Dataset
    users: Int64
    held_out: Int32
    candidates: Int32


def last_out(data: Dataset, *, ties: str = "auto", seed: int = 0) -> Split:
    """Hold out the last event of each user who has two or more.

    Args:
        ties: The order of events with equal times. "keep" is that of the rows. "auto" shuffles
            them only if the rows are sorted by item, an order that would give the answer away.
    """
    if ties not in TIES:
        raise unknown_name("rule for ties", ties, TIES)
    events = data.interactions
    if ties == "shuffle" or (ties == "auto" and _ties_are_sorted_by_item(events)):
        log.info("Events with equal times are put in random order.")
        luck = np.random.default_rng(seed).random(len(events))
        events = events.take(np.lexsort((luck, np.nan_to_num(events.timestamps, nan=-np.inf))))
    users = np.flatnonzero(events.histories.lengths >= 2)
    if len(users) == 0:
        raise InputError("No user has two events, so there is nothing to hold out.")
    last = events.histories.offsets[users + 1] - 1
    train = replace(data, interactions=events.take(np.delete(np.arange(len(events)), last)))
    return Split(train, users, events.histories.values[last], np.unique(events.histories.values))


def _ties_are_sorted_by_item(events: Interactions) -> bool:
    times = np.nan_to_num(events.timestamps, nan=-np.inf)
    is_tie = (times[1:] == times[:-1]) & (np.diff(events.histories.owners) == 0)
    rises = np.diff(events.histories.values)[is_tie] > 0
    return bool(len(rises) and abs(rises.mean() - 0.5) > 0.4)
