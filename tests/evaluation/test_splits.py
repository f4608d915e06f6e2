from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kgmotif as km
from kgmotif.data.event_types import EventType
from kgmotif.errors import InputError
from tests.evaluation.shop import DAY, NEW_YEAR, logged, simulated_orders

VIEW = EventType.VIEW
PURCHASE = EventType.PURCHASE
DISLIKE = EventType.DISLIKE
RETURN = EventType.RETURN

logs = st.lists(
    st.tuples(
        st.sampled_from("ab"),
        st.sampled_from("xyz"),
        st.integers(0, 19),
        st.sampled_from([VIEW, PURCHASE, PURCHASE, RETURN]),
        st.just(0),
    ),
    max_size=20,
    unique_by=lambda row: row[2],
)


def dataset(**columns):
    return km.Dataset.read(interactions=pl.DataFrame(columns))


def pairs(events):
    return set(events.to_frame().select("user", "item").rows())


def rows_of(data):
    """The log as rows for `logged`."""
    day = (pl.col("timestamp") - NEW_YEAR) / DAY
    return data.interactions.log_frame().select("user", "item", day, "type", "order").rows()


def test_last_out_holds_out_the_last_order_and_training_keeps_all_before_it():
    earlier = [
        ("a", "x", 1, PURCHASE, 1),
        ("a", "x", 2, PURCHASE, 2),
        ("a", "z", 3, VIEW, 0),
    ]
    last = [("a", item, 4, PURCHASE, 3) for item in "wxy"]
    afterwards = [("a", "w", 5, RETURN, 4), ("a", "v", 6, VIEW, 0), ("a", "u", 7, DISLIKE, 0)]
    once = [("b", "x", 1, PURCHASE, 5), ("b", "y", 1, PURCHASE, 5)]
    held = km.split(logged(earlier + last + afterwards + once), "last-out")
    assert rows_of(held.train) == earlier + once
    assert (pairs(held.test), pairs(held.repeats)) == ({("a", "y")}, {("a", "x")})
    assert held.train.items.text.to_list() == ["x", "y", "z"]


def test_an_event_without_a_time_is_never_the_last():
    held = km.split(dataset(user="a", item=list("xyz"), timestamp=[1, 2, None]))
    assert pairs(held.test) == {("a", "y")}


def test_if_everyone_has_one_order_one_of_its_items_is_held_out():
    held = km.split(dataset(user=list("aaabbc"), item=list("xyzxyz"), timestamp=1))
    assert held.test.histories.lengths.tolist() == [1, 1, 0]
    assert held.train.interactions.histories.lengths.tolist() == [2, 1, 1]


def test_ties_are_shuffled_only_when_their_order_gives_the_answer_away():
    def last_items(order, **options):
        users = np.repeat(np.arange(40), 6)
        data = dataset(user=users, item=np.tile(order, 40), rating=4, timestamp=1)
        return {item for _, item in pairs(km.split(data, **options).test)}

    assert last_items(np.arange(6), ties="keep") == {"5"}
    assert len(last_items(np.arange(6))) > 3
    assert last_items([3, 1, 4, 0, 5, 2]) == {"2"}


@pytest.mark.slow
@given(logs)
def test_later_trains_on_the_log_as_it_stood_and_tests_on_purchases_that_stand(rows):
    rows = [
        *rows,
        ("a", "w", -1, PURCHASE, 0),
        ("b", "w", -1, VIEW, 0),
        ("a", "w", 9.5, PURCHASE, 0),
    ]
    rows.sort(key=lambda row: (row[0], row[2]))
    held = km.split(logged(rows), at="2024-01-08", days=7)

    def standing(rows):
        kept = []
        for row in rows:
            bought = [each for each in kept if each[:2] == row[:2] and each[3] == PURCHASE]
            if row[3] != RETURN:
                kept.append(row)
            elif bought:
                kept.remove(bought[-1])
        return kept

    earlier = [row for row in rows if row[2] < 7]
    had = {row[:2] for row in standing(earlier)}
    bought = {row[:2] for row in standing(rows) if 7 <= row[2] < 14 and row[3] == PURCHASE}
    assert rows_of(held.train) == earlier
    assert (pairs(held.test), pairs(held.repeats)) == (bought - had, bought & had)


@pytest.mark.parametrize("protocol", ["random", "new-items"])
def test_an_item_is_held_out_with_all_its_events_and_the_rest_keep_theirs(protocol):
    views = [(f"u{user}", "seen", 0, VIEW, 0) for user in range(60)]
    data = logged(simulated_orders() + views)
    held = km.split(data, protocol)
    kept = pairs(held.train.interactions)
    assert not kept & pairs(held.test)
    assert rows_of(held.train) == [row for row in rows_of(data) if row[:2] in kept]
    assert {item for _, item in pairs(data.interactions) - kept - pairs(held.test)} <= {"seen"}
    assert "seen" not in held.test.to_frame()["item"]


def test_in_a_log_of_views_alone_they_are_the_choices():
    held = km.split(logged([("a", "x", 1, VIEW, 0), ("a", "y", 2, VIEW, 0)]))
    assert pairs(held.test) == {("a", "y")}


