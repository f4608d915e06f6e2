"""Counts of a log's types of events, its orders and its repeats."""

from dataclasses import dataclass

import numpy as np

from kgmotif.data.event_types import EventType
from kgmotif.data.interactions import Interactions
from kgmotif.data.orders import NO_ORDER
from kgmotif.data.returns import are_undoing
from kgmotif.errors import listed
from kgmotif.text import count_of

_COMMON_REPEATS = 0.1
_NOUNS = {"wish": "wish-list addition", "cart": "cart addition"}


@dataclass(frozen=True)
class EventSummary:
    """What a log holds besides its users and items.

    Attributes:
        event_types: The number of events of each type that occurs, by its name.
        orders: The number of orders that have an id, and a line that no return undoes.
        undone: The number of events that a return or a removal wholly undoes.
        repeat_share: The share of purchases and choices whose item the user has had before.
    """

    event_types: dict[str, int]
    orders: int
    undone: int
    repeat_share: float

    @staticmethod
    def of(events: Interactions) -> "EventSummary":
        """The summary of these events' log."""
        log = events.log
        codes, counts = np.unique(log.types, return_counts=True)
        names = [EventType(code).name.lower() for code in codes]
        standing = events.standing()
        first_lines = standing.by_order().offsets[:-1]
        n_undoing = are_undoing(log.types, log.ratings, log.are_counts).sum()
        return EventSummary(
            event_types=dict(zip(names, counts.tolist(), strict=True)),
            orders=int(np.count_nonzero(standing.orders[first_lines] != NO_ORDER)),
            undone=int(len(log) - len(standing) - n_undoing),
            repeat_share=repeat_share(events),
        )

    def lines(self) -> list[str]:
        """The counts as sentences. A log of plain choices, none repeated, has none."""
        lines = []
        if self.event_types.keys() - {"choice"}:
            counts = sorted(self.event_types.items(), key=lambda pair: -pair[1])
            kinds = listed(count_of(count, _NOUNS.get(name, name)) for name, count in counts)
            lines.append(f"The log has {kinds}.")
        if self.undone:
            lines.append(f"Returns and removals undo {count_of(self.undone, 'event')}.")
        if self.orders:
            lines.append(f"The users have {count_of(self.orders, 'order')}.")
        if self.repeat_share:
            noun = "purchases" if "purchase" in self.event_types else "choices"
            share = f"{self.repeat_share:.0%}" if self.repeat_share >= 0.01 else "Under 1%"
            lines.append(f"{share} of the {noun} are repeats, of an item that the user had before.")
        return lines


def repeat_share(events: Interactions) -> float:
    """The share of purchases and choices whose item the user has had before. Views are neither."""
    is_goal = np.isin(events.types, [EventType.CHOICE, EventType.PURCHASE])
    n_occasions = events.repeats.sum(where=is_goal, dtype=np.int64)
    return float(1 - is_goal.sum() / n_occasions) if n_occasions else 0.0


def advice_on_repeats(events: Interactions) -> str | None:
    """What to tell someone who fits a model to these events, if repeats are common in them."""
    if repeat_share(events) < _COMMON_REPEATS:
        return None
    return (
        "Repeats are common, and lists leave out a user's own items by default. "
        "To let those in, recommend with --seen allow."
    )
