"""The term for someone with no history: what the users who share their facts choose."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kgmotif.arrays import Float64, Int32, Ragged
from kgmotif.compiled import slices
from kgmotif.data.users import LEAST_GROUP, UserFacts
from kgmotif.models.contributions import Contributions, Statement, WordedContributions
from kgmotif.models.listed_items import ListedItems
from kgmotif.models.taste.query import TermQuery
from kgmotif.models.taste.term import Term
from kgmotif.models.user_batch import UserBatch

_MEMBERS_AT_ONCE = 10_000
_MOST_REASONS = 2


@dataclass(frozen=True)
class DemographicPriorConfig:
    """The constants of `DemographicPrior`.

    Attributes:
        shrinkage: Imagined choices at the audience's rate, which keep a group from saying much.
    """

    shrinkage: float = 20.0


class DemographicPrior(Term[DemographicPriorConfig]):
    """Each of a user's facts adds the log of an item's lift in the group that shares the fact.

    A group is the users with events who have the fact. A small one adds nothing, as it could tell
    of one person. From a user's first event on, only the history counts.
    """

    name = "demographic_prior"
    config_class = DemographicPriorConfig
    weighed_on = "nothing"
    has_event_contributions = False

    def add_scores(self, scores: Float64, query: TermQuery, weights: Float64) -> None:
        users = query.users
        if self.context.catalogue.data.user_facts is None:
            return
        for person in np.flatnonzero(users.events.histories.lengths == 0).tolist():
            for group in self._groups_of(users.one(person)):
                scores[person] += weights[0] * self._log_lifts(*self._choices(group))

    def scores_of(self, query: TermQuery, items: Ragged, weights: Float64) -> Float64:
        if self.context.catalogue.data.user_facts is None or query.events.histories.lengths.all():
            return np.zeros(len(items.values))
        return super().scores_of(query, items, weights)

    def contributions(
        self, query: TermQuery, listed: ListedItems, weights: Float64
    ) -> list[Contributions]:
        users = query.users
        newcomers = np.flatnonzero(users.events.histories.lengths == 0).tolist()
        groups = {person: self._groups_of(users.one(person)) for person in newcomers}
        if not any(groups.values()):
            return []
        # Someone with fewer groups than another has columns with a lift of 1, which add nothing.
        shape = (len(listed.items), max(map(len, groups.values())))
        chosen = np.zeros(shape, np.int32)
        expected = np.zeros(shape)
        for person, own in groups.items():
            rows = listed.owners == person
            for key, group in enumerate(own):
                counts, usual = self._choices(group)
                chosen[rows, key] = counts[listed.items[rows]]
                expected[rows, key] = usual[listed.items[rows]]

        def describe(row: int, key: int) -> Statement:
            fact = groups[listed.owners[row]][key]
            group = f"{len(self._members.row(fact)):,} users with {self._facts.texts[fact]}"
            # A group that chooses little can favour an item that few of its members chose.
            text = f"Chosen by {chosen[row, key]:,} of the {group}"
            return Statement("prior", f"{text} ({expected[row, key]:,.1f} expected)")

        values = weights[0] * self._log_lifts(chosen, expected)
        return [WordedContributions(values, describe, _MOST_REASONS)]

    def _groups_of(self, user: UserBatch) -> list[int]:
        """The facts that speak for one user."""
        index = int(user.indices[0])
        if index < 0 or len(user.events) or self.context.catalogue.data.user_facts is None:
            return []
        return [
            fact
            for fact in self._facts.by_user.row(index).tolist()
            if len(self._members.row(fact)) >= LEAST_GROUP and fact not in user.small_groups
        ]

    def _choices(self, group: int) -> tuple[Int32, Float64]:
        """How often a group chose each item, and how often it would have if it chose as all do."""
        counts = self._counts(group)
        everyone = self.context.item_counts
        return counts, counts.sum() * (everyone / everyone.sum())

    def _log_lifts(self, chosen: Int32, expected: Float64) -> Float64:
        shrinkage = self.config.shrinkage
        return np.asarray(np.log((chosen + shrinkage) / (expected + shrinkage)))

    def _counts(self, group: int) -> Int32:
        if group in self._of_large_groups:
            return self._of_large_groups[group]
        histories = self.context.catalogue.stats.choices.histories
        members = self._members.row(group)
        counts = np.zeros(len(self.context.catalogue), np.int32)
        for part in slices(len(members), _MEMBERS_AT_ONCE):
            counts += np.bincount(histories.take(members[part]).values, minlength=len(counts))
        # Only large groups are kept, so that memory stays below that of their events.
        if counts.sum() >= len(counts):
            self._of_large_groups[group] = counts
        return counts

    @cached_property
    def _of_large_groups(self) -> dict[int, Int32]:
        return {}

    @property
    def _facts(self) -> UserFacts:
        facts = self.context.catalogue.data.user_facts
        assert facts is not None
        return facts

    @cached_property
    def _members(self) -> Ragged:
        return self._facts.groups(self.context.catalogue.data.interactions)
