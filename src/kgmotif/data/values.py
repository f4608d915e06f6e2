"""Numbers and times, as people write them."""

import polars as pl

from kgmotif.data.tables import Table

_MISSING = ["-", "\u2013", "\u2014", "na", "n/a", "#n/a", "nan", "null", "none", "\\n"]
_DAY_OR_MONTH_FIRST = ("%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y")
_DATES = ("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d %B %Y", "%B %d, %Y", "%d-%b-%Y")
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
_FIX_NUMBER = "Write it like 3.5, or leave it empty."


def numbers(table: Table, column: str) -> pl.Series:
    """A column as floats; null where it is empty or holds a dash."""
    values = _plain_numbers(table, column)
    if values is None:
        text = _without_missing(table.text(column))
        values = _with_commas(table, column, text).cast(pl.Float64, strict=False)
        table.reject(text.is_not_null() & values.is_null(), column, "is not a number", _FIX_NUMBER)
    table.reject(values.is_infinite(), column, "is not a number", _FIX_NUMBER)
    return values.fill_nan(None)


def seconds(table: Table, column: str) -> pl.Series:
    """A column of times as seconds since 1970. A time with no zone is taken as UTC."""
    values = table.rows[column]
    if values.dtype in (pl.Date, pl.Datetime):
        return values.dt.epoch("us") / 1e6
    if _plain_numbers(table, column) is None:
        text = _without_missing(table.text(column))
        if text.str.contains(r"\d[-/: ]\w|\.\d+\.").any():
            return _written_times(table, column, text)
    values = numbers(table, column)
    while (values.abs() > _LARGEST_SECONDS).any():
        as_seconds = values.is_between(_LARGEST_SECONDS / 1000, _LARGEST_SECONDS / 30)
        table.reject(as_seconds, column, "is in a larger unit than other rows", "Use one unit.")
        values = values / 1000
    return values


def years(table: Table, column: str) -> pl.Series:
    """The four-digit year in each value, which may be a year, a date or "Fargo (1996)"."""
    text = _without_missing(table.text(column))
    found = text.str.extract(r"^.*\b([12]\d{3})\b").cast(pl.Int32)
    table.reject(text.is_not_null() & found.is_null(), column, "holds no year", "Use four digits.")
    return found


def _plain_numbers(table: Table, column: str) -> pl.Series | None:
    if table.rows[column].dtype.is_numeric() or table.rows[column].dtype == pl.Boolean:
        return table.rows[column].cast(pl.Float64)
    text = table.text(column)
    values = text.cast(pl.Float64, strict=False)
    return values if values.null_count() == text.null_count() else None


def _without_missing(text: pl.Series) -> pl.Series:
    return text.set(text.str.to_lowercase().is_in(_MISSING), None)


def _with_commas(table: Table, column: str, text: pl.Series) -> pl.Series:
    """Rewrite numbers whose commas mark decimals, or thousands, throughout the column."""
    grouped = r"^-?(\d+|[1-9]\d{0,2}(\%s\d{3})+)(\%s\d+)?$"
    marks_thousands = text.str.contains(grouped % (",", ".")).all()
    marks_decimals = text.str.contains(grouped % (".", ",")).all()
    if marks_thousands and marks_decimals:
        problem = "could have a decimal comma or a thousands comma"
        table.reject(text.str.contains(","), column, problem, "Write it like 1234 or 1.234.")
    if marks_thousands:
        return text.str.replace_all(",", "")
    if marks_decimals:
        return text.str.replace_all(".", "", literal=True).str.replace(",", ".")
    return text.str.replace(r"^(-?\d+),(\d\d?)$", "$1.$2")


def _written_times(table: Table, column: str, text: pl.Series) -> pl.Series:
    text = text.str.replace(r"(\d)T(\d)", "$1 $2").str.replace(r" ?UTC$", "Z")
    # Without this, the year of 03/04/20 would be read as 20.
    text = text.set(~text.str.contains(r"\d{4}"), None)
    readings = [_read_as(text, date) for date in (*_DATES, *_DAY_OR_MONTH_FIRST)]
    best, second = sorted(readings, key=pl.Series.null_count)[:2]
    fix = "Write times like 2020-04-03 18:30:00, or as seconds since 1970."
    given = _without_missing(table.text(column)).is_not_null()
    table.reject(given & best.is_null(), column, "is not a time", fix)
    if second.null_count() == best.null_count():
        table.reject(best != second, column, "could have the day or the month first", fix)
    return best


def _read_as(text: pl.Series, date: str) -> pl.Series:
    def parsed(clock: str) -> pl.Expr:
        return pl.col("text").str.to_datetime(date + clock, strict=False).dt.epoch("us") / 1e6

    reading = pl.coalesce(map(parsed, _CLOCKS))
    # A spelling that fits none of the first rows is not worth a pass over millions.
    if text.drop_nulls().head(100).to_frame("text").select(reading.is_null().all()).item():
        return pl.repeat(None, len(text), dtype=pl.Float64, eager=True)
    return text.to_frame("text").select(reading).to_series()
