"""The baseline that gives everyone the bestsellers of the last days."""

import logging
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kgmotif.arrays import Float64, Int32
from kgmotif.data.choices import DAY, are_choices, lowest_choice, period_of
from kgmotif.errors import require_at_least
from kgmotif.models.contributions import (
    Contributions,
    PriorContributions,
    Statement,
    WordedContributions,
)
from kgmotif.models.popularity import tie_breakers
from kgmotif.models.scorer import Scorer
from kgmotif.models.storage import State
from kgmotif.models.user_batch import UserBatch
from kgmotif.text import count_of

log = logging.getLogger(__name__)


@dataclass(kw_only=True, eq=False, repr=False)
class TrendingSettings:
    """The keywords of `Trending`, which documents them."""

    days: int = 14


class TrendingScorer(Scorer[TrendingSettings]):
    """An item's score is its number of recent users, plus less than 1 for its popularity."""

    name = "trending"
    settings_class = TrendingSettings
    uses_graph = False

    @classmethod
    def check_settings(cls, settings: TrendingSettings) -> None:
        require_at_least(1, days=settings.days)

    def learn(self) -> State:
        if not self.events.log.is_dated:
            log.warning("The events have no dates, so trending ranks by popularity alone.")
            return {"recent_users": np.zeros(len(self.catalogue))}
        _, now = period_of(self.events.log)
        standing = self.events.standing()
        times = standing.timestamps
        is_recent = (times > now - self.settings.days * DAY) & (times <= now)
        recent = standing.keep(is_recent).each_item_once()
        choices = recent.keep(are_choices(recent.types, lowest_choice(self.events)))
        return {"recent_users": choices.item_counts()}

    @cached_property
    def _recent_users(self) -> Float64:
        counts: Float64 = self.parameters["recent_users"]
        return np.pad(counts, (0, len(self.catalogue) - len(counts)))

    def scores(self, users: UserBatch) -> Float64:
        return np.tile(self._recent_users + tie_breakers(self.catalogue), (users.size, 1))

    def contributions(self, user: UserBatch, items: Int32) -> list[Contributions]:
        counts = self._recent_users[items, None]
        days = "day" if self.settings.days == 1 else f"{self.settings.days:,} days"

        def describe(row: int, _: int) -> Statement | None:
            count = int(counts[row, 0])
            text = f"Chosen by {count_of(count, 'user')} in the last {days}"
            return Statement("trend", text) if count else None

        return [
            WordedContributions(counts, describe),
            PriorContributions(tie_breakers(self.catalogue)[items, None]),
        ]
