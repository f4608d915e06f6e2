"""Checks that a stored dataset is one that kgmotif could have built. Kernels trust its indices."""

from dataclasses import fields, is_dataclass
from typing import Any, get_args, get_origin

import numpy as np
import polars as pl

from kgmotif.arrays import Float64, Int32, Int64, Rows
from kgmotif.data.graph import Graph
from kgmotif.data.ids import Ids
from kgmotif.data.interactions import Interactions
from kgmotif.data.triples.statements import BIN_SCHEMA, VALUE_SCHEMA, no_rows
from kgmotif.data.users import UserFacts

_DTYPES: dict[Any, type] = {Int32: np.int32, Int64: np.int64, Float64: np.float64}


def check_dataset(part: Any) -> None:
    """Raise a `ValueError` that names the first fault of a dataset, or of a part of one."""
    for field in fields(part):
        value = getattr(part, field.name)
        _require(_is_a(value, field.type), field.name)
        if is_dataclass(value):
            check_dataset(value)
    if isinstance(part, Interactions):
        _check_events(part)
    elif isinstance(part, Graph):
        _check_graph(part)
    elif isinstance(part, UserFacts):
        _check_rows(part.by_user, len(part.users), len(part.texts), "facts about users")


def _is_a(value: Any, kind: Any) -> bool:
    """Whether a value is what a field's annotation says, as far as that can be told."""
    if kind in _DTYPES:
        return isinstance(value, np.ndarray) and value.ndim == 1 and value.dtype == _DTYPES[kind]
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is dict:
        return isinstance(value, dict) and all(_is_a(each, arguments[1]) for each in value.values())
    if origin is list:
        return isinstance(value, list) and all(_is_a(each, arguments[0]) for each in value)
    if kind is Ids:
        return _is_text(value.text) and value.text.n_unique() == len(value)
    return not isinstance(kind, type) or isinstance(value, kind)


def _is_text(column: pl.Series) -> bool:
    return column.dtype == pl.String and not column.has_nulls()


def _check_events(events: Interactions) -> None:
    _check_rows(events.histories, len(events.users), len(events.items), "histories")
    for name, column in vars(events).items():
        _require(not isinstance(column, np.ndarray) or len(column) == len(events), name)


def _check_rows(rows: Rows, n_rows: int, n_targets: int, name: str) -> None:
    _require(_is_a(rows.offsets, Int64) and _is_a(rows.values, Int32), name)
    _require(_divide(rows.offsets, len(rows.values), n_rows), name)
    _require(_are_below(n_targets, rows.values), name)


def _check_graph(graph: Graph) -> None:
    _require(_is_text(graph.labels), "labels")
    _require(len(graph.subjects) == len(graph.predicates) == len(graph.objects), "facts")
    _require(_are_below(len(graph.nodes), graph.subjects, graph.objects), "facts")
    _require(_are_below(len(graph.properties), graph.predicates), "facts")
    _require(len(graph.typed_nodes) == len(graph.declared_types), "types")
    _require(_are_below(len(graph.nodes), graph.typed_nodes), "types")
    _require(_are_below(len(graph.classes), graph.declared_types), "types")
    _require(_are_below(len(graph.nodes), graph.blank_nodes), "blank_nodes")
    _require(graph.bins.schema == BIN_SCHEMA, "bins")
    _require(graph.values.schema == VALUE_SCHEMA, "values")
    _require(graph.aliases.schema == no_rows("term", "source").schema, "aliases")
    if (units := graph.collection) is not None:
        _require(_divide(units.node_offsets, len(graph.nodes), len(units)), "collection")


def _divide(offsets: Int64, n_values: int, n_rows: int) -> bool:
    has_ends = len(offsets) == n_rows + 1 and offsets[0] == 0 and offsets[-1] == n_values
    return bool(has_ends and (offsets[:-1] <= offsets[1:]).all())


def _are_below(limit: int, *columns: Int32) -> bool:
    return all(each.min(initial=0) >= 0 and each.max(initial=-1) < limit for each in columns)


def _require(holds: bool, name: str) -> None:
    if not holds:
        raise ValueError(f"its data has invalid {name.replace('_', ' ')}")
