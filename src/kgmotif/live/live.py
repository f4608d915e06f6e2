"""A model that follows its users and its catalogue without being fitted again."""

import logging
import os
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, Unpack

import numpy as np
import polars as pl

from kgmotif.data.ids import Id, id_text, several
from kgmotif.errors import InputError, UnknownIdError
from kgmotif.explain.results import Explanation
from kgmotif.features.profile import Profile
from kgmotif.files import PathLike
from kgmotif.io.events.placeholders import is_placeholder
from kgmotif.live.lineage import find_store, own_store, sample_of
from kgmotif.live.records import Event, Item, validated
from kgmotif.live.snapshot import Snapshot
from kgmotif.live.store import Store, StoreError
from kgmotif.models.rating.rater import RatingScorer
from kgmotif.models.user_batch import UserBatch
from kgmotif.recommend.model import Model, recommender_of
from kgmotif.recommend.registry import read_model
from kgmotif.recommend.scoring import score_pairs
from kgmotif.recommend.steering.options import SteeringOptions
from kgmotif.schemas import EventsReceiptDict, ItemsReceiptDict, PastEventDict, RecommendationDict
from kgmotif.sources import Source

# A table may write these for nothing, but the API is documented to take them as ids.
_DOT_IDS = (".", "..")
_EVENTS_TO_WARM_UP_BY = 100

