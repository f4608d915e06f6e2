import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from kgmotif.arrays import Ragged
from kgmotif.features.index import FeatureIndex, find_matches, matched, matching_events


@settings(max_examples=40)
@given(st.integers(0, 2**32), st.sampled_from([1, 64, 65, 700]))
def test_bit_sets_and_lists_find_what_a_dense_table_does(seed, n_items):
    random = np.random.default_rng(seed)
    has = random.random((6, n_items)) < np.array([0.003, 0.006, 0.05, 0.5, 0.9, 1])[:, None]
    index = FeatureIndex.of(Ragged.of([np.flatnonzero(row) for row in has]), n_items)
    patterns = Ragged.of([random.permutation(6)[: random.integers(1, 4)] for _ in range(20)])
    wanted = np.array([has[patterns.row(row)].all(axis=0) for row in range(20)])

    found = np.empty(n_items, np.int32)
    for row, own in enumerate(wanted):
        size = find_matches(index, patterns.row(row), found)
        assert found[:size].tolist() == np.flatnonzero(own).tolist()
    items = random.permutation(n_items).astype(np.int32)
    assert np.array_equal(matched(index, patterns, items), wanted[:, items])
    histories = Ragged.of([items[:0], items[::2], items])
    owners = random.integers(3, size=20).astype(np.int32)
    padded = np.array([[*patterns.row(row), -1, -1][:3] for row in range(20)], np.int32)
    events = matching_events(index, padded, owners, histories)
    for row, own in enumerate(wanted):
        is_match = own[histories.values] & (histories.row_indices == owners[row])
        assert events.row(row).tolist() == np.flatnonzero(is_match)[::-1].tolist()
