"""The values that a table's cells state, by one property of a dataset description."""

import numpy as np
import polars as pl

from kgmotif.arrays import Float64
from kgmotif.data.levels import last_levels, path_levels
from kgmotif.data.terms import short_names
from kgmotif.errors import InputError, unknown_name
from kgmotif.io.descriptions.sections import PropertySection
from kgmotif.io.tables import times, values
from kgmotif.io.tables.answers import NO, YES
from kgmotif.io.tables.nested import entries_of
from kgmotif.io.tables.table import LINE, Table
from kgmotif.io.triples.bins import each_number, ranges
from kgmotif.io.triples.dates import ENOUGH_PERIODS, Calendar
from kgmotif.io.triples.literals import RangeSettings
from kgmotif.io.triples.statements import Statements

_COUNT = "__count"
# A spreadsheet's day number, or seconds or milliseconds since 1970.
COUNTED_TIME = r"^([1-5]\d{4}|\d{8,13})(\.\d+)?$"
UNKNOWN = (
    r"(?i)^([-\u2013\u2014?]+|#?n/a|n\.a\.|nan|null|none|unknown|tb[ad]|\\N|\(no(ne|t)?\b.*\)"
    r"|#(div/0|value|ref|num|null)!|#name\?|(?-i:-?inf))$"
)
NUMBER = (
    r"^(?<before>([$€£¥₹]|CHF|EUR|GBP|USD)\s?)?[-+\u2212]?"
    r"([1-9]\d{0,2}([\s'\u2019]\d{3})+([.,]\d+)?|\.?\d[\d.,]*)"
    r"([eE][-+]?\d+)?(?<after>\s?[\pL%$€£¥]{1,7})?$"
)
YEAR = r"(1\d|2[01])\d\d"
_MONTH = r"(?i:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)\pL*"
DATE = (
    rf"^({YEAR}[-/.]\d\d?[-/.]\d\d?|{YEAR}[-/]\d\d|\d\d?[-/.]\d\d?[-/.]{YEAR}"
    rf"|(\d\d?[ -])?{_MONTH}[ .-]+(\d\d?\pL*,? )?{YEAR})([ T]\d.*)?$"
)


def usual_rows(table: Table, owner: str, column: str) -> Table:
    """For each owner, a row with its most frequent value, if possible one that is known.

    Of equally frequent values the least is taken, so that row order does not choose.
    """
    rows = table.rows.filter(pl.col(column).is_not_null())
    counted = rows.group_by(owner, column).agg(pl.col(LINE).min(), pl.len().alias(_COUNT))
    if counted[column].dtype.is_nested():
        keys = [-pl.col(_COUNT).cast(pl.Int64), pl.col(column).hash()]
    else:
        is_unknown = pl.col(column).cast(pl.String).str.contains(UNKNOWN)
        keys = [is_unknown, -pl.col(_COUNT).cast(pl.Int64), pl.col(column)]
    lines = counted.sort(keys).unique(owner, keep="first").select(owner, LINE)
    return table.with_rows(rows.join(lines, on=[owner, LINE], how="semi", maintain_order="left"))


def stated_rows(table: Table, section: PropertySection) -> Table:
    """One row for each value of the property."""
    for column, accepted in section.where.items():
        accepted = [accepted] if isinstance(accepted, str) else accepted
        folded = [value.lower() for value in accepted]
        text = table.text(column)
        table = table.filter(text.str.to_lowercase().is_in(folded))
        if table.rows.is_empty() and len(text) and accepted:
            found = text.drop_nulls().unique(maintain_order=True)
            raise InputError(f"{table.origin}: {unknown_name(column, accepted[0], found)}")
    for column, limit in section.below.items():
        table = table.filter(values.numbers(table, column) < limit)
    if section.nested or section.field:
        table = _exploded(table, entries_of(table, section.column, section.field))
    if section.split:
        table = _exploded(table, table.text(section.column).str.split(section.split))
    if section.extract:
        table = _with_column(table, table.text(section.column).str.extract(section.extract))
    if section.missing:
        text = table.text(section.column)
        as_numbers = pl.Series(section.missing).cast(pl.Float64, strict=False).drop_nulls()
        same_number = text.cast(pl.Float64, strict=False).is_in(as_numbers.implode())
        table = table.filter(~(text.is_in(section.missing) | same_number).fill_null(False))
    if section.levels:
        table = _exploded(table, path_levels(table.text(section.column), section.levels))
    is_stated = pl.col({section.column, section.label or section.column}).is_not_null()
    return table.filter(pl.any_horizontal(is_stated))


