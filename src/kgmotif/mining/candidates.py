"""The candidates of chunking: a hash table of counts, with a heap of the frequent ones.

Each edge is filed under one candidate, in a doubly linked list, and a candidate with no edges is
recycled. So memory is linear in the edges however long chunking runs. Counts change freely during
a step; `settle` then repairs the heap once for each candidate that changed.
"""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Int32, Int64, UInt64
from kgmotif.compiled import kernel
from kgmotif.mining.graphs import Integer

NONE = -1

# Columns of `CandidateTable.rows`. The first five rank a candidate, lowest first.
_MINUS_COUNT, _MINUS_SIZE, _PROPERTY, _SOURCE_LABEL, _TARGET_LABEL = range(5)
_COUNT, _FIRST_EDGE, _CHAIN, _PLACE, _CHANGED = range(5, 10)
# Columns of `CandidateTable.edges`.
_CANDIDATE, _PREVIOUS, _NEXT = range(3)
# Entries of `CandidateTable.totals`.
_USED, _FREE, _HEAP_SIZE, _N_CHANGED, _TALLIES, _MIN_COUNT = range(6)


class CandidateTable(NamedTuple):
    """`tallied` holds the last tally that saw each candidate, so that a unit counts once."""

    keys: UInt64
    rows: Int32
    tallied: Int64
    buckets: Int32
    heap: Int32
    changed: Int32
    edges: Int32
    totals: Int64

    @staticmethod
    def empty(n_edges: int, min_count: int) -> "CandidateTable":
        # Within a step each edge can have an old and a new candidate. Unused rows cost no memory.
        room = 2 * n_edges
        totals = np.zeros(6, np.int64)
        totals[_FREE], totals[_MIN_COUNT] = NONE, min_count
        return CandidateTable(
            keys=np.empty(room, np.uint64),
            rows=np.empty((room, 10), np.int32),
            tallied=np.zeros(room, np.int64),
            buckets=np.full(1 << n_edges.bit_length(), NONE, np.int32),
            heap=np.empty(room, np.int32),
            changed=np.empty(room, np.int32),
            edges=np.full((n_edges, 3), NONE, np.int32),
            totals=totals,
        )


@kernel
def best(table: CandidateTable) -> int:
    """The frequent candidate that ranks first, or `NONE`."""
    return table.heap[0] if table.totals[_HEAP_SIZE] else NONE


@kernel
def first_edge(table: CandidateTable, candidate: int) -> int:
    return int(table.rows[candidate, _FIRST_EDGE])


@kernel
def candidate_of(table: CandidateTable, edge: int) -> int:
    return int(table.edges[edge, _CANDIDATE])


@kernel
def file_edge(
    table: CandidateTable, edge: int, key: np.uint64, rank: tuple[int, int, int, int]
) -> None:
    """`rank` is the resulting chunk's size, then the edge's property and its ends' labels."""
    rows, bucket = table.rows, key & np.uint64(len(table.buckets) - 1)
    candidate = table.buckets[bucket]
    while candidate != NONE and table.keys[candidate] != key:
        candidate = rows[candidate, _CHAIN]
    if candidate == NONE:
        candidate = table.totals[_FREE]
        if candidate == NONE:
            candidate = table.totals[_USED]
            table.totals[_USED] += 1
        else:
            table.totals[_FREE] = rows[candidate, _CHAIN]
        table.keys[candidate], rows[candidate, _CHAIN] = key, table.buckets[bucket]
        table.buckets[bucket] = candidate
        rows[candidate, _MINUS_SIZE], rows[candidate, _PROPERTY] = -rank[0], rank[1]
        rows[candidate, _SOURCE_LABEL], rows[candidate, _TARGET_LABEL] = rank[2], rank[3]
        rows[candidate, _MINUS_COUNT] = rows[candidate, _COUNT] = rows[candidate, _CHANGED] = 0
        rows[candidate, _FIRST_EDGE] = rows[candidate, _PLACE] = NONE
    following = rows[candidate, _FIRST_EDGE]
    table.edges[edge, _CANDIDATE], rows[candidate, _FIRST_EDGE] = candidate, edge
    table.edges[edge, _PREVIOUS], table.edges[edge, _NEXT] = NONE, following
    if following != NONE:
        table.edges[following, _PREVIOUS] = edge


