"""Reads tables without a header: triples, as benchmarks publish them, and lists of labels.

Nothing names the columns, so their values must bear out the usual order.
"""

import logging
import re
from dataclasses import replace

import polars as pl

from kgmotif.data.graph_tables import FACT_COLUMNS
from kgmotif.errors import InputError, quoted
from kgmotif.io.tables.column_matching import matching
from kgmotif.io.triples.opened import OpenedTable
from kgmotif.io.triples.plain import FACT_HEADERS, named_triples

# What pandas, Polars and Spark call the columns of a file that has no header.
_NUMBERED = re.compile(r"(column_?|_c)?\d", re.IGNORECASE)
# In fewer rows, it shows nothing that values do not recur.
_ENOUGH_ROWS = 20
# A graph has far fewer properties than nodes. This many times more is another order of columns.
_TOO_MANY_PROPERTIES = 10
_ADD_A_HEADER = "Add a first line that names its columns"

log = logging.getLogger(__name__)


def lacks_header(table: OpenedTable) -> bool:
    """Whether a table may be triples or labels whose columns have no names."""
    row = table.top_row
    if not table.may_lack_header:
        return len(row) == len(FACT_COLUMNS) and all(map(_NUMBERED.fullmatch, row))
    n_named = sum(bool(matching(names[:3], row)) for names in FACT_HEADERS.values())
    return n_named < 2 and width_of(table) in (2, 3)


def width_of(table: OpenedTable) -> int:
    """The number of columns that the first rows fill."""
    if _has_spaces_between_cells(table):
        return len(FACT_COLUMNS)
    return max(sum(bool(cell.strip()) for cell in row) for row in table.first_rows)


def _has_spaces_between_cells(table: OpenedTable) -> bool:
    rows = list(filter(None, table.first_rows))
    is_undivided = not table.layout.separator and all(len(row) == 1 for row in rows)
    return is_undivided and all(len(row[0].split()) == len(FACT_COLUMNS) for row in rows)


def with_fact_header(table: OpenedTable) -> OpenedTable:
    """A table that `lacks_header`, with its columns named subject, predicate and object."""
    if not table.may_lack_header:
        columns = dict(zip(FACT_COLUMNS, table.top_row, strict=True))
        return replace(table, layout=replace(table.layout, columns=columns))
    if _has_spaces_between_cells(table):
        table = replace(table, separator=" ")
    return table.with_header(FACT_COLUMNS)


def unnamed_triples(table: OpenedTable) -> pl.DataFrame:
    """The rows of a table of three columns, as subject, predicate and object."""
    triples = named_triples(with_fact_header(table))
    if table.may_lack_header and _starts_with_header(triples):
        raise InputError(
            f"{table.origin} seems to have the header {quoted(triples.row(0))}, as those words "
            "are in no other row. Call its columns subject, predicate and object. If that row is "
            "a fact, add such a header above it."
        )
    if _has_predicates_elsewhere(triples):
        raise InputError(
            f"{table.origin} has no header, and its middle column does not look like properties. "
            f"{_ADD_A_HEADER} in their order, such as subject, object and predicate."
        )
    if len(triples):
        first = quoted(triples.row(0))
        log.info(f"{table.origin} has no known header. Its first fact is read as {first}.")
    return triples


def _starts_with_header(triples: pl.DataFrame) -> bool:
    """Whether the first row's cells are nowhere else, in a table whose predicates recur."""
    rest = triples[1:]
    if len(rest) < _ENOUGH_ROWS or rest["predicate"].n_unique() * 2 > len(rest):
        return False
    return not any(column.is_in(triples.row(0)).any() for column in rest)


def _has_predicates_elsewhere(triples: pl.DataFrame) -> bool:
    subjects, predicates, objects = (column.unique() for column in triples)
    fewest = min(len(subjects), len(objects))
    if len(predicates) < _ENOUGH_ROWS or len(predicates) <= fewest:
        return False
    nodes = pl.concat([subjects, objects])
    are_nodes = predicates.is_in(nodes.implode()).sum() * 2 > len(predicates)
    return are_nodes or len(predicates) > _TOO_MANY_PROPERTIES * fewest


def label_pairs(table: OpenedTable) -> pl.DataFrame:
    """The `term` and `label` of a table of two columns."""
    read = table.with_header(["id", "label"]).read({"id": ("id",), "label": ("label",)})
    pairs = pl.DataFrame({"term": read.ids("id"), "label": read.text("label")}).drop_nulls()
    labels = pairs["label"]
    are_numbers = labels.str.contains(r"^\d+$").all()
    are_terms = labels.is_in(pairs["term"].implode()) & (labels != pairs["term"])
    # Types recur, and links lead to nodes.
    if are_numbers or labels.n_unique() * 2 <= len(pairs) or are_terms.sum() * 4 > len(pairs):
        raise InputError(
            f"{table.origin} has two columns and no known header, and does not look like labels. "
            f"{_ADD_A_HEADER}: id and label, or id and type. Facts need a third, the predicate."
        )
    log.info(f"{table.origin} has no known header. It is read as ids and their labels.")
    return pairs
