"""The parts of some items' scores for one user, keyed by what each part is due to.

Each class holds a matrix `values` with a row for each item and a column for each key. All the
values in an item's rows add up to its score. `kgmotif.explain` chooses among them and words them.
For several users at once, only `EventContributions` are laid out otherwise: see `ListedItems`.

    PriorContributions      "Chosen by 40 of 900 users"
    EventContributions      "You bought Fargo", or a pattern of such items. They can be muted.
    WordedContributions     any other sentence, which the model writes itself
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from kgmotif.arrays import Float64, Indices, Int64, Ragged, spans
from kgmotif.features.profile import UserPattern
from kgmotif.models.listed_items import ListedItems
from kgmotif.schemas import ReasonKind

ITEMS_AT_ONCE = 100
"""A scorer is asked for the contributions of at most this many items of a list at a time."""


@dataclass(frozen=True, eq=False)
class Contributions:
    """A matrix of contributions, with a row for each item. Subclasses say what a column means."""

    values: Float64


@dataclass(frozen=True, eq=False)
class PriorContributions(Contributions):
    """What the items score for everyone, in one column. Those of all terms are told as one."""


@dataclass(frozen=True, eq=False)
class EventContributions(Contributions):
    """A column for each of the user's events. Those of all terms are added up, event by event."""


@dataclass(frozen=True, eq=False)
class MatchContributions(EventContributions):
    """What each past item adds through the features that it shares with the item."""


class Statement(NamedTuple):
    """The words for one contribution. With its number, it becomes a `Reason`.

    Attributes:
        evidence: The ids of items of the catalogue.
    """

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


class ListContributions(NamedTuple):
    """The parts of the scores of several people's lists, with those of one kind added up.

    Attributes:
        listed: The lists.
        by_event: The sum of the `EventContributions`, as a matrix by event; None without any.
        by_match: The same for those of them that are `MatchContributions`.
        priors: For each listed item, the sum of its `PriorContributions`; NaN without any.
        worded: Each of the `WordedContributions`, after the listed item of each of its rows.
        factors: Shaped like `by_event`: what steering has multiplied that by, if anything.
    """

    listed: ListedItems
    by_event: Float64 | None
    by_match: Float64 | None
    priors: Float64
    worded: list[tuple[Int64, WordedContributions]]
    factors: Float64 | None = None

    @staticmethod
    def of(
        listed: ListedItems, groups: Iterable[tuple[Indices, Sequence[Contributions]]]
    ) -> "ListContributions":
        """From groups of people, in ascending order, and the parts of each group's lists."""
        by_event = None
        by_match = None
        priors = np.full(len(listed.items), np.nan)
        worded = []
        for people, parts in groups:
            rows = _positions(listed.lists, people)
            by_event = _with_columns(by_event, listed, people, summed(parts, EventContributions))
            by_match = _with_columns(by_match, listed, people, summed(parts, MatchContributions))
            if prior := summed(parts, PriorContributions):
                priors[rows] = prior.values[:, 0]
            worded += [(rows, part) for part in parts if isinstance(part, WordedContributions)]
        return ListContributions(listed, by_event, by_match, priors, worded)

    def times(self, factors: Float64) -> "ListContributions":
        """The same, with what the past items add multiplied by a matrix by event."""
        by_event = None if self.by_event is None else self.by_event * factors
        by_match = None if self.by_match is None else self.by_match * factors
        return self._replace(by_event=by_event, by_match=by_match, factors=factors)


def _positions(rows: Ragged, people: Indices) -> Int64:
    """Where some people's rows are among the values of all."""
    if len(people) == 1:
        return np.arange(rows.offsets[people[0]], rows.offsets[people[0] + 1])
    return spans(rows.offsets[people], rows.lengths[people])


def _with_columns(
    matrix: Float64 | None, listed: ListedItems, people: Indices, part: Contributions | None
) -> Float64 | None:
    """A matrix by event, with the columns of some people filled in."""
    if part is None:
        return matrix
    if len(people) == listed.lists.n_rows:
        return part.values
    if matrix is None:
        matrix = np.zeros(listed.shape)
    matrix[: len(part.values), _positions(listed.histories, people)] = part.values
    return matrix
