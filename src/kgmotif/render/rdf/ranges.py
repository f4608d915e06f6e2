"""The literals that a value node stands for, as typed RDF literals."""

from typing import NamedTuple

import numpy as np
import polars as pl
import pyoxigraph as ox

from kgmotif.data.graph import Graph
from kgmotif.data.terms import XSD
from kgmotif.io.triples.dates import DATE_TYPES, date_text

# Each has a value space of its own in OWL. Integers are decimals.
_NUMBER_TYPES = ("decimal", "double", "float")


class Literals(NamedTuple):
    """Some listed literals, or a range of numbers or dates.

    Attributes:
        listed: The literals, if they can be listed.
        is_date: Whether the range is of days since 1970.
        low: The least value of the range, or minus infinity.
        high: The first value beyond it. For a single number, that number.
        datatypes: The XSD types that the property's values have, without their subtypes.
    """

    listed: tuple[ox.Literal, ...] = ()
    is_date: bool = False
    low: float = -np.inf
    high: float = np.inf
    datatypes: tuple[str, ...] = ()

    @staticmethod
    def of(term: str, graph: Graph) -> "Literals":
        """What a value node stands for."""
        rows = graph.values.filter(pl.col("term") == term)
        row = rows.row(0, named=True)
        if row["scale"] is None:
            return Literals(tuple(map(_parsed, rows["literal"])))
        is_date = row["scale"] == "date"
        used = {_primitive(name) for name in graph.vocabulary.datatypes.get(row["property"], [])}
        possible = DATE_TYPES if is_date else _NUMBER_TYPES
        datatypes = tuple(name for name in possible if name in used) or possible
        if np.isinf(row["low"]) and row["low"] == row["high"]:
            datatypes = tuple(name for name in datatypes if name != "decimal")
        return Literals((), is_date, row["low"], row["high"], datatypes)

    def bounds(self, datatype: str, zone: str = "") -> list[tuple[str, ox.Literal]]:
        """The range's facets in one datatype, under the names that XSD and SHACL both use."""
        if self.low == self.high:
            ends = {"minInclusive": self.low, "maxInclusive": self.high}
        else:
            ends = {"minInclusive": self.low, "maxExclusive": self.high}
            ends = {facet: end for facet, end in ends.items() if np.isfinite(end)}
        return [(facet, _literal(end, datatype, zone)) for facet, end in ends.items()]


def _primitive(datatype: str) -> str:
    if datatype == "dateTimeStamp":
        return "dateTime"
    return datatype if datatype in (*_NUMBER_TYPES, *DATE_TYPES) else "decimal"


def _parsed(literal: str) -> ox.Literal:
    """A literal that is written as in N-Triples."""
    [quad] = ox.parse(f"<n:> <n:> {literal} .", ox.RdfFormat.N_TRIPLES, lenient=True)
    assert isinstance(quad.object, ox.Literal)
    return quad.object


def _literal(value: float, datatype: str, zone: str) -> ox.Literal:
    """A number, or a day since 1970, in a datatype."""
    if datatype == "date":
        text = date_text(value, "D")
    elif datatype == "dateTime":
        text = f"{date_text(value, 'D')}T00:00:00{zone}"
    else:
        text = np.format_float_positional(value, trim="-").replace("inf", "INF")
        if datatype == "decimal" and "." not in text:
            datatype = "integer"
    return ox.Literal(text, datatype=ox.NamedNode(XSD + datatype))
