"""A sparse item-by-item matrix of how often items are chosen together, each row cut to its best.

Time is the number of events times the reach; memory is linear in the catalogue.
"""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Float64, Int32, Ragged, SparseMatrix
from kgmotif.compiled import bare_kernel, in_threads, kernel, slices
from kgmotif.models.listed_items import ListedItems
from kgmotif.models.ranking import select

_BUCKETS = 4096


class PairCounting(NamedTuple):
    """How pairs are counted, and what their counts are divided by.

    Attributes:
        by_distance: What a pair counts, by how many events after the first the second comes. The
            middle entry is for 0, and pairs beyond the ends do not count.
        by_event: A factor for each event, as the first of a pair.
        shrinkage: The divisor is this plus the first item's `first_norms` times the second's
            `second_norms`. It discounts chance overlaps.
    """

    by_distance: Float64
    by_event: Float64
    first_norms: Float64
    second_norms: Float64
    shrinkage: float


def cosine_neighbours(histories: Ragged, n_items: int, k: int, shrinkage: float) -> SparseMatrix:
    """Each item's `k` nearest items, by the cosine of their sets of users."""
    norms = np.sqrt(np.bincount(histories.values, minlength=n_items))
    everywhere = np.ones(2 * int(histories.lengths.max()) + 1)
    counting = PairCounting(
        everywhere, np.ones(len(histories.values)), norms, norms, float(shrinkage)
    )
    return find_neighbours(histories, counting, k)


def find_neighbours(histories: Ragged, counting: PairCounting, k: int) -> SparseMatrix:
    """Each item's `k` nearest items, with pairs counted as `counting` says."""
    n_items = len(counting.first_norms)
    owners = histories.row_indices
    events_of = Ragged.group(histories.values, np.arange(len(owners)), n_items)

    def nearest(part: slice) -> SparseMatrix:
        items = (part.start, part.stop)
        return _nearest(histories, owners, events_of, counting, items, min(k, n_items))

    parts = list(
        in_threads(nearest, slices(n_items, max(256, n_items // 256)), "Finding neighbours")
    )
    weights = np.concatenate([part.weights for part in parts])
    return SparseMatrix(Ragged.stack([part.rows for part in parts]), weights)


@kernel
def _nearest(
    histories: Ragged,
    owners: Int32,
    events_of: Ragged,
    counting: PairCounting,
    rows: tuple[int, int],
    k: int,
) -> SparseMatrix:
    """The rows of the matrix from `rows[0]` up to `rows[1]`."""
    by_distance, by_event, first_norms, second_norms, shrinkage = counting
    first, end = rows
    n_items = len(first_norms)
    reach = len(by_distance) // 2
    offsets = np.zeros(end - first + 1, np.int64)
    items = np.empty((end - first) * k, np.int32)
    weights = np.empty((end - first) * k, np.float32)
    overlap = np.zeros(n_items)
    met = np.empty(n_items + 1, np.int32)
    is_itself = np.zeros(n_items, np.bool_)
    places = np.arange(n_items).astype(np.int32)
    for item in range(first, end):
        n_met = 0
        for event in events_of.values[events_of.offsets[item] : events_of.offsets[item + 1]]:
            low = max(histories.offsets[owners[event]], event - reach)
            high = min(histories.offsets[owners[event] + 1], event + reach + 1)
            others = histories.values[low:high]
            worths = by_distance[low - event + reach :]
            factor = by_event[event]
            for place in range(len(others) if factor > 0 else 0):
                other = np.uint32(others[place])
                met[np.uint64(n_met)] = other
                n_met += overlap[other] == 0
                overlap[other] += factor * worths[place]
        for other in met[:n_met]:
            overlap[other] /= first_norms[item] * second_norms[other] + shrinkage
        start = offsets[item - first]
        is_itself[item] = True
        stop = start + select(overlap, places, met[:n_met], is_itself, items[start : start + k])
        is_itself[item] = False
        for entry in range(start, stop):
            weights[entry] = overlap[items[entry]]
        offsets[item - first + 1] = stop
        for other in met[:n_met]:
            overlap[other] = 0
    return SparseMatrix(Ragged(offsets, items[: offsets[-1]]), weights[: offsets[-1]])


@bare_kernel
def add_neighbour_scores(
    scores: Float64, neighbours: SparseMatrix, past: Ragged, past_weights: Float64
) -> None:
    """Add each history's rows, weighted, to its row. An item newer than the matrix has no row."""
    (offsets, items), weights = neighbours
    for user in range(len(scores)):
        row = scores[user]
        for event in range(past.offsets[user], past.offsets[user + 1]):
            item = past.values[event]
            weight = past_weights[event]
            if item < len(offsets) - 1 and weight != 0:
                for entry in range(np.uint64(offsets[item]), np.uint64(offsets[item + 1])):
                    row[np.uint32(items[entry])] += weight * weights[entry]


def neighbour_weights(
    neighbours: SparseMatrix, listed: ListedItems, past_weights: Float64
) -> Float64:
    """A matrix by event: each item's weight in the past item's row, times that one's own."""
    found = np.zeros(listed.shape)
    _look_up(found, neighbours, listed.lists, listed.histories, past_weights)
    return found


@kernel
def _look_up(
    found: Float64, neighbours: SparseMatrix, lists: Ragged, past: Ragged, past_weights: Float64
) -> None:
    (offsets, others), weights = neighbours
    # A hash table of a list's places. Each bucket is a chain, which -1 ends.
    heads = np.full(_BUCKETS, -1, np.int32)
    links = np.empty(len(found), np.int32)
    for person in range(len(lists.offsets) - 1):
        items = lists.values[lists.offsets[person] : lists.offsets[person + 1]]
        for place in range(len(items)):
            links[place] = heads[items[place] % _BUCKETS]
            heads[items[place] % _BUCKETS] = place
        for event in range(past.offsets[person], past.offsets[person + 1]):
            item = past.values[event]
            if item >= len(offsets) - 1 or past_weights[event] == 0:
                continue
            for entry in range(np.uint64(offsets[item]), np.uint64(offsets[item + 1])):
                place = heads[np.uint32(others[entry]) % np.uint32(_BUCKETS)]
                while place >= 0:
                    if items[place] == others[entry]:
                        found[place, event] = past_weights[event] * weights[entry]
                    place = links[place]
        for item in items:
            heads[item % _BUCKETS] = -1
