"""Reads the default graph of a SPARQL endpoint.

Many endpoints cut a reply short without saying so. So the triples are counted first, then fetched
in ordered pages of whatever size the endpoint gives, and any other number is an error.
"""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import TypeVar

import polars as pl
import pyoxigraph as ox

from kgmotif import progress
from kgmotif.errors import InputError, LimitError, require_at_least
from kgmotif.io.rdf.connection import USE_A_DUMP, Connection, RefusedError
from kgmotif.io.rdf.ntriples import Document
from kgmotif.io.rdf.results import Row, rows_in, triples_in
from kgmotif.io.rdf.urls import checked_parts, without_secrets

Result = TypeVar("Result")

_GROUND = "!isBlank(?s) && !isBlank(?o)"
_BLANK = "isBlank(?s) || isBlank(?o)"
_FORWARDS = "?s ?p ?o"
_BACKWARDS = "DESC(?s) DESC(?p) DESC(?o)"
# Virtuoso rounds a floating-point number to six digits, but not its text.
_COLUMNS = '?s ?p ?o (IF(isNumeric(?o), STR(?o), "") AS ?digits)'

_VIRTRDF = "http://www.openlinksw.com/schemas/virtrdf#"
# It has rows if the default graph joins all of a Virtuoso's graphs. Each ?g describes the server.
_VIRTUOSO_SERVICES = (
    f"SELECT DISTINCT ?storage ?g WHERE {{ ?storage a <{_VIRTRDF}QuadStorage> "
    f"GRAPH <{_VIRTRDF}> {{ ?storage a <{_VIRTRDF}QuadStorage> }} OPTIONAL {{ GRAPH ?g {{ "
    "?service <http://www.w3.org/ns/sparql-service-description#endpoint> ?url } "
    "FILTER(?g = ?url) } }"
)
_VIRTUOSO_GRAPHS = (
    _VIRTRDF,
    "http://www.w3.org/ns/ldp#",
    "http://www.w3.org/2002/07/owl#",
    "urn:activitystreams-owl:map",
    "urn:core:services:sparql",
)


@dataclass(frozen=True, repr=False)
class Endpoint:
    """A source for `Graph.read`. A bare URL stands for one with these defaults.

    Attributes:
        url: It may hold a login, as in `https://USER:PASSWORD@HOST/sparql`.
        timeout: The seconds to wait for a silent endpoint.
        page_size: The most triples to ask for at once.
    """

    url: str
    _: KW_ONLY
    timeout: float = 60
    page_size: int = 100_000

    def __post_init__(self) -> None:
        require_at_least(1, page_size=self.page_size)
        checked_parts(self.url)

    def __repr__(self) -> str:
        url = without_secrets(self.url)
        return f"Endpoint(url={url!r}, timeout={self.timeout}, page_size={self.page_size})"

    def read(self, max_triples: int) -> Document:
        """Read all its triples. `Graph.read` calls this."""
        return _Reader(Connection(self.url, self.timeout)).read(self.page_size, max_triples)


