"""A model that follows its users and its catalogue without being fitted again."""

from typing import Any, Self

from kgmotif.data.ids import Id, id_text
from kgmotif.errors import UnknownIdError
from kgmotif.files import PathLike
from kgmotif.live.following import Follower
from kgmotif.live.posting import checked_events, unknown_items
from kgmotif.live.records import Event, Item, validated
from kgmotif.live.snapshot import Snapshot
from kgmotif.recommend.directory import UserDirectory
from kgmotif.recommend.model import Model
from kgmotif.recommend.recommender import Recommender
from kgmotif.recommend.verbs import Verbs
from kgmotif.schemas import EventsReceiptDict, ItemsReceiptDict, PastEventDict


class Live(Verbs):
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
    def model_dates(self) -> tuple[float, float]:
        """When the model in use was saved, and when its events end: minus infinity if undated."""
        return self._follower.saved_at, self._follower.latest.model.scorer.catalogue.stats.now

    @property
    def model_error(self) -> str | None:
        """Why the model file, as it is now, is not the one in use; else None."""
        return self._follower.model_error

    def add_events(self, events: Any) -> EventsReceiptDict:
        """Store events, all or none.

        Args:
            events: One dictionary or several, or a Polars or pandas table. Each has `user` and
                `item`, and perhaps `event` (its type), `order`, `quantity`, `rating`, `timestamp`
                and `id`. An event with the `id` and the content of an earlier one is a retry, and
                is not stored again.

        Returns:
            How many were `added`, how many were `retries`, and the `unknown_items`, whose events
            are kept but count only when the item has been added. If some were no events, as an
            impression is none, `skipped` counts those.

        Raises:
            InputError: If an event has a missing, unknown or unusable field, an unknown type, or
                an id such as "guest" that stands for none.
            KgmotifError: If the store cannot be written.
        """
        receipt, _ = self.store_events(events)
        return receipt

    def store_events(self, events: Any) -> tuple[EventsReceiptDict, list[Event]]:
        """`add_events`, for a server that counts what is posted.

        Args:
            events: As for `add_events`.

        Returns:
            Its receipt, and the events that were added.
        """
        snapshot = self._follower.latest
        given = checked_events(events, snapshot)
        events = [event for event in given if event.type is not None]
        unknown = unknown_items(events, snapshot)
        # As in fitting, an event brings a node of the graph into the catalogue.
        nodes = sorted(filter(snapshot.posted_items.properties.is_like_an_item, unknown))
        if nodes:
            self.store.items.add([Item(item=node) for node in nodes])
            self.publish_items()
        added = self.store.add_events(events)
        # The store may have items that this process is yet to take up.
        unknown = [item for item in unknown if item not in self.store.items]
        receipt = EventsReceiptDict(
            added=len(added), retries=len(events) - len(added), unknown_items=unknown
        )
        if len(events) < len(given):
            receipt["skipped"] = len(given) - len(events)
        return receipt, added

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

    def retire_item(self, item: Id) -> None:
        """Take an item off every list, until it is added again. It still counts in histories.

        Args:
            item: The item's id. Retiring one again succeeds.

        Raises:
            UnknownIdError: If the item is unknown.
            KgmotifError: If the store cannot be written.
        """
        known = id_text(item).strip()
        # A stored item needs no look at the model, which would first take up every change.
        if known not in self.store.items:
            items = self._follower.latest.model.data.items
            known = items[items.require("item", [known])[0]]
        self.store.items.retire(known)

    def delete_user(self, user: Id) -> None:
        """Erase a user's posted events, and leave their others out of every answer and fit.

        Args:
            user: The user's id.

        Raises:
            UnknownIdError: If the user is unknown. They are still left out if a later fit has them.
            KgmotifError: If the store cannot be written, or a long read keeps their rows in its
                log. Then delete them again.
        """
        # Only the fit's users matter here, so the trend is left for the next answer to bring up.
        self._follower.follow_file()
        snapshot = self._follower.latest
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
            The events, oldest first, with returns and what they undo. Each has `user` and `item`,
            and any `event`, `order`, `quantity`, `rating`, `timestamp` and `id` that it came with.
            A posted event always has a timestamp.

        Raises:
            UnknownIdError: If the user is unknown or deleted.
            KgmotifError: If the store cannot be read.
        """
        return self.refresh().history(user)

    def refresh(self) -> Snapshot:
        """Take up a changed model file and the store's updates. The verbs do this themselves.

        Returns:
            The model as it now stands, with its users.
        """
        self._follower.follow_file()
        return self._follower.caught_up(self.store.items.version())

    def snapshot(self) -> Snapshot:
        """The model in use, for a server that calls `refresh` on another thread.

        Returns:
            The model, with all events and published items. It waits only if `is_behind`.
        """
        return self._follower.caught_up(self.store.items.announced())

    @property
    def is_behind(self) -> bool:
        """Whether the store has events or published items that this process is yet to take up."""
        latest = self._follower.latest
        return latest.lacks_events or latest.posted_items.version < self.store.items.announced()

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

    def _sources(self) -> tuple[Recommender, UserDirectory]:
        return self.refresh()._sources()
