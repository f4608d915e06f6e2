"""How the parts of a pattern that it does not join to the unit's start belong to the unit.

Four songs with one writer are a pattern with no album in it, though albums are what is counted.
Its sentence must begin with the albums, and say that all four songs are theirs. So the pattern is
cut at its concrete nodes, which a name suffices to identify, and each loose part is tied to the
start: by the one property that can have led to it, or else by the unit's paths as a whole.
"""

from typing import NamedTuple
from weakref import WeakKeyDictionary

from kgmotif.arrays import Bool
from kgmotif.mining.shape import Edge, Node, Shape
from kgmotif.mining.unit_definition import UnitDefinition


class AnchoredShape(NamedTuple):
    """A pattern whose node 0 is the unit's start.

    Attributes:
        shape: The pattern, with its start and its `implied` edges.
        implied: The edges from the start that the pattern lacks, but that every unit must have.
        loose: A node of each part that is just somewhere on the unit's paths.
    """

    shape: Shape
    implied: frozenset[Edge] = frozenset()
    loose: tuple[int, ...] = ()


def anchored(shape: Shape, unit_definition: UnitDefinition) -> AnchoredShape:
    """A mined pattern, with each of its parts tied to the start."""
    whole = shape if shape.has_start else _with_start(shape, unit_definition)
    parts = _parts(whole)[1:]
    implied = [_implied_edge(whole, part, unit_definition) for part in parts]
    edges = [edge for edge in implied if edge]
    if shape.has_start or (parts and len(edges) == len(parts)):
        return AnchoredShape(whole._replace(edges=(*whole.edges, *edges)), frozenset(edges))
    return AnchoredShape(whole, loose=tuple(part[0] for part in parts) or (1,))


def _with_start(shape: Shape, unit_definition: UnitDefinition) -> Shape:
    resolved_query = unit_definition.resolved_query
    term = resolved_query.graph.schema.classes[resolved_query.start]
    edges = (Edge(source + 1, name, target + 1) for source, name, target in shape.edges)
    return Shape((Node(term, term, abstract=True), *shape.nodes), tuple(edges))


def _parts(shape: Shape) -> list[list[int]]:
    """The abstract nodes, in groups that are joined without the help of concrete ones."""
    neighbours: dict[int, list[int]] = {i: [] for i, n in enumerate(shape.nodes) if n.abstract}
    for source, _, target in shape.facts:
        if source in neighbours and target in neighbours:
            neighbours[source].append(target)
            neighbours[target].append(source)
    parts: list[list[int]] = []
    for first in neighbours:
        if any(first in part for part in parts):
            continue
        part = [first]
        for node in part:
            part += [other for other in dict.fromkeys(neighbours[node]) if other not in part]
        parts.append(part)
    return parts


def _implied_edge(shape: Shape, part: list[int], unit_definition: UnitDefinition) -> Edge | None:
    """An edge to the first node of a part that only one step from the start can reach."""
    resolved_query = unit_definition.resolved_query
    if not resolved_query.query.abstract_start:
        return None  # Any node may be the start itself.
    graph = resolved_query.graph
    for node in part:
        kinds = unit_definition.kinds_of(shape, node)
        ways = {
            way for way, reached in _arrivals(unit_definition).items() if (kinds & reached).any()
        }
        if len(ways) == 1 and (way := ways.pop()):
            name = graph.properties[way[0]]
            return Edge(0, name, node) if way[1] else Edge(node, name, 0)
    return None


_Arrivals = dict[tuple[int, bool] | None, Bool]
_ARRIVALS: WeakKeyDictionary[UnitDefinition, _Arrivals] = WeakKeyDictionary()


def _arrivals(unit_definition: UnitDefinition) -> _Arrivals:
    """The kinds of node that each first step may reach, and under None, any later step.

    A first step is a property and whether it is followed forwards.
    """
    if unit_definition not in _ARRIVALS:
        resolved_query = unit_definition.resolved_query
        schema = resolved_query.graph.schema
        steps = {(s, depth > 0) for p in resolved_query.paths for depth, s in enumerate(p.steps)}
        arrivals: _Arrivals = {}
        for step, is_later in steps:
            reached = schema.kinds_at(step.property, as_object=step.forward)
            reached &= resolved_query.admitted(step.reaches)
            way = None if is_later else (step.property, step.forward)
            arrivals[way] = reached | arrivals.get(way, False)
        _ARRIVALS[unit_definition] = arrivals
    return _ARRIVALS[unit_definition]
