"""Orders, returns and types of events in the log, against plain Python."""

from collections import Counter

import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from kgmotif.data.event_types import EventType
from kgmotif.data.interactions import Interactions
from kgmotif.data.ratings import RatingMeaning
from kgmotif.models.user_batch import UserBatch

SCHEMA = {
    "user": pl.String,
    "item": pl.String,
    "rating": pl.Float64,
    "timestamp": pl.Float64,
    "type": pl.Int8,
    "order": pl.Int32,
}
DAY = 86_400


def log_of(rows, are_counts=True):
    frame = pl.DataFrame(rows, SCHEMA, orient="row")
    return Interactions.of_frame(frame, RatingMeaning(are_counts))


def typed(*types):
    rows = [("ann", "a", None, DAY * day, int(kind), 0) for day, kind in enumerate(types)]
    return log_of(rows, are_counts=False)


lines = st.lists(
    st.tuples(
        st.sampled_from(["ann", "bob"]),
        st.sampled_from("abc"),
        st.sampled_from([-3, -1, 1, 2, 5]),
        st.integers(1, 6),
    ),
    min_size=1,
    max_size=14,
).map(lambda rows: [(u, i, n, DAY * (order // 2), 0, order) for u, i, n, order in rows])


@given(lines, st.randoms(use_true_random=False))
def test_the_sequence_of_an_orders_lines_changes_nothing(rows, random):
    shuffled = random.sample(rows, len(rows))
    one, other = log_of(rows), log_of(shuffled)
    assert one.to_frame().equals(other.to_frame())
    assert one.repeats.tolist() == other.repeats.tolist()


@given(lines)
def test_returns_take_their_quantity_from_what_was_bought_by_then(rows):
    held = Counter()
    for user, item, quantity, *_ in sorted(rows, key=lambda row: (row[3], row[2] < 0)):
        held[user, item] = max(held[user, item] + quantity, 0)
    events = log_of(rows)
    found = {(user, item): n for user, item, n, _ in events.to_frame().rows()}
    assert found == +held
    assert len(events.log) == len(rows)
    assert set(events.compacted().users.text) == {row[0] for row in rows}


def test_a_return_without_a_quantity_undoes_the_last_purchase():
    events = typed(EventType.PURCHASE, EventType.PURCHASE, EventType.RETURN)
    assert events.timestamps.tolist() == [0]
    assert len(typed(EventType.CART, EventType.REMOVAL)) == 0
    assert typed(EventType.VIEW, EventType.RETURN).types.tolist() == [EventType.VIEW]


def test_an_item_counts_as_its_highest_type():
    view, cart, purchase = EventType.VIEW, EventType.CART, EventType.PURCHASE
    events = typed(view, view, cart, purchase, view, purchase, view)
    assert events.types.tolist() == [purchase]
    assert events.repeats.tolist() == [2]
    assert events.timestamps.tolist() == [5 * DAY]


def test_a_dislike_holds_until_a_later_choice():
    assert typed(EventType.PURCHASE, EventType.DISLIKE, EventType.VIEW).is_liked.tolist() == [False]
    assert typed(EventType.DISLIKE, EventType.LIKE).is_liked.tolist() == [True]


def test_events_at_one_time_are_an_order_unless_they_are_ratings():
    rows = [("ann", item, 4, time, 0, 0) for item, time in [("b", 1), ("a", 1), ("c", 2)]]
    assert log_of(rows).by_order().lengths.tolist() == [2, 1]
    rated = log_of(rows, are_counts=False)
    assert rated.by_order().lengths.tolist() == [1, 1, 1]
    assert rated.to_frame()["item"].to_list() == ["b", "a", "c"]


def test_an_orders_lines_may_be_minutes_apart_but_not_days():
    rows = [("ann", item, 1, time, 0, 7) for item, time in [("a", 0), ("b", 60), ("c", DAY)]]
    assert log_of(rows).by_order().lengths.tolist() == [2, 1]


def test_a_cart_is_each_historys_last_order():
    rows = [("ann", "a", 1, 1, 0, 1), ("ann", "b", 1, 2, 0, 2), ("bob", "c", 1, 1, 0, 3)]
    people = UserBatch(log_of(rows), np.arange(2, dtype=np.int32))
    events = people.with_cart(np.array([2, 0], np.int32)).events
    assert [events.histories.row(row).tolist() for row in range(2)] == [[1, 0, 2], [0, 2]]
    assert events.by_order().lengths.tolist() == [1, 2, 2]
