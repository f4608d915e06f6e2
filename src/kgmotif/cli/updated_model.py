"""A model file with the updates in its store, so that a command answers as the server would."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kgmotif.cli.terminal import log
from kgmotif.live.lineage import find_store
from kgmotif.live.snapshot import Snapshot
from kgmotif.live.store import Store
from kgmotif.recommend.registry import read_model
from kgmotif.recommend.verbs import Verbs


@contextmanager
def updated_model(model_file: Path, store_file: Path | None, *, is_brief: bool) -> Iterator[Verbs]:
    """Open a model with a store, by default its own. Both may be read-only.

    A brief job maps the file. A long one reads it, since it may be written over meanwhile.
    """
    model = read_model(model_file, is_mapped=is_brief)
    store_file = store_file or find_store(model_file, model.data)
    if store_file is None:
        yield model
        return
    with Store(store_file, is_writer=False) as store:
        if store.is_empty():
            yield model
            return
        log.info(f"With the updates in {store.path}.")
        yield Snapshot(model, store)
