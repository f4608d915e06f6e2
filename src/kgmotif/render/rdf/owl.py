"""A pattern as a new class of the ontology.

Reference: the schema expansion in the introduction of the 2021 paper.
"""

from hashlib import sha256
from typing import TYPE_CHECKING

from kgmotif.data.schema import THING
from kgmotif.data.terms import OWL, RDF, RDFS, Form
from kgmotif.errors import InputError
from kgmotif.render.rdf.spelling import iri_of
from kgmotif.render.sentences import sentence_of

if TYPE_CHECKING:
    from kgmotif.mining.pattern import Pattern


def owl_class(pattern: "Pattern", iri: str | None) -> str:
    """See `Pattern.to_owl`."""
    import pyoxigraph as ox

    graph = pattern.graph

    def named(term: str) -> ox.NamedNode:
        return ox.NamedNode(iri_of(term, graph.vocabulary.from_rdf)[1:-1])

    digest = sha256(repr((pattern.shape, pattern.sparql)).encode()).hexdigest()[:16]
    try:
        new = ox.NamedNode(f"urn:kgmotif:pattern:{digest}" if iri is None else iri)
    except ValueError as error:
        raise InputError(f"{iri!r} is not an absolute IRI: {error}.") from None
    units = pattern.units
    nodes = graph.nodes.find_each(units)
    members = [
        u for u, n in zip(units, nodes, strict=True) if n < 0 or graph.forms[n] != Form.BLANK
    ]
    comment = f"Its members are the {len(units):,} units that contain a mined pattern."
    if len(members) < len(units):
        comment += f" The {len(units) - len(members):,} that are blank nodes are not listed."
    sentence = sentence_of(pattern.shape, graph, pattern.unit_definition)
    parent = _start_class(pattern)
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


def _start_class(pattern: "Pattern") -> str | None:
    """None if the source has no such class, as when it is only named after a property."""
    if not pattern.is_directed:
        return None
    schema = pattern.graph.schema
    if pattern.unit_definition:
        index = pattern.unit_definition.resolved_query.start
    else:
        index = int(schema.classes.find_each([pattern.nodes[0].term])[0])
    if index < 0 or schema.named_after[index] >= 0 or schema.classes[index] == THING:
        return None
    return schema.classes[index]
