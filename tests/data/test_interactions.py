from collections import Counter

import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from kgmotif import Interactions

events = st.lists(
    st.tuples(
        st.sampled_from("ab"),
        st.sampled_from("wxyz"),
        st.none() | st.sampled_from([1.0, 5.0]),
        st.none() | st.sampled_from([1.0, 2.0, 3.0]),
    ),
    min_size=1,
)


@given(events)
def test_order_and_repeats_follow_the_stated_rule(rows):
    latest = {}
    for user, item, rating, time in sorted(rows, key=lambda row: (row[0], row[3] or 0)):
        earlier = latest.pop((user, item), (None, None))
        latest[user, item] = (rating or earlier[0], time)
    schema = {"user": str, "item": str, "rating": float, "timestamp": float}
    read = Interactions.read(pl.DataFrame(rows, schema, orient="row"))
    assert read.to_frame().rows() == [(*pair, *details) for pair, details in latest.items()]


@given(events)
def test_repeats_count_the_rows_of_a_user_and_item_but_each_time_once(rows):
    timed = {(user, item, time) for user, item, _, time in rows if time is not None}
    counts = Counter(row[:2] for row in [*timed, *(row for row in rows if row[3] is None)])
    schema = {"user": str, "item": str, "rating": float, "timestamp": float}
    read = Interactions.read(pl.DataFrame(rows, schema, orient="row"))
    backwards = read.take(np.arange(len(read))[::-1]).compacted()
    for each in (read, Interactions.from_state(backwards.to_state())):
        pairs = each.to_frame().select("user", "item").rows()
        assert dict(zip(pairs, each.repeats, strict=True)) == counts


def test_a_count_is_the_rating_only_when_there_is_no_other():
    columns = {"user": [1], "artistID": [2], "Plays": [30]}
    assert Interactions.read(pl.DataFrame(columns)).ratings == [30]
    assert Interactions.read(pl.DataFrame(columns | {"stars": [4], "views": [9]})).ratings == [4]


def test_counts_add_up_and_so_they_do_at_an_earlier_time():
    rows = pl.DataFrame({"user": 1, "item": 2, "quantity": [4, None, 1], "time": [3, 2, 1]})
    read = Interactions.read(rows)
    assert read.ratings == [5]
    assert Interactions.from_state(read.to_state()).are_counts
    assert Interactions.read(read.with_repeats.filter(pl.col("timestamp") < 3)).ratings == [1]
