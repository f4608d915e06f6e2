"""A SPARQL endpoint as the source of a graph: all of its default graph, or a slice."""

from dataclasses import KW_ONLY, dataclass

import pyoxigraph as ox

from kgmotif.errors import InputError, require_at_least
from kgmotif.io.rdf.connection import Connection
from kgmotif.io.rdf.constructing import constructed
from kgmotif.io.rdf.ntriples import Document
from kgmotif.io.rdf.paging import Pager
from kgmotif.io.rdf.results import Row
from kgmotif.io.rdf.slices import MAX_DEPTH, class_slice
from kgmotif.io.rdf.urls import checked_parts, without_secrets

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

    Without `slice_class` or `construct`, it gives its whole default graph.

    Attributes:
        url: It may hold a login, as in `https://USER:PASSWORD@HOST/sparql`.
        slice_class: Fetch only the members of this class, given by IRI, label or local name, and
            their facts.
        slice_depth: How many properties from a member that slice reaches.
        construct: Fetch only what this CONSTRUCT or DESCRIBE query gives.
        token: A bearer token, in place of a login.
        contact: Your e-mail address or web page, for the User-Agent. Public endpoints ask for one.
        timeout: The seconds to wait for a silent endpoint.
        page_size: The most triples to ask for at once.

    Raises:
        InputError: If the URL is not valid, or the settings do not go together.
    """

    url: str
    _: KW_ONLY
    slice_class: str | None = None
    slice_depth: int = 1
    construct: str | None = None
    token: str | None = None
    contact: str | None = None
    timeout: float = 60
    page_size: int = 100_000

    def __post_init__(self) -> None:
        require_at_least(1, page_size=self.page_size)
        parts = checked_parts(self.url)
        if self.token is not None and (parts.username or parts.password):
            raise InputError("Give a login in the URL or a token, not both.")
        if self.slice_class is not None and self.construct is not None:
            raise InputError("Slice an endpoint by a class or by a CONSTRUCT query, not both.")
        if self.slice_class is None and self.slice_depth != 1:
            raise InputError("The depth of a slice needs the class that it starts from.")
        if self.slice_depth not in range(1, MAX_DEPTH + 1):
            raise InputError(f"A slice's depth is from 1 to {MAX_DEPTH}, not {self.slice_depth}.")

    def __repr__(self) -> str:
        shown: dict[str, object] = {"url": without_secrets(self.url)}
        if self.slice_class is not None:
            shown |= {"slice_class": self.slice_class, "slice_depth": self.slice_depth}
        if self.construct is not None:
            shown["construct"] = self.construct
        shown |= {"timeout": self.timeout, "page_size": self.page_size}
        return f"Endpoint({', '.join(f'{name}={value!r}' for name, value in shown.items())})"

    def read(self, max_triples: int, language: str = "en") -> Document:
        """Read its triples. `Graph.read` calls this."""
        connection = Connection(self.url, self.timeout, self.token, self.contact)
        if self.construct is not None:
            return constructed(connection, self.construct, max_triples)
        pager = Pager(connection, self.page_size, max_triples)
        if self.slice_class is not None:
            return Document(class_slice(pager, self.slice_class, self.slice_depth, language), {})
        return Document(pager.triples(_default_graph(pager)), {})


def _default_graph(pager: Pager) -> str:
    """What matches the default graph, less the graphs that Virtuoso keeps about itself."""
    own = pager.ask(_VIRTUOSO_SERVICES, _graphs_of_virtuoso)
    if not own:
        return "?s ?p ?o"
    return f"GRAPH ?g {{ ?s ?p ?o }} FILTER(?g NOT IN ({', '.join(map(str, own))}))"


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
