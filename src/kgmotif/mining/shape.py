"""The nodes and edges of a pattern, in the graph's own terms."""

from typing import NamedTuple

from kgmotif.data.terms import TYPE


class Node(NamedTuple):
    """`term` is the node's id, or its class when it is abstract."""

    term: str
    label: str
    abstract: bool


class Edge(NamedTuple):
    """`source` and `target` index the pattern's nodes."""

    source: int
    predicate: str
    target: int


class Shape(NamedTuple):
    """A node with a second class has an `rdf:type` edge to it.

    Attributes:
        has_start: Whether node 0 is the unit's own start. No other node ever is.
        is_start_stated: Whether a query may ask for the class of node 0, where no rules say.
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
        """All that an abstract node must belong to."""
        further = (t for s, predicate, t in self.edges if s == node and predicate == TYPE)
        return [self.nodes[index].term for index in (node, *further)]
