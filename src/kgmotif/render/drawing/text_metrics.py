"""Labels as lines of text whose size is known without a font at hand."""

import unicodedata
from functools import lru_cache
from typing import NamedTuple

from kgmotif.text import printable

# Upper bounds in ems for Arial and its twins, regular or bold.
_WIDTHS = {
    character: width
    for characters, width in {
        "ijlI.,'| ": 0.29,
        "ft:;!()[]-/\\`": 0.34,
        "r*{}": 0.39,
        'aceksvxyzJ0123456789_#$"': 0.56,
        "bdghnopquFLTZ+<=>?^~": 0.61,
        "ABCDEHKNPRSUVXY&": 0.72,
        "wGOQ": 0.78,
        "mM%": 0.89,
    }.items()
    for character in characters
}
_MOST_LINES = 4
LINE_SPACING = 1.25


class TextBlock(NamedTuple):
    """A label broken into lines, with its size and whether its end was cut off."""

    lines: tuple[str, ...]
    width: float
    height: float
    is_cut: bool


@lru_cache(maxsize=4096)
def text_block(label: str, font_size: float, most_width: float) -> TextBlock:
    """The label on up to four lines, broken at spaces where it has any.

    >>> text_block("The Lord of the Rings", 10, 60).lines
    ('The Lord of', 'the Rings')
    """
    rest = printable(label).strip()
    most_ems = most_width / font_size
    lines: list[str] = []
    while rest and len(lines) < _MOST_LINES:
        end = _end_of_line(rest, most_ems)
        lines.append(rest[:end].rstrip())
        rest = rest[end:].lstrip()
    if rest:
        lines[-1] += "…"
    width = max((sum(map(_ems, line)) for line in lines), default=0) * font_size
    return TextBlock(tuple(lines), width, len(lines) * font_size * LINE_SPACING, bool(rest))


def _end_of_line(text: str, most_ems: float) -> int:
    ems = 0.0
    last_break = 0
    for index, character in enumerate(text):
        if character == " ":
            last_break = index
        ems += _ems(character)
        if ems > most_ems:
            return last_break or max(index, 1)
        if character in "-_/":
            last_break = index + 1
    return len(text)


def _ems(character: str) -> float:
    """An upper bound on the width of a character, as a multiple of the font size."""
    if character in _WIDTHS:
        return _WIDTHS[character]
    category = unicodedata.category(character)
    if category in ("Mn", "Me", "Cf"):
        return 0
    if category == "So":
        return 1.3
    if category[0] != "L" or unicodedata.east_asian_width(character) in "WF":
        return 1.02
    unaccented = unicodedata.normalize("NFD", character)[0]
    return _WIDTHS.get(unaccented, 0.85 if character.isupper() else 0.7)
