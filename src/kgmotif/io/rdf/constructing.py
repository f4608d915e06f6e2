"""Fetches the graph that a user's own CONSTRUCT query gives.

The query is sent as it is written, so its triples cannot be counted or paged. Virtuoso, for one,
cuts a long reply short without saying so. Such a cap is a round number, or one more. So after a
reply of that size, the endpoint must show that it can give a longer one.
"""

import math
import re
from itertools import islice

import polars as pl
import pyoxigraph as ox

from kgmotif.errors import InputError
from kgmotif.io.rdf.connection import Connection
from kgmotif.io.rdf.ntriples import Document, table_of
from kgmotif.io.rdf.paging import too_many

# Every store writes one of these, and the parser of Turtle reads both.
_ACCEPTED = "application/n-triples, text/turtle;q=0.9"
_TRIPLES = re.compile(r"turtle|n-?triples|n3|^text/plain$")
# Comments, and the declarations of SPARQL and of Virtuoso. Some stores would run an update too.
_PROLOGUE = r"(?:\s|#[^\r\n]*|PREFIX\s*[^\s:]*:\s*<[^>]*>|BASE\s*<[^>]*>|DEFINE\s+\S+\s+\S+)*+"
_GIVES_A_GRAPH = re.compile(rf"{_PROLOGUE}(CONSTRUCT|DESCRIBE)\b", re.IGNORECASE)
_PREFIX = re.compile(r"\bPREFIX\s*([^\s:]*):\s*<([^>]*)>", re.IGNORECASE)
_ROUND = 100
# A longer reply is refused unread, so that memory is bounded by the limit on triples.
_BYTES_A_TRIPLE = 300
_LEAST_BYTES = 1 << 24


def constructed(connection: Connection, query: str, max_triples: int) -> Document:
    """The triples that a query gives, with the query's prefixes."""
    if not _GIVES_A_GRAPH.match(query):
        raise InputError("The query for a slice must be a CONSTRUCT or a DESCRIBE.")
    triples = _fetched(connection, query, max_triples)
    size = len(triples)
    if size > max_triples:
        raise too_many(f"{connection.name} has more triples", max_triples)
    if size == 0:
        raise InputError(f"The query matches nothing at {connection.name}.")
    is_round = size >= _ROUND and size % _ROUND <= 1
    if is_round and len(_fetched(connection, _made_up(size + 1), size)) <= size:
        raise _cut_short(connection, f"{size:,} triples")
    return Document(triples, dict(_PREFIX.findall(query)))


def _fetched(connection: Connection, query: str, max_triples: int) -> pl.DataFrame:
    """A query's triples, up to one more than `max_triples`."""
    name = connection.name
    most_bytes = max(_LEAST_BYTES, max_triples * _BYTES_A_TRIPLE)
    content, media_type, headers = connection.fetch(query, _ACCEPTED, most_bytes + 1)
    if len(content) > most_bytes:
        raise too_many(f"{name} has more than {most_bytes:,} bytes of triples", max_triples)
    if cap := headers.get("X-SPARQL-MaxRows"):
        raise _cut_short(connection, f"{connection.quoted(cap)} rows")
    problem = media_type
    if _TRIPLES.search(media_type):
        try:
            quads = ox.parse(content, ox.RdfFormat.TURTLE, base_iri=name)
            return table_of(islice(quads, max_triples + 1))
        except (SyntaxError, ValueError) as error:
            problem = f"a broken reply ({error})"
    raise InputError(f"{name} sent {connection.quoted(problem)}, not Turtle or N-Triples.")


def _made_up(size: int) -> str:
    """A query that gives at least so many triples on any graph, and reads none of it."""
    side = range(math.isqrt(size) + 1)
    iris = " ".join(f"<n:{number}>" for number in side)
    return f"CONSTRUCT {{ ?s <n:p> ?o }} WHERE {{ VALUES ?s {{ {iris} }} VALUES ?o {{ {iris} }} }}"


def _cut_short(connection: Connection, where: str) -> InputError:
    return InputError(
        f"{connection.name} cut its answer short at {where}. Ask for less, or slice it by a class, "
        "which is fetched in pages."
    )
