"""The standard namespaces, and the short names of terms."""

import re
from enum import IntEnum
from urllib.parse import unquote

import polars as pl

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
XSD = "http://www.w3.org/2001/XMLSchema#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
TYPE = f"{RDF}type"
TYPE_SPELLINGS = ("a", "type", "rdf:type", TYPE)
"""What a user may call `rdf:type`."""
INSTANCE_TYPES = (f"{OWL}NamedIndividual", f"{OWL}Thing", f"{RDFS}Resource")


class Form(IntEnum):
    """What sort of thing a node is.

    A blank node has no name outside its file, and a value stands for literals.
    """

    NAMED = 0
    BLANK = 1
    VALUE = 2


def local_name(term: str) -> str:
    """The part of an IRI or a prefixed name that follows its namespace.

    >>> local_name("http://example.org/music#Album"), local_name("mo:Album"), local_name("a/b")
    ('Album', 'Album', 'a/b')
    """
    if "://" in term:
        return re.split(r"[/#]", term.rstrip("/#"))[-1]
    return term.rpartition(":")[2] or term


def short_names(terms: pl.Series) -> pl.Series:
    """The last part of each IRI. Other ids stay whole.

    >>> short_names(pl.Series(["http://example.org/Am%C3%A9lie", "AC/DC"])).to_list()
    ['Amélie', 'AC/DC']
    """
    is_iri = terms.str.contains("://", literal=True) & ~terms.str.contains(" ", literal=True)
    names = terms.filter(is_iri).str.strip_chars_end("/#").str.extract(r"[^/#]*$", 0)
    return terms.clone().scatter(is_iri.arg_true(), percent_decoded(names))


def percent_decoded(text: pl.Series) -> pl.Series:
    """Text with escapes such as `%20` turned into their characters."""
    escaped = text.str.contains("%", literal=True).arg_true()
    return text.clone().scatter(escaped, pl.Series(map(unquote, text[escaped]), dtype=pl.String))
