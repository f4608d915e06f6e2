import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from kgmotif.arrays import Ragged
from kgmotif.models.ranking import top_items

items = st.sets(st.integers(0, 19))


@given(st.lists(st.integers(-2, 2), min_size=20, max_size=20), items, items, st.integers(0, 20))
def test_top_items_is_a_stable_sort(scores, seen, allowed, k):
    seen_rows = Ragged.of([np.array(list(seen), np.int32)])
    best = top_items(
        np.array([scores], float),
        seen_rows,
        np.array(list(allowed), np.int32),
        np.arange(20, 0, -1, np.int32),
        k,
    )
    assert best.values.tolist() == sorted(allowed - seen, key=lambda i: (-scores[i], -i))[:k]
