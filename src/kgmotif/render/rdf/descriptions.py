"""A pattern as nested restrictions on its start node, which is how OWL and SHACL both speak.

They have no variables, so they describe trees. A cycle is harmless if it passes through a concrete
node, as that can be named twice. Nodes are told apart only by counting those that one property
reaches from one node: they can all differ if every choice of them has enough candidates together,
which is Hall's marriage theorem.

Where that falls short, every unit of the pattern still fits the description, but others may too.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple, Union

import numpy as np

from kgmotif.arrays import Bool
from kgmotif.data.graph import Graph
from kgmotif.data.texts import FIELDS
from kgmotif.mining.generalisations import Generalisation
from kgmotif.mining.shape import Shape
from kgmotif.mining.unit_definition import UnitDefinition
from kgmotif.render.rdf.ranges import Literals
from kgmotif.render.rdf.spelling import Speller, is_inferred_thing

_MUST_DIFFER = "two of its nodes must differ"
# Each choice of unlike siblings that compete for nodes is a restriction.
_MOST_RIVAL_GROUPS = 5

Filler = Union["NodeExpression", Literals, Generalisation]
"""What the far end of a fact must be."""


class Restriction(NamedTuple):
    """That a property leads from a node to at least so many that fit any of the fillers."""

    predicate: str
    forward: bool
    least: int
    fillers: tuple[Filler, ...]


class NodeExpression(NamedTuple):
    """What a node must be.

    Attributes:
        classes: The classes that it belongs to.
        individual: The one node that it is, if it is concrete.
        other_than: The nodes that it is not.
        restrictions: The facts that it has.
    """

    classes: tuple[str, ...] = ()
    individual: str | None = None
    other_than: tuple[str, ...] = ()
    restrictions: tuple[Restriction, ...] = ()


def describe(
    shape: Shape, graph: Graph, unit_definition: UnitDefinition | None
) -> tuple[NodeExpression, list[str]]:
    """The description of a pattern's units, and the reasons why it says less than the pattern."""
    if graph.collection is not None:
        return NodeExpression(), ["its units are graphs, not nodes"]
    if not shape.has_start:
        return NodeExpression(), ["it does not hold the unit's start node"]
    tree = _Tree(shape, graph, unit_definition)
    description = tree.description(0)
    return description, list(dict.fromkeys(tree.obstacles))


class _Limb(NamedTuple):
    """A fact, as seen from the node that tells it. Only the first limb to a node describes it."""

    predicate: str
    forward: bool
    node: int
    is_first: bool

    @property
    def arc(self) -> tuple[str, bool]:
        return self.predicate, self.forward


