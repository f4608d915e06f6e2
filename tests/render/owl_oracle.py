"""The members of an OWL class expression, in a store that is taken to be complete."""

import pyoxigraph as ox

from kgmotif.data.terms import OWL, RDF, RDFS, TYPE

# Run until nothing changes, these write out what a reasoner would infer.
RULES = f"""PREFIX rdfs: <{RDFS}> PREFIX owl: <{OWL}>
INSERT {{ ?s ?q ?o }} WHERE {{ ?p rdfs:subPropertyOf ?q . ?s ?p ?o }};
INSERT {{ ?o ?q ?s }} WHERE {{ ?p owl:inverseOf|^owl:inverseOf ?q . ?s ?p ?o FILTER(isIRI(?q)) }};
INSERT {{ ?s ?p ?o }} WHERE {{ ?p a owl:TransitiveProperty . ?s ?p ?m . ?m ?p ?o }};
INSERT {{ ?s a ?d }} WHERE {{
  ?s a ?c . ?c rdfs:subClassOf|owl:equivalentClass|^owl:equivalentClass ?d
  FILTER(isIRI(?d) && !STRSTARTS(STR(?c), "urn:")) }}
"""


def infer(store):
    size = 0
    while size < len(store):
        size = len(store)
        store.update(RULES)


def objects(store, subject, predicate):
    return [quad.object for quad in store.quads_for_pattern(subject, ox.NamedNode(predicate), None)]


def items(store, cell):
    while cell != ox.NamedNode(f"{RDF}nil"):
        yield from objects(store, cell, f"{RDF}first")
        [cell] = objects(store, cell, f"{RDF}rest")


def is_member(store, node, expression):
    if isinstance(expression, ox.NamedNode):
        return expression.value == f"{OWL}Thing" or expression in objects(store, node, TYPE)
    quads = store.quads_for_pattern(expression, None, None)
    about = {quad.predicate.value.removeprefix(OWL): quad.object for quad in quads}
    for operator, combine in (("intersectionOf", all), ("unionOf", any)):
        if operator in about:
            return combine(is_member(store, node, part) for part in items(store, about[operator]))
    if "oneOf" in about:
        return node in items(store, about["oneOf"])
    if "complementOf" in about:
        return not is_member(store, node, about["complementOf"])
    on = about["onProperty"]
    if isinstance(on, ox.BlankNode):
        [on] = objects(store, on, f"{OWL}inverseOf")
        ends = [quad.subject for quad in store.quads_for_pattern(None, on, node)]
    else:
        ends = objects(store, node, on.value)
    if "hasValue" in about:
        return about["hasValue"] in ends
    if "someValuesFrom" in about:
        return any(is_member(store, end, about["someValuesFrom"]) for end in ends)
    n_fitting = sum(is_member(store, end, about["onClass"]) for end in ends)
    return n_fitting >= int(about["minQualifiedCardinality"].value)
