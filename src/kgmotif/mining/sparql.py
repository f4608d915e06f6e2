"""A pattern as a SPARQL query."""

import re
from functools import lru_cache
from urllib.parse import quote

from kgmotif.data.graph import Graph
from kgmotif.mining.shape import Shape

_OWN_PREFIX = "urn:kgmotif:"
_CHARACTER = r"(?:[\w\-.~!$&'()*+,;=:@/?]|%[0-9A-Fa-f]{2})"
_HOST = r"(?:[\w\-.~]+@)?[\w\-.~]*(?::[0-9]*)?(?=[/?#]|$)"
# Without "//" only well-known schemes count, or "Genre:16" would pass for an IRI.
_IRI = re.compile(
    rf"(?:[A-Za-z][A-Za-z0-9+.\-]*://{_HOST}|(?:urn|mailto|tag):(?!/))"
    rf"{_CHARACTER}*(?:#{_CHARACTER}*)?"
)


@lru_cache(maxsize=65536)
def iri_of(term: str) -> str:
    """A node, property or class as it stands in SPARQL and N-Triples.

    >>> iri_of("http://example.org/Fargo"), iri_of("Genre:16")
    ('<http://example.org/Fargo>', '<urn:kgmotif:Genre%3A16>')
    """
    if _IRI.fullmatch(term) and not term.startswith(_OWN_PREFIX):
        return f"<{term}>"
    return f"<{_OWN_PREFIX}{quote(term, safe='')}>"


def sparql_of(shape: Shape, graph: Graph) -> str:
    """A query for the `?unit` values that hold the pattern; `?unit` is its first node."""
    names = [
        (f"?n{index}" if index else "?unit") if node.abstract else iri_of(node.term)
        for index, node in enumerate(shape.nodes)
    ]
    lines = [f"{names[s]} {iri_of(predicate)} {names[t]} ." for s, predicate, t in shape.edges]
    variables = [name for name in names if name[0] == "?"]
    constants = [name for name in names if name[0] != "?"]
    for index, variable in enumerate(variables):
        if others := variables[index + 1 :] + constants:
            lines.append(f"FILTER({variable} NOT IN ({', '.join(others)}))")
    return "SELECT DISTINCT ?unit WHERE {\n  " + "\n  ".join(lines) + "\n}"
