import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from kgmotif.io.triples.bins import choose_cuts, ranges


def test_normal_cuts_are_the_deciles_of_a_fitted_normal():
    values = np.random.default_rng(0).gamma(20, 5, 5000)
    expected = norm.ppf(np.arange(1, 10) / 10, *norm.fit(values))
    np.testing.assert_allclose(choose_cuts(values, 10, "normal"), expected, rtol=0.005)


def test_years_are_not_rounded_into_one_cut():
    assert choose_cuts(np.arange(2001.0, 2010), 4, "quantile").tolist() == [2003, 2005, 2007]


@given(st.lists(st.floats(-1e12, 1e12), min_size=1), st.sampled_from(["quantile", "normal"]))
def test_each_value_is_in_one_range_and_names_differ(values, binning):
    table = ranges(choose_cuts(np.array(values), 10, binning))
    assert table["label"].is_unique().all()
    for value in values:
        assert sum(low <= value < high for _, low, high in table.rows()) == 1