@kernel
def unfile_edge(table: CandidateTable, edge: int) -> None:
    edges = table.edges
    previous, following = edges[edge, _PREVIOUS], edges[edge, _NEXT]
    if previous == NONE:
        table.rows[edges[edge, _CANDIDATE], _FIRST_EDGE] = following
    else:
        edges[previous, _NEXT] = following
    if following != NONE:
        edges[following, _PREVIOUS] = previous
    edges[edge, _CANDIDATE] = NONE


@kernel
def tally(table: CandidateTable, start: int, stop: int, change: Integer) -> None:
    """Change the count of each candidate among one unit's edges, once."""
    totals = table.totals
    totals[_TALLIES] += 1
    for edge in range(start, stop):
        candidate = table.edges[edge, _CANDIDATE]
        if candidate != NONE and table.tallied[candidate] != totals[_TALLIES]:
            table.tallied[candidate] = totals[_TALLIES]
            table.rows[candidate, _COUNT] += change
            if not table.rows[candidate, _CHANGED]:
                table.rows[candidate, _CHANGED] = 1
                table.changed[totals[_N_CHANGED]] = candidate
                totals[_N_CHANGED] += 1


@kernel
def settle(table: CandidateTable) -> None:
    """Bring the heap up to date with the counts."""
    rows, totals = table.rows, table.totals
    for index in range(totals[_N_CHANGED]):
        candidate = table.changed[index]
        count, place = rows[candidate, _COUNT], np.int64(rows[candidate, _PLACE])
        rows[candidate, _CHANGED], rows[candidate, _MINUS_COUNT] = 0, -count
        if count >= totals[_MIN_COUNT]:
            if place == NONE:
                place = totals[_HEAP_SIZE]
                totals[_HEAP_SIZE] += 1
            _sift(table, candidate, place)
        elif place != NONE:
            rows[candidate, _PLACE] = NONE
            totals[_HEAP_SIZE] -= 1
            if place < totals[_HEAP_SIZE]:
                _sift(table, table.heap[totals[_HEAP_SIZE]], place)
        if count == 0:
            _recycle(table, candidate)
    totals[_N_CHANGED] = 0


@kernel
def _recycle(table: CandidateTable, candidate: int) -> None:
    rows, bucket = table.rows, table.keys[candidate] & np.uint64(len(table.buckets) - 1)
    before = table.buckets[bucket]
    if before == candidate:
        table.buckets[bucket] = rows[candidate, _CHAIN]
    else:
        while rows[before, _CHAIN] != candidate:
            before = rows[before, _CHAIN]
        rows[before, _CHAIN] = rows[candidate, _CHAIN]
    rows[candidate, _CHAIN], table.totals[_FREE] = table.totals[_FREE], candidate


@kernel
def _sift(table: CandidateTable, candidate: int, place: Integer) -> None:
    """Put a candidate into the heap, starting from a vacant place."""
    keys, rows, heap, size = table.keys, table.rows, table.heap, table.totals[_HEAP_SIZE]
    while True:
        other = int((place - 1) // 2)
        if place == 0 or not _precedes(keys, rows, candidate, heap[other]):
            other = int(2 * place + 1)
            if other + 1 < size and _precedes(keys, rows, heap[other + 1], heap[other]):
                other += 1
            if other >= size or not _precedes(keys, rows, heap[other], candidate):
                break
        heap[place], rows[heap[other], _PLACE] = heap[other], place
        place = other
    heap[place], rows[candidate, _PLACE] = candidate, place


@kernel
def _precedes(keys: UInt64, rows: Int32, first: int, second: int) -> bool:
    for column in range(_TARGET_LABEL + 1):
        if rows[first, column] != rows[second, column]:
            return bool(rows[first, column] < rows[second, column])
    return bool(keys[first] < keys[second])
