"""The best few of many scores."""

import numpy as np

from kgmotif.arrays import Bool, Float64, Int32, Ragged
from kgmotif.compiled import bare_kernel, inlined, kernel


@kernel
def top_items(scores: Float64, seen: Ragged, allowed: Int32, places: Int32, k: int) -> Ragged:
    """For each row, its best `k` allowed items that are not seen. Ties go to the lower place."""
    offsets = np.zeros(len(scores) + 1, np.int64)
    items = np.empty(len(scores) * k, np.int32)
    is_seen = np.zeros(scores.shape[1], np.bool_)
    for row in range(len(scores)):
        own = seen.values[seen.offsets[row] : seen.offsets[row + 1]]
        for item in own:
            is_seen[item] = True
        best = items[offsets[row] :][:k]
        offsets[row + 1] = offsets[row] + select(scores[row], places, allowed, is_seen, best)
        for item in own:
            is_seen[item] = False
    return Ragged(offsets, items[: offsets[-1]])


@bare_kernel
def select(scores: Float64, places: Int32, allowed: Int32, is_excluded: Bool, best: Int32) -> int:
    """Fill `best` with allowed items, best first, as far as they go; return how many.

    `best` is a heap with the worst kept item on top, so most items cost one comparison.
    """
    size = 0
    floor = -np.inf
    for item in allowed:
        if scores[item] < floor or is_excluded[item]:
            continue
        if size < len(best):
            best[size] = item
            size += 1
            if size == len(best):
                _heapify(best, scores, places)
                floor = scores[best[0]]
        elif size and _is_worse(best[0], item, scores, places):
            best[0] = item
            _sink(best, 0, scores, places)
            floor = scores[best[0]]
    _heapify(best[:size], scores, places)
    for end in range(size - 1, 0, -1):
        best[0], best[end] = best[end], best[0]
        _sink(best[:end], 0, scores, places)
    return size


@inlined
def _is_worse(item: int, other: int, scores: Float64, places: Int32) -> bool:
    return bool(
        scores[item] < scores[other]
        or (scores[item] == scores[other] and places[item] > places[other])
    )


@inlined
def _heapify(heap: Int32, scores: Float64, places: Int32) -> None:
    for position in range(len(heap) // 2 - 1, -1, -1):
        _sink(heap, position, scores, places)


@inlined
def _sink(heap: Int32, position: int, scores: Float64, places: Int32) -> None:
    while 2 * position + 1 < len(heap):
        child = 2 * position + 1
        if child + 1 < len(heap) and _is_worse(heap[child + 1], heap[child], scores, places):
            child += 1
        if not _is_worse(heap[child], heap[position], scores, places):
            return
        heap[position], heap[child] = heap[child], heap[position]
        position = child