def named_values(
    table: Table, section: PropertySection
) -> tuple[pl.Series, pl.Series, pl.DataFrame]:
    """Each stated row's key and label, and the `bins` of `Statements`."""
    if section.kind in ("number", "date"):
        return _binned(table, section)
    if section.kind == "node":
        keys, labels = _keys_and_labels(table, section)
    elif section.kind == "flag":
        keys, labels = _flags(table, section)
    else:
        year = times.years(table, section.column)
        is_decade = section.kind == "decade"
        keys = (year // 10 * 10).cast(pl.String) + "s" if is_decade else year.cast(str)
        labels = keys
    return keys, labels, Statements().bins


def _with_column(table: Table, column: pl.Series) -> Table:
    return table.with_rows(table.rows.with_columns(column))


def _exploded(table: Table, lists: pl.Series) -> Table:
    table = table.with_rows(table.rows.with_columns(lists).explode(lists.name, empty_as_null=True))
    return _with_column(table, table.rows[lists.name].str.strip_chars().replace("", None))


def _keys_and_labels(table: Table, section: PropertySection) -> tuple[pl.Series, pl.Series]:
    keys = table.text(section.column)
    labels = shortened(readable(table.text(section.label or section.column)), section.label_extract)
    if section.levels:
        labels = last_levels(keys)
    if section.label and keys.has_nulls():
        # A row with a name but no id is the one node of that name, or else a node of its own.
        key = pl.col("key")
        only_key = pl.when(key.drop_nulls().n_unique() == 1).then(key.max()).over("label")
        named = pl.DataFrame({"key": keys, "label": labels})
        keys = named.select(pl.coalesce(key, only_key, "label")).to_series()
    return keys, labels.fill_null(keys)


def shortened(labels: pl.Series, extract: str | None) -> pl.Series:
    return labels.str.extract(extract).fill_null(labels) if extract else labels


def readable(names: pl.Series) -> pl.Series:
    """The names as a person would read them, with each IRI shortened to words.

    >>> readable(pl.Series(["http://example.org/Jane_Austen", "sci_fi"])).to_list()
    ['Jane Austen', 'sci_fi']
    """
    iris = names.str.contains(r"^https?://\S+$").arg_true()
    if iris.is_empty():
        return names
    return names.clone().scatter(iris, short_names(names.gather(iris)).str.replace_all("_", " "))


def _flags(table: Table, section: PropertySection) -> tuple[pl.Series, pl.Series]:
    """The keys and labels of a column of yes and no.

    Only a yes is a fact. Its key lets a filter say `vegan=true`, and its label is "vegan".
    """
    text = table.text(section.column).str.to_lowercase()
    table.reject(~text.is_in(YES + NO), section.column, "is not yes or no", "Write true or false.")
    keys, labels = (
        text.replace_strict(dict.fromkeys(YES, name), default=None, return_dtype=pl.String)
        for name in ("true", section.words)
    )
    return keys, labels


def _binned(table: Table, section: PropertySection) -> tuple[pl.Series, pl.Series, pl.DataFrame]:
    """The keys, labels and ranges of a column of numbers or dates.

    Where there are no more distinct values than bins, each stays itself.
    """
    ranging = RangeSettings(section.bins, section.binning)
    measured = _dates if section.kind == "date" else _numbers
    points, named = measured(table, section, ranging)
    places = pl.Series(np.searchsorted(named["low"].to_numpy(), points, side="right") - 1)
    labels = named["label"].gather(places.set(pl.Series(np.isnan(points)), None))
    bins = named.filter(pl.col("low") < pl.col("high")).select(
        term=f"{section.namespace}:" + pl.col("label"),
        property=pl.lit(section.predicate),
        low="low",
        high="high",
    )
    return labels, labels, bins


def amounts(table: Table, section: PropertySection) -> Float64:
    """Each stated row's number, without its unit."""
    if section.unit != "{}":
        before, _, after = (part.strip() for part in section.unit.partition("{}"))
        bare = table.text(section.column).str.strip_prefix(before).str.strip_suffix(after)
        table = _with_column(table, bare.str.strip_chars())
    return np.asarray(values.numbers(table, section.column).to_numpy() + 0.0)


def iso_days(table: Table, column: str) -> pl.Series:
    """The day of each cell, written like 2020-04-03."""
    moments = (times.seconds(table, column) * 1000).cast(pl.Datetime("ms"))
    return moments.dt.date().cast(pl.String)


def _numbers(
    table: Table, section: PropertySection, ranging: RangeSettings
) -> tuple[Float64, pl.DataFrame]:
    numbers = amounts(table, section)
    cuts = ranging.new_cuts(numbers)
    if cuts is None:
        return numbers, each_number(numbers[~np.isnan(numbers)], section.unit)
    return numbers, ranges(cuts, section.unit)


def _dates(
    table: Table, section: PropertySection, ranging: RangeSettings
) -> tuple[Float64, pl.DataFrame]:
    """The dates of a column as days since 1970, and their ranges.

    Years, where they tell enough, are all that is read: they cannot be read in two ways.
    """
    written = table.text(section.column)
    datatype = "gYear"
    is_counted = written.str.contains(COUNTED_TIME).all()
    text = written if is_counted else times.years(table, section.column).cast(pl.String)
    has_days = (written.str.len_chars() > len("1995-10")).all()
    if is_counted or (has_days and text.drop_nulls().n_unique() < ENOUGH_PERIODS):
        text = iso_days(table, section.column)
        datatype = "date"
    days = np.full(len(text), np.nan)
    is_dated = text.is_not_null().to_numpy()
    if not is_dated.any():
        return days, each_number(days[:0])
    calendar = Calendar.of(text.drop_nulls(), pl.repeat(datatype, int(is_dated.sum()), eager=True))
    days[is_dated] = calendar.days
    cuts = calendar.cuts_in_days(ranging.new_cuts(calendar.periods))
    return days, calendar.each_period() if cuts is None else calendar.ranges(cuts)
