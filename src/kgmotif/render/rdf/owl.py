"""Patterns as new classes of the ontology, each with its definition and its members.

Reference: the schema expansion in the introduction of the 2021 paper.
"""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple

import pyoxigraph as ox

from kgmotif.data.graph import Graph
from kgmotif.data.terms import Form
from kgmotif.errors import InputError, listed
from kgmotif.mining.shape import Shape
from kgmotif.mining.unit_definition import UnitDefinition
from kgmotif.render.rdf.class_expressions import ExpressionWriter
from kgmotif.render.rdf.descriptions import describe
from kgmotif.render.rdf.documents import (
    Pair,
    digest_of,
    english,
    serialised,
    standard,
    triples_of,
    warn_of,
)
from kgmotif.render.rdf.spelling import is_inferred_thing
from kgmotif.render.sentences import sentence_of
from kgmotif.text import count_of

_ONTOLOGY = ox.NamedNode("urn:kgmotif:patterns")
_CARDINALITIES_THAT_SLOW = 5

log = logging.getLogger(__name__)


class PatternClass(NamedTuple):
    """A pattern, as the ontology is to have it.

    Attributes:
        iri: The class's IRI.
        shape: The pattern.
        units: The ids of its members.
        parents: The IRIs of the patterns that it implies.
        remark: What else its comment is to say.
    """

    iri: str
    shape: Shape
    units: Sequence[str]
    parents: Sequence[str] = ()
    remark: str = ""


def class_iri(shape: Shape, graph: Graph, unit_definition: UnitDefinition | None) -> str:
    """An IRI that depends only on a pattern and its query."""
    return f"urn:kgmotif:pattern:{digest_of(shape, graph, unit_definition)}"


def ontology_of(
    classes: Iterable[PatternClass],
    graph: Graph,
    unit_definition: UnitDefinition | None,
    syntax: str,
) -> str:
    """An OWL document with a class for each pattern. It warns of those that OWL cannot define."""
    writer = ExpressionWriter(graph)
    undefined: Counter[str] = Counter()

    @cache
    def individual(unit: str) -> ox.NamedNode | None:
        """A unit's name in the document. A blank node has none."""
        node = graph.nodes.find_each([unit])[0]
        if node >= 0 and graph.forms[node] == Form.BLANK:
            return None
        return writer.declared(graph.source_term(unit), "owl:NamedIndividual")

    def definitions() -> Iterator[ox.Triple]:
        members = []
        for pattern in classes:
            new = _checked(pattern.iri)
            units = [unit for unit in map(individual, pattern.units) if unit is not None]
            members.append((new, units))
            about, obstacles = _about(pattern, len(units), writer, unit_definition)
            undefined.update(obstacles[:1])
            yield from triples_of(new, about)
        yield from writer.axioms
        is_a = standard("rdf:type")
        yield from (ox.Triple(unit, is_a, new) for new, units in members for unit in units)
        outcome = "Those get only a superclass, and a comment that says so."
        warn_of(undefined, len(members), "OWL cannot define", outcome)

    header = triples_of(_ONTOLOGY, [("rdf:type", standard("owl:Ontology"))])
    text = serialised(chain(header, definitions()), syntax, graph)
    if writer.date_types:
        log.warning(
            f"OWL 2 has no {listed(sorted(writer.date_types), 'or')}, so ranges of dates are "
            "defined on xsd:dateTime. Convert the dates that you give to a reasoner."
        )
    if writer.n_cardinalities >= _CARDINALITIES_THAT_SLOW:
        log.warning(
            f"The classes have {writer.n_cardinalities:,} cardinalities, such as 'min 2'. So many "
            "may exhaust a reasoner. If they do, export fewer or smaller patterns."
        )
    return text


def _about(
    pattern: PatternClass,
    n_listed: int,
    writer: ExpressionWriter,
    unit_definition: UnitDefinition | None,
) -> tuple[list[Pair], list[str]]:
    """What is said of a pattern's class, and the reasons why that is no definition."""
    graph = writer.graph
    start = _start_class(pattern.shape, graph, unit_definition)
    parent = writer.named_class(start) if start else standard("owl:Thing")
    description, obstacles = describe(pattern.shape, graph, unit_definition)
    expression = writer.write(description)
    obstacles = list(dict.fromkeys(obstacles + writer.obstacles))

    n_units = len(pattern.units)
    remarks = [f"A mined pattern, found in {count_of(n_units, 'unit')}."]
    if n_listed < n_units:
        remarks.append(f"The {n_units - n_listed:,} that are blank nodes are not listed.")
    if pattern.remark:
        remarks.append(pattern.remark)
    if obstacles:
        remarks.append(
            f"OWL cannot define it, since {listed(obstacles)}. Its superclasses hold for every "
            "member, but a reasoner will find no new members."
        )
    about: list[Pair] = [
        ("rdf:type", standard("owl:Class")),
        ("rdfs:label", english(sentence_of(pattern.shape, graph, unit_definition))),
        ("rdfs:comment", english(" ".join(dict.fromkeys(remarks + writer.notes)))),
        ("rdfs:subClassOf", parent),
        *(("rdfs:subClassOf", ox.NamedNode(iri)) for iri in pattern.parents),
    ]
    if not obstacles:
        about.append(("owl:equivalentClass", expression))
    elif expression not in (parent, standard("owl:Thing")):
        about.append(("rdfs:subClassOf", expression))
    return about, obstacles


def _checked(iri: str) -> ox.NamedNode:
    try:
        return ox.NamedNode(iri)
    except ValueError as error:
        raise InputError(f"{iri!r} is not an absolute IRI: {error}.") from None


def _start_class(shape: Shape, graph: Graph, unit_definition: UnitDefinition | None) -> str | None:
    """The units' class, or None if the source lacks it, as when it is named after a property."""
    if graph.collection is not None:
        return None
    schema = graph.schema
    if unit_definition is None:
        return shape.nodes[0].term if shape.is_start_stated else None
    resolved_query = unit_definition.resolved_query
    term = schema.classes[resolved_query.start]
    is_inferred = schema.named_after[resolved_query.start] >= 0 or is_inferred_thing(term, graph)
    return None if is_inferred or not resolved_query.is_start_stated else term
