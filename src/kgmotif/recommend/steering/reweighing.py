"""Muting and boosting: multiplying what the liked past items under a pattern add to its items."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Float64, Int32, Ragged
from kgmotif.compiled import slices
from kgmotif.errors import InputError, UnknownIdError, quoted
from kgmotif.features.index import matched
from kgmotif.mining.itemsets.database import Itemsets
from kgmotif.models.contributions import (
    ITEMS_AT_ONCE,
    Contributions,
    EventContributions,
    ListContributions,
)
from kgmotif.models.listed_items import ListedItems
from kgmotif.models.scorer import AnyScorer
from kgmotif.models.taste.profile import weighed_patterns
from kgmotif.models.user_batch import UserBatch
from kgmotif.recommend.steering.names import FactNames
from kgmotif.recommend.steering.options import Named

_STRONGEST_TO_NAME = 3
# For fewer items than this, their contributions are quicker than a pass over the catalogue.
_LEAST_ITEMS_A_PASS = 20


class _Choice(NamedTuple):
    """One muted or boosted pattern. Its `features` are numbered as in `FactNames.features`."""

    features: Int32
    factor: float


@dataclass(frozen=True, eq=False)
class Reweighing:
    """Factors for the patterns of a scorer that `can_reweigh`.

    Where an item and a past item both match several of the patterns, the last one's factor holds.
    """

    scorer: AnyScorer
    names: FactNames
    choices: list[_Choice]

    @classmethod
    def of(
        cls, scorer: AnyScorer, names: FactNames, factors: list[tuple[Named, float]]
    ) -> "Reweighing":
        """The reweighing for these factors. A name of a value that no item has chooses nothing."""
        if not scorer.can_reweigh:
            raise InputError(
                f"The score of {scorer.name} is not a plain sum over patterns, so none can "
                "be muted or boosted. Use a taste model, or filter with require and exclude."
            )
        found = [(names.find(named), factor) for named, factor in factors]
        choices = [_Choice(features, factor) for features, factor in found if features is not None]
        return cls(scorer, names, choices)

    def factors(self, users: UserBatch, listed: ListedItems) -> Float64:
        """A matrix by event: what each past item's part of each item's score is multiplied by."""
        factors = np.ones(listed.shape)
        for choice, rows, columns in zip(
            self.choices, self._matched(listed.items), self._held(users), strict=True
        ):
            factors[listed.spread(rows) & columns] = choice.factor
        return factors

    def list_contributions(self, users: UserBatch, listed: ListedItems) -> ListContributions:
        """Like `contributions`, for several users' lists."""
        return self.scorer.list_contributions(users, listed).times(self.factors(users, listed))

    def contributions(self, user: UserBatch, items: Int32) -> list[Contributions]:
        """The scorer's contributions, with the factors applied to those of past items."""
        factors = self._factors_of_one(user, items)
        return [
            replace(part, values=part.values * factors)
            if isinstance(part, EventContributions)
            else part
            for part in self.scorer.contributions(user, items)
        ]

    def patterns_of_all(self, users: UserBatch) -> list[tuple[Itemsets, Float64 | None]]:
        """The users' usual patterns, with the weights that the factors leave them."""
        return weighed_patterns(self.scorer, users, partial(self.factors, users))

    def shift(self, scores: Float64, users: UserBatch) -> None:
        """Apply the factors to these users' scores, in place."""
        large_groups, others = self._groups
        for person, own_scores in enumerate(scores):
            user = users.one(person)
            is_held = self._held(user).any(axis=1)
            if not is_held.any():
                continue
            for items in large_groups:
                [changes] = self._factors_of_one(user, items[:1]) - 1
                if changes.any():
                    own_scores[items] += self.scorer.event_scores(user, items, changes)
            touched = others[self._matched(others)[is_held].any(axis=0)]
            for chunk in slices(len(touched), ITEMS_AT_ONCE) if len(touched) else []:
                items = touched[chunk]
                changes = self._factors_of_one(user, items) - 1
                for part in self.scorer.contributions(user, items):
                    if isinstance(part, EventContributions):
                        own_scores[items] += (part.values * changes).sum(axis=1)

    def require_held(self, users: UserBatch) -> None:
        """Raise an error unless each pattern matches a liked item of at least one of the users."""
        events = users.events
        is_liked = np.zeros(len(self.scorer.catalogue), np.bool_)
        is_liked[events.histories.values[events.is_liked]] = True
        for choice in self.choices if users.size else []:
            if is_liked[self.names.features.matching(choice.features)].any():
                continue
            name = self.names.name(choice.features)
            if users.size > 1:
                raise UnknownIdError(f"None of these users has liked an item with {name!r}.")
            strongest = self._strongest(users)
            own = f"Its strongest are {quoted(strongest)}" if strongest else "It has no patterns"
            raise UnknownIdError(
                f"The profile has no pattern {name!r}, since no liked item matches it. {own}. "
                "To filter on any fact, use require or exclude."
            )

    def _factors_of_one(self, user: UserBatch, items: Int32) -> Float64:
        return self.factors(user, ListedItems.of_one(items, user.events.histories))

    def _matched(self, items: Int32) -> Bool:
        """Whether each pattern (row) matches each of some items (column)."""
        return matched(self.names.features.index_covering(items), self._patterns, items)

    def _held(self, users: UserBatch) -> Bool:
        """Whether each pattern (row) has each of some users' events (column) under it."""
        return self._matched(users.events.histories.values) & users.events.is_liked

    @cached_property
    def _patterns(self) -> Ragged:
        return Ragged.of([choice.features for choice in self.choices])

    @cached_property
    def _groups(self) -> tuple[list[Int32], Int32]:
        """The large groups of items that match just the same patterns, and the other matches."""
        # Each pattern splits the groups that it meets. Group 0 matches none.
        groups = np.zeros(len(self.scorer.catalogue), np.int64)
        n_groups = 1
        for choice in self.choices:
            items = self.names.features.matching(choice.features)
            met, places = np.unique(groups[items], return_inverse=True)
            groups[items] = n_groups + places
            n_groups += len(met)
        items = np.flatnonzero(groups).astype(np.int32)
        members = Ragged.group(groups[items], items, n_groups)
        is_large = members.lengths >= _LEAST_ITEMS_A_PASS
        large = [members.row(group) for group in np.flatnonzero(is_large).tolist()]
        return large, items[~is_large[groups[items]]]

    def _strongest(self, user: UserBatch) -> list[str]:
        """The names of the user's strongest patterns."""
        [(patterns, weights)] = self.scorer.patterns_of_all(user)
        assert weights is not None
        names = []
        for row in np.argsort(-weights, stable=True)[:_STRONGEST_TO_NAME].tolist():
            keys = self.scorer.features.keys[patterns.facts.row(row)]
            names.append(self.names.name(np.searchsorted(self.names.features.keys, keys)))
        return names
