"""The patterns that an item shares with a user's past items, and how well each one reads.

A set of past items is a bit set, with a bit for each event of the history.
"""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Float64, Int32, Ragged, UInt64
from kgmotif.compiled import bare_kernel, kernel, popcount
from kgmotif.features.index import FeatureIndex, find_matches
from kgmotif.features.merits import FeatureMerits

MAX_FEATURES_A_PATTERN = 3

# A pattern of this share of the catalogue gathers much and says little.
_BROAD_SHARE = 0.1
# A pattern of this share of the catalogue gains nothing by being narrower.
_NARROW_SHARE = 0.02
_BROAD_DISCOUNT = 0.4
# A smaller catalogue counts as this large, since a pattern of five items out of 30 is not broad.
_LEAST_CATALOGUE = 120
_OPAQUE_DISCOUNT = 0.1
_FURTHER_FEATURE_DISCOUNT = 0.85
# Features whose merits add up to this are half convincing.
_HALF_MERIT = 0.4
# Each feature of a pattern must leave no more than this share of what the others match.
_MOST_LEFT = 0.75
_MOST_TO_COMBINE = 10


class PatternVocabulary(NamedTuple):
    """The features that patterns are made of.

    Attributes:
        by_item: Each item's features that another item has too.
        postings: Each feature's items.
        max_facts: The most features in a pattern.
    """

    by_item: Ragged
    postings: FeatureIndex
    merits: FeatureMerits
    max_facts: int


class PastFeatures(NamedTuple):
    """Which of the liked past items have each feature of some other items.

    Attributes:
        rows: For each feature, its row of `bits`. Row 0 is empty.
    """

    rows: Int32
    bits: UInt64


class Candidates(NamedTuple):
    """Patterns that one item shares with two past items or more.

    Attributes:
        features: A row for each, filled up with -1.
        bits: A row for each: the past items that match it.
        appeals: Its `appeal`.
    """

    features: Int32
    bits: UInt64
    appeals: Float64


