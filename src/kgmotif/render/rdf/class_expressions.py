"""A description as a class expression of OWL 2 DL, in its mapping to RDF.

A part that OWL cannot state is left out or weakened, so the expression is always implied by the
pattern. It implies the pattern too if there is no obstacle.
"""

from functools import cached_property

import numpy as np
import pyoxigraph as ox

from kgmotif.arrays import Bool, Int32
from kgmotif.data.graph import Graph
from kgmotif.data.terms import OWL, RDF, RDFS, SKOS, XSD, Form
from kgmotif.mining.generalisations import Generalisation
from kgmotif.mining.ladders import SKOS_LINKS, Ladder, Relation, climb
from kgmotif.render.rdf.descriptions import Filler, NodeExpression, Restriction
from kgmotif.render.rdf.documents import Object, Pair, blank, named, standard
from kgmotif.render.rdf.ranges import Literals
from kgmotif.render.rdf.spelling import Speller, is_inferred_thing

_THING = standard("owl:Thing")
_MOST_CHAINS = 10_000_000
_TIME = "dateTime"
_RESERVED = (OWL, RDF, RDFS, XSD)
_USES_RESERVED = "it uses a term that OWL reserves"
_NOTE_ON_INDIVIDUALS = "A reasoner tells individuals apart only by owl:differentFrom."
_SKOS_CLOSURES = (f"{SKOS}broaderTransitive", f"{SKOS}narrowerTransitive")
_XSD_IN_OWL = (
    "anyURI base64Binary boolean byte dateTime dateTimeStamp decimal double float hexBinary int "
    "integer language long Name NCName negativeInteger NMTOKEN nonNegativeInteger "
    "nonPositiveInteger normalizedString positiveInteger short string token unsignedByte "
    "unsignedInt unsignedLong unsignedShort"
)
_DATATYPES = {XSD + name for name in _XSD_IN_OWL.split()}
_DATATYPES |= {f"{RDF}langString", f"{RDF}XMLLiteral", f"{OWL}rational"}


