"""What kind of log a model was fitted on. It decides which terms and occasions the model has."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from kgmotif.data.event_types import EventType
from kgmotif.data.interactions import Interactions

Occasion = Literal["next", "later", "cart"]
"""What is asked: the very next choice, those of a coming visit, or what goes with a cart.

The terms have a set of weights for each.
"""

# The traits of a larger log are told from evenly spaced users who have about this many events.
_EVENTS_TO_TELL = 2_000_000


@dataclass(frozen=True)
class LogTraits:
    """The traits of the training events.

    Attributes:
        is_timed: Whether their sequence means anything. If not, nothing fades.
        is_dated: Whether their times are real dates.
        has_baskets: Whether most are in orders of several items.
        has_repeats: Whether users come back to their own items, to choose them or choose again.
        are_purchases: Whether all are purchases, so that an item's users are its buyers.
    """

    is_timed: bool
    is_dated: bool = False
    has_baskets: bool = False
    has_repeats: bool = False
    are_purchases: bool = False

    @staticmethod
    def of(events: Interactions) -> "LogTraits":
        """The traits of events with each item once."""
        step = len(events) // _EVENTS_TO_TELL + 1
        log = events.select(np.arange(0, events.n_histories, step)).standing()
        orders = log.by_order()
        some = log.each_item_once()
        # To rate an item again is to change one's mind, not to want it more.
        is_unrated = np.isnan(some.ratings) | some.are_counts
        return LogTraits(
            events.is_timed,
            events.is_dated,
            has_baskets=2 * int(orders.lengths[orders.lengths > 1].sum()) > len(log),
            has_repeats=bool(
                (some.repeats[is_unrated] > 1).any() or (log.types < EventType.CHOICE).any()
            ),
            are_purchases=bool((log.types == EventType.PURCHASE).all()),
        )

    @property
    def occasions(self) -> list[Occasion]:
        """Those that have weights of their own. Any other is served as "next"."""
        occasions: list[Occasion] = ["next"]
        if self.is_dated:
            occasions.append("later")
        if self.is_timed and self.has_baskets:
            occasions.append("cart")
        return occasions
