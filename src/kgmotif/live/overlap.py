"""Finds the events that are both in a store and in a dataset's log, so that each counts once.

An app may post an event and also write it to the log that it fits on. Both tables have the
`LOG_COLUMNS`, with users and items spelt alike.
"""

import numpy as np
import polars as pl

from kgmotif.arrays import Bool, Float64
from kgmotif.data.event_types import EventType
from kgmotif.data.orders import NO_ORDER

SAME_MOMENT = 2e-6
"""Seconds by which two times may differ. A posted time is kept to the microsecond."""

_PAIR = ["user", "item"]
_ALWAYS_ALIKE = [*_PAIR, "timestamp", "type"]
# The closest matches are made first, so that a looser one cannot take their row.
_ALSO_ALIKE: tuple[list[str], ...] = (["rating", "order"], ["rating"], ["order"], [])


def are_in_files(posted: pl.DataFrame, fitted: pl.DataFrame, are_counts: bool) -> Bool:
    """Which posted events came into a dataset through its files, and not through the store."""
    is_matched, _ = matched_rows(posted, fitted, are_counts)
    if (fitted["repeats"] > 1).any():
        merged = fitted.filter(pl.col("repeats") > 1).unique(_PAIR, keep="last")
        is_matched[~is_matched] = _are_among_repeats(posted.filter(~is_matched), merged, are_counts)
    return is_matched


def matched_rows(posted: pl.DataFrame, fitted: pl.DataFrame, are_counts: bool) -> tuple[Bool, Bool]:
    """For each row of each table, whether the other has the same event. A row is matched once.

    The same event has the same user, item, time and type. It has the same rating if the posted one
    has any, and the same order if both have one.
    """
    is_posted_matched = np.zeros(len(posted), np.bool_)
    is_fitted_matched = np.zeros(len(fitted), np.bool_)
    may_match = may_be_posted(fitted["timestamp"].to_numpy(), posted)
    if not may_match.any():
        return is_posted_matched, is_fitted_matched
    fitted = _comparable(fitted, are_counts).filter(may_match, pl.col("repeats") == 1)
    posted = _at_fitted_times(_comparable(posted, are_counts), fitted)
    for also in _ALSO_ALIKE:
        posted = posted.join(fitted, on=_ALWAYS_ALIKE, how="semi", maintain_order="left")
        if posted.is_empty():
            break
        fitted = fitted.join(posted, on=_ALWAYS_ALIKE, how="semi", maintain_order="left")
        pairs = _paired(posted, fitted, [*_ALWAYS_ALIKE, *also])
        is_posted_matched[pairs["row"].to_numpy()] = True
        is_fitted_matched[pairs["row_fitted"].to_numpy()] = True
        posted = posted.filter(~is_posted_matched[posted["row"].to_numpy()])
        fitted = fitted.filter(~is_fitted_matched[fitted["row"].to_numpy()])
    return is_posted_matched, is_fitted_matched


def may_be_posted(times: Float64, posted: pl.DataFrame) -> Bool:
    """Which of some fitted events are late enough to be among the posted ones. Most often none."""
    earliest = posted["timestamp"].to_numpy().min(initial=np.inf)
    return np.asarray(times >= earliest - SAME_MOMENT)


def plain_type(are_counts: bool) -> pl.Expr:
    """A log's column `type`, in which a negative count has the type that says what it undoes."""
    type_ = pl.col("type")
    is_of_cart = type_.is_in([EventType.CART, EventType.WISH, EventType.REMOVAL])
    undoing = pl.when(is_of_cart).then(EventType.REMOVAL.value).otherwise(EventType.RETURN.value)
    is_negative = (pl.col("rating") < 0) & are_counts
    return pl.when(is_negative).then(undoing).otherwise(type_).cast(pl.Int8).alias("type")


def is_at(moment: pl.Expr) -> pl.Expr:
    """Whether a row's timestamp is this moment."""
    return (pl.col("timestamp") - moment).abs() <= SAME_MOMENT


def _comparable(events: pl.DataFrame, are_counts: bool) -> pl.DataFrame:
    """The events with their row numbers, and with one way to write a purchase and a return."""
    type_ = plain_type(are_counts).replace(EventType.PURCHASE.value, EventType.CHOICE.value)
    rating = pl.col("rating").abs() if are_counts else pl.col("rating")
    return events.select(*_PAIR, "timestamp", "repeats", "order", type_, rating).with_row_index(
        "row"
    )


def _at_fitted_times(posted: pl.DataFrame, fitted: pl.DataFrame) -> pl.DataFrame:
    """The posted events that share a moment with a fitted one of their pair, at its exact time."""
    times = fitted.select(*_PAIR, "timestamp", fitted_time="timestamp").sort("timestamp")
    near = posted.sort("timestamp", maintain_order=True).join_asof(
        times,
        on="timestamp",
        by=_PAIR,
        strategy="nearest",
        tolerance=SAME_MOMENT,
        check_sortedness=False,
    )
    return near.drop_nulls("fitted_time").with_columns(timestamp="fitted_time")


def _paired(posted: pl.DataFrame, fitted: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    """The nth row with some keys in one table beside the nth in the other, where they agree."""
    nth = pl.int_range(pl.len()).over(keys).alias("nth")
    pairs = posted.with_columns(nth).join(
        fitted.with_columns(nth),
        on=[*keys, "nth"],
        suffix="_fitted",
        nulls_equal=True,
        coalesce=False,
    )
    rating = pl.col("rating")
    order = pl.col("order")
    fitted_order = pl.col("order_fitted")
    return pairs.filter(
        rating.is_null() | (rating == pl.col("rating_fitted")),
        (order == fitted_order) | (order == NO_ORDER) | (fitted_order == NO_ORDER),
    )


def _are_among_repeats(posted: pl.DataFrame, merged: pl.DataFrame, are_counts: bool) -> Bool:
    """Which posted events went into a row that stands for several, as in a model of version 1.

    Such a row is its pair's last event. If that was posted too, so are its repeats taken to be.
    """
    time = pl.col("timestamp")
    fitted_time = pl.col("timestamp_fitted")
    rating = pl.col("rating")
    fitted_rating = pl.col("rating_fitted")
    agrees = rating <= fitted_rating if are_counts else rating == fitted_rating
    is_twin = is_at(fitted_time) & (rating.is_null() | agrees)
    earlier_time = pl.when(time <= fitted_time + SAME_MOMENT).then(time)
    is_among_repeats = earlier_time.rank("ordinal", descending=True) <= pl.col("repeats_fitted")
    is_in_files = (is_twin.any() & is_among_repeats).over(_PAIR).fill_null(False)
    both = posted.join(merged, on=_PAIR, how="left", suffix="_fitted", maintain_order="left")
    return both.select(is_in_files).to_series().to_numpy()
