"""Gathering what past items add to an item under the patterns that they share with it.

This is the greedy method for weighted set cover. Each step takes the pattern, or the single past
item, whose items add the most that is not yet told, times how well it reads. No item is told twice.
"""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Float64, Int8, Int32, Int64, Ragged, UInt64
from kgmotif.compiled import bare_kernel, popcount, subroutine
from kgmotif.features.pattern_quality import appeal, specificity
from kgmotif.features.shared_patterns import (
    MAX_FEATURES_A_PATTERN,
    Candidates,
    PatternVocabulary,
    SharedFeatures,
    count_among,
    holds,
    lowest,
    sums_among,
    word_among,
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
    # Where each listed item's part of a row starts, in `values` and `of_events` laid out flat.
    owners = lists.row_indices
    places = np.arange(len(owners)) - lists.offsets[owners]
    starts = places * values.shape[1] + histories.offsets[owners]
    values = values.ravel()
    shared = SharedFeatures.of(vocabulary.by_item, histories, is_liked, lists)
    candidates = Candidates.of(vocabulary, shared, values, starts)
    # Each listed feature alone, and last, room to try out a pair.
    trials = np.full((len(shared.sets) + 1, MAX_FEATURES_A_PATTERN), -1, np.int32)
    trials[:-1, 0] = shared.features.values
    _cover(
        groups._replace(of_events=groups.of_events.ravel()),
        shared,
        candidates,
        np.full(candidates.offsets[-1], np.nan),
        trials,
        vocabulary,
        values,
        starts,
    )
    return groups


@bare_kernel
def _cover(
    groups: Groups,
    shared: SharedFeatures,
    candidates: Candidates,
    specificities: Float64,
    trials: Int32,
    vocabulary: PatternVocabulary,
    values: Float64,
    starts: Int64,
) -> None:
    """Fill in the groups, and take their items out of `shared.others`.

    It calls what rates a pattern itself, since each level of kernels compiles all below it anew.
    To count the catalogue's matches is slow, so `specificities` are NaN until they are needed.
    A candidate that is ruled out gets 0.
    """
    (entries, features), sets, others, n_words, bits = shared
    by_item, postings, merits, max_facts = vocabulary
    n_items = len(by_item.offsets) - 1
    pair = len(trials) - 1
    for row in range(len(starts)):
        untold = others[row]
        width = n_words[row]
        start = starts[row]
        first = candidates.offsets[row]
        end = candidates.offsets[row + 1]
        for group in range(groups.sizes.shape[1]):
            event = _strongest(bits, untold, width, values, start)
            if event < 0:
                break
            named = groups.features[row, group]

            # That event alone sets the bar, by the best feature that it shares with the item.
            quality = 0.0
            for entry in range(entries[row], entries[row + 1]):
                if max_facts > 0 and holds(bits, sets[entry], event):
                    worth = appeal(merits, trials, entry)
                    worth *= specificity(postings, n_items, trials, entry)
                    if worth > quality:
                        quality = worth
                        named[0] = features[entry]
            quality = max(_ONE_ITEM_DISCOUNT * quality, _LEAST_QUALITY_OF_ONE_ITEM)
            bar = quality * values[start + event]

            best = end  # None, so far.
            for candidate in range(first, end):
                is_counted = not np.isnan(specificities[candidate])
                ceiling = candidates.appeals[candidate] * candidates.ceilings[candidate]
                if ceiling * (specificities[candidate] if is_counted else 1.0) <= bar:
                    continue
                n_untold = count_among(bits, candidates.sets, candidate, untold, width)
                if n_untold < max(2, _LEAST_UNTOLD_SHARE * candidates.sizes[candidate]):
                    specificities[candidate] = 0
                    continue
                total, candidates.ceilings[candidate] = sums_among(
                    bits, candidates.sets, candidate, untold, width, values, start
                )
                worth = candidates.appeals[candidate] * total
                if worth > bar and not is_counted:
                    patterns = candidates.features
                    specificities[candidate] = specificity(postings, n_items, patterns, candidate)
                if worth * specificities[candidate] > bar:
                    bar = worth * specificities[candidate]
                    best = candidate

            if best < end:
                _name_and_rule_out(named, candidates.features, best, first, end, specificities)
            elif named[0] >= 0 and max_facts > 1:
                bar = _LEAST_QUALITY_OF_A_SECOND_FEATURE
                trials[pair, 0] = named[0]
                for entry in range(entries[row], entries[row + 1]):
                    trials[pair, 1] = features[entry]
                    if holds(bits, sets[entry], event) and appeal(merits, trials, pair) > 0:
                        worth = appeal(merits, trials, entry)
                        worth *= specificity(postings, n_items, trials, entry)
                        if worth > bar and specificity(postings, n_items, trials, pair) > 0:
                            bar = worth
                            named[1] = features[entry]

            for place in range(width):
                if best < end:
                    members = word_among(bits, candidates.sets, best, untold, place)
                elif place == event >> 6:
                    members = np.uint64(1) << np.uint64(event & 63)
                else:
                    continue
                bits[untold + place] ^= members
                _add_to_group(groups, row, group, members, 64 * place, values, start)


@subroutine
def _strongest(bits: UInt64, untold: int, n_words: int, values: Float64, start: int) -> int:
    """The untold event that adds the most, or -1 if none adds anything."""
    strongest = -1
    most = 0.0
    for place in range(n_words):
        word = bits[untold + place]
        while word:
            event = 64 * place + lowest(word)
            word &= word - np.uint64(1)
            if values[np.uint64(start + event)] > most:
                strongest = event
                most = values[np.uint64(start + event)]
    return strongest


@subroutine
def _name_and_rule_out(
    named: Int32, patterns: Int32, best: int, first: int, end: int, specificities: Float64
) -> None:
    """Name a candidate, and rule out those that only have its features, and so would restate it."""
    for place in range(MAX_FEATURES_A_PATTERN):
        named[place] = patterns[best, place]
    for candidate in range(np.uint64(first), np.uint64(end)):
        is_part = True
        for place in range(MAX_FEATURES_A_PATTERN):
            feature = patterns[candidate, place]
            is_named = feature < 0
            for other in range(MAX_FEATURES_A_PATTERN):
                is_named |= feature == named[other]
            is_part &= is_named
        if is_part:
            specificities[candidate] = 0


@subroutine
def _add_to_group(
    groups: Groups, row: int, group: int, word: np.uint64, first: int, values: Float64, start: int
) -> None:
    """Add to a group the events of one word of a set. Its lowest bit is the event `first`."""
    examples = groups.examples[row, group]
    groups.sizes[row, group] += popcount(word)
    while word:
        event = first + lowest(word)
        word &= word - np.uint64(1)
        value = values[start + event]
        groups.of_events[start + event] = group
        groups.totals[row, group] += value
        if examples[0] < 0 or value > values[start + examples[0]]:
            examples[1] = examples[0]
            examples[0] = event
        elif examples[1] < 0 or value > values[start + examples[1]]:
            examples[1] = event
