"""The true values of a column of numbers or dates, whose facts say only their ranges."""

from contextlib import suppress

import polars as pl

from kgmotif.errors import InputError
from kgmotif.io.descriptions.cells import COUNTED_TIME, DATE, YEAR, amounts, iso_days
from kgmotif.io.descriptions.sections import PropertySection
from kgmotif.io.quantities import plain_unit
from kgmotif.io.tables import times
from kgmotif.io.tables.table import Table
from kgmotif.io.triples.dates import Calendar
from kgmotif.io.triples.statements import Statements
from kgmotif.text import snake_case

_ISO_DATE = r"^(\d{4}-\d\d-\d\d|\d{4}[-/](0\d|1[0-2])$)"
_MONTH_AND_YEAR = rf"^(\pL+)[ .-]+({YEAR})$"


def measures_of(table: Table, section: PropertySection, owner: str) -> pl.DataFrame:
    """The `measures` of `Statements`, from the rows that state a property."""
    if section.kind in ("node", "item", "flag") or table.rows.is_empty():
        return Statements().measures
    if section.kind == "number":
        lows = amounts(table, section)
        highs = lows
    else:
        dates = _iso_dates(table, section)
        table = table.filter(dates.is_not_null())
        if table.rows.is_empty():
            return Statements().measures
        dates = dates.drop_nulls()
        calendar = Calendar.of(dates, pl.repeat("date", len(dates), eager=True))
        lows = calendar.days
        highs = calendar.last_days
    name = table.ids(section.name_column) if section.name_column else pl.lit(section.predicate)
    # A property `decade` from a column `year` also answers to `year<1995`.
    header = snake_case(section.column) if section.kind in ("year", "decade") else None
    measures = table.rows.select(
        term=owner,
        property=name,
        header=pl.lit(header, pl.String),
        scale=pl.lit("number" if section.kind == "number" else "date"),
        unit=pl.lit(plain_unit(section.unit.replace("{}", ""))),
        low=pl.Series(lows),
        high=pl.Series(highs),
    )
    return measures.drop_nans("low")


def _iso_dates(table: Table, section: PropertySection) -> pl.Series:
    """Each cell's day, or else its month or year, whichever it tells for certain."""
    written = table.text(section.column)
    if section.kind == "date" and written.str.contains(COUNTED_TIME).all():
        return iso_days(table, section.column)
    dates = written.str.extract(_ISO_DATE).str.replace("/", "-")
    is_other = (dates.is_null() & written.str.contains(DATE)).fill_null(False)
    # Where 03/04/2020 can be read in two ways, only its year is known.
    with suppress(InputError):
        if is_other.any():
            whole = written.str.replace(_MONTH_AND_YEAR, "1 $1 $2").alias(section.column)
            dated = table.with_rows(table.rows.with_columns(whole)).filter(is_other)
            days = iso_days(dated, section.column)
            lacks_day = written.filter(is_other).str.contains(_MONTH_AND_YEAR)
            others = days.str.head(len("2020-04")).zip_with(lacks_day, days)
            dates = dates.scatter(is_other.arg_true(), others)
    return dates.fill_null(times.years(table, section.column).cast(pl.String))
