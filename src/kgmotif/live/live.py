"""A model that follows its users and its catalogue without being fitted again."""

import logging
import os
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Self, Unpack

import numpy as np
import polars as pl

from kgmotif.data.ids import Id, id_text, several
from kgmotif.errors import InputError, UnknownIdError
from kgmotif.explain.results import Explanation
from kgmotif.features.profile import Profile
from kgmotif.files import PathLike
from kgmotif.io.events.placeholders import is_placeholder
from kgmotif.io.posted_values import ItemProperties
from kgmotif.live.lineage import find_store, own_store, sample_of
from kgmotif.live.posted_items import PostedItems
from kgmotif.live.records import Event, Item, validated
from kgmotif.live.snapshot import Snapshot
from kgmotif.live.store import Store, StoreError
from kgmotif.models.rating.rater import RatingScorer
from kgmotif.models.user_batch import UserBatch
from kgmotif.recommend.model import Model, recommender_of, with_items
from kgmotif.recommend.registry import read_model
from kgmotif.recommend.scoring import score_pairs
from kgmotif.recommend.steering.options import SteeringOptions
from kgmotif.sources import Source

# A table may write these for nothing, but the API is documented to take them as ids.
_DOT_IDS = (".", "..")
_EVENTS_TO_WARM_UP_BY = 100

log = logging.getLogger(__name__)


class _Served(NamedTuple):
    additions: PostedItems
    snapshot: Snapshot