class ExpressionWriter:
    """A writer of the class expressions of one document.

    Attributes:
        axioms: The declarations and axioms that its expressions rest on, in order of need.
        date_types: The graph's datatypes that OWL 2 lacks, and that it has written as times.
        n_cardinalities: How many it has written.
        obstacles: Why the latest expression says less than its description.
        notes: What a reader of the latest expression should know.
    """

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.axioms: dict[ox.Triple, None] = {}
        self.date_types: set[str] = set()
        self.n_cardinalities = 0
        self.obstacles: list[str] = []
        self.notes: list[str] = []
        self._shortcuts: dict[str, tuple[Int32, Int32] | None] = {}

    def write(self, description: NodeExpression) -> Object:
        """The expression for a description. It sets `obstacles` and `notes` anew."""
        self.obstacles = []
        self.notes = []
        return self._description(description)

    def declared(self, term: str, kind: str) -> ox.NamedNode:
        """A term of the graph, which the document is to declare as such an entity."""
        entity = named(term, self.graph)
        self.axioms[ox.Triple(entity, standard("rdf:type"), standard(kind))] = None
        return entity

    def named_class(self, term: str) -> ox.NamedNode:
        """A class of the graph, or `owl:Thing` in place of one that OWL cannot name."""
        if is_inferred_thing(term, self.graph):
            self.obstacles.append("it asks for a node with no type")
        elif not term.startswith(_RESERVED):
            return self.declared(term, "owl:Class")
        elif term != _THING.value:
            self.obstacles.append(_USES_RESERVED)
        return _THING

    def _members(self, term: str) -> Object:
        """The members of a class, with those that only a property such as Wikidata's P31 types."""
        ways: list[Object] = [self.named_class(term)]
        if ways != [_THING]:
            for name in Speller(self.graph).type_properties:
                types: Pair = ("owl:someValuesFrom", self._subclasses_as_values(term))
                ways.append(_restriction(self._property(name, backwards=False), types))
        return _joined("owl:unionOf", ways)

    def _subclasses_as_values(self, term: str) -> Object:
        """A class and those below it, as individuals. A reasoner knows no order among those."""
        self.notes.append("Classes that serve as values are listed as the graph has them.")
        schema = self.graph.schema
        below = schema.subclasses(*schema.classes.find_each([term]).tolist())
        return self._one_of(*schema.classes.each(below))

    def _individual(self, term: str) -> ox.NamedNode:
        return self.declared(self.graph.source_term(term), "owl:NamedIndividual")

    def _one_of(self, *terms: str) -> Object:
        return _class("owl:oneOf", [self._individual(term) for term in terms])

    def _description(self, description: NodeExpression) -> Object:
        parts: list[Object] = [self._members(term) for term in description.classes]
        if description.individual is not None:
            parts.append(self._one_of(description.individual))
        if description.other_than:
            parts.append(_class("owl:complementOf", self._one_of(*description.other_than)))
            self.notes.append(_NOTE_ON_INDIVIDUALS)
        parts += [self._restriction(description, each) for each in description.restrictions]
        parts = [part for part in parts if part != _THING]
        return _joined("owl:intersectionOf", parts or [_THING])

    def _restriction(self, owner: NodeExpression, restriction: Restriction) -> Object:
        predicate, forward, least, fillers = restriction
        filler = fillers[0]
        is_any = isinstance(filler, Generalisation) and filler.ladder is None
        has_values = predicate in self._data_properties
        has_nodes = predicate in self._object_properties
        if predicate.startswith(_RESERVED):
            self.obstacles.append(_USES_RESERVED)
            return _THING
        if has_values and has_nodes and (isinstance(filler, Literals) or (is_any and forward)):
            self.obstacles.append("a property has both literals and nodes as values")
            return _THING
        if has_values and not has_nodes:
            on_data = self.declared(predicate, "owl:DatatypeProperty")
            if isinstance(filler, Literals):
                return self._data_restriction(on_data, filler)
            return _restriction(on_data, ("owl:someValuesFrom", standard("rdfs:Literal")))

        if predicate in self._composite and not is_any:
            if least > 1:
                self.obstacles.append("it counts the facts of a transitive property")
                least = 1
            elif self._takes_in_indirect_facts(owner, restriction):
                self.obstacles.append("it asks for a direct fact of a transitive property")
        on = self._property(predicate, backwards=not forward)
        if isinstance(filler, Generalisation) and filler.is_direct_chain:
            assert filler.ladder is not None
            if filler.ladder.name == predicate:
                return self._lies_below(filler.ladder, filler.top)
        if isinstance(filler, NodeExpression) and filler.individual and not filler.restrictions:
            return _restriction(on, ("owl:hasValue", self._individual(filler.individual)))
        either = _joined("owl:unionOf", [self._filler(each) for each in fillers])
        if least == 1:
            return _restriction(on, ("owl:someValuesFrom", either))
        self.notes.append(_NOTE_ON_INDIVIDUALS)
        self.n_cardinalities += 1
        number = ox.Literal(str(least), datatype=standard("xsd:nonNegativeInteger"))
        return _restriction(on, ("owl:minQualifiedCardinality", number), ("owl:onClass", either))

    def _property(self, term: str, *, backwards: bool) -> Object:
        entity = self.declared(term, "owl:ObjectProperty")
        return blank(("owl:inverseOf", entity)) if backwards else entity

    def _filler(self, filler: Filler) -> Object:
        if isinstance(filler, NodeExpression):
            return self._description(filler)
        assert isinstance(filler, Generalisation)
        ladder = filler.ladder
        if ladder is None:
            return _THING
        if ladder.relation is Relation.TYPE:
            return self._members(filler.top)
        if ladder.relation is Relation.SUBCLASS:
            return self._subclasses_as_values(filler.top)
        either = [self._one_of(filler.top), self._lies_below(ladder, filler.top)]
        return _class("owl:unionOf", either)

    def _lies_below(self, ladder: Ladder, top: str) -> Object:
        """The class of the nodes from which one or more steps lead to a top."""
        if ladder.relation is Relation.BROADER:
            self._add_skos_axioms(ladder)
        self.declared(ladder.name, "owl:TransitiveProperty")
        on = self._property(ladder.name, backwards=ladder.backwards)
        return _restriction(on, ("owl:hasValue", self._individual(top)))

    def _add_skos_axioms(self, ladder: Ladder) -> None:
        """Say what SKOS says of its hierarchy, since few thesauri import it."""
        up, down = (self.declared(name, "owl:ObjectProperty") for name in _SKOS_CLOSURES)
        self.axioms[ox.Triple(down, standard("owl:inverseOf"), up)] = None
        for name, backwards in (*SKOS_LINKS, *ladder.links):
            link = self.declared(name, "owl:ObjectProperty")
            if link not in (up, down):
                closure = down if backwards else up
                self.axioms[ox.Triple(link, standard("rdfs:subPropertyOf"), closure)] = None

    def _data_restriction(self, on: ox.NamedNode, literals: Literals) -> Object:
        listed = list(literals.listed)
        if literals.low == literals.high:
            listed = [literals.bounds(datatype)[0][1] for datatype in literals.datatypes]
        if any(literal.datatype.value not in _DATATYPES for literal in listed):
            self.obstacles.append("a value has a datatype that OWL 2 lacks")
            return _restriction(on, ("owl:someValuesFrom", standard("rdfs:Literal")))
        if len(listed) == 1:
            return _restriction(on, ("owl:hasValue", listed[0]))
        if listed:
            return _restriction(on, ("owl:someValuesFrom", _data_range(("owl:oneOf", [*listed]))))
        if literals.is_date:
            self.date_types.update(f"xsd:{name}" for name in literals.datatypes if name != _TIME)
            self.notes.append("Give dates as xsd:dateTime. One with a zone is compared in UTC.")
            # A time with a zone cannot be compared with a nearby one that has none.
            ranges = [_interval(literals, _TIME, zone) for zone in ("", "Z")]
        else:
            ranges = [_interval(literals, datatype) for datatype in literals.datatypes]
        either = _data_range(("owl:unionOf", ranges)) if len(ranges) > 1 else ranges[0]
        return _restriction(on, ("owl:someValuesFrom", either))

    @cached_property
    def _data_properties(self) -> set[str]:
        return self._properties_to(values=True)

    @cached_property
    def _object_properties(self) -> set[str]:
        return self._properties_to(values=False)

    def _properties_to(self, *, values: bool) -> set[str]:
        """The properties that lead to some value, or else to some other node."""
        schema = self.graph.schema
        is_value = schema.forms[schema.joins.objects] == Form.VALUE
        return set(schema.properties.each(schema.joins.properties[is_value == values]))

    @cached_property
    def _composite(self) -> set[str]:
        """The properties that a reasoner extends along chains: transitive ones, and those above."""
        vocabulary = self.graph.vocabulary
        transitive = [*vocabulary.transitive, *_SKOS_CLOSURES]
        return {name for each in transitive for name, _ in vocabulary.implied_by(each)}

    def _takes_in_indirect_facts(self, owner: NodeExpression, restriction: Restriction) -> bool:
        """Whether a reasoner may find a fact for it, along a chain, that the graph lacks."""
        predicate, forward, _, (filler, *_) = restriction
        ladder = filler.ladder if isinstance(filler, Generalisation) else None
        if ladder and (predicate, not forward) in ladder.links:
            return False
        if predicate in _SKOS_CLOSURES:
            return True
        if predicate not in self._shortcuts:
            self._shortcuts[predicate] = _lacking_shortcuts(self.graph, predicate)
        pairs = self._shortcuts[predicate]
        if pairs is None:
            return True
        near, far = pairs if forward else pairs[::-1]
        return bool((self._may_fit(near, owner) & self._may_fit(far, filler)).any())

    def _may_fit(self, nodes: Int32, filler: Filler) -> Bool:
        """Which nodes fit, judged by their names and their classes alone."""
        schema = self.graph.schema
        fits = np.ones(len(nodes), np.bool_)
        if isinstance(filler, NodeExpression):
            if filler.individual is not None:
                fits &= nodes == self.graph.nodes.find_each([filler.individual])[0]
            for index in schema.classes.find_each(filler.classes).tolist():
                fits &= schema.kinds_in(index)[schema.kinds[nodes]]
        return fits


