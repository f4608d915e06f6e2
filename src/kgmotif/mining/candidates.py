"""The candidates of chunking: a hash table of counts, with a heap of the frequent ones.

A candidate is a kind of edge that could be contracted next. Each edge is filed under one, in a
doubly linked list, and a candidate with no edges is recycled. So memory is linear in the edges
however long chunking runs. Counts change freely during a step; `update_heap` then repairs the
heap once for each candidate that changed.
"""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Int32, Int64, UInt64
from kgmotif.compiled import bare_kernel
from kgmotif.mining.graphs import Integer

NONE = -1

# Columns of `CandidateTable.rows`. The first five rank a candidate, lowest first.
_MINUS_COUNT, _MINUS_SIZE, _PROPERTY, _SOURCE_LABEL, _TARGET_LABEL = range(5)
_COUNT, _FIRST_EDGE, _NEXT_IN_BUCKET, _HEAP_PLACE, _CHANGED = range(5, 10)
# Columns of `CandidateTable.edges`.
_CANDIDATE, _PREVIOUS, _NEXT = range(3)
# Entries of `CandidateTable.totals`.
_USED, _FREE, _HEAP_SIZE, _N_CHANGED, _N_COUNTINGS, _MIN_COUNT = range(6)


class CandidateTable(NamedTuple):
    """The candidates with their counts and edges, in arrays that kernels change in place.

    Attributes:
        keys: Each candidate's hash.
        rows: Each candidate's rank, count and links.
        counted_in: The last call of `count_unit` that saw each, so that a unit counts once.
        buckets: The first candidate in each chain of the hash table.
        heap: The frequent candidates, the best first.
        changed: The candidates whose counts changed since `update_heap`.
        edges: Each edge's candidate, and its neighbours in that candidate's list.
        totals: The single numbers, since a named tuple's own fields cannot change.
    """

    keys: UInt64
    rows: Int32
    counted_in: Int64
    buckets: Int32
    heap: Int32
    changed: Int32
    edges: Int32
    totals: Int64

    @staticmethod
    def empty(n_edges: int, min_count: int) -> "CandidateTable":
        """A table for so many edges, of which none is filed yet."""
        # Within a step each edge can have an old and a new candidate. Unused rows cost no memory.
        room = 2 * n_edges
        totals = np.zeros(6, np.int64)
        totals[_FREE] = NONE
        totals[_MIN_COUNT] = min_count
        return CandidateTable(
            keys=np.empty(room, np.uint64),
            rows=np.empty((room, 10), np.int32),
            counted_in=np.zeros(room, np.int64),
            buckets=np.full(1 << n_edges.bit_length(), NONE, np.int32),
            heap=np.empty(room, np.int32),
            changed=np.empty(room, np.int32),
            edges=np.full((n_edges, 3), NONE, np.int32),
            totals=totals,
        )


@bare_kernel
def best(table: CandidateTable) -> int:
    """The frequent candidate that ranks first, or `NONE`."""
    return table.heap[0] if table.totals[_HEAP_SIZE] else NONE


@bare_kernel
def first_edge(table: CandidateTable, candidate: int) -> int:
    """The first edge that is filed under a candidate, or `NONE`."""
    return int(table.rows[candidate, _FIRST_EDGE])


@bare_kernel
def candidate_of(table: CandidateTable, edge: int) -> int:
    """The candidate under which an edge is filed, or `NONE`."""
    return int(table.edges[edge, _CANDIDATE])


@bare_kernel
def file_edge(
    table: CandidateTable, edge: int, key: np.uint64, rank: tuple[int, int, int, int]
) -> None:
    """Put an edge into the list of the candidate with this key, which is made if it is new.

    `rank` is the resulting chunk's size, then the edge's property and its ends' labels.
    """
    rows = table.rows
    bucket = key & np.uint64(len(table.buckets) - 1)
    candidate = table.buckets[bucket]
    while candidate != NONE and table.keys[candidate] != key:
        candidate = rows[candidate, _NEXT_IN_BUCKET]
    if candidate == NONE:
        candidate = table.totals[_FREE]
        if candidate == NONE:
            candidate = table.totals[_USED]
            table.totals[_USED] += 1
        else:
            table.totals[_FREE] = rows[candidate, _NEXT_IN_BUCKET]
        table.keys[candidate] = key
        rows[candidate, _NEXT_IN_BUCKET] = table.buckets[bucket]
        table.buckets[bucket] = candidate
        size, property_, source_label, target_label = rank
        rows[candidate, _MINUS_COUNT] = 0
        rows[candidate, _MINUS_SIZE] = -size
        rows[candidate, _PROPERTY] = property_
        rows[candidate, _SOURCE_LABEL] = source_label
        rows[candidate, _TARGET_LABEL] = target_label
        rows[candidate, _COUNT] = 0
        rows[candidate, _CHANGED] = 0
        rows[candidate, _FIRST_EDGE] = NONE
        rows[candidate, _HEAP_PLACE] = NONE
    following = rows[candidate, _FIRST_EDGE]
    rows[candidate, _FIRST_EDGE] = edge
    table.edges[edge, _CANDIDATE] = candidate
    table.edges[edge, _PREVIOUS] = NONE
    table.edges[edge, _NEXT] = following
    if following != NONE:
        table.edges[following, _PREVIOUS] = edge


