"""Each item's most similar items, by the cosine of their sets of users.

Time is the sum of the squares of the histories' lengths; memory is linear in the catalogue.
"""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Float64, Int32, Rows
from kgmotif.compiled import in_threads, kernel, slices
from kgmotif.models.ranking import select
from kgmotif.models.storage import State


class Neighbours(NamedTuple):
    """A sparse item-by-item matrix: each past item's row of items, and a weight for each."""

    items: Rows
    weights: Float64

    def to_state(self) -> State:
        return {**self.items._asdict(), "weights": self.weights}

    @staticmethod
    def from_state(state: State) -> "Neighbours":
        return Neighbours(Rows(state["offsets"], state["values"]), state["weights"])


def cosine_neighbours(histories: Rows, n_items: int, k: int, shrinkage: float) -> Neighbours:
    """`shrinkage` is added to the cosine's denominator, which discounts chance overlaps."""
    users_of = histories.transpose(n_items)
    k = min(k, n_items)

    def nearest(part: slice) -> Neighbours:
        return _nearest(histories, users_of, part.start, part.stop, k, float(shrinkage))

    parts = list(
        in_threads(nearest, slices(n_items, max(256, n_items // 256)), "Finding neighbours")
    )
    weights = np.concatenate([part.weights for part in parts])
    return Neighbours(Rows.stack([part.items for part in parts]), weights)


@kernel
def _nearest(
    histories: Rows, users_of: Rows, first: int, end: int, k: int, shrinkage: float
) -> Neighbours:
    n_items = len(users_of.offsets) - 1
    offsets = np.zeros(end - first + 1, np.int64)
    items, weights = np.empty((end - first) * k, np.int32), np.empty((end - first) * k)
    overlap, met = np.zeros(n_items), np.empty(n_items + 1, np.int32)
    is_itself, places = np.zeros(n_items, np.bool_), np.arange(n_items).astype(np.int32)
    for item in range(first, end):
        users, n_met = users_of.values[users_of.offsets[item] : users_of.offsets[item + 1]], 0
        for user in users:
            for other in histories.values[histories.offsets[user] : histories.offsets[user + 1]]:
                met[n_met] = other
                n_met += overlap[other] == 0
                overlap[other] += 1
        for other in met[:n_met]:
            n_other = users_of.offsets[other + 1] - users_of.offsets[other]
            overlap[other] /= np.sqrt(len(users) * n_other) + shrinkage
        start = offsets[item - first]
        is_itself[item] = True
        stop = start + select(overlap, places, met[:n_met], is_itself, items[start : start + k])
        is_itself[item] = False
        for entry in range(start, stop):
            weights[entry] = overlap[items[entry]]
        offsets[item - first + 1] = stop
        for other in met[:n_met]:
            overlap[other] = 0
    return Neighbours(Rows(offsets, items[: offsets[-1]]), weights[: offsets[-1]])


@kernel
def add_neighbour_scores(
    scores: Float64, neighbours: Neighbours, past_items: Int32, past_weights: Float64
) -> None:
    """Add the past items' rows, weighted. An item newer than the matrix has no row."""
    (offsets, items), weights = neighbours
    for position in range(len(past_items)):
        past = past_items[position]
        if past < len(offsets) - 1:
            for entry in range(offsets[past], offsets[past + 1]):
                scores[items[entry]] += past_weights[position] * weights[entry]


@kernel
def affinities(neighbours: Neighbours, past_items: Int32, item: int) -> Float64:
    """The item's weight in each past item's row."""
    (offsets, items), weights = neighbours
    found = np.zeros(len(past_items))
    for position in range(len(past_items)):
        past = past_items[position]
        if past < len(offsets) - 1:
            for entry in range(offsets[past], offsets[past + 1]):
                if items[entry] == item:
                    found[position] = weights[entry]
    return found
