"""One model with the posted items in it, and the users as the store has them now."""

from collections.abc import Iterable
from functools import cached_property, lru_cache, partial
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from kgmotif.arrays import Int32, Ragged
from kgmotif.data.ids import Id, id_text
from kgmotif.data.interactions import Interactions
from kgmotif.data.users import LEAST_GROUP
from kgmotif.errors import UnknownIdError
from kgmotif.live.identity import plain_id, spelt_as_known
from kgmotif.live.merging import events_of, fitted_index, has_news, history_of
from kgmotif.live.store.store import Store, UserStatus
from kgmotif.models.user_batch import UserBatch
from kgmotif.recommend.model import Model

_CACHED_HISTORIES = 4096
# For more users than this, one pass over the store is quicker than asking it about each.
_FEW_USERS = 1000


class Snapshot:
    """Ask `model` about `person(user)`, not about `user`: it knows only the events of its fit.

    A call that keeps one snapshot is not disturbed when a new model or new items arrive.

    Args:
        has_new_facts: Whether items were posted, which outdates any profiles that the fit stored.
    """

    def __init__(self, model: Model, store: Store, has_new_facts: bool) -> None:
        self.model, self.store, self._has_new_facts = model, store, has_new_facts
        # Not a bound method, whose cycle would keep a replaced model in memory.
        self._merged = lru_cache(_CACHED_HISTORIES)(partial(_merged_person, model, store))

    def user_id(self, user: Id) -> str:
        """The id as the model spells it, unless the store has events under this very spelling."""
        given = id_text(user)
        spelt = self.model.data.user_spelling(given)
        is_same = plain_id(spelt) == plain_id(given)
        return spelt if is_same or not self.store.user_status(given).newest else given

    def person(self, user: Id) -> UserBatch:
        """What the model's verbs take in place of a user."""
        return self._with_small_groups(self._person(self.user_id(user)))

    def _person(self, user: str) -> UserBatch:
        status = self._known_status(user)
        if has_news(self.model.data, self.store, user, status):
            merged = self._merged(user, status)
            # Events that wait for their items leave someone as the fit knows them.
            if len(merged.events) or not self._is_fitted(user, status):
                return merged
        return self._fitted(self.model.data.users.find_each([user]))._replace(
            names=pl.Series([user])
        )

    def people(self, users: Iterable[Id]) -> UserBatch:
        """Like `person`, for several."""
        ids = pl.Series([id_text(user) for user in users], dtype=pl.String)
        indices = self.model.data.users.find_each(ids)
        is_as_fitted = np.zeros(len(ids), np.bool_)
        if len(ids) > _FEW_USERS:
            held = self.model.data.stores.get(self.store.id, 0)
            changed = [*self._posters(after=held), *self.store.deleted_among(ids)]
            is_as_fitted = (indices >= 0) & ~ids.is_in(changed).to_numpy()
        parts = [self._fitted(indices[is_as_fitted])]
        parts += [self._person(user) for user in ids.filter(~is_as_fitted)]
        places = np.argsort(np.argsort(~is_as_fitted, stable=True))
        return self._with_small_groups(_stacked(parts).select(places)._replace(names=ids))

    def users(self) -> pl.Series:
        """The model's users who were not deleted, and then all others who have posted events."""
        fitted = self.model.users
        kept = fitted.filter(~fitted.is_in(self.store.deleted_among(fitted)))
        return pl.concat([kept, self._posters()]).unique(maintain_order=True)

    def _posters(self, after: int = 0) -> pl.Series:
        posted = pl.Series(self.store.users(after), dtype=pl.String)
        return spelt_as_known(posted, self.model.data.users.text)

    def history(self, user: Id) -> list[dict[str, Any]]:
        """Events, oldest first. Of an item that repeats, the model holds only the last event."""
        user = self.user_id(user)
        return history_of(self.model.data, self.store, user, self._known_status(user))

    def find_users(self, text: str, limit: int) -> list[str]:
        """The ids that hold this text, in any letter case. The shortest come first."""
        fitted = self._folded_users.str.contains(text.lower(), literal=True).arg_true()
        found = dict.fromkeys([text] * self.knows(text))
        for user in _shortest_first(self.model.users.gather(fitted)):
            if len(found) >= limit:
                break
            if self.knows(user):
                found[user] = None
        found |= dict.fromkeys(self.store.users_holding(text, limit))
        return sorted(found, key=len)[:limit]

    def find_items(self, text: str, limit: int) -> list[dict[str, Any]]:
        """The items with this id, or all its words in their label. Closest, then most chosen."""
        text, label = text.strip(), pl.col("folded")
        is_exact = (pl.col("item") == text) | (label == text.lower())
        words = (label.str.contains(word, literal=True) for word in text.lower().split())
        found = self._items.filter(is_exact | pl.all_horizontal(True, *words)).sort(
            is_exact, "users", descending=True, maintain_order=True
        )
        return found.head(limit).drop("folded").to_dicts()

    def knows(self, user: str) -> bool:
        """False for a deleted user, whom the model may still hold."""
        return self._is_present(user, self.store.user_status(user))

    def _fitted(self, indices: Int32) -> UserBatch:
        fitted = self.model.scorer.known_users(indices)
        if not self._has_new_facts:
            return fitted
        # Someone with no events has no profile, and is served by what the fit knows of them.
        return fitted._replace(
            indices=np.where(fitted.events.histories.lengths > 0, -1, fitted.indices)
        )

    def _with_small_groups(self, people: UserBatch) -> UserBatch:
        """Someone with no events is served by their groups, which deletions may have shrunk."""
        data = self.model.data
        if data.user_facts is None:
            return people

        def is_small(fact: int) -> bool:
            members = (data.users[member] for member in self._groups.row(fact))
            left = (each for each in members if not self.store.user_status(each).was_deleted)
            return len(list(islice(left, LEAST_GROUP))) < LEAST_GROUP

        users = people.indices[people.events.histories.lengths == 0]
        facts = np.unique(data.user_facts.by_user.take(users[users >= 0]).values)
        return people._replace(small_groups=tuple(filter(is_small, facts.tolist())))

    @cached_property
    def _groups(self) -> Ragged:
        assert self.model.data.user_facts is not None
        return self.model.data.user_facts.groups(self.model.data.interactions)

    def _is_present(self, user: str, status: UserStatus) -> bool:
        return status.newest > 0 or self._is_fitted(user, status)

    def _is_fitted(self, user: str, status: UserStatus) -> bool:
        return fitted_index(self.model.data, user, status) >= 0

    def _known_status(self, user: str) -> UserStatus:
        status = self.store.user_status(user)
        if not self._is_present(user, status):
            # No near matches: they could name a deleted user.
            raise UnknownIdError(
                f"Unknown user {user!r}. Post an event for them, or give a history instead."
            )
        return status

    @cached_property
    def _folded_users(self) -> pl.Series:
        return self.model.users.str.to_lowercase()

    @cached_property
    def _items(self) -> pl.DataFrame:
        data = self.model.data
        return pl.DataFrame(
            {
                "item": data.items.text,
                "label": data.item_labels,
                "users": self.model.scorer.catalogue.item_counts.astype(np.int64),
                "folded": data.item_labels.str.to_lowercase(),
            }
        )


def _merged_person(model: Model, store: Store, user: str, status: UserStatus) -> UserBatch:
    events = events_of(model.data, model.scorer.events, store, user, status)
    return UserBatch.of_visitors(events)._replace(names=pl.Series([user]))


def _stacked(parts: list[UserBatch]) -> UserBatch:
    events = Interactions.stack([part.events for part in parts])
    return UserBatch(events, np.concatenate([part.indices for part in parts]))


def _shortest_first(ids: pl.Series) -> pl.Series:
    return ids.to_frame("id").sort(pl.col("id").str.len_chars(), maintain_order=True).to_series()
