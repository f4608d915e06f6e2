"""The graph's terms, facts and classes, as a SPARQL query must spell them for the source.

Reading merges properties, drops implied triples, turns literals into nodes, infers classes and
renames items. Each of those steps is undone here.
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import count
from typing import NamedTuple
from urllib.parse import quote

import numpy as np
import polars as pl

from kgmotif.arrays import Bool
from kgmotif.data.graph import Graph
from kgmotif.data.schema import EMPTY_TYPES, THING
from kgmotif.data.terms import XSD
from kgmotif.data.triples.bins import number_text
from kgmotif.data.triples.dates import DATE_START, DATE_TYPES, date_text
from kgmotif.data.vocabulary import Directed

_OWN_PREFIX = "urn:kgmotif:"
_CHARACTER = r"(?:[\w\-.~!$&'()*+,;=:@/?]|%[0-9A-Fa-f]{2})"
_HOST = r"(?:[\w\-.~]+@)?[\w\-.~]*(?::[0-9]*)?(?=[/?#]|$)"
# Without "//" only well-known schemes count, or "Genre:16" would pass for an IRI.
_IRI = re.compile(
    rf"(?:[A-Za-z][A-Za-z0-9+.\-]*://{_HOST}|(?:urn|mailto|tag):(?!/))"
    rf"{_CHARACTER}*(?:#{_CHARACTER}*)?"
)


@lru_cache(maxsize=65536)
def iri_of(term: str, from_rdf: bool = False) -> str:
    """A node, property or class as it stands in SPARQL and N-Triples.

    >>> iri_of("http://example.org/Fargo"), iri_of("Genre:16")
    ('<http://example.org/Fargo>', '<urn:kgmotif:Genre%3A16>')
    """
    if _is_iri(term) if from_rdf else _IRI.fullmatch(term) and not term.startswith(_OWN_PREFIX):
        return f"<{term}>"
    return f"<{_OWN_PREFIX}{quote(term, safe='')}>"


def _is_iri(term: str) -> bool:
    from pyoxigraph import NamedNode

    try:
        NamedNode(term)
    except ValueError:
        return False
    return True


class Value(NamedTuple):
    """A node that stands for these literals, or else for those that pass the tests on `?`."""

    property: str
    literals: tuple[str, ...]
    tests: tuple[str, ...]

    def test(self, variable: str) -> str:
        if self.literals:
            return " || ".join(f"sameTerm({variable}, {literal})" for literal in self.literals)
        return " && ".join(test.replace("?", variable, 1) for test in self.tests)


Name = str | Value
"""A variable or an IRI, or else a value."""


class Speller:
    """Writes the parts of one query, and keeps its helper variables apart."""

    def __init__(self, graph: Graph) -> None:
        self.graph, self.vocabulary = graph, graph.vocabulary
        self._numbers = count(1)

    def variable(self) -> str:
        return f"?v{next(self._numbers)}"

    def iri(self, term: str) -> str:
        return iri_of(term, self.vocabulary.from_rdf)

    def node(self, term: str) -> Name:
        if self.graph.is_value(term):
            return _value_of(self.graph.values.filter(term=term))
        return self.iri(self.graph.source_term(term))

    def fact(self, subject: Name, predicate: str, object_: Name) -> str:
        """It binds the variables at both ends."""
        assert isinstance(subject, str)
        tests = []
        if isinstance(object_, Value):
            value, is_constant = object_, len(object_.literals) == 1
            object_ = value.literals[0] if is_constant else self.variable()
            tests.append("" if is_constant else value.test(object_))
        spellings = [(predicate, False), *self.vocabulary.merged.get(predicate, [])]
        parts = [self._triple(subject, spellings, object_)]
        if narrower := self.vocabulary.narrower.get(predicate):
            tests.append(f"NOT EXISTS {{ {self._triple(subject, narrower, object_)} }}")
        return " ".join(parts + filters(tests))

    def _triple(self, subject: str, spellings: Sequence[Directed], object_: str) -> str:
        """One of several properties, each read in its own direction."""
        if not any(name in self.vocabulary.annotations for name, _ in spellings):
            path = "|".join("^" * backwards + self.iri(name) for name, backwards in spellings)
            return f"{subject} {path} {object_} ."
        ways = []
        for name, backwards in spellings:
            near, far = (object_, subject) if backwards else (subject, object_)
            is_term = self._has_type(near, "IN", self.vocabulary.ontology_types)
            ways.append(f"{near} {self.iri(name)} {far} FILTER(!{is_term})")
        return union(ways)

    def belongs(self, name: str, possible: Bool, classes: list[int]) -> str:
        """That a node of a possible kind is in any of the classes, by the rules of `Schema`."""
        schema = self.graph.schema
        below = schema.subclasses(*classes)
        terms = schema.classes.take(below)
        stated = terms.filter(terms.is_in(self.graph.classes.text.implode()))
        tests = [self._has_type(name, "IN", stated.to_list())] if len(stated) else []
        untyped = possible & schema.kinds_in(*classes) & ~schema.typed
        if untyped.any():
            uses = []
            for rows, as_object in ((schema.domains, False), (schema.ranges, True)):
                ends = schema.joins.objects if as_object else schema.joins.subjects
                used = np.unique(schema.joins.properties[untyped[ends]])
                if as_object or THING not in terms:
                    used = np.intersect1d(used, rows.owners[np.isin(rows.values, below)])
                for predicate in schema.properties.take(used):
                    near, far = (name, self.variable())[:: -1 if as_object else 1]
                    uses.append(self.fact(near, predicate, far))
            typed = self._has_type(name, "NOT IN", [*EMPTY_TYPES, *self.vocabulary.ontology_types])
            tests += [f"(!{typed} && EXISTS {{ {union(uses)} }})"] * bool(uses)
        return f"({' || '.join(tests) or 'false'})"

    def _has_type(self, name: str, test: str, classes: Sequence[str]) -> str:
        if test == "IN" and len(classes) == 1:
            return f"EXISTS {{ {name} a {self.iri(classes[0])} }}"
        type_, choices = self.variable(), ", ".join(map(self.iri, classes))
        is_class = f"isIRI({type_}) && " * (test != "IN")
        return f"EXISTS {{ {name} a {type_} FILTER({is_class}{type_} {test} ({choices})) }}"


def _value_of(rows: pl.DataFrame) -> Value:
    row = rows.row(0, named=True)
    low, high, bounds = row["low"], row["high"], ((">=", row["low"]), ("<", row["high"]))
    if row["scale"] is None:
        return Value(row["property"], tuple(rows["literal"]), ())
    if row["scale"] == "date":
        datatypes = ", ".join(f"<{XSD}{name}>" for name in DATE_TYPES)
        tests = [f"DATATYPE(?) IN ({datatypes})", f'REGEX(STR(?), "{DATE_START}")']
        tests += [f'STR(?) {sign} "{date_text(day)}"' for sign, day in bounds if np.isfinite(day)]
    elif low == high:
        tests = [f"? = {_number(low)}"]
    else:
        tests = [f"? {sign} {_number(end)}" for sign, end in bounds if np.isfinite(end)]
    return Value(row["property"], (), tuple(tests))


def _number(number: float) -> str:
    if np.isinf(number):
        return f'"{"-" * (number < 0)}INF"^^<{XSD}double>'
    return number_text(number)


def union(groups: Iterable[str]) -> str:
    return " UNION ".join(f"{{ {group} }}" for group in groups if group) or "{ FILTER(false) }"


def filters(conditions: Iterable[str]) -> list[str]:
    return [f"FILTER({condition})" for condition in conditions if condition]
