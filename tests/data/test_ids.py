import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from kgmotif.arrays import distinct_rows
from kgmotif.data.ids import Ids


@given(st.lists(st.text("019a-", min_size=1, max_size=3)))
def test_numbers_sort_first_and_by_length(ids):
    expected = sorted(set(ids), key=lambda id_: (len(id_) if id_.isdigit() else 99, id_))
    assert Ids.sorted(pl.Series(ids, dtype=pl.String)).text.to_list() == expected


@given(st.lists(st.tuples(*[st.sampled_from([0, 1, 5, 2**20, 2**31 - 1])] * 3)))
def test_rows_are_distinct_and_sorted_at_any_width(rows):
    found = distinct_rows(*np.array(rows, np.int32).reshape(-1, 3).T)
    assert list(zip(*found, strict=True)) == sorted(set(rows))


def test_an_id_is_found_however_its_accents_are_encoded():
    assert Ids(pl.Series(["ann", "Zo\xeb"])).require("user", "Zoe\u0308").tolist() == [1]
