"""What a report says of one pattern or rule."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Indices
from kgmotif.render.drawing.diagram import Diagram

MOST_DRAWN = 500
"""How many patterns or rules a page or a picture holds, by default."""


class CardFigure(NamedTuple):
    """A number on a card.

    Attributes:
        text: How it is shown, such as "82%".
        value: What cards are sorted by, the highest first. Without one, it gives no order.
        meaning: A sentence for the page's legend.
    """

    name: str
    text: str
    value: float | None = None
    meaning: str = ""


class Listing(NamedTuple):
    """Some units under a caption, such as "In". `members` index the report's names."""

    caption: str
    members: Indices


@dataclass(frozen=True)
class Card:
    """A pattern or a rule, as a sentence and a drawing.

    Attributes:
        sparql: Its query, or nothing if it has none.
        caution: A remark that stands out, such as that it may be chance.
    """

    text: str
    diagram: Diagram
    figures: Sequence[CardFigure]
    listings: Sequence[Listing] = ()
    sparql: str = ""
    caution: str = ""


class CardSection(NamedTuple):
    """Cards under a title and a note, either of which may be empty."""

    title: str
    cards: Sequence[Card]
    note: str = ""


def lift_text(lift: float) -> str:
    """A lift in a few characters. That of a large pattern can have hundreds of digits.

    >>> lift_text(1), lift_text(1234.5), lift_text(2e30)
    ('1.00', '1,234', '2.0e+30')
    """
    if lift < 100:
        return f"{lift:.2f}"
    return f"{lift:,.0f}" if lift < 1e6 else f"{lift:.1e}"


def percentage(share: float) -> str:
    """A share as a percentage, which is 100% only for the whole.

    >>> percentage(7 / 9), percentage(0.99999), percentage(1), percentage(3e-7)
    ('77.8%', '99.9%', '100%', '0.00003%')
    """
    percent = 100 * share if share >= 1 else min(100 * share, 99.9)
    return np.format_float_positional(percent, 3, fractional=False, trim="-") + "%"
