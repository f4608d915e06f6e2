"""The labels that a user gives units, and the names by which units may be called."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from kgmotif.arrays import Int32
from kgmotif.data.graph import Graph
from kgmotif.data.ids import Ids, as_text, id_text
from kgmotif.data.terms import short_names
from kgmotif.errors import InputError, quoted
from kgmotif.io.tables.column_matching import matching
from kgmotif.io.tables.float_ids import exact_ids
from kgmotif.io.tables.reading import read_table
from kgmotif.io.tables.table import Table
from kgmotif.io.triples.opened import opened_tables
from kgmotif.sources import Source
from kgmotif.text import count_of

LabelSource: TypeAlias = Source | Mapping[Any, Any]
"""A table of `unit,label`, or a mapping from units to labels."""

_HEADERS = {
    "unit": ("unit", ["id", "iri", "node", "graph", "graph id", "subject"]),
    "label": ("label", ["class", "group", "target", "y"]),
}
_SHOWN = 3

log = logging.getLogger(__name__)


def read_labels(source: LabelSource, units: Ids, graph: Graph) -> pl.DataFrame:
    """Rows of a `unit`'s place and its `label`. A row with no label or no known unit is skipped."""
    origin, names, labels = _columns_of(source, units, graph)
    rows = pl.DataFrame({"name": names, "label": labels}).drop_nulls("label")
    if rows.is_empty():
        raise InputError(f"{origin}: no unit has a label.")
    rows = rows.with_columns(unit=find_units(rows["name"], units, graph))
    unknown = rows.filter(pl.col("unit") < 0)["name"].unique(maintain_order=True)
    rows = rows.filter(pl.col("unit") >= 0)
    if rows.is_empty():
        raise InputError(
            f"{origin} names none of the units. It has {quoted(unknown[:_SHOWN])}, "
            f"and the units' ids look like {quoted(units.text[:_SHOWN])}."
        )
    if len(unknown):
        log.warning(
            f"{origin}: skipped {count_of(len(unknown), 'name')} of no unit, "
            f"such as {quoted(unknown[:_SHOWN])}."
        )
    return rows.select("unit", "label")


def _columns_of(source: Any, units: Ids, graph: Graph) -> tuple[str, pl.Series, pl.Series]:
    """What to call the source, its names of units, and their labels."""
    # A series of pandas is no `Mapping`, but has its method.
    if hasattr(source, "items") and not hasattr(source, "columns"):
        pairs = dict(source.items())
        if all(np.ndim(label) == 0 for label in pairs.values()):
            names = pl.Series(map(id_text, pairs), dtype=pl.String)
            return "labels", names, label_text(pairs.values())
    table = _table_of(source, units, graph).having("unit")
    return table.origin, exact_ids(table, "unit"), table.text("label")


def _table_of(source: Source, units: Ids, graph: Graph) -> Table:
    """The table of labels. If it has just two columns, they may have any names, or none."""
    opened, *others = opened_tables(source, _HEADERS)
    if others:
        return read_table(source, _HEADERS)
    top_row = [cell.strip() for cell in opened.top_row]
    is_named = all(matching(names, top_row) for names in _HEADERS.values())
    if is_named or len(top_row) != len(_HEADERS) or opened.layout.columns:
        return opened.read(_HEADERS)
    first, second = top_row
    first_cells = pl.Series([first], dtype=pl.String)
    if opened.may_lack_header and find_units(first_cells, units, graph)[0] >= 0:
        return opened.with_header(list(_HEADERS)).read(_HEADERS)
    if matching(_HEADERS["label"], [first]) or matching(_HEADERS["unit"], [second]):
        first, second = second, first
    if not (first and second):
        return opened.read(_HEADERS)
    log.info(f"{opened.origin}: {first!r} is read as the unit, and {second!r} as its label.")
    layout = replace(opened.layout, columns={"unit": first, "label": second})
    return replace(opened, layout=layout).read(_HEADERS)


def label_text(labels: Iterable[Any]) -> pl.Series:
    """Labels of any plain type as text. What is missing, such as NaN, becomes null."""
    plain = [one.item() if isinstance(one, np.generic) else one for one in labels]
    is_known = [isinstance(one, str | int | float) and one == one for one in plain]
    kept = [one if known else None for one, known in zip(plain, is_known, strict=True)]
    return as_text(pl.Series(kept, strict=False))


def find_units(names: pl.Series, units: Ids, graph: Graph) -> Int32:
    """The place of each named unit, or -1.

    A name is an id, a prefixed name, the last part of an IRI or a label, and must fit just one.
    """
    places = units.find_twins(names.str.strip_prefix("<").str.strip_suffix(">"))
    if graph.collection is not None or (places >= 0).all():
        return places
    for row in np.flatnonzero(places < 0).tolist():
        places[row] = units.find_each(graph.vocabulary.expansions(names[row])).max(initial=-1)
    for spellings in (short_names(units.text), graph.labels.gather(graph.nodes.find(units.text))):
        unique = spellings.is_unique().arg_true()
        found = Ids(spellings.gather(unique)).find(names)
        is_new = (places < 0) & (found >= 0)
        places[is_new] = unique.to_numpy()[found[is_new]]
    return places
