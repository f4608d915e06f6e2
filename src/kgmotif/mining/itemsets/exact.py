"""Frequent fact sets: all of them, or the closed ones, which no larger set matches in count.

A closed set is reached once, by prefix-preserving closure extension (Uno, Kiyomi and Arimura,
"LCM ver. 2", 2004). The search starts from each fact in turn, rarest first, and renumbers the few
units that have it, so that a set of units is usually one machine word. Time is linear in the number
of patterns.
"""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Int32, Int64, Ragged, UInt64
from kgmotif.compiled import inlined, kernel, popcount, with_room
from kgmotif.mining.bound import ContrastBound, judge, tally_unit
from kgmotif.mining.itemsets.database import Itemsets, TransactionDatabase

# A level of the search is the facts that are still frequent, with their units as bits. Its entries
# are `_FIRST:_END`, of which `_NEXT` is the next to extend the pattern, which has `_SIZE` facts.
_FIRST, _NEXT, _END, _SIZE = range(4)
# A step of a `WorkBudget` takes about as long as handling so many words or facts.
_WORDS_A_STEP = 8


class Bounds(NamedTuple):
    """What one search looks for, and where it gives up.

    Attributes:
        only_closed: Whether only closed sets are wanted.
        min_count: The minimum support.
        min_size: The fewest facts in a set.
        max_size: The most.
        max_patterns: The search ends on finding more sets.
        max_values: It also ends when they have more facts in all.
        max_steps: Or when it has taken more steps.
    """

    only_closed: bool
    min_count: int
    min_size: int
    max_size: int
    max_patterns: int
    max_values: int
    max_steps: int


@kernel
def exact_itemsets(
    database: TransactionDatabase,
    bounds: Bounds,
    contrast: ContrastBound | None,
    first_root: int,
    stop_root: int,
    stop: Bool,
) -> tuple[Itemsets, int]:
    """The frequent sets whose first fact, their root, is one of `first_root:stop_root`.

    It also returns its steps. Without `contrast`, Numba compiles none of the lines for that.
    It is fastest when the database's facts are in ascending order of count.
    """
    n_facts = len(database.facts)
    # The result, which grows as needed.
    offsets = np.zeros(64, np.int64)
    facts = np.empty(256, np.int32)
    counts = np.empty(64, np.int32)
    n_patterns = 0
    is_over = False
    work = 0
    # The stack. An entry is a fact in `level_facts` and its units in `level_bits`.
    pattern = np.empty(n_facts, np.int32)
    levels = np.empty((n_facts + 1, 4), np.int64)
    level_facts = np.empty(2 * n_facts, np.int32)
    level_bits = np.empty(2 * n_facts, np.uint64)
    slots = np.zeros(n_facts, np.int32)
    if contrast is not None:
        tally = np.zeros(len(contrast.floors), np.int64)

    unit_offsets, unit_lists = database.by_fact
    for root in range(first_root, stop_root):
        if is_over:
            break
        units = unit_lists[unit_offsets[root] : unit_offsets[root + 1]]
        words = (len(units) + 63) >> 6
        level_bits = with_room(level_bits, (n_facts + 1) * words)
        chosen, end = _first_level(
            database.by_unit, root, units, bounds.min_count, slots, level_facts, level_bits
        )
        work += n_facts + len(units) * len(database.by_unit.values) // len(database.by_unit.offsets)
        levels[0, _FIRST] = 0
        levels[0, _NEXT] = chosen
        levels[0, _END] = end
        levels[0, _SIZE] = 0
        depth = 0
        while depth >= 0 and not is_over:
            first = levels[depth, _FIRST]
            chosen = levels[depth, _NEXT]
            end = levels[depth, _END]
            size = levels[depth, _SIZE]
            if chosen == end or size == bounds.max_size or size + end - chosen < bounds.min_size:
                depth -= 1
                continue
            # On the first level, only the root is chosen.
            levels[depth, _NEXT] = chosen + 1 if depth else end
            is_over = stop[0] or work // _WORDS_A_STEP > bounds.max_steps
            is_wanted = True
            if contrast is not None:
                count = _tally_labels(contrast, units, level_bits, chosen, words, tally)
                work += words + count + len(tally)
                is_promising, is_wanted = judge(contrast, tally, count, size + 1)
                if not is_promising:
                    continue
            n_entries = 2 * end - first
            if n_entries * words > len(level_bits) or n_entries > len(level_facts):
                level_facts = with_room(level_facts, n_entries)
                level_bits = with_room(level_bits, n_entries * words)

            count, size, after, top = _extend(
                database.facts,
                bounds,
                level_facts,
                level_bits,
                words,
                first,
                chosen,
                end,
                pattern,
                size,
            )
            work += words * (end - chosen if size < bounds.max_size else 1)
            if count == 0:
                continue
            if after < top:
                depth += 1
                levels[depth, _FIRST] = end
                levels[depth, _NEXT] = after
                levels[depth, _END] = top
                levels[depth, _SIZE] = size
            if size < bounds.min_size or not is_wanted:
                continue

            start = offsets[n_patterns]
            if start + size > len(facts) or n_patterns + 2 > min(len(offsets), len(counts)):
                facts = with_room(facts, start + size)
                offsets = with_room(offsets, n_patterns + 2)
                counts = with_room(counts, n_patterns + 2)
            for position in range(size):
                facts[start + position] = pattern[position]
            counts[n_patterns] = count
            n_patterns += 1
            offsets[n_patterns] = start + size
            is_over |= n_patterns > bounds.max_patterns or start + size > bounds.max_values
    rows = Ragged(offsets[: n_patterns + 1], facts[: offsets[n_patterns]])
    return Itemsets(rows, counts[:n_patterns]), work // _WORDS_A_STEP


