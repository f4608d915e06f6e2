"""Reads a graph: hands each source to its reader, and makes one graph of what they give."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, get_args

import polars as pl

from kgmotif.data.graph import Graph
from kgmotif.data.graph_tables import Binning, Qualifiers
from kgmotif.errors import InputError, require_at_least, unknown_name
from kgmotif.io.graph_sources import GSPAN, TABLE, files_of, is_url, syntax_of
from kgmotif.io.triples.building import build_graph
from kgmotif.io.triples.from_networkx import read_networkx
from kgmotif.io.triples.labels import with_label_lists
from kgmotif.io.triples.literals import RangeSettings, with_values
from kgmotif.io.triples.properties import with_merged_properties
from kgmotif.io.triples.qualifiers import with_qualifiers
from kgmotif.io.triples.statements import Statements
from kgmotif.io.triples.tables import read_tables
from kgmotif.io.triples.wikibase import with_wikibase_terms
from kgmotif.sources import Source, is_path

if TYPE_CHECKING:
    from kgmotif.io.rdf.ntriples import Document


def read_graph(
    sources: Sequence[Source],
    language: str,
    bins: int | pl.DataFrame,
    binning: Binning,
    max_triples: int,
    qualifiers: Qualifiers,
) -> Graph:
    """One graph of all the sources. This is `Graph.read`, which documents the arguments."""
    require_at_least(1, max_triples=max_triples)
    if qualifiers not in get_args(Qualifiers):
        raise unknown_name("form of qualifiers", qualifiers, get_args(Qualifiers))
    range_settings = RangeSettings(bins, binning)
    sources = [file for source in sources for file in files_of(source)]
    collections = [source for source in sources if is_path(source) and syntax_of(source) == GSPAN]
    if collections:
        if len(sources) > 1:
            raise InputError(f"{collections[0]} is a collection of graphs. Read it on its own.")
        # Imported here because its parser needs Numba.
        from kgmotif.io.gspan import read_gspan

        return read_gspan(Path(collections[0]))
    statements = with_qualifiers(_read_statements(sources, language, max_triples), qualifiers)
    return build_graph(with_values(with_merged_properties(statements), range_settings))


def _read_statements(sources: Sequence[Source], language: str, max_triples: int) -> Statements:
    """What all the sources state."""
    parts = []
    tables = []
    documents = []
    # A file that is named twice must not double its blank nodes.
    distinct = {
        Path(source).resolve() if is_path(source) else id(source): source for source in sources
    }
    for source in distinct.values():
        if _is_graph_of("networkx", source):
            parts.append(read_networkx(source))
            continue
        document = _read_rdf(source, language, max_triples)
        if document is None:
            tables.append(source)
        else:
            documents.append(document)
    if documents:
        from kgmotif.io.rdf.reifiers import annotated_statements_of

        parts.append(annotated_statements_of(documents, language))
    of_tables, labels = read_tables(tables)
    return with_label_lists(with_wikibase_terms(Statements.merge([of_tables, *parts])), labels)


def _read_rdf(source: Source, language: str, max_triples: int) -> "Document | None":
    """The triples of an RDF source, or None if it is a table.

    The readers are imported here, so that a table in a file loads no pyoxigraph or urllib.
    """
    if _is_graph_of("rdflib", source):
        from kgmotif.io.rdf.from_rdflib import read_rdflib

        return read_rdflib(source)
    if is_url(source) or not is_path(source):
        from kgmotif.io.rdf.endpoint import Endpoint

        endpoint = Endpoint(source) if is_url(source) else source
        return endpoint.read(max_triples, language) if isinstance(endpoint, Endpoint) else None
    syntax = syntax_of(source)
    if syntax == TABLE:
        return None
    from kgmotif.io.rdf.files import read_file

    return read_file(Path(source), syntax)


def _is_graph_of(library: str, source: object) -> bool:
    """Whether it is a library's `Graph`. Whoever has one has imported the library already."""
    return library in sys.modules and isinstance(source, sys.modules[library].Graph)
