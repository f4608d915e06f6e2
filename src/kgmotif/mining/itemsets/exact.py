"""Frequent fact sets: all of them, or the closed ones, which no larger set matches in count.

A closed set is reached once, by prefix-preserving closure extension (Uno, Kiyomi and Arimura,
"LCM ver. 2", 2004). The search starts from each fact in turn, rarest first, and renumbers the few
units that have it, so that a set of units is usually one machine word. Time is linear in the number
of patterns.
"""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Int32, Ragged, UInt64
from kgmotif.compiled import kernel, popcount, with_room
from kgmotif.mining.itemsets.database import Itemsets, TransactionDatabase

# A level of the search is the facts that are still frequent, with their units as bits.
_FIRST, _NEXT, _END, _SIZE = range(4)


class Bounds(NamedTuple):
    """A search ends on finding more than `max_patterns` sets, or `max_values` facts in all."""

    only_closed: bool
    min_count: int
    min_size: int
    max_size: int
    max_patterns: int
    max_values: int


@kernel
def exact_itemsets(
    database: TransactionDatabase, bounds: Bounds, first_root: int, stop_root: int, stop: Bool
) -> Itemsets:
    """The sets whose first fact is one of the roots.

    It is fastest when the database's facts are in ascending order of count.
    """
    only_closed, min_count, min_size, max_size, max_patterns, max_values = bounds
    n_facts = len(database.facts)
    offsets, facts, counts = np.zeros(64, np.int64), np.empty(256, np.int32), np.empty(64, np.int32)
    n_patterns, is_over = 0, False
    pattern, levels = np.empty(n_facts, np.int32), np.empty((n_facts + 1, 4), np.int64)
    level_facts, level_bits = np.empty(2 * n_facts, np.int32), np.empty(2 * n_facts, np.uint64)
    slots = np.zeros(n_facts, np.int32)

    for root in range(first_root, stop_root):
        if is_over:
            break
        units = database.by_fact.values[
            database.by_fact.offsets[root] : database.by_fact.offsets[root + 1]
        ]
        words = (len(units) + 63) >> 6
        level_bits = with_room(level_bits, (n_facts + 1) * words)
        chosen, end = _first_level(
            database.by_unit, root, units, min_count, slots, level_facts, level_bits
        )
        levels[0, _FIRST], levels[0, _NEXT], levels[0, _END], levels[0, _SIZE] = 0, chosen, end, 0
        depth = 0
        while depth >= 0 and not is_over:
            first, chosen, end = levels[depth, _FIRST], levels[depth, _NEXT], levels[depth, _END]
            size = levels[depth, _SIZE]
            if chosen == end or size == max_size or size + end - chosen < min_size:
                depth -= 1
                continue
            levels[depth, _NEXT] = chosen + 1 if depth else end
            if (2 * end - first) * words > len(level_bits) or 2 * end - first > len(level_facts):
                level_facts = with_room(level_facts, 2 * end - first)
                level_bits = with_room(level_bits, (2 * end - first) * words)

            # Intersect every fact with the chosen one. A fact that all its units have joins the
            # pattern, unless it comes earlier: then this pattern is reached from there.
            count = 0
            for word in range(words):
                count += popcount(level_bits[chosen * words + word])
            top = after = end
            is_new = True
            for entry in range(first if only_closed else chosen, end):
                shared = _intersect(level_bits, entry * words, chosen * words, top * words, words)
                if shared < count or not (only_closed or entry == chosen):
                    level_facts[top] = level_facts[entry]
                    top += shared >= min_count
                elif entry < chosen or size == max_size:
                    is_new = False
                    break
                else:
                    after = top if entry == chosen else after
                    pattern[size] = database.facts[level_facts[entry]]
                    size += 1
            is_over = stop[0]
            if is_new and after < top:
                depth += 1
                levels[depth, _FIRST], levels[depth, _NEXT] = end, after
                levels[depth, _END], levels[depth, _SIZE] = top, size
            if not is_new or size < min_size:
                continue

            start = offsets[n_patterns]
            if start + size > len(facts) or n_patterns + 2 > min(len(offsets), len(counts)):
                facts = with_room(facts, start + size)
                offsets, counts = (
                    with_room(offsets, n_patterns + 2),
                    with_room(counts, n_patterns + 2),
                )
            for position in range(size):
                facts[start + position] = pattern[position]
            counts[n_patterns] = count
            n_patterns += 1
            offsets[n_patterns] = start + size
            is_over |= n_patterns > max_patterns or start + size > max_values
    rows = Ragged(offsets[: n_patterns + 1], facts[: offsets[n_patterns]])
    return Itemsets(rows, counts[:n_patterns])


@kernel
def _intersect(bits: UInt64, one: int, other: int, result: int, words: int) -> int:
    if words == 1:
        bits[result] = bits[one] & bits[other]
        return popcount(bits[result])
    count = 0
    for word in range(words):
        both = bits[one + word] & bits[other + word]
        bits[result + word] = both
        count += popcount(both)
    return count


@kernel
def _first_level(
    by_unit: Ragged,
    root: int,
    units: Int32,
    min_count: int,
    slots: Int32,
    facts: Int32,
    bits: UInt64,
) -> tuple[int, int]:
    """List the facts that are frequent among the root's units, in order, with their bits.

    Returns the root's position and the length. `slots` is all zeros before and after.
    """
    offsets, values = by_unit
    for unit in units:
        for fact in values[offsets[unit] : offsets[unit + 1]]:
            slots[fact] += 1
    size = 0
    for fact in range(len(slots)):
        facts[size] = fact
        size += slots[fact] >= min_count
        slots[fact] = 0
    words = (len(units) + 63) >> 6
    for position in range(size):
        slots[facts[position]] = position + 1
    # Rare facts write to a spare row, which is cheaper than a branch.
    for word in range((size + 1) * words):
        bits[word] = 0
    for position in range(len(units)):
        bit, word = np.uint64(1) << np.uint64(position & 63), position >> 6
        for fact in values[offsets[units[position]] : offsets[units[position] + 1]]:
            bits[(slots[fact] - 1 if slots[fact] else size) * words + word] |= bit
    chosen = slots[root] - 1
    for fact in facts[:size]:
        slots[fact] = 0
    return chosen, size
