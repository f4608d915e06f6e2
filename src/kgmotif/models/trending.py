"""The baseline that gives everyone the bestsellers of the last days."""

import logging
from dataclasses import dataclass

import numpy as np

from kgmotif.arrays import Float64, Int32
from kgmotif.data.choices import DAY, are_choices, lowest_choice, period_of
from kgmotif.data.interactions import Interactions
from kgmotif.errors import require_at_least
from kgmotif.features.catalogue import Catalogue
from kgmotif.models.contributions import (
    Contributions,
    PriorContributions,
    Statement,
    WordedContributions,
)
from kgmotif.models.scorer import Scorer
from kgmotif.models.storage import State
from kgmotif.models.user_batch import UserBatch
from kgmotif.text import count_of

USUAL_DAYS = 14

log = logging.getLogger(__name__)


@dataclass(kw_only=True, eq=False, repr=False)
class TrendingSettings:
    """The keywords of `Trending`, which documents them."""

    days: int = USUAL_DAYS


class TrendingScorer(Scorer[TrendingSettings]):
    """An item's score is its number of recent users, plus less than 1 for its popularity."""

    name = "trending"
    settings_class = TrendingSettings
    has_log_scores = False
    uses_graph = False

    @classmethod
    def check_settings(cls, settings: TrendingSettings) -> None:
        require_at_least(1, days=settings.days)

    def learn(self) -> State:
        if not self.events.log.is_dated:
            log.warning("The events have no dates, so trending ranks by popularity alone.")
        return {"recent_users": recent_users(self.events, self.settings.days)}

    def scores(self, users: UserBatch) -> Float64:
        return np.tile(self._bestsellers.scores(), (users.size, 1))

    def contributions(self, user: UserBatch, items: Int32) -> list[Contributions]:
        return self._bestsellers.contributions(items)

    @property
    def _bestsellers(self) -> "Bestsellers":
        return Bestsellers(self.catalogue, self.parameters["recent_users"], self.settings.days)


class Bestsellers:
    """Scores by the number of recent users, and among equals by the number of all users.

    Args:
        counts: What `recent_users` gave for `days`.
        weight: What one recent user adds. All users together add less.
    """

    def __init__(self, catalogue: Catalogue, counts: Float64, days: int, weight: float = 1) -> None:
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


def recent_users(events: Interactions, days: int) -> Float64:
    """For each item, how many users chose it in the log's last days. Without dates, none did."""
    if not events.log.is_dated:
        return np.zeros(len(events.items))
    _, now = period_of(events.log)
    standing = events.standing()
    times = standing.timestamps
    recent = standing.keep((times > now - days * DAY) & (times <= now)).each_item_once()
    return recent.keep(are_choices(recent.types, lowest_choice(events))).item_counts()
