"""Patterns as shapes of SHACL Core, which exactly the units without the pattern violate.

A validator does no reasoning beyond subclasses, so a shape spells out the inverses, subproperties,
domains and ranges that reading took in.
"""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyoxigraph as ox

from kgmotif.data.graph import Graph
from kgmotif.data.schema import EMPTY_TYPES
from kgmotif.data.terms import OWL, RDFS, TYPE
from kgmotif.data.vocabulary import Directed
from kgmotif.io.triples.dates import DATE_START, DATE_TYPES, date_text
from kgmotif.mining.generalisations import Generalisation
from kgmotif.mining.ladders import Relation
from kgmotif.mining.shape import Shape
from kgmotif.mining.unit_definition import UnitDefinition
from kgmotif.render.rdf.descriptions import Filler, NodeExpression, Restriction, describe
from kgmotif.render.rdf.documents import (
    Blank,
    Object,
    Pair,
    blank,
    digest_of,
    english,
    named,
    serialised,
    standard,
    triples_of,
    warn_of,
)
from kgmotif.render.rdf.ranges import Literals
from kgmotif.render.rdf.spelling import Speller, is_inferred_thing
from kgmotif.render.sentences import sentence_of
from kgmotif.text import count_of

STRONG_SUPPORT = 0.9
"""The share of units from which a pattern is a regularity, and a unit without it suspect."""

_IS_NODE: Pair = ("sh:nodeKind", standard("sh:BlankNodeOrIRI"))
_UP_CLASSES: list[Directed] = [
    (f"{RDFS}subClassOf", False),
    (f"{OWL}equivalentClass", False),
    (f"{OWL}equivalentClass", True),
]

log = logging.getLogger(__name__)


def shapes_of(
    patterns: Iterable[tuple[Shape, int]], unit_definition: UnitDefinition, syntax: str
) -> str:
    """A shapes graph for patterns and their counts. It warns of those that it must leave out."""
    graph = unit_definition.resolved_query.graph
    n_units = len(unit_definition.resolved_query.roots)
    writer = _ShapeWriter(graph, unit_definition.resolved_query.start)
    left_out: Counter[str] = Counter()
    supports = []

    def triples() -> Iterator[ox.Triple]:
        for shape, count in patterns:
            sentence = sentence_of(shape, graph, unit_definition)
            description, obstacles = describe(shape, graph, unit_definition)
            remark = f"{count:,} of {count_of(n_units, 'unit')} had this pattern."
            about: list[Pair] = []
            if obstacles:
                left_out[obstacles[0]] += 1
                remark += f" It has no shape, since {obstacles[0]}."
            else:
                supports.append(count / n_units)
                about = writer.node_shape(description, english(f"Expected: {sentence}"))
            words = [("rdfs:label", english(sentence)), ("rdfs:comment", english(remark))]
            iri = f"urn:kgmotif:shape:{digest_of(shape, graph, unit_definition)}"
            yield from triples_of(ox.NamedNode(iri), [*about[:1], *words, *about[1:]])

    text = serialised(triples(), syntax, graph)
    n_patterns = len(supports) + left_out.total()
    warn_of(left_out, n_patterns, "SHACL cannot express", "Those get only a comment.")
    if n_weak := sum(support < STRONG_SUPPORT for support in supports):
        log.warning(
            f"{n_weak:,} of {count_of(len(supports), 'shape')} will be violated by over "
            f"{1 - STRONG_SUPPORT:.0%} of the mined units. Raise the minimum support for fewer."
        )
    return text


