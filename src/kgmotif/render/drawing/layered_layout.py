"""A layered layout, in columns, for any connected multigraph.

A node's column is its distance from the root, so an edge joins the same column or the next. Each
edge's label has a place of its own in a lane between two columns, and lines bend only in the empty
gutters beside a lane. Thus nothing overlaps, and no line runs through a box or another's label.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby, pairwise
from statistics import fmean
from typing import NamedTuple

from kgmotif.render.drawing.geometry import DiagramLayout, Rectangle, Route
from kgmotif.render.drawing.parts import Arrow, distances_from, neighbours_of

_BOX_GAP = 10
_LABEL_GAP = 5
_PORT_GAP = 10
_GUTTER = 24
_WIDEST_GUTTER = 170
_SWEEPS = 4


def layered_layout(
    sizes: Sequence[complex], edges: Sequence[Arrow], label_sizes: Sequence[complex], root: int
) -> DiagramLayout:
    """A layout of a connected graph, from the root on the left rightwards."""
    return _Columns(sizes, edges, label_sizes, root).layout()


class _Stops(NamedTuple):
    """The x of a column's two sides, of its lane's, and of the next column's left side."""

    left: float
    right: float
    lane_left: float
    lane_right: float
    next_left: float


# For each (edge, whether it is the end at the target), how far from its box's middle it ends.
_Ports = dict[tuple[int, bool], float]


