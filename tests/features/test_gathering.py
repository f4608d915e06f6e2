"""Gathering, against the greedy method on plain sets, which tries every pattern at every step."""

from itertools import combinations
from math import comb, log

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgmotif.arrays import Ragged
from kgmotif.features.gathering import gather
from kgmotif.features.index import FeatureIndex
from kgmotif.features.merits import FeatureMerits
from kgmotif.features.shared_patterns import Candidates, PatternVocabulary, SharedFeatures

N_ITEMS = 700
# The first has postings but no bit set.
SHARES = np.array([0.005, 0.015, 0.05, 0.08, 0.2, 0.3, 0.5, 0.7])


def vocabulary_of(has, weights):
    by_feature = Ragged.of([np.flatnonzero(row) for row in has])
    names = np.arange(len(has), dtype=np.int32)
    merits = FeatureMerits(weights, names < 0, names, Ragged.of([names[:0]] * len(names)))
    index = FeatureIndex.of(by_feature, N_ITEMS)
    return PatternVocabulary(by_feature.transpose(N_ITEMS), index, merits, 3)


def quality(has, merits, pattern):
    """A pattern's appeal times its specificity."""

    def count(features):
        return has[list(features)].all(axis=0).sum()

    parts = combinations(pattern, len(pattern) - 1) if len(pattern) > 1 else []
    if any(count(pattern) > 0.75 * count(part) for part in parts):
        return 0
    merit = merits[list(pattern)].sum()
    share = count(pattern) / N_ITEMS
    narrowness = min(log(share) / log(0.02), 1) * (1 if share < 0.1 else 0.4)
    return 0.85 ** (len(pattern) - 1) * merit / (merit + 0.4) * narrowness


def greedy(has, merits, item, added):
    """The groups of an item, each as its pattern or None, and its past items."""
    own = np.flatnonzero(has[:, item])

    def members(pattern):
        return {past for past in added if has[list(pattern), past].all()}

    def total(items):
        return sum(added[past] for past in items)

    broad = [
        each for each in own if has[each].sum() > 0.02 * N_ITEMS and total(members([each])) > 0
    ]
    patterns = [*combinations(own, 1), *combinations(broad, 2), *combinations(broad, 3)]
    untold = set(added)
    groups = []
    while len(groups) < 3 and any(added[past] > 0 for past in untold):
        lone = max(untold, key=added.get)
        shared = [quality(has, merits, [each]) for each in own if has[each, lone]]
        options = [(added[lone] * max([0.3, *(0.75 * each for each in shared)]), None, {lone})]
        for pattern in patterns:
            left = members(pattern) & untold
            if len(left) >= max(2, 0.3 * len(members(pattern))):
                options.append((quality(has, merits, pattern) * total(left), set(pattern), left))
        _, best, told = max(options, key=lambda option: option[0])
        groups.append((best, told))
        untold -= told
        patterns = [each for each in patterns if not set(each) <= (best or set())]
    return groups


@settings(max_examples=10)
@given(st.integers(0, 2**32))
def test_the_groups_of_several_lists_are_those_of_the_greedy_method(seed):
    random = np.random.default_rng(seed)
    has = random.random((len(SHARES), N_ITEMS)) < SHARES[:, None]
    # The first items, which are listed and often chosen, have many features.
    has[:, :4] = random.random((len(SHARES), 4)) < 0.7
    weights = random.uniform(0.1, 2, len(SHARES))
    vocabulary = vocabulary_of(has, weights)
    histories = Ragged.of([random.permutation(2 * size)[:size] for size in (64, 0, 5, 9, 130)])
    lists = Ragged.of([random.permutation(4)[:size] for size in (2, 1, 0, 3, 2)])
    is_liked = random.random(len(histories.values)) < 0.8
    values = random.lognormal(0, 1.5, (3, len(is_liked))) - 0.5

    groups = gather(vocabulary, histories, is_liked, lists, values, 3)

    for row, (person, item) in enumerate(zip(lists.row_indices, lists.values, strict=True)):
        place = row - lists.offsets[person]
        is_own = histories.row_indices == person
        events = np.flatnonzero(is_own & is_liked & (histories.values != item))
        added = dict(zip(histories.values[events], values[place, events], strict=True))
        expected = greedy(has, weights, item, added)
        assert np.count_nonzero(groups.sizes[row]) == len(expected)
        for group, (pattern, told) in enumerate(expected):
            assert set(histories.values[is_own & (groups.of_events[place] == group)]) == told
            assert groups.totals[row, group] == pytest.approx(sum(map(added.get, told)))
            assert pattern is None or set(groups.features[row, group]) - {-1} == pattern
            examples = histories.row(person)[groups.examples[row, group, : len(told)]]
            assert examples.tolist() == sorted(told, key=added.get, reverse=True)[:2]


def test_there_is_room_for_every_feature_and_all_pairs_and_triples_of_the_best_ten():
    vocabulary = vocabulary_of(np.ones((12, N_ITEMS), np.bool_), np.ones(12))
    histories = Ragged.of([np.arange(2, 5)])
    lists = Ragged.of([np.arange(2)])
    shared = SharedFeatures.of(vocabulary.by_item, histories, np.ones(3, np.bool_), lists)
    found = Candidates.of(vocabulary, shared, np.ones(6), np.array([0, 3]))
    assert found.offsets[-1] == 2 * (12 + comb(10, 2) + comb(10, 3))
    assert found.offsets[-1] <= len(found.sizes)
