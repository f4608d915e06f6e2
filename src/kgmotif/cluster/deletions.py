"""Keeps deleted users out of a cluster's tables and fits. Only the client reads the store."""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl

from kgmotif.cluster.partitioned import PartitionedDataset
from kgmotif.cluster.tasks import folder_at, key_of, write_once
from kgmotif.data.dataset import Dataset
from kgmotif.data.ids import Ids
from kgmotif.data.spellings import respelt
from kgmotif.errors import InputError
from kgmotif.files import PathLike, replacing
from kgmotif.live.lineage import find_store, find_store_or_warn, may_have_store
from kgmotif.live.merging import facts_without
from kgmotif.live.retirements import with_retirements_in
from kgmotif.live.store import Store, deleted_in
from kgmotif.text import count_of

log = logging.getLogger(__name__)


def deleted_users(model_file: PathLike, data: Dataset, store_file: PathLike | None) -> list[str]:
    """The users of a model who were deleted in this store, or else in the model's own."""
    store_file = store_file or find_store(model_file, data)
    if store_file is None:
        return []
    with Store(store_file, is_writer=False) as store:
        last_fitted_number = data.stores.get(store.id)
        has_new_events = bool(store.users(after=last_fitted_number or 0))
        has_new_items = last_fitted_number is None and store.items.version() > 0
        if has_new_events or has_new_items:
            log.warning(
                f"A cluster applies the deletions and retirements in {store_file}, but not its "
                "events and items. To count those, fit with --store first."
            )
        return store.deleted_among(data.users.text)


def retired_items(model_file: PathLike, data: Dataset, store_file: PathLike | None) -> list[str]:
    """The items of a model that are retired: in its file, and in this store or else its own."""
    store_file = store_file or find_store(model_file, data)
    return sorted((with_retirements_in(store_file, data) if store_file else data).retired)


def without(users: list[str], make: Callable[[], pl.DataFrame]) -> pl.DataFrame:
    """The table that `make` gives, without the rows of these users."""
    return make().filter(~pl.col("user").is_in(users))


def data_to_fit(data: PartitionedDataset, model_file: PathLike, work: Path) -> PartitionedDataset:
    """The data without the users deleted in the store that the new model will be served with."""
    if not may_have_store(model_file):
        return data
    store_file = find_store_or_warn(model_file, data.gathered(work))
    if store_file is None:
        return data
    deleted = deleted_in(store_file, data.outline.users.text)
    if not deleted:
        return data
    kept = _without_users(data, pl.Series(deleted), work / f"kept-{key_of(data.key, deleted)}")
    if not kept.partitions:
        raise InputError(f"No events are left: {store_file} deletes every user.")
    log.info(f"Left out {count_of(len(deleted), 'user')}, deleted in {store_file}.")
    return kept


def _without_users(data: PartitionedDataset, gone: pl.Series, folder: Path) -> PartitionedDataset:
    """A copy without some users, made a partition at a time so that it need not fit in memory."""
    folder = folder_at(folder)
    outline = data.outline
    partitions = []
    for path in data.partitions:
        row_users = pl.read_parquet(path, columns=["user"], glob=False)["user"]
        is_row_kept = ~respelt(row_users, outline.users.text).is_in(gone.implode())
        if is_row_kept.any():
            copy = write_once(folder / path.name, partial(_copy_rows, path, is_row_kept))
            partitions.append(copy)
    is_kept = ~outline.users.text.is_in(gone.implode())
    users = Ids(outline.users.text.filter(is_kept))
    facts = outline.user_facts and facts_without(outline.user_facts, gone).with_users(users)
    outline = replace(
        outline, interactions=outline.interactions.with_users(users), user_facts=facts
    )
    kept = is_kept.to_numpy()
    return PartitionedDataset(partitions, outline, data.lengths[kept], data.log_lengths[kept])


def _copy_rows(partition: Path, is_kept: pl.Series, copy: Path) -> None:
    metadata = {"rating_meaning": pl.read_parquet_metadata(partition)["rating_meaning"]}
    rows = pl.read_parquet(partition, glob=False).filter(is_kept)
    with replacing(copy) as file:
        rows.write_parquet(file, metadata=metadata)
