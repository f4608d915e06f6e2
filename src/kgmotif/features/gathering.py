"""Gathering what past items add to an item under the patterns that they share with it.

This is the greedy method for weighted set cover. Each step takes the pattern, or the single past
item, whose items add the most that is not yet told, times how well it reads. No item is told twice.
"""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Float64, Int32, UInt64
from kgmotif.compiled import bare_kernel, kernel, popcount
from kgmotif.features.shared_patterns import (
    MAX_FEATURES_A_PATTERN,
    Candidates,
    PastFeatures,
    PatternVocabulary,
    appeal,
    candidates_of,
    holds,
    past_features,
    specificity,
    sum_over,
)

# One past item reads as well as the best feature that it shares, but convinces less than several.
_ONE_ITEM_DISCOUNT = 0.75
_LEAST_QUALITY_OF_ONE_ITEM = 0.3
_LEAST_QUALITY_OF_A_SECOND_FEATURE = 0.5
# A pattern restates earlier groups if they have told all but this share of its items.
_LEAST_UNTOLD_SHARE = 0.3


class Groups(NamedTuple):
    """Groups of past items. Each array has a row for each item, and a column for each group.

    Attributes:
        sizes: How many past items each group has; 0 after an item's last group.
        features: Along a third axis, and filled up with -1: the group's pattern or, if it is one
            past item, the best of what that shares with the item.
        examples: Along a third axis, the two events that add the most.
        totals: What the group's items add.
        of_events: In place of groups it has a column for each event: its group, or -1.
    """

    sizes: Int32
    features: Int32
    examples: Int32
    totals: Float64
    of_events: Int32


@kernel
def gather(
    vocabulary: PatternVocabulary,
    past: Int32,
    is_liked: Bool,
    items: Int32,
    values: Float64,
    limit: int,
) -> Groups:
    """Up to `limit` groups for each item. A group has only liked items, and never the item itself.

    Args:
        past: The items of a history.
        values: What each past item (column) adds to each item (row).
    """
    shape = (len(items), limit)
    groups = Groups(
        np.zeros(shape, np.int32),
        np.full((*shape, MAX_FEATURES_A_PATTERN), -1, np.int32),
        np.full((*shape, 2), -1, np.int32),
        np.zeros(shape),
        np.full(values.shape, -1, np.int32),
    )
    shared = past_features(vocabulary, past, is_liked, items)
    found = np.empty(len(vocabulary.by_item.offsets) - 1 + MAX_FEATURES_A_PATTERN, np.int32)
    for row in range(len(items)):
        untold = np.zeros(shared.bits.shape[1], np.uint64)
        for event in range(len(past)):
            if is_liked[event] and past[event] != items[row]:
                untold[event >> 6] |= np.uint64(1) << np.uint64(event & 63)
        candidates = candidates_of(vocabulary, shared, items[row], untold, values[row])
        specificities = np.full(len(candidates.appeals), np.nan)
        for group in range(limit):
            event = _strongest(values[row], untold)
            if event < 0:
                break
            named = groups.features[row, group]
            quality = _name_shared(vocabulary, shared, items[row], event, named, found)
            quality = max(_ONE_ITEM_DISCOUNT * quality, _LEAST_QUALITY_OF_ONE_ITEM)
            bar = quality * values[row, event]
            best = _best(vocabulary, candidates, specificities, values[row], untold, bar, found)
            if best < 0:
                members = np.zeros(len(untold), np.uint64)
                members[event >> 6] = np.uint64(1) << np.uint64(event & 63)
            else:
                members = candidates.bits[best]
                for place in range(MAX_FEATURES_A_PATTERN):
                    named[place] = candidates.features[best, place]
                _drop_parts_of(named, candidates, specificities)
            _tell(groups, row, group, values[row], members, untold)
    return groups


@bare_kernel
def _strongest(values: Float64, untold: UInt64) -> int:
    """The untold event that adds the most, or -1 if none adds anything."""
    strongest = -1
    most = 0.0
    for event in range(len(values)):
        if values[event] > most and holds(untold, event):
            strongest = event
            most = values[event]
    return strongest


@bare_kernel
def _best(
    vocabulary: PatternVocabulary,
    candidates: Candidates,
    specificities: Float64,
    values: Float64,
    untold: UInt64,
    bar: float,
    found: Int32,
) -> int:
    """The candidate with the highest worth, or -1 if none is above `bar`.

    To count the catalogue's matches is slow, so `specificities` are only filled in as needed.
    """
    best = -1
    for candidate in range(len(specificities)):
        bits = candidates.bits[candidate]
        n_items = 0
        n_untold = 0
        for place in range(len(untold)):
            n_items += popcount(bits[place])
            n_untold += popcount(bits[place] & untold[place])
        if n_untold < max(2, _LEAST_UNTOLD_SHARE * n_items) or specificities[candidate] == 0:
            continue
        worth = candidates.appeals[candidate] * sum_over(values, bits, untold)
        if worth > bar and np.isnan(specificities[candidate]):
            features = candidates.features[candidate]
            length = 0
            for feature in features:
                length += feature >= 0
            specificities[candidate] = specificity(vocabulary.postings, features[:length], found)
        if worth * specificities[candidate] > bar:
            bar = worth * specificities[candidate]
            best = candidate
    return best


@bare_kernel
def _drop_parts_of(pattern: Int32, candidates: Candidates, specificities: Float64) -> None:
    """Rule out the candidates that only have features of this pattern, and so would restate it."""
    for candidate in range(len(specificities)):
        is_part = True
        for feature in candidates.features[candidate]:
            is_named = feature < 0
            for other in pattern:
                is_named |= feature == other
            is_part &= is_named
        if is_part:
            specificities[candidate] = 0


@bare_kernel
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
            worth = appeal(merits, alone) * specificity(postings, alone, found)
            pattern = named[: place + 1]
            if worth > bar and appeal(merits, pattern) * specificity(postings, pattern, found) > 0:
                best = feature
                bar = worth
        named[place] = best
        if best < 0:
            break
        quality = max(quality, bar)
    return quality


@bare_kernel
def _tell(
    groups: Groups, row: int, group: int, values: Float64, members: UInt64, untold: UInt64
) -> None:
    """Make a group of the members that are still untold."""
    examples = groups.examples[row, group]
    for event in range(len(values)):
        if holds(members, event) and holds(untold, event):
            groups.of_events[row, event] = group
            groups.sizes[row, group] += 1
            groups.totals[row, group] += values[event]
            if examples[0] < 0 or values[event] > values[examples[0]]:
                examples[1] = examples[0]
                examples[0] = event
            elif examples[1] < 0 or values[event] > values[examples[1]]:
                examples[1] = event
    for place in range(len(untold)):
        untold[place] &= ~members[place]
