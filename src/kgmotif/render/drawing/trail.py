"""Ways that lead from several starts, through what they share with it, to one end.

The three columns are fitted to a given width, so the same trail can be drawn for a phone.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from kgmotif.render.drawing.geometry import Rectangle, Route
from kgmotif.render.drawing.svg import (
    BOX_COLOURS,
    CHIP,
    INK,
    LABEL_INK,
    LINE,
    Picture,
    line_of,
    rectangle_of,
    svg_text,
    text_of,
)
from kgmotif.render.drawing.text_metrics import TextBlock, text_block

_NARROW = 400
_MARGIN = 2
_GAP = 8
_PADDING = 10 + 12j
# Where Arial is missing, a wider font stands in for it.
_FILL = 0.93
# Each column's centre and width, as shares of the whole. Most lines run between the first two.
_ROOMY_COLUMNS = ((0.135, 0.27), (0.56, 0.25), (0.89, 0.22))
_NARROW_COLUMNS = ((0.14, 0.28), (0.54, 0.28), (0.87, 0.26))
_HEADING_FONT = 11
_HEADING_HEIGHT = 22
_LOOKS = {
    "start": f'rx="6" fill="{CHIP}" stroke="{LINE}"',
    "unnamed": f'rx="6" fill="{CHIP}" stroke="{LINE}" stroke-dasharray="3 3"',
    "concrete": 'rx="3" fill="{}" stroke="{}"'.format(*BOX_COLOURS[False]),
    "end": 'rx="6" fill="{}" stroke="{}"'.format(*BOX_COLOURS[True]),
}


class Stop(NamedTuple):
    """A box of a trail. `role` is written small, above the label. `key` tells namesakes apart."""

    label: str
    role: str = ""
    key: str = ""


class Way(NamedTuple):
    """A way from a start, through one stop, to the end. `tone` is the CSS class of its lines."""

    start: Stop
    via: Stop
    tone: str


class _Sign(NamedTuple):
    """A stop with its text broken into lines. `size` is that of its box."""

    stop: Stop
    role: TextBlock
    label: TextBlock
    size: complex


@dataclass(frozen=True)
class Trail:
    """A drawing in three columns: the starts, the stops on their ways, and the one end.

    Where ways share a line, the earlier one gives its tone. A middle stop without a key is no node
    of the graph, and has a dashed outline.
    """

    ways: Sequence[Way]
    end: Stop
    headings: tuple[str, str, str]
    title: str

    def svg(self, width: float) -> str:
        """An `<svg>` element of this width, in pixels."""
        font = 11 if width < _NARROW else 13
        shares = _NARROW_COLUMNS if width < _NARROW else _ROOMY_COLUMNS
        inner = width - 2 * _MARGIN
        columns = [
            [_sign(stop, font, share * inner) for stop in stops]
            for stops, (_, share) in zip(self._columns(), shares, strict=True)
        ]
        height = max(map(_height, columns))
        places: list[dict[Stop, Rectangle]] = []
        boxes: list[str] = []
        for number, signs in enumerate(columns):
            x = _MARGIN + shares[number][0] * inner
            boxes += _heading(self.headings[number], x)
            places.append(dict(_stacked(signs, complex(x, _HEADING_HEIGHT + height / 2))))
            for sign in signs:
                kind = ("start", "concrete" if sign.stop.key else "unnamed", "end")[number]
                boxes += _box(sign, places[number][sign.stop], kind, font)
        size = complex(width, _HEADING_HEIGHT + height + _MARGIN)
        return svg_text(Picture("".join(self._lines(places) + boxes), size), self.title)

    def _lines(self, places: list[dict[Stop, Rectangle]]) -> list[str]:
        starts, vias, ends = places
        tones: dict[tuple[Rectangle, Rectangle], str] = {}
        for start, via, tone in self.ways:
            tones.setdefault((starts[start], vias[via]), tone)
            tones.setdefault((vias[via], ends[self.end]), tone)
        return [_line(source, target, tone) for (source, target), tone in reversed(tones.items())]

    def _columns(self) -> list[list[Stop]]:
        """The stops of each column. A start is level with those it leads to, so few lines cross."""
        vias = sorted(dict.fromkeys(way.via for way in self.ways), key=lambda via: not via.key)
        levels: dict[Stop, list[int]] = {}
        for start, via, _ in self.ways:
            levels.setdefault(start, []).append(vias.index(via))
        return [sorted(levels, key=lambda start: fmean(levels[start])), vias, [self.end]]


def _sign(stop: Stop, font: float, width: float) -> _Sign:
    role = text_block(stop.role, font - 2, width - _PADDING.real)
    label = text_block(stop.label, font, _FILL * (width - _PADDING.real))
    return _Sign(stop, role, label, complex(width, role.height + label.height + _PADDING.imag))


def _height(signs: list[_Sign]) -> float:
    return sum(sign.size.imag + _GAP for sign in signs) - _GAP


def _stacked(signs: list[_Sign], centre: complex) -> Iterator[tuple[Stop, Rectangle]]:
    top = centre - _height(signs) / 2 * 1j
    for sign in signs:
        yield sign.stop, Rectangle(top + sign.size.imag / 2 * 1j, sign.size)
        top += (sign.size.imag + _GAP) * 1j


def _heading(text: str, x: float) -> Iterator[str]:
    block = text_block(text, _HEADING_FONT, _NARROW)
    yield f'<g class="label" font-size="{_HEADING_FONT}" fill="{LABEL_INK}">'
    yield from text_of(text, block, complex(x, block.height / 2), _HEADING_FONT)
    yield "</g>"


def _box(sign: _Sign, place: Rectangle, kind: str, font: float) -> Iterator[str]:
    weight = 700 if kind == "end" else 400
    yield f'<g class="box {kind}" font-size="{font}" font-weight="{weight}" fill="{INK}">'
    yield rectangle_of(place, _LOOKS[kind])
    yield from text_of(sign.stop.label, sign.label, place.centre + sign.role.height / 2 * 1j, font)
    yield f'<g class="role" font-size="{font - 2}" font-weight="400" fill="{LABEL_INK}">'
    above = place.centre - sign.label.height / 2 * 1j
    yield from text_of(sign.stop.role, sign.role, above, font - 2)
    yield "</g></g>"


def _line(source: Rectangle, target: Rectangle, tone: str) -> str:
    start = source.centre + source.size.real / 2
    tip = target.centre - target.size.real / 2
    reach = (tip - start).real / 2
    route = Route([start, start + reach, tip - reach, tip], target)
    return f'<g class="{tone}">{"".join(line_of(route, has_head=False))}</g>'
