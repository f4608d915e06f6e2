"""The jobs that a cluster runs."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack

import numpy as np
import polars as pl

from kgmotif.cluster import fitting
from kgmotif.cluster.deletions import data_to_fit, deleted_users, without
from kgmotif.cluster.mapped import MappedModel, SealedFile
from kgmotif.cluster.output import write_parts
from kgmotif.cluster.partitioned import PartitionedDataset, partition_dataset
from kgmotif.cluster.shuffle import shuffled
from kgmotif.cluster.tasks import connect, folder_at, key_of
from kgmotif.data.ids import Id, id_text
from kgmotif.errors import InputError, require_at_least
from kgmotif.features.mine import mine_profiles
from kgmotif.files import PathLike, check_writable
from kgmotif.io.request_tables import read_item_ids
from kgmotif.recommend.lists import ranked_lists
from kgmotif.recommend.model import Model, recommender_of
from kgmotif.recommend.profiles import profiles_of
from kgmotif.recommend.requests import Request, check_k
from kgmotif.recommend.steering.options import SteeringOptions
from kgmotif.sources import Source, TableSource

if TYPE_CHECKING:
    from distributed import Client

# A recommendation with its reasons is about as large as this many events.
_COST_OF_RECOMMENDATION = 20


class Cluster:
    """Runs jobs on a Dask cluster, with the results of one machine. A rerun goes on where it was.

    All paths must be the same on all machines. Tables are written as folders of Parquet parts.

    Args:
        scheduler: An address such as "tcp://host:8786", or a `distributed.Client`.
        work: A folder for the shuffled events and other files that a rerun can use.
        part_size: About how many events a worker takes at a time.
    """

    def __init__(
        self, scheduler: "str | Client", work: PathLike, *, part_size: int = 1_000_000
    ) -> None:
        require_at_least(1, part_size=part_size)
        self._work, self._part_size = Path(work), part_size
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
        """Like `Dataset.read`, for events in Parquet or CSV files or in a Delta table."""
        source = (
            interactions if isinstance(interactions, TableSource) else TableSource(interactions)
        )
        partitions = shuffled(self._client, source, folder_at(self._work), self._part_size)
        return PartitionedDataset.of(partitions, **options)

    def mine_profiles(
        self, data: PartitionedDataset, output: PathLike, **mining: Any
    ) -> list[Path]:
        """Write the table of `mine_profiles(data, **mining)`, and return its parts."""
        if "users" in mining:
            raise InputError("A cluster mines all users. Mine a few on one machine.")
        outline = _partitioned(data).saved_outline
        parts = [partial(_mined, path, outline, mining) for path in data.partitions]
        key = key_of(data.key, mining)
        return write_parts(self._client, parts, Path(output), key, "Mining profiles")

    def fit(self, model: Model, data: PartitionedDataset, output: PathLike) -> None:
        """Write the file that `model.fit(data).save(output)` would. Training runs here.

        Users who were deleted in the store that `output` will be served with are left out.
        """
        taste, work = fitting.checked_for_cluster(model), folder_at(self._work)
        check_writable(output)
        data = data_to_fit(_partitioned(data), output, work)
        fitting.fit(self._client, taste, data, output, work, self._part_size)

    def recommend(
        self,
        model_file: PathLike,
        output: PathLike,
        *,
        k: int = 10,
        candidates: Iterable[Id] | Source | None = None,
        reasons: bool = True,
        store: PathLike | None = None,
        **steering: Unpack[SteeringOptions],
    ) -> list[Path]:
        """Write the table of `model.recommend(model.users)`, and return its parts.

        Users who were deleted in `store`, or else in the model's own store, are left out.
        """
        check_k(k)
        chosen = None if candidates is None else list(map(id_text, read_item_ids(candidates)))
        options = {
            "k": k,
            "candidates": chosen,
            "reasons": reasons,
            "steering": _repeatable(steering),
        }
        cost = k * (_COST_OF_RECOMMENDATION if reasons else 1)
        return self._for_users(
            _recommended, model_file, store, output, options, cost, "Recommending"
        )

    def profiles(
        self,
        model_file: PathLike,
        output: PathLike,
        *,
        store: PathLike | None = None,
        **steering: Unpack[SteeringOptions],
    ) -> list[Path]:
        """Write the table of `model.profiles(model.users)`, as `recommend` writes its own."""
        cost = fitting.COST_OF_PROFILE
        options = {"steering": _repeatable(steering)}
        return self._for_users(
            _profiled, model_file, store, output, options, cost, "Mining profiles"
        )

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
        mapped = MappedModel.of(Path(model_file), folder_at(self._work), self._part_size)
        ranges = mapped.ranges(self._part_size, cost_of_user)
        deleted = deleted_users(model_file, mapped.opened().data, store)
        parts = [
            partial(without, deleted, partial(make, mapped, users, options)) for users in ranges
        ]
        key = key_of(description, mapped.file.seal, options, self._part_size, deleted)
        return write_parts(self._client, parts, Path(output), key, description)


def _partitioned(data: Any) -> PartitionedDataset:
    if not isinstance(data, PartitionedDataset):
        raise InputError(f"A cluster takes the data of Cluster.read, not a {type(data).__name__}.")
    return data


def _mined(partition: Path, outline: SealedFile, mining: dict[str, Any]) -> pl.DataFrame:
    return mine_profiles(partition_dataset(partition, outline), **mining).to_frame()


def _recommended(mapped: MappedModel, users: slice, options: dict[str, Any]) -> pl.DataFrame:
    request = _request(mapped, users, options["steering"], options["candidates"])
    batches = ranked_lists(request, options["k"], with_reasons=options["reasons"])
    return pl.concat(lists.to_frame() for lists in batches)


def _profiled(mapped: MappedModel, users: slice, options: dict[str, Any]) -> pl.DataFrame:
    return profiles_of(_request(mapped, users, options["steering"], None)).to_frame()


def _request(
    mapped: MappedModel, users: slice, steering: SteeringOptions, candidates: list[str] | None
) -> Request:
    """For a range of the model's users, who need not hold every pattern that the job steers."""
    recommender = recommender_of(mapped.opened())
    batch = recommender.scorer.known_users(np.arange(users.start, users.stop))
    return Request.for_lists(
        recommender, steering, batch, None, candidates, must_hold_patterns=False
    )


def _repeatable(steering: SteeringOptions) -> dict[str, Any]:
    """The options with lists for iterators, which only the first part could read."""
    return {
        name: list(value) if isinstance(value, Iterator) else value
        for name, value in steering.items()
    }
