"""Small RDF documents, and pyoxigraph's answers over them."""

import pyoxigraph as ox

EX = "http://example.org/"
HEADER = f"""\
@prefix : <{EX}> .
@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"""
WIKIDATA = """\
@prefix wd: <http://www.wikidata.org/entity/> .
@prefix s: <http://www.wikidata.org/entity/statement/> .
@prefix wdt: <http://www.wikidata.org/prop/direct/> .
@prefix wdtn: <http://www.wikidata.org/prop/direct-normalized/> .
@prefix wdno: <http://www.wikidata.org/prop/novalue/> .
@prefix p: <http://www.wikidata.org/prop/> .
@prefix ps: <http://www.wikidata.org/prop/statement/> .
@prefix pq: <http://www.wikidata.org/prop/qualifier/> .
@prefix pqv: <http://www.wikidata.org/prop/qualifier/value/> .
@prefix pr: <http://www.wikidata.org/prop/reference/> .
@prefix wikibase: <http://wikiba.se/ontology#> .
@prefix schema: <http://schema.org/> .
"""


def store_of(turtle):
    store = ox.Store()
    store.load(HEADER + turtle, ox.RdfFormat.TURTLE)
    return store


def units_found(store, query):
    """Sorted IRIs, with "_" for each blank node."""
    found = [row["unit"] for row in store.query(query)]
    return sorted("_" if isinstance(unit, ox.BlankNode) else unit.value for unit in found)


def facts_of(graph):
    """Each fact as "subject property label", without the example namespace."""
    labels = graph.labels.gather(graph.objects)
    rows = zip(*graph.triples().select("subject", "predicate"), labels, strict=True)
    return sorted(" ".join(row).replace(EX, "") for row in rows)


def members_of(graph, name):
    nodes = graph.nodes.take(graph.schema.members(graph.schema.find_class(name)))
    return sorted(node.removeprefix(EX) for node in nodes)
