"""The few rows that decide how a whole table's ratings and times are read.

`data.tables.values` tells the decimal mark, the order of day and month, and the unit of time from
all of a column. Any part of a table that includes these rows is therefore read as the whole is.
"""

import string

import polars as pl

from kgmotif.data.interactions import DETAIL_HEADERS

# More than the reader looks at to tell dates from numbers.
_FIRST_ROWS = 1000
# A column with more holds neither numbers nor times, and its partitions will say so.
_MOST_SHAPES = 10_000


def deciding_rows(*tables: pl.DataFrame) -> pl.DataFrame:
    """Of tables that follow each other. A table's own deciding rows may stand in for it."""
    rows = pl.concat(tables, how="vertical_relaxed")
    places = [pl.Series(dtype=pl.get_index_type())]
    for cells in (rows[role] for role in DETAIL_HEADERS if role in rows.columns):
        places += [cells.is_not_null().arg_true().head(_FIRST_ROWS), _extremes(cells)]
    return rows[pl.concat(places).drop_nulls().unique().sort()]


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
