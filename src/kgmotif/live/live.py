"""A model that follows its users without being fitted again."""

from pathlib import Path
from typing import Self

from kgmotif.errors import InputError
from kgmotif.files import PathLike
from kgmotif.live.snapshot import Snapshot
from kgmotif.live.store import Store
from kgmotif.models.base import Model
from kgmotif.models.registry import load


class Live:
    def __init__(self, model: Model | PathLike, store: PathLike | None = None) -> None:
        if isinstance(model, Model):
            if store is None:
                raise InputError("Name a store, or give the model's file to keep one beside it.")
        else:
            model, store = load(model), store or Path(f"{model}.sqlite")
        self.store = Store(store)
        model.warm()
        self._snapshot = Snapshot(model, self.store, 0)

    def snapshot(self) -> Snapshot:
        return self._snapshot

    def close(self) -> None:
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
