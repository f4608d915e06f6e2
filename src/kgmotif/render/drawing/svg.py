"""A diagram as SVG.

The picture brings its own paper, so it reads on a light page and on a dark one. It has no ids and
no style sheet, so any number can share a page, which may recolour them by their classes.
"""

from collections.abc import Iterable, Iterator, Sequence, Set
from html import escape
from typing import NamedTuple

from kgmotif.render.drawing.arrangement import arrange
from kgmotif.render.drawing.geometry import Rectangle, Route
from kgmotif.render.drawing.parts import Arrow, Box
from kgmotif.render.drawing.text_metrics import LINE_SPACING, TextBlock, text_block
from kgmotif.text import printable

FONT = "Arial, Helvetica, 'Liberation Sans', sans-serif"
PAPER = "#ffffff"
INK = "#1c2330"
LINE = "#7a8597"
LABEL_INK = "#465064"
CHIP = "#f1f3f7"
# Fill and outline, by whether a box is abstract.
BOX_COLOURS = {True: ("#e6edff", "#4666d1"), False: ("#fff4dc", "#b9852b")}

_BOX_FONT = 13
_LABEL_FONT = 11
_BOX_TEXT_WIDTH = 170
_LABEL_TEXT_WIDTH = 120
_BOX_PADDING = 18 + 12j
_LABEL_PADDING = 8 + 2j
_SMALLEST_BOX = 28
_MARGIN = 12 + 12j
_CAPTION_FONT = 14
_CAPTION_WIDTH = 640
_HEAD = 8 + 3.5j


class Picture(NamedTuple):
    """SVG elements that fill a rectangle from the origin."""

    elements: str
    size: complex


def svg_text(picture: Picture, title: str) -> str:
    """A picture as an `<svg>` element. A screen reader says its title."""
    width = round(picture.size.real)
    height = round(picture.size.imag)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" class="kgmotif" role="img" width="{width}" '
        f'height="{height}" viewBox="0 0 {width} {height}" font-family="{FONT}" '
        f'text-anchor="middle">{_title(title)}'
        f'<rect class="paper" width="{width}" height="{height}" rx="8" fill="{PAPER}"/>'
        f"{picture.elements}</svg>"
    )


def caption_of(text: str) -> Picture:
    """A picture of a few lines of text."""
    block = text_block(text, _CAPTION_FONT, _CAPTION_WIDTH)
    lines = text_of(text, block, _MARGIN + block.height / 2 * 1j, _CAPTION_FONT)
    look = f'font-size="{_CAPTION_FONT}" fill="{INK}" text-anchor="start"'
    size = complex(block.width + _MARGIN.real, block.height) + _MARGIN
    return Picture(f'<g class="caption" {look}>{"".join(lines)}</g>', size)


def stacked(pictures: Iterable[Picture]) -> Picture:
    """The pictures one below another."""
    parts = []
    width = 0.0
    height = 0.0
    for elements, size in pictures:
        parts.append(f'<g transform="translate(0 {height:.1f})">{elements}</g>\n')
        width = max(width, size.real)
        height = height + size.imag
    return Picture("".join(parts), complex(width, height + _MARGIN.imag))


def picture_of(
    nodes: Sequence[Box], edges: Sequence[Arrow], is_directed: bool, dashed: Set[int]
) -> Picture:
    """A picture of boxes and arrows, laid out."""
    names = [text_block(node.label, _BOX_FONT, _BOX_TEXT_WIDTH) for node in nodes]
    labels = [text_block(edge.label, _LABEL_FONT, _LABEL_TEXT_WIDTH) for edge in edges]
    sizes = [_padded(name, _BOX_PADDING, _SMALLEST_BOX) for name in names]
    label_sizes = [_padded(label, _LABEL_PADDING, 0) for label in labels]
    layout = arrange(sizes, edges, label_sizes, is_directed).moved_to(_MARGIN)
    parts: list[str] = []
    for index, route in enumerate(layout.routes):
        parts += line_of(route, is_directed, index in dashed)
    for edge, label, route in zip(edges, labels, layout.routes, strict=True):
        if label.lines:
            parts += label_of(edge.label, label, route.label)
    for node, name, place in zip(nodes, names, layout.boxes, strict=True):
        parts += box_of(node, name, place)
    return Picture("".join(parts), layout.bounds().size + 2 * _MARGIN)


