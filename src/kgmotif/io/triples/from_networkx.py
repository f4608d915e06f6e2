"""Reads a NetworkX graph, without importing NetworkX."""

import math
from collections.abc import Mapping, Sequence
from datetime import date, datetime
from typing import Any

import numpy as np
import polars as pl

from kgmotif.data.graph_tables import FACT_COLUMNS
from kgmotif.data.ids import id_text
from kgmotif.data.terms import XSD
from kgmotif.data.vocabulary import Vocabulary
from kgmotif.errors import InputError
from kgmotif.io.triples.statements import Statements

_PREDICATE = ("predicate", "property", "relation", "label", "type")
_TYPE = ("type", "class")
_LABEL = ("label", "name", "title")
_PLAIN_EDGE = "linked_to"


def read_networkx(graph: Any) -> Statements:
    """A node's other attributes are values. An undirected edge is a fact in both directions."""
    if len(set(map(id_text, graph))) < len(graph):
        raise InputError(
            'Two nodes of the NetworkX graph read the same, like 1 and "1". Rename one.'
        )
    facts: list[tuple[str, ...]] = []
    edges = graph.edges(keys=True, data=True) if graph.is_multigraph() else graph.edges(data=True)
    for source, target, *key, attributes in edges:
        fallback = key[0] if key and isinstance(key[0], str) else _PLAIN_EDGE
        fact = (
            id_text(source),
            next(iter(_texts(attributes, _PREDICATE)), fallback),
            id_text(target),
        )
        facts += [fact] if graph.is_directed() else [fact, fact[::-1]]
    types = []
    labels = []
    literals = []
    for node, attributes in graph.nodes(data=True):
        term = id_text(node)
        types += [(term, name) for name in _texts(attributes, _TYPE)]
        labels += [(term, label) for label in _texts(attributes, _LABEL)[:1]]
        literals += [
            (term, str(name), _literal(value))
            for name, values in attributes.items()
            if name not in (*_TYPE, *_LABEL)
            for value in _each(values)
        ]
    symmetric = [] if graph.is_directed() else sorted({name for _, name, _ in facts})
    return Statements(
        facts=_table(facts, FACT_COLUMNS),
        literals=_table(literals, FACT_COLUMNS),
        labels=_table(labels, ("term", "label")),
        types=_table(types, ("term", "class")),
        vocabulary=Vocabulary(inverses={name: [name] for name in symmetric}),
        n_triples=sum(len(set(rows)) for rows in (facts, literals, labels, types)),
    )


def _table(rows: Sequence[tuple[str, ...]], columns: Sequence[str]) -> pl.DataFrame:
    return pl.DataFrame(rows, dict.fromkeys(columns, pl.String), orient="row")


def _texts(attributes: Mapping[str, Any], names: Sequence[str]) -> list[str]:
    return [str(value) for name in names for value in _each(attributes.get(name))]


def _each(values: Any) -> list[Any]:
    several = values if isinstance(values, list | set | frozenset | tuple) else [values]
    plain = (value.item() if isinstance(value, np.generic) else value for value in several)
    return [v for v in plain if v is not None and not (isinstance(v, float) and math.isnan(v))]


def _literal(value: Any) -> str:
    import pyoxigraph as ox

    if isinstance(value, date):
        datatype = "dateTime" if isinstance(value, datetime) else "date"
        return str(ox.Literal(value.isoformat(), datatype=ox.NamedNode(XSD + datatype)))
    return str(ox.Literal(value if isinstance(value, bool | int | float) else str(value)))
