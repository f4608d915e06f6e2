"""Reasons, notes and explanations, as callers get them."""

from dataclasses import dataclass, field
from html import escape
from typing import cast

from kgmotif.features.profile import UserPattern
from kgmotif.patterns.pattern import Pattern
from kgmotif.schemas import ExplanationDict, NoteDict, NoteKind, PartsDict, ReasonDict, ReasonKind
from kgmotif.text import printable


@dataclass(frozen=True)
class Reason:
    """One part of a score.

    Attributes:
        kind: "pattern" for the past items that share a pattern with the item, "history" for one
            past item, "repeat" for the item itself, "trend" for what sells now, "prior" for what
            holds whatever the history is, and "rest" for the parts that are not listed.
        text: The reason as a sentence.
        contribution: What it adds to the score. It is 0 for a remark.
        evidence: The user's liked items that match the pattern, or the past items spoken of.
        pattern: The pattern, for a reason of that kind.
        in_common: For a past item, the facts that the text says it shares with this one.
        parts: For a pattern, how much of the contribution comes from shared features (`match`),
            and how much from what people choose together (`history`).
    """

    kind: ReasonKind
    text: str
    contribution: float
    evidence: tuple[str, ...] = ()
    pattern: UserPattern | None = None
    in_common: Pattern | None = None
    parts: PartsDict | None = field(default=None, hash=False)

    def to_dict(self) -> ReasonDict:
        """The reason as it stands in JSON Lines output.

        Returns:
            Its `kind`, `text`, `contribution` and `evidence`, and any `pattern` and `parts`.
        """
        reason: ReasonDict = {
            "kind": self.kind,
            "text": self.text,
            "contribution": self.contribution,
            "evidence": list(self.evidence),
        }
        if self.pattern:
            reason["pattern"] = self.pattern.to_dict()
        if self.parts:
            reason["parts"] = self.parts.copy()
        return reason


def signed(contribution: float) -> str:
    """A contribution as text with its sign. It is empty for a remark, which adds nothing."""
    return f"{contribution:+.3f}" if contribution else ""


@dataclass(frozen=True)
class Note:
    """Something that keeps an item off the list. It is no part of the score.

    Attributes:
        kind: "retired" if no list shows the item, "filter" if a filter removes it, "gap" for how
            far its score is below the list, and "lacks" for a pattern of the profile that it does
            not match.
        text: The note as a sentence.
        filter: For `filter`, the one that removes the item.
        gap: For `gap`, the score of `item`, which is last in the list, less this item's.
        item: For `gap`, the id of the last item in the list.
        weight: For `lacks`, what `pattern` would add.
        pattern: For `lacks`, the pattern that the item does not match.
    """

    kind: NoteKind
    text: str
    filter: str | None = None
    gap: float | None = None
    item: str | None = None
    weight: float | None = None
    pattern: UserPattern | None = None

    def to_dict(self) -> NoteDict:
        """The note as it stands in JSON Lines output, without the fields that are None."""
        note = {name: value for name, value in vars(self).items() if value is not None}
        if self.pattern:
            note["pattern"] = self.pattern.to_dict()
        return cast(NoteDict, note)


@dataclass(frozen=True, repr=False)
class Explanation:
    """Why an item has its score. The reasons' contributions add up to it.

    Attributes:
        user: The user's id, or None for a bare history.
        item: The item's id.
        label: The item's name.
        score: The item's score for this user or history.
        rank: Its place among the items that the user has not seen; None if it is seen, or a
            filter removes it.
        reasons: The parts of the score.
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

    def to_dict(self) -> ExplanationDict:
        """The explanation as plain values.

        Returns:
            The fields of a recommendation, with `notes` if there are any.
        """
        explanation: ExplanationDict = {
            "user": self.user,
            "item": self.item,
            "rank": self.rank,
            "score": self.score,
            "label": self.label,
            "reasons": [reason.to_dict() for reason in self.reasons],
        }
        if self.notes:
            explanation["notes"] = [note.to_dict() for note in self.notes]
        return explanation

    def lines(self) -> list[str]:
        """The explanation as it is printed.

        Returns:
            The headline, and a line for each reason and note.
        """
        lines = [self.headline]
        lines += [f"{signed(reason.contribution):>9}  {reason.text}" for reason in self.reasons]
        if self.notes:
            lines.append("Why not:")
            lines += [f"  {note.text}" for note in self.notes]
        return [printable(line) for line in lines]

    def __repr__(self) -> str:
        return "\n".join(self.lines())

    def _repr_html_(self) -> str:
        rows = "".join(
            f"<tr><td>{signed(reason.contribution)}</td>"
            f'<td style="text-align:left">{escape(reason.text)}</td></tr>'
            for reason in self.reasons
        )
        notes = "".join(f"<li>{escape(note.text)}</li>" for note in self.notes)
        why_not = f"Why not:<ul>{notes}</ul>" if notes else ""
        return f"<b>{escape(self.headline)}</b><table>{rows}</table>{why_not}"
