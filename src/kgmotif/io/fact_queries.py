"""Reads a table of queries for missing facts: `subject,predicate,object`, with one end empty."""

import polars as pl

from kgmotif.data.graph_tables import FACT_COLUMNS
from kgmotif.errors import InputError
from kgmotif.io.tables.stacking import origin_of
from kgmotif.io.tables.table import LINE, Table
from kgmotif.io.triples.headerless import lacks_header, with_fact_header
from kgmotif.io.triples.opened import opened_tables
from kgmotif.io.triples.plain import FACT_HEADERS
from kgmotif.sources import Source


def read_queries(source: Source) -> Table:
    """The three columns as text. Each row has a predicate, and null at exactly one end.

    An end may also be written `?`, and a column that would be empty throughout may be left out.
    Without a header, the three are in their usual order.
    """
    opened, *others = opened_tables(source, FACT_HEADERS)
    if others:
        raise InputError(f"{origin_of(source)} holds several tables. Give the queries as one.")
    if lacks_header(opened):
        opened = with_fact_header(opened)
    ends = {name: FACT_HEADERS[name] for name in ("subject", "object")}
    table = opened.read({"predicate": FACT_HEADERS["predicate"]}, ends)
    if table.rows.is_empty():
        raise InputError(f"{table.origin} has no queries.")
    table.ids("predicate")
    empty = pl.lit(None, pl.String)
    columns = {
        name: table.text(name).replace("?", None) if name in table else empty
        for name in FACT_COLUMNS
    }
    table = table.with_rows(table.rows.select(LINE, **columns))
    has_subject = table.rows["subject"].is_not_null()
    has_object = table.rows["object"].is_not_null()
    fix = "A query has a predicate and one end, and asks for the other."
    table.reject(has_subject & has_object, "object", "is given, and so is the subject", fix)
    table.reject(~has_subject & ~has_object, "object", "is empty, and so is the subject", fix)
    return table