@kernel
def past_features(
    vocabulary: PatternVocabulary, past: Int32, is_liked: Bool, items: Int32
) -> PastFeatures:
    """The liked past items under each feature of these items."""
    offsets, features = vocabulary.by_item
    rows = np.zeros(len(vocabulary.merits.weights), np.int32)
    n_rows = 1
    for item in items:
        for feature in features[offsets[item] : offsets[item + 1]]:
            if rows[feature] == 0:
                rows[feature] = n_rows
                n_rows += 1
    bits = np.zeros((n_rows, len(past) // 64 + 1), np.uint64)
    for event in range(len(past)):
        if is_liked[event]:
            for feature in features[offsets[past[event]] : offsets[past[event] + 1]]:
                bits[rows[feature], event >> 6] |= np.uint64(1) << np.uint64(event & 63)
    bits[0] = 0
    return PastFeatures(rows, bits)


@kernel
def candidates_of(
    vocabulary: PatternVocabulary, past: PastFeatures, item: int, others: UInt64, values: Float64
) -> Candidates:
    """Each feature that the item shares with two of `others`, and sets of the best broad ones.

    `values` has what each past item adds to the item.
    """
    offsets, features = vocabulary.by_item
    own = features[offsets[item] : offsets[item + 1]]
    room = len(own) + (_MOST_TO_COMBINE**3 + 5 * _MOST_TO_COMBINE) // 6
    patterns = np.full((room, MAX_FEATURES_A_PATTERN), -1, np.int32)
    bits = np.empty((room, len(others)), np.uint64)
    appeals = np.empty(room)
    promise = np.zeros(len(own))
    starts = vocabulary.postings.offsets
    size = 0
    for feature in own[: len(own) if vocabulary.max_facts else 0]:
        if _intersect(past.bits[past.rows[feature]], others, bits[size]) >= 2:
            patterns[size, 0] = feature
            appeals[size] = appeal(vocabulary.merits, patterns[size, :1])
            if starts[feature + 1] - starts[feature] > _NARROW_SHARE * (len(offsets) - 1):
                promise[size] = appeals[size] * sum_over(values, bits[size], others)
            size += 1

    broad = np.empty(_MOST_TO_COMBINE, np.int64)
    n_broad = 0
    while size and n_broad < _MOST_TO_COMBINE and promise.max() > 0:
        broad[n_broad] = promise.argmax()
        promise[broad[n_broad]] = 0
        n_broad += 1
    for first in range(n_broad if vocabulary.max_facts > 1 else 0):
        for second in range(first + 1, n_broad):
            pair = size
            size += _extend(
                vocabulary.merits, patterns, bits, appeals, broad[first], broad[second], 1, size
            )
            if size > pair and vocabulary.max_facts > 2:
                for third in broad[second + 1 : n_broad]:
                    size += _extend(
                        vocabulary.merits, patterns, bits, appeals, pair, third, 2, size
                    )
    return Candidates(patterns[:size], bits[:size], appeals[:size])


@bare_kernel
def _extend(
    merits: FeatureMerits,
    patterns: Int32,
    bits: UInt64,
    appeals: Float64,
    base: int,
    single: int,
    length: int,
    row: int,
) -> bool:
    """Write to `row` the candidate `base`, of `length` features, with one more. Is it one?"""
    if _intersect(bits[base], bits[single], bits[row]) < 2:
        return False
    patterns[row, MAX_FEATURES_A_PATTERN - 1] = -1
    for place in range(length):
        patterns[row, place] = patterns[base, place]
    patterns[row, length] = patterns[single, 0]
    appeals[row] = appeal(merits, patterns[row, : length + 1])
    return bool(appeals[row] > 0)


@bare_kernel
def appeal(merits: FeatureMerits, features: Int32) -> float:
    """From 0 to 1, how well some features tell what items share, however many items have them."""
    merit = 0.0
    discount = 1.0
    for place in range(len(features)):
        feature = features[place]
        merit += merits.weights[feature]
        if merits.is_opaque[feature]:
            discount *= _OPAQUE_DISCOUNT
        if place:
            discount *= _FURTHER_FEATURE_DISCOUNT
        for earlier in features[:place]:
            if _read_alike(merits, earlier, feature):
                return 0.0
    return discount * merit / (merit + _HALF_MERIT)


@bare_kernel
def _read_alike(merits: FeatureMerits, one: int, other: int) -> bool:
    """Whether two features have one name, or a part in common like "hot water", "water bottle"."""
    offsets, implied = merits.implied
    are_alike = merits.names[one] == merits.names[other]
    for part in implied[offsets[one] : offsets[one + 1]]:
        for other_part in implied[offsets[other] : offsets[other + 1]]:
            are_alike |= part == other_part
    return bool(are_alike)


@bare_kernel
def specificity(postings: FeatureIndex, features: Int32, found: Int32) -> float:
    """From 0 to 1, how few items match. It is 0 if a feature restates the others.

    `found` is scratch space, with a place for each item and then for a pattern's features.
    """
    n_items = len(found) - MAX_FEATURES_A_PATTERN
    n_matches = _count_matches(postings, features, found)
    others = found[n_items : n_items + len(features) - 1]
    for left_out in range(len(features) if len(features) > 1 else 0):
        for place in range(len(others)):
            others[place] = features[place + (place >= left_out)]
        if n_matches > _MOST_LEFT * _count_matches(postings, others, found):
            return 0.0
    share = n_matches / (n_items if 2 * n_matches > n_items else max(n_items, _LEAST_CATALOGUE))
    narrowness = min(np.log(share) / np.log(_NARROW_SHARE), 1.0)
    return float(narrowness if share < _BROAD_SHARE else _BROAD_DISCOUNT * narrowness)


@bare_kernel
def _count_matches(postings: FeatureIndex, features: Int32, found: Int32) -> int:
    offsets, _, bit_rows, bits = postings
    if len(features) == 1:
        return int(offsets[features[0] + 1] - offsets[features[0]])
    for feature in features:
        if bit_rows[feature] < 0:
            return find_matches(postings, features, found)
    first = bits[bit_rows[features[0]]]
    second = bits[bit_rows[features[1]]]
    last = bits[bit_rows[features[-1]]]
    count = 0
    for place in range(len(first)):
        count += popcount(first[place] & second[place] & last[place])
    return count


@bare_kernel
def _intersect(one: UInt64, other: UInt64, both: UInt64) -> int:
    count = 0
    for place in range(len(both)):
        both[place] = one[place] & other[place]
        count += popcount(both[place])
    return count


@bare_kernel
def sum_over(values: Float64, one: UInt64, other: UInt64) -> float:
    """The sum of the values of the events that are in both sets."""
    total = 0.0
    for place in range(len(one)):
        word = one[place] & other[place]
        while word:
            without_lowest = word & (word - np.uint64(1))
            total += values[64 * place + popcount((word ^ without_lowest) - np.uint64(1))]
            word = without_lowest
    return total


@bare_kernel
def holds(bits: UInt64, event: int) -> bool:
    """Whether an event is in a set."""
    return bool((bits[event >> 6] >> np.uint64(event & 63)) & np.uint64(1))