class _Reader:
    """One reading of an endpoint."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._name = connection.name
        self._sorts_in_subquery = False

    def read(self, page_size: int, max_triples: int) -> Document:
        pattern = self._pattern()
        ground = f"SELECT DISTINCT ?s ?p ?o WHERE {{ {pattern} FILTER({_GROUND}) }}"
        blank = f"SELECT DISTINCT ?s ?p ?o WHERE {{ {pattern} FILTER({_BLANK}) }}"
        n_ground = self._count(ground)
        n_blank = self._count(blank)
        if n_ground + n_blank > max_triples:
            raise LimitError(
                f"{self._name} holds {n_ground + n_blank:,} triples, over the limit of "
                f"{max_triples:,}. {USE_A_DUMP} Or raise --max-triples (max_triples in Python "
                "or a description)."
            )
        with progress.task("Fetching triples", n_ground + n_blank) as advance:
            pages = self._pages(ground, n_ground, page_size, _FORWARDS, advance)
            # A blank node's label holds within one reply only, so ask for all of them at once.
            blanks = self._pages(blank, n_blank, n_blank + 1, _FORWARDS, advance)
        if len(blanks) > 1:
            self._check_labels_last(blank, pl.concat(blanks))
        return Document(pl.concat([triples_in([]), *pages, *blanks]).drop("is_typed"), {})

    def _pattern(self) -> str:
        """What matches the default graph, less the graphs that Virtuoso keeps about itself."""
        own = self._ask(_VIRTUOSO_SERVICES, _graphs_of_virtuoso)
        if not own:
            return "?s ?p ?o"
        return f"GRAPH ?g {{ ?s ?p ?o }} FILTER(?g NOT IN ({', '.join(map(str, own))}))"

    def _count(self, select: str) -> int:
        query = f"SELECT (COUNT(*) AS ?n) WHERE {{ {select} }}"
        return self._ask(query, lambda rows: int(rows[0]["n"]["value"]) if rows else 0)

    def _check_labels_last(self, select: str, triples: pl.DataFrame) -> None:
        """Check that blank nodes keep their labels from one reply to the next.

        Labels made up for each reply come out differently when the order is reversed.
        """
        total = len(triples)
        again = pl.concat(self._pages(select, total, total, _BACKWARDS, lambda _: None))
        if not again.sort(pl.all()).equals(triples.sort(pl.all())):
            raise InputError(
                f"{self._name} caps its replies and renames blank nodes in each, so its "
                f"{total:,} triples with blank nodes cannot be joined up. {USE_A_DUMP}"
            )

    def _pages(
        self, select: str, total: int, size: int, order: str, advance: progress.Advance
    ) -> list[pl.DataFrame]:
        pages: list[pl.DataFrame] = []
        fetched = 0
        # It looks past the last triple too, since the count may have been cut short.
        while fetched <= total:
            page = self._page(select, order, min(size, total - fetched + 1), fetched)
            if page.is_empty():
                break
            pages.append(page)
            fetched += len(page)
            advance(len(page))
        distinct = pl.concat(pages).n_unique() if pages else 0
        if distinct != total or fetched != total:
            given = "more" if fetched > total else f"{distinct:,}"
            raise InputError(
                f"{self._name} counts {total:,} triples but gave {given}. It limits counting or "
                f"paging, renames blank nodes in each reply, or is being changed. {USE_A_DUMP}"
            )
        return pages

    def _page(self, select: str, order: str, size: int, offset: int) -> pl.DataFrame:
        """One page of the sorted triples.

        Virtuoso sorts few rows under a LIMIT, but any number in a subquery.

        That comes second, because SPARQL does not promise to keep a subquery's order.
        """
        window = f"LIMIT {size} OFFSET {offset}"
        if not self._sorts_in_subquery:
            try:
                query = f"SELECT {_COLUMNS} WHERE {{ {select} }} ORDER BY {order} {window}"
                return self._ask(query, triples_in)
            except RefusedError:
                self._sorts_in_subquery = True
        query = f"SELECT {_COLUMNS} WHERE {{ {select} ORDER BY {order} }} {window}"
        return self._ask(query, triples_in)

    def _ask(self, query: str, interpret: Callable[[list[Row]], Result]) -> Result:
        content, media_type = self._connection.fetch(query)
        problem = media_type
        if media_type.endswith(("json", "xml")):
            try:
                return interpret(rows_in(content, media_type))
            except (ValueError, SyntaxError, LookupError, TypeError, AttributeError) as error:
                problem = f"a broken reply ({type(error).__name__}: {error})"
        raise InputError(
            f"{self._name} sent {self._connection.quoted(problem)}, not SPARQL results. A URL must "
            "name an endpoint; download a file before reading it."
        )


def _graphs_of_virtuoso(rows: list[Row]) -> list[ox.NamedNode]:
    """The graphs that Virtuoso keeps about itself.

    Two of them are named after the server: its description, and its WebDAV folders.
    """
    if not any("storage" in row for row in rows):
        return []
    names = set(_VIRTUOSO_GRAPHS)
    for service in (row["g"]["value"] for row in rows if "g" in row):
        names |= {service, service.removesuffix("sparql") + "DAV/"}
    return [ox.NamedNode(name) for name in sorted(names)]
