"""The nodes and edges of a pattern, in the graph's own terms."""

from typing import NamedTuple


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
    nodes: tuple[Node, ...]
    edges: tuple[Edge, ...]
