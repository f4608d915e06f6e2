"""What to call a node. One without a label goes by its id, which may need to be made readable."""

import re
from urllib.parse import unquote

import polars as pl

from kgmotif.arrays import Indices
from kgmotif.data.graph import Graph
from kgmotif.data.terms import local_name


def name_of(term: str, label: str, graph: Graph) -> str:
    """A node's name: its label, or "Bill Berry" where that is only the id `Bill_Berry`."""
    if label.endswith(f" ({term})"):
        return label  # The whole id follows, to tell the node from a namesake.
    is_iri = "://" in term
    if not (is_iri or "_" in label or "%" in label) or graph.is_value(term):
        return label
    if not is_iri:
        return _spelt_out(label) if term.endswith(label) and _is_made_of_words(label) else label
    if label != unquote(local_name(term)):
        return label
    return _spelt_out(_with_slash(term, graph) or local_name(term))


def names_of(nodes: Indices, graph: Graph) -> pl.Series:
    """The names of many nodes."""
    pairs = zip(graph.nodes.take(nodes), graph.labels.gather(nodes), strict=True)
    return pl.Series([name_of(term, label, graph) for term, label in pairs], dtype=pl.String)


def _is_made_of_words(text: str) -> bool:
    """Whether an id is a name such as `Bill_Berry`, and no code such as `AB_12` or `user_7`."""
    words = re.split(r"_|%20", text)
    has_escape = re.search(r"%[2-9A-F][\dA-F]", text) is not None
    n_words = sum(bool(re.search(r"[^\W\d_]", word)) for word in words)
    return " " not in text and not text.isupper() and (has_escape or n_words > 1)


def _spelt_out(text: str) -> str:
    try:
        text = unquote(text, errors="strict")
    except UnicodeDecodeError:
        return text
    return " ".join(text.replace("_", " ").split()) or text


def _with_slash(iri: str, graph: Graph) -> str | None:
    """The name in an IRI such as `dbr:AC/DC`, whose slash divides no folders."""
    if not (found := re.fullmatch(r"(.*[/#])(([A-Z][^/#]*)/[A-Z][^/#]*)", iri)):
        return None
    namespace, name, first = found.groups()
    is_declared = any(namespace in each for each in graph.vocabulary.prefixes.values())
    is_class = any(first.startswith(local_name(each)) for each in graph.classes.text)
    return name if is_declared and not is_class else None
