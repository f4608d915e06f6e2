"""What a model is told of the people it scores for."""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Float64, Indices, Int32, Int64, Rows, offsets_of, spans
from kgmotif.data.interactions import Interactions

# More distinct values than a percentage has, or a higher top, are counts rather than verdicts.
_LARGEST_SCALE = 100
_POOR_SHARE_OF_SCALE = 0.35


def poor_rating_limit(ratings: Float64) -> float:
    """Ratings below this are poor: 1 and 2 of five stars, or 0 where the choice is 0 or 1.

    >>> poor_rating_limit(np.array([1.0, 3.0, 5.0]))
    2.4
    """
    given = ratings[~np.isnan(ratings)]
    if len(given) == 0 or given.max() > _LARGEST_SCALE:
        return -np.inf
    # A scale starts at 1 or lower even if nobody uses its bottom.
    lowest = min(float(given.min()), 1.0)
    return lowest + _POOR_SHARE_OF_SCALE * (float(given.max()) - lowest)


class History(NamedTuple):
    """Distinct items, oldest first. An item is liked unless it was rated poorly."""

    items: Int32
    is_liked: Bool


class Histories(NamedTuple):
    items: Rows
    is_liked: Bool

    @staticmethod
    def of(interactions: Interactions, poor_limit: float) -> "Histories":
        return Histories(interactions.histories, ~(interactions.ratings < poor_limit))

    @staticmethod
    def only(history: History) -> "Histories":
        return Histories(Rows(np.array([0, len(history.items)]), history.items), history.is_liked)

    @property
    def n_users(self) -> int:
        return self.items.n_rows

    def one(self, user: int) -> History:
        start, end = self.items.offsets[user : user + 2]
        return History(self.items.values[start:end], self.is_liked[start:end])

    def take(self, users: Indices) -> "Histories":
        starts = self.items.offsets[users]
        return self.spans(starts, self.items.offsets[users + 1] - starts)

    def spans(self, starts: Int64, lengths: Int64) -> "Histories":
        """Runs of consecutive events, each as a history."""
        events = spans(starts, lengths)
        return Histories(
            Rows(offsets_of(lengths), self.items.values[events]), self.is_liked[events]
        )

    def keep(self, mask: Bool) -> "Histories":
        return Histories(self.items.keep(mask), self.is_liked[mask])

    def between(self, users: slice) -> "Histories":
        offsets = self.items.offsets[users.start : users.stop + 1]
        events = slice(offsets[0], offsets[-1])
        return Histories(
            Rows(offsets - offsets[0], self.items.values[events]), self.is_liked[events]
        )

    def shuffled(self, random: np.random.Generator) -> "Histories":
        """Each history in a random order, whatever order it had."""
        owners = self.items.owners.astype(np.int64) << 32
        events = np.argsort(owners + self.items.values)
        events = events[
            np.argsort(owners + random.integers(1 << 32, size=len(events)), kind="stable")
        ]
        return Histories(Rows(self.items.offsets, self.items.values[events]), self.is_liked[events])
