"""RDF documents, made from nested descriptions of blank nodes."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256
from itertools import count
from typing import NamedTuple, Union

import pyoxigraph as ox

from kgmotif.data.graph import Graph
from kgmotif.data.terms import OWL, RDF, RDFS, XSD
from kgmotif.errors import InputError, unknown_name
from kgmotif.mining.shape import Shape
from kgmotif.mining.unit_definition import UnitDefinition
from kgmotif.render.rdf.sparql import sparql_of
from kgmotif.render.rdf.spelling import iri_of
from kgmotif.text import count_of, printable

SHACL = "http://www.w3.org/ns/shacl#"
SYNTAXES = {"turtle": ox.RdfFormat.TURTLE, "rdfxml": ox.RdfFormat.RDF_XML}
_PREFIXES = {"owl": OWL, "rdf": RDF, "rdfs": RDFS, "sh": SHACL, "xsd": XSD}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")

log = logging.getLogger(__name__)

Object = Union[ox.NamedNode, ox.Literal, "Blank", list["Object"]]
"""The object of a triple. A list stands for an RDF list."""
Pair = tuple[str, Object]
"""A predicate, as a prefixed name, and its object."""


class Blank(NamedTuple):
    """A blank node, as what is said of it."""

    pairs: Sequence[Pair]


def blank(*pairs: Pair) -> Blank:
    """The blank node with these predicates and objects."""
    return Blank(pairs)


def standard(name: str) -> ox.NamedNode:
    """A term of a standard vocabulary, given its prefixed name."""
    prefix, _, rest = name.partition(":")
    return ox.NamedNode(_PREFIXES[prefix] + rest)


def named(term: str, graph: Graph) -> ox.NamedNode:
    """A node, property or class of a graph."""
    return ox.NamedNode(iri_of(term, graph.vocabulary.from_rdf)[1:-1])


def english(text: str) -> ox.Literal:
    """A label or a comment."""
    return ox.Literal(printable(text), language="en")


def digest_of(shape: Shape, graph: Graph, unit_definition: UnitDefinition | None) -> str:
    """A short name that depends only on a pattern and its query."""
    sparql = sparql_of(shape, graph, unit_definition)
    # The names of `Shape`, `Node` and their fields are thus a part of it.
    return sha256(repr((shape, sparql)).encode()).hexdigest()[:16]


def triples_of(subject: ox.NamedNode, pairs: Sequence[Pair]) -> Iterator[ox.Triple]:
    """The triples about a subject, and then those of its blank nodes.

    Those are named after the subject, so that the text is the same each time, and two can be
    joined.
    """
    stem = sha256(subject.value.encode()).hexdigest()[:10]
    numbers = count(1)
    waiting: list[tuple[ox.NamedNode | ox.BlankNode, Sequence[Pair]]] = [(subject, pairs)]
    for node, about in waiting:
        for predicate, object_ in about:
            if isinstance(object_, list):
                object_ = _first_cell(object_)
            if isinstance(object_, Blank):
                inner = ox.BlankNode(f"b{stem}_{next(numbers)}")
                waiting.append((inner, object_.pairs))
                yield ox.Triple(node, standard(predicate), inner)
            else:
                yield ox.Triple(node, standard(predicate), object_)


def _first_cell(items: list[Object]) -> Blank | ox.NamedNode:
    cell: Blank | ox.NamedNode = standard("rdf:nil")
    for item in reversed(items):
        cell = blank(("rdf:first", item), ("rdf:rest", cell))
    return cell


def serialised(triples: Iterable[ox.Triple], syntax: str, graph: Graph) -> str:
    """The text of a document in one of `SYNTAXES`, with the graph's own prefixes."""
    if syntax not in SYNTAXES:
        raise unknown_name("RDF format", syntax, SYNTAXES)
    prefixes = {
        prefix: namespaces[0]
        for prefix, namespaces in graph.vocabulary.prefixes.items()
        if syntax == "turtle" and re.fullmatch(r"([A-Za-z]\w*)?", prefix, re.ASCII)
    }
    data = ox.serialize(triples, format=SYNTAXES[syntax], prefixes=prefixes | _PREFIXES)
    text = (data or b"").decode()
    if syntax == "turtle":
        return text
    if _NOT_IN_XML.search(text):
        raise InputError("A value has a control character, which XML cannot hold. Write Turtle.")
    # An XML parser would read a bare carriage return as a line feed.
    return text.replace("\r", "&#13;") + "\n"


def warn_of(obstacles: Counter[str], n_patterns: int, problem: str, outcome: str) -> None:
    """Tell the user of the patterns that a language cannot express, each under its first reason."""
    if obstacles:
        reasons = "; ".join(f"{reason} ({number:,})" for reason, number in obstacles.most_common())
        share = f"{obstacles.total():,} of {count_of(n_patterns, 'pattern')}"
        log.warning(f"{problem} {share}: {reasons}. {outcome}")
