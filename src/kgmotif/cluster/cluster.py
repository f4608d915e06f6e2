"""The jobs that a cluster runs."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack, cast

import numpy as np
import polars as pl

from kgmotif.cluster import fitting
from kgmotif.cluster.deletions import data_to_fit, deleted_users, retired_items, without
from kgmotif.cluster.mapped import MappedModel, SealedFile
from kgmotif.cluster.output import write_parts
from kgmotif.cluster.partitioned import PartitionedDataset, partition_dataset
from kgmotif.cluster.shuffle import shuffled
from kgmotif.cluster.tasks import connect, folder_at, key_of
from kgmotif.data.dataset import Dataset
from kgmotif.data.ids import Id
from kgmotif.errors import InputError, require_at_least
from kgmotif.features.mine import mine_profiles
from kgmotif.files import PathLike, check_writable
from kgmotif.io.request_tables import read_item_ids
from kgmotif.recommend.directory import FittedUsers
from kgmotif.recommend.lists import ranked_lists
from kgmotif.recommend.model import Model, recommender_of
from kgmotif.recommend.options import ListOptions, ScoreOptions, check_k, checked
from kgmotif.recommend.profiles import profiles_of
from kgmotif.recommend.requests import ItemFinder, Request, cart_ids
from kgmotif.recommend.unknown_ids import UnknownIds
from kgmotif.sources import Source, TableSource

if TYPE_CHECKING:
    from distributed import Client

# A recommendation with its reasons is about as large as this many events.
_COST_OF_RECOMMENDATION = 20
_COST_OF_PROFILE = 50


class Cluster:
    """Runs jobs on a Dask cluster, with the results of one machine. A rerun goes on where it was.

    All paths must be the same on all machines. Tables are written as folders of Parquet parts.

    Args:
        scheduler: An address such as "tcp://host:8786", or a `distributed.Client`.
        work: A folder for the shuffled events and other files that a rerun can use.
        part_size: About how many events a worker takes at a time.

    Raises:
        InputError: If the extra `cluster` is missing, the address is empty, or `part_size` is
            below 1.
        ClusterError: If the scheduler cannot be reached.
    """

    def __init__(
        self, scheduler: "str | Client", work: PathLike, *, part_size: int = 1_000_000
    ) -> None:
        require_at_least(1, part_size=part_size)
        self._work = Path(work)
        self._part_size = part_size
        self._owns_client = isinstance(scheduler, str)
        self._client = connect(scheduler) if isinstance(scheduler, str) else scheduler

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Disconnect, unless the client was given."""
        if self._owns_client:
            self._client.close()

    def read(self, *, interactions: Source, **options: Any) -> PartitionedDataset:
        """Like `Dataset.read`, but the workers sort the events into partitions by user.

        Args:
            interactions: The events, in Parquet or CSV files or in a Delta table.
            **options: The other keywords of `Dataset.read`, such as `graph`.

        Returns:
            The data for `mine_profiles` and `fit`. Its events stay in the work folder.

        Raises:
            InputError: If a source cannot be used, or there are no events.
            ClusterError: If workers die, or lack the folders or this version of kgmotif.
        """
        source = (
            interactions if isinstance(interactions, TableSource) else TableSource(interactions)
        )
        partitions = shuffled(self._client, source, folder_at(self._work), self._part_size)
        data = PartitionedDataset.of(partitions, **options)
        return replace(data, outline=data.outline.with_event_types(source.event_types))

    def mine_profiles(
        self, data: PartitionedDataset, output: PathLike, **mining: Any
    ) -> list[Path]:
        """Write the table of `mine_profiles(data, **mining)`, for all users.

        Args:
            data: What `read` gave.
            output: A folder for the parts. It may hold only those of an earlier run of this job.
            **mining: The keywords of `kgmotif.mine_profiles`, but for `users`.

        Returns:
            The paths of the parts.

        Raises:
            InputError: If the data, the folder or an option cannot be used.
            LimitError: If a user has more patterns than `max_patterns`.
            ClusterError: If workers die, or lack the folders or this version of kgmotif.
        """
        if "users" in mining:
            raise InputError("A cluster mines all users. Mine a few on one machine.")
        outline = _partitioned(data).saved_outline
        parts = [partial(_mined, path, outline, mining) for path in data.partitions]
        key = key_of(data.key, mining)
        return write_parts(self._client, parts, Path(output), key, "Mining profiles")

    def fit(self, model: Model, data: PartitionedDataset, output: PathLike) -> None:
        """Write the file that `model.fit(data).save(output)` would.

        The client trains, from the events on disk. Users who were deleted in the store
        that `output` will be served with are left out.

        Args:
            model: A `Taste` with the settings to use. It is not changed.
            data: What `read` gave.
            output: The model file to write.

        Raises:
            InputError: If the model is no `Taste`, or a setting, the data or `output` is unusable.
            ClusterError: If workers die, or lack the folders or this version of kgmotif.
        """
        taste = fitting.checked_for_cluster(model)
        work = folder_at(self._work)
        check_writable(output)
        data = data_to_fit(_partitioned(data), output, work)
        fitting.fit(taste, data, output, work)

    def recommend(
        self,
        model_file: PathLike,
        output: PathLike,
        *,
        k: int = 10,
        candidates: Iterable[Id] | Source | None = None,
        reasons: bool = True,
        store: PathLike | None = None,
        **options: Unpack[ListOptions],
    ) -> list[Path]:
        """Write the table of `model.recommend(model.users)`.

        Args:
            model_file: A file that `fit` or `Model.save` wrote.
            output: A folder for the parts. It may hold only those of an earlier run of this job.
            k: How many items for each user.
            candidates: The items to choose among, as for `Model.recommend`.
            reasons: Whether to give reasons. Leaving them out is faster.
            store: The store whose deleted users to leave out. By default the model's own.
            **options: The keywords of `Verbs`, but for `history`.

        Returns:
            The paths of the parts.

        Raises:
            ModelFileError: If the model file is missing or damaged.
            UnknownIdError: If an item or a property does not exist.
            InputError: If the folder or an option cannot be used.
            ClusterError: If workers die, or lack the folders or this version of kgmotif.
        """
        check_k(k)
        cart = options.get("cart")
        job = {
            **_repeatable(checked(options)),
            "k": k,
            "cart": None if cart is None else cart_ids(cart),
            "candidates": None if candidates is None else read_item_ids(candidates),
            "reasons": reasons,
        }
        cost = k * (_COST_OF_RECOMMENDATION if reasons else 1)
        return self._for_users(_recommended, model_file, store, output, job, cost, "Recommending")

    def profiles(
        self,
        model_file: PathLike,
        output: PathLike,
        *,
        store: PathLike | None = None,
        **options: Unpack[ScoreOptions],
    ) -> list[Path]:
        """Write the table of `model.profiles(model.users)`.

        Args:
            model_file: A file that `fit` or `Model.save` wrote.
            output: A folder for the parts. It may hold only those of an earlier run of this job.
            store: The store whose deleted users to leave out. By default the model's own.
            **options: `horizon`, muting and boosting: see `Verbs`.

        Returns:
            The paths of the parts.

        Raises:
            ModelFileError: If the model file is missing or damaged.
            UnknownIdError: If a property does not exist.
            InputError: If the model has no profiles, or the folder or an option cannot be used.
            ClusterError: If workers die, or lack the folders or this version of kgmotif.
        """
        cost = _COST_OF_PROFILE
        job = _repeatable(checked(options, ScoreOptions))
        return self._for_users(_profiled, model_file, store, output, job, cost, "Mining profiles")

    def _for_users(
        self,
        make: Callable[[MappedModel, slice, dict[str, Any]], pl.DataFrame],
        model_file: PathLike,
        store: PathLike | None,
        output: PathLike,
        options: dict[str, Any],
        cost_of_user: int,
        description: str,
    ) -> list[Path]:
        """Write a table in parts, each of which `make` gives for a range of users."""
        mapped = MappedModel.of(Path(model_file), folder_at(self._work), self._part_size)
        data = mapped.opened().data
        options = _with_known_items(options, data)
        ranges = mapped.ranges(self._part_size, cost_of_user)
        deleted = deleted_users(model_file, data, store)
        mapped = mapped._replace(retired=tuple(retired_items(model_file, data, store)))
        tables = [partial(make, mapped, users, options) for users in ranges]
        parts = [partial(without, deleted, partial(mapped.file.made, table)) for table in tables]
        key = key_of(
            description, mapped.file.seal, options, self._part_size, deleted, mapped.retired
        )
        return write_parts(self._client, parts, Path(output), key, description)


