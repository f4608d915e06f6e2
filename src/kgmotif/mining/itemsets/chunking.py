"""Chunking of fact sets, with the same result as the general miner.

Every chunk holds the root, so contracting a fact splits a group of units that share a chunk into
those with the fact and those without, and the two never meet again. The run is therefore a tree of
groups, each handled alone. A group costs the number of frequent facts that its units have left.
"""

import numpy as np

from kgmotif.arrays import Bool, Int32, Int64, Ragged
from kgmotif.compiled import kernel, with_room
from kgmotif.mining.itemsets.database import Itemsets, TransactionDatabase, supporting_units


@kernel
def chunk_itemsets(
    database: TransactionDatabase, min_count: int, max_size: int, recount: bool, stop: Bool
) -> Itemsets:
    """The chunks that survive in some unit. Ties go to the fact with the lowest outer number.

    A count is of all the units that hold a chunk or, without `recount`, of those it survives in.
    """
    n_units, n_facts = len(database.by_unit.offsets) - 1, len(database.facts)
    # A unit's facts that can still be contracted; the row shrinks as its group does.
    starts, ends = database.by_unit.offsets[:-1], database.by_unit.offsets[1:].copy()
    left = database.by_unit.values.copy()
    order = np.arange(n_units).astype(np.int32)
    counts, candidates = np.zeros(n_facts, np.int32), np.empty(n_facts + 1, np.int32)
    fact_ends, fact_units = np.empty(n_facts, np.int64), np.empty(len(left), np.int32)
    is_free, found = np.zeros(n_units, np.bool_), np.empty(n_units, np.int32)
    chunk = np.empty(n_facts, np.int32)

    offsets, facts = np.zeros(n_units + 1, np.int64), np.empty(64, np.int32)
    chunk_counts, n_patterns = np.empty(n_units, np.int32), 0

    # Depth first, so a group's chunk is the start of `chunk`. A row is (first, end, chunk size).
    groups, n_groups = np.zeros((n_units + 1, 3), np.int64), 1
    groups[0, 1] = n_units
    while n_groups and not stop[0]:
        n_groups -= 1
        first, end, size = groups[n_groups, 0], groups[n_groups, 1], groups[n_groups, 2]
        units = order[first:end]
        n_seen = _count(units, starts, ends, left, counts, candidates)
        n_candidates, listed, inherited = 0, 0, size
        for fact in candidates[:n_seen]:
            if counts[fact] == len(units):
                chunk[size] = fact
                size += 1
            if min_count <= counts[fact] < len(units):
                candidates[n_candidates] = fact
                n_candidates += 1
                listed += counts[fact]
                fact_ends[fact] = listed
            else:
                counts[fact] = 0
        if size > max_size:
            _lowest_first(chunk[inherited:size], database.facts, max_size - inherited)
            size = max_size
        for unit in units:
            is_free[unit] = True
        _list_units(units, starts, ends, left, counts, fact_ends, fact_units)

        n_frequent = n_candidates if size < max_size else 0
        while True:
            best, n_frequent = _best(candidates[:n_frequent], counts, database.facts, min_count)
            if best < 0:
                break
            groups[n_groups, 0], groups[n_groups, 2] = first, size
            entry = fact_ends[best]
            while counts[best]:
                unit = fact_units[entry]
                entry += 1
                if is_free[unit]:
                    is_free[unit] = False
                    order[first] = unit
                    first += 1
                    for fact in left[starts[unit] : ends[unit]]:
                        counts[fact] -= 1
            groups[n_groups, 1] = first
            n_groups += 1
        for fact in candidates[:n_candidates]:
            counts[fact] = 0

        if size and first < end:
            start = offsets[n_patterns]
            facts = with_room(facts, start + size)
            for position in range(size):
                facts[start + position] = database.facts[chunk[position]]
            chunk_counts[n_patterns] = (
                supporting_units(database.by_fact, chunk[:size], found) if recount else end - first
            )
            n_patterns += 1
            offsets[n_patterns] = start + size
    rows = Ragged(offsets[: n_patterns + 1], facts[: offsets[n_patterns]])
    return Itemsets(rows, chunk_counts[:n_patterns])


@kernel
def _lowest_first(facts: Int32, outer: Int32, wanted: int) -> None:
    """Move the `wanted` facts with the lowest outer numbers to the front."""
    for place in range(wanted):
        for other in range(place + 1, len(facts)):
            if outer[facts[other]] < outer[facts[place]]:
                facts[place], facts[other] = facts[other], facts[place]


@kernel
def _count(
    units: Int32, starts: Int64, ends: Int64, left: Int32, counts: Int32, seen: Int32
) -> int:
    n_seen = 0
    for unit in units:
        for fact in left[starts[unit] : ends[unit]]:
            seen[n_seen] = fact
            n_seen += counts[fact] == 0
            counts[fact] += 1
    return n_seen


@kernel
def _list_units(
    units: Int32,
    starts: Int64,
    ends: Int64,
    left: Int32,
    counts: Int32,
    fact_ends: Int64,
    fact_units: Int32,
) -> None:
    """Drop the facts that are no candidates, and list each candidate's units.

    The lists fill backwards, so `fact_ends` finishes at their starts.
    """
    for unit in units:
        kept = starts[unit]
        for fact in left[starts[unit] : ends[unit]]:
            left[kept] = fact
            kept += counts[fact] > 0
        ends[unit] = kept
        for fact in left[starts[unit] : kept]:
            fact_ends[fact] -= 1
            fact_units[fact_ends[fact]] = unit


@kernel
def _best(candidates: Int32, counts: Int32, outer: Int32, min_count: int) -> tuple[int, int]:
    """The fact to contract next, or -1, and how many candidates are still frequent.

    Those are moved to the front.
    """
    best, best_key, kept = -1, 0, 0
    for position in range(len(candidates)):
        fact = candidates[position]
        if counts[fact] >= min_count:
            candidates[position], candidates[kept] = candidates[kept], fact
            kept += 1
            key = (int(counts[fact]) << 32) - outer[fact]
            if key > best_key:
                best, best_key = fact, key
    return best, kept
