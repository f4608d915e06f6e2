"""An inverted index, to find the items that have some features."""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Int32, Int64, Ragged, UInt64
from kgmotif.compiled import bare_kernel, inlined, place_of, popcount, subroutine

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


@subroutine
def count_matches(index: FeatureIndex, first: int, second: int, third: int) -> int:
    """How many items have all of three features, of which some may be the same."""
    offsets, items, bit_rows, bits = index
    rarest = first
    for feature in (second, third):
        if offsets[feature + 1] - offsets[feature] < offsets[rarest + 1] - offsets[rarest]:
            rarest = feature
    if first == second == third:
        return int(offsets[first + 1] - offsets[first])
    count = 0
    # If the rarest has a bit set, all have.
    if bit_rows[rarest] >= 0:
        for place in range(bits.shape[1]):
            word = bits[bit_rows[first], place] & bits[bit_rows[second], place]
            count += popcount(word & bits[bit_rows[third], place])
        return count
    for entry in range(offsets[rarest], offsets[rarest + 1]):
        for feature in (first, second, third):
            if feature != rarest and not _has(index, feature, items[entry]):
                break
        else:
            count += 1
    return count


@bare_kernel
def _keep_matches(index: FeatureIndex, feature: int, some: Int32) -> int:
    """Move the items that have the feature to the start of `some`; return their number."""
    kept = 0
    for item in some:
        # Each is written, and only a match moves the end on: a branch here is often mispredicted.
        some[kept] = item
        kept += _has(index, feature, item)
    return kept


def matched(index: FeatureIndex, patterns: Ragged, items: Int32) -> Bool:
    """Whether each pattern (row) matches each of some items (column)."""
    is_match = np.ones((patterns.n_rows, len(items)), np.bool_)
    _rule_out(is_match, index, patterns, items)
    return is_match


@bare_kernel
def _rule_out(is_match: Bool, index: FeatureIndex, patterns: Ragged, items: Int32) -> None:
    for row in range(len(is_match)):
        for entry in range(patterns.offsets[row], patterns.offsets[row + 1]):
            for column in range(len(items)):
                is_match[row, column] &= _has(index, patterns.values[entry], items[column])


def matching_events(
    index: FeatureIndex, patterns: Int32, owners: Int32, histories: Ragged
) -> Ragged:
    """For each pattern, the events of its owner's history whose items match it, newest first.

    Args:
        patterns: A row of features for each, filled up with -1.
    """
    offsets = np.zeros(len(patterns) + 1, np.int64)
    events = np.empty(histories.lengths[owners].sum(), np.int32)
    _find_events(index, patterns, owners, histories, Ragged(offsets, events))
    return Ragged(offsets, events[: offsets[-1]])


@bare_kernel
def _find_events(
    index: FeatureIndex, patterns: Int32, owners: Int32, histories: Ragged, found: Ragged
) -> None:
    offsets, events = found
    for row in range(len(patterns)):
        last = histories.offsets[owners[row] + 1] - 1
        end = offsets[row] + last + 1 - histories.offsets[owners[row]]
        for place in range(offsets[row], end):
            events[np.uint64(place)] = last - (place - offsets[row])
        for column in range(patterns.shape[1]):
            feature = patterns[row, column]
            if feature < 0:
                continue
            kept = offsets[row]
            for place in range(offsets[row], end):
                event = np.uint32(events[np.uint64(place)])
                events[np.uint64(kept)] = event
                kept += _has(index, feature, histories.values[event])
            end = kept
        offsets[row + 1] = end


@inlined
def _has(index: FeatureIndex, feature: int, item: int) -> bool:
    """Whether an item has a feature."""
    offsets, items, bit_rows, bits = index
    row = bit_rows[feature]
    if row < 0:
        return place_of(items[offsets[feature] : offsets[feature + 1]], item) >= 0
    return bool((bits[row, np.uint32(item >> 6)] >> np.uint64(item & 63)) & np.uint64(1))
