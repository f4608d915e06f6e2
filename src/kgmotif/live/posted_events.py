"""Posted events as a table, and which of them a dataset already has from its own files."""

import polars as pl

from kgmotif.live.store import StoredEvent

EVENT_COLUMNS = ["user", "item", "rating", "timestamp"]
SAME_MOMENT = 2e-6
"""Seconds by which two times may differ. A posted time is kept to the microsecond."""

_PAIR = ["user", "item"]
_SCHEMA = pl.Schema(
    {
        "number": pl.Int64,
        "user": pl.String,
        "item": pl.String,
        "rating": pl.Float64,
        "timestamp": pl.Float64,
        "id": pl.String,
    }
)


def event_table(rows: list[StoredEvent]) -> pl.DataFrame:
    """The store's rows as a table."""
    return pl.DataFrame(rows, _SCHEMA, orient="row")


def is_at(moment: pl.Expr) -> pl.Expr:
    """Whether a row's timestamp is this moment."""
    return (pl.col("timestamp") - moment).abs() <= SAME_MOMENT


def are_in_files(posted: pl.DataFrame, fitted: pl.DataFrame, are_counts: bool) -> pl.Series:
    """Which posted events came into a dataset through its files, and not through the store.

    An app may post an event and also write it to the log that it fits on. Then the last fitted
    event of that user and item has a posted twin, which stands for it and for its repeats.

    Args:
        posted: A table of `event_table`.
        fitted: The dataset's last event of each user and item, with its number of `repeats`.
        are_counts: Whether ratings are counts, of which a fitted row holds the sum.
    """
    time = pl.col("timestamp")
    fitted_time = pl.col("timestamp_fitted")
    rating = pl.col("rating")
    fitted_rating = pl.col("rating_fitted")
    agrees = rating <= fitted_rating if are_counts else rating == fitted_rating
    is_twin = is_at(fitted_time) & (rating.is_null() | agrees)
    earlier_time = pl.when(time <= fitted_time + SAME_MOMENT).then(time)
    is_among_repeats = earlier_time.rank("ordinal", descending=True) <= pl.col("repeats")
    is_in_files = (is_twin.any() & is_among_repeats).over(_PAIR).fill_null(False)
    both = posted.join(fitted, on=_PAIR, how="left", suffix="_fitted", maintain_order="left")
    return both.select(is_in_files).to_series()