@bare_kernel
def unfile_edge(table: CandidateTable, edge: int) -> None:
    """Take an edge out of its candidate's list. The count does not change."""
    edges = table.edges
    previous = edges[edge, _PREVIOUS]
    following = edges[edge, _NEXT]
    if previous == NONE:
        table.rows[edges[edge, _CANDIDATE], _FIRST_EDGE] = following
    else:
        edges[previous, _NEXT] = following
    if following != NONE:
        edges[following, _PREVIOUS] = previous
    edges[edge, _CANDIDATE] = NONE


@bare_kernel
def count_unit(table: CandidateTable, start: int, stop: int, change: Integer) -> None:
    """Add `change` to the count of each candidate among one unit's edges, `start:stop`, once."""
    totals = table.totals
    totals[_N_COUNTINGS] += 1
    for edge in range(start, stop):
        candidate = table.edges[edge, _CANDIDATE]
        if candidate != NONE and table.counted_in[candidate] != totals[_N_COUNTINGS]:
            table.counted_in[candidate] = totals[_N_COUNTINGS]
            table.rows[candidate, _COUNT] += change
            if not table.rows[candidate, _CHANGED]:
                table.rows[candidate, _CHANGED] = 1
                table.changed[totals[_N_CHANGED]] = candidate
                totals[_N_CHANGED] += 1


@bare_kernel
def update_heap(table: CandidateTable) -> None:
    """Bring the heap up to date with the counts."""
    rows = table.rows
    totals = table.totals
    for index in range(totals[_N_CHANGED]):
        candidate = table.changed[index]
        count = rows[candidate, _COUNT]
        place = np.int64(rows[candidate, _HEAP_PLACE])
        rows[candidate, _CHANGED] = 0
        rows[candidate, _MINUS_COUNT] = -count
        if count >= totals[_MIN_COUNT]:
            if place == NONE:
                place = totals[_HEAP_SIZE]
                totals[_HEAP_SIZE] += 1
            _sift(table, candidate, place)
        elif place != NONE:
            rows[candidate, _HEAP_PLACE] = NONE
            totals[_HEAP_SIZE] -= 1
            if place < totals[_HEAP_SIZE]:
                _sift(table, table.heap[totals[_HEAP_SIZE]], place)
        if count == 0:
            _recycle(table, candidate)
    totals[_N_CHANGED] = 0


@bare_kernel
def _recycle(table: CandidateTable, candidate: int) -> None:
    """Move a candidate from its bucket to the list of free rows."""
    rows = table.rows
    bucket = table.keys[candidate] & np.uint64(len(table.buckets) - 1)
    before = table.buckets[bucket]
    if before == candidate:
        table.buckets[bucket] = rows[candidate, _NEXT_IN_BUCKET]
    else:
        while rows[before, _NEXT_IN_BUCKET] != candidate:
            before = rows[before, _NEXT_IN_BUCKET]
        rows[before, _NEXT_IN_BUCKET] = rows[candidate, _NEXT_IN_BUCKET]
    rows[candidate, _NEXT_IN_BUCKET] = table.totals[_FREE]
    table.totals[_FREE] = candidate


@bare_kernel
def _sift(table: CandidateTable, candidate: int, place: Integer) -> None:
    """Put a candidate into the heap, starting from a vacant place."""
    keys = table.keys
    rows = table.rows
    heap = table.heap
    size = table.totals[_HEAP_SIZE]
    while True:
        # Swap with the parent if that ranks later, or else with the better child if earlier.
        other = int((place - 1) // 2)
        if place == 0 or not _precedes(keys, rows, candidate, heap[other]):
            other = int(2 * place + 1)
            if other + 1 < size and _precedes(keys, rows, heap[other + 1], heap[other]):
                other += 1
            if other >= size or not _precedes(keys, rows, heap[other], candidate):
                break
        heap[place] = heap[other]
        rows[heap[other], _HEAP_PLACE] = place
        place = other
    heap[place] = candidate
    rows[candidate, _HEAP_PLACE] = place


@bare_kernel
def _precedes(keys: UInt64, rows: Int32, first: int, second: int) -> bool:
    """Whether one candidate ranks before another."""
    for column in range(_TARGET_LABEL + 1):
        if rows[first, column] != rows[second, column]:
            return bool(rows[first, column] < rows[second, column])
    return bool(keys[first] < keys[second])
