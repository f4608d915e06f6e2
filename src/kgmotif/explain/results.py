"""Reasons, notes and explanations, as callers get them."""

from dataclasses import dataclass, field
from html import escape
from typing import Any, Literal

from kgmotif.features.profile import UserPattern
from kgmotif.models.contributions import ReasonKind, Statement
from kgmotif.patterns.pattern import Pattern
from kgmotif.text import printable

NoteKind = Literal["filter", "gap", "lacks"]


@dataclass(frozen=True)
class Reason:
    """One part of a score.

    Attributes:
        evidence: The user's items that match the pattern, or the past items spoken of.
        in_common: For a past item, the facts that the text says it shares with this one.
    """

    kind: ReasonKind
    text: str
    contribution: float
    evidence: tuple[str, ...] = ()
    pattern: UserPattern | None = None
    in_common: Pattern | None = None

    @staticmethod
    def of(statement: Statement, contribution: float) -> "Reason":
        """A contribution with the words that its model gave it."""
        kind, text, evidence, pattern = statement
        return Reason(kind, text, contribution, evidence, pattern)

    def to_dict(self) -> dict[str, Any]:
        """The reason as it stands in JSON Lines output."""
        return {
            "kind": self.kind,
            "text": self.text,
            "contribution": self.contribution,
            "evidence": list(self.evidence),
        } | ({"pattern": self.pattern.to_dict()} if self.pattern else {})


def signed(contribution: float) -> str:
    """A remark that is no part of the sum shows no number."""
    return f"{contribution:+.3f}" if contribution else ""


@dataclass(frozen=True)
class Note:
    """Something that keeps an item off the list. It is no part of the score.

    Attributes:
        filter: For `filter`, the one that removes the item.
        gap: For `gap`, the score of `item`, which is last in the list, less this item's.
        weight: For `lacks`, what `pattern` would add.
    """

    kind: NoteKind
    text: str
    filter: str | None = None
    gap: float | None = None
    item: str | None = None
    weight: float | None = None
    pattern: UserPattern | None = None

    def to_dict(self) -> dict[str, Any]:
        given = {name: value for name, value in vars(self).items() if value is not None}
        return given | ({"pattern": self.pattern.to_dict()} if self.pattern else {})


@dataclass(frozen=True, repr=False)
class Explanation:
    """Why an item has its score. The reasons' contributions add up to it.

    Attributes:
        rank: Its place among the items that the user has not seen; None if it is seen, or a
            filter removes it.
        notes: What keeps an unseen item off the list.
    """

    user: str | None
    item: str
    label: str
    score: float
    rank: int | None
    reasons: list[Reason]
    notes: list[Note] = field(default_factory=list)

    @property
    def headline(self) -> str:
        """The item, its score and its rank, in one line."""
        whom = "this history" if self.user is None else f"user {self.user}"
        absence = "filtered out" if self.notes else "already seen, so not recommended"
        place = absence if self.rank is None else f"rank {self.rank:,}"
        return f"{self.label} for {whom}: score {self.score:.3f}, {place}"

    def to_dict(self) -> dict[str, Any]:
        """The shape of a recommendation, with `notes` if there are any."""
        head = {name: getattr(self, name) for name in ("user", "item", "rank", "score", "label")}
        notes = {"notes": [note.to_dict() for note in self.notes]} if self.notes else {}
        return head | {"reasons": [reason.to_dict() for reason in self.reasons]} | notes

    def lines(self) -> list[str]:
        """The explanation as it is printed."""
        reasons = [f"{signed(r.contribution):>9}  {r.text}" for r in self.reasons]
        notes = ["Why not:"] * bool(self.notes) + [f"  {note.text}" for note in self.notes]
        return [printable(line) for line in (self.headline, *reasons, *notes)]

    def __repr__(self) -> str:
        return "\n".join(self.lines())

    def _repr_html_(self) -> str:
        rows = "".join(
            f"<tr><td>{signed(reason.contribution)}</td>"
            f'<td style="text-align:left">{escape(reason.text)}</td></tr>'
            for reason in self.reasons
        )
        notes = "".join(f"<li>{escape(note.text)}</li>" for note in self.notes)
        why_not = f"Why not:<ul>{notes}</ul>" * bool(notes)
        return f"<b>{escape(self.headline)}</b><table>{rows}</table>{why_not}"
