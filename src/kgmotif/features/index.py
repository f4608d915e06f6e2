"""Finding the items that have some facts. Common facts are also kept as bit sets."""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Float64, Int32, Int64, Ragged, UInt64
from kgmotif.compiled import bare_kernel, contains, kernel, popcount

# Bit sets then take at most four times the memory of the lists.
_ITEMS_FOR_EACH_HOLDER = 128


class FactIndex(NamedTuple):
    """`bit_rows` gives each fact's row of `bits`, or -1."""

    offsets: Int64
    items: Int32
    bit_rows: Int32
    bits: UInt64

    @staticmethod
    def of(by_fact: Ragged, n_items: int) -> "FactIndex":
        common = np.flatnonzero(by_fact.lengths * _ITEMS_FOR_EACH_HOLDER >= n_items)
        bit_rows = np.full(by_fact.n_rows, -1, np.int32)
        bit_rows[common] = np.arange(len(common))
        bits, held = np.zeros((len(common), n_items // 64 + 1), np.uint64), by_fact.take(common)
        ones = np.uint64(1) << (held.values & 63).astype(np.uint64)
        np.bitwise_or.at(bits, (held.row_indices, held.values >> 6), ones)
        return FactIndex(*by_fact, bit_rows, bits)


@bare_kernel
def find_matches(index: FactIndex, facts: Int32, found: Int32) -> int:
    """Write the items that have all of `facts` to `found`, ascending; return their number."""
    offsets, items, bit_rows, bits = index
    rarest, size = facts[0], 0
    for fact in facts:
        if offsets[fact + 1] - offsets[fact] < offsets[rarest + 1] - offsets[rarest]:
            rarest = fact
    if bit_rows[rarest] < 0:
        for item in items[offsets[rarest] : offsets[rarest + 1]]:
            found[size] = item
            size += 1
        for fact in facts:
            size = size if fact == rarest else _keep_holders(index, fact, found[:size])
        return size
    for place in range(bits.shape[1]):
        word = bits[bit_rows[rarest], place]
        for fact in facts:
            word &= bits[bit_rows[fact], place]
        while word:
            rest = word & (word - np.uint64(1))
            found[size] = 64 * place + popcount((word ^ rest) - np.uint64(1))
            size, word = size + 1, rest
    return size


@bare_kernel
def _keep_holders(index: FactIndex, fact: int, some: Int32) -> int:
    """Move the items that have the fact to the start of `some`; return their number."""
    offsets, items, bit_rows, bits = index
    row, holders, kept = bit_rows[fact], items[offsets[fact] : offsets[fact + 1]], 0
    for item in some:
        some[kept] = item
        if row < 0:
            kept += contains(holders, item)
        else:
            kept += (bits[row, item >> 6] >> np.uint64(item & 63)) & np.uint64(1) != 0
    return kept


@kernel
def matched(index: FactIndex, patterns: Ragged, items: Int32) -> Bool:
    """Whether each pattern (row) matches each of some items (column)."""
    offsets, facts = patterns
    is_match, left = np.zeros((len(offsets) - 1, len(items)), np.bool_), items.copy()
    for pattern in range(len(is_match)):
        size = len(items)
        for column in range(size):
            left[column] = items[column]
        for fact in facts[offsets[pattern] : offsets[pattern + 1]]:
            size = _keep_holders(index, fact, left[:size])
        column = 0
        for item in left[:size]:
            while items[column] != item:
                column += 1
            is_match[pattern, column] = True
            column += 1
    return is_match


@kernel
def add_to_matches(
    scores: Float64, index: FactIndex, patterns: Ragged, weights: Float64, spans: Int64
) -> None:
    """Row `u` of `scores` gets the weights of the patterns from `spans[u, 0]` to `spans[u, 1]`."""
    (offsets, facts), found = patterns, np.empty(scores.shape[1], np.int32)
    holder_offsets, holders = index.offsets, index.items
    for user in range(len(scores)):
        row = scores[user]
        for pattern in range(spans[user, 0], spans[user, 1]):
            first, end, weight = offsets[pattern], offsets[pattern + 1], weights[pattern]
            if end - first == 1:
                for place in range(holder_offsets[facts[first]], holder_offsets[facts[first] + 1]):
                    row[np.uint32(holders[np.uint64(place)])] += weight
            else:
                for place in range(find_matches(index, facts[first:end], found)):
                    row[np.uint32(found[place])] += weight
