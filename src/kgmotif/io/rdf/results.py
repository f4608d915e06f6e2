"""The rows of a reply in either of SPARQL's standard formats.

pyoxigraph's parser is not used, because it refuses a blank node whose label Turtle could not
write. These formats allow any, and Virtuoso's are like `nodeID://b1`.
"""

import json
from collections.abc import Collection
from functools import lru_cache
from typing import Any
from xml.etree import ElementTree

import polars as pl
import pyoxigraph as ox

from kgmotif.data.graph_tables import FACT_COLUMNS
from kgmotif.io.triples.coded import TERM

Term = dict[str, Any]
"""As the JSON format has it: `type`, `value`, and perhaps `datatype` or `xml:lang`."""
Row = dict[str, Term]

_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"


def rows_in(content: bytes, media_type: str) -> list[Row]:
    """The rows of a reply in JSON or XML."""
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
        return {"type": kind, "value": dict(zip(FACT_COLUMNS, terms, strict=True))}
    return {
        "type": kind,
        "value": element.text or "",
        "datatype": element.get("datatype"),
        "xml:lang": element.get(_LANGUAGE),
    }


def triples_in(rows: list[Row]) -> pl.DataFrame:
    """The table of `?s ?p ?o` in canonical N-Triples, with a number's digits from `?digits`.

    Its column `is_typed` tells "a" from "a"^^xsd:string, which some stores count as two.
    """
    objects = [_with_all_digits(row) for row in rows]
    columns = {
        "subject": _term_column([row["s"] for row in rows], ("uri", "bnode")),
        "predicate": _term_column([row["p"] for row in rows], ("uri",)),
        "object": _term_column(objects),
        "is_typed": pl.Series([bool(term.get("datatype")) for term in objects], dtype=pl.Boolean),
    }
    return pl.DataFrame(columns)


def _with_all_digits(row: Row) -> Term:
    """The row's object, with the text of `?digits` if it has any."""
    digits = row["digits"]["value"] if "digits" in row else ""
    return row["o"] | {"value": digits} if digits else row["o"]


def _term_column(terms: list[Term], kinds: Collection[str] | None = None) -> pl.Series:
    """The terms in canonical N-Triples. With `kinds`, each must be of one of those."""
    if kinds is not None and any(term["type"] not in kinds for term in terms):
        raise ValueError("a subject or predicate is of a kind that RDF does not allow there")
    return pl.Series(list(map(_spelt, terms)), dtype=pl.String).cast(TERM)


# Ordered rows repeat their subjects and predicates.
@lru_cache(maxsize=4096)
def _spelt_iri(iri: str) -> str:
    return str(ox.NamedNode(iri))


def _spelt(term: Term) -> str:
    """A term in canonical N-Triples. pyoxigraph checks each IRI and language on the way."""
    kind = term["type"]
    value = term["value"]
    if kind == "uri":
        return _spelt_iri(value)
    if kind == "bnode":
        return "_:b" + str(value.encode().hex())
    if kind == "triple":
        return f"<<( {' '.join(_spelt(value[part]) for part in FACT_COLUMNS)} )>>"
    if language := term.get("xml:lang"):
        return str(ox.Literal(value, language=language))
    if datatype := term.get("datatype"):
        return str(ox.Literal(value, datatype=ox.NamedNode(datatype)))
    return str(ox.Literal(value))
