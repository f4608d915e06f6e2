"""The cells of a Neo4j property as RDF literals, so that numbers and dates go into ranges."""

from contextlib import suppress

import polars as pl

from kgmotif.data.terms import XSD
from kgmotif.io.tables.table import Table
from kgmotif.io.triples.neo4j_headers import DATE_TIMES, FLOATS, INTEGERS, Field

_DAY = r"[0-9]{4}-[0-9][0-9]-[0-9][0-9]"
_FLOAT = r"[+-]?(([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?|Infinity)|NaN"
# What a cell must look like under a header that states its type.
_STATED = {
    **dict.fromkeys(INTEGERS, "[+-]?[0-9]+"),
    **dict.fromkeys(FLOATS, _FLOAT),
    **dict.fromkeys(DATE_TIMES, f"{_DAY}([T ].*)?"),
    "date": _DAY,
}
# What all cells must look like for a type to be guessed. A leading zero marks a code.
_GUESSED = {
    "long": r"-?(0|[1-9][0-9]*)",
    "double": r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?",
    "boolean": "(?i)true|false",
    "date": _DAY,
    "datetime": rf"{_DAY}T[0-9][0-9]:[0-9][0-9]\S*",
}
_DATATYPES = {
    **dict.fromkeys(INTEGERS, "integer"),
    **dict.fromkeys(FLOATS, "double"),
    **dict.fromkeys(DATE_TIMES, "dateTime"),
    "boolean": "boolean",
    "date": "date",
}
_text = pl.col("text")


def literals_in(table: Table, field: Field, *, guesses_types: bool) -> pl.DataFrame:
    """Each `literal` of a column in N-Triples, with its `row`. An array gives several.

    With `guesses_types`, for APOC's exports, the cells show the type and arrays are JSON.
    """
    cells = table.text(field.header).to_frame("text").with_row_index("row").drop_nulls()
    if guesses_types:
        cells = _with_json_lists_split(cells)
    elif field.is_array:
        is_taken = table.layout.separator == ";" and not cells["text"].str.contains(";").any()
        delimiter = "|" if is_taken else ";"
        cells = cells.with_columns(_text.str.split(delimiter)).explode("text")
    cells = cells.with_columns(_text.str.strip_chars()).filter(_text != "")
    kind = field.kind
    if guesses_types and not kind:
        kind = next((name for name, form in _GUESSED.items() if _fit(cells, form).all()), "")
    if kind in _STATED:
        rows = pl.int_range(len(table.rows), eager=True, dtype=pl.UInt32)
        is_bad = rows.is_in(cells["row"].filter(~_fit(cells, _STATED[kind])).implode())
        fix = "Write it like 1964, 8.5 or 1996-03-08, or take the type out of the header."
        table.reject(is_bad, field.header, f"is not of the type {kind}", fix)
    return cells.select("row", literal=_literal(kind))


def _fit(cells: pl.DataFrame, form: str) -> pl.Series:
    return cells["text"].str.contains(f"^(?:{form})$")


def _with_json_lists_split(cells: pl.DataFrame) -> pl.DataFrame:
    is_list = _fit(cells, r"(?s)\[.*\]")
    if is_list.any():
        # Text may have brackets around it without being a list.
        with suppress(pl.exceptions.PolarsError):
            lists = cells.filter(is_list).with_columns(_text.str.json_decode(pl.List(pl.String)))
            return pl.concat([cells.filter(~is_list), lists.explode("text")])
    return cells


def _literal(kind: str) -> pl.Expr:
    text = _text
    if kind == "boolean":
        # Neo4j takes anything else for false.
        text = (text.str.to_lowercase() == "true").cast(pl.String)
    elif kind in DATE_TIMES:
        text = text.str.replace(r"\[.*\]$", "")
    # The escapes of JSON are those of N-Triples.
    encoded = pl.struct(text=text).struct.json_encode()
    literal = encoded.str.strip_prefix('{"text":').str.strip_suffix("}")
    return literal + f"^^<{XSD}{_DATATYPES[kind]}>" if kind in _DATATYPES else literal
