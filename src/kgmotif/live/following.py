"""Keeps a snapshot up to date with a model's file and with its store."""

import logging
import os
import threading
import time
from contextlib import suppress
from pathlib import Path

import numpy as np

from kgmotif.errors import InputError
from kgmotif.files import PathLike
from kgmotif.live.lineage import find_store, own_store, sample_of
from kgmotif.live.snapshot import Snapshot
from kgmotif.live.store import Store, StoreError
from kgmotif.recommend.model import Model
from kgmotif.recommend.registry import read_model

_EVENTS_TO_WARM_UP_BY = 100

log = logging.getLogger(__name__)


class Follower:
    """Holds the snapshot in use, and replaces it when the model file or the store changes.

    Threads may share one. It has the arguments and the attributes of `Live`.
    """

    def __init__(self, model: Model | PathLike, store: PathLike | None) -> None:
        self.model_file = None if isinstance(model, Model) else Path(model).absolute()
        self.loaded_at = time.time()
        self.model_error: str | None = None
        if store is None and self.model_file is None:
            raise InputError("Name a store, or give the model's file to keep one beside it.")
        self._file_state = self._state_of_file()
        self.saved_at = self._time_of_file()
        self._loading = threading.Lock()
        self._rebuilding = threading.Lock()
        # Apart from that one, so that a request after a post does not wait for a rebuild.
        self._swapping = threading.Lock()
        model = model if isinstance(model, Model) else read_model(model)
        self.store = _open_store(model, self.model_file, store)
        self.latest = _warmed_up(Snapshot(model, self.store))
        self._leave_sample(model)

    def follow_file(self) -> None:
        """Take up the model file, if it has changed."""
        with self._loading:
            state = self._state_of_file()
            if state != self._file_state:
                self._file_state = state
                self._load_again()

    def caught_up(self, version: int) -> Snapshot:
        """The snapshot, with all the store's events, and its items up to this version at least."""
        if self.latest.posted_items.version < version:
            with self._rebuilding:
                # Whoever went first has read all the items that were stored by then.
                if self.latest.posted_items.version < version:
                    self._swap(_with_new_items(self.latest))
        latest = self.latest
        if not latest.lacks_events:
            return latest
        with self._swapping:
            self.latest = self.latest.with_new_events()
            return self.latest

    def _swap(self, snapshot: Snapshot) -> None:
        with self._swapping:
            self.latest = snapshot

    def _load_again(self) -> None:
        assert self.model_file is not None
        try:
            model = read_model(self.model_file)
            snapshot = _warmed_up(Snapshot(model, self.store))
            with self._rebuilding:
                # The old model may have taken up more items meanwhile.
                if snapshot.posted_items.version < self.latest.posted_items.version:
                    snapshot = _with_new_items(snapshot)
                self._swap(snapshot)
                self.loaded_at = time.time()
                self.saved_at = self._time_of_file()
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

    def _time_of_file(self) -> float:
        """When the file that was last seen was written. A model with no file counts as new."""
        if self._file_state is None:
            return self.loaded_at
        _inode, _size, written_ns, _changed_ns = self._file_state
        return written_ns / 1e9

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


def _with_new_items(snapshot: Snapshot) -> Snapshot:
    """Items that are only added leave little to set up."""
    grown = snapshot.with_new_items()
    scorer = grown.model.scorer
    is_set_up = scorer.grows_quickly and scorer.data.keeps_items_of(snapshot.model.data)
    return grown if is_set_up else _warmed_up(grown)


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
