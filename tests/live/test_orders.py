"""Types, orders and returns mean the same in a post as in a file."""

import sqlite3
from contextlib import closing

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kgmotif as km
from kgmotif.errors import InputError

DAY = 86_400
START = 1_700_000_000
SCHEMA = {
    "user": pl.String,
    "item": pl.String,
    "event": pl.String,
    "order": pl.String,
    "quantity": pl.Int64,
    "timestamp": pl.Int64,
}


def line(item, event="purchase", order=None, quantity=None, day=0, user="ann"):
    values = (user, item, event, order, quantity, START + day * DAY)
    return dict(zip(SCHEMA, values, strict=True))


OTHERS = [line(item, order="9", quantity=1, user="bob") for item in "abcd"]


def dataset(events, *, has_quantities=True):
    table = pl.DataFrame([*OTHERS, *events], SCHEMA)
    table = table if has_quantities else table.drop("quantity")
    return km.Dataset.read(interactions=km.TableSource(table, columns={"order": "order"}))


def fit(events, **options):
    return km.Popularity().fit(dataset(events, **options))


def view(live, user="ann"):
    """What the model is asked with: each item once, and the orders that stand."""
    events = live.refresh().person(user).events
    columns = (events.ratings, events.timestamps, events.repeats, events.types, events.orders)
    rows = np.nan_to_num(np.column_stack([events.histories.values, *columns]), nan=-1)
    return rows.tolist(), events.standing().by_order().offsets.tolist()


def shown(live):
    # A file's quantities are also listed as `rating`.
    return [event | {"rating": None} for event in live.history("ann")]


def items_of(live, user="ann"):
    now = live.refresh()
    return "".join(now.model.data.items.each(now.person(user).events.histories.values))


LINES = st.builds(
    lambda item, kind, order, day: line(item, kind[0], order, kind[1], day),
    st.sampled_from("abcd"),
    st.sampled_from(
        [
            ("Product Viewed", None),
            ("add_to_cart", 1),
            ("remove_from_cart", 1),
            ("purchase", 1),
            (None, 3),
            ("refund", 1),
            (None, -2),
            ("dislike", None),
        ]
    ),
    st.sampled_from([None, "1", "2"]),
    st.integers(0, 3),
)
# An event like one of the files is taken for that one, so no two are alike here.
LOGS = st.lists(
    LINES, min_size=1, max_size=7, unique_by=lambda row: (row["item"], row["timestamp"])
)


@pytest.mark.slow
@settings(max_examples=12)
@given(LOGS, st.integers(0, 6), st.booleans())
def test_events_give_one_history_however_they_came(tmp_path_factory, log, n_fitted, has_quantities):
    folder = tmp_path_factory.mktemp("ways")
    if not has_quantities:
        log = [row | {"quantity": None} for row in log if (row["quantity"] or 0) >= 0]
        log.append(line("a", day=4))
    before, whole = (dataset(rows, has_quantities=has_quantities) for rows in (log[:n_fitted], log))
    with km.Live(km.Popularity().fit(whole), folder / "empty") as live:
        wanted = view(live), shown(live)
    store = folder / "store"
    with km.Live(km.Popularity().fit(before), store) as live:
        live.add_events(log[n_fitted:])
    refitted = km.with_store(before, store)
    ways = [before, refitted, km.with_store(refitted, store), whole, km.with_store(whole, store)]
    for data in ways:
        with km.Live(km.Popularity().fit(data), store) as live:
            assert (view(live), shown(live)) == wanted


@settings(max_examples=10)
@given(st.permutations("abcd"), st.integers(0, 4), st.sampled_from([None, START + DAY]))
def test_the_lines_of_an_order_are_a_set(tmp_path_factory, items, cut, time):
    lines = [{"user": "ann", "item": item, "order": "A-7", "timestamp": time} for item in items]
    with km.Live(fit([]), tmp_path_factory.mktemp("set") / "store") as live:
        live.add_events(lines[:cut])
        live.add_events(lines[cut:])
        history = live.history("ann")
        assert items_of(live) == "".join(event["item"] for event in history) == "abcd"
        assert len({event["timestamp"] for event in history}) == 1
        assert view(live)[1] == [0, 4]


def test_events_with_no_time_and_no_order_are_a_sequence(store):
    with km.Live(fit([]), store) as live:
        live.add_events([{"user": "ann", "item": item, "event": "purchase"} for item in "cab"])
        assert (items_of(live), view(live)[1]) == ("cab", [0, 1, 2, 3])