def _lacking_shortcuts(graph: Graph, predicate: str) -> tuple[Int32, Int32] | None:
    """The subjects and objects that only a chain of a property's facts joins; None if too many."""
    steps = Ladder(Relation.TRANSITIVE, predicate, links=((predicate, False),)).steps(graph)
    starts = np.flatnonzero(steps.lengths).astype(np.int32)
    reached = climb(steps, starts, _MOST_CHAINS)
    if reached is None:
        return None
    subjects = starts[reached.row_indices]
    is_direct = np.isin(subjects.astype(np.int64) << 32 | reached.values, steps.pair_keys)
    is_lacking = ~is_direct & (subjects != reached.values)
    return subjects[is_lacking], reached.values[is_lacking]


def _interval(literals: Literals, datatype: str, zone: str = "") -> Object:
    base = standard(f"xsd:{datatype}")
    bounds = literals.bounds(datatype, zone)
    facets: list[Object] = [blank((f"xsd:{facet}", end)) for facet, end in bounds]
    if not facets:
        return base
    return _data_range(("owl:onDatatype", base), ("owl:withRestrictions", facets))


def _class(operator: str, operand: Object) -> Object:
    return blank(("rdf:type", standard("owl:Class")), (operator, operand))


def _joined(operator: str, parts: list[Object]) -> Object:
    return _class(operator, parts) if len(parts) > 1 else parts[0]


def _restriction(on: Object, *pairs: Pair) -> Object:
    return blank(("rdf:type", standard("owl:Restriction")), ("owl:onProperty", on), *pairs)


def _data_range(*pairs: Pair) -> Object:
    return blank(("rdf:type", standard("rdfs:Datatype")), *pairs)