@pytest.mark.parametrize("strays", [[], [260], [30_000], [-9000, 260, 30_000]])
@pytest.mark.parametrize(
    ("shop", "first_day"),
    [
        ({}, 170),
        ({"n_days": 20}, 16),
        ({"n_days": 1000, "n_users": 200}, 1000 - 180),
    ],
    ids=["usual", "short", "quiet"],
)
def test_the_default_window_suits_the_log(shop, first_day, strays):
    end = shop.get("n_days", 200)
    stray_orders = [
        ("u1", f"i{item}", end + day, PURCHASE, 0) for day in strays for item in range(9)
    ]
    rows = simulated_orders(**shop) + stray_orders
    held = km.split(logged(rows))
    assert held.protocol == "later"
    assert len(rows_of(held.train)) == sum(row[2] < first_day for row in rows)


def test_the_first_order_after_a_weekend_is_not_stray():
    rows = [*simulated_orders(n_orders=3000), ("u1", "i1", 202.5, PURCHASE, 0)]
    held = km.split(logged(rows))
    assert len(rows_of(held.train)) == sum(row[2] < 173 for row in rows)


def test_with_too_few_returning_users_last_out_is_used(caplog):
    caplog.set_level("INFO")
    rows = [
        (f"u{day}", item, day + n / 9, PURCHASE, 0)
        for day in range(200)
        for n, item in enumerate("xy")
    ]
    assert km.split(logged(rows)).protocol == "last-out"
    assert "Too few users return" in caplog.text


def test_a_time_alone_tests_on_all_that_follows():
    data = logged([("a", item, 100 * n, PURCHASE, 0) for n, item in enumerate("xyz")])
    assert pairs(km.split(data, at="2024-04-01").test) == {("a", "y"), ("a", "z")}
    assert pairs(km.split(data, at="2024-04-01", days=30).test) == {("a", "y")}
    assert pairs(km.split(data, days=30).test) == {("a", "z")}


def test_each_protocol_holds_out_what_it_says(example):
    lengths = example.interactions.histories.lengths
    assert (
        km.split(example, "random").test.histories.lengths.tolist()
        == np.round(lengths / 5).tolist()
    )

    held = km.split(example, "new-items")
    assert len(held.candidates) == 30
    assert set(held.candidates) == set(held.test.histories.values)
    assert not set(held.candidates) & set(held.train.interactions.histories.values)

    held = km.split(example, at="2024-10-01")
    assert held.train.interactions.timestamps.max() < 1727740800 <= held.test.timestamps.min()

    held = km.split(example, "random", min_rating=4)
    assert held.train.interactions.ratings.min() == held.test.ratings.min() == 4


def test_given_test_events_lose_what_training_has_and_unknown_users():
    test = pl.DataFrame({"user": list("aabc"), "item": list("xnyx")})
    held = km.split(dataset(user=list("aab"), item=list("xyx")), test=test)
    assert pairs(held.test) == {("a", "n"), ("b", "y")}


@pytest.mark.slow
@pytest.mark.parametrize("options", [{"protocol": "last-out"}, {"at": "2024-10-01"}])
@pytest.mark.parametrize("model", [km.Taste(epochs=2), km.TasteRating(), km.Ease()], ids=repr)
def test_nothing_learned_depends_on_the_test_events(example, model, options, tmp_path):
    """Give every test event another rating and a new item: the model file keeps every byte."""
    held = km.split(example, **options)
    altered = held.test.to_frame().with_columns(item="new-" + pl.col("item"), rating=pl.lit(0.25))
    events = pl.concat([held.train.interactions.to_frame(), altered])
    other = km.split(km.Dataset.read(interactions=events, graph=example.graph), **options)
    assert not pairs(other.test) & pairs(held.test)
    for name, each in (("one", held), ("other", other)):
        model.fit(each.train).save(tmp_path / name)
    assert (tmp_path / "one").read_bytes() == (tmp_path / "other").read_bytes()


def test_mistakes(example):
    with pytest.raises(InputError, match="too few"):
        km.split(dataset(user=["a"], item=["x"]))
    with pytest.raises(InputError, match="only one of"):
        km.split(example, "random", at=5)
    with pytest.raises(InputError, match="only one of"):
        km.split(example, "last-out", days=5)
    with pytest.raises(InputError, match="above 0"):
        km.split(example, days=float("nan"))
    with pytest.raises(InputError, match="no events before the test period"):
        km.split(example, days=10_000)
    with pytest.raises(InputError, match="no dates"):
        km.split(dataset(user="a", item=list("xy"), timestamp=[1, 2]), "later")
    untimed = replace(example.interactions, timestamps=np.full(len(example.interactions), np.nan))
    with pytest.raises(InputError, match="no timestamps"):
        km.split(replace(example, interactions=untimed), at=5)


def test_a_later_repeat_does_not_rewrite_the_past():
    data = dataset(user="a", item=list("xyzx"), rating=[1, 3, 3, 5], timestamp=[10, 20, 200, 300])
    held = km.split(data, at=100)
    assert held.train.interactions.to_frame().rows() == [("a", "x", 1, 10), ("a", "y", 3, 20)]
    assert pairs(held.test) == {("a", "z")}


def test_a_user_known_only_by_their_facts_is_tested():
    events = pl.DataFrame({"user": list("aab"), "item": list("xyx")})
    users = pl.DataFrame({"user": list("abc"), "club": ["chess", "judo", "chess"]})
    test = pl.DataFrame({"user": list("cd"), "item": list("yy")})
    held = km.split(km.Dataset.read(interactions=events, users=users), test=test)
    assert pairs(held.test) == {("c", "y")}


def test_zero_is_a_time_to_split_at():
    events = {"user": ["a", "b", "a"], "item": ["x", "y", "y"], "timestamp": [-9, -5, 7]}
    held = km.split(km.Dataset.read(interactions=pl.DataFrame(events)), at=0)
    assert (len(held.train.interactions), len(held.test)) == (2, 1)
