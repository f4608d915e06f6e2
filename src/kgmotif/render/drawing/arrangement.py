"""Choosing a layout for each connected part of a diagram, and setting the parts side by side."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kgmotif.render.drawing.geometry import DiagramLayout, Rectangle, Route, transposed
from kgmotif.render.drawing.layered_layout import layered_layout
from kgmotif.render.drawing.parts import Arrow, distances_from, neighbours_of
from kgmotif.render.drawing.stress_layout import stress_layout

# What fits a notebook cell or a card without scrolling.
_COMFORTABLE_WIDTH = 620
_GAP = 20


class _Component(NamedTuple):
    """A connected part: the indices of its nodes and edges, and their layout."""

    nodes: list[int]
    edges: list[int]
    layout: DiagramLayout


def arrange(
    sizes: Sequence[complex],
    edges: Sequence[Arrow],
    label_sizes: Sequence[complex],
    is_directed: bool,
) -> DiagramLayout:
    """A layout of boxes of these sizes, and of edges whose labels have these sizes."""
    components = list(_components(sizes, edges, label_sizes, is_directed))
    components.sort(key=lambda component: -len(component.edges))
    layouts = _in_rows([component.layout for component in components])
    boxes: dict[int, Rectangle] = {}
    routes: dict[int, Route] = {}
    for component, layout in zip(components, layouts, strict=True):
        boxes.update(zip(component.nodes, layout.boxes, strict=True))
        routes.update(zip(component.edges, layout.routes, strict=True))
    return DiagramLayout([boxes[i] for i in sorted(boxes)], [routes[i] for i in sorted(routes)])


def _components(
    sizes: Sequence[complex],
    edges: Sequence[Arrow],
    label_sizes: Sequence[complex],
    is_directed: bool,
) -> Iterator[_Component]:
    neighbours = neighbours_of(len(sizes), edges)
    seen: set[int] = set()
    for first in range(len(sizes)):
        if first in seen:
            continue
        nodes = sorted(distances_from(first, neighbours))
        seen.update(nodes)
        place = {node: index for index, node in enumerate(nodes)}
        inside = {index: edge for index, edge in enumerate(edges) if edge.source in place}
        layout = _connected(
            [sizes[node] for node in nodes],
            [
                Arrow(place[source], label, place[target])
                for source, label, target in inside.values()
            ],
            [label_sizes[index] for index in inside],
            is_directed,
        )
        yield _Component(nodes, list(inside), layout)


def _connected(
    sizes: list[complex], edges: list[Arrow], label_sizes: list[complex], is_directed: bool
) -> DiagramLayout:
    """The layout that suits one connected graph best."""
    has_cycle = len(edges) >= len(sizes)
    if has_cycle or not is_directed:
        straight = stress_layout(sizes, edges, label_sizes)
        if straight and (not is_directed or _width(straight) <= _COMFORTABLE_WIDTH):
            return straight
    # A pattern is about its first node. A tangle, such as a schema, is clearest from its hub.
    degrees = [len(others) for others in neighbours_of(len(sizes), edges)]
    root = degrees.index(max(degrees)) if len(edges) > len(sizes) + 2 else 0
    rightwards = layered_layout(sizes, edges, label_sizes, root)
    if _width(rightwards) <= _COMFORTABLE_WIDTH:
        return rightwards
    downwards = layered_layout(
        list(map(transposed, sizes)), edges, list(map(transposed, label_sizes)), root
    )
    return min(rightwards, downwards.transposed(), key=_width)


def _width(layout: DiagramLayout) -> float:
    return layout.bounds().size.real


def _in_rows(layouts: list[DiagramLayout]) -> list[DiagramLayout]:
    """The layouts moved side by side, in rows that wrap like text."""
    row_width = max([_COMFORTABLE_WIDTH, *map(_width, layouts)])
    placed = []
    x = 0.0
    top = 0.0
    bottom = 0.0
    for layout in layouts:
        size = layout.bounds().size
        if x and x + size.real > row_width:
            x = 0
            top = bottom + _GAP
        placed.append(layout.moved_to(complex(x, top)))
        x = x + size.real + _GAP
        bottom = max(bottom, top + size.imag)
    return placed
