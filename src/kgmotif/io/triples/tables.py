"""Tells what each table of a graph holds, and hands it to its reader."""

from collections.abc import Sequence

import polars as pl

from kgmotif.errors import InputError, quoted
from kgmotif.io.tables.column_matching import header_row
from kgmotif.io.triples.headerless import label_pairs, lacks_header, unnamed_triples, width_of
from kgmotif.io.triples.neo4j import read_neo4j
from kgmotif.io.triples.neo4j_headers import neo4j_header, with_header_files
from kgmotif.io.triples.node_tables import is_node_table, read_node_table
from kgmotif.io.triples.opened import OpenedTable, opened_tables
from kgmotif.io.triples.plain import FACT_HEADERS, named_triples, statements_in
from kgmotif.io.triples.statements import Statements
from kgmotif.sources import Source

_CELLS_SHOWN = 10
_LONGEST_CELL = 40


def read_tables(sources: Sequence[Source]) -> tuple[Statements, list[pl.DataFrame]]:
    """What some tables state, and their lists of `term` and `label`.

    The labels come apart, since they may be for the nodes or properties of any source.
    """
    tables = [table for source in sources for table in opened_tables(source, FACT_HEADERS)]
    triples = []
    of_neo4j = []
    typings = []
    labels = []
    for table in with_header_files(tables, _has_known_header):
        if neo4j_header(table):
            of_neo4j.append(table)
        elif _names_triples(table):
            triples.append(named_triples(table))
        elif is_node_table(table):
            types, names = read_node_table(table)
            typings.append(types)
            labels += names
        elif not lacks_header(table):
            _require_some_header(table)
            # This fails, and says which column is missing.
            triples.append(named_triples(table))
        elif width_of(table) == 2:
            labels.append(label_pairs(table))
        else:
            triples.append(unnamed_triples(table))
    parts = [statements_in(triples + typings)]
    if of_neo4j:
        parts.append(read_neo4j(of_neo4j))
    return Statements.merge(parts), labels


def _require_some_header(table: OpenedTable) -> None:
    """Raise an error if a file's first row may be data, as it names no column of triples."""
    _, n_named = header_row(table.first_rows, FACT_HEADERS)
    if table.may_lack_header and not n_named:
        cells = quoted(cell[:_LONGEST_CELL] for cell in table.top_row[:_CELLS_SHOWN])
        raise InputError(
            f"{table.origin} has no column 'subject', and is no plain list of triples. It starts "
            f"with {cells}. Its first line must name its columns, such as subject, predicate and "
            "object."
        )


def _has_known_header(table: OpenedTable) -> bool:
    return bool(neo4j_header(table)) or _names_triples(table) or is_node_table(table)


def _names_triples(table: OpenedTable) -> bool:
    _, n_named = header_row(table.first_rows, FACT_HEADERS)
    return n_named == len(FACT_HEADERS) or bool(table.layout.columns)
