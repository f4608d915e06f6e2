"""Scores as bars on one scale. What speaks against an item lies left of zero."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, get_args

from kgmotif.explain.results import Explanation, Reason
from kgmotif.schemas import ReasonKind

_KINDS = get_args(ReasonKind)
_MINOR_SHARE = 0.04
_MAJOR_SHARE = 0.25


class Segment(NamedTuple):
    """One reason's part of a bar. `left` and `width` are in percent."""

    reason: Reason
    left: float
    width: float


def tone_of(reason: Reason) -> str:
    """The style class that gives a reason its colour."""
    return "against" if reason.contribution < 0 else reason.kind


def minor_among(reasons: Sequence[Reason]) -> list[Reason]:
    """The reasons that are so much smaller than the largest that they would only clutter a page."""
    # A prior is no measure: a rater's holds the mean rating, which dwarfs all that is personal.
    sizes = (abs(reason.contribution) for reason in reasons if reason.kind != "prior")
    least = _MINOR_SHARE * max(sizes, default=0)
    return [reason for reason in reasons if 0 < abs(reason.contribution) < least]


def is_leaning_on(explanation: Explanation, kind: ReasonKind) -> bool:
    """Whether reasons of this kind are a good part of all that speaks for an item."""
    in_favour = [reason for reason in explanation.reasons if reason.contribution > 0]
    of_kind = sum(reason.contribution for reason in in_favour if reason.kind == kind)
    return of_kind > _MAJOR_SHARE * sum(reason.contribution for reason in in_favour)


@dataclass(frozen=True)
class BarScale:
    """The scale that all bars of a page share.

    Attributes:
        zero: Where bars start, in percent of the width.
        unit: The length of a score of 1, in percent of the width.
    """

    zero: float
    unit: float

    @classmethod
    def of(cls, scores: Sequence[Sequence[Reason]]) -> "BarScale":
        """The scale on which all these scores just fit. Each is given as its reasons."""
        below = 0.0
        above = 0.0
        for reasons in scores:
            below = max(below, sum(max(-reason.contribution, 0) for reason in reasons))
            above = max(above, sum(max(reason.contribution, 0) for reason in reasons))
        unit = 100 / (below + above or 1)
        return cls(below * unit, unit)

    def segments(self, reasons: Sequence[Reason]) -> Iterator[Segment]:
        """The parts of one bar, outwards from zero."""
        left = self.zero
        right = self.zero
        for reason in sorted(reasons, key=lambda reason: _KINDS.index(reason.kind)):
            width = abs(reason.contribution) * self.unit
            if reason.contribution > 0:
                yield Segment(reason, right, width)
                right += width
            elif reason.contribution < 0:
                left -= width
                yield Segment(reason, left, width)
