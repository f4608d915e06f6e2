"""Cells that hold lists or objects: real ones, JSON, Python literals or PostgreSQL arrays."""

import ast
import csv
import json
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import polars as pl

from kgmotif.data.ids import Ids, id_text
from kgmotif.io.tables.table import Table

BRACKETED = r"(?s)^(\[.*\]|\{.*\})$"
_QUOTED = r"""(?:"[^"\\]*"|'[^'\\]*')"""
_NOT_A_LITERAL = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError, csv.Error)


def entries_of(table: Table, column: str, field: str | None) -> pl.Series:
    """Each cell as a list of text. Of an object, that is its `field`."""
    cells = table.rows[column]
    if cells.dtype == pl.List(pl.String):
        return cells
    if cells.dtype.is_nested():
        return _lists(column, [[*_leaves(cell, field)] for cell in cells.to_list()])
    text = table.text(column)
    # Most lists are of plain quoted names, and need no pass through Python.
    is_plain = text.str.contains(rf"^\[\s*(({_QUOTED})[\s,]*)*\]$")
    names = text.filter(is_plain).str.extract_all(_QUOTED)
    others = text.filter(~is_plain).unique()
    decoded = [None if cell is None else [*_leaves(cell, field)] for cell in _decoded(others)]
    lists = pl.concat(
        [names.list.eval(pl.element().str.slice(1).str.head(-1)), _lists("", decoded)]
    )
    places = pl.Series(len(names) + Ids(others).find(text))
    places = (is_plain.cum_sum().cast(pl.Int32) - 1).zip_with(is_plain, places.cast(pl.Int32))
    found = lists.gather(places.set(text.is_null(), None))
    fix = 'Write it like ["a", "b"].'
    table.reject(text.is_not_null() & found.is_null(), column, "is a broken list", fix)
    return found


def fields_of(cells: pl.Series) -> list[str]:
    """The keys of the objects in some cells."""
    decoded = cells.to_list() if cells.dtype.is_nested() else _decoded(cells)
    entries = (each for cell in decoded for each in (cell if isinstance(cell, list) else [cell]))
    return [*dict.fromkeys(str(key) for each in entries if isinstance(each, dict) for key in each)]


def _lists(name: str, lists: list[Any]) -> pl.Series:
    # Far quicker than a Series of lists, which Polars builds one list at a time.
    as_json = [None if each is None else json.dumps(each) for each in lists]
    return pl.Series(name, as_json, pl.String).str.json_decode(pl.List(pl.String))


def _decoded(cells: pl.Series) -> list[Any]:
    with warnings.catch_warnings(action="ignore"):
        return [_decode(cell) for cell in cells.to_list()]


def _decode(cell: str) -> Any:
    """The value that a cell spells, or None if it is broken.

    >>> [_decode(cell) for cell in ('["a"]', "[{'b': None}]", '{c,"d e"}', "f", "['g'")]
    [['a'], [{'b': None}], ['c', 'd e'], 'f', None]
    """
    if not cell.startswith(("[", "{")):
        return cell
    with suppress(*_NOT_A_LITERAL):
        return json.loads(cell)
    with suppress(*_NOT_A_LITERAL):
        return ast.literal_eval(cell)
    if cell.endswith(("]", "}")) and "{" not in cell[1:]:
        with suppress(*_NOT_A_LITERAL):
            return next(csv.reader([cell[1:-1]], skipinitialspace=True))
    return None


def _leaves(value: Any, field: str | None) -> Iterator[str]:
    if isinstance(value, list | tuple | set):
        for each in value:
            yield from _leaves(each, field)
    elif isinstance(value, dict):
        yield from _leaves(value.get(field), None)
    elif value is not None:
        yield id_text(value).encode(errors="replace").decode()
