"""A model file with the updates in its store, so that a command answers as the server would."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from kgmotif.cli.terminal import log
from kgmotif.live.lineage import find_store
from kgmotif.live.snapshot import Snapshot
from kgmotif.live.store import Store
from kgmotif.models.user_batch import UserBatch
from kgmotif.recommend.directory import Users
from kgmotif.recommend.model import Model
from kgmotif.recommend.registry import read_model


@dataclass(frozen=True)
class UpdatedModel:
    """A model, and what its verbs take in place of users. Without a store, that is their ids."""

    model: Model
    snapshot: Snapshot | None = None

    def users(self) -> pl.Series:
        """The ids of all known users."""
        return self.snapshot.users() if self.snapshot else self.model.users

    def person(self, user: str) -> str | UserBatch:
        """What the model's verbs take for one user."""
        return self.snapshot.person(user) if self.snapshot else user

    def people(self, users: Iterable[str]) -> Users:
        """What the model's verbs take for several users."""
        return self.snapshot.people(users) if self.snapshot else users

    def chosen(self, users: list[str] | None, all_users: bool) -> Users | None:
        """The people of --user or --all, or None if neither is given."""
        if all_users:
            return self.people(self.users())
        return self.people(users) if users else None


@contextmanager
def updated_model(model_file: Path, store_file: Path | None) -> Iterator[UpdatedModel]:
    """Open a model with a store, by default its own. Both may be read-only."""
    model = read_model(model_file)
    store_file = store_file or find_store(model_file, model.data)
    if store_file is None:
        yield UpdatedModel(model)
        return
    with Store(store_file, is_writer=False) as store:
        if store.is_empty():
            yield UpdatedModel(model)
            return
        log.info(f"With the updates in {store.path}.")
        snapshot = Snapshot(model, store)
        yield UpdatedModel(snapshot.model, snapshot)
