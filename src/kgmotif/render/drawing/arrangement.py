"""Choosing a layout for each connected part of a diagram, and setting the parts side by side."""

from collections.abc import Sequence

from kgmotif.render.drawing.columns import in_columns
from kgmotif.render.drawing.geometry import Layout, Rectangle, Route, transposed
from kgmotif.render.drawing.parts import Arrow, distances_from, neighbours_of
from kgmotif.render.drawing.stress_layout import with_springs

# What fits a notebook cell or a card without scrolling.
_COMFORTABLE_WIDTH = 620
_GAP = 20


def arrange(
    sizes: Sequence[complex],
    edges: Sequence[Arrow],
    label_sizes: Sequence[complex],
    is_directed: bool,
) -> Layout:
    neighbours = neighbours_of(len(sizes), edges)
    parts: list[tuple[list[int], list[int], Layout]] = []
    seen: set[int] = set()
    for first in range(len(sizes)):
        if first in seen:
            continue
        nodes = sorted(distances_from(first, neighbours))
        seen.update(nodes)
        place = {node: index for index, node in enumerate(nodes)}
        own = [index for index, edge in enumerate(edges) if edge.source in place]
        layout = _connected(
            [sizes[node] for node in nodes],
            [Arrow(place[s], label, place[t]) for s, label, t in (edges[index] for index in own)],
            [label_sizes[index] for index in own],
            is_directed,
        )
        parts.append((nodes, own, layout))
    parts.sort(key=lambda part: -len(part[1]))
    boxes: dict[int, Rectangle] = {}
    routes: dict[int, Route] = {}
    for (nodes, own, _), layout in zip(parts, _in_rows([part[2] for part in parts]), strict=True):
        boxes.update(zip(nodes, layout.boxes, strict=True))
        routes.update(zip(own, layout.routes, strict=True))
    return Layout([boxes[i] for i in sorted(boxes)], [routes[i] for i in sorted(routes)])


def _connected(
    sizes: list[complex], edges: list[Arrow], label_sizes: list[complex], is_directed: bool
) -> Layout:
    has_cycle = len(edges) >= len(sizes)
    sprung = with_springs(sizes, edges, label_sizes) if has_cycle or not is_directed else None
    if sprung and (not is_directed or _width(sprung) <= _COMFORTABLE_WIDTH):
        return sprung
    # A pattern is about its first node. A tangle, such as a schema, is clearest from its hub.
    degrees = [len(others) for others in neighbours_of(len(sizes), edges)]
    root = degrees.index(max(degrees)) if len(edges) > len(sizes) + 2 else 0
    rightwards = in_columns(sizes, edges, label_sizes, root)
    if _width(rightwards) <= _COMFORTABLE_WIDTH:
        return rightwards
    downwards = in_columns(
        list(map(transposed, sizes)), edges, list(map(transposed, label_sizes)), root
    )
    return min(rightwards, downwards.transposed(), key=_width)


def _width(layout: Layout) -> float:
    return layout.bounds().size.real


def _in_rows(layouts: list[Layout]) -> list[Layout]:
    row_width = max([_COMFORTABLE_WIDTH, *map(_width, layouts)])
    placed, x, top, bottom = [], 0.0, 0.0, 0.0
    for layout in layouts:
        size = layout.bounds().size
        if x and x + size.real > row_width:
            x, top = 0, bottom + _GAP
        placed.append(layout.moved_to(complex(x, top)))
        x, bottom = x + size.real + _GAP, max(bottom, top + size.imag)
    return placed
