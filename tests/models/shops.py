"""Small simulated order logs, for the tests of `taste`."""

from functools import cache

import numpy as np
import polars as pl

import kgmotif as km

DAY = 86_400
START = 1_704_067_200  # 2024-01-01
N_USERS = 80
QUICK = {"epochs": 3, "width": 8}
CATALOGUE = pl.DataFrame(
    {
        "item": [f"i{item}" for item in range(42)],
        "brand": [f"brand {item % 7}" for item in range(42)],
    }
)
"""No log has its last two items."""


def at(day):
    """The timestamp of a day of the simulated shops."""
    return START + round(day * DAY)


def log_of(rows):
    """Rows of a user, an item, a day and a type. A user's rows of one time are an order."""
    named = [(f"u{user}", f"i{item}", at(day), kind) for user, item, day, kind in rows]
    table = pl.DataFrame(named, ["user", "item", "timestamp", "event"], orient="row")
    return table.with_columns(order=pl.format("{}-{}", "user", "timestamp"))


def history_of(*events):
    """A visitor's history, from an item, a day and a type for each event."""
    return log_of([(0, *event) for event in events]).drop("user")


@cache
def busy_shop():
    """200 days of orders of a few items, with repeats, views, likes and dislikes."""
    random = np.random.default_rng(0)
    rows = []
    for user in range(N_USERS):
        odds = (1 + 5 * (np.arange(40) % 7 == user % 7)) / (np.arange(40) + 3)
        odds /= odds.sum()
        for day in random.uniform(0, 200, 6):
            basket = random.choice(40, random.integers(2, 5), replace=False, p=odds)
            rows += [(user, item, day, "purchase") for item in basket]
            rows.append((user, random.choice(40, p=odds), day - 0.01, "view"))
        rows.append((user, basket[0], day + 3, "like" if user % 4 else "dislike"))
    return log_of(rows)


def fitted(log, items=CATALOGUE, users=None, **settings):
    """A small `taste`, fitted on a table of events."""
    data = km.Dataset.read(interactions=log, items=items, users=users)
    return km.Taste(**QUICK | settings).fit(data)


def scores(model, user=None, **options):
    """The score of every item, by its id."""
    table = model.score_items(user, model.data.items.text, **options)
    return dict(table.select("item", "score").rows())
