"""One user's fitted and posted events, as `history` shows them."""

from typing import cast

import polars as pl

from kgmotif.data.event_types import EventType
from kgmotif.data.ids import Ids
from kgmotif.data.orders import NO_ORDER
from kgmotif.io.events.order_ids import order_names
from kgmotif.live.overlap import is_at, matched_rows, plain_type
from kgmotif.schemas import PastEventDict

_TYPE_NAMES = {type_.value: type_.name.lower() for type_ in EventType if type_ != EventType.CHOICE}


def rows_of_files(fitted: pl.DataFrame, posted: pl.DataFrame, are_counts: bool) -> pl.DataFrame:
    """What is left of a user's fitted log without the posted events that went into it."""
    is_posted_matched, is_fitted_matched = matched_rows(posted, fitted, are_counts)
    fitted = fitted.with_row_index().filter(~is_fitted_matched)
    if not (fitted["repeats"] > 1).any():
        return fitted.drop("index")
    is_merged = pl.col("repeats") > 1
    merged = _less_posted(fitted.filter(is_merged), posted.filter(~is_posted_matched), are_counts)
    return pl.concat([fitted.filter(~is_merged), merged]).sort("index").drop("index")


def listed(
    user: str, from_files: pl.DataFrame, posted: pl.DataFrame, are_counts: bool
) -> list[PastEventDict]:
    """The events of both tables, oldest first. Posted ones keep the fields that they came with."""
    rating = pl.col("rating")
    from_files = from_files.with_columns(
        given_rating=rating, quantity=pl.when(are_counts).then(rating)
    )
    events = pl.concat([from_files, posted], how="diagonal").with_columns(plain_type(are_counts))
    order = pl.col("order")
    # A fit keeps an order's code, and not its id.
    order_id = pl.coalesce(
        "order_id", pl.col("order_id").drop_nulls().first().over(order), order_names(order)
    )
    rows = _in_sequence(events, are_counts).select(
        user=pl.lit(user),
        item="item",
        event=pl.col("type").replace_strict(_TYPE_NAMES, default=None, return_dtype=pl.String),
        order=order_id,
        quantity="quantity",
        rating="given_rating",
        timestamp="timestamp",
        id="id",
    )
    return [
        cast(PastEventDict, {name: value for name, value in row.items() if value is not None})
        for row in rows.iter_rows(named=True)
    ]


def _in_sequence(events: pl.DataFrame, are_counts: bool) -> pl.DataFrame:
    """The events by time, with the lines of each order in a sequence that rows have no say in."""
    time = pl.col("timestamp")
    has_no_order = pl.col("order") == NO_ORDER
    is_unrated = pl.col("rating").is_null() | are_counts
    keeps_sequence = has_no_order & ~(is_unrated & time.is_not_null())
    is_in_set = ~has_no_order | ~keeps_sequence.any().over(time)
    item_rank = pl.lit(Ids.sorted(events["item"]).find(events["item"]))
    of_lines = [pl.when(is_in_set).then(key) for key in (item_rank, "type", "rating")]
    keys = [key.alias(str(place)) for place, key in enumerate(of_lines)]
    return events.sort(time, "order", *keys, maintain_order=True)


def _less_posted(merged: pl.DataFrame, posted: pl.DataFrame, are_counts: bool) -> pl.DataFrame:
    """`rows_of_files` for rows that stand for several events, as in a model of version 1."""
    time = pl.col("timestamp")
    rating = pl.col("rating")
    by_item = posted.group_by("item").agg(
        n_posted=time.n_unique(),
        last_time=time.max(),
        total=rating.sum(),
        last_rating=rating.drop_nulls().last(),
    )
    ends_posted = is_at(pl.col("last_time")).fill_null(False)
    if are_counts:
        rating_left = rating - pl.col("total").fill_null(0)
    else:
        rating_left = pl.when(~ends_posted | rating.ne_missing(pl.col("last_rating"))).then(rating)
    rows = merged.join(by_item, on="item", how="left", maintain_order="left")
    rows = rows.filter(pl.col("repeats") > pl.col("n_posted").fill_null(0))
    return rows.with_columns(rating_left, pl.when(~ends_posted).then(time))[merged.columns]
