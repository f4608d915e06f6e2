"""The patterns that an item shares with a user's past items, and how well each one reads.

A set of past items is a bit set, with a bit for each event of the history. All the sets lie in one
array of words, and each is known by where it starts.
"""

from math import comb
from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Float64, Int32, Int64, Ragged, UInt64
from kgmotif.compiled import bare_kernel, inlined, popcount, subroutine
from kgmotif.features.index import FeatureIndex, count_matches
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
_MOST_COMBINATIONS = comb(_MOST_TO_COMBINE, 2) + comb(_MOST_TO_COMBINE, 3)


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


class SharedFeatures(NamedTuple):
    """Which of a person's liked past items have each feature of each of their listed items.

    Attributes:
        features: Each listed item's features.
        sets: Parallel to those: the past items that have it.
        others: For each listed item, all the liked past items but itself.
        n_words: For each listed item, how long its sets are.
        bits: The words of the sets.
    """

    features: Ragged
    sets: Int64
    others: Int64
    n_words: Int64
    bits: UInt64

    @staticmethod
    def of(by_item: Ragged, histories: Ragged, is_liked: Bool, lists: Ragged) -> "SharedFeatures":
        """Those of some people's lists."""
        features = by_item.take(lists.values)
        n_words = np.repeat(histories.lengths // 64 + 1, lists.lengths)
        bits = np.zeros(n_words @ (features.lengths + 2), np.uint64)
        sets = np.empty(len(features.values), np.int64)
        shared = SharedFeatures(features, sets, np.empty(len(n_words), np.int64), n_words, bits)
        latest_sets = np.zeros(int(features.values.max(initial=0)) + 2, np.int64)
        _fill_sets(shared, by_item, histories, is_liked, lists, latest_sets)
        return shared


class Candidates(NamedTuple):
    """The patterns that each listed item shares with two of its `others` or more.

    Attributes:
        offsets: Where each listed item's start. The other arrays have a row for each.
        features: Its features, filled up with -1.
        sets: The sets of those, filled up with the last. Its past items are in all of them.
        sizes: How many of the `others` match it.
        appeals: Its `appeal`.
        ceilings: Its past items, or any of them, add no more than this.
    """

    offsets: Int64
    features: Int32
    sets: Int64
    sizes: Int32
    appeals: Float64
    ceilings: Float64

    @staticmethod
    def of(
        vocabulary: PatternVocabulary, shared: SharedFeatures, values: Float64, starts: Int64
    ) -> "Candidates":
        """Each feature, and sets of the best broad ones.

        Args:
            values: What the past items add to each listed item, from that item's place in `starts`.
        """
        room = len(shared.sets) + len(starts) * _MOST_COMBINATIONS
        found = Candidates(
            np.zeros(len(starts) + 1, np.int64),
            np.empty((room, MAX_FEATURES_A_PATTERN), np.int32),
            np.empty((room, MAX_FEATURES_A_PATTERN), np.int64),
            np.empty(room, np.int32),
            np.empty(room),
            np.empty(room),
        )
        features = shared.features.values
        postings = vocabulary.postings.offsets
        sizes = postings[features + 1] - postings[features]
        is_broad = sizes > _NARROW_SHARE * vocabulary.by_item.n_rows
        broad = np.empty(_MOST_TO_COMBINE + 1, np.int64)
        promises = np.empty(_MOST_TO_COMBINE + 1)
        merits = vocabulary.merits
        limit = vocabulary.max_facts
        if limit:
            _find_candidates(
                found, shared, merits, limit, is_broad, values, starts, broad, promises
            )
        return found


@bare_kernel
def _fill_sets(
    shared: SharedFeatures,
    by_item: Ragged,
    histories: Ragged,
    is_liked: Bool,
    lists: Ragged,
    latest_sets: Int64,
) -> None:
    """`latest_sets` is 0 for each listed feature, and in one last place for all higher ones."""
    (entries, features), sets, others, n_words, bits = shared
    end = 0
    for person in range(len(lists.offsets) - 1):
        rows = range(lists.offsets[person], lists.offsets[person + 1])
        if len(rows) == 0:
            continue
        # The features that are not listed all go to this set, which is quicker than a test.
        spare = end
        end += n_words[rows.start]
        for row in rows:
            others[row] = end
            end += n_words[row]
            for entry in range(entries[row], entries[row + 1]):
                if latest_sets[features[entry]] <= spare:
                    latest_sets[features[entry]] = end
                    end += n_words[row]
                sets[entry] = latest_sets[features[entry]]
        first = histories.offsets[person]
        for event in range(histories.offsets[person + 1] - first):
            if not is_liked[first + event]:
                continue
            item = histories.values[first + event]
            bit = np.uint64(1) << np.uint64(event & 63)
            for row in rows:
                if lists.values[row] != item:
                    bits[np.uint64(others[row] + (event >> 6))] |= bit
            for entry in range(by_item.offsets[item], by_item.offsets[item + 1]):
                feature = min(by_item.values[np.uint64(entry)], len(latest_sets) - 1)
                bits[np.uint64(max(latest_sets[np.uint64(feature)], spare) + (event >> 6))] |= bit


@bare_kernel
def _find_candidates(
    found: Candidates,
    shared: SharedFeatures,
    merits: FeatureMerits,
    max_facts: int,
    is_broad: Bool,
    values: Float64,
    starts: Int64,
    broad: Int64,
    promises: Float64,
) -> None:
    """`broad` is room for an item's best broad features, and `promises` for their worth."""
    offsets, features, sets, sizes, appeals, ceilings = found
    entries = shared.features.offsets
    bits = shared.bits
    for row in range(len(starts)):
        others = shared.others[row]
        n_words = shared.n_words[row]
        size = offsets[row]
        n_broad = 0
        for entry in range(entries[row], entries[row + 1]):
            for place in range(MAX_FEATURES_A_PATTERN):
                features[size, place] = -1 if place else shared.features.values[entry]
                sets[size, place] = shared.sets[entry]
            sizes[size] = count_among(bits, sets, size, others, n_words)
            if sizes[size] < 2:
                continue
            appeals[size] = appeal(merits, features, size)
            total, ceilings[size] = sums_among(
                bits, sets, size, others, n_words, values, starts[row]
            )
            promise = appeals[size] * total
            if is_broad[entry] and promise > 0 and max_facts > 1:
                place = n_broad
                while place and promises[place - 1] < promise:
                    promises[place] = promises[place - 1]
                    broad[place] = broad[place - 1]
                    place -= 1
                promises[place] = promise
                broad[place] = size
                n_broad = min(n_broad + 1, _MOST_TO_COMBINE)
            size += 1

        for first in range(n_broad):
            for second in range(first + 1, n_broad):
                # The pair comes first, as the set whose third feature is its second.
                for third in range(second, n_broad if max_facts > 2 else second + 1):
                    ceilings[size] = np.inf
                    for place, chosen in enumerate((first, second, third)):
                        features[size, place] = features[broad[chosen], 0]
                        sets[size, place] = sets[broad[chosen], 0]
                        ceilings[size] = min(ceilings[size], ceilings[broad[chosen]])
                    if third == second:
                        features[size, 2] = -1
                    sizes[size] = count_among(bits, sets, size, others, n_words)
                    appeals[size] = appeal(merits, features, size) if sizes[size] >= 2 else 0.0
                    if appeals[size] > 0:
                        size += 1
                    elif third == second:
                        break
        offsets[row + 1] = size


@subroutine
def appeal(merits: FeatureMerits, patterns: Int32, row: int) -> float:
    """From 0 to 1, how well a row of features tells what items share, however many items have them.

    It is 0 if two have one name, or a part in common like "hot water" and "water bottle".
    """
    offsets, implied = merits.implied
    merit = 0.0
    discount = 1.0
    for place in range(patterns.shape[1]):
        if patterns[row, place] < 0:
            break
        feature = np.uint32(patterns[row, place])
        merit += merits.weights[feature]
        if merits.is_opaque[feature]:
            discount *= _OPAQUE_DISCOUNT
        if place:
            discount *= _FURTHER_FEATURE_DISCOUNT
        for earlier in range(place):
            other = np.uint32(patterns[row, earlier])
            if merits.names[feature] == merits.names[other]:
                return 0.0
            for part in range(offsets[feature], offsets[feature + 1]):
                for other_part in range(offsets[other], offsets[other + 1]):
                    if implied[part] == implied[other_part]:
                        return 0.0
    return discount * merit / (merit + _HALF_MERIT)


@subroutine
def specificity(postings: FeatureIndex, n_items: int, patterns: Int32, row: int) -> float:
    """From 0 to 1, how few items match a row of features. It is 0 if one restates the others."""
    first = patterns[row, 0]
    second = first if patterns[row, 1] < 0 else patterns[row, 1]
    third = second if patterns[row, 2] < 0 else patterns[row, 2]
    n_matches = count_matches(postings, first, second, third)
    if first != second:
        most = count_matches(postings, second, third, third)
        if second == third:
            most = min(most, count_matches(postings, first, first, first))
        elif n_matches <= _MOST_LEFT * most:
            most = count_matches(postings, first, third, third)
            most = min(most, count_matches(postings, first, second, second))
        if n_matches > _MOST_LEFT * most:
            return 0.0
    share = n_matches / (n_items if 2 * n_matches > n_items else max(n_items, _LEAST_CATALOGUE))
    narrowness = min(np.log(share) / np.log(_NARROW_SHARE), 1.0)
    return float(narrowness if share < _BROAD_SHARE else _BROAD_DISCOUNT * narrowness)


@inlined
def word_among(bits: UInt64, sets: Int64, candidate: int, among: int, place: int) -> np.uint64:
    """One word of the set of a candidate's past items that are also in the set `among`."""
    word: np.uint64 = bits[np.uint64(among + place)]
    for feature in range(MAX_FEATURES_A_PATTERN):
        word &= bits[np.uint64(sets[np.uint64(candidate), feature] + place)]
    return word


@inlined
def count_among(bits: UInt64, sets: Int64, candidate: int, among: int, n_words: int) -> int:
    """The number of a candidate's past items that are in the set `among`."""
    count = 0
    for place in range(n_words):
        count += popcount(word_among(bits, sets, candidate, among, place))
    return count


@inlined
def sums_among(
    bits: UInt64, sets: Int64, candidate: int, among: int, n_words: int, values: Float64, start: int
) -> tuple[float, float]:
    """The sum of those items' values, which begin at `start`, and that of the values above 0."""
    total = 0.0
    of_gains = 0.0
    for place in range(n_words):
        word = word_among(bits, sets, candidate, among, place)
        while word:
            value = values[np.uint64(start + 64 * place + lowest(word))]
            total += value
            of_gains += max(value, 0.0)
            word &= word - np.uint64(1)
    return total, of_gains


@inlined
def lowest(word: np.uint64) -> int:
    """The place of the lowest bit that is set."""
    return popcount(~word & (word - np.uint64(1)))


@inlined
def holds(bits: UInt64, start: int, event: int) -> bool:
    """Whether an event is in a set."""
    return bool((bits[np.uint64(start + (event >> 6))] >> np.uint64(event & 63)) & np.uint64(1))
