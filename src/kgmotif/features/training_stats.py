"""Counts over all the events that a model was fitted on."""

from functools import cached_property

import numpy as np

from kgmotif.arrays import Float64, Int32, Ragged
from kgmotif.data.interactions import Interactions
from kgmotif.data.period import end_of


class TrainingStats:
    """What the training events say of each item, worked out when it is first needed.

    A catalogue may gain items after the fit. The arrays here end before those, which have no
    events, so one `TrainingStats` serves the catalogue at every size.
    """

    def __init__(self, events: Interactions) -> None:
        self.events = events

    @cached_property
    def choices(self) -> Interactions:
        """The events without dislikes."""
        return self.events.chosen()

    @cached_property
    def item_counts(self) -> Float64:
        """Each item's number of users, but for those who dislike it."""
        return self.choices.item_counts()

    @cached_property
    def users_by_item(self) -> Ragged:
        """A row of ascending users for each item."""
        return self.choices.histories.transpose(len(self.events.items))

    @cached_property
    def n_active_users(self) -> int:
        """The number of users who have events."""
        return int(np.count_nonzero(self.events.histories.lengths))

    @cached_property
    def now(self) -> float:
        """Where the events really end, or minus infinity if they have no dates."""
        return end_of(self.events) if self.events.is_dated else -np.inf

    @cached_property
    def top_rating(self) -> float:
        """The highest rating, or NaN if there are no ratings."""
        return float(np.fmax.reduce(self.events.ratings, initial=np.nan))

    @cached_property
    def some_ratings(self) -> Float64:
        """Enough of the ratings to tell their scale."""
        return self.events.some_ratings()

    def rating_at(self, share: float) -> float:
        """The rating at this share of the way up the scale; minus infinity if there is no scale."""
        if self._scale_ends is None:
            return -np.inf
        low, high = self._scale_ends
        return low + share * (high - low)

    @cached_property
    def _scale_ends(self) -> tuple[float, float] | None:
        ratings = self.some_ratings
        if self.events.are_counts or len(ratings) == 0:
            return None
        # Not the extremes, or one mistyped rating would move the scale.
        low, high = np.quantile(ratings, [0.01, 0.99], method="nearest").tolist()
        # A scale starts at 1 or lower even if nobody uses its bottom, and ends at 1 or higher.
        return min(low, 1), max(high, min(float(ratings.max()), 1))

    def users_of(self, item: int) -> Int32:
        """One item's users, ascending."""
        if item >= self.users_by_item.n_rows:
            return np.empty(0, np.int32)
        return self.users_by_item.row(item)