class _Tree:
    """A pattern as a tree from its start, with what is lost in making it one."""

    def __init__(self, shape: Shape, graph: Graph, unit_definition: UnitDefinition | None) -> None:
        self.shape = shape
        self.graph = graph
        self.unit_definition = unit_definition
        self.obstacles: list[str] = []
        self.limbs: list[list[_Limb]] = [[] for _ in shape.nodes]
        self.untold = [edge for edge in shape.facts if self._is_a_triple(edge.predicate)]
        self.reached = [0]
        self._grow(0)
        # Concrete nodes wait, so that no abstract node is entered from two sides.
        for node in self.reached:
            if not (shape.nodes[node].abstract or graph.is_value(shape.nodes[node].term)):
                self._grow(node)
        abstract = [node for node in self.reached if shape.nodes[node].abstract]
        self.kinds: dict[int, Bool] = {}
        if unit_definition:
            self.kinds = {node: unit_definition.kinds_of(shape, node) for node in self.reached}
            if (self.untold and not self.obstacles) or unit_definition.edges_in_doubt(shape):
                self.obstacles.append("it counts only what lies on the units' paths")
        if any(self._may_be_confused(*pair) for pair in combinations(abstract, 2)):
            self.obstacles.append(_MUST_DIFFER)

    def _is_a_triple(self, predicate: str) -> bool:
        if predicate in FIELDS:
            self.obstacles.append("it asks for a word of a text")
        elif Speller(self.graph).has_statements(predicate):
            self.obstacles.append("it asks for a qualifier of a fact")
        else:
            return True
        return False

    def _grow(self, node: int) -> None:
        """Give a node all its untold facts, and go on through the abstract nodes."""
        while edge := next((edge for edge in self.untold if node in edge.ends), None):
            self.untold.remove(edge)
            forward = edge.source == node
            other = edge.target if forward else edge.source
            is_first = other not in self.reached
            is_abstract = self.shape.nodes[other].abstract
            if is_abstract and not is_first:
                self.obstacles.append("it has a cycle")
                continue
            self.limbs[node].append(_Limb(edge.predicate, forward, other, is_first))
            if is_first:
                self.reached.append(other)
                if is_abstract:
                    self._grow(other)

    def _overlap(self, one: int, other: int) -> bool:
        """Whether one node of the graph could stand for both."""
        return not self.kinds or bool((self.kinds[one] & self.kinds[other]).any())

    def _may_be_confused(self, one: int, other: int) -> bool:
        """Whether the tree would let one node of the graph be both."""
        if not self._overlap(one, other):
            return False
        between = [edge for edge in self.shape.facts if set(edge.ends) == {one, other}]
        if between:
            return all(self._has_loops(edge.predicate) for edge in between)
        if not self.shape.nodes[other].abstract:
            return True
        return not any(
            first.arc == second.arc
            for limbs in self.limbs
            for first, second in combinations(limbs, 2)
            if {first.node, second.node} == {one, other}
        )

    def _has_loops(self, predicate: str) -> bool:
        """Whether the graph has a node with this property to itself, which no unit holds."""
        joins = self.graph.schema.joins
        return self.graph.properties.find_each([predicate])[0] in joins.properties[joins.loops]

    def description(self, node: int) -> NodeExpression:
        """What a node must be, with all that lies beyond it."""
        by_arc: dict[tuple[str, bool], list[_Limb]] = {}
        for limb in self.limbs[node]:
            by_arc.setdefault(limb.arc, []).append(limb)
        restrictions = [each for limbs in by_arc.values() for each in self._restrictions(limbs)]
        if not self.shape.nodes[node].abstract:
            return NodeExpression((), self.shape.nodes[node].term, (), tuple(restrictions))
        classes, of_classes = self._classes(node)
        other_than = [
            self.shape.nodes[other].term
            for other in self.reached
            if node == 0 and self.kinds and not self.shape.nodes[other].abstract
            if self._may_be_confused(node, other)
        ]
        return NodeExpression(classes, None, tuple(other_than), (*of_classes, *restrictions))

    def _restrictions(self, limbs: list[_Limb]) -> Iterator[Restriction]:
        """The restrictions for the facts of one property and direction at one node."""
        predicate, forward = limbs[0].arc
        sizes: Counter[Filler] = Counter()
        examples: dict[Filler, int] = {}
        for limb in limbs:
            filler = self._filler(limb)
            sizes[filler] += 1
            if self.shape.nodes[limb.node].abstract:
                examples[filler] = limb.node
        for filler, size in sizes.items():
            yield Restriction(predicate, forward, size, (filler,))

        def rivals_among(fillers: tuple[Filler, ...]) -> tuple[Filler, ...]:
            nodes = [examples[filler] for filler in fillers]
            return tuple(
                filler
                for filler, node in zip(fillers, nodes, strict=True)
                if any(self._overlap(node, other) for other in nodes if other != node)
            )

        rivals = rivals_among(tuple(examples))
        if len(rivals) > _MOST_RIVAL_GROUPS:
            self.obstacles.append(_MUST_DIFFER)
            return
        for length in range(2, len(rivals) + 1):
            for choice in combinations(rivals, length):
                if rivals_among(choice) == choice:
                    yield Restriction(predicate, forward, sum(sizes[one] for one in choice), choice)

    def _filler(self, limb: _Limb) -> Filler:
        node = self.shape.nodes[limb.node]
        if self.unit_definition and (leaf := self.unit_definition.generalisation_of(node)):
            if self._has_loops(limb.predicate):
                self.obstacles.append(_MUST_DIFFER)
            return leaf
        if self.graph.is_value(node.term):
            return Literals.of(node.term, self.graph)
        return (
            self.description(limb.node) if limb.is_first else NodeExpression(individual=node.term)
        )

    def _classes(self, node: int) -> tuple[tuple[str, ...], list[Restriction]]:
        """A node's classes, and restrictions for those that are only named after a property."""
        schema = self.graph.schema
        terms = self.shape.classes_of(node)
        if self.unit_definition is None:
            return tuple(terms) if node == 0 and self.shape.is_start_stated else (), []
        if node == 0 and not self.unit_definition.resolved_query.is_start_stated:
            return (), []
        if node != 0 and self.unit_definition.labelling.unnamed.intersection(terms):
            self.obstacles.append("it asks for a blank node")
        uses = [(e.predicate, e.target == node) for e in self.shape.facts if node in e.ends]
        classes = []
        restrictions = []
        for term, index in zip(terms, schema.classes.find_each(terms).tolist(), strict=True):
            if schema.named_after[index] >= 0:
                if (term, True) not in uses:
                    restrictions.append(Restriction(term, False, 1, (Generalisation(term, False),)))
            elif not (is_inferred_thing(term, self.graph) and self._are_all_in(index, uses)):
                classes.append(term)
        return tuple(classes), restrictions

    def _are_all_in(self, class_index: int, uses: list[tuple[str, bool]]) -> bool:
        """Whether every node with these properties, as their object or not, is in a class."""
        schema = self.graph.schema
        outside = ~schema.kinds_in(class_index)
        for predicate, as_object in uses:
            property_ = int(schema.properties.find_each([predicate])[0])
            outside &= schema.kinds_at(property_, as_object=as_object)
        return not np.any(outside)
