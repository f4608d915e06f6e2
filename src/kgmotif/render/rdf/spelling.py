"""The graph's terms, facts and classes, as a SPARQL query must spell them for the source.

Reading merges properties, adds implied triples, turns literals into nodes, infers classes and
renames items. Each of those steps is undone here.
"""

import json
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import count
from typing import NamedTuple
from urllib.parse import quote

import numpy as np
import polars as pl

from kgmotif.arrays import Int32
from kgmotif.data.graph import Graph
from kgmotif.data.schema import EMPTY_TYPES, THING
from kgmotif.data.terms import OWL, RDFS, TYPE, XSD
from kgmotif.data.texts import IN_TITLE, regex_of
from kgmotif.data.vocabulary import Directed
from kgmotif.io.triples.bins import number_text
from kgmotif.io.triples.dates import DATE_START, DATE_TYPES, date_text
from kgmotif.io.triples.qualifiers import SUBJECT
from kgmotif.mining.generalisations import Generalisation
from kgmotif.mining.ladders import SKOS_LINKS, Ladder, Relation
from kgmotif.render.rdf.statement_patterns import goes_through_statement, statement_pattern

_BELOW_CLASS = "rdfs:subClassOf|owl:equivalentClass|^owl:equivalentClass"
_BELOW_PROPERTY = "(rdfs:subPropertyOf|owl:equivalentProperty|^owl:equivalentProperty)"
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
    if from_rdf:
        is_iri = _is_iri(term)
    else:
        is_iri = bool(_IRI.fullmatch(term)) and not term.startswith(_OWN_PREFIX)
    if is_iri:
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
    """A node that stands for literals, such as one year or a range of prices.

    Attributes:
        literals: The literals, if they can be listed.
        tests: Otherwise the conditions that they meet, with `?` in place of the variable.
    """

    property: str
    literals: tuple[str, ...]
    tests: tuple[str, ...]

    def test(self, variable: str) -> str:
        """The condition that a variable is one of its literals."""
        if self.literals:
            return " || ".join(f"sameTerm({variable}, {literal})" for literal in self.literals)
        return " && ".join(test.replace("?", variable, 1) for test in self.tests)


Name = str | Value
"""A variable or an IRI, or else a value."""
Use = tuple[str, bool]
"""A property that a node has, and whether it is the object."""