@inlined
def _tally_labels(
    contrast: ContrastBound, units: Int32, bits: UInt64, entry: int, words: int, tally: Int64
) -> int:
    """Count the labels of an entry's units, and return the number of those."""
    count = 0
    for word in range(words):
        left = bits[entry * words + word]
        while left:
            others = left & (left - np.uint64(1))
            below_lowest = (left ^ others) - np.uint64(1)
            tally_unit(contrast, units[64 * word + popcount(below_lowest)], tally)
            left = others
            count += 1
    return count


@inlined
def _extend(
    outer: Int32,
    bounds: Bounds,
    facts: Int32,
    bits: UInt64,
    words: int,
    first: int,
    chosen: int,
    end: int,
    pattern: Int32,
    size: int,
) -> tuple[int, int, int, int]:
    """Add the `chosen` entry of the level `first:end` to the pattern, and write the next level.

    For closed sets, every fact that all the chosen one's units have joins the pattern too.
    Returns the pattern's count and size, and the new level's `_NEXT` and `_END`. The count is 0
    if the pattern would be too large, or is reached from an earlier fact.
    """
    count = 0
    for word in range(words):
        count += popcount(bits[chosen * words + word])
    after = end
    top = end
    # A set of the largest size needs no next level, unless that is to show whether it is closed.
    last = end if bounds.only_closed or size + 1 < bounds.max_size else chosen + 1
    for entry in range(first if bounds.only_closed else chosen, last):
        shared = _intersect(bits, entry * words, chosen * words, top * words, words)
        if shared < count or not (bounds.only_closed or entry == chosen):
            # The entry stays only if it is frequent, without a branch.
            facts[top] = facts[entry]
            top += shared >= bounds.min_count
        elif entry < chosen or size == bounds.max_size:
            return 0, size, after, top
        else:
            if entry == chosen:
                after = top
            pattern[size] = outer[facts[entry]]
            size += 1
    return count, size, after, top


@inlined
def _intersect(bits: UInt64, one: int, other: int, result: int, words: int) -> int:
    """Write the intersection of two bit sets at `result`, and return its size."""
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
        bit = np.uint64(1) << np.uint64(position & 63)
        word = position >> 6
        for fact in values[offsets[units[position]] : offsets[units[position] + 1]]:
            row = slots[fact] - 1 if slots[fact] else size
            bits[row * words + word] |= bit
    chosen = slots[root] - 1
    for fact in facts[:size]:
        slots[fact] = 0
    return chosen, size