def test_an_order_id_that_comes_back_later_has_a_new_time(store):
    with km.Live(fit([]), store) as live:
        live.add_events(line("b", order="7"))
        live.add_events({"user": "ann", "item": "a", "order": "7"})
        assert (items_of(live), view(live)[1]) == ("ba", [0, 1, 2])


@pytest.mark.parametrize("has_quantities", [True, False])
@pytest.mark.parametrize("back", [{"event": "Refunded"}, {"quantity": -2}])
def test_a_posted_return_undoes_a_fitted_purchase(store, back, has_quantities):
    model = fit([line("a", order="7", quantity=2)], has_quantities=has_quantities)
    with km.Live(model, store) as live:
        assert "a" not in live.recommend("ann")["item"]
        live.add_events({"user": "ann", "item": "a"} | back)
        assert "a" in live.recommend("ann")["item"]
        history = live.history("ann")
        assert [(e["event"], e.get("order")) for e in history] == [
            ("purchase", "7"),
            ("return", None),
        ]


def test_a_part_may_be_returned(store):
    with km.Live(fit([line("a", quantity=5)]), store) as live:
        live.add_events({"user": "ann", "item": "a", "event": "return", "quantity": 2})
        assert live.refresh().person("ann").events.ratings.tolist() == [3]


def test_a_quantity_is_no_rating(live):
    live.add_events({"user": "ann", "item": "fargo", "quantity": 1})
    assert np.isnan(live.refresh().person("ann").events.ratings).all()


@pytest.mark.parametrize(
    "other", [{"event": "cart"}, {"order": "8"}, {"order": None}, {"quantity": 2}]
)
def test_a_retry_has_the_same_type_order_and_quantity(live, other):
    event = {"user": "ann", "item": "fargo", "event": "purchase", "order": 7, "id": "e"}
    live.add_events(event)
    assert live.add_events(event | {"event": "Bought", "order": "7"})["retries"] == 1
    assert live.add_events(event | other)["added"] == 1


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"event": "teleport"}, "'teleport' is no type of event.*'purchase'"),
        ({"event": "view", "quantity": -1}, "a view cannot have a negative quantity"),
        ({"quantity": "many"}, "quantity"),
    ],
)
def test_what_cannot_be_meant_is_refused(live, bad, cause):
    good = {"user": "ann", "item": "fargo"}
    with pytest.raises(InputError, match=rf"events\[1\].*{cause}"):
        live.add_events([good, good | bad])
    assert not live.refresh().knows("ann")


def test_the_types_that_a_fit_was_told_hold_for_posts(tmp_path):
    own = {"wanna": "wish", "checkout": "purchase", "click": "ignore"}
    source = km.TableSource(pl.DataFrame(OTHERS, SCHEMA), event_types=own)
    km.Popularity().fit(km.Dataset.read(interactions=source)).save(tmp_path / "shop.kgm")
    spellings = ["Wanna", "checkout", "click", "viewed"]
    with km.Live(tmp_path / "shop.kgm") as live:
        receipt = live.add_events([line("a", name, day=day) for day, name in enumerate(spellings)])
        assert receipt["skipped"] == 1
        assert [event["event"] for event in live.history("ann")] == ["wish", "purchase", "view"]


def test_what_a_file_would_skip_is_skipped_and_counted(live):
    details = [{"event": "impression"}, {"quantity": 0}, {"event": "", "order": "NULL"}]
    receipt = live.add_events([{"user": "ann", "item": "fargo"} | each for each in details])
    assert (receipt["added"], receipt["retries"], receipt["skipped"]) == (1, 0, 2)
    assert [event.keys() for event in live.history("ann")] == [{"user", "item", "timestamp"}]


def test_a_logged_event_counts_once_though_the_post_told_less(store):
    log = [line("a", "view"), line("a", order="INV-1", quantity=2), line("a", None, "INV-2", 1)]
    with km.Live(fit(log), store) as live:
        before = view(live)
        live.add_events([line("a", None), line("a", order="INV-1")])
        assert (view(live), len(live.history("ann"))) == (before, 3)
        live.add_events(line("a", order="INV-3", quantity=4))
        assert live.refresh().person("ann").events.ratings.tolist() == [7]


def test_a_deletion_erases_orders_too(live, store):
    live.add_events(line("fargo", order="invoice-123", quantity=2))
    live.delete_user("ann")
    assert not any(b"invoice-123" in path.read_bytes() for path in store.parent.iterdir())
    with closing(sqlite3.connect(store)) as db:
        assert db.execute("SELECT type, quantity FROM events").fetchall() == [(None, None)]