class Speller:
    """A writer of the parts of one query, which keeps their helper variables apart."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.vocabulary = graph.vocabulary
        self._numbers = count(1)
        self._has_prefixes = False

    def variable(self) -> str:
        """A variable that is not yet in use."""
        return f"?v{next(self._numbers)}"

    def iri(self, term: str) -> str:
        """A term as an IRI in angle brackets."""
        return iri_of(term, self.vocabulary.from_rdf)

    def node(self, term: str) -> Name:
        """A concrete node, as an IRI or a value."""
        if self.graph.is_value(term):
            return _value_of(self.graph.values.filter(term=term))
        return self.iri(self.graph.source_term(term))

    def fact(self, subject: Name, predicate: str, object_: Name) -> str:
        """The pattern of one fact. It binds the variables at both ends."""
        assert isinstance(subject, str)
        if not isinstance(object_, Value):
            return self._triple(subject, predicate, object_)
        if len(object_.literals) == 1:
            return self._triple(subject, predicate, object_.literals[0])
        variable = self.variable()
        triple = self._triple(subject, predicate, variable)
        return " ".join([triple, *filters([object_.test(variable)])])

    def word(self, subject: str, field: str, term: str) -> str:
        """The pattern of a word or a pair of words in one of `FIELDS`."""
        if field == IN_TITLE:
            properties = self.vocabulary.label_properties or [f"{RDFS}label"]
        else:
            properties = self.graph.text_properties
        text = self.variable()
        regex = json.dumps(regex_of(term), ensure_ascii=False)
        path = "|".join(map(self.iri, properties))
        return f'{subject} {path} {text} . FILTER(REGEX(STR({text}), {regex}, "i"))'

    def _triple(self, subject: str, predicate: str, object_: str) -> str:
        """A triple, under any property that implies this one here or in the queried graph."""
        if self.has_statements(predicate):
            return self._through_statements(subject, predicate, object_)
        known = f"{subject} {self._path(predicate)} {object_}"
        if not self.vocabulary.from_rdf:
            return f"{known} ."
        self._has_prefixes = True
        ways = [known]
        for backwards, (near, far) in enumerate([(subject, object_), (object_, subject)]):
            names = [name for name, turns in self.spellings(predicate) if turns == backwards]
            if names:
                below = self.variable()
                ways.append(f"{self._below(below, _BELOW_PROPERTY, names)} . {near} {below} {far}")
        return union(ways)

    def has_statements(self, predicate: str) -> bool:
        """Whether some of a property's facts were made of qualifiers, which no path can spell."""
        names = dict(self.spellings(predicate))
        return any(goes_through_statement(name, self.vocabulary) for name in names)

    def _through_statements(self, subject: str, predicate: str, object_: str) -> str:
        ways = [
            self._stated(object_, name, subject) if turns else self._stated(subject, name, object_)
            for name, turns in self.spellings(predicate)
        ]
        return _any_of(ways)

    def _stated(self, subject: str, name: str, object_: str) -> str:
        """What the source says for one fact, under this very property."""
        if goes_through_statement(name, self.vocabulary):
            return statement_pattern(subject, name, object_, self.vocabulary, self.variable)
        return f"{subject} {self.iri(name)} {object_} ."

    def _typing(self, name: str, type_: str) -> str:
        """That a node is stated to have a type, by `rdf:type` or by Wikidata's P31."""
        others = [self._stated(name, each, type_) for each in self.type_properties]
        return _any_of([f"{name} a {type_}", *others])

    @property
    def type_properties(self) -> list[str]:
        """The properties besides `rdf:type` by which an RDF source gives types."""
        return [name for name in self._in_rdf(self.vocabulary.type_properties) if name != TYPE]

    @property
    def subclass_properties(self) -> list[str]:
        """The properties besides those of RDFS and OWL by which it gives superclasses."""
        return self._in_rdf(self.vocabulary.subclass_properties)

    def _in_rdf(self, properties: list[str]) -> list[str]:
        return [name for name in properties if self.vocabulary.from_rdf and "://" in name]

    def _below(self, variable: str, step: str, terms: Sequence[str]) -> str:
        """That one or more steps lead from a variable to any of the terms."""
        if len(terms) == 1:
            return f"{variable} {step}+ {self.iri(terms[0])}"
        above = self.variable()
        return f"VALUES {above} {{ {' '.join(map(self.iri, terms))} }} {variable} {step}+ {above}"

    def spellings(self, predicate: str, *, backwards: bool = False) -> list[Directed]:
        """The source's properties whose triples are facts of a property, read either way."""
        merged = self.vocabulary.merged.get(predicate, [])
        every = [(predicate, False), *merged, *self.vocabulary.narrower.get(predicate, [])]
        return [(name, turns != backwards) for name, turns in every]

    def rungs(self, ladder: Ladder) -> list[Directed]:
        """The source's properties that lead one step up a ladder of nodes."""
        found = [
            spelling
            for name, backwards in ladder.links
            for spelling in self.spellings(name, backwards=backwards)
        ]
        if self.vocabulary.from_rdf:
            is_skos = ladder.relation is Relation.BROADER
            found += SKOS_LINKS if is_skos else [(ladder.name, ladder.backwards)]
        return list(dict.fromkeys(found))

    def _path(self, predicate: str, *, backwards: bool = False) -> str:
        return self._either(self.spellings(predicate, backwards=backwards))

    def _either(self, properties: Iterable[Directed]) -> str:
        return "|".join(
            f"^{self.iri(name)}" if backwards else self.iri(name) for name, backwards in properties
        )

    def lies_under(self, name: str, generalisation: Generalisation) -> str:
        """That a fact's far end is one that a generalisation takes in. Empty if any is."""
        ladder = generalisation.ladder
        if ladder is None:
            return ""
        if not ladder.ends_in_classes:
            top = self.node(generalisation.top)
            return f"EXISTS {{ {name} ({self._either(self.rungs(ladder))})* {top} }}"
        schema = self.graph.schema
        classes = schema.classes.find_each([generalisation.top]).tolist()
        if ladder.relation is Relation.TYPE:
            return self.belongs(name, classes)
        return self._is_subclass(name, schema.classes.each(schema.subclasses(*classes)))

    def belongs(self, name: str, classes: list[int], given: Sequence[Use] = ()) -> str:
        """That a node is in any of the classes, by the rules of `Schema`.

        `given` are the uses that the query already asks of the node.
        """
        schema = self.graph.schema
        below = schema.subclasses(*classes)
        real = below[schema.named_after[below] < 0]
        terms = schema.classes.take(real).to_list()
        stated = [term for term in terms if not is_inferred_thing(term, self.graph)]
        tests = [self.has_type(name, stated)] if stated else []
        namers = schema.named_after[below]
        # A class that is named after a property consists of that property's objects.
        reaching = [(namer, True) for namer in schema.properties.take(namers[namers >= 0])]
        if reaching:
            tests.append(" && ".join(self._is_used(name, reaching, given)))
        uses = self.uses_that_imply(real)
        if uses:
            untyped = [*self._is_used(name, uses, given), f"!{self._is_typed(name)}"]
            tests.append(" && ".join(untyped))
        if stated and len(tests) == 1:
            return tests[0]
        return f"({' || '.join(tests) or 'false'})"

    def _is_used(self, name: str, uses: list[Use], given: Sequence[Use]) -> list[str]:
        """The conditions under which a node has one of the uses."""
        conditions = [f"!isLiteral({name})"]
        if not set(uses).intersection(given):
            other = self.variable()
            paths = []
            ways = []
            for each, as_object in uses:
                if not self.has_statements(each):
                    paths.append(self._path(each, backwards=as_object))
                elif as_object:
                    ways.append(self._through_statements(other, each, name))
                else:
                    ways.append(self._through_statements(name, each, other))
            if paths:
                ways.append(f"{name} {'|'.join(paths)} {other}")
            conditions.append(f"EXISTS {{ {_any_of(ways)} }}")
        return conditions

    def uses_that_imply(self, classes: Int32) -> list[Use]:
        """The uses that put an untyped node in one of the classes."""
        schema = self.graph.schema
        is_thing = THING in schema.classes.each(classes)
        uses: list[Use] = []
        for rows, as_object in ((schema.domains, False), (schema.ranges, True)):
            properties = np.unique(rows.row_indices[np.isin(rows.values, classes)])
            names = schema.properties.take(properties)
            if is_thing and not as_object:
                names = schema.properties.text
            uses += [(name, as_object) for name in names]
        return uses

    def has_type(self, name: str, classes: Sequence[str]) -> str:
        """That a node is declared of one of the classes, or of one below them when queried."""
        if len(classes) == 1 and not self.vocabulary.from_rdf:
            return f"EXISTS {{ {name} a {self.iri(classes[0])} }}"
        type_ = self.variable()
        return (
            f"EXISTS {{ {self._typing(name, type_)} FILTER({self._is_subclass(type_, classes)}) }}"
        )

    def _is_subclass(self, name: str, classes: Sequence[str]) -> str:
        """That a term is one of the classes, or lies below them when queried."""
        test = f"{name} IN ({', '.join(map(self.iri, classes))})"
        # No class counts as a subclass of `owl:Thing`.
        parents = [term for term in classes if term not in EMPTY_TYPES]
        if parents and self.vocabulary.from_rdf:
            self._has_prefixes = True
            # With `a/rdfs:subClassOf*`, a store may list the whole class for every node.
            others = map(self.iri, self.subclass_properties)
            step = f"({'|'.join([_BELOW_CLASS, *others])})"
            test += f" || EXISTS {{ {self._below(name, step, parents)} }}"
        return test

    def is_unnamed(self, name: str) -> str:
        """That a node is blank, or a statement, which counts as blank even if it has an IRI."""
        ways = [
            self._stated(self.variable(), link, name)
            for link, (_, part, _) in self.vocabulary.qualifiers.items()
            if part == SUBJECT
        ]
        return f"(isBlank({name}) || EXISTS {{ {union(ways)} }})" if ways else f"isBlank({name})"

    def _is_typed(self, name: str) -> str:
        type_ = self.variable()
        empty = [*EMPTY_TYPES, *self.vocabulary.ontology_types]
        telling = f"isIRI({type_}) && {type_} NOT IN ({', '.join(map(self.iri, empty))})"
        return f"EXISTS {{ {self._typing(name, type_)} FILTER({telling}) }}"

    def prologue(self) -> str:
        """The prefixes that the parts written so far need."""
        return f"PREFIX rdfs: <{RDFS}>\nPREFIX owl: <{OWL}>\n" if self._has_prefixes else ""


def is_inferred_thing(term: str, graph: Graph) -> bool:
    """Whether a class is the one that nodes get for having no type, which the source lacks."""
    return term == THING and graph.classes.find_each([THING])[0] < 0


def _value_of(rows: pl.DataFrame) -> Value:
    """A value node, from its rows of the graph's `values`."""
    row = rows.row(0, named=True)
    low = row["low"]
    high = row["high"]
    bounds = [(">=", low), ("<", high)]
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
        text = "-INF" if number < 0 else "INF"
        return f'"{text}"^^<{XSD}double>'
    return number_text(number)


def union(groups: Iterable[str]) -> str:
    """The pattern that matches any of these groups. Empty ones are left out."""
    return " UNION ".join(f"{{ {group} }}" for group in groups if group) or "{ FILTER(false) }"


def _any_of(groups: list[str]) -> str:
    """Like `union`, but a single group needs no braces."""
    return groups[0] if len(groups) == 1 else union(groups)


def filters(conditions: Iterable[str]) -> list[str]:
    """A `FILTER` for each condition that is not empty."""
    return [f"FILTER({condition})" for condition in conditions if condition]
