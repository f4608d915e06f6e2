"""What a model is told of the people it scores for."""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Float64, Indices, Int32, Int64, Rows, offsets_of, spans

# Numbers that go higher than a percentage are counts rather than verdicts.
_LARGEST_SCALE = 100
_POOR_SHARE_OF_SCALE = 0.35


def poor_rating_limit(ratings: Float64) -> float:
    """Ratings below this are poor: 1 and 2 of five stars, or 0 where the choice is 0 or 1.

    Numbers that are mostly near their bottom are counts, such as plays, and none is poor.

    >>> [poor_rating_limit(np.array(ratings, float)) for ratings in ([1, 3, 5], [1, 2, 40])]
    [2.4, -inf]
    """
    given = ratings[~np.isnan(ratings)]
    if len(given) == 0:
        return -np.inf
    # Not the extremes, or one mistyped rating would move the scale.
    low, high = np.quantile(given, [0.01, 0.99], method="nearest").tolist()
    # A scale starts at 1 or lower even if nobody uses its bottom.
    limit = min(low, 1) + _POOR_SHARE_OF_SCALE * (high - min(low, 1))
    is_yes_or_no = low <= 0 and high == 1
    is_count = high > _LARGEST_SCALE or ((given < limit).mean() > 0.5 and not is_yes_or_no)
    return -np.inf if is_count else float(limit)


class History(NamedTuple):
    """Distinct items, oldest first. An item is liked unless it was rated poorly.

    A rating or a time is NaN where there is none.
    """

    items: Int32
    is_liked: Bool
    ratings: Float64
    times: Float64

    def rated(self) -> "History":
        is_rated = ~np.isnan(self.ratings)
        return History(
            self.items[is_rated],
            self.is_liked[is_rated],
            self.ratings[is_rated],
            self.times[is_rated],
        )


class Histories(NamedTuple):
    items: Rows
    is_liked: Bool
    ratings: Float64
    times: Float64

    @staticmethod
    def of(items: Rows, ratings: Float64, times: Float64, poor_limit: float) -> "Histories":
        return Histories(items, ~(ratings < poor_limit), ratings, times)

    @property
    def n_users(self) -> int:
        return self.items.n_rows

    def one(self, user: int) -> History:
        events = slice(*self.items.offsets[user : user + 2])
        return History(self.items.values[events], *self._at(events))

    def take(self, users: Indices) -> "Histories":
        starts = self.items.offsets[users]
        return self.spans(starts, self.items.offsets[users + 1] - starts)

    def spans(self, starts: Int64, lengths: Int64) -> "Histories":
        """Runs of consecutive events, each as a history."""
        return self._regrouped(offsets_of(lengths), spans(starts, lengths))

    def keep(self, mask: Bool) -> "Histories":
        return Histories(self.items.keep(mask), *self._at(mask))

    def between(self, users: slice) -> "Histories":
        offsets = self.items.offsets[users.start : users.stop + 1]
        return self._regrouped(offsets - offsets[0], slice(offsets[0], offsets[-1]))

    def shuffled(self, random: np.random.Generator) -> "Histories":
        """Each history in a random order, whatever order it had."""
        owners = self.items.owners.astype(np.int64) << 32
        by_item = np.argsort(owners + self.items.values)
        at_random = np.argsort(owners + random.integers(1 << 32, size=len(owners)), kind="stable")
        return self._regrouped(self.items.offsets, by_item[at_random])

    def _regrouped(self, offsets: Int64, events: Int64 | slice) -> "Histories":
        items = Rows(offsets, self.items.values[events])
        return Histories(items, *self._at(events))

    def _at(self, events: Int64 | Bool | slice) -> tuple[Bool, Float64, Float64]:
        return self.is_liked[events], self.ratings[events], self.times[events]
