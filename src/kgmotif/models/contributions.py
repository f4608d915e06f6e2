"""The parts of some items' scores for one user, keyed by what each part is due to.

Each class holds a matrix `values` with a row for each item and a column for each key. All the
values in an item's rows add up to its score. `kgmotif.explain` chooses among them and words them.

    PriorContributions      "Chosen by 40 of 900 users"
    EventContributions      "You bought Fargo", or a pattern of such items. They can be muted.
    WordedContributions     any other sentence, which the model writes itself
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from kgmotif.arrays import Float64
from kgmotif.features.profile import UserPattern
from kgmotif.schemas import ReasonKind

ITEMS_AT_ONCE = 100
"""A scorer is asked for the contributions of at most this many items at a time."""


@dataclass(frozen=True, eq=False)
class Contributions:
    """A matrix of contributions, with a row for each item. Subclasses say what a column means."""

    values: Float64


@dataclass(frozen=True, eq=False)
class PriorContributions(Contributions):
    """What the items score for everyone, in one column. Those of all terms are told as one."""


@dataclass(frozen=True, eq=False)
class EventContributions(Contributions):
    """A column for each of the user's events. Those of all terms are added up, event by event.

    Attributes:
        factors: Shaped like `values`: what muting or boosting has multiplied them by, if anything.
    """

    factors: Float64 | None = None


@dataclass(frozen=True, eq=False)
class MatchContributions(EventContributions):
    """What each past item adds through the features that it shares with the item."""


class Statement(NamedTuple):
    """The words for one contribution. With its number, it becomes a `Reason`."""

    kind: ReasonKind
    text: str
    evidence: tuple[str, ...] = ()
    pattern: UserPattern | None = None


@dataclass(frozen=True, eq=False)
class WordedContributions(Contributions):
    """Contributions that fit none of the shared keys, and so bring their own sentences.

    Attributes:
        describe: Gives the statement for a row and a column, or None for a 0 not worth a line.
        limit: How many columns a short list of reasons may show. With None, all are shown.
        importance: Shaped like `values`: what to choose them by, if not by their size.
        kind: The kind that all its statements have, if it is to count as patterns or past items.
    """

    describe: Callable[[int, int], Statement | None]
    limit: int | None = None
    importance: Float64 | None = None
    kind: ReasonKind | None = None


SameKeys = TypeVar("SameKeys", PriorContributions, EventContributions, MatchContributions)


def summed(parts: Sequence[Contributions], kind: type[SameKeys]) -> SameKeys | None:
    """The sum of the parts of one kind, which share their keys; None if there are none."""
    values = [part.values for part in parts if isinstance(part, kind)]
    return kind(sum(values[1:], start=values[0])) if values else None
