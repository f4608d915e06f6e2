"""Pairs of items that people choose together, counted outright.

Vectors smooth over the exact pairs, which matter most where events are few.
"""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Float64, Int32
from kgmotif.models.neighbours import (
    Counting,
    Neighbours,
    add_neighbour_scores,
    affinities,
    find_neighbours,
)
from kgmotif.models.storage import State
from kgmotif.models.taste.past import Past

_NEIGHBOURS = 200
# Events further apart in a history are no pair, so the cost stays linear in the events.
_REACH_IN_TIME, _REACH = 12, 150
_FADING, _BACKWARDS = 0.6, 0.5
_FORGETTING = 0.4
_DOUBT = 5.0


class Pairs(NamedTuple):
    """A typical item's strongest neighbour has the weight 1."""

    neighbours: Neighbours
    decay: float

    @staticmethod
    def counted(past: Past, n_items: int, is_timed: bool) -> "Pairs":
        """With times, a pair counts by how closely one follows the other.

        Without, it counts less in a longer history, which must be in random order.
        """
        rows, emphases, _ = past.liked()
        if is_timed:
            distances = np.arange(-_REACH_IN_TIME, _REACH_IN_TIME + 1)
            by_distance = _FADING ** np.abs(distances) * np.where(distances < 0, _BACKWARDS, 1)
            by_event = np.sign(emphases)
        else:
            by_distance = np.ones(2 * _REACH + 1)
            by_event = emphases / np.sqrt(rows.lengths[rows.owners])
        counts = np.bincount(rows.values, minlength=n_items).astype(np.float64)
        counting = Counting(by_distance, by_event, counts + _DOUBT, np.sqrt(counts + _DOUBT), 0.0)
        items, weights = find_neighbours(rows, counting, _NEIGHBOURS)
        if len(linked := np.flatnonzero(items.lengths)):
            weights /= np.average(weights[items.offsets[linked]], weights=counts[linked])
        return Pairs(Neighbours(items, weights), _FORGETTING if is_timed else 1.0)

    def add_scores(self, scores: Float64, past: Past, weight: float) -> None:
        weights = weight * past.sparse_weights(self.decay)
        add_neighbour_scores(scores, self.neighbours, past.items, weights)

    def by_past_item(self, past: Past, items: Int32) -> Float64:
        weights = past.sparse_weights(self.decay)
        return affinities(self.neighbours, past.items.values, weights, items)

    def to_state(self) -> State:
        return {**self.neighbours.to_state(), "decay": self.decay}

    @staticmethod
    def from_state(state: State) -> "Pairs":
        return Pairs(Neighbours.from_state(state), state["decay"])
