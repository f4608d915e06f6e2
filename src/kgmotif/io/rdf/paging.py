"""Fetches all the triples that match a pattern at a SPARQL endpoint.

Many endpoints cut a reply short without saying so. So the triples are counted first, then fetched
in ordered pages of whatever size the endpoint gives, and any other number is an error.
"""

from collections.abc import Callable
from typing import TypeVar

import polars as pl

from kgmotif import progress
from kgmotif.errors import InputError, LimitError
from kgmotif.io.rdf.connection import READ_LESS, Connection, RefusedError
from kgmotif.io.rdf.results import Row, rows_in, triples_in

Result = TypeVar("Result")

_GROUND = "!isBlank(?s) && !isBlank(?o)"
_BLANK = "isBlank(?s) || isBlank(?o)"
_FORWARDS = "?s ?p ?o"
_BACKWARDS = "DESC(?s) DESC(?p) DESC(?o)"
# Virtuoso rounds a floating-point number to six digits, but not its text.
_COLUMNS = '?s ?p ?o (IF(isNumeric(?o), STR(?o), "") AS ?digits)'


class Pager:
    """One reading of an endpoint, whose queries may fetch `max_triples` in all."""

    def __init__(self, connection: Connection, page_size: int, max_triples: int) -> None:
        self.name = connection.name
        self._connection = connection
        self._page_size = page_size
        self._max_triples = max_triples
        self._n_fetched = 0
        self._sorts_in_subquery = False

    def triples(self, pattern: str) -> pl.DataFrame:
        """The distinct `?s ?p ?o` that match a pattern."""
        ground = _select(pattern, _GROUND)
        blank = _select(pattern, _BLANK)
        n_ground = self._count(ground)
        n_blank = self._count(blank)
        self._admit(n_ground + n_blank)
        with progress.task("Fetching triples", n_ground + n_blank) as advance:
            pages = self._pages(ground, n_ground, self._page_size, _FORWARDS, advance)
            # A blank node's label holds within one reply only, so ask for all of them at once.
            blanks = self._pages(blank, n_blank, n_blank + 1, _FORWARDS, advance)
        if len(blanks) > 1:
            self._check_labels_last(blank, pl.concat(blanks))
        return _joined(pages + blanks)

    def ground_triples(self, pattern: str) -> pl.DataFrame:
        """Those without a blank node, which alone can be joined to the triples of another query."""
        ground = _select(pattern, _GROUND)
        total = self._count(ground)
        self._admit(total)
        return _joined(self._pages(ground, total, self._page_size, _FORWARDS, lambda _: None))

    def _admit(self, n_triples: int) -> None:
        self._n_fetched += n_triples
        if self._n_fetched > self._max_triples:
            raise too_many(f"{self.name} holds {self._n_fetched:,} triples", self._max_triples)

    def _count(self, select: str) -> int:
        query = f"SELECT (COUNT(*) AS ?n) WHERE {{ {select} }}"
        return self.ask(query, lambda rows: int(rows[0]["n"]["value"]) if rows else 0)

    def _check_labels_last(self, select: str, triples: pl.DataFrame) -> None:
        """Check that blank nodes keep their labels from one reply to the next.

        Labels made up for each reply come out differently when the order is reversed.
        """
        total = len(triples)
        again = pl.concat(self._pages(select, total, total, _BACKWARDS, lambda _: None))
        if not again.sort(pl.all()).equals(triples.sort(pl.all())):
            raise InputError(
                f"{self.name} caps its replies and renames blank nodes in each, so its "
                f"{total:,} triples with blank nodes cannot be joined up. {READ_LESS}"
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
                f"{self.name} counts {total:,} triples but gave {given}. It limits counting or "
                f"paging, renames blank nodes in each reply, or is being changed. {READ_LESS}"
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
                return self.ask(query, triples_in)
            except RefusedError:
                self._sorts_in_subquery = True
        query = f"SELECT {_COLUMNS} WHERE {{ {select} ORDER BY {order} }} {window}"
        return self.ask(query, triples_in)

    def ask(self, query: str, interpret: Callable[[list[Row]], Result]) -> Result:
        """What `interpret` makes of the rows that a query selects."""
        content, media_type, _ = self._connection.fetch(query)
        problem = media_type
        if media_type.endswith(("json", "xml")):
            try:
                return interpret(rows_in(content, media_type))
            except (ValueError, SyntaxError, LookupError, TypeError, AttributeError) as error:
                problem = f"a broken reply ({type(error).__name__}: {error})"
        raise InputError(
            f"{self.name} sent {self._connection.quoted(problem)}, not SPARQL results. A URL must "
            "name an endpoint; download a file before reading it."
        )


def too_many(found: str, max_triples: int) -> LimitError:
    """The error for more triples than may be fetched."""
    return LimitError(
        f"{found} to fetch, over the limit of {max_triples:,}. {READ_LESS} Or raise --max-triples "
        "(max_triples in Python or a description)."
    )


def _select(pattern: str, condition: str) -> str:
    return f"SELECT DISTINCT ?s ?p ?o WHERE {{ {pattern} FILTER({condition}) }}"


def _joined(pages: list[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat([triples_in([]), *pages]).drop("is_typed")
