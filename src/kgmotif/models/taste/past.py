"""Histories as `taste` reads them: each past item with an emphasis from its rating or count."""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Float64, Int64, Rows, offsets_of, spans
from kgmotif.models.histories import Histories, shuffled_within
from kgmotif.models.taste.pooling import item_weights

_OF_POOR = 0.5
_LENGTH_POWER = 0.75


class Past(NamedTuple):
    """`emphases` and `is_liked` are parallel to `items.values`."""

    items: Rows
    emphases: Float64
    is_liked: Bool

    @staticmethod
    def of(histories: Histories, worst_limit: float, has_counts: bool) -> "Past":
        """An emphasis is 0 for a rating below `worst_limit`, and small for other poor ones. For the
        rest it grows with the rating and the log of the count, each relative to the history's.

        With `has_counts`, ratings are the counts. Without, repeated events are.
        """
        rows, is_liked, ratings, _, counts, _ = histories
        emphases = np.where(is_liked, 1.0, _OF_POOR * (ratings >= worst_limit))
        is_rated = ~np.isnan(ratings)
        if has_counts:
            counts = np.where(is_rated, np.maximum(ratings, 0), counts)
        elif np.isfinite(worst_limit):
            emphases *= _relative(rows, ratings - min(worst_limit, 0), is_liked & is_rated)
            # To rate an item again is to change one's mind, not to want it more.
            counts = np.where(is_rated, 1, counts)
        if (counts != 1).any():
            emphases *= _relative(rows, np.log1p(counts), is_liked)
        return Past(rows, emphases, is_liked)

    def liked(self) -> "Past":
        """With no emphasis on poor ratings. They tell what someone browses, not what they want."""
        return Past(self.items, self.emphases * self.is_liked, self.is_liked)

    def weights(self, decays: Float64, power: float) -> Float64:
        return item_weights(self.items.offsets, self.emphases, decays, power)

    def sparse_weights(self, decay: float) -> Float64:
        """For pairs and kinship, which lie between a sum and a mean of the liked items."""
        return self.liked().weights(np.array([decay]), _LENGTH_POWER)[:, 0]

    def spans(self, starts: Int64, lengths: Int64) -> "Past":
        """Runs of consecutive events, each as a history."""
        return self._regrouped(offsets_of(lengths), spans(starts, lengths))

    def between(self, rows: slice) -> "Past":
        offsets = self.items.offsets[rows.start : rows.stop + 1]
        return self._regrouped(offsets - offsets[0], slice(offsets[0], offsets[-1]))

    def shuffled(self, random: np.random.Generator) -> "Past":
        return self._regrouped(self.items.offsets, shuffled_within(self.items, random))

    def _regrouped(self, offsets: Int64, events: Int64 | slice) -> "Past":
        items = Rows(offsets, self.items.values[events])
        return Past(items, self.emphases[events], self.is_liked[events])


def _relative(rows: Rows, values: Float64, is_given: Bool) -> Float64:
    """Each given value over the mean of those in its row, and 1 for the others."""
    owners, given = rows.owners, np.where(is_given, values, 0)
    totals, sizes = (np.bincount(owners, each, rows.n_rows) for each in (given, is_given))
    scales = sizes / np.where(totals, totals, 1)
    return np.where(is_given & (totals > 0)[owners], given * scales[owners], 1)