def label_of(text: str, block: TextBlock, place: Rectangle) -> Iterator[str]:
    """The elements of an edge's label."""
    yield f'<g class="label" font-size="{_LABEL_FONT}" fill="{LABEL_INK}">'
    yield rectangle_of(place, f'rx="4" fill="{CHIP}"')
    yield from text_of(text, block, place.centre, _LABEL_FONT)
    yield "</g>"


def box_of(node: Box, name: TextBlock, place: Rectangle) -> Iterator[str]:
    """The elements of a node's box."""
    fill, outline = BOX_COLOURS[node.is_abstract]
    # Shape and weight tell the two kinds apart where colour does not.
    kind, weight, radius = ("abstract", 700, 14) if node.is_abstract else ("concrete", 400, 3)
    yield f'<g class="box {kind}" font-size="{_BOX_FONT}" font-weight="{weight}" fill="{INK}">'
    yield rectangle_of(place, f'rx="{radius}" fill="{fill}" stroke="{outline}"')
    yield from text_of(node.label, name, place.centre, _BOX_FONT)
    yield "</g>"


def _padded(block: TextBlock, padding: complex, least: float) -> complex:
    size = complex(block.width, block.height) + padding
    return complex(max(size.real, least), max(size.imag, least))


def _title(text: str) -> str:
    return f"<title>{escape(printable(text))}</title>" if text else ""


def line_of(route: Route, has_head: bool, is_dashed: bool = False) -> Iterator[str]:
    """The elements of an edge's line, with an arrowhead if it has one."""
    start, *curves = route.points
    tip = curves[-1]
    if has_head:
        way = next(tip - point for point in reversed(route.points) if abs(tip - point) > 0.01)
        way /= abs(way)
        corners = (tip, tip - way * _HEAD, tip - way * _HEAD.conjugate())
        yield f'<polygon class="head" points="{_points(corners)}" fill="{LINE}"/>'
        # The line ends at the back of the head, so that it meets the head squarely.
        curves[-2:] = [
            point if abs(tip - point) > _HEAD.real else tip - way * _HEAD.real
            for point in curves[-2:]
        ]
    dashes = ' stroke-dasharray="5 4"' if is_dashed else ""
    yield (
        f'<path class="line" d="M{_points([start])}C{_points(curves)}" fill="none" '
        f'stroke="{LINE}" stroke-width="1.3"{dashes}/>'
    )


def _points(points: Sequence[complex]) -> str:
    return " ".join(f"{point.real:.1f},{point.imag:.1f}" for point in points)


def rectangle_of(rectangle: Rectangle, look: str) -> str:
    """A `<rect>` element, with `look` as its further attributes."""
    corner = rectangle.corners[0]
    size = rectangle.size
    return (
        f'<rect x="{corner.real:.1f}" y="{corner.imag:.1f}" width="{size.real:.1f}" '
        f'height="{size.imag:.1f}" {look}/>'
    )


def text_of(whole: str, block: TextBlock, centre: complex, font_size: float) -> Iterator[str]:
    """The elements of a block of text. One that was cut gets the `whole` text as its tooltip."""
    if block.is_cut:
        yield _title(whole)
    for number, line in enumerate(block.lines):
        # Baselines are set by hand, as not every viewer knows dominant-baseline.
        y = centre.imag - block.height / 2 + font_size * (number * LINE_SPACING + 0.97)
        yield f'<text x="{centre.real:.1f}" y="{y:.1f}">{escape(line)}</text>'
