"""Ways that lead from several starts, through what they share with it, to one end.

The three columns are fitted to a given width, so the same trail can be drawn for a phone.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from kgmotif.mining.drawing.geometry import Rectangle, Route
from kgmotif.mining.drawing.lettering import Lettering, lettering_of
from kgmotif.mining.drawing.svg import (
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

_NARROW = 400
_MARGIN, _GAP, _PADDING = 2, 8, 10 + 12j
_LOOKS = {
    "start": f'rx="6" fill="{CHIP}" stroke="{LINE}"',
    "unnamed": f'rx="6" fill="{CHIP}" stroke="{LINE}" stroke-dasharray="3 3"',
    "concrete": 'rx="3" fill="{}" stroke="{}"'.format(*BOX_COLOURS[False]),
    "end": 'rx="6" fill="{}" stroke="{}"'.format(*BOX_COLOURS[True]),
}


class Stop(NamedTuple):
    """`role` is written small, above the label. `key` tells namesakes apart."""

    label: str
    role: str = ""
    key: str = ""


class Way(NamedTuple):
    """`tone` is the class of its lines, by which a page may colour them."""

    start: Stop
    via: Stop
    tone: str


class _Sign(NamedTuple):
    """A stop, lettered. `size` is that of its box."""

    stop: Stop
    role: Lettering
    label: Lettering
    size: complex


@dataclass(frozen=True)
class Trail:
    """Where ways share a line, the earlier one gives its tone.

    A middle stop without a key is no node of the graph, and has a dashed outline.
    """

    ways: Sequence[Way]
    end: Stop
    title: str

    def svg(self, width: float) -> str:
        font, gutter = (11, width * 0.065) if width < _NARROW else (13, width * 0.1)
        box_width = (width - 2 * gutter - 2 * _MARGIN) / 3
        columns = [[_sign(stop, font, box_width) for stop in stops] for stops in self._columns()]
        height = max(map(_height, columns)) + 2 * _MARGIN
        places, boxes = [], []
        for number, signs in enumerate(columns):
            x = _MARGIN + box_width / 2 + number * (box_width + gutter)
            places.append(dict(_stacked(signs, complex(x, height / 2))))
            for sign in signs:
                kind = ("start", "concrete" if sign.stop.key else "unnamed", "end")[number]
                boxes += _box(sign, places[number][sign.stop], kind, font)
        starts, vias, ends = places
        tones: dict[tuple[Rectangle, Rectangle], str] = {}
        for start, via, tone in self.ways:
            tones.setdefault((starts[start], vias[via]), tone)
            tones.setdefault((vias[via], ends[self.end]), tone)
        lines = [_line(*pair, tone) for pair, tone in reversed(tones.items())]
        return svg_text(Picture("".join(lines + boxes), complex(width, height)), self.title)

    def _columns(self) -> list[list[Stop]]:
        """A start stands level with the stops that it leads to, so that few lines cross."""
        vias = list(dict.fromkeys(way.via for way in self.ways))
        levels: dict[Stop, list[int]] = {}
        for start, via, _ in self.ways:
            levels.setdefault(start, []).append(vias.index(via))
        return [sorted(levels, key=lambda start: fmean(levels[start])), vias, [self.end]]


def _sign(stop: Stop, font: float, width: float) -> _Sign:
    role = lettering_of(stop.role, font - 2, width - _PADDING.real)
    label = lettering_of(stop.label, font, width - _PADDING.real)
    return _Sign(stop, role, label, complex(width, role.height + label.height + _PADDING.imag))


def _height(signs: list[_Sign]) -> float:
    return sum(sign.size.imag + _GAP for sign in signs) - _GAP


def _stacked(signs: list[_Sign], centre: complex) -> Iterator[tuple[Stop, Rectangle]]:
    top = centre - _height(signs) / 2 * 1j
    for sign in signs:
        yield sign.stop, Rectangle(top + sign.size.imag / 2 * 1j, sign.size)
        top += (sign.size.imag + _GAP) * 1j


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
    start, tip = source.centre + source.size.real / 2, target.centre - target.size.real / 2
    reach = (tip - start).real / 2
    route = Route([start, start + reach, tip - reach, tip], target)
    return f'<g class="{tone}">{"".join(line_of(route, has_head=False))}</g>'
