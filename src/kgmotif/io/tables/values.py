"""Numbers and times, as people write them.

Whatever is told from a whole column must also be told from the rows that `cluster.deciding` picks.
"""

import logging

import polars as pl

from kgmotif.errors import InputError
from kgmotif.io.tables.table import Table
from kgmotif.sources import setting

_MISSING = ["-", "\u2013", "\u2014", "na", "n/a", "#n/a", "nan", "null", "none", "\\n"]
# What MySQL writes for no time.
_MISSING += ["0000-00-00", "0000-00-00 00:00:00"]
_TRUTHS = {"true": "1", "false": "0"}
_FULL_WIDTH = {chr(ord(sign) + 0xFEE0): sign for sign in "0123456789.,+-"}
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
_SPREADSHEET_DAYS, _SPREADSHEET_1970 = (10_000, 60_000), 25_569
_FIX_NUMBER = "Write it like 3.5, or leave it empty."

log = logging.getLogger(__name__)


def numbers(table: Table, column: str) -> pl.Series:
    """A column as floats; null where it is empty or holds a dash."""
    values = _plain_numbers(table, column)
    if values is None or _may_group_by_points(table, column):
        text = _without_missing(table.text(column))
        text = text.str.to_lowercase().replace(_TRUTHS).str.replace_many(_FULL_WIDTH)
        values = _with_points(table, column, text).cast(pl.Float64, strict=False)
        table.reject(text.is_not_null() & values.is_null(), column, "is not a number", _FIX_NUMBER)
    table.reject(values.is_infinite(), column, "is not a number", _FIX_NUMBER)
    return values.fill_nan(None)


def seconds(table: Table, column: str) -> pl.Series:
    """A column of times as seconds since 1970. A time with no zone is taken as UTC."""
    values = table.rows[column]
    if values.dtype in (pl.Date, pl.Datetime):
        return values.dt.epoch("us") / 1e6
    given = table.layout.date_format
    if given != _AS_SECONDS and (dates := _date_formats(table, column)):
        return _written_times(table, column, dates)
    is_text, values = values.dtype == pl.String, numbers(table, column)
    if is_text and given != _AS_SECONDS and _are_spreadsheet_days(values):
        log.info(
            f"{table.origin}: {column} is read as a spreadsheet's day numbers. "
            f"For seconds, give {setting('date_format', _AS_SECONDS)}."
        )
        return ((values - _SPREADSHEET_1970) * 86_400).round(3)
    while (values.abs() > _LARGEST_SECONDS).any():
        as_seconds = values.is_between(_LARGEST_SECONDS / 1000, _LARGEST_SECONDS / 30)
        table.reject(as_seconds, column, "is in a larger unit than other rows", "Use one unit.")
        values = values / 1000
    return values


def years(table: Table, column: str) -> pl.Series:
    """The four-digit year in each value, which may be a year, a date or "Fargo (1996)"."""
    text = _without_missing(table.text(column))
    distinct = text.unique()
    found = text.replace_strict(distinct, distinct.str.extract(_LAST_YEAR).cast(pl.Int32))
    table.reject(text.is_not_null() & found.is_null(), column, "holds no year", "Use four digits.")
    return found


def _plain_numbers(table: Table, column: str) -> pl.Series | None:
    if table.rows[column].dtype.is_numeric() or table.rows[column].dtype == pl.Boolean:
        return table.rows[column].cast(pl.Float64)
    text = table.text(column)
    values = text.cast(pl.Float64, strict=False)
    return None if _without_missing(text.filter(values.is_null())).count() else values


def _without_missing(text: pl.Series) -> pl.Series:
    return text.set(text.str.to_lowercase().is_in(_MISSING), None)


def _may_group_by_points(table: Table, column: str) -> bool:
    """Whether 1.234 may be a thousand. Semicolons are the sign of a place that writes it so."""
    layout = table.layout
    if layout.decimal:
        return layout.decimal == "," and layout.separator is not None
    return layout.separator == ";" and table.text(column).str.contains(".", literal=True).any()


