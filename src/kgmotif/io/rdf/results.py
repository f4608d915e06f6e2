"""The rows of a reply in either of SPARQL's standard formats.

pyoxigraph's parser is not used, because it refuses a blank node whose label Turtle could not
write. These formats allow any, and Virtuoso's are like `nodeID://b1`.
"""

import json
from typing import Any
from xml.etree import ElementTree

import polars as pl
import pyoxigraph as ox

from kgmotif.io.rdf.ntriples import table_of

Term = dict[str, Any]
"""As the JSON format has it: `type`, `value`, and perhaps `datatype` or `xml:lang`."""
Row = dict[str, Term]

_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_TRIPLE_PARTS = ("subject", "predicate", "object")


def rows_in(content: bytes, media_type: str) -> list[Row]:
    if media_type.endswith("json"):
        return list(json.loads(content)["results"]["bindings"])
    results = ElementTree.fromstring(content).find("{*}results")
    if results is None:
        raise ValueError("it has no results")
    return [{cell.attrib["name"]: _xml_term(cell[0]) for cell in row} for row in results]


def _xml_term(element: ElementTree.Element) -> Term:
    kind = element.tag.rpartition("}")[2]
    if kind == "triple":
        terms = [_xml_term(part[0]) for part in element]
        return {"type": kind, "value": dict(zip(_TRIPLE_PARTS, terms, strict=True))}
    return {
        "type": kind,
        "value": element.text or "",
        "datatype": element.get("datatype"),
        "xml:lang": element.get(_LANGUAGE),
    }


def triples_in(rows: list[Row]) -> pl.DataFrame:
    """The table of `?s ?p ?o`, with a number's digits from `?digits`.

    Its column `is_typed` tells "a" from "a"^^xsd:string, which some stores count as two.
    """
    quads = []
    for row in rows:
        object_ = row["o"]
        if digits := row.get("digits", {}).get("value"):
            object_ = object_ | {"value": digits}
        quads.append(ox.Quad(_node(row["s"]), _node(row["p"]), _node(object_)))
    is_typed = pl.Series([bool(row["o"].get("datatype")) for row in rows], dtype=pl.Boolean)
    return table_of(quads).with_columns(is_typed=is_typed)


def _node(term: Term) -> Any:
    value = term["value"]
    if term["type"] == "uri":
        return ox.NamedNode(value)
    if term["type"] == "bnode":
        return ox.BlankNode("b" + value.encode().hex())
    if term["type"] == "triple":
        return ox.Triple(*(_node(value[part]) for part in _TRIPLE_PARTS))
    if language := term.get("xml:lang"):
        return ox.Literal(value, language=language)
    if datatype := term.get("datatype"):
        return ox.Literal(value, datatype=ox.NamedNode(datatype))
    return ox.Literal(value)
