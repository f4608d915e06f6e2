"""Applies a store's retired items where its other updates are left out, as in `load`."""

from kgmotif.data.dataset import Dataset
from kgmotif.data.retiring import with_retirements
from kgmotif.files import PathLike
from kgmotif.live.store import Store


def with_retirements_in(store_file: PathLike, data: Dataset) -> Dataset:
    """The dataset with the items retired, or brought back, that the store has so."""
    with Store(store_file, is_writer=False) as store:
        return with_retirements(data, store.items.retirements())