def _partitioned(data: Any) -> PartitionedDataset:
    if not isinstance(data, PartitionedDataset):
        raise InputError(f"A cluster takes the data of Cluster.read, not a {type(data).__name__}.")
    return data


def _mined(partition: Path, outline: SealedFile, mining: dict[str, Any]) -> pl.DataFrame:
    return mine_profiles(partition_dataset(partition, outline), **mining).to_frame()


def _recommended(mapped: MappedModel, users: slice, options: dict[str, Any]) -> pl.DataFrame:
    request = _request(mapped, users, options)
    batches = ranked_lists(request, options["k"], with_reasons=options["reasons"])
    return pl.concat(lists.to_frame() for lists in batches)


def _profiled(mapped: MappedModel, users: slice, options: dict[str, Any]) -> pl.DataFrame:
    return profiles_of(_request(mapped, users, options)).to_frame()


def _request(mapped: MappedModel, users: slice, options: dict[str, Any]) -> Request:
    """The request for a range of users, who need not hold every pattern that the job steers."""
    recommender = recommender_of(mapped.opened())
    batch = recommender.scorer.known_users(np.arange(users.start, users.stop))
    return Request.for_lists(
        recommender,
        FittedUsers(recommender),
        cast(ListOptions, options),
        batch,
        options.get("candidates"),
        must_hold_patterns=False,
    )


def _repeatable(options: ListOptions) -> dict[str, Any]:
    """The options with lists for iterators, which only the first part could read."""
    if "history" in options:
        raise InputError("A cluster answers for all users. Ask about a history on one machine.")
    return {
        name: list(value) if isinstance(value, Iterator) else value
        for name, value in options.items()
    }


def _with_known_items(options: dict[str, Any], data: Dataset) -> dict[str, Any]:
    """The options with lists of known ids, so that the client reports the others, and just once."""
    options = dict(options)
    finder = ItemFinder(data, UnknownIds.of(options.pop("unknown", None)))
    for name in ("cart", "candidates"):
        if options.get(name) is not None:
            indices, _ = finder.find(options[name], f"the {name}")
            options[name] = list(finder.data.items.each(indices))
    return options