def _with_points(table: Table, column: str, text: pl.Series) -> pl.Series:
    """Rewrite numbers with a decimal point, and with nothing between their thousands."""
    text = text.str.replace("^\u2212", "-").str.replace_all(r"[\s'\u2019](\d{3})\b", "$1")
    grouped = r"^[-+]?(\d+|[1-9]\d{0,2}(\%s\d{3})+)(\%s\d+)?$"
    fits = {mark: text.str.contains(grouped % (other, mark)) for mark, other in (".,", ",.")}
    pointed = {
        ".": text.str.replace_all(",", ""),
        ",": text.str.replace_all(".", "", literal=True).str.replace(",", "."),
    }
    if mark := table.layout.decimal:
        return pointed[mark].zip_with(fits[mark].fill_null(False), text)
    marks = [mark for mark in fits if fits[mark].all()]
    if len(marks) > 1 and (table.layout.separator == ";" or text.str.contains(",").any()):
        fix = f"Give the decimal mark, as by {setting('decimal', ',')}."
        table.reject(pointed["."] != pointed[","], column, "could be thousands or decimals", fix)
    return pointed[marks[0]] if marks else text.str.replace(r"^(-?\d+),(\d\d?)$", "$1.$2")


def _are_spreadsheet_days(values: pl.Series) -> bool:
    return values.count() > 0 and values.is_between(*_SPREADSHEET_DAYS).all()


def _date_formats(table: Table, column: str) -> tuple[str, ...]:
    """The ways in which the column's dates may be written; none if it holds numbers."""
    given = table.layout.date_format
    sample = table.with_rows(table.rows.select(column).drop_nulls().head(_SAMPLE_ROWS))
    text = _without_missing(sample.text(column)).drop_nulls()
    if given:
        # One format serves all the tables of a command, and some of those may hold seconds.
        is_date = text.cast(pl.Float64, strict=False).has_nulls() or _read_as(text, given).count()
        return (given,) if is_date else ()
    for shape, compact in _COMPACT_TIMES.items():
        if len(text) and text.str.contains(shape).all():
            return compact
    if text.str.contains(_SHORT_DATE).all() and len(text):
        return _short_date_formats(table.text(column))
    return _DATES if text.str.contains(r"\d[-/: ]\w|\.\d+\.").any() else ()


def date_ends(text: pl.Series) -> pl.DataFrame:
    """The `first` and the `last` number of each date that has no year of four digits."""
    return text.str.extract_groups(_SHORT_DATE).struct.unnest()


def _short_date_formats(text: pl.Series) -> tuple[str, ...]:
    """Events fall on many more days of the month than years, which can tell the year's end."""
    first, last = (end.drop_nulls().unique() for end in date_ends(text.str.head(10).unique()))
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


def _written_times(table: Table, column: str, dates: tuple[str, ...]) -> pl.Series:
    given = _without_missing(table.text(column))
    text = given.str.replace(r" ?(UTC|GMT)$", "Z")
    if not any("T%" in date for date in dates):
        text = text.str.replace(r"(\d)T(\d)", "$1 $2")
    if all("%Y" in date for date in dates):
        # Without this, the year of 03/04/20 would be read as 20.
        text = text.set(~text.str.contains(r"\d{4}"), None)
    readings = {date: _read_as(text, date) for date in dates}
    likeliest, *others = sorted(dates, key=lambda date: readings[date].null_count())
    best = readings[likeliest]
    if table.layout.date_format and best.has_nulls():
        # A workbook's real dates come in ISO's format, whatever those typed as text are in.
        best = best.fill_null(_read_as(text, _ISO_DATE))
    fix = f"Give the format, as by {setting('date_format', '%d/%m/%Y')}."
    problem = "is not a time like 2020-04-03 18:30:00, or like the others"
    table.reject(given.is_not_null() & best.is_null(), column, problem, fix)
    for other in others:
        if readings[other].null_count() == best.null_count():
            fix = f"Give {other!r} or {likeliest!r}, as by {setting('date_format', likeliest)}."
            firsts = {_PARTS_OF_A_DATE[date[1].lower()] for date in (likeliest, other)}
            problem = f"could have the {' or the '.join(sorted(firsts))} first"
            table.reject(best != readings[other], column, problem, fix)
    return best


def _read_as(text: pl.Series, date: str) -> pl.Series:
    def parsed(cells: pl.Series, spelling: str) -> pl.Series:
        return cells.str.to_datetime(spelling, strict=False, time_unit="us").dt.epoch("us") / 1e6

    times = pl.repeat(None, len(text), dtype=pl.Float64, eager=True)
    spellings = [date] if "%M" in date else [date + clock for clock in _CLOCKS]
    try:
        # A date that fits none of the first rows is not worth a pass over millions.
        first = text.drop_nulls().head(_SAMPLE_ROWS)
        spellings.sort(key=lambda spelling: parsed(first, spelling).null_count())
        for spelling in spellings if parsed(first, spellings[0]).count() else []:
            if len(left := (times.is_null() & text.is_not_null()).arg_true()):
                times.scatter(left, parsed(text.gather(left), spelling))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        raise InputError(f"{date!r} is not a format of dates, such as '%d/%m/%Y'.") from None
    return times
