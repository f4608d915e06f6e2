"""Posted events as a table, and as rows of a dataset's log."""

import numpy as np
import polars as pl

from kgmotif.data.interactions import Interactions
from kgmotif.data.orders import NO_ORDER
from kgmotif.io.events.order_ids import order_code
from kgmotif.live.store import Store, StoredEvent

LOG_COLUMNS = ["user", "item", "rating", "timestamp", "repeats", "type", "order"]

_SCHEMA = pl.Schema(
    {
        "number": pl.Int64,
        "user": pl.String,
        "item": pl.String,
        "given_rating": pl.Float64,
        "timestamp": pl.Float64,
        "id": pl.String,
        "type": pl.Int8,
        "order_id": pl.String,
        "quantity": pl.Float64,
    }
)


def posted_table(rows: list[StoredEvent], events: Interactions) -> pl.DataFrame:
    """The store's rows, and the `LOG_COLUMNS` that they would have among these events.

    A quantity is the rating where ratings are counts. Elsewhere only its sign matters, which the
    event's type already tells.
    """
    # For the few rows of a request, this takes a third of the time of a table made by rows.
    by_column = list(zip(*rows, strict=True)) or [()] * len(_SCHEMA)
    posted = {
        name: pl.Series(name, values, dtype)
        for (name, dtype), values in zip(_SCHEMA.items(), by_column, strict=True)
    }
    ratings = posted["given_rating"].to_numpy()
    if events.are_counts:
        quantities = posted["quantity"].to_numpy()
        ratings = np.where(np.isnan(quantities) | (quantities == 0), ratings, quantities)
    # And this takes a small part of the time of `order_codes`.
    orders = posted["order_id"].to_list()
    codes = {order: NO_ORDER if order is None else order_code(order) for order in set(orders)}
    columns = [
        pl.Series("rating", events.as_ratings(ratings), nan_to_null=True),
        pl.Series("repeats", np.ones(len(rows), np.int32)),
        pl.Series("order", [codes[order] for order in orders], pl.Int32),
    ]
    return pl.DataFrame([*posted.values(), *columns])


def all_posted(
    store: Store, events: Interactions, after: int = 0, until: float = np.inf
) -> pl.DataFrame:
    """The `posted_table` of what `Store.all_events` gives."""
    parts = [posted_table(rows, events) for rows in store.all_events(after, until)]
    return pl.concat([posted_table([], events), *parts], rechunk=True)


def indexed_log(events: Interactions) -> pl.DataFrame:
    """The `LOG_COLUMNS` of some histories, with their places as `user` and indices as `item`."""
    log = events.log
    columns = {
        "user": log.histories.row_indices,
        "item": log.histories.values,
        "rating": log.ratings,
        "timestamp": log.timestamps,
        "repeats": log.repeats,
        "type": log.types,
        "order": log.orders,
    }
    return pl.DataFrame(columns, nan_to_null=True)
