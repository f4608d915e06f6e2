"""Guesses what one column of an item or user table states, from its header and its values."""

from typing import Any

import polars as pl

from kgmotif.data.levels import last_levels
from kgmotif.errors import InputError
from kgmotif.io.descriptions.cells import (
    COUNTED_TIME,
    DATE,
    NUMBER,
    UNKNOWN,
    YEAR,
    named_values,
    stated_rows,
)
from kgmotif.io.descriptions.lists import (
    level_mark_of,
    list_mark_of_paths,
    separator_of,
    share,
    words,
)
from kgmotif.io.descriptions.sections import PropertySection
from kgmotif.io.tables import headers
from kgmotif.io.tables.answers import NO, YES
from kgmotif.io.tables.nested import BRACKETED, fields_of
from kgmotif.io.tables.table import LINE, Table
from kgmotif.text import singular, snake_case

_ADDRESS = r"(?i)://|^(www\.|data:)|^\S+@\S+\.\w+$|\.(jpe?g|png|gif|webp|svg|pdf|html?)$"
_THOUSANDS = r"^\D*[1-9](\d{3}|\d{0,2}[\s',]\d{3}\b|\d{0,2}(\.\d{3}){2})"
_NAME_FIELDS = ("name", "title", "label", "value")
_MOST_FIELDS = 20
_CELLS_FOR_FIELDS = 1000
_CELLS_FOR_SHARES = 50_000
# A column is of a kind if this share of its values are.
_MOST = 0.9
# The others count as unknown, if there are no more than these.
_MOST_STRAYS = 20
_LEAST_SHARED = 0.1
_MANY_ZEROS = 0.2
_WORDS_OF_A_NAME = 4
_WORDS_OF_PROSE = 8
# So few numbers would each stay themselves, so they may as well be names beside "5+" or "XL".
_FEW_NUMBERS = 10
_BOUND = r"^[<>≤≥]=? ?\d+$|^\d+ ?\+$"
_PLAIN_NUMBER = r"^\d+(\.\d\d?)?$"
_WITHOUT_BOUND = r"^(?:[<>≤≥]=? ?)?(.*?) ?\+?$"

FREE_TEXT = "free text"

Guess = dict[str, Any]
"""The keys of a property in a dataset description."""


class LeftOutError(Exception):
    """A column states nothing that can recur. The message says why."""


def guess_column(table: Table, column: str, owner: str) -> list[PropertySection]:
    """A property, or one for each field of a column of objects. `owner` is the id column."""
    table = table.with_rows(table.rows.select(LINE, owner, column))
    name = snake_case(column).removesuffix("_name")
    if headers.PROSE.search(name):
        raise LeftOutError(FREE_TEXT)
    found = []
    why = ""
    for guess in _nestings(table, column, name):
        try:
            found.append(_guess_values(table, guess, owner))
        except (LeftOutError, InputError) as error:
            why = str(error).removeprefix(table.origin).lstrip(":, ")
    if not found:
        raise LeftOutError(why)
    return found


def guess_text(table: Table, column: str, owner: str, is_export: bool) -> PropertySection | None:
    """The property of an item table's column of free text, if that describes the items.

    Where an item has several texts they are reviews or the like. In an order export, only the
    header can tell a description from what a buyer wrote.
    """
    name = snake_case(column)
    cells = table.rows[column]
    if headers.is_confidential(name) or (is_export and not headers.is_description(name)):
        return None
    if cells.dtype not in (pl.String, pl.List(pl.String)):
        return None
    pairs = table.rows.select(owner, column).drop_nulls().unique()
    if not pairs[owner].n_unique() >= _MOST * len(pairs) > 0:
        return None
    is_list = cells.dtype != pl.String
    return PropertySection(column=column, name=name, kind="text", nested=is_list, usual=is_export)


