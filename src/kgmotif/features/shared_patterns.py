"""The patterns that an item shares with a user's past items.

A set of past items is a bit set, with a bit for each event of the history. All the sets lie in one
array of words, and each is known by where it starts.
"""

from math import comb
from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Float64, Int32, Int64, Ragged, UInt64
from kgmotif.compiled import bare_kernel, inlined, popcount
from kgmotif.features.index import FeatureIndex
from kgmotif.features.merits import FeatureMerits
from kgmotif.features.pattern_quality import NARROW_SHARE, appeal

MAX_FEATURES_A_PATTERN = 3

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
        # Each feature, pair and triple is tried once, in the first free row, so all of them fit.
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
        is_broad = sizes > NARROW_SHARE * vocabulary.by_item.n_rows
        broad = np.empty(_MOST_TO_COMBINE + 1, np.int64)
        promises = np.empty(_MOST_TO_COMBINE + 1)
        merits = vocabulary.merits
        max_facts = vocabulary.max_facts
        if max_facts:
            _find_candidates(
                found, shared, merits, max_facts, is_broad, values, starts, broad, promises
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
