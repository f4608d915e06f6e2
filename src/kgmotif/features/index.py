"""An inverted index, to find the items that have some features."""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Int32, Int64, Ragged, UInt64
from kgmotif.compiled import bare_kernel, contains, inlined, kernel, popcount, with_room

# A feature is common if one item in so many has it. Bit sets then take at most four times the
# memory of the postings.
_COMMON_ONE_IN = 128


class FeatureIndex(NamedTuple):
    """Each feature's items as a list and, if the feature is common, also as a bit set.

    Attributes:
        offsets: With `items`, the rows of `ItemFeatures.by_feature`.
        bit_rows: Each feature's row of `bits`, or -1.
        bits: A row for each common feature, with a bit for each item.
    """

    offsets: Int64
    items: Int32
    bit_rows: Int32
    bits: UInt64

    @staticmethod
    def of(by_feature: Ragged, n_items: int) -> "FeatureIndex":
        """The index of these postings."""
        common = np.flatnonzero(by_feature.lengths * _COMMON_ONE_IN >= n_items)
        bit_rows = np.full(by_feature.n_rows, -1, np.int32)
        bit_rows[common] = np.arange(len(common))
        bits = np.zeros((len(common), n_items // 64 + 1), np.uint64)
        postings = by_feature.take(common)
        ones = np.uint64(1) << (postings.values & 63).astype(np.uint64)
        np.bitwise_or.at(bits, (postings.row_indices, postings.values >> 6), ones)
        return FeatureIndex(by_feature.offsets, by_feature.values, bit_rows, bits)


@bare_kernel
def find_matches(index: FeatureIndex, features: Int32, found: Int32) -> int:
    """Write the items that have all of `features` to `found`, ascending; return their number."""
    offsets, items, bit_rows, bits = index
    rarest = features[0]
    for feature in features:
        if offsets[feature + 1] - offsets[feature] < offsets[rarest + 1] - offsets[rarest]:
            rarest = feature
    size = 0
    if bit_rows[rarest] < 0:
        for item in items[offsets[rarest] : offsets[rarest + 1]]:
            found[size] = item
            size += 1
        for feature in features:
            if feature != rarest:
                size = _keep_matches(index, feature, found[:size])
        return size
    # If the rarest has a bit set, all have.
    for place in range(bits.shape[1]):
        word = bits[bit_rows[rarest], place]
        for feature in features:
            word &= bits[bit_rows[feature], place]
        while word:
            without_lowest = word & (word - np.uint64(1))
            found[size] = 64 * place + popcount((word ^ without_lowest) - np.uint64(1))
            size += 1
            word = without_lowest
    return size


@bare_kernel
def _keep_matches(index: FeatureIndex, feature: int, some: Int32) -> int:
    """Move the items that have the feature to the start of `some`; return their number."""
    offsets, items, bit_rows, bits = index
    row = bit_rows[feature]
    postings = items[offsets[feature] : offsets[feature + 1]]
    kept = 0
    for item in some:
        # Each is written, and only a match moves the end on: a branch here is often mispredicted.
        some[kept] = item
        kept += _has(bits, row, postings, item)
    return kept


@kernel
def matched(index: FeatureIndex, patterns: Ragged, items: Int32) -> Bool:
    """Whether each pattern (row) matches each of some items (column)."""
    offsets, features = patterns
    is_match = np.zeros((len(offsets) - 1, len(items)), np.bool_)
    left = items.copy()
    for pattern in range(len(is_match)):
        size = len(items)
        for column in range(size):
            left[column] = items[column]
        for feature in features[offsets[pattern] : offsets[pattern + 1]]:
            size = _keep_matches(index, feature, left[:size])
        column = 0
        for item in left[:size]:
            while items[column] != item:
                column += 1
            is_match[pattern, column] = True
            column += 1
    return is_match


@kernel
def matching_events(
    index: FeatureIndex, patterns: Int32, owners: Int32, histories: Ragged
) -> Ragged:
    """For each pattern, the events of its owner's history whose items match it, newest first.

    Args:
        patterns: A row of features for each, filled up with -1.
    """
    offsets = np.zeros(len(patterns) + 1, np.int64)
    events = np.empty(0, np.int32)
    for row in range(len(patterns)):
        first = histories.offsets[owners[row]]
        length = histories.offsets[owners[row] + 1] - first
        events = with_room(events, offsets[row] + length)
        own = events[offsets[row] : offsets[row] + length]
        for place in range(length):
            own[place] = first + length - 1 - place
        for feature in patterns[row]:
            if feature >= 0:
                length = _keep_events(index, feature, histories.values, own[:length])
        offsets[row + 1] = offsets[row] + length
    return Ragged(offsets, events[: offsets[-1]])


@inlined
def _keep_events(index: FeatureIndex, feature: int, items: Int32, events: Int32) -> int:
    """Like `_keep_matches`, for events that have these items."""
    postings = index.items[index.offsets[feature] : index.offsets[feature + 1]]
    kept = 0
    for event in events:
        events[np.uint64(kept)] = event
        kept += _has(index.bits, index.bit_rows[feature], postings, items[np.uint32(event)])
    return kept


@inlined
def _has(bits: UInt64, row: int, postings: Int32, item: int) -> bool:
    """Whether an item has the feature with this row of bits, or else with these postings."""
    if row < 0:
        return contains(postings, item)
    return bool((bits[row, np.uint32(item >> 6)] >> np.uint64(item & 63)) & np.uint64(1))
