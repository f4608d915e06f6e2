"""Dates and times, as people write them.

As with numbers, `time_format` decides from all of a column, and `TimeFormat.seconds` reads any part
of it by that decision.
"""

import logging
from collections.abc import Iterable
from typing import NamedTuple

import polars as pl

from kgmotif.errors import InputError
from kgmotif.io.tables.table import LINE, Table
from kgmotif.io.tables.values import WrittenColumn, decimal_mark, without_missing
from kgmotif.sources import setting

_ISO_DATE = "%Y-%m-%d"
_DATES = (
    *(_ISO_DATE, "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d %B %Y", "%B %d, %Y", "%d-%b-%Y"),
    *("%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y"),
)
_SHORT_DATE = r"^(?<first>\d\d?)[-./]\w{1,3}[-./](?<last>\d\d?)(?:\b|T)"
_YEAR_LAST = ("%d.%m.%y", "%d-%b-%y", "%d/%m/%y", "%m/%d/%y", "%d-%m-%y", "%m-%d-%y")
_YEAR_FIRST = ("%y/%m/%d", "%y-%m-%d", "%y.%m.%d", "%y-%b-%d")
# So many values at the end of a date are the days of a month, rather than years.
_MANY_DAYS = 15
_DAYS_OF_A_MONTH = 28
_PARTS_OF_A_DATE = {"d": "day", "m": "month", "b": "month", "y": "year"}
_COMPACT_DATE = r"^(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d"
_COMPACT_TIMES = {
    f"{_COMPACT_DATE}$": ("%Y%m%d",),
    rf"{_COMPACT_DATE}\d{{6}}$": ("%Y%m%d%H%M%S",),
    r"^[0-3]\d[0-3]\d(19|20)\d\d$": ("%d%m%Y", "%m%d%Y"),
}
_LAST_YEAR = r"^.*\b([12]\d{3})\b"
_AS_SECONDS = "%s"
_SAMPLE_ROWS = 200
_CLOCKS = (
    "",
    " %H:%M:%S%.f",
    " %H:%M",
    " %H:%M:%S%.f%#z",
    " %H:%M%#z",
    " %I:%M:%S %p",
    " %I:%M %p",
)
# As seconds this is the year 5138; as milliseconds it is 1973.
_LARGEST_SECONDS = 1e11
# Spreadsheets count days from 30 December 1899. These are the years 1927 to 2064.
_FIRST_SPREADSHEET_DAY = 10_000
_LAST_SPREADSHEET_DAY = 60_000
_SPREADSHEET_1970 = 25_569

log = logging.getLogger(__name__)


def seconds(table: Table, column: str) -> pl.Series:
    """A column of times as seconds since 1970. A time with no zone is taken as UTC."""
    whole = WrittenColumn(table, column)
    return time_format([whole]).seconds(whole)


def years(table: Table, column: str) -> pl.Series:
    """The four-digit year in each value, which may be a year, a date or "Fargo (1996)"."""
    text = without_missing(table.text(column))
    distinct = text.unique()
    found = text.replace_strict(distinct, distinct.str.extract(_LAST_YEAR).cast(pl.Int32))
    table.reject(text.is_not_null() & found.is_null(), column, "holds no year", "Use four digits.")
    return found


class TimeFormat(NamedTuple):
    """How a column of times is written.

    Attributes:
        date: The format of its dates, such as "%d/%m/%Y". None if it holds numbers.
        decimal_mark: That of its numbers.
        are_days: Whether the numbers are a spreadsheet's days. Otherwise they count from 1970.
        n_thousandths: Their unit: 0 for seconds, 1 for milliseconds, 2 for microseconds and so on.
    """

    date: str | None = None
    decimal_mark: str = "."
    are_days: bool = False
    n_thousandths: int = 0

    def seconds(self, part: WrittenColumn) -> pl.Series:
        """The cells as seconds since 1970. One that is written otherwise is an error."""
        cells = part.table.rows[part.name]
        if cells.dtype in (pl.Date, pl.Datetime):
            return cells.dt.epoch("us") / 1e6
        if self.date:
            return _dates_as_seconds(part, self.date)
        values = part.numbers(self.decimal_mark)
        if self.are_days:
            return ((values - _SPREADSHEET_1970) * 86_400).round(3)
        for _ in range(self.n_thousandths):
            as_seconds = values.is_between(_LARGEST_SECONDS / 1000, _LARGEST_SECONDS / 30)
            part.reject(as_seconds, "is in a larger unit than other rows", "Use one unit.")
            values = values / 1000
        return values


