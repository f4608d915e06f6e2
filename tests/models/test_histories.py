import numpy as np
import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from kgmotif.data.interactions import Interactions

ROW = st.tuples(
    st.integers(0, 3), st.sampled_from([None, 1, 2, 5]), st.sampled_from([None, 0, 7, 9])
)


@settings(max_examples=100)
@given(st.lists(ROW, min_size=1, max_size=9), st.sampled_from(["rating", "plays"]))
def test_one_history_follows_the_rules_of_a_table(rows, header):
    columns = {"item": pl.Int32, header: pl.Float64, "timestamp": pl.Float64}
    table = pl.DataFrame(rows, columns, orient="row")
    read = Interactions.read(table.with_columns(user=pl.lit("u")))
    own = read.of_one(*(column.to_numpy() for column in table))
    assert tuple(map(str, own.histories.values)) == read.items.each(read.histories.values)
    np.testing.assert_equal(own.ratings, read.ratings)
    np.testing.assert_equal(own.timestamps, read.timestamps)
    np.testing.assert_equal(own.repeats, read.repeats)
