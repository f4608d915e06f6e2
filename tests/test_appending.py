import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from kgmotif.appending import appended
from kgmotif.arrays import Ragged, SparseMatrix

# Each step adds some values to one of the results so far, so that they branch.
STEPS = st.lists(st.tuples(st.integers(-3, -1), st.lists(st.integers(0, 99), max_size=3)))


@given(STEPS)
def test_no_result_is_changed_by_a_later_one(steps):
    def forms(values):
        array = np.array(values, np.int32)
        rows = Ragged.of([np.arange(value % 3) for value in values])
        matrix = SparseMatrix(rows, array[rows.row_indices].astype(np.float32))
        return np.outer(array, [1, 2]), pl.Series(values, dtype=pl.Int32), matrix

    lists = [list(range(20))] * 3
    results = [forms(lists[0])] * 3
    for earlier, more in steps:
        results.append(tuple(map(appended, results[earlier], forms(more))))
        lists.append(lists[earlier] + more)
    for (table, series, matrix), values in zip(results, lists, strict=True):
        assert series.to_list() == values
        assert series.n_chunks() <= 2
        np.testing.assert_equal((table, matrix), forms(values)[::2])


def test_only_the_first_addition_copies():
    once = appended(np.arange(100), np.arange(2))
    assert np.shares_memory(appended(once, np.arange(2)), once)
