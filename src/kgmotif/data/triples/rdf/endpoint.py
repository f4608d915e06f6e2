"""Reads the default graph of a SPARQL endpoint.

Many endpoints cut a reply short without saying so. So the triples are counted first, then fetched
in ordered pages of whatever size the endpoint gives, and a shortfall is an error.
"""

from dataclasses import KW_ONLY, dataclass
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.parse import urlencode, urlsplit
from urllib.request import Request, urlopen

import polars as pl
import pyoxigraph as ox

from kgmotif import progress
from kgmotif.data.triples.rdf.ntriples import Document, table_of
from kgmotif.errors import InputError, LimitError, require_at_least

_ACCEPT = "application/sparql-results+json, application/sparql-results+xml;q=0.9"
_GROUND = "SELECT DISTINCT ?s ?p ?o WHERE { ?s ?p ?o FILTER(!isBlank(?s) && !isBlank(?o)) }"
_BLANK = "SELECT DISTINCT ?s ?p ?o WHERE { ?s ?p ?o FILTER(isBlank(?s) || isBlank(?o)) }"
_USE_A_DUMP = "Export the graph to a file and read that."


@dataclass(frozen=True)
class Endpoint:
    """A source for `Graph.read`. A bare URL stands for one with these defaults.

    Attributes:
        timeout: The seconds to wait for a silent endpoint.
        page_size: The most triples to ask for at once.
    """

    url: str
    _: KW_ONLY
    timeout: float = 60
    page_size: int = 100_000

    def __post_init__(self) -> None:
        require_at_least(1, page_size=self.page_size)
        if not self.url.lower().startswith(("http://", "https://")):
            raise InputError(
                f"An endpoint's URL starts with http:// or https://, not {self.url!r}."
            )

    def read(self, max_triples: int) -> Document:
        """All its triples. `Graph.read` calls this."""
        n_ground, n_blank = self._count(_GROUND), self._count(_BLANK)
        if n_ground + n_blank > max_triples:
            raise LimitError(
                f"{self.url} holds {n_ground + n_blank:,} triples, over the limit of "
                f"{max_triples:,}. {_USE_A_DUMP} Or raise --max-triples (max_triples in Python "
                "or a description)."
            )
        with progress.task("Fetching triples", n_ground + n_blank) as advance:
            pages = self._pages(_GROUND, n_ground, self.page_size, "?s ?p ?o", advance)
            # A blank node's label holds within one reply only, so ask for all of them at once.
            blanks = self._pages(_BLANK, n_blank, n_blank, "?s ?p ?o", advance)
        if len(blanks) > 1:
            self._check_labels_last(pl.concat(blanks))
        return Document(pl.concat([table_of([]), *pages, *blanks]), {})

    def _check_labels_last(self, triples: pl.DataFrame) -> None:
        """Labels made up for each reply come out differently when the order is reversed."""
        order = "DESC(?s) DESC(?p) DESC(?o)"
        again = pl.concat(self._pages(_BLANK, len(triples), len(triples), order, lambda _: None))
        if not again.sort(pl.all()).equals(triples.sort(pl.all())):
            raise InputError(
                f"{self.url} caps its replies and renames blank nodes in each, so its "
                f"{len(triples):,} triples with blank nodes cannot be joined up. {_USE_A_DUMP}"
            )

    def _pages(
        self, select: str, total: int, size: int, order: str, advance: progress.Advance
    ) -> list[pl.DataFrame]:
        pages: list[pl.DataFrame] = []
        fetched = 0
        while fetched < total:
            rows = self._ask(f"{select} ORDER BY {order} LIMIT {size} OFFSET {fetched}")
            if not rows:
                break
            # A row of tab-separated results is a triple in Turtle, but for its full stop.
            try:
                pages.append(table_of(ox.parse(rows.replace(b"\n", b" .\n"), ox.RdfFormat.TURTLE)))
            except SyntaxError:
                raise InputError(f"{self.url} sent rows that are not triples.") from None
            fetched += len(pages[-1])
            advance(len(pages[-1]))
        distinct = pl.concat(pages).n_unique() if pages else 0
        if distinct != total:
            raise InputError(
                f"{self.url} counts {total:,} triples but gave {distinct:,}. It limits paging, "
                f"renames blank nodes in each reply, or is being changed. {_USE_A_DUMP}"
            )
        return pages

    def _count(self, select: str) -> int:
        number = self._ask(f"SELECT (COUNT(*) AS ?n) WHERE {{ {select} }}").strip(b'"\n')
        try:
            return int(number.partition(b'"')[0] or 0)
        except ValueError:
            raise InputError(f"{self.url} does not count its triples. {_USE_A_DUMP}") from None

    def _ask(self, query: str) -> bytes:
        """The rows of a reply, as tab-separated terms."""
        content, media_type = self._fetch(query)
        format_ = ox.QueryResultsFormat.from_media_type(media_type)
        try:
            solutions = ox.parse_query_results(content, format_)
            rows = solutions.serialize(format=ox.QueryResultsFormat.TSV) or b""
        except (SyntaxError, ValueError, OSError) as error:
            problem = f"a broken reply ({error})" if format_ else media_type
            raise InputError(
                f"{self.url} sent {problem}, not SPARQL results. A URL must name an endpoint; "
                "download a file before reading it."
            ) from None
        header, _, rows = rows.partition(b"\n")
        if header not in (b"?n", b"?s\t?p\t?o"):
            raise InputError(f"{self.url} did not answer the query that was sent. {_USE_A_DUMP}")
        return rows

    def _fetch(self, query: str) -> tuple[bytes, str]:
        try:
            parts = urlsplit(self.url)
            arguments = "&".join(filter(None, [parts.query, urlencode({"query": query})]))
            url = parts._replace(query=arguments, fragment="").geturl()
            request = Request(url, headers={"Accept": _ACCEPT, "User-Agent": "kgmotif"})
            with urlopen(request, timeout=self.timeout) as reply:
                return reply.read(), reply.headers.get_content_type()
        except HTTPError as error:
            with error:
                problem = f"it answered {error.code} {error.reason}"
        except (OSError, HTTPException, ValueError) as error:
            reason = getattr(error, "reason", error)
            silent = isinstance(reason, TimeoutError)
            problem = f"no reply in {self.timeout:g} seconds" if silent else str(reason)
        raise InputError(f"Cannot read the endpoint {self.url}: {problem}. {_USE_A_DUMP}")
