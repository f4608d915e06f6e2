from collections import Counter

import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

import kgmotif as km
from kgmotif import Interactions
from kgmotif.data.ratings import RatingMeaning
from kgmotif.data.stored_events import events_from_state, events_to_state

events = st.lists(
    st.tuples(
        st.sampled_from("ab"),
        st.sampled_from("wxyz"),
        st.none() | st.sampled_from([1.0, 5.0]),
        st.none() | st.sampled_from([1.0, 2.0, 3.0]),
    ),
    min_size=1,
)


def in_log_order(rows, are_counts=False):
    """By user and time. Unrated rows of one time are a set, which is kept by item."""
    rated_at = {(user, time) for user, _, rating, time in rows if rating and not are_counts}

    def place(row):
        user, item, _, time = row
        is_in_set = time and (user, time) not in rated_at
        return user, time or 0, item if is_in_set else ""

    return sorted(rows, key=place)


@given(events)
def test_order_and_repeats_follow_the_stated_rule(rows):
    latest = {}
    for user, item, rating, time in in_log_order(rows):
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
    shuffled = read.shuffled(np.random.default_rng(0)).compacted()
    for each in (read, events_from_state(events_to_state(shuffled))):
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
    assert events_from_state(events_to_state(read)).are_counts
    assert read.log.keep(read.log.timestamps < 3).each_item_once().ratings == [1]


@given(events, st.booleans())
def test_each_item_once_is_a_plain_summary_of_the_log(rows, are_counts):
    log = in_log_order(rows, are_counts)
    expected = []
    for place, (user, item, _, time) in enumerate(log):
        if any(later[:2] == (user, item) for later in log[place + 1 :]):
            continue
        own = [row for row in log if row[:2] == (user, item)]
        ratings = [row[2] for row in own if row[2] is not None]
        times = [row[3] for row in own]
        repeats = times.count(None) + len(set(times) - {None})
        rating = None
        if ratings:
            rating = sum(ratings) if are_counts else ratings[-1]
        expected.append((user, item, rating, time, repeats))

    schema = {"user": str, "item": str, "rating": float, "timestamp": float}
    table = pl.DataFrame(rows, schema, orient="row")
    read = Interactions.of_frame(table, RatingMeaning(are_counts, ()))
    assert read.log.to_frame().rows() == log
    for view in (read, read.log.each_item_once(), read.each_item_once()):
        assert view.to_frame().with_columns(repeats=view.repeats).rows() == expected


def test_a_saved_model_keeps_the_log_and_its_data_splits_at_a_time(tmp_path):
    rows = [("a", "x", 2, 10), ("a", "y", 3, 20), ("a", "x", 5, 40), ("b", "y", 4, 10)]
    rows += [("b", "y", 1, 20), ("b", "x", 4, 40)]
    table = pl.DataFrame(rows, ["user", "item", "rating", "timestamp"], orient="row")
    km.Popularity().fit(km.Dataset.read(interactions=table)).save(tmp_path / "model.kgm")
    data = km.load(tmp_path / "model.kgm").data
    assert data.interactions.log.to_frame().rows() == rows
    assert data.interactions.repeats.tolist() == [1, 2, 2, 1]

    held = km.split(data, at=30)
    earlier = held.train.interactions
    assert earlier.log.to_frame().rows() == [row for row in rows if row[3] < 30]
    assert earlier.to_frame().rows() == [rows[0], rows[1], rows[4]]
    assert held.test.to_frame().rows() == [rows[5]]
