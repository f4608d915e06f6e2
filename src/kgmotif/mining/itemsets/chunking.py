"""Chunking of fact sets, with the same result as the general miner.

Every chunk holds the root, so contracting a fact splits a group of units that share a chunk into
those with the fact and those without, and the two never meet again. The run is therefore a tree of
groups, each handled alone. A group costs the number of frequent facts that its units have left.
"""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Int32, Int64, Ragged
from kgmotif.compiled import inlined, kernel, with_room
from kgmotif.mining.itemsets.database import Itemsets, TransactionDatabase, supporting_units

# The columns of a group: its units are `order[_FIRST:_END]`, and its chunk has `_SIZE` facts.
_FIRST, _END, _SIZE = range(3)


class _FactsLeft(NamedTuple):
    """The facts that each unit can still contract: `values[starts[unit]:ends[unit]]`."""

    starts: Int64
    ends: Int64
    values: Int32


@kernel
def chunk_itemsets(
    database: TransactionDatabase, min_count: int, max_size: int, recount: bool, stop: Bool
) -> Itemsets:
    """The chunks that survive in some unit. Ties go to the fact with the lowest outer number.

    A count is of all the units that hold a chunk or, without `recount`, of those it survives in.
    """
    unit_offsets, unit_facts = database.by_unit
    n_units = len(unit_offsets) - 1
    n_facts = len(database.facts)
    left = _FactsLeft(unit_offsets[:-1], unit_offsets[1:].copy(), unit_facts.copy())
    # The current group's candidates, with their counts and units.
    candidates = np.empty(n_facts + 1, np.int32)
    counts = np.zeros(n_facts, np.int32)
    fact_ends = np.empty(n_facts, np.int64)
    fact_units = np.empty(len(unit_facts), np.int32)
    is_free = np.zeros(n_units, np.bool_)
    # The result.
    offsets = np.zeros(n_units + 1, np.int64)
    facts = np.empty(64, np.int32)
    chunk_counts = np.empty(n_units, np.int32)
    found = np.empty(n_units, np.int32)
    n_patterns = 0
    # The stack of groups. It is depth first, so a group's chunk is the start of `chunk`.
    order = np.arange(n_units).astype(np.int32)
    chunk = np.empty(n_facts, np.int32)
    groups = np.zeros((n_units + 1, 3), np.int64)
    groups[0, _END] = n_units
    n_groups = 1
    while n_groups and not stop[0]:
        n_groups -= 1
        first = groups[n_groups, _FIRST]
        end = groups[n_groups, _END]
        inherited = groups[n_groups, _SIZE]
        units = order[first:end]
        n_seen = _count(units, left, counts, candidates)
        size, n_candidates = _sort_out(
            candidates[:n_seen], counts, len(units), min_count, chunk, inherited, fact_ends
        )
        if size > max_size:
            _lowest_first(chunk[inherited:size], database.facts, max_size - inherited)
            size = max_size
        for unit in units:
            is_free[unit] = True
        _list_units(units, left, counts, fact_ends, fact_units)

        # Split off the units of the best candidate, then those of the best among the rest.
        n_frequent = n_candidates if size < max_size else 0
        while True:
            best, n_frequent = _best(candidates[:n_frequent], counts, database.facts, min_count)
            if best < 0:
                break
            groups[n_groups, _FIRST] = first
            groups[n_groups, _SIZE] = size
            first = _split_off(
                best, fact_units, fact_ends[best], left, counts, is_free, order, first
            )
            groups[n_groups, _END] = first
            n_groups += 1
        for fact in candidates[:n_candidates]:
            counts[fact] = 0

        # The chunk survives in the units that no candidate took.
        if size and first < end:
            start = offsets[n_patterns]
            facts = with_room(facts, start + size)
            for position in range(size):
                facts[start + position] = database.facts[chunk[position]]
            if recount:
                chunk_counts[n_patterns] = supporting_units(database.by_fact, chunk[:size], found)
            else:
                chunk_counts[n_patterns] = end - first
            n_patterns += 1
            offsets[n_patterns] = start + size
    rows = Ragged(offsets[: n_patterns + 1], facts[: offsets[n_patterns]])
    return Itemsets(rows, chunk_counts[:n_patterns])


