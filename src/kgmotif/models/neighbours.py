"""A sparse item-by-item matrix of how often items are chosen together, each row cut to its best.

Time is the number of events times the reach; memory is linear in the catalogue.
"""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Float64, Int32, Ragged, SparseMatrix
from kgmotif.compiled import bare_kernel, in_threads, slices
from kgmotif.models.listed_items import ListedItems
from kgmotif.models.ranking import select

_BUCKETS = 4096


class PairCounting(NamedTuple):
    """How pairs are counted, and what their counts are divided by.

    Attributes:
        by_distance: What a pair counts, by how many events after the first the second comes. The
            middle entry is for 0, and pairs beyond the ends do not count. All must be above 0.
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
    k = min(k, n_items)
    places = np.arange(n_items, dtype=np.int32)

    def nearest(part: slice) -> SparseMatrix:
        n_rows = part.stop - part.start
        rows = Ragged(np.zeros(n_rows + 1, np.int64), np.empty(n_rows * k, np.int32))
        found = SparseMatrix(rows, np.empty(n_rows * k, np.float32))
        room = (np.zeros(n_items), np.empty(n_items + 1, np.int32), np.zeros(n_items, np.bool_))
        _nearest(found, histories, owners, events_of, counting, part.start, k, places, *room)
        return found.between(0, n_rows)

    parts = list(
        in_threads(nearest, slices(n_items, max(256, n_items // 256)), "Finding neighbours")
    )
    weights = np.concatenate([part.weights for part in parts])
    return SparseMatrix(Ragged.stack([part.rows for part in parts]), weights)


@bare_kernel
def _nearest(
    found: SparseMatrix,
    histories: Ragged,
    owners: Int32,
    events_of: Ragged,
    counting: PairCounting,
    first: int,
    k: int,
    places: Int32,
    overlap: Float64,
    met: Int32,
    is_itself: Bool,
) -> None:
    """Fill `found` with the rows of the matrix from `first` on. The last three are spare room."""
    (offsets, items), weights = found
    by_distance, by_event, first_norms, second_norms, shrinkage = counting
    reach = len(by_distance) // 2
    for row in range(len(offsets) - 1):
        item = first + row
        n_met = np.int64(0)
        n_pairs = np.int64(0)
        for position in range(events_of.offsets[item], events_of.offsets[item + 1]):
            event = events_of.values[position]
            factor = by_event[event]
            if factor <= 0:
                continue
            start = histories.offsets[owners[event]]
            end = histories.offsets[owners[event] + 1]
            low = np.uint64(start if start > event - reach else event - reach)
            high = np.uint64(end if end <= event + reach else event + reach + 1)
            n_pairs += np.int64(high - low)
            for place in range(low, high):
                other = np.uint32(histories.values[place])
                # Noting who is met takes most of the time, so a busy item looks for them later.
                if n_pairs <= len(overlap):
                    met[np.uint64(n_met)] = other
                    n_met += overlap[other] == 0
                overlap[other] += factor * by_distance[np.uint64(np.int64(place) - event + reach)]
        if n_pairs > len(overlap):
            n_met = np.int64(0)
            for candidate in range(len(overlap)):
                met[np.uint64(n_met)] = candidate
                n_met += overlap[candidate] != 0
        for place in range(n_met):
            overlap[met[place]] /= first_norms[item] * second_norms[met[place]] + shrinkage
        is_itself[item] = True
        best = items[offsets[row] : offsets[row] + k]
        offsets[row + 1] = offsets[row] + select(overlap, places, met[:n_met], is_itself, best)
        is_itself[item] = False
        for entry in range(offsets[row], offsets[row + 1]):
            weights[entry] = overlap[items[entry]]
        for place in range(n_met):
            overlap[met[place]] = 0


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
    heads = np.full(_BUCKETS, -1, np.int32)
    links = np.empty(len(found), np.int32)
    _look_up(found, neighbours, listed.lists, listed.histories, past_weights, heads, links)
    return found


@bare_kernel
def _look_up(
    found: Float64,
    neighbours: SparseMatrix,
    lists: Ragged,
    past: Ragged,
    past_weights: Float64,
    heads: Int32,
    links: Int32,
) -> None:
    """`heads` and `links` are a hash table of a list's places, in chains that -1 ends."""
    (offsets, others), weights = neighbours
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