log = logging.getLogger(__name__)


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
        model_error: Why the model file, as it is snapshot, is not the one in use; else None.

    Raises:
        InputError: If a fitted model comes without a store, the store's folder is missing or
            read-only, or it cannot be told which store in the folder is the model's.
        ModelFileError: If the model file is missing, damaged or of a newer version.
        KgmotifError: If the model is not fitted, or the store cannot be opened.
    """

    def __init__(self, model: Model | PathLike, store: PathLike | None = None) -> None:
        self.model_file = None if isinstance(model, Model) else Path(model).absolute()
        self.loaded_at = time.time()
        self.model_error: str | None = None
        if store is None and self.model_file is None:
            raise InputError("Name a store, or give the model's file to keep one beside it.")
        self._file_state = self._state_of_file()
        self._loading = threading.Lock()
        self._swapping = threading.Lock()
        model = model if isinstance(model, Model) else read_model(model)
        self.store = _open_store(model, self.model_file, store)
        self._snapshot = _warmed_up(Snapshot(model, self.store))
        self._leave_sample(model)

    def add_events(self, events: Any) -> EventsReceiptDict:
        """Store events, all or none.

        Args:
            events: One dictionary or several, or a Polars or pandas table. Each has `user` and
                `item`, and perhaps `rating`, `timestamp` and `id`. An event with the `id` and the
                content of an earlier one is a retry, and is not stored again.

        Returns:
            How many were `added`, how many were `retries`, and the `unknown_items`, whose events
            are kept but count only when the item has been added.

        Raises:
            InputError: If an event has a missing, unknown or unusable field, or an id such as
                "guest" that stands for none.
            KgmotifError: If the store cannot be written.
        """
        snapshot = self._snapshot
        events = [_with_known_ids(event, snapshot) for event in validated(Event, events)]
        if isinstance(snapshot.model.scorer, RatingScorer):
            ratings = np.array([event.rating for event in events], np.float64)
            snapshot.model.scorer.check_ratings(ratings)
        items = list(dict.fromkeys(event.item for event in events))
        indices = snapshot.model.data.items.find_each(items)
        unknown = [item for item, index in zip(items, indices, strict=True) if index < 0]
        # As in fitting, an event brings a node of the graph into the catalogue.
        nodes = sorted(filter(snapshot.posted_items.properties.is_like_an_item, unknown))
        if nodes:
            self.store.items.add([Item(item=node) for node in nodes])
            self.publish_items()
        added = self.store.add_events(events)
        # The store may have items that this process is yet to take up.
        unknown = [item for item in unknown if item not in self.store.items]
        return {"added": added, "retries": len(events) - added, "unknown_items": unknown}

    def add_items(self, items: Any) -> ItemsReceiptDict:
        """Store new items, or changes to items, all or none.

        Args:
            items: One dictionary or several, or a Polars or pandas table. Each has `item`, and
                perhaps `label` and `facts`, which maps properties to a value or a list of values.
                Properties that are left out stay as they are.

        Returns:
            How many `items` there were, and the `new_properties` and `new_nodes`, which only a
            later fit can give any weight.

        Raises:
            InputError: If an item has a missing or unknown field, or a value that cannot be read.
            KgmotifError: If the store cannot be written.
        """
        items = validated(Item, items)
        receipt = self._snapshot.posted_items.check(items)
        self.store.items.add(items)
        return receipt

    def delete_user(self, user: Id) -> None:
        """Erase a user's posted events, and leave their others out of every answer and fit.

        Args:
            user: The user's id.

        Raises:
            UnknownIdError: If the user is unknown. They are still left out if a later fit has them.
            KgmotifError: If the store cannot be written, or a long read keeps their rows in its
                log. Then delete them again.
        """
        snapshot = self.refresh()
        user = snapshot.user_id(id_text(user).strip())
        is_fitted = snapshot.model.data.users.find_each([user])[0] >= 0
        if not self.store.delete_user(user, is_fitted=bool(is_fitted)):
            raise UnknownIdError(
                f"Unknown user {user!r}, so nothing was erased. Check the id. If the data files "
                "of a later fit have it, its rows will be left out."
            )

    def history(self, user: Id) -> list[PastEventDict]:
        """A user's fitted and posted events.

        Args:
            user: The user's id.

        Returns:
            The events, oldest first. Each has `user` and `item`, and any `rating`, `timestamp`
            and `id` that it came with. A posted event always has a timestamp.

        Raises:
            UnknownIdError: If the user is unknown or deleted.
            KgmotifError: If the store cannot be read.
        """
        return self.refresh().history(user)

    def recommend(self, user: Id | Iterable[Id] | None = None, **options: Any) -> pl.DataFrame:
        """The best items that some users have not seen, with all updates so far.

        Args:
            user: One id or several.
            **options: `history`, `k`, `candidates`, `reasons` and steering: see `Model.recommend`.

        Returns:
            A table of `user`, `item`, `rank`, `score`, `label` and `reasons`.

        Raises:
            UnknownIdError: If a user, an item or a property does not exist, or a user is deleted.
            InputError: If a table or an option cannot be used.
            KgmotifError: If the store cannot be read.
        """
        snapshot = self.refresh()
        return snapshot.model.recommend(_people(snapshot, user), **options)

    def recommendations(
        self, user: Id | Iterable[Id] | None = None, **options: Any
    ) -> list[RecommendationDict]:
        """The rows of `recommend` as plain values. For one user, this is quicker than a table.

        Args:
            user: One id or several.
            **options: `history`, `k`, `candidates`, `reasons` and steering: see `Model.recommend`.

        Returns:
            A dictionary for each recommendation, ready for JSON.

        Raises:
            UnknownIdError: If a user, an item or a property does not exist, or a user is deleted.
            InputError: If a table or an option cannot be used.
            KgmotifError: If the store cannot be read.
        """
        snapshot = self.refresh()
        return snapshot.model.recommendations(_people(snapshot, user), **options)

    def explain(
        self, user: Id | None = None, item: Id | None = None, **options: Any
    ) -> Explanation:
        """Why an item scores as it does, and what keeps it off the list.

        Args:
            user: The user's id.
            item: The item's id.
            **options: `history`, `k` and steering: see `Model.explain`.

        Returns:
            The score, the rank, and reasons that add up to the score.

        Raises:
            UnknownIdError: If the user, the item or a property is unknown, or the user is deleted.
            InputError: If the history or an option cannot be used.
            KgmotifError: If the store cannot be read.
        """
        snapshot = self.refresh()
        return snapshot.model.explain(
            None if user is None else snapshot.person(user), item, **options
        )

    def profile(self, user: Id | None = None, **options: Any) -> Profile:
        """The patterns that the model finds in someone's fitted and posted items.

        Args:
            user: The user's id.
            **options: `history` and steering: see `Model.profile`.

        Returns:
            The patterns, strongest first, with their weights if the model has any.

        Raises:
            UnknownIdError: If the user or an item does not exist, or the user is deleted.
            InputError: If the model has no profiles, or the history or an option cannot be used.
            KgmotifError: If the store cannot be read.
        """
        snapshot = self.refresh()
        return snapshot.model.profile(None if user is None else snapshot.person(user), **options)

    def similar(self, item: Id, **options: Any) -> pl.DataFrame:
        """The items most like one, posted items included.

        Args:
            item: The item's id.
            **options: `k`, `require` and `exclude`: see `Model.similar`.

        Returns:
            A table of `item`, `rank`, `score`, `label`, `text` and `facts`.

        Raises:
            UnknownIdError: If the item or a property does not exist.
            InputError: If an option cannot be used.
            KgmotifError: If the store cannot be read.
        """
        return self.refresh().model.similar(item, **options)

    def score(self, pairs: Source, **steering: Unpack[SteeringOptions]) -> pl.DataFrame:
        """The scores of some pairs of a user and an item, with all updates so far.

        Args:
            pairs: A list of pairs, or a table or file with the columns `user` and `item`.
            **steering: Muting and boosting: see `Model`.

        Returns:
            The table of `Model.score`.

        Raises:
            UnknownIdError: If a user or an item does not exist, or a user is deleted.
            InputError: If the table or an option cannot be used.
            KgmotifError: If the store cannot be read.
        """
        snapshot = self.refresh()
        return score_pairs(recommender_of(snapshot.model), pairs, steering, snapshot.people)

    def refresh(self) -> Snapshot:
        """Take up a changed model file and any new items. The verbs do this themselves.

        Returns:
            The model as it now stands, with its users.
        """
        with self._loading:
            state = self._state_of_file()
            if state != self._file_state:
                self._file_state = state
                self._load_again()
        return self._caught_up(self.store.items.version())

    def snapshot(self) -> Snapshot:
        """The model in use, for a server that calls `refresh` on another thread.

        Returns:
            The model, with all published items. It waits only if `is_behind`.
        """
        return self._caught_up(self.store.items.announced())

    @property
    def is_behind(self) -> bool:
        """Whether another process has published items that this one is yet to take up."""
        return self._snapshot.posted_items.version < self.store.items.announced()

    def publish_items(self) -> None:
        """Take up the stored items, and then have every process on the store answer with them.

        In that order, since the others have been taking them up meanwhile and hardly wait.
        """
        version = self.store.items.version()
        self._caught_up(version)
        self.store.items.announce(version)

    def close(self) -> None:
        """Close the store."""
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _caught_up(self, version: int) -> Snapshot:
        """The snapshot, with the store's items up to this version at least."""
        if self._snapshot.posted_items.version < version:
            with self._swapping:
                # Whoever went first has read all the items that were stored by then.
                if self._snapshot.posted_items.version < version:
                    self._snapshot = _warmed_up(self._snapshot.with_new_items())
        return self._snapshot

    def _load_again(self) -> None:
        assert self.model_file is not None
        try:
            model = read_model(self.model_file)
            snapshot = _warmed_up(Snapshot(model, self.store))
            with self._swapping:
                # The old model may have taken up more items meanwhile.
                if snapshot.posted_items.version < self._snapshot.posted_items.version:
                    snapshot = _warmed_up(snapshot.with_new_items())
                self._snapshot = snapshot
                self.loaded_at = time.time()
                self.model_error = None
            log.info(f"Took up the new {self.model_file}.")
            self._leave_sample(model)
        except Exception as error:  # Whatever is wrong with the file, the old model still works.
            if str(error) != self.model_error:
                log.warning(f"Keeping the previous model. {error}")
            self.model_error = str(error)

    def _leave_sample(self, model: Model) -> None:
        """Store a sample of the model's events, by which a later fit finds this store."""
        try:
            self.store.samples.add(sample_of(model.data, self.store.hasher))
        except StoreError as error:  # Reading still works, as on a full disk.
            log.warning(str(error))

    def _state_of_file(self) -> tuple[int, ...] | None:
        if self.model_file is not None:
            with suppress(OSError):
                status = self.model_file.stat()
                return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        return None