class _Columns:
    """A layered layout in the making. Lane `i` holds the labels between column `i` and the next."""

    def __init__(
        self,
        sizes: Sequence[complex],
        edges: Sequence[Arrow],
        label_sizes: Sequence[complex],
        root: int,
    ) -> None:
        self.sizes = list(sizes)
        self.edges = edges
        self.label_sizes = label_sizes
        self.neighbours = neighbours_of(len(sizes), edges)
        self.depths = distances_from(root, self.neighbours)
        self.columns = [list(nodes) for _, nodes in groupby(self.depths, self.depths.__getitem__)]
        # Each edge's ends, the one nearer to the root first.
        self.ends = [sorted((s, t), key=self.depths.__getitem__) for s, _, t in edges]
        self.lanes: list[list[int]] = [[] for _ in self.columns]
        for edge, (near, _) in enumerate(self.ends):
            self.lanes[self.depths[near]].append(edge)
        self.ys = [0.0] * len(sizes)
        self.label_ys = [0.0] * len(edges)

    def layout(self) -> DiagramLayout:
        self._place_nodes()
        self._place_labels()
        ports = self._ports()
        # A box may have grown to hold its ports. The order of everything stays.
        self._place_nodes(reorder=False)
        self._place_labels()
        boxes: dict[int, Rectangle] = {}
        routes: dict[int, Route] = {}
        left = 0.0
        for column, lane in zip(self.columns, self.lanes, strict=True):
            for node in column:
                size = self.sizes[node]
                boxes[node] = Rectangle(complex(left + size.real / 2, self.ys[node]), size)
            stops = self._stops(left, column, lane)
            for edge in lane:
                routes[edge] = self._route(edge, stops, ports)
            left = stops.next_left
        return DiagramLayout([boxes[i] for i in sorted(boxes)], [routes[i] for i in sorted(routes)])

    def _turns_back(self, edge: int) -> bool:
        """Whether an edge joins two nodes of one column."""
        near, far = self.ends[edge]
        return self.depths[near] == self.depths[far]

    def _place_nodes(self, reorder: bool = True) -> None:
        """Sweep out and back, pulling nodes level with their neighbours in the last column."""
        arriving = [0.0] * len(self.sizes)
        turning = [0.0] * len(self.sizes)
        for edge, (_, far) in enumerate(self.ends):
            room = turning if self._turns_back(edge) else arriving
            room[far] += self.label_sizes[edge].imag + _LABEL_GAP
        heights = [
            max(size.imag + _BOX_GAP, *labels)
            for size, *labels in zip(self.sizes, arriving, turning, strict=True)
        ]
        outwards = [(depth, depth - 1) for depth in range(1, len(self.columns))]
        inwards = [(last, depth) for depth, last in reversed(outwards)]
        for depth, last in (outwards + inwards) * _SWEEPS:
            column = self.columns[depth]
            wanted = {node: self._mean_y(node, last) for node in column}
            if reorder:
                column.sort(key=lambda node: (round(wanted[node]), self._mean_y(node, depth)))
            ys = _spread([wanted[node] for node in column], [heights[node] for node in column])
            for node, y in zip(column, ys, strict=True):
                self.ys[node] = y

    def _mean_y(self, node: int, depth: int) -> float:
        """The mean height of a node's neighbours in one column."""
        ys = [self.ys[other] for other in self.neighbours[node] if self.depths[other] == depth]
        if depth == self.depths[node]:
            ys.append(self.ys[node])
        return fmean(ys) if ys else self.ys[node]

    def _place_labels(self) -> None:
        def wanted(edge: int) -> tuple[float, float]:
            near, far = (self.ys[node] for node in self.ends[edge])
            return ((near + far) / 2 if self._turns_back(edge) else far), near

        for lane in self.lanes:
            lane.sort(key=wanted)
            heights = [max(self.label_sizes[edge].imag, _PORT_GAP) + _LABEL_GAP for edge in lane]
            ys = _spread([wanted(edge)[0] for edge in lane], heights)
            for edge, y in zip(lane, ys, strict=True):
                self.label_ys[edge] = y

    def _ports(self) -> _Ports:
        """Where on its box each end of an edge stands.

        Adjacent ends of one kind share a port, so a line never leaves from under an arrowhead.
        """
        sides: dict[tuple[int, bool], list[tuple[float, int, bool]]] = defaultdict(list)
        for edge, (source, _, target) in enumerate(self.edges):
            for node, is_target in ((source, False), (target, True)):
                faces_root = self.depths[node] > self.depths[self.ends[edge][0]]
                sides[node, faces_root].append((self.label_ys[edge], edge, is_target))
        ports = {}
        for (node, _), ends in sides.items():
            runs = [list(run) for _, run in groupby(sorted(ends), lambda end: end[2])]
            size = self.sizes[node]
            self.sizes[node] = complex(size.real, max(size.imag, (len(runs) + 0.6) * _PORT_GAP))
            for number, run in enumerate(runs):
                for _, edge, is_target in run:
                    ports[edge, is_target] = (number - (len(runs) - 1) / 2) * _PORT_GAP
        return ports

    def _stops(self, left: float, column: list[int], lane: list[int]) -> _Stops:
        """Where a column and its lane stand. A gutter widens as lines climb further in it."""
        climbs = [0.0, 0.0]
        for edge in lane:
            for side, node in enumerate(self.ends[edge]):
                side = 0 if self._turns_back(edge) else side
                climbs[side] = max(climbs[side], abs(self.ys[node] - self.label_ys[edge]))
        before, after = (min(_GUTTER + climb / 4, _WIDEST_GUTTER) for climb in climbs)
        right = left + max(self.sizes[node].real for node in column)
        lane_right = right + before + max((self.label_sizes[e].real for e in lane), default=0)
        return _Stops(left, right, right + before, lane_right, lane_right + after)

    def _route(self, edge: int, stops: _Stops, ports: _Ports) -> Route:
        left, right, lane_left, lane_right, next_left = stops
        near, far = self.ends[edge]
        y = self.label_ys[edge]
        size = self.label_sizes[edge]
        is_forward = near == self.edges[edge].source
        near_y = self.ys[near] + ports[edge, not is_forward]
        far_y = self.ys[far] + ports[edge, is_forward]
        way = [(left + self.sizes[near].real, near_y), (right, near_y)]
        if self._turns_back(edge):
            x = lane_left + size.real / 2
            step = 4 if far_y > near_y else -4
            way += [(lane_left, y - step), (x, y - step), (x, y + step), (lane_left, y + step)]
            way += [(right, far_y), (left + self.sizes[far].real, far_y)]
        else:
            x = (lane_left + lane_right) / 2
            way += [(lane_left, y), (lane_right, y), (next_left, far_y)]
        if not is_forward:
            way.reverse()
        points = _curve_through([complex(*point) for point in way])
        return Route(points, Rectangle(complex(x, y), size))


def _curve_through(way: list[complex]) -> list[complex]:
    """Curves that are level at every point of the way."""
    points = way[:1]
    for start, end in pairwise(way):
        if start != end:
            half = (end - start).real / 2
            points += [start + half, end - half, end]
    return points


def _spread(wanted: list[float], heights: list[float]) -> list[float]:
    """The centres nearest to those wanted that keep their order and do not overlap.

    This is isotonic regression, by pooling adjacent violators.

    >>> _spread([0, 0, 50], [10, 10, 10])
    [-5.0, 5.0, 50.0]
    """
    offsets = []
    top = 0.0
    pools: list[tuple[float, int]] = []
    for y, height in zip(wanted, heights, strict=True):
        offsets.append(top + height / 2)
        top += height
        total = y - offsets[-1]
        count = 1
        while pools and pools[-1][0] / pools[-1][1] > total / count:
            last_total, last_count = pools.pop()
            total = total + last_total
            count = count + last_count
        pools.append((total, count))
    shifts = [total / count for total, count in pools for _ in range(count)]
    return [shift + offset for shift, offset in zip(shifts, offsets, strict=True)]