def time_format(parts: Iterable[WrittenColumn]) -> TimeFormat:
    """The format of a column of times. Its parts may be gone through several times.

    Raises:
        InputError: A date such as 03/04/2020 could be read in two ways.
    """
    first = next(iter(parts))
    table = first.table
    if table.rows[first.name].dtype in (pl.Date, pl.Datetime):
        return TimeFormat()
    if table.layout.date_format == _AS_SECONDS:
        return _format_of_numbers(parts, may_be_days=False)
    rows = pl.concat(_first_rows(part.table.rows, part.name) for part in parts)
    sample = _text(WrittenColumn(table.with_rows(_first_rows(rows, first.name)), first.name))
    dates = _possible_dates(sample.drop_nulls(), parts, table.layout.date_format)
    if dates:
        # A format that fits none of the first rows is not worth a pass over millions.
        fitting = [date for date in dates if _read_as(sample, date).count()]
        return TimeFormat(date=_likeliest_date(parts, fitting or dates[:1]))
    found = _format_of_numbers(parts, may_be_days=table.rows[first.name].dtype == pl.String)
    if found.are_days:
        log.info(
            f"{table.origin}: {first.name} is read as a spreadsheet's day numbers. "
            f"For seconds, give {setting('date_format', _AS_SECONDS)}."
        )
    return found


def _first_rows(rows: pl.DataFrame, column: str) -> pl.DataFrame:
    filled = rows.select(LINE, column).drop_nulls()
    if filled[LINE].is_sorted():
        return filled.head(_SAMPLE_ROWS)
    return filled.bottom_k(_SAMPLE_ROWS, by=LINE)


def _text(part: WrittenColumn) -> pl.Series:
    return without_missing(part.table.text(part.name))


def _format_of_numbers(parts: Iterable[WrittenColumn], may_be_days: bool) -> TimeFormat:
    mark = decimal_mark(parts)
    extremes = []
    for part in parts:
        values = part.numbers(mark)
        extremes += [values.min(), values.max()]
    ends = pl.Series(extremes, dtype=pl.Float64).drop_nulls()
    are_days = ends.is_between(_FIRST_SPREADSHEET_DAY, _LAST_SPREADSHEET_DAY).all()
    if may_be_days and len(ends) and are_days:
        return TimeFormat(decimal_mark=mark, are_days=True)
    n_thousandths = 0
    while (ends.abs() > _LARGEST_SECONDS).any():
        ends = ends / 1000
        n_thousandths += 1
    return TimeFormat(decimal_mark=mark, n_thousandths=n_thousandths)


def _possible_dates(
    sample: pl.Series, parts: Iterable[WrittenColumn], given: str | None
) -> list[str]:
    """The formats that a column's dates may have, by its first cells; none if it holds numbers."""
    if sample.is_empty():
        return []
    if given:
        # One format serves all the tables of a command, and some of those may hold seconds.
        are_numbers = not sample.cast(pl.Float64, strict=False).has_nulls()
        return [] if are_numbers and not _read_as(sample, given).count() else [given]
    for shape, compact in _COMPACT_TIMES.items():
        if sample.str.contains(shape).all():
            return list(compact)
    if sample.str.contains(_SHORT_DATE).all():
        days = pl.concat(part.table.text(part.name).str.head(10).unique() for part in parts)
        return list(_short_date_formats(days))
    return list(_DATES) if sample.str.contains(r"\d[-/: ]\w|\.\d+\.").any() else []


