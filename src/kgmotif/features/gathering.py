"""Gathering what past items add to an item under the patterns that they share with it.

This is the greedy method for weighted set cover. Each step takes the pattern, or the single past
item, whose items add the most that is not yet told, times how well it reads. No item is told twice.
"""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Float64, Int8, Int32, Ragged, UInt64
from kgmotif.compiled import bare_kernel, inlined, kernel, popcount
from kgmotif.features.shared_patterns import (
    MAX_FEATURES_A_PATTERN,
    MOST_COMBINATIONS,
    Candidates,
    PastFeatures,
    PatternVocabulary,
    appeal,
    find_candidates,
    find_past_features,
    holds,
    lowest,
    specificity,
    sums_over,
)

# One past item reads as well as the best feature that it shares, but convinces less than several.
_ONE_ITEM_DISCOUNT = 0.75
_LEAST_QUALITY_OF_ONE_ITEM = 0.3
_LEAST_QUALITY_OF_A_SECOND_FEATURE = 0.5
# A pattern restates earlier groups if they have told all but this share of its items.
_LEAST_UNTOLD_SHARE = 0.3


class Groups(NamedTuple):
    """Groups of past items. Each array has a row for each listed item, and a column for each group.

    Attributes:
        sizes: How many past items each group has; 0 after an item's last group.
        features: Along a third axis, and filled up with -1: the group's pattern or, if it is one
            past item, the best of what that shares with the item.
        examples: Along a third axis, the two events that add the most, counted from the start
            of their history.
        totals: What the group's items add.
        of_events: Shaped like the values that were gathered: each event's group, or -1.
    """

    sizes: Int32
    features: Int32
    examples: Int32
    totals: Float64
    of_events: Int8


def gather(
    vocabulary: PatternVocabulary,
    histories: Ragged,
    is_liked: Bool,
    lists: Ragged,
    values: Float64,
    limit: int,
) -> Groups:
    """Up to `limit` groups for each item. A group has only liked items, and never the item itself.

    Args:
        histories: Each person's past items.
        lists: Each person's items.
        values: What each event (column) adds to the item at each place (row) of its person's list.
    """
    shape = (len(lists.values), limit)
    groups = Groups(
        np.zeros(shape, np.int32),
        np.full((*shape, MAX_FEATURES_A_PATTERN), -1, np.int32),
        np.full((*shape, 2), -1, np.int32),
        np.zeros(shape),
        np.full(values.shape, -1, np.int8),
    )
    offsets = vocabulary.by_item.offsets
    lengths = offsets[lists.values + 1] - offsets[lists.values]
    room = int(lengths.max(initial=0)) + MOST_COMBINATIONS
    candidates = Candidates(
        np.empty((room, MAX_FEATURES_A_PATTERN), np.int32),
        np.empty((room, 0), np.uint64),
        np.empty(room),
        np.empty(room),
        np.empty(room),
        np.empty(room),
        np.empty(room, np.int32),
    )
    rows = np.zeros(len(vocabulary.merits.weights), np.int32)
    found = np.empty(vocabulary.by_item.n_rows + MAX_FEATURES_A_PATTERN, np.int32)
    _gather(vocabulary, histories, is_liked, lists, values, groups, candidates, rows, found)
    return groups


@kernel
def _gather(
    vocabulary: PatternVocabulary,
    histories: Ragged,
    is_liked: Bool,
    lists: Ragged,
    values: Float64,
    groups: Groups,
    room: Candidates,
    rows: Int32,
    found: Int32,
) -> None:
    offsets, features = vocabulary.by_item
    for person in range(len(lists.offsets) - 1):
        first = histories.offsets[person]
        end = histories.offsets[person + 1]
        past = histories.values[first:end]
        items = lists.values[lists.offsets[person] : lists.offsets[person + 1]]
        n_words = len(past) // 64 + 1
        n_features = 0
        for item in items:
            n_features += offsets[item + 1] - offsets[item]
        shared = PastFeatures(rows, np.zeros((n_features + 1, n_words), np.uint64))
        find_past_features(vocabulary.by_item, past, is_liked[first:end], items, shared)
        # A bit set is as wide as the history is long.
        bits = np.empty((len(room.bits), n_words), np.uint64)
        candidates = Candidates(
            room.features,
            bits,
            room.appeals,
            room.specificities,
            room.ceilings,
            room.promises,
            room.broad,
        )
        sets = np.empty((2, n_words), np.uint64)
        for place in range(len(items)):
            _fill_with_others(sets[0], past, is_liked[first:end], items[place])
            _gather_for_item(
                vocabulary,
                shared,
                candidates,
                items[place],
                values[place, first:end],
                sets,
                groups,
                lists.offsets[person] + place,
                groups.of_events[place, first:end],
                found,
            )
        for item in items:
            for feature in features[offsets[item] : offsets[item + 1]]:
                rows[feature] = 0


@inlined
def _fill_with_others(bits: UInt64, past: Int32, is_liked: Bool, item: int) -> None:
    """Make `bits` the set of the liked past items that are not this one."""
    for place in range(len(bits)):
        word = np.uint64(0)
        for event in range(64 * place, min(64 * place + 64, len(past))):
            is_other = is_liked[np.uint64(event)] & (past[np.uint64(event)] != item)
            word |= np.uint64(is_other) << np.uint64(event & 63)
        bits[place] = word


