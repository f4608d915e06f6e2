"""A layout with straight edges of one length, which shows rings as rings.

It minimises stress: how far distances on the page are from distances in the graph. A round costs
the square of the number of nodes. Nothing assures a clean picture, so the result is checked.
"""

import cmath
import math
from collections.abc import Sequence
from itertools import combinations

from kgmotif.render.drawing.geometry import DiagramLayout, Rectangle, Route
from kgmotif.render.drawing.parts import Arrow, distances_from, neighbours_of

_MOST_NODES = 60
_ROUNDS = 40
_TRIES = 4
_EDGE_LENGTHS = (48, 58, 68, 80, 95, 115, 140, 170, 205)
_GAP = 4
_LINE_SHOWN = 7


def stress_layout(
    sizes: Sequence[complex], edges: Sequence[Arrow], label_sizes: Sequence[complex]
) -> DiagramLayout | None:
    """A layout of a connected graph in which nothing overlaps or crosses, if one is found."""
    pairs = {frozenset((source, target)) for source, _, target in edges if source != target}
    if len(pairs) < len(edges) or not 1 < len(sizes) <= _MOST_NODES:
        return None
    neighbours = neighbours_of(len(sizes), edges)
    distances = [distances_from(node, neighbours) for node in range(len(sizes))]
    tries = [_relaxed(_first_places(distances, attempt), distances) for attempt in range(_TRIES)]
    for places in map(_level, sorted(tries, key=_crowding)):
        if any(_cross(places, one, other) for one, other in combinations(edges, 2)):
            continue
        for length in _EDGE_LENGTHS:
            boxes = [Rectangle(at * length, size) for at, size in zip(places, sizes, strict=True)]
            routes = [
                _straight(boxes[source], boxes[target], size)
                for (source, _, target), size in zip(edges, label_sizes, strict=True)
            ]
            if _is_clean(DiagramLayout(boxes, routes), edges):
                return DiagramLayout(boxes, routes)
    return None


def _first_places(distances: list[dict[int, int]], attempt: int) -> list[complex]:
    """The places to start from. Each axis runs between two nodes that are far apart."""
    nodes = range(len(distances))
    seed = attempt * len(nodes) // _TRIES
    pivots = [max(nodes, key=distances[seed].__getitem__)]
    for _ in range(3):
        pivots.append(max(nodes, key=lambda node: min(distances[p][node] for p in pivots)))
    west, east, north, south = (distances[pivot] for pivot in pivots)
    # The nudge parts nodes that are alike, and bends a straight line.
    return [
        complex(west[node] - east[node], north[node] - south[node]) / 2
        + cmath.rect(0.2 * (attempt + 1), 2.4 * node)
        for node in nodes
    ]


def _relaxed(places: list[complex], distances: list[dict[int, int]]) -> list[complex]:
    """The places after stress majorization, one node at a time."""
    for _ in range(_ROUNDS):
        for node, row in enumerate(distances):
            pull = 0j
            weights = 0.0
            here = places[node]
            for other, steps in row.items():
                away = here - places[other]
                if away:
                    # Paths bend, as around a hexagon, so several steps span less than their sum.
                    span = steps if steps == 1 else 0.87 * steps
                    pull += (places[other] + span * away / abs(away)) / steps**3
                    weights += 1 / steps**3
            # Overshooting settles in far fewer rounds.
            places[node] += 1.6 * (pull / weights - here) if weights else 0
    return places


def _crowding(places: list[complex]) -> float:
    """High where a branch is folded into a ring. Rounded, so that equals keep their order."""
    return round(sum(1 / (abs(a - b) ** 2 + 0.01) for a, b in combinations(places, 2)), 3)


def _level(places: list[complex]) -> list[complex]:
    """Turned so that the longest axis is level, with the first node on the left."""
    centre = sum(places) / len(places)
    places = [place - centre for place in places]
    axis = sum(place**2 for place in places)
    # A ring has no longest axis, so it is set square to its first node.
    is_round = abs(axis) < 0.1 * sum(abs(place) ** 2 for place in places)
    turn = cmath.rect(1, -cmath.phase(places[0]) if is_round else -cmath.phase(axis) / 2)
    if (places[0] * turn).real > 0:
        turn *= -1
    return [place * turn for place in places]


def _cross(places: list[complex], one: Arrow, other: Arrow) -> bool:
    """Whether two straight edges cross."""

    def separates(line: Arrow, ends: Arrow) -> bool:
        start = places[line.source]
        way = (places[line.target] - start).conjugate()
        sides = (((places[end] - start) * way).imag for end in (ends.source, ends.target))
        return math.prod(sides) < 0

    is_apart = {one.source, one.target}.isdisjoint((other.source, other.target))
    return is_apart and separates(one, other) and separates(other, one)


def _to_border(size: complex, way: complex) -> complex:
    """The step from the centre of a rectangle to its border."""
    return way / (2 * max(abs(way.real) / size.real, abs(way.imag) / size.imag) or 1)


def _straight(source: Rectangle, target: Rectangle, label_size: complex) -> Route:
    way = target.centre - source.centre
    start = source.centre + _to_border(source.size, way)
    end = target.centre - _to_border(target.size, way)
    return Route([start, start, end, end], Rectangle((start + end) / 2, label_size))


def _is_clean(layout: DiagramLayout, edges: Sequence[Arrow]) -> bool:
    """Whether nothing overlaps, and no line runs through what is not its own."""
    labels = [route.label for route in layout.routes]
    if any(label.overlaps(box, _LINE_SHOWN) for label in labels for box in layout.boxes):
        return False
    rectangles = [*layout.boxes, *labels]
    if any(one.overlaps(other, _GAP) for one, other in combinations(rectangles, 2)):
        return False
    for number, (edge, route) in enumerate(zip(edges, layout.routes, strict=True)):
        own = (edge.source, edge.target, len(layout.boxes) + number)
        others = (rectangle for i, rectangle in enumerate(rectangles) if i not in own)
        if any(_runs_through(route.points[0], route.points[-1], other) for other in others):
            return False
    return True


def _runs_through(start: complex, end: complex, rectangle: Rectangle) -> bool:
    """Whether a straight line touches a rectangle, or all but does."""
    way = end - start
    span = Rectangle((start + end) / 2, complex(abs(way.real), abs(way.imag)))
    if not span.overlaps(rectangle, _GAP / 2):
        return False
    aside = abs(((rectangle.centre - start) * way.conjugate()).imag)
    reach = (rectangle.size.real * abs(way.imag) + rectangle.size.imag * abs(way.real)) / 2
    return aside < reach + _GAP / 2 * abs(way)
