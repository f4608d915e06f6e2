from unittest.mock import patch

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgmotif.arrays import distinct_rows
from kgmotif.data.ids import Ids
from kgmotif.data.spellings import folded
from kgmotif.data.text_lookup import PlacesByText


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


SPELLINGS = st.text("aAb0 ", min_size=1, max_size=3)


@pytest.mark.parametrize("most_in_a_dictionary", [0, 99])
@given(st.lists(SPELLINGS, unique=True), st.lists(SPELLINGS), st.integers(0, 9))
def test_ids_are_found_however_many_and_however_late(most_in_a_dictionary, known, wanted, cut):
    def series(texts):
        return pl.Series(texts, dtype=pl.String)

    ids = Ids(series(known[:cut])).followed_by(series(known[cut : cut + 2]))
    ids = ids.followed_by(series(known[cut + 2 :]))
    forms = folded(series(known)).to_list()
    exact = [known.index(text) if text in known else -1 for text in wanted]
    twins = [forms.index(form) if forms.count(form) == 1 else -1 for form in folded(series(wanted))]
    with patch("kgmotif.data.ids._MOST_IN_A_DICTIONARY", most_in_a_dictionary):
        assert ids.each(np.arange(len(known))) == tuple(known)
        assert ids.find_each(wanted).tolist() == ids.find(series(wanted)).tolist() == exact
        assert ids.find_twins(wanted).tolist() == list(map(max, exact, twins))


def test_texts_with_the_same_hash_are_told_apart():
    with patch("kgmotif.data.text_lookup._hashes", lambda texts: np.zeros(len(texts), np.uint64)):
        found = PlacesByText(pl.Series(["a", "b", "a"])).find(["b", "c", None, "a"])
    assert [found.row(row).tolist() for row in range(4)] == [[1], [], [], [0, 2]]