class Live:
    """A model's verbs, over the events, items and deletions in a store.

    Threads may share one, and processes may share its store. An update is on disk when its method
    returns, and counts from the next call on. So does a new model file.

    Args:
        model: A model file, or a fitted model.
        store: A SQLite file, made if it is missing. By default the model file's name + `.sqlite`,
            or the store in its folder that an earlier fit of the same data has.

    Attributes:
        loaded_at: When the model in use was taken up, in seconds since 1970.
        model_error: Why the model file, as it is now, is not the one in use; else None.
    """

    def __init__(self, model: Model | PathLike, store: PathLike | None = None) -> None:
        self.model_file = None if isinstance(model, Model) else Path(model).absolute()
        self.loaded_at = time.time()
        self.model_error: str | None = None
        if store is None and self.model_file is None:
            raise InputError("Name a store, or give the model's file to keep one beside it.")
        self._file_state = self._state_of_file()
        self._loading, self._swapping = threading.Lock(), threading.Lock()
        model = model if isinstance(model, Model) else read_model(model)
        relations = ItemProperties(model.data)
        if store is None:
            assert self.model_file is not None
            store = find_store(self.model_file, model.data) or own_store(self.model_file)
        store = Path(store)
        if not os.access(store.parent, os.W_OK):
            raise InputError(
                f"Cannot keep updates in {store}: its folder is missing or read-only. "
                "Name another place with --store."
            )
        self.store = Store(store)
        if model.data.stores and self.store.id not in model.data.stores:
            log.warning(
                f"The model was fitted with another store than {store}. Later events and "
                "deletions in that one do not count here; to keep them, name it with --store."
            )
        self._served = self._with_items(model, PostedItems(relations))
        self._leave_sample(model)

    def add_events(self, events: Any) -> dict[str, Any]:
        """Store `{user, item, rating?, timestamp?, id?}` records, all or none.

        Returns how many were `added`, how many were `retries`, and the `unknown_items`, whose
        events are kept but count only when the item has been added.
        """
        events, (additions, snapshot) = validated(Event, events), self._served
        events = [_with_known_ids(event, snapshot) for event in events]
        if isinstance(snapshot.model.scorer, RatingScorer):
            snapshot.model.scorer.check_ratings(
                np.array([event.rating for event in events], np.float64)
            )
        items = list(dict.fromkeys(event.item for event in events))
        indices = snapshot.model.data.items.find_each(items)
        unknown = [item for item, index in zip(items, indices, strict=True) if index < 0]
        # As in fitting, an event brings a node of the graph into the catalogue.
        if nodes := set(filter(additions.relations.is_like_an_item, unknown)):
            self.store.add_items([Item(item=node) for node in sorted(nodes)])
            self.publish_items()
        added = self.store.add_events(events)
        # The store may have items that this process is yet to take up.
        unknown = [item for item in unknown if not self.store.has_item(item)]
        return {"added": added, "retries": len(events) - added, "unknown_items": unknown}

    def add_items(self, items: Any) -> dict[str, Any]:
        """Store `{item, label?, facts?}` records, all or none. `facts` maps properties to values.

        Returns how many `items` there were, and the `new_properties` and `new_nodes`, which only
        a later fit can give any weight.
        """
        items = validated(Item, items)
        news = self._served.additions.check(items)
        self.store.add_items(items)
        return {"items": len(items), **news}

    def delete_user(self, user: Id) -> None:
        """Erase a user's posted events, and leave their others out of every answer and fit.

        An unknown user raises `UnknownIdError`, and is still left out if a later fit has them.
        """
        now = self.refresh()
        user = now.user_id(id_text(user).strip())
        is_fitted = now.model.data.users.find_each([user])[0] >= 0
        if not self.store.delete_user(user, is_fitted=bool(is_fitted)):
            raise UnknownIdError(
                f"Unknown user {user!r}, so nothing was erased. Check the id. If the data files "
                "of a later fit have it, its rows will be left out."
            )

    def history(self, user: Id) -> list[dict[str, Any]]:
        """A user's events, oldest first."""
        return self.refresh().history(user)

    def recommend(self, user: Id | Iterable[Id] | None = None, **options: Any) -> pl.DataFrame:
        """See `Model.recommend`."""
        now = self.refresh()
        return now.model.recommend(_people(now, user), **options)

    def recommendations(
        self, user: Id | Iterable[Id] | None = None, **options: Any
    ) -> list[dict[str, Any]]:
        """See `Model.recommendations`."""
        now = self.refresh()
        return now.model.recommendations(_people(now, user), **options)

    def explain(
        self, user: Id | None = None, item: Id | None = None, **options: Any
    ) -> Explanation:
        """See `Model.explain`."""
        now = self.refresh()
        return now.model.explain(None if user is None else now.person(user), item, **options)

    def profile(self, user: Id | None = None, **options: Any) -> Profile:
        """See `Model.profile`."""
        now = self.refresh()
        return now.model.profile(None if user is None else now.person(user), **options)

    def similar(self, item: Id, **options: Any) -> pl.DataFrame:
        """See `Model.similar`."""
        return self.refresh().model.similar(item, **options)

    def score(self, pairs: Source, **steering: Unpack[SteeringOptions]) -> pl.DataFrame:
        """See `Model.score`."""
        now = self.refresh()
        return score_pairs(recommender_of(now.model), pairs, steering, now.people)

    def refresh(self) -> Snapshot:
        """Take up a changed model file and any new items. The verbs do this themselves."""
        with self._loading:
            if (state := self._state_of_file()) != self._file_state:
                self._file_state = state
                self._load_again()
        return self._caught_up(self.store.item_version())

    def snapshot(self) -> Snapshot:
        """For a server, which calls `refresh` on another thread. It waits only if `is_behind`."""
        return self._caught_up(self.store.announced())

    @property
    def is_behind(self) -> bool:
        """Whether another process has published items that this one is yet to take up."""
        return self._served.additions.version < self.store.announced()

    def publish_items(self) -> None:
        """Take up the stored items, and then have every process on the store answer with them.

        In that order, since the others have been taking them up meanwhile and hardly wait.
        """
        version = self.store.item_version()
        self._caught_up(version)
        self.store.announce(version)

    def close(self) -> None:
        """Close the store."""
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _caught_up(self, version: int) -> Snapshot:
        if self._served.additions.version < version:
            with self._swapping:
                # Whoever went first has read all the items that were stored by then.
                additions, snapshot = self._served
                if additions.version < version:
                    self._served = self._with_items(snapshot.model, additions)
        return self._served.snapshot

    def _with_items(self, model: Model, additions: PostedItems) -> _Served:
        additions = additions.updated(self.store)
        model = with_items(model, additions.dataset())
        _warm_up(model)
        return _Served(
            additions, Snapshot(model, self.store, has_new_facts=len(additions.items) > 0)
        )

    def _load_again(self) -> None:
        assert self.model_file is not None
        try:
            model = read_model(self.model_file)
            served = self._with_items(model, PostedItems(ItemProperties(model.data)))
            with self._swapping:
                if served.additions.version < self._served.additions.version:
                    served = self._with_items(model, served.additions)
                self._served, self.loaded_at, self.model_error = served, time.time(), None
            log.info(f"Took up the new {self.model_file}.")
            self._leave_sample(model)
        except Exception as error:  # Whatever is wrong with the file, the old model still works.
            if str(error) != self.model_error:
                log.warning(f"Keeping the previous model. {error}")
            self.model_error = str(error)

    def _leave_sample(self, model: Model) -> None:
        """So that a later fit of the same data finds this store."""
        try:
            self.store.add_sample(sample_of(model.data, self.store))
        except StoreError as error:  # Reading still works, as on a full disk.
            log.warning(str(error))

    def _state_of_file(self) -> tuple[int, ...] | None:
        if self.model_file is not None:
            with suppress(OSError):
                status = self.model_file.stat()
                return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        return None


def _warm_up(model: Model) -> None:
    """Do now the set-up that the first calls would otherwise wait for."""
    scorer = model.scorer
    user = int(scorer.events.histories.lengths.argmax())
    model.recommendations(scorer.known_users(np.array([user])), k=1)
    own = scorer.events.one(user)
    last = slice(-_EVENTS_TO_WARM_UP_BY, None)
    model.recommendations(
        scorer.visitor(own.histories.values[last], own.ratings[last], own.timestamps[last])
    )


def _people(now: Snapshot, users: Id | Iterable[Id] | None) -> UserBatch | None:
    return None if users is None else now.people(several(users))


def _with_known_ids(event: Event, now: Snapshot) -> Event:
    """Spelt as the model has them. A placeholder is refused, or all guests would be one user."""
    data = now.model.data
    item = event.item
    if data.items.find_each([item])[0] < 0 and not now.store.has_item(item):
        twin = data.items.find_twins([item])[0]
        item = item if twin < 0 else data.items[twin]
    user = now.user_id(event.user)
    for role, id_, known in (("user", user, data.users), ("item", item, data.items)):
        if id_ not in _DOT_IDS and is_placeholder(id_, known):
            raise InputError(f"The {role} {id_!r} stands for none. Leave such events out.")
    if (user, item) == (event.user, event.item):
        return event
    return event.model_copy(update={"user": user, "item": item})
