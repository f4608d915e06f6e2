"""Parsed RDF as a table, without a Python object for any term.

pyoxigraph writes what it parses as canonical N-Triples, and Polars splits the lines.
"""

from collections.abc import Iterable
from typing import NamedTuple

import polars as pl
import pyoxigraph as ox

from kgmotif.data.statements import FACT_COLUMNS, no_rows
from kgmotif.data.terms import RDF, XSD

# Lines that are certainly valid and canonical. These patterns may refuse anything.
_CHARACTER = r"(?:[A-Za-z0-9._~!$&'()*+,;=:@/?-]|%[0-9A-Fa-f]{2})"
_IRI = rf"<https?://[A-Za-z0-9.-]+(?:/{_CHARACTER}*)?(?:#{_CHARACTER}*)?>"
_NODE = rf"(?:{_IRI}|_:[A-Za-z0-9]+)"
_TEXT = r'"(?:[^"\\\x00-\x1f\x7f\x{fffe}\x{ffff}]|\\["\\nr])*"'
_CANONICAL = rf"^{_NODE} {_IRI} (?:{_NODE}|{_TEXT}(?:@[a-z]{{2,3}}|\^\^{_IRI})?) \.$"
_SPECIAL_DATATYPES = (f"<{XSD}string> .", f"<{RDF}langString> .", f"<{RDF}dirLangString> .")
_BEFORE_GRAPH_NAME = r'^(".*"\S*|<<\(.*\)>>|\S+)'


class Document(NamedTuple):
    """The triples of one source. Its blank nodes are its own."""

    triples: pl.DataFrame
    prefixes: dict[str, str]


def table_of(quads: Iterable[ox.Quad], *, named_graphs: bool = False) -> pl.DataFrame:
    """`subject`, `predicate` and `object`. The triples of named graphs count like any other."""
    content = ox.serialize(quads, format=ox.RdfFormat.N_QUADS)
    table = _split(pl.read_lines(content)) if content else no_rows(*FACT_COLUMNS)
    if named_graphs:
        return table.with_columns(pl.col("object").str.extract(_BEFORE_GRAPH_NAME))
    return table


def table_of_ntriples(content: bytes) -> pl.DataFrame:
    """Most lines of an N-Triples file are canonical already. Only the rest need the parser."""
    line = pl.col("line")
    special = pl.any_horizontal(line.str.ends_with(ending) for ending in _SPECIAL_DATATYPES)
    lines = pl.scan_lines(content).with_columns(ready=line.str.contains(_CANONICAL) & ~special)
    checked = lines.collect()
    rest = checked.filter(~pl.col("ready"))["line"].str.join("\n").item()
    parsed = table_of(ox.parse(rest, ox.RdfFormat.N_TRIPLES))
    return pl.concat([_split(checked.filter("ready")), parsed])


def _split(lines: pl.DataFrame) -> pl.DataFrame:
    terms = pl.col("line").str.strip_suffix(" .").str.splitn(" ", 3)
    return lines.lazy().select(terms.struct.rename_fields(FACT_COLUMNS).struct.unnest()).collect()