class _ShapeWriter:
    """A writer of shapes whose targets are the members of one class."""

    def __init__(self, graph: Graph, start: int) -> None:
        self.graph = graph
        self.schema = graph.schema
        self.speller = Speller(graph)
        self.start = graph.schema.classes[start]
        self.typings: list[Directed] = [(name, False) for name in self.speller.type_properties]
        steps = [*_UP_CLASSES, *((name, False) for name in self.speller.subclass_properties)]
        self.up_classes = blank(("sh:zeroOrMorePath", self._path(steps)))
        self._sources: dict[str, tuple[list[str], list[Directed], list[Directed]]] = {}

    def node_shape(self, description: NodeExpression, message: ox.Literal) -> list[Pair]:
        """What is said of the shape that every unit should fit."""
        stated, naming, implying = self._sources_of(self.start)
        uses = dict.fromkeys(naming + implying + self.typings)
        targets: list[Pair] = [("sh:targetClass", named(term, self.graph)) for term in stated]
        targets += [
            ("sh:targetObjectsOf" if backwards else "sh:targetSubjectsOf", named(name, self.graph))
            for name, backwards in uses
        ]
        classes = tuple(term for term in description.classes if term != self.start)
        constraints = self._constraints(description._replace(classes=classes))
        if uses:
            # A property's subjects or objects may include nodes that are no units.
            is_no_unit = blank(("sh:not", Blank(self._membership(self.start))))
            constraints = [("sh:or", [Blank(constraints), is_no_unit])]
        told: list[Pair] = [
            (name, blank(*part.pairs, ("sh:message", message)))
            if name == "sh:property" and isinstance(part, Blank)
            else (name, part)
            for name, part in constraints
        ]
        return [("rdf:type", standard("sh:NodeShape")), ("sh:message", message), *targets, *told]

    def _constraints(self, description: NodeExpression) -> list[Pair]:
        pairs = [pair for term in description.classes for pair in self._membership(term)]
        if description.individual is not None:
            pairs.append(("sh:in", [self._node(description.individual)]))
        if description.other_than:
            others: list[Object] = [self._node(term) for term in description.other_than]
            pairs.append(("sh:not", blank(("sh:in", others))))
        return pairs + [("sh:property", self._property(each)) for each in description.restrictions]

    def _node(self, term: str) -> ox.NamedNode:
        return named(self.graph.source_term(term), self.graph)

    def _property(self, restriction: Restriction) -> Blank:
        predicate, forward, least, fillers = restriction
        path = self._path(self.speller.spellings(predicate, backwards=not forward))
        on: Pair = ("sh:path", path)
        match fillers[0]:
            case Generalisation(ladder=None):
                return blank(on, ("sh:minCount", ox.Literal(1)))
            case Generalisation(ladder=ladder, top=top) if ladder and ladder.links:
                climb = blank(("sh:zeroOrMorePath", self._path(self.speller.rungs(ladder))))
                return blank(("sh:path", [path, climb]), ("sh:hasValue", self._node(top)))
            case NodeExpression(individual=str(term), restrictions=()):
                return blank(on, ("sh:hasValue", self._node(term)))
            case Literals(listed=(literal,)):
                return blank(on, ("sh:hasValue", literal))
        either = Blank(_any_of([self._filler(filler) for filler in fillers]))
        number = ox.Literal(least)
        return blank(on, ("sh:qualifiedValueShape", either), ("sh:qualifiedMinCount", number))

    def _filler(self, filler: Filler) -> list[Pair]:
        if isinstance(filler, Literals):
            return _literal_constraints(filler)
        if isinstance(filler, NodeExpression):
            constraints = self._constraints(filler)
            return constraints if filler.classes else [_IS_NODE, *constraints]
        assert filler.ladder is not None
        if filler.ladder.relation is Relation.TYPE:
            return self._membership(filler.top)
        if self.graph.vocabulary.from_rdf:
            return [self._leads_to(self.up_classes, filler.top)]
        below = self.schema.subclasses(*self.schema.classes.find_each([filler.top]).tolist())
        return [("sh:in", [named(term, self.graph) for term in self.schema.classes.each(below)])]

    def _path(self, properties: Sequence[Directed]) -> Object:
        """The path along any one of some properties."""
        paths: list[Object] = [
            blank(("sh:inversePath", named(name, self.graph)))
            if backwards
            else named(name, self.graph)
            for name, backwards in properties
        ]
        return blank(("sh:alternativePath", paths)) if len(paths) > 1 else paths[0]

    def _membership(self, term: str) -> list[Pair]:
        """That a node is in a class, by the rules of `Schema`."""
        stated, naming, implying = self._sources_of(term)
        ways: list[list[Pair]] = [[("sh:class", named(name, self.graph))] for name in stated]
        if self.typings and stated:
            ways.append([self._leads_to([self._path(self.typings), self.up_classes], term)])
        if naming:
            ways.append([_IS_NODE, self._has_some(naming)])
        if implying:
            empty = [*EMPTY_TYPES, *self.graph.vocabulary.ontology_types]
            says_nothing: list[Object] = [
                blank(("sh:in", [named(name, self.graph) for name in empty if "://" in name])),
                blank(("sh:nodeKind", standard("sh:BlankNode"))),
            ]
            to_types = self._path([(TYPE, False), *self.typings])
            is_untyped = blank(("sh:path", to_types), ("sh:or", says_nothing))
            ways.append([_IS_NODE, self._has_some(implying), ("sh:property", is_untyped)])
        return _any_of(ways)

    def _leads_to(self, path: Object, term: str) -> Pair:
        return "sh:property", blank(("sh:path", path), ("sh:hasValue", named(term, self.graph)))

    def _has_some(self, properties: list[Directed]) -> Pair:
        on: Pair = ("sh:path", self._path(properties))
        return "sh:property", blank(on, ("sh:minCount", ox.Literal(1)))

    def _sources_of(self, term: str) -> tuple[list[str], list[Directed], list[Directed]]:
        """What puts a node in a class: types, properties, and properties if it has no type."""
        if term in self._sources:
            return self._sources[term]
        schema = self.schema
        index = int(schema.classes.find_each([term])[0])
        below = schema.subclasses(index)
        real = below[schema.named_after[below] < 0]
        stated = [
            name
            for each, name in zip(real.tolist(), schema.classes.each(real), strict=True)
            if not is_inferred_thing(name, self.graph)
            and (each == index or not self._is_plain_subclass(each))
        ]
        naming = [(name, True) for name in schema.classes.each(np.setdiff1d(below, real))]
        implying = []
        if (schema.kinds_in(index) & ~schema.typed).any():
            implying = self.speller.uses_that_imply(real)
        self._sources[term] = stated, self._spelled(naming), self._spelled(implying)
        return self._sources[term]

    def _is_plain_subclass(self, index: int) -> bool:
        """Whether a validator will find a class under its parents, as it does no equivalent."""
        vocabulary = self.graph.vocabulary
        term = self.schema.classes[index]
        parents = vocabulary.superclasses.get(term, [])
        has_twin = any(term in vocabulary.superclasses.get(parent, []) for parent in parents)
        return vocabulary.from_rdf and not has_twin

    def _spelled(self, uses: list[Directed]) -> list[Directed]:
        return [
            spelling
            for name, as_object in uses
            for spelling in self.speller.spellings(name, backwards=as_object)
        ]


