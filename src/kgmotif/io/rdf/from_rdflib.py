"""Reads an rdflib graph or dataset, without importing rdflib."""

from typing import Any

import pyoxigraph as ox

from kgmotif.errors import InputError
from kgmotif.io.rdf.ntriples import Document, table_of


def read_rdflib(graph: Any) -> Document:
    """An rdflib graph's triples and prefixes. They pass through text, so each term is checked."""
    syntax = "nquads" if graph.context_aware else "nt"
    try:
        content = graph.serialize(format=syntax, encoding="utf-8")
        triples = table_of(ox.parse(content, ox.RdfFormat.N_QUADS), named_graphs=True)
    except Exception as error:  # rdflib raises a bare Exception for a term that it cannot write.
        raise InputError(f"The rdflib graph is not valid RDF: {error}") from None
    return Document(triples, {prefix: str(iri) for prefix, iri in graph.namespaces()})