@inlined
def _sort_out(
    seen: Int32,
    counts: Int32,
    n_units: int,
    min_count: int,
    chunk: Int32,
    size: int,
    fact_ends: Int64,
) -> tuple[int, int]:
    """Add the facts that all units have to the chunk, and move the other frequent ones up front.

    Those are the candidates: only they keep their counts, and get room for a list of units.
    Returns the chunk's size and the number of candidates.
    """
    n_candidates = 0
    n_listed = 0
    for position in range(len(seen)):
        fact = seen[position]
        if counts[fact] == n_units:
            chunk[size] = fact
            size += 1
        if min_count <= counts[fact] < n_units:
            seen[n_candidates] = fact
            n_candidates += 1
            n_listed += counts[fact]
            fact_ends[fact] = n_listed
        else:
            counts[fact] = 0
    return size, n_candidates


@inlined
def _split_off(
    fact: int,
    fact_units: Int32,
    entry: int,
    left: _FactsLeft,
    counts: Int32,
    is_free: Bool,
    order: Int32,
    end: int,
) -> int:
    """Move the free units of a fact, listed from `entry` on, to `order[end:]`, and uncount them.

    Returns the new end.
    """
    while counts[fact]:
        unit = fact_units[entry]
        entry += 1
        if is_free[unit]:
            is_free[unit] = False
            order[end] = unit
            end += 1
            for other in left.values[left.starts[unit] : left.ends[unit]]:
                counts[other] -= 1
    return end


@kernel
def _lowest_first(facts: Int32, outer: Int32, wanted: int) -> None:
    """Move the `wanted` facts with the lowest outer numbers to the front."""
    for place in range(wanted):
        for other in range(place + 1, len(facts)):
            if outer[facts[other]] < outer[facts[place]]:
                facts[place], facts[other] = facts[other], facts[place]


@kernel
def _count(units: Int32, left: _FactsLeft, counts: Int32, seen: Int32) -> int:
    """Count the facts that the units have left, and list them in `seen`. Returns their number."""
    starts, ends, values = left
    n_seen = 0
    for unit in units:
        for fact in values[starts[unit] : ends[unit]]:
            # The end moves on only for a new fact, without a branch.
            seen[n_seen] = fact
            n_seen += counts[fact] == 0
            counts[fact] += 1
    return n_seen


@kernel
def _list_units(
    units: Int32, left: _FactsLeft, counts: Int32, fact_ends: Int64, fact_units: Int32
) -> None:
    """Drop the facts that are no candidates, and list each candidate's units.

    The lists fill backwards, so `fact_ends` finishes at their starts.
    """
    starts, ends, values = left
    for unit in units:
        kept = starts[unit]
        for fact in values[starts[unit] : ends[unit]]:
            values[kept] = fact
            kept += counts[fact] > 0
        ends[unit] = kept
        for fact in values[starts[unit] : kept]:
            fact_ends[fact] -= 1
            fact_units[fact_ends[fact]] = unit


@kernel
def _best(candidates: Int32, counts: Int32, outer: Int32, min_count: int) -> tuple[int, int]:
    """The fact to contract next, or -1, and how many candidates are still frequent.

    Those are moved to the front.
    """
    best = -1
    best_key = 0
    kept = 0
    for position in range(len(candidates)):
        fact = candidates[position]
        if counts[fact] >= min_count:
            candidates[position] = candidates[kept]
            candidates[kept] = fact
            kept += 1
            key = (int(counts[fact]) << 32) - int(outer[fact])
            if key > best_key:
                best = fact
                best_key = key
    return best, kept
