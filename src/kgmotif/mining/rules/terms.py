"""Rules in the graph's own terms."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Int32, Int64
from kgmotif.data.graph import Graph
from kgmotif.data.schema import THING
from kgmotif.data.terms import TYPE
from kgmotif.mining.rules.implication import Implication
from kgmotif.mining.rules.links import NONE, Links
from kgmotif.mining.shape import Edge, Node, Shape

_NEARLY_ALL = 0.9


class Hop(NamedTuple):
    """A property, whether it is followed forwards, and the node at which it arrives."""

    predicate: str
    is_forward: bool
    node: Node

    def edge(self, near: int, far: int) -> Edge:
        """The hop from one node of a shape to another."""
        source, target = (near, far) if self.is_forward else (far, near)
        return Edge(source, self.predicate, target)


class Chain(NamedTuple):
    """A rule as a path from its unit, and one more hop from there.

    Attributes:
        unit: The node that the rule is about.
        path: The hops that it asks for. There are none if it asks only for the unit's class.
        head: The hop that it concludes. If that arrives at an abstract node, it is the path's end.
        usual_class: If the units share no class, one that nearly all of them have.
    """

    unit: Node
    path: tuple[Hop, ...]
    head: Hop
    usual_class: str | None = None

    @property
    def shape(self) -> Shape:
        """The rule as a pattern, whose last edge is the head."""
        nodes = [self.unit, *(hop.node for hop in self.path)]
        edges = [hop.edge(place, place + 1) for place, hop in enumerate(self.path)]
        if self.head.node != nodes[-1]:
            nodes.append(self.head.node)
        return Shape(tuple(nodes), (*edges, self.head.edge(0, len(nodes) - 1)))


class RuleTerms:
    """Gives the integers of rules their terms.

    An abstract node gets a class that all the nodes which could stand there have, so it reads well
    and changes no count.
    """

    def __init__(self, graph: Graph, links: Links) -> None:
        self.graph = graph
        self.links = links
        self._kinds: dict[int, Int64] = {}
        self._abstract: dict[tuple[int, ...], Node] = {}

    @cached_property
    def predicates(self) -> list[str]:
        """The id of each property, and last `rdf:type`."""
        return [*self.graph.properties.text, TYPE]

    def chain(self, rule: Implication) -> Chain:
        """A rule in terms."""
        if rule.path == (self.links.type_step,) and rule.condition != NONE:
            unit = self.node(rule.condition)._replace(abstract=True)
            return Chain(unit, (), self.hop(rule.head, rule.value))
        onward = [(step ^ 1, *rule.path[at + 1 : at + 2]) for at, step in enumerate(rule.path)]
        nodes = [self._having(steps) for steps in onward]
        if rule.condition != NONE:
            nodes[-1] = self.node(rule.condition)
        end = nodes[-1] if rule.is_path_rule else self.node(rule.value)
        unit = self._having(rule.path[:1])
        usual = None
        if rule.head == self.links.type_step:
            unit = self._not_implying(unit, end.term)
        elif unit.term == THING:
            unit, usual = self._unit_with(rule.path[0], rule.condition)
        hops = tuple(map(self._hop, rule.path, nodes))
        return Chain(unit, hops, self._hop(rule.head, end), usual)

    def hop(self, step: int, node: int) -> Hop:
        """A step to one node."""
        return self._hop(step, self.node(node))

    def node(self, index: int) -> Node:
        """A node or a class, as a concrete node."""
        graph = self.graph
        if index < len(graph.nodes):
            return Node(graph.nodes[index], graph.labels[int(index)], abstract=False)
        term = graph.schema.classes[index - len(graph.nodes)]
        return Node(term, graph.vocabulary.name_of(term), abstract=False)

    def _hop(self, step: int, node: Node) -> Hop:
        return Hop(self.predicates[step >> 1], not step & 1, node)

    def _having(self, steps: tuple[int, ...]) -> Node:
        """The abstract node that stands for those with all of some steps."""
        if steps not in self._abstract:
            kinds = np.flatnonzero(np.all([self._kinds_with(step) for step in steps], axis=0))
            self._abstract[steps] = self._of_kinds(kinds)
        return self._abstract[steps]

    def _unit_with(self, step: int, value: int) -> tuple[Node, str | None]:
        """The abstract node for those with a step to a node or to any, and its `usual_class`."""
        schema = self.graph.schema
        if value == NONE:
            counts = self._kinds_with(step)
        else:
            counts = self._count_kinds(self.links.reached(value, step ^ 1))
        kinds = np.flatnonzero(counts)
        unit = self._of_kinds(kinds)
        if unit.term != THING:
            return unit, None
        classes = schema.memberships.take(kinds)
        members = np.bincount(classes.values, counts[kinds][classes.row_indices])
        usual = np.flatnonzero(members >= _NEARLY_ALL * counts.sum())
        term = self._member(sorted(usual, key=lambda index: schema.sizes[index])).term
        return unit, None if term == THING else term

    def _of_kinds(self, kinds: Int64) -> Node:
        """An abstract node of a class that some of the schema's kinds share."""
        schema = self.graph.schema
        shared = schema.shared_classes(kinds) if len(kinds) else []
        return self._member(sorted(shared, key=lambda index: -schema.sizes[index]))

    def _not_implying(self, node: Node, class_name: str) -> Node:
        """An abstract node of a broader class if need be, or albums would be found to be albums."""
        schema = self.graph.schema
        own, implied = schema.classes.find_each([node.term, class_name])
        lineage = schema.ancestors.row(own) if own >= 0 else ()
        broader = [index for index in lineage if implied not in schema.ancestors.row(index)]
        return self._member(sorted(broader, key=lambda index: schema.sizes[index]))

    def _member(self, classes: Iterable[int]) -> Node:
        """An abstract node of the first class that says what a node is, or else a thing."""
        names = (self.graph.schema.classes[index] for index in classes if self._is_type[index])
        term = next(names, THING)
        return Node(term, self.graph.vocabulary.name_of(term), abstract=True)

    @cached_property
    def _is_type(self) -> Bool:
        """For each class, whether `Links` has it as the type of any node."""
        links = self.links
        is_type = np.zeros(links.n_nodes, bool)
        is_type[links.holders(links.type_step ^ 1)] = True
        return is_type[len(self.graph.nodes) :]

    def _kinds_with(self, step: int) -> Int64:
        """For each of the schema's kinds, how many of its nodes have a step."""
        if step not in self._kinds:
            self._kinds[step] = self._count_kinds(self.links.holders(step))
        return self._kinds[step]

    def _count_kinds(self, nodes: Int32) -> Int64:
        schema = self.graph.schema
        kinds = schema.kinds[nodes[nodes < len(schema.kinds)]]
        return np.bincount(kinds, minlength=len(schema.typed))
