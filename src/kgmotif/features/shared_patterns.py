"""The patterns that an item shares with a user's past items, and how well each one reads.

A set of past items is a bit set, with a bit for each event of the history.
"""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Float64, Int32, Ragged, UInt64
from kgmotif.compiled import bare_kernel, inlined, popcount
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

MOST_COMBINATIONS = (_MOST_TO_COMBINE**3 + 5 * _MOST_TO_COMBINE) // 6
"""No item has more candidates than this and its number of features."""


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
        rows: For each feature, its row of `bits`, or 0.
    """

    rows: Int32
    bits: UInt64


class Candidates(NamedTuple):
    """Room for the patterns that one item shares with two past items or more.

    Attributes:
        features: A row for each, filled up with -1.
        bits: A row for each: the past items that match it.
        appeals: Its `appeal`.
        specificities: Its `specificity`; NaN until that is needed, and 0 once it is ruled out.
        ceilings: Its past items, or any of them, add no more than this.
        promises: Scratch space, for choosing the features to combine.
        broad: The same.
    """

    features: Int32
    bits: UInt64
    appeals: Float64
    specificities: Float64
    ceilings: Float64
    promises: Float64
    broad: Int32


@inlined
def find_past_features(
    by_item: Ragged, past: Int32, is_liked: Bool, items: Int32, found: PastFeatures
) -> None:
    """Fill in the liked past items under each feature of these items. `found` must be all 0."""
    offsets, features = by_item
    rows, bits = found
    n_rows = 1
    for item in items:
        for feature in features[offsets[item] : offsets[item + 1]]:
            if rows[feature] == 0:
                rows[feature] = n_rows
                n_rows += 1
    for event in range(len(past)):
        if is_liked[event]:
            # Row 0 takes all other features, which is quicker than to test for them.
            for feature in features[offsets[past[event]] : offsets[past[event] + 1]]:
                row = np.uint32(rows[np.uint32(feature)])
                bits[row, np.uint32(event >> 6)] |= np.uint64(1) << np.uint64(event & 63)


@inlined
def find_candidates(
    vocabulary: PatternVocabulary,
    past: PastFeatures,
    item: int,
    others: UInt64,
    values: Float64,
    found: Candidates,
) -> int:
    """Write each feature that the item shares with two of `others`, and sets of the best broad
    ones, to `found`; return their number. `values` has what each past item adds to the item."""
    offsets, features = vocabulary.by_item
    starts = vocabulary.postings.offsets
    size = 0
    for feature in features[offsets[item] : offsets[item + (vocabulary.max_facts > 0)]]:
        if _intersect(past.bits[past.rows[feature]], others, found.bits[size]) < 2:
            continue
        for place in range(MAX_FEATURES_A_PATTERN):
            found.features[size, place] = -1 if place else feature
        found.appeals[size] = appeal(vocabulary.merits, found.features[size, :1])
        found.specificities[size] = np.nan
        total, found.ceilings[size] = sums_over(values, found.bits[size], others)
        is_broad = starts[feature + 1] - starts[feature] > _NARROW_SHARE * (len(offsets) - 1)
        found.promises[size] = found.appeals[size] * total * is_broad
        size += 1

    broad = found.broad
    n_broad = 0
    while n_broad < _MOST_TO_COMBINE and vocabulary.max_facts > 1:
        best = _most_promising(found.promises[:size])
        if best < 0:
            break
        found.promises[best] = 0
        broad[n_broad] = best
        n_broad += 1
    for first in range(n_broad):
        for second in range(first + 1, n_broad):
            pair = size
            size += _extend(vocabulary.merits, found, broad[first], broad[second], 1, size)
            if size > pair and vocabulary.max_facts > 2:
                for third in broad[second + 1 : n_broad]:
                    size += _extend(vocabulary.merits, found, pair, third, 2, size)
    return size


@inlined
def _most_promising(promises: Float64) -> int:
    """The place of the highest promise, or -1 if none is above 0."""
    best = -1
    most = 0.0
    for place in range(len(promises)):
        if promises[place] > most:
            best = place
            most = promises[place]
    return best


@inlined
def _extend(
    merits: FeatureMerits, found: Candidates, base: int, single: int, length: int, row: int
) -> bool:
    """Write to `row` the candidate `base`, of `length` features, with one more. Is it one?"""
    if _intersect(found.bits[base], found.bits[single], found.bits[row]) < 2:
        return False
    for place in range(MAX_FEATURES_A_PATTERN):
        found.features[row, place] = found.features[base, place]
    found.features[row, length] = found.features[single, 0]
    found.appeals[row] = appeal(merits, found.features[row, : length + 1])
    found.specificities[row] = np.nan
    found.ceilings[row] = min(found.ceilings[base], found.ceilings[single])
    return bool(found.appeals[row] > 0)


@inlined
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


@inlined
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


@inlined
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


@inlined
def _intersect(one: UInt64, other: UInt64, both: UInt64) -> int:
    count = 0
    for place in range(len(both)):
        both[place] = one[place] & other[place]
        count += popcount(both[place])
    return count


@inlined
def sums_over(values: Float64, one: UInt64, other: UInt64) -> tuple[float, float]:
    """The sum of the values of the events that are in both sets, and that of those above 0."""
    total = 0.0
    of_gains = 0.0
    for place in range(len(one)):
        word = one[place] & other[place]
        while word:
            value = values[np.uint64(64 * place + lowest(word))]
            total += value
            of_gains += max(value, 0.0)
            word &= word - np.uint64(1)
    return total, of_gains


@inlined
def lowest(word: np.uint64) -> int:
    """The place of the lowest bit that is set."""
    return popcount(~word & (word - np.uint64(1)))


@inlined
def holds(bits: UInt64, event: int) -> bool:
    """Whether an event is in a set."""
    return bool((bits[event >> 6] >> np.uint64(event & 63)) & np.uint64(1))
