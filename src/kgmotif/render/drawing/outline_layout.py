"""A diagram as an indented outline, which stays narrow enough for a phone.

Each edge has a row of its own, with its label above the box that it leads to. An edge that closes
a cycle leads to a second box for the same node, as in the tree of text.
"""

from collections.abc import Iterator, Sequence, Set

from kgmotif.render.drawing.geometry import Rectangle, Route
from kgmotif.render.drawing.parts import Arrow, Box
from kgmotif.render.drawing.svg import Picture, box_of, label_of, line_of
from kgmotif.render.drawing.text_metrics import text_block
from kgmotif.render.drawing.tree import Row, rows_of

WIDTH = 310
"""The most that an outline is wide."""

_MARGIN = 4
_INDENT = 36
_DEEPEST = 170
_GAP = 7
_BOX_FONT = 13
_LABEL_FONT = 11
_BOX_PADDING = 18 + 12j
_LABEL_PADDING = 8 + 2j


def outline_picture(
    nodes: Sequence[Box], edges: Sequence[Arrow], is_directed: bool, dashed: Set[int]
) -> Picture:
    """A picture with a row for each edge."""
    rows = list(rows_of(nodes, edges))
    indent = min(_INDENT, _DEEPEST / max([1, *(row.depth for row in rows)]))
    parts: list[str] = []
    above: dict[int, Rectangle] = {}
    right = 0.0
    top = float(_MARGIN)
    for row in rows:
        left = _MARGIN + row.depth * indent
        room = WIDTH - _MARGIN - left
        if row.edge is not None and (label := edges[row.edge].label):
            words = text_block(label, _LABEL_FONT, room - _LABEL_PADDING.real)
            chip = _placed(complex(left, top), complex(words.width, words.height) + _LABEL_PADDING)
            parts += label_of(label, words, chip)
            right = max(right, chip.corners[1].real)
            top += chip.size.imag + 2
        box = Box(nodes[row.node].label + row.mark, nodes[row.node].is_abstract)
        name = text_block(box.label, _BOX_FONT, room - _BOX_PADDING.real)
        place = _placed(complex(left, top), complex(name.width, name.height) + _BOX_PADDING)
        parts += box_of(box, name, place)
        if row.edge is not None:
            trunk = above[row.depth - 1].corners[0].real + indent / 3
            start = complex(trunk, above[row.depth - 1].corners[1].imag)
            parts += _elbow(start, place, row, is_directed, row.edge in dashed)
        above[row.depth] = place
        right = max(right, place.corners[1].real)
        top += place.size.imag + _GAP
    return Picture("".join(parts), complex(right + _MARGIN, max(top - _GAP, 0) + _MARGIN))


def _placed(top_left: complex, size: complex) -> Rectangle:
    return Rectangle(top_left + size / 2, size)


def _elbow(
    start: complex, place: Rectangle, row: Row, has_head: bool, is_dashed: bool
) -> Iterator[str]:
    """A line down from a parent and across to a box. Backwards, its head is at the corner."""
    corner = complex(start.real, place.centre.imag)
    end = complex(place.corners[0].real, place.centre.imag)
    across = (corner, end) if row.is_forward else (end, corner)
    for (one, other), is_arrow in (((start, corner), False), (across, has_head)):
        yield from line_of(Route([one, one, other, other], place), is_arrow, is_dashed)
