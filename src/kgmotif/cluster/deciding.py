"""The few rows that decide how a whole table's ratings and times are read.

`data.tables.values` tells the decimal mark, the order of day and month, and the unit of time from
all of a column. Any part of a table that includes these rows is therefore read as the whole is.
What depends on how often a cell occurs is told once, from tallies.
"""

import string
from collections import defaultdict
from pathlib import Path

import polars as pl

from kgmotif.data.ratings import Levels, RatingMeaning
from kgmotif.io.events.columns import DETAIL_HEADERS
from kgmotif.io.events.meanings import IdMeaning, Meanings, meaning_of_ratings
from kgmotif.io.tables.float_ids import exact_ids
from kgmotif.io.tables.stacking import stacked_rows
from kgmotif.io.tables.table import LINE, Table
from kgmotif.io.tables.values import date_ends, numbers

# More than the reader looks at to tell dates from numbers.
_FIRST_ROWS = 1000
# A column with more holds neither numbers nor times, and its partitions will say so.
_MOST_SHAPES = 10_000
_ROWS = "rows"


def deciding_rows(*tables: pl.DataFrame) -> pl.DataFrame:
    """Of tables that follow each other. A table's own deciding rows may stand in for it."""
    rows = pl.concat(tables, how="vertical_relaxed")
    places = [pl.Series(dtype=pl.get_index_type())]
    for cells in (rows[role] for role in DETAIL_HEADERS if role in rows.columns):
        places += [cells.is_not_null().arg_true().head(_FIRST_ROWS), _extremes(cells)]
        places += _of_short_dates(cells)
    return rows[pl.concat(places).drop_nulls().unique().sort()]


def meanings_of(outline: Table, spills: list[Path]) -> Meanings:
    """Of the rows of these Parquet files, which need not fit in memory. `outline` has no rows."""
    by_schema = defaultdict(list)
    for path in spills:
        by_schema[str(pl.read_parquet_schema(path))].append(path)
    scans = [pl.scan_parquet(paths, glob=False) for paths in by_schema.values()]
    rating = RatingMeaning()
    if "rating" in outline.headers:
        cells = _tallied(outline, scans, "rating")
        tally = cells.rows.select(_ROWS, value=numbers(cells, "rating")).drop_nulls()
        levels = tally.group_by("value").sum().sort("value")
        rating = meaning_of_ratings(outline, Levels(*(column.to_numpy() for column in levels)))
    user, item = (_of_ids(_tallied(outline, scans, role), role) for role in ("user", "item"))
    return Meanings(user, item, rating)


def _tallied(outline: Table, scans: list[pl.LazyFrame], role: str) -> Table:
    """A column's distinct cells, each with its first line and its number of rows."""
    tallies = [
        scan.group_by(role).agg(pl.min(LINE), pl.len().cast(pl.Int64).alias(_ROWS))
        for scan in scans
        if role in scan.collect_schema()
    ]
    return outline.with_rows(stacked_rows(pl.collect_all(tallies, engine="streaming")).sort(LINE))


def _of_ids(cells: Table, role: str) -> IdMeaning:
    tally = cells.rows.select(_ROWS, cell=exact_ids(cells, role))
    return IdMeaning.of(cells, role, tally.group_by("cell").sum())


def _of_short_dates(cells: pl.Series) -> list[pl.Series]:
    """The first place of each number that starts or ends a date such as 23/12/28."""
    if cells.dtype != pl.String:
        return []
    are_short = date_ends(cells.drop_nulls().head(_FIRST_ROWS))["last"].count() > 0
    return [end.arg_unique() for end in date_ends(cells)] if are_short else []


def _extremes(cells: pl.Series) -> pl.Series:
    """The places of the least and the greatest value of each shape, such as 00/00/0000."""
    if cells.dtype.is_numeric():
        return pl.Series([cells.arg_min(), cells.arg_max()], dtype=pl.get_index_type())
    if cells.dtype not in (pl.String, pl.Binary):
        return pl.Series(dtype=pl.get_index_type())
    cell, place = pl.col("cell"), pl.col("index")
    # As in 01/13/2020, the second number may be the one that is too large for a month.
    from_second_number = cell.str.strip_chars_start(string.digits)
    ends = cell.arg_min(), cell.arg_max(), from_second_number.arg_max()
    return (
        pl.DataFrame({"cell": cells.cast(pl.String, strict=False)})
        .with_row_index()
        .group_by(shape=cell.str.replace_many(list(string.digits), ["0"]), maintain_order=True)
        .agg(place.get(end).alias(str(number)) for number, end in enumerate(ends))
        .head(_MOST_SHAPES)
        .unpivot(index="shape")["value"]
    )
