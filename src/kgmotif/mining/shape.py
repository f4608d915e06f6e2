"""The nodes and edges of a pattern, in the graph's own terms."""

from typing import NamedTuple

from kgmotif.data.terms import TYPE


class Node(NamedTuple):
    """A node of a pattern.

    Attributes:
        term: The node's id, or its class when it is abstract.
        label: Its name, for people.
        abstract: Whether it stands for any member of a class, rather than for one node.
    """

    term: str
    label: str
    abstract: bool


class Edge(NamedTuple):
    """An edge of a pattern.

    Attributes:
        source: The index of its subject among the pattern's nodes.
        predicate: Its property.
        target: The index of its object.
    """

    source: int
    predicate: str
    target: int

    @property
    def ends(self) -> tuple[int, int]:
        """The source and the target."""
        return self.source, self.target


class Shape(NamedTuple):
    """A pattern's graph, without its counts.

    Attributes:
        nodes: Its nodes.
        edges: Its edges. A node with a second class has an `rdf:type` edge to it.
        has_start: Whether node 0 is the unit's own start. No other node ever is.
        is_start_stated: Whether a query may ask for the class of node 0. It is read only for
            patterns that have no `UnitDefinition`.
    """

    nodes: tuple[Node, ...]
    edges: tuple[Edge, ...]
    has_start: bool = True
    is_start_stated: bool = False

    @property
    def facts(self) -> list[Edge]:
        """The edges other than `rdf:type`."""
        return [edge for edge in self.edges if edge.predicate != TYPE]

    def classes_of(self, node: int) -> list[str]:
        """All the classes that an abstract node must belong to."""
        further = [
            edge.target for edge in self.edges if edge.source == node and edge.predicate == TYPE
        ]
        return [self.nodes[index].term for index in (node, *further)]
