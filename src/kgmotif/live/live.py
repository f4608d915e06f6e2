"""A model that follows its users and its catalogue without being fitted again."""

from collections.abc import Iterable
from typing import Any, Self, Unpack

import polars as pl

from kgmotif.data.ids import Id, id_text, several
from kgmotif.errors import UnknownIdError
from kgmotif.explain.results import Explanation
from kgmotif.features.profile import Profile
from kgmotif.files import PathLike
from kgmotif.live.following import Follower
from kgmotif.live.posting import checked_events, unknown_items
from kgmotif.live.records import Item, validated
from kgmotif.live.snapshot import Snapshot
from kgmotif.models.user_batch import UserBatch
from kgmotif.recommend.model import Model, recommender_of
from kgmotif.recommend.scoring import score_pairs
from kgmotif.recommend.steering.options import SteeringOptions
from kgmotif.schemas import EventsReceiptDict, ItemsReceiptDict, PastEventDict, RecommendationDict
from kgmotif.sources import Source


class Live:
    """A model's verbs, over the events, items and deletions in a store.

    Threads may share one, and processes may share its store. An update is on disk when its method
    returns, and counts from the next call on. So does a new model file.

    Args:
        model: A model file, or a fitted model.
        store: A SQLite file, made if it is missing. By default the model file's name + `.sqlite`,
            or the store in its folder that an earlier fit of the same data has.

    Raises:
        InputError: If a fitted model comes without a store, the store's folder is missing or
            read-only, or it cannot be told which store in the folder is the model's.
        ModelFileError: If the model file is missing, damaged or of a newer version.
        KgmotifError: If the model is not fitted, or the store cannot be opened.
    """

    def __init__(self, model: Model | PathLike, store: PathLike | None = None) -> None:
        self._follower = Follower(model, store)
        self.model_file = self._follower.model_file
        self.store = self._follower.store

    @property
    def loaded_at(self) -> float:
        """When the model in use was taken up, in seconds since 1970."""
        return self._follower.loaded_at

    @property
    def model_error(self) -> str | None:
        """Why the model file, as it is now, is not the one in use; else None."""
        return self._follower.model_error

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
        snapshot = self._follower.latest
        events = checked_events(events, snapshot)
        unknown = unknown_items(events, snapshot)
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
        receipt = self._follower.latest.posted_items.check(items)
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
        self._follower.follow_file()
        return self._follower.caught_up(self.store.items.version())

    def snapshot(self) -> Snapshot:
        """The model in use, for a server that calls `refresh` on another thread.

        Returns:
            The model, with all published items. It waits only if `is_behind`.
        """
        return self._follower.caught_up(self.store.items.announced())

    @property
    def is_behind(self) -> bool:
        """Whether another process has published items that this one is yet to take up."""
        return self._follower.latest.posted_items.version < self.store.items.announced()

    def publish_items(self) -> None:
        """Take up the stored items, and then have every process on the store answer with them.

        In that order, since the others have been taking them up meanwhile and hardly wait.
        """
        version = self.store.items.version()
        self._follower.caught_up(version)
        self.store.items.announce(version)

    def close(self) -> None:
        """Close the store."""
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _people(snapshot: Snapshot, users: Id | Iterable[Id] | None) -> UserBatch | None:
    return None if users is None else snapshot.people(several(users))
