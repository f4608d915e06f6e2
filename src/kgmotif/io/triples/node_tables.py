"""Reads the tables of labels and types that come beside a table of triples."""

import logging

import polars as pl

from kgmotif.errors import quoted
from kgmotif.io.tables.column_matching import matching
from kgmotif.io.triples.coded import TERM
from kgmotif.io.triples.opened import OpenedTable

_ID = ("id", ["entity id", "node id", "relation id", "property id", "iri", "uri"])
# These name the ids only in the first column. Elsewhere they may be the object of a triple.
_FIRST_ID = ("entity", "node", "relation", "property", "predicate")
_LABEL = ("label", ["name"], ["title"])
_TYPE = ("type", ["class"], ["type id", "class id"])
_TYPE_LABEL = ("type label", "type name", "class label", "class name")

log = logging.getLogger(__name__)


def is_node_table(table: OpenedTable) -> bool:
    """Whether a table has a column of ids, and one of their labels or types."""
    header = table.top_row
    return bool(_id_headers(header) and (matching(_LABEL, header) or matching(_TYPE, header)))


def _id_headers(header: list[str]) -> list[str]:
    return matching(_ID, header) or matching(_FIRST_ID, header[:1])


def read_node_table(opened: OpenedTable) -> tuple[pl.DataFrame, list[pl.DataFrame]]:
    """The table's types as triples, and its lists of `term` and `label`."""
    optional = {"label": _LABEL, "type": _TYPE, "type label": _TYPE_LABEL}
    table = opened.read({"id": _id_headers(opened.top_row)[:1]}, optional)
    if table.unused:
        log.info(f"{table.origin} gives labels and types. Left out {quoted(table.unused[:8])}.")
    columns = [table.text(name) for name in optional if name in table]
    missing = [pl.lit(None, pl.String).alias(name) for name in optional if name not in table]
    rows = pl.DataFrame([table.ids("id"), *columns]).with_columns(missing)
    types = rows.select(subject="id", predicate=pl.lit("type"), object="type")
    labels = [
        rows.select(term="id", label="label").drop_nulls(),
        rows.select(term="type", label="type label").drop_nulls(),
    ]
    return types.drop_nulls().cast(TERM), [each for each in labels if len(each)]
