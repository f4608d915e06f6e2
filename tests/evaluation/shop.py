"""Logs with types and orders, for the tests of splits."""

import numpy as np
import polars as pl

import kgmotif as km
from kgmotif.data.event_types import EventType
from kgmotif.data.ratings import RatingMeaning

DAY = 86_400
NEW_YEAR = 1_704_067_200  # 2024-01-01
SCHEMA = {
    "user": pl.String,
    "item": pl.String,
    "day": pl.Float64,
    "type": pl.Int8,
    "order": pl.Int32,
}


def logged(rows):
    """A dataset of rows like `SCHEMA`, with days counted from New Year."""
    frame = pl.DataFrame([(*row[:3], int(row[3]), row[4]) for row in rows], SCHEMA, orient="row")
    frame = frame.with_columns(
        rating=pl.lit(None, pl.Float64), timestamp=NEW_YEAR + DAY * pl.col("day")
    )
    events = km.Interactions.of_frame(frame.drop("day"), RatingMeaning(False))
    return km.Dataset.read(interactions=events)


def simulated_orders(n_users=60, n_days=200, n_orders=600):
    """Rows for `logged`: random orders of three items, the last of them on the last day."""
    random = np.random.default_rng(0)
    days = np.linspace(0.25, n_days - 0.25, n_orders)
    users = random.integers(n_users, size=n_orders)
    return [
        (f"u{user}", f"i{item}", day, EventType.PURCHASE, order)
        for order, (user, day) in enumerate(zip(users, days, strict=True), 1)
        for item in random.choice(50, 3, replace=False)
    ]


def simulated_shop():
    return logged(simulated_orders())
