"""Where things are. Points and sizes are complex numbers: x + yj, with y growing downwards."""

from collections.abc import Callable, Iterable
from typing import NamedTuple


class Rectangle(NamedTuple):
    centre: complex
    size: complex

    @property
    def corners(self) -> tuple[complex, complex]:
        return self.centre - self.size / 2, self.centre + self.size / 2

    def overlaps(self, other: "Rectangle", gap: float) -> bool:
        apart, reach = self.centre - other.centre, (self.size + other.size) / 2
        return abs(apart.real) < reach.real + gap and abs(apart.imag) < reach.imag + gap


class Route(NamedTuple):
    """An edge from source to target: a start, then three points for each cubic Bézier curve."""

    points: list[complex]
    label: Rectangle


class Layout(NamedTuple):
    """A rectangle for each node and a route for each edge."""

    boxes: list[Rectangle]
    routes: list[Route]

    def bounds(self) -> Rectangle:
        rectangles = [*self.boxes, *(route.label for route in self.routes)]
        return _around(corner for rectangle in rectangles for corner in rectangle.corners)

    def moved_to(self, top_left: complex) -> "Layout":
        shift = top_left - self.bounds().corners[0]
        return self._changed(lambda point: point + shift, lambda size: size)

    def transposed(self) -> "Layout":
        return self._changed(transposed, transposed)

    def _changed(
        self, move: Callable[[complex], complex], resize: Callable[[complex], complex]
    ) -> "Layout":
        def changed(rectangle: Rectangle) -> Rectangle:
            return Rectangle(move(rectangle.centre), resize(rectangle.size))

        return Layout(
            [changed(box) for box in self.boxes],
            [Route(list(map(move, points)), changed(label)) for points, label in self.routes],
        )


def transposed(point: complex) -> complex:
    return complex(point.imag, point.real)


def _around(points: Iterable[complex]) -> Rectangle:
    points = list(points) or [0j]
    xs, ys = [point.real for point in points], [point.imag for point in points]
    low, high = complex(min(xs), min(ys)), complex(max(xs), max(ys))
    return Rectangle((low + high) / 2, high - low)
