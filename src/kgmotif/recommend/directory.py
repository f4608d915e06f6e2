"""From users' ids to their histories."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import polars as pl

from kgmotif.data.ids import Id, id_text, several
from kgmotif.errors import UnknownIdError
from kgmotif.models.scorer import AnyScorer
from kgmotif.models.user_batch import UserBatch
from kgmotif.recommend.recommender import Recommender
from kgmotif.recommend.unknown_ids import UnknownIds, naming_the_option
from kgmotif.schemas import Unknown

Users = Id | Iterable[Id] | UserBatch
"""One id or several. Inside kgmotif, also people whose histories are already at hand."""

_AS_VISITOR: dict[Unknown, str] = {"visitor": "answer as for a visitor"}
USER_REMEDIES: dict[Unknown, str] = {"skip": "leave such users out", **_AS_VISITOR}
"""What each policy but the default does about an unknown user."""


class UserDirectory(Protocol):
    """The users whom a model answers for: those of its fit, or those that a store has now."""

    @property
    def users(self) -> pl.Series:
        """The ids of them all."""

    def user_id(self, user: Id) -> str:
        """An id as it is spelt here."""

    def knows(self, user: str) -> bool:
        """Whether an id, as it is spelt here, is one of them."""

    def person(self, user: Id) -> UserBatch:
        """One of them. It raises `UnknownIdError` for anyone else."""

    def people(self, users: Iterable[Id]) -> UserBatch:
        """Some of them, in this order. It raises `UnknownIdError` for anyone else."""


@dataclass(frozen=True)
class FittedUsers:
    """The `UserDirectory` of a model alone."""

    recommender: Recommender

    @property
    def users(self) -> pl.Series:
        """The ids of the fit's users, but for those who were deleted."""
        users = self.recommender.scorer.data.users.text
        hidden = self.recommender.hidden_users
        return users.filter(~users.is_in(hidden)) if hidden else users

    def user_id(self, user: Id) -> str:
        """An id as the data spells it."""
        return self.recommender.scorer.data.user_spelling(id_text(user))

    def knows(self, user: str) -> bool:
        """Whether the fit has this user, and they were not deleted."""
        [index] = self.recommender.scorer.data.users.find_each([user])
        return bool(index >= 0) and user not in self.recommender.hidden_users

    def person(self, user: Id) -> UserBatch:
        """One user's history."""
        return self.people([user])

    def people(self, users: Iterable[Id]) -> UserBatch:
        """Some users' histories."""
        scorer = self.recommender.scorer
        batch = scorer.known_users(scorer.data.require_users(users))
        hidden = self.recommender.hidden_users
        if hidden and (deleted := hidden.intersection(batch.ids)):
            raise UnknownIdError(f"Unknown user {min(deleted)!r}. Give a history instead.")
        return batch


def find_users(
    directory: UserDirectory,
    scorer: AnyScorer,
    users: Id | Iterable[Id],
    unknown: UnknownIds,
    *,
    may_skip: bool,
) -> UserBatch:
    """Some users in the order given. The unknown are an error, left out, or visitors.

    Args:
        may_skip: Whether the call still has an answer when a user is left out.
    """
    ids = several(users)
    with suppress(UnknownIdError):
        return directory.person(ids[0]) if len(ids) == 1 else directory.people(ids)
    given = pl.Series([id_text(user) for user in ids], dtype=pl.String)
    spelt = pl.Series([directory.user_id(user) for user in ids], dtype=pl.String)
    is_known = pl.Series([directory.knows(user) for user in spelt])
    remedies = USER_REMEDIES if may_skip else _AS_VISITOR
    if unknown.policy not in remedies:
        with naming_the_option(remedies):
            return directory.people(spelt)
    if not is_known.all():
        unknown.add_users(given.filter(~is_known).unique(maintain_order=True).to_list())
    known = directory.people(spelt.filter(is_known))
    if unknown.policy == "skip":
        return known
    visitor = scorer.visitor(np.empty(0, np.int32), np.empty(0), np.empty(0))
    rows = np.where(is_known, is_known.cum_sum().to_numpy().astype(np.int64) - 1, known.size)
    everyone = known.followed_by(visitor).select(rows)
    return everyone._replace(names=spelt.zip_with(is_known, given))
