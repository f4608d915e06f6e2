"""Decides once how all the events are read, so that every worker reads its share in that way.

The decisions are the local reader's own. This only shows it the whole input in bounded memory:
ids and ratings as tallies of distinct cells, and times a spill at a time.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from kgmotif.data.ratings import Levels, RatingMeaning
from kgmotif.io.events.meanings import IdMeaning, Meanings, meaning_of_ratings
from kgmotif.io.events.order_ids import order_meaning
from kgmotif.io.events.type_column import type_meaning
from kgmotif.io.tables.float_ids import exact_ids
from kgmotif.io.tables.stacking import stacked_rows
from kgmotif.io.tables.table import LINE, Table
from kgmotif.io.tables.times import TimeFormat, time_format
from kgmotif.io.tables.values import WrittenColumn, decimal_mark

_ROWS = "rows"


def meanings_of(outline: Table, spills: list[Path]) -> Meanings:
    """How to read the rows of these Parquet files. `outline` is their table without its rows."""
    by_schema = defaultdict(list)
    for path in spills:
        by_schema[str(pl.read_parquet_schema(path))].append(path)
    scans = [pl.scan_parquet(paths, glob=False) for paths in by_schema.values()]
    mark = "."
    rating = RatingMeaning()
    if "rating" in outline.headers:
        cells = WrittenColumn(_tallied(outline, scans, "rating"), "rating")
        mark = decimal_mark([cells])
        rating = meaning_of_ratings(outline, _levels(cells, mark))
    times = TimeFormat()
    if "timestamp" in outline.headers:
        no_rows = [scan.clear().collect() for scan in scans]
        times = time_format(_SpilledTimes(outline, spills, no_rows))
    user = _id_meaning(_tallied(outline, scans, "user"), "user")
    item = _id_meaning(_tallied(outline, scans, "item"), "item")
    text = pl.concat([_as_text(scan, outline) for scan in scans], how="diagonal")
    order = order_meaning(outline, text)
    return Meanings(user, item, rating, mark, times, order, type_meaning(outline, text))


def _as_text(scan: pl.LazyFrame, outline: Table) -> pl.LazyFrame:
    return scan.select(pl.selectors.by_name(outline.headers, require_all=False).cast(pl.String))


@dataclass(frozen=True)
class _SpilledTimes:
    """The column of times, in parts that are read anew on each pass.

    Attributes:
        no_rows: An empty frame of each schema, which gives every part the whole column's type.
    """

    outline: Table
    spills: list[Path]
    no_rows: list[pl.DataFrame]

    def __iter__(self) -> Iterator[WrittenColumn]:
        columns = pl.selectors.by_name(LINE, "timestamp", require_all=False)
        for path in self.spills:
            own = pl.scan_parquet(path, glob=False).select(columns).collect()
            rows = stacked_rows([own, *(frame.select(columns) for frame in self.no_rows)])
            yield WrittenColumn(self.outline.with_rows(rows), "timestamp")


def _tallied(outline: Table, scans: list[pl.LazyFrame], role: str) -> Table:
    """A column's distinct cells, each with its first line and its number of rows."""
    tallies = [
        scan.group_by(role).agg(pl.min(LINE), pl.len().cast(pl.Int64).alias(_ROWS))
        for scan in scans
        if role in scan.collect_schema()
    ]
    return outline.with_rows(stacked_rows(pl.collect_all(tallies, engine="streaming")).sort(LINE))


def _levels(cells: WrittenColumn, mark: str) -> Levels:
    tally = cells.table.rows.select(_ROWS, value=cells.numbers(mark)).drop_nulls()
    tally = tally.group_by("value").sum().sort("value")
    return Levels(tally["value"].to_numpy(), tally[_ROWS].to_numpy())


def _id_meaning(cells: Table, role: str) -> IdMeaning:
    tally = cells.rows.select(_ROWS, cell=exact_ids(cells, role))
    return IdMeaning.of(cells, role, tally.group_by("cell").sum())
