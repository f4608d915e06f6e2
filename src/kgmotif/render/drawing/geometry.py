"""Where things are. Points and sizes are complex numbers: x + yj, with y growing downwards."""

from collections.abc import Callable, Iterable
from typing import NamedTuple


class Rectangle(NamedTuple):
    """An upright rectangle."""

    centre: complex
    size: complex

    @property
    def corners(self) -> tuple[complex, complex]:
        """The top left and the bottom right corner."""
        return self.centre - self.size / 2, self.centre + self.size / 2

    def overlaps(self, other: "Rectangle", gap: float) -> bool:
        """Whether two rectangles are less than `gap` apart."""
        apart = self.centre - other.centre
        reach = (self.size + other.size) / 2
        return abs(apart.real) < reach.real + gap and abs(apart.imag) < reach.imag + gap


class Route(NamedTuple):
    """An edge from source to target: a start, then three points for each cubic Bézier curve."""

    points: list[complex]
    label: Rectangle


class DiagramLayout(NamedTuple):
    """A rectangle for each node and a route for each edge."""

    boxes: list[Rectangle]
    routes: list[Route]

    def bounds(self) -> Rectangle:
        """The smallest rectangle around all boxes and labels."""
        rectangles = [*self.boxes, *(route.label for route in self.routes)]
        return _around(corner for rectangle in rectangles for corner in rectangle.corners)

    def moved_to(self, top_left: complex) -> "DiagramLayout":
        """The same layout with its top left corner at this point."""
        shift = top_left - self.bounds().corners[0]
        return self._changed(lambda point: point + shift, lambda size: size)

    def transposed(self) -> "DiagramLayout":
        """The mirror image in the diagonal: x and y change places."""
        return self._changed(transposed, transposed)

    def _changed(
        self, move: Callable[[complex], complex], resize: Callable[[complex], complex]
    ) -> "DiagramLayout":
        def changed(rectangle: Rectangle) -> Rectangle:
            return Rectangle(move(rectangle.centre), resize(rectangle.size))

        return DiagramLayout(
            [changed(box) for box in self.boxes],
            [Route(list(map(move, points)), changed(label)) for points, label in self.routes],
        )


def transposed(point: complex) -> complex:
    """The mirror image in the diagonal: x and y change places."""
    return complex(point.imag, point.real)


def _around(points: Iterable[complex]) -> Rectangle:
    points = list(points) or [0j]
    xs = [point.real for point in points]
    ys = [point.imag for point in points]
    low = complex(min(xs), min(ys))
    high = complex(max(xs), max(ys))
    return Rectangle((low + high) / 2, high - low)