@bare_kernel
def _gather_for_item(
    vocabulary: PatternVocabulary,
    shared: PastFeatures,
    candidates: Candidates,
    item: int,
    values: Float64,
    sets: UInt64,
    groups: Groups,
    row: int,
    of_events: Int8,
    found: Int32,
) -> None:
    """Fill an item's row of `groups`. `sets` has the past items to tell, and room for a set."""
    untold = sets[0]
    size = find_candidates(vocabulary, shared, item, untold, values, candidates)
    for group in range(groups.sizes.shape[1]):
        event = _strongest(values, untold)
        if event < 0:
            break
        named = groups.features[row, group]
        quality = _name_shared(vocabulary, shared, item, event, named, found)
        bar = values[event] * max(_ONE_ITEM_DISCOUNT * quality, _LEAST_QUALITY_OF_ONE_ITEM)
        best = _best(vocabulary, candidates, size, values, untold, bar, found)
        if best < 0:
            members = sets[1]
            for place in range(len(members)):
                members[place] = np.uint64(place == event >> 6) << np.uint64(event & 63)
        else:
            members = candidates.bits[best]
            for place in range(MAX_FEATURES_A_PATTERN):
                named[place] = candidates.features[best, place]
            _drop_parts_of(named, candidates, size)
        _tell(groups, row, group, values, members, untold, of_events)


@inlined
def _strongest(values: Float64, untold: UInt64) -> int:
    """The untold event that adds the most, or -1 if none adds anything."""
    strongest = -1
    most = 0.0
    for event in range(len(values)):
        if values[event] > most and holds(untold, event):
            strongest = event
            most = values[event]
    return strongest


@inlined
def _best(
    vocabulary: PatternVocabulary,
    candidates: Candidates,
    size: int,
    values: Float64,
    untold: UInt64,
    bar: float,
    found: Int32,
) -> int:
    """The one of the first `size` candidates with the highest worth, or -1 if none is above `bar`.

    To add up a candidate's items is slow, and to count the catalogue's matches is slower. So each
    is only done if the candidate could still win.
    """
    appeals = candidates.appeals
    specificities = candidates.specificities
    best = -1
    for candidate in range(size):
        is_counted = not np.isnan(specificities[candidate])
        ceiling = appeals[candidate] * candidates.ceilings[candidate]
        if ceiling * (specificities[candidate] if is_counted else 1.0) <= bar:
            continue
        bits = candidates.bits[candidate]
        n_items = 0
        n_untold = 0
        for place in range(len(untold)):
            n_items += popcount(bits[place])
            n_untold += popcount(bits[place] & untold[place])
        if n_untold < max(2, _LEAST_UNTOLD_SHARE * n_items):
            specificities[candidate] = 0
            continue
        total, candidates.ceilings[candidate] = sums_over(values, bits, untold)
        worth = appeals[candidate] * total
        if worth > bar and not is_counted:
            features = candidates.features[candidate]
            length = 0
            for feature in features:
                length += feature >= 0
            specificities[candidate] = specificity(vocabulary.postings, features[:length], found)
        if worth * specificities[candidate] > bar:
            bar = worth * specificities[candidate]
            best = candidate
    return best


@inlined
def _drop_parts_of(pattern: Int32, candidates: Candidates, size: int) -> None:
    """Rule out the candidates that only have features of this pattern, and so would restate it."""
    for candidate in range(size):
        is_part = True
        for place in range(MAX_FEATURES_A_PATTERN):
            feature = candidates.features[candidate, place]
            is_named = feature < 0
            for other in range(MAX_FEATURES_A_PATTERN):
                is_named |= feature == pattern[other]
            is_part &= is_named
        if is_part:
            candidates.specificities[candidate] = 0


@inlined
def _name_shared(
    vocabulary: PatternVocabulary,
    shared: PastFeatures,
    item: int,
    event: int,
    named: Int32,
    found: Int32,
) -> float:
    """Write to `named` the two best features that the item shares with a past one, or fewer.

    Returns the quality of the first, which is its `appeal` times its `specificity`.
    """
    offsets, features = vocabulary.by_item
    merits = vocabulary.merits
    postings = vocabulary.postings
    quality = 0.0
    for place in range(min(vocabulary.max_facts, 2)):
        best = -1
        bar = place * _LEAST_QUALITY_OF_A_SECOND_FEATURE
        for feature in features[offsets[item] : offsets[item + 1]]:
            if not holds(shared.bits[shared.rows[feature]], event):
                continue
            named[place] = feature
            alone = named[place : place + 1]
            worth = appeal(merits, alone)
            if worth > bar:
                worth *= specificity(postings, alone, found)
            if worth <= bar:
                continue
            pair = named[:2]
            if place == 0 or (appeal(merits, pair) and specificity(postings, pair, found) > 0):
                best = feature
                bar = worth
        named[place] = best
        if best < 0:
            break
        quality = max(quality, bar)
    return quality


@inlined
def _tell(
    groups: Groups,
    row: int,
    group: int,
    values: Float64,
    members: UInt64,
    untold: UInt64,
    of_events: Int8,
) -> None:
    """Make a group of the members that are still untold."""
    examples = groups.examples[row, group]
    for place in range(len(untold)):
        word = members[place] & untold[place]
        untold[place] ^= word
        groups.sizes[row, group] += popcount(word)
        while word:
            event = 64 * place + lowest(word)
            word &= word - np.uint64(1)
            of_events[event] = group
            groups.totals[row, group] += values[event]
            if examples[0] < 0 or values[event] > values[examples[0]]:
                examples[1] = examples[0]
                examples[0] = event
            elif examples[1] < 0 or values[event] > values[examples[1]]:
                examples[1] = event