def _any_of(shapes: list[list[Pair]]) -> list[Pair]:
    return [("sh:or", [Blank(pairs) for pairs in shapes])] if len(shapes) > 1 else shapes[0]


def _literal_constraints(literals: Literals) -> list[Pair]:
    """That a value is one of some literals."""
    if literals.listed:
        return [("sh:in", [*literals.listed])]
    if literals.is_date and literals.datatypes != ("date",):
        return _date_constraints(literals)
    ways = []
    for datatype in literals.datatypes:
        pairs: list[Pair] = [(f"sh:{facet}", end) for facet, end in literals.bounds(datatype)]
        # A bound such as 0.3 is another number in each datatype.
        if datatype != "decimal":
            pairs.append(("sh:datatype", standard(f"xsd:{datatype}")))
        else:
            others = [name for name in literals.datatypes if name != datatype]
            pairs += [("sh:not", blank(("sh:datatype", standard(f"xsd:{n}")))) for n in others]
        ways.append(pairs)
    return _any_of(ways)


def _date_constraints(literals: Literals) -> list[Pair]:
    """A range of dates as they are written, since validators compare few of their datatypes."""
    pairs = _any_of([[("sh:datatype", standard(f"xsd:{name}"))] for name in DATE_TYPES])
    start = _not_before(date_text(literals.low)) if np.isfinite(literals.low) else DATE_START
    pairs.append(("sh:pattern", ox.Literal(start)))
    if np.isfinite(literals.high):
        beyond = ox.Literal(_not_before(date_text(literals.high)))
        pairs.append(("sh:not", blank(("sh:pattern", beyond))))
    return pairs


def _not_before(date: str) -> str:
    """A regular expression for the dates that sort at or after one.

    >>> _not_before("1978")
    '^(1978|[2-9]|19[8-9]|197[9-9])'
    """
    later = [
        f"{date[:place]}[{int(digit) + 1}-9]"
        for place, digit in enumerate(date)
        if digit in "012345678"
    ]
    return f"^({'|'.join([date, *later])})"
