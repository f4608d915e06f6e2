"""Scores as bars on one scale. What speaks against an item lies left of zero."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from kgmotif.explain.results import Reason

_KINDS = ("pattern", "history", "prior", "rest")


class Segment(NamedTuple):
    """`left` and `width` are in percent."""

    reason: Reason
    left: float
    width: float


def tone_of(reason: Reason) -> str:
    return "against" if reason.contribution < 0 else reason.kind


@dataclass(frozen=True)
class BarScale:
    """`zero` is where bars start, and `unit` is the length of a score of 1, both in percent."""

    zero: float
    unit: float

    @classmethod
    def of(cls, scores: Sequence[Sequence[Reason]]) -> "BarScale":
        below, above = (
            max((sum(max(sign * r.contribution, 0) for r in own) for own in scores), default=0)
            for sign in (-1, 1)
        )
        unit = 100 / (below + above or 1)
        return cls(below * unit, unit)

    def segments(self, reasons: Sequence[Reason]) -> Iterator[Segment]:
        left = right = self.zero
        for reason in sorted(reasons, key=lambda reason: _KINDS.index(reason.kind)):
            width = abs(reason.contribution) * self.unit
            if reason.contribution > 0:
                yield Segment(reason, right, width)
                right += width
            elif reason.contribution < 0:
                left -= width
                yield Segment(reason, left, width)