def _short_date_formats(dates: pl.Series) -> tuple[str, ...]:
    """The formats for dates such as 23/12/28. Events fall on more days of the month than years."""
    ends = dates.str.extract_groups(_SHORT_DATE).struct.unnest()
    first = ends["first"].drop_nulls().unique()
    last = ends["last"].drop_nulls().unique()
    if (first.str.len_bytes() < 2).any():
        return _YEAR_LAST
    if (last.str.len_bytes() < 2).any():
        return _YEAR_FIRST
    if _are_years_beside_days(last, first):
        return _YEAR_LAST
    if _are_years_beside_days(first, last) and len(last) >= _MANY_DAYS:
        return _YEAR_FIRST
    return _YEAR_LAST + _YEAR_FIRST


def _are_years_beside_days(years: pl.Series, days: pl.Series) -> bool:
    is_monthly = years.to_list() == ["01"]
    fill_a_month = len(days) >= _DAYS_OF_A_MONTH > len(years)
    return (len(days) >= 3 * len(years) or fill_a_month) and not is_monthly


def _likeliest_date(parts: Iterable[WrittenColumn], dates: list[str]) -> str:
    """The format that reads the most cells. If two read all, they must agree."""
    if len(dates) == 1:
        return dates[0]
    n_unread = dict.fromkeys(dates, 0)
    for part in parts:
        # Many events share a day, so each distinct cell is tried once.
        counts = _text(part).drop_nulls().rename("cell").value_counts()
        for date in dates:
            is_unread = _read_as(counts["cell"], date).is_null()
            n_unread[date] += int(counts["count"].filter(is_unread).sum())
    likeliest = min(dates, key=n_unread.__getitem__)
    for other in dates:
        if other != likeliest and n_unread[other] == 0:
            for part in parts:
                _reject_differences(part, likeliest, other)
    return likeliest


def _reject_differences(part: WrittenColumn, likeliest: str, other: str) -> None:
    text = _text(part)
    firsts = {_PARTS_OF_A_DATE[date[1].lower()] for date in (likeliest, other)}
    problem = f"could have the {' or the '.join(sorted(firsts))} first"
    fix = f"Give {other!r} or {likeliest!r}, as by {setting('date_format', likeliest)}."
    part.reject(_read_as(text, likeliest) != _read_as(text, other), problem, fix)


def _dates_as_seconds(part: WrittenColumn, date: str) -> pl.Series:
    text = _text(part)
    times = _read_as(text, date)
    if part.table.layout.date_format and times.null_count() > text.null_count():
        # A workbook's real dates come in ISO's format, whatever those typed as text are in.
        times = times.fill_null(_read_as(text.set(times.is_not_null(), None), _ISO_DATE))
    problem = "is not a time like 2020-04-03 18:30:00, or like the others"
    fix = f"Give the format, as by {setting('date_format', '%d/%m/%Y')}."
    part.reject(text.is_not_null() & times.is_null(), problem, fix)
    return times


def _read_as(text: pl.Series, date: str) -> pl.Series:
    """The seconds of each cell that has a date in this format and any time of day, or else null."""
    text = text.str.replace(r" ?(UTC|GMT)$", "Z")
    if "T%" not in date:
        text = text.str.replace(r"(\d)T(\d)", "$1 $2")
    if "%Y" in date:
        # Without this, the year of 03/04/20 would be read as 20.
        text = text.set(~text.str.contains(r"\d{4}"), None)
    spellings = [date] if "%M" in date else [date + clock for clock in _CLOCKS]
    times = pl.repeat(None, len(text), dtype=pl.Float64, eager=True)
    try:
        # The usual spelling goes first, so that few cells are left for the others.
        first = text.drop_nulls().head(_SAMPLE_ROWS)
        spellings.sort(key=lambda spelling: _parsed(first, spelling).null_count())
        for spelling in spellings:
            left = (times.is_null() & text.is_not_null()).arg_true()
            if len(left):
                times.scatter(left, _parsed(text.gather(left), spelling))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        raise InputError(f"{date!r} is not a format of dates, such as '%d/%m/%Y'.") from None
    return times


def _parsed(text: pl.Series, spelling: str) -> pl.Series:
    return text.str.to_datetime(spelling, strict=False, time_unit="us").dt.epoch("us") / 1e6
