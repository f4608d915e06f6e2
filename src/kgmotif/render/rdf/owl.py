"""A pattern as a new class of the ontology.

Reference: the schema expansion in the introduction of the 2021 paper.
"""

from collections.abc import Sequence
from hashlib import sha256

from kgmotif.data.graph import Graph
from kgmotif.data.schema import THING
from kgmotif.data.terms import OWL, RDF, RDFS, Form
from kgmotif.errors import InputError
from kgmotif.mining.shape import Shape
from kgmotif.mining.unit_definition import UnitDefinition
from kgmotif.render.rdf.sparql import sparql_of
from kgmotif.render.rdf.spelling import iri_of
from kgmotif.render.sentences import sentence_of


def owl_class(
    shape: Shape,
    graph: Graph,
    unit_definition: UnitDefinition | None,
    units: Sequence[str],
    iri: str | None,
) -> str:
    """Turtle that declares a subclass of the pattern's start class, with `units` as its members.

    Without an `iri`, the class gets one that depends only on the pattern and its query.
    """
    import pyoxigraph as ox

    def named(term: str) -> ox.NamedNode:
        return ox.NamedNode(iri_of(term, graph.vocabulary.from_rdf)[1:-1])

    if iri is None:
        iri = _default_iri(shape, graph, unit_definition)
    try:
        new = ox.NamedNode(iri)
    except ValueError as error:
        raise InputError(f"{iri!r} is not an absolute IRI: {error}.") from None
    members = _without_blank_nodes(units, graph)
    comment = f"Its members are the {len(units):,} units that contain a mined pattern."
    if len(members) < len(units):
        comment += f" The {len(units) - len(members):,} that are blank nodes are not listed."
    sentence = sentence_of(shape, graph, unit_definition)
    parent = _start_class(shape, graph, unit_definition)
    about: list[tuple[str, ox.NamedNode | ox.Literal]] = [
        (f"{RDF}type", ox.NamedNode(f"{OWL}Class")),
        (f"{RDFS}subClassOf", named(parent or f"{OWL}Thing")),
        (f"{RDFS}label", ox.Literal(sentence, language="en")),
        (f"{RDFS}comment", ox.Literal(comment, language="en")),
    ]
    triples = [ox.Triple(new, ox.NamedNode(predicate), value) for predicate, value in about]
    is_a = ox.NamedNode(f"{RDF}type")
    triples += [ox.Triple(named(graph.source_term(member)), is_a, new) for member in members]
    turtle = ox.serialize(triples, format=ox.RdfFormat.TURTLE, prefixes={"owl": OWL, "rdfs": RDFS})
    return (turtle or b"").decode()


def _default_iri(shape: Shape, graph: Graph, unit_definition: UnitDefinition | None) -> str:
    sparql = sparql_of(shape, graph, unit_definition)
    # The names of `Shape`, `Node` and their fields are thus a part of the IRI.
    digest = sha256(repr((shape, sparql)).encode()).hexdigest()
    return f"urn:kgmotif:pattern:{digest[:16]}"


def _without_blank_nodes(units: Sequence[str], graph: Graph) -> list[str]:
    nodes = graph.nodes.find_each(units)
    pairs = zip(units, nodes, strict=True)
    return [unit for unit, node in pairs if node < 0 or graph.forms[node] != Form.BLANK]


def _start_class(shape: Shape, graph: Graph, unit_definition: UnitDefinition | None) -> str | None:
    """The units' class, or None if the source lacks it, as when it is named after a property."""
    if graph.collection is not None:
        return None
    schema = graph.schema
    if unit_definition:
        index = unit_definition.resolved_query.start
    else:
        index = int(schema.classes.find_each([shape.nodes[0].term])[0])
    if index < 0 or schema.named_after[index] >= 0 or schema.classes[index] == THING:
        return None
    return schema.classes[index]
