"""One model with the posted items in it, and the users as the store has them now."""

from collections.abc import Iterable
from copy import copy
from functools import cached_property, lru_cache, partial
from itertools import islice

import numpy as np
import polars as pl

from kgmotif.arrays import Int32, Ragged
from kgmotif.data.ids import Id, id_text
from kgmotif.data.interactions import Interactions
from kgmotif.data.users import LEAST_GROUP
from kgmotif.errors import UnknownIdError
from kgmotif.live.histories import LiveUser
from kgmotif.live.identity import plain_id, spelt_as_known
from kgmotif.live.posted_items import PostedItems
from kgmotif.live.recent import RecentEvents
from kgmotif.live.store import Store, UserStatus
from kgmotif.models.scorer import Scorer
from kgmotif.models.user_batch import UserBatch
from kgmotif.recommend.directory import UserDirectory
from kgmotif.recommend.model import Model, recommender_of, with_items, with_recent
from kgmotif.recommend.recommender import Recommender
from kgmotif.recommend.search import CatalogueSearch
from kgmotif.recommend.verbs import Verbs
from kgmotif.schemas import PastEventDict

_CACHED_HISTORIES = 4096
# For more users than this, one pass over the store is quicker than asking it about each.
_FEW_USERS = 1000


class Snapshot(Verbs):
    """A model with a store's items in it, which also gives its users with their posted events.

    Its own verbs count posted events and deletions, while `model` knows only the events of its fit.
    A call that keeps one snapshot is not disturbed when a new model or new items arrive.

    Args:
        model: A fitted model.
        store: The store of its updates.
        posted_items: The store's items, if they have been read for this model's data already.
        recent: The same for its events.

    Attributes:
        model: The model with the store's items, and with its events in the trend.
        fitted_model: The same with the trend of the fit. Posted events do not replace it.
        search: Finds its items and facts by what a person types.
    """

    def __init__(
        self,
        model: Model,
        store: Store,
        posted_items: PostedItems | None = None,
        recent: RecentEvents | None = None,
    ) -> None:
        self.store = store
        self.posted_items = posted_items or PostedItems.read(store, model.data)
        self.fitted_model = with_items(model, self.posted_items.data)
        self.model = self.fitted_model
        self.search = CatalogueSearch(recommender_of(self.fitted_model))
        data = self.model.data
        self._recent = None
        if _has_trend(model):
            self._recent = recent.with_items(data) if recent else RecentEvents.read(store, data)
            if len(self._recent.rows.keys):
                self.model = with_recent(self.model, self._recent.changes)
        # Not a bound method, whose cycle would keep a replaced model in memory.
        merged = partial(_merged_person, self.fitted_model, store)
        self._merged = lru_cache(_CACHED_HISTORIES)(merged)

    def with_new_items(self) -> "Snapshot":
        """A new snapshot, with the items that the store has gained or changed since this one."""
        posted_items = self.posted_items.updated(self.store)
        grown = Snapshot(self.fitted_model, self.store, posted_items, self._recent)
        grown.search = CatalogueSearch(grown.search.recommender, self.search.last_indices)
        return grown

    @property
    def lacks_events(self) -> bool:
        """Whether the store has events or deletions that the model's trend does not."""
        if self._recent is None or self._recent.clock >= self.store.clock():
            return False
        return self.store.has_events_or_deletions_after(self._recent.clock)

    def with_new_events(self) -> "Snapshot":
        """The snapshot with a trend that has all the store's events. It keeps what is cached."""
        if self._recent is None or not self.lacks_events:
            return self
        moved = copy(self)
        moved._recent = self._recent.updated()
        if moved._recent.rows is not self._recent.rows:
            moved.model = with_recent(self.model, moved._recent.changes)
        return moved

    def user_id(self, user: Id) -> str:
        """The id as the model spells it, unless the store has events under this very spelling."""
        given = id_text(user)
        spelt = self.model.data.user_spelling(given)
        if plain_id(spelt) != plain_id(given) and self.store.user_status(given).newest:
            return given
        return spelt

    def knows(self, user: str) -> bool:
        """Whether this is a user to answer for. A deleted one is not, though the model has them."""
        return self._live_user(user).is_known

    def person(self, user: Id) -> UserBatch:
        """A user with their posted events, which the model's verbs take in place of the id."""
        return self._with_small_groups(self._person(self.user_id(user)))

    def people(self, users: Iterable[Id]) -> UserBatch:
        """Several users with their posted events, as `person` gives one."""
        ids = pl.Series([id_text(user) for user in users], dtype=pl.String)
        indices = self.model.data.users.find_each(ids)
        is_as_fitted = np.zeros(len(ids), np.bool_)
        if len(ids) > _FEW_USERS:
            last_fitted_number = self.model.data.stores.get(self.store.id, 0)
            changed = [*self._posters(after=last_fitted_number), *self.store.deleted_among(ids)]
            is_as_fitted = (indices >= 0) & ~ids.is_in(changed).to_numpy()
        batches = [self._fitted(indices[is_as_fitted])]
        batches += [self._person(user) for user in ids.filter(~is_as_fitted)]
        stacked_order = np.argsort(~is_as_fitted, stable=True)
        in_given_order = _stacked(batches).select(np.argsort(stacked_order))
        return self._with_small_groups(in_given_order._replace(names=ids))

    @property
    def users(self) -> pl.Series:
        """The model's users who were not deleted, and then all others who have posted events."""
        fitted = self.model.users
        kept = fitted.filter(~fitted.is_in(self.store.deleted_among(fitted)))
        return pl.concat([kept, self._posters()]).unique(maintain_order=True)

    def history(self, user: Id) -> list[PastEventDict]:
        """A user's events, oldest first."""
        return self._known_user(self.user_id(user)).listed_events()

    def find_users(self, text: str, limit: int) -> list[str]:
        """The ids that hold this text, in any letter case. The shortest come first."""
        text = text.strip()
        return self._users_holding(text, limit) if text else []

    def some_users(self, limit: int) -> list[str]:
        """A few users, as examples."""
        return self._users_holding("", limit)

    def _users_holding(self, text: str, limit: int) -> list[str]:
        fitted = self._folded_users.str.contains(text.lower(), literal=True).arg_true()
        found = dict.fromkeys(filter(self.knows, [self.user_id(text)]))
        for user in _shortest_first(self.model.users.gather(fitted)):
            if len(found) >= limit:
                break
            if self.knows(user):
                found[user] = None
        found |= dict.fromkeys(self.store.search_users(text, limit))
        return sorted(found, key=len)[:limit]

    def _sources(self) -> tuple[Recommender, UserDirectory]:
        return recommender_of(self.model), self

    def _live_user(self, user: str) -> LiveUser:
        return LiveUser(self.model.data, self.store, user, self.store.user_status(user))

    def _known_user(self, user: str) -> LiveUser:
        found = self._live_user(user)
        if not found.is_known:
            # No near matches: they could name a deleted user.
            raise UnknownIdError(
                f"Unknown user {user!r}. Post an event for them, or give a history instead.",
                kind="user",
            )
        return found

    def _person(self, user: str) -> UserBatch:
        known = self._known_user(user)
        if known.has_new_events:
            merged = self._merged(user, known.status)
            # Events that wait for their items leave someone as the fit knows them.
            if len(merged.events.log) or known.index < 0:
                return merged
        fitted = self._fitted(self.model.data.users.find_each([user]))
        return fitted._replace(names=pl.Series([user]))

    def _posters(self, after: int = 0) -> pl.Series:
        """The users who have posted an event with a number above `after`."""
        posted = pl.Series(self.store.users(after), dtype=pl.String)
        return spelt_as_known(posted, self.model.data.users.text)

    def _fitted(self, indices: Int32) -> UserBatch:
        """Users who have no events but those of the fit."""
        fitted = self.model.scorer.known_users(indices)
        if not self.posted_items.items:
            return fitted
        # Posted facts outdate the profiles that the fit stored, so users are served as visitors.
        # Someone with no events has no profile, and is served by what the fit knows of them.
        has_events = fitted.events.histories.lengths > 0
        return fitted._replace(indices=np.where(has_events, -1, fitted.indices))

    def _with_small_groups(self, people: UserBatch) -> UserBatch:
        """The users, with a list of their groups that deletions have made too small to use.

        Only someone with no events is served by their groups.
        """
        data = self.model.data
        if data.user_facts is None:
            return people

        def is_small(fact: int) -> bool:
            members = (data.users[member] for member in self._groups.row(fact))
            left = (user for user in members if not self.store.user_status(user).was_deleted)
            return len(list(islice(left, LEAST_GROUP))) < LEAST_GROUP

        users = people.indices[people.events.histories.lengths == 0]
        facts = np.unique(data.user_facts.by_user.take(users[users >= 0]).values)
        return people._replace(small_groups=tuple(filter(is_small, facts.tolist())))

    @cached_property
    def _groups(self) -> Ragged:
        assert self.model.data.user_facts is not None
        return self.model.data.user_facts.groups(self.model.data.interactions)

    @cached_property
    def _folded_users(self) -> pl.Series:
        return self.model.users.str.to_lowercase()


def _has_trend(model: Model) -> bool:
    """Whether the model takes in recent changes. Others are spared the reading of all events."""
    return type(model.scorer).with_recent is not Scorer.with_recent


def _merged_person(model: Model, store: Store, user: str, status: UserStatus) -> UserBatch:
    events = LiveUser(model.data, store, user, status).merged_events(model.scorer.events)
    return UserBatch.of_visitors(events)._replace(names=pl.Series([user]))


def _stacked(batches: list[UserBatch]) -> UserBatch:
    events = Interactions.stack([batch.events for batch in batches])
    return UserBatch(events, np.concatenate([batch.indices for batch in batches]))


def _shortest_first(ids: pl.Series) -> pl.Series:
    return ids.to_frame("id").sort(pl.col("id").str.len_chars(), maintain_order=True).to_series()
