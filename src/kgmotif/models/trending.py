"""The baseline that gives everyone the bestsellers of the last days."""

import logging
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from kgmotif.arrays import Float64, Int32
from kgmotif.data.choices import are_choices, lowest_choice
from kgmotif.data.dataset import Dataset
from kgmotif.data.interactions import EARLIEST_DATE
from kgmotif.data.period import end_of
from kgmotif.errors import require_at_least
from kgmotif.features.catalogue import Catalogue
from kgmotif.features.timeline import RecentChanges, Timeline
from kgmotif.models.contributions import (
    Contributions,
    PriorContributions,
    Statement,
    WordedContributions,
)
from kgmotif.models.scorer import Scorer, Settings
from kgmotif.models.storage import State
from kgmotif.models.user_batch import UserBatch
from kgmotif.text import count_of

USUAL_DAYS = 14

log = logging.getLogger(__name__)


@dataclass(kw_only=True, eq=False, repr=False)
class TrendingSettings:
    """The keywords of `Trending`, which documents them."""

    days: int = USUAL_DAYS


class RecentUsersScorer(Scorer[Settings]):
    """A scorer that counts each item's users in the last `days`, by a `Timeline` as `taste` does.

    Only real choices count, so a view or a cart does not if the log has purchases.
    """

    has_log_scores = False
    uses_graph = False

    _changed_timeline: Timeline | None = None

    @property
    def days(self) -> int:
        """How many days count."""
        return USUAL_DAYS

    def learn(self) -> State:
        timeline = self._fitted_timeline
        counts = np.zeros(len(self.catalogue)) if timeline is None else timeline.users_now[0]
        return {"recent_users": counts.astype(np.float64)}

    def with_recent(self, changes: RecentChanges) -> Self:
        if self._fitted_timeline is None:
            return self
        of_choices = changes.of_choices(self._lowest_choice)
        changed = copy(self)
        changed._changed_timeline = self._fitted_timeline.with_changes(of_choices)
        return changed

    def with_items(self, data: Dataset) -> Self:
        scorer = super().with_items(data)
        scorer._changed_timeline = self._changed_timeline
        return scorer

    def bestsellers(self, weight: float = 1) -> "Bestsellers":
        """The scores by recent users, with any posted events."""
        changed = self._changed_timeline
        counts = self.parameters["recent_users"] if changed is None else changed.users_now[0]
        return Bestsellers(self.catalogue, counts, self.days, weight)

    @cached_property
    def _lowest_choice(self) -> int:
        return lowest_choice(self.events)

    @cached_property
    def _fitted_timeline(self) -> Timeline | None:
        events = self.events
        choices = events.keep(are_choices(events.types, self._lowest_choice))
        if not events.is_dated or not (choices.timestamps >= EARLIEST_DATE).any():
            return None
        return Timeline(choices, end_of(events), window_days=(self.days,))


class TrendingScorer(RecentUsersScorer[TrendingSettings]):
    """An item's score is its number of recent users, plus less than 1 for its popularity."""

    name = "trending"
    settings_class = TrendingSettings

    @property
    def days(self) -> int:
        return self.settings.days

    @classmethod
    def check_settings(cls, settings: TrendingSettings) -> None:
        require_at_least(1, days=settings.days)

    def learn(self) -> State:
        if not self.events.is_dated:
            log.warning("The events have no dates, so trending ranks by popularity alone.")
        return super().learn()

    def scores(self, users: UserBatch) -> Float64:
        return np.tile(self.bestsellers().scores(), (users.size, 1))

    def contributions(self, user: UserBatch, items: Int32) -> list[Contributions]:
        return self.bestsellers().contributions(items)


class Bestsellers:
    """Scores by the number of recent users, and among equals by the number of all users.

    Args:
        counts: Each item's users in the last `days`. The catalogue may have more items, or fewer.
        weight: What one recent user adds. All users together add less.
    """

    def __init__(self, catalogue: Catalogue, counts: Float64, days: int, weight: float = 1) -> None:
        counts = counts[: len(catalogue)]
        self.counts = np.pad(counts, (0, len(catalogue) - len(counts)))
        self.priors = weight * catalogue.item_counts / (catalogue.stats.n_active_users + 1)
        self.period = "day" if days == 1 else count_of(days, "day")
        self.weight = weight

    def scores(self) -> Float64:
        """A score for each item of the catalogue."""
        return self.weight * self.counts + self.priors

    def contributions(self, items: Int32) -> list[Contributions]:
        """The two parts of these items' scores."""

        def describe(row: int, _: int) -> Statement | None:
            count = int(self.counts[items[row]])
            text = f"Chosen by {count_of(count, 'user')} in the last {self.period}"
            return Statement("trend", text) if count else None

        return [
            WordedContributions(self.weight * self.counts[items, None], describe),
            PriorContributions(self.priors[items, None]),
        ]