def _open_store(model: Model, model_file: Path | None, store_file: PathLike | None) -> Store:
    """The store that is named, or else that of the model file."""
    data = model.data
    if store_file is None:
        assert model_file is not None
        store_file = find_store(model_file, data) or own_store(model_file)
    path = Path(store_file)
    if not os.access(path.parent, os.W_OK):
        raise InputError(
            f"Cannot keep updates in {path}: its folder is missing or read-only. "
            "Name another place with --store."
        )
    store = Store(path)
    if data.stores and store.id not in data.stores:
        log.warning(
            f"The model was fitted with another store than {path}. Later events and "
            "deletions in that one do not count here; to keep them, name it with --store."
        )
    return store


def _warmed_up(snapshot: Snapshot) -> Snapshot:
    """The snapshot, after the set-up that its first calls would otherwise wait for."""
    model = snapshot.model
    scorer = model.scorer
    user = int(scorer.events.histories.lengths.argmax())
    model.recommendations(scorer.known_users(np.array([user])), k=1)
    own = scorer.events.one(user)
    last = slice(-_EVENTS_TO_WARM_UP_BY, None)
    visitor = scorer.visitor(own.histories.values[last], own.ratings[last], own.timestamps[last])
    model.recommendations(visitor)
    return snapshot


def _people(snapshot: Snapshot, users: Id | Iterable[Id] | None) -> UserBatch | None:
    return None if users is None else snapshot.people(several(users))


def _with_known_ids(event: Event, snapshot: Snapshot) -> Event:
    """The event with its ids spelt as the model has them.

    A placeholder is refused, or all guests would be one user.
    """
    data = snapshot.model.data
    item = event.item
    if data.items.find_each([item])[0] < 0 and item not in snapshot.store.items:
        twin = data.items.find_twins([item])[0]
        item = item if twin < 0 else data.items[twin]
    user = snapshot.user_id(event.user)
    for role, id_, known in (("user", user, data.users), ("item", item, data.items)):
        if id_ not in _DOT_IDS and is_placeholder(id_, known):
            raise InputError(f"The {role} {id_!r} stands for none. Leave such events out.")
    if (user, item) == (event.user, event.item):
        return event
    return event.model_copy(update={"user": user, "item": item})
