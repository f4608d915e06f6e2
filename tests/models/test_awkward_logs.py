"""No log that can be read makes `taste` fail, warn, or give a score that is no number."""

import polars as pl
import pytest

import kgmotif as km
from tests.models.helpers import assert_reasons_add_up
from tests.models.shops import CATALOGUE, DAY, START, at, busy_shop, fitted, history_of

pytestmark = pytest.mark.filterwarnings("error")

TIME = pl.col("timestamp")
EVEN_USER = pl.col("user").str.contains("[02468]$")


def all_of_type(kind):
    return lambda log: log.with_columns(event=pl.lit(kind))


def with_times(times):
    return lambda log: log.with_columns(timestamp=times)


def with_returns(log, is_returned=True):
    purchases = log.filter(event="purchase")
    returns = purchases.filter(is_returned).with_columns(TIME + 60, event=pl.lit("return"))
    return pl.concat([purchases, returns])


LOGS = {
    "one event": lambda log: log.head(1),
    "one user": lambda log: log.filter(user="u1"),
    "one item": lambda log: log.filter(item="i1"),
    "one order each": lambda log: log.filter(pl.col("order") == pl.first("order").over("user")),
    "only views": all_of_type("view"),
    "only carts": all_of_type("cart"),
    "one choice among dislikes": lambda log: pl.concat(
        [all_of_type("dislike")(log), log.head(1).with_columns(timestamp=pl.lit(at(300), int))]
    ),
    "all but one user returned all": lambda log: with_returns(log, pl.col("user") != "u1"),
    "one day": with_times(START + TIME % DAY),
    "one timestamp": with_times(START),
    "two timestamps": with_times(START + (at(100) < TIME) * DAY),
    "one timestamp and a stray": with_times(START + (pl.row_index() == 0).cast(int) * DAY * 999),
    "places for times": with_times(TIME.rank("dense").over("user")),
    "no times": lambda log: log.drop("timestamp"),
    "a third without dates": with_times(pl.when(pl.row_index() % 3 > 0).then(TIME)),
    "a third with dates": with_times(pl.when(pl.row_index() % 3 == 0).then(TIME)),
    "users without dates": with_times(pl.when(EVEN_USER | (pl.col("user") == "u1")).then(TIME)),
    "quantities": lambda log: log.with_columns(quantity=pl.row_index().cast(int) % 5 - 1),
}


def assert_answers(model, items=("i1", "i41")):
    items = [item for item in items if item in model.data.items.text]
    people = [{"user": model.users[:2]}, {"history": []}, {"history": items}]
    people.append({"history": history_of((1, 50, "purchase"), (1, 900, "purchase"))})
    rows = []
    for whom in people:
        for occasion in ({}, {"horizon": "next"}, {"horizon": "later"}, {"cart": items[-1:]}):
            rows += model.recommendations(**whom, k=3, seen="allow", **occasion)
        rows += model.recommendations(**whom, k=3, seen="only")
    assert len(rows) > 10
    assert_reasons_add_up(rows)


@pytest.mark.parametrize("name", LOGS)
def test_an_awkward_log(name):
    assert_answers(fitted(LOGS[name](busy_shop().head(400)), epochs=2))


@pytest.mark.parametrize(
    "options",
    [
        {"items": None},
        {"items": CATALOGUE.with_columns(brand=pl.col("item") + " brand")},
        {"items": CATALOGUE.with_columns(brand=pl.lit("the only brand"))},
        {"max_facts": 0},
        {"event_weights": {"view": 0, "like": 0, "purchase": 0}},
    ],
    ids=["no graph", "no shared fact", "one fact of all", "no match", "no weights"],
)
def test_an_awkward_graph_or_setting(options):
    assert_answers(fitted(busy_shop().head(400), epochs=2, **options))


@pytest.mark.parametrize("change", [all_of_type("dislike"), with_returns])
def test_a_log_with_no_choice_left_is_refused(change):
    with pytest.raises(km.InputError, match=r"dislike|return"):
        fitted(change(busy_shop().head(400)))


def test_items_that_are_newer_than_the_fit(tmp_path):
    with km.Live(fitted(busy_shop().head(400), epochs=2), tmp_path / "store") as live:
        live.add_items([{"item": "new", "facts": {"brand": "brand 1"}}, {"item": "bare"}])
        live.publish_items()
        events = [("u0", "new", 150), ("u0", "new", 201), ("u1", "bare", 20), ("u1", "i2", 30)]
        live.add_events([{"user": u, "item": i, "timestamp": at(day)} for u, i, day in events])
        for occasion in ({"horizon": "next"}, {"horizon": "later"}, {"cart": ["bare"]}):
            rows = live.recommendations(["u0", "u1", "u2"], k=99, seen="allow", **occasion)
            assert sum(row["item"] == "new" for row in rows) == 3
            assert_reasons_add_up(rows)