def _nestings(table: Table, column: str, name: str) -> list[Guess]:
    cells = table.rows[column].drop_nulls()
    guess = {"column": column, "name": name}
    if cells.dtype in (pl.Binary, pl.Object):
        raise LeftOutError("not plain values")
    if getattr(cells.dtype, "inner", pl.Null).is_float():
        raise LeftOutError("vectors")
    if not cells.dtype.is_nested():
        cells = _known(_sample(table.text(column).drop_nulls()))
        if share(cells.str.contains(BRACKETED)) < _MOST:
            return [guess]
        cells = cells.unique().sort()
    fields = fields_of(cells.gather_every(len(cells) // _CELLS_FOR_FIELDS + 1))
    if not fields:
        return [guess | {"nested": True}]
    if named := [field for field in fields if field.lower() in _NAME_FIELDS]:
        return [guess | {"field": named[0]}]
    if len(fields) > _MOST_FIELDS:
        raise LeftOutError(f"objects with over {_MOST_FIELDS} fields")
    return [guess | {"field": field, "name": snake_case(field)} for field in fields]


def _guess_values(table: Table, guess: Guess, owner: str) -> PropertySection:
    entries = stated_rows(table, PropertySection(**guess))
    text = entries.text(guess["column"])
    known = _known(text)
    if known.is_empty():
        return PropertySection(**guess, **_missing(text, known), skip_constant=True)
    if share(_sample(known).str.contains(_ADDRESS)) > 0.5:
        raise LeftOutError("addresses or file names")
    # The numbers in a list are ids.
    if "nested" not in guess and (kind := _scale(known, text, guess["name"])):
        # Values that can be read in two ways raise an error here, and not in the real reading.
        trial = PropertySection(column=guess["column"], **kind)
        named_values(stated_rows(entries, trial), trial)
    else:
        kind = _categories(entries, guess, owner, known)
    owners = entries.rows[owner]
    all_owners = table.rows[owner]
    if (text == text[0]).all() and owners.n_unique() == all_owners.n_unique() > 1:
        kind |= {"skip_constant": True}
    if {"nested", "field", "split", "levels"} & {*guess, *kind}:
        guess["name"] = singular(guess["name"])
    return PropertySection(**guess, **kind)


def _scale(known: pl.Series, text: pl.Series, name: str) -> Guess | None:
    """The keys for a column of yes and no, dates or amounts. None for any other column."""
    distinct = known.unique()
    answers = distinct.str.to_lowercase()
    if answers.is_in(YES + NO).all() and not headers.is_code(name):
        return {"kind": "flag"} | _missing(text, distinct)
    is_time = headers.TIME.search(name)
    dates = rf"{DATE}|^{YEAR}(\.0)?$|{COUNTED_TIME}" if is_time else DATE
    for kind, shape in (("date", dates), ("number", NUMBER)):
        fitting = distinct.filter(distinct.str.contains(shape))
        if kind == "number":
            # Version numbers and network addresses have points, but not between thousands.
            fitting = fitting.filter(~fitting.str.contains(r"\.(\d\d?|\d{4,})\.|\..*\.\d\d?$"))
        if len(distinct) - len(fitting) > _MOST_STRAYS:
            continue
        if share(known.is_in(fitting.implode())) < _MOST:
            continue
        if kind == "date":
            return {"kind": kind} | _missing(text, fitting)
        strays = distinct.filter(~distinct.is_in(fitting.implode()))
        if len(strays) and len(fitting) <= _FEW_NUMBERS:
            return None
        if strays.str.contains(_BOUND).any():
            return _bounded(text, fitting)
        units = fitting.str.extract_groups(NUMBER).struct.unnest().select("before", "after")
        used = units.fill_null("").unique().remove(before="", after="").rows()
        if len(used) > 1 or headers.is_code(name) or fitting.str.contains(r"^0\d+$").any():
            return None
        unit = {"unit": "{}".join(used[0])} if used else {}
        return {"kind": kind} | unit | _missing(text, _without_placeholder(fitting, known))
    return None


def _bounded(text: pl.Series, numbers: pl.Series) -> Guess | None:
    """The keys for a column of numbers in which some are bounds.

    Among many numbers, "90+" is in the range of 90. Among fewer, each value is a name.
    """
    if len(numbers) <= 3 * _FEW_NUMBERS or not numbers.str.contains(_PLAIN_NUMBER).all():
        return None
    bare = text.str.extract(_WITHOUT_BOUND)
    kept = bare.filter(bare.str.contains(_PLAIN_NUMBER))
    return {"kind": "number", "extract": _WITHOUT_BOUND} | _missing(bare, kept)


def _without_placeholder(amounts: pl.Series, cells: pl.Series) -> pl.Series:
    """The amounts, without a zero that stands for unknown.

    Many zeros beside large amounts, as in a column of budgets, stand for unknown.
    """
    is_zero = ~amounts.str.contains("[1-9]")
    if share(cells.is_in(amounts.filter(is_zero).implode())) < _MANY_ZEROS:
        return amounts
    others = amounts.filter(~is_zero)
    return others if share(others.str.contains(_THOUSANDS)) >= _MOST else amounts


def _categories(entries: Table, guess: Guess, owner: str, known: pl.Series) -> Guess:
    """The keys for a column of names, perhaps several to a cell. They must recur to be of use."""
    column = guess["column"]
    name = guess["name"]
    is_list = "nested" in guess or "field" in guess
    sample = _sample(known)
    level_mark = level_mark_of(sample)
    separator = None
    if not is_list:
        separator = list_mark_of_paths(sample, level_mark) if level_mark else separator_of(sample)
    kind: Guess = {"split": separator} if separator else {}
    if level_mark:
        kind["levels"] = level_mark
    entries = stated_rows(entries, PropertySection(column=column, **kind))
    text = entries.text(column)
    n_words = share(words(last_levels(_known(_sample(text)))))
    if n_words > _WORDS_OF_PROSE:
        raise LeftOutError(FREE_TEXT)
    # Hashes, because texts take several times as long to compare.
    pairs = entries.rows[owner].hash(1) ^ text.hash(2)
    known = _known(text.filter(pairs.is_first_distinct()))
    shared = share(known.hash().is_duplicated())
    if n_words > _WORDS_OF_A_NAME and shared < 0.5:
        raise LeftOutError(FREE_TEXT)
    if shared < _LEAST_SHARED and not headers.phrase_of(singular(name)):
        raise LeftOutError("ids" if headers.is_code(name) else "its values hardly recur")
    return kind | _missing(text, known)


def _known(text: pl.Series) -> pl.Series:
    """The values that do not mean unknown. Among codes of two letters, NA is Namibia."""
    text = text.drop_nulls()
    text = text.filter(~text.str.contains(UNKNOWN))
    is_na = text == "NA"
    if is_na.any() and not (is_na.all() or text.str.contains("^[A-Z]{2}$").all()):
        return text.filter(~is_na)
    return text


def _missing(text: pl.Series, kept: pl.Series) -> Guess:
    distinct = text.drop_nulls().unique()
    others = distinct.filter(~distinct.is_in(kept.unique().implode())).sort()
    return {"missing": others.to_list()} if len(others) else {}


def _sample(cells: pl.Series) -> pl.Series:
    """A sample that is large enough to tell what most cells look like."""
    return cells.gather_every(len(cells) // _CELLS_FOR_SHARES + 1)
