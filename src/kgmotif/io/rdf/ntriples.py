"""Parsed RDF as a table, without a Python object for any term.

pyoxigraph writes what it parses as canonical N-Triples, and Polars splits the lines.
"""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from io import BufferedIOBase
from typing import NamedTuple

import polars as pl
import pyoxigraph as ox

from kgmotif.data.graph_tables import FACT_COLUMNS, no_rows
from kgmotif.data.terms import RDF, XSD
from kgmotif.io.triples.coded import TERM, per_term

# Terms that are certainly valid and canonical. These patterns may refuse anything.
_CHARACTER = r"(?:[A-Za-z0-9._~!$&'()*+,;=:@/?-]|%[0-9A-Fa-f]{2})"
_IRI = rf"<https?://[A-Za-z0-9.-]+(?:/{_CHARACTER}*)?(?:#{_CHARACTER}*)?>"
_NODE = rf"(?:{_IRI}|_:[A-Za-z0-9]+)"
_TEXT = r'"(?:[^"\\\x00-\x1f\x7f\x{fffe}\x{ffff}]|\\["\\nr])*"'
_OBJECT = rf"{_NODE}|{_TEXT}(?:@[a-z]{{2,3}}|\^\^{_IRI})?"
_SPECIAL_DATATYPE = rf"\^<({XSD}string|{RDF}langString|{RDF}dirLangString)>$"
_BEFORE_GRAPH_NAME = r'^(".*"\S*|<<\(.*\)>>|\S+)'
_BLOCK_SIZE = 2**24


class Document(NamedTuple):
    """The triples of one source. Its blank nodes are its own."""

    triples: pl.DataFrame
    prefixes: dict[str, str]


def table_of(quads: Iterable[ox.Quad], *, named_graphs: bool = False) -> pl.DataFrame:
    """A table of `subject`, `predicate` and `object`. Triples of named graphs count too."""
    content = ox.serialize(quads, format=ox.RdfFormat.N_QUADS)
    table = _split(pl.read_lines(content) if content else no_rows("line"))
    if named_graphs:
        table = table.with_columns(pl.col("object").str.extract(_BEFORE_GRAPH_NAME))
    return table.cast(TERM)


def table_of_ntriples(file: BufferedIOBase, block_size: int = _BLOCK_SIZE) -> pl.DataFrame:
    """An N-Triples file as a table of terms.

    Most lines of an N-Triples file are canonical already. Only the rest need the parser.
    """

    def next_block() -> bytes:
        return file.read(block_size) + file.readline()

    tables = [table_of([])]
    # The next block is unpacked while this one is split.
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next_block)
        while block := coming.result():
            coming = reader.submit(next_block)
            tables += _tables_of_lines(pl.read_lines(block))
    return pl.concat(tables, rechunk=True)


def _tables_of_lines(lines: pl.DataFrame) -> list[pl.DataFrame]:
    table = _split(lines).cast(TERM)

    def fits(column: str, pattern: str) -> pl.Series:
        def is_canonical(terms: pl.Series) -> pl.Series:
            return terms.str.contains(f"^(?:{pattern})$") & ~terms.str.contains(_SPECIAL_DATATYPE)

        return per_term(table[column], is_canonical)

    ready = lines["line"].str.ends_with(" .") & fits("object", _OBJECT)
    ready &= fits("subject", _NODE) & fits("predicate", _IRI)
    if ready.all():
        return [table]
    rest = lines["line"].filter(~ready).str.join("\n").item()
    return [table.filter(ready), table_of(ox.parse(rest, ox.RdfFormat.N_TRIPLES))]


def _split(lines: pl.DataFrame) -> pl.DataFrame:
    """The terms of each line: cut at the first two spaces, less the closing full stop."""
    terms = lines["line"].str.head(-2).str.splitn(" ", len(FACT_COLUMNS))
    return terms.struct.rename_fields(FACT_COLUMNS).struct.unnest().fill_null("")
