"""Keeps deleted users out of a cluster's tables. Only the client reads the store."""

import logging
from collections.abc import Callable

import polars as pl

from kgmotif.data.dataset import Dataset
from kgmotif.files import PathLike
from kgmotif.live.lineage import find_store
from kgmotif.live.store import Store

log = logging.getLogger(__name__)


def deleted_users(model_file: PathLike, data: Dataset, store_file: PathLike | None) -> list[str]:
    """Those of a model's users who were deleted in this store, or else in the model's own."""
    store_file = store_file or find_store(model_file, data)
    if store_file is None:
        return []
    with Store(store_file, is_writer=False) as store:
        held = data.stores.get(store.id)
        if store.users(after=held or 0) or (held is None and store.item_version()):
            log.warning(
                f"A cluster applies the deletions in {store_file}, but not its events and items. "
                "To count those, fit with --store first."
            )
        return store.deleted_among(data.users.text)


def without(users: list[str], make: Callable[[], pl.DataFrame]) -> pl.DataFrame:
    """The table that `make` gives, without the rows of these users."""
    return make().filter(~pl.col("user").is_in(users))
