"""The parts of a score, and choosing the few that are worth a person's attention."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Any, Literal, NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Float64, Int32
from kgmotif.compiled import kernel
from kgmotif.mining.pattern import Pattern
from kgmotif.models.ranking import select
from kgmotif.profiles.profile import UserPattern
from kgmotif.text import count_of, printable

Kind = Literal["pattern", "history", "prior", "rest"]
NoteKind = Literal["filter", "gap", "lacks"]

# A short list leaves out a term this much smaller than the largest of its kind.
_MINOR = 0.2
# Any list leaves out a term this much smaller than its largest, which would print as 0.000.
_NEGLIGIBLE = 2e-4
_SAME_ITEMS = 0.85
_WORTH_TELLING = 0.1
_ALWAYS, _NONE_POOR = np.ones(1), np.empty(0, np.bool_)


@dataclass(frozen=True)
class Reason:
    """One part of a score.

    Attributes:
        evidence: The user's items that match the pattern, or the past items spoken of.
        in_common: For a past item, the facts that the text says it shares with this one.
    """

    kind: Kind
    text: str
    contribution: float
    evidence: tuple[str, ...] = ()
    pattern: UserPattern | None = None
    in_common: Pattern | None = None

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


class Terms(NamedTuple):
    """All of a score's terms of one kind. Wording is slow, so only those shown are worded.

    Attributes:
        share: How many of them a short list of reasons may show.
        importance: What to choose them by, if not by their contributions.
        is_poor: Which are of items rated poorly. A short list only tells their sum.
    """

    contributions: Float64
    reason: Callable[[int], Reason]
    share: int
    importance: Float64 | None = None
    is_poor: Bool | None = None

    @staticmethod
    def only(reason: Reason) -> "Terms":
        """One term that is always shown."""
        return Terms(np.array([reason.contribution]), lambda _: reason, 1, _ALWAYS)


def choose_reasons(parts: Sequence[Terms], *, detailed: bool) -> list[Reason]:
    """The largest terms of each kind, then `rest`, which is the sum of all the others.

    A short list tells what speaks for the item. A detailed one is longer, and tells what speaks
    against it too.
    """
    shown: list[Reason] = []
    rest, n_rest, of_poor = 0.0, 0, 0.0
    for contributions, reason_at, share, importance, is_poor in parts:
        if importance is _ALWAYS:
            shown.append(reason_at(0))
            continue
        sizes = np.abs(contributions) if detailed else contributions
        largest, total, n_terms, poor_total = _largest(
            sizes if importance is None else importance,
            contributions,
            _NONE_POOR if is_poor is None or detailed else is_poor,
            4 * share,
            0.0 if detailed else _MINOR,
        )
        chosen: list[Reason] = []
        for term in largest.tolist():
            reason = reason_at(term)
            if detailed or not any(_restates(reason, earlier) for earlier in chosen):
                chosen.append(reason)
                total, n_terms = total - reason.contribution, n_terms - bool(reason.contribution)
            if len(chosen) == (3 * share if detailed else share):
                break
        shown += chosen
        rest, n_rest = rest + total * bool(n_terms), n_rest + n_terms
        of_poor += poor_total
    least = _NEGLIGIBLE * max((abs(reason.contribution) for reason in shown), default=0)
    if slight := [reason for reason in shown if 0 < abs(reason.contribution) < least]:
        shown = [reason for reason in shown if not 0 < abs(reason.contribution) < least]
        rest, n_rest = rest + sum(reason.contribution for reason in slight), n_rest + len(slight)
    shown.sort(key=lambda reason: (reason.kind == "rest", -reason.contribution))
    if n_rest:
        text = count_of(n_rest, "other term")
        if abs(of_poor) > _WORTH_TELLING * abs(shown[0].contribution if shown else 0):
            text += f", with {signed(of_poor)} from items that you chose but rated poorly"
        shown.append(Reason("rest", text, rest))
    return shown


@kernel
def _largest(
    sizes: Float64, contributions: Float64, is_poor: Bool, k: int, least_share: float
) -> tuple[Int32, float, int, float]:
    """The largest `k` terms that are not poor and are above a share of the largest.

    Also the sum and number of all terms, and the sum of the poor ones.
    """
    terms, best = np.empty(len(sizes), np.int32), np.empty(k, np.int32)
    is_left_out = np.empty(len(sizes), np.bool_)
    total, n_terms, poor_total, top = 0.0, 0, 0.0, 0.0
    for term in range(len(sizes)):
        terms[term], is_left_out[term] = term, len(is_poor) > 0 and is_poor[term]
        total, n_terms = total + contributions[term], n_terms + (contributions[term] != 0)
        poor_total += contributions[term] * is_left_out[term]
        top = max(top, sizes[term] * (not is_left_out[term]))
    for term in range(len(sizes)):
        is_left_out[term] |= not sizes[term] > least_share * top
    return best[: select(sizes, terms, terms, is_left_out, best)], total, n_terms, poor_total


def _restates(reason: Reason, earlier: Reason) -> bool:
    """Whether it repeats one of the earlier one's facts, or says the same more broadly."""
    if reason.pattern is None or earlier.pattern is None:
        return False
    if not set(reason.pattern.nodes[1:]).isdisjoint(earlier.pattern.nodes[1:]):
        return True
    return len(set(reason.evidence) & set(earlier.evidence)) >= _SAME_ITEMS * len(earlier.evidence)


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
