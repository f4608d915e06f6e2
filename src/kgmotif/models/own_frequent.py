"""The baseline that gives each user what they order most often."""

import numpy as np

from kgmotif.arrays import Float64, Int32
from kgmotif.data.choices import are_choices, lowest_choice
from kgmotif.models.contributions import Contributions, Statement, WordedContributions
from kgmotif.models.scorer import NoSettings
from kgmotif.models.storage import State
from kgmotif.models.trending import Bestsellers, RecentUsersScorer
from kgmotif.models.user_batch import UserBatch


class OwnFrequentScorer(RecentUsersScorer[NoSettings]):
    """An item's score is how often the user chose it, plus less than 1 for how well it sells."""

    name = "own-frequent"

    def learn(self) -> State:
        return {"lowest_choice": lowest_choice(self.events)} | super().learn()

    def scores(self, users: UserBatch) -> Float64:
        return self._own_counts(users) + self._tie_breakers.scores()

    def contributions(self, user: UserBatch, items: Int32) -> list[Contributions]:
        counts = self._own_counts(user)[0, items, None]

        def describe(row: int, _: int) -> Statement | None:
            count = int(counts[row, 0])
            text = "You chose this once" if count == 1 else f"You chose this {count:,} times"
            return Statement("repeat", text, (self.catalogue.ids[items[row]],)) if count else None

        return [
            WordedContributions(counts, describe),
            *self._tie_breakers.contributions(items),
        ]

    @property
    def _tie_breakers(self) -> Bestsellers:
        # Posted events may give an item more users than the fit had.
        most_users = max(self.catalogue.stats.n_active_users, self.bestsellers().counts.max())
        return self.bestsellers(weight=1 / (most_users + 1))

    def _own_counts(self, users: UserBatch) -> Float64:
        """For each user and item, in how many of the user's orders it was."""
        events = users.events
        is_choice = are_choices(events.types, self.parameters["lowest_choice"])
        counts = np.zeros((users.size, len(self.catalogue)))
        counts[events.histories.row_indices, events.histories.values] = events.repeats * is_choice
        return counts
