"""The command that trains a model and saves it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kgmotif.cli.cluster_options import ClusterOptions, read_on
from kgmotif.cli.data_options import DataOptions, describe
from kgmotif.cli.groups import with_groups
from kgmotif.cli.options import MODEL_HELP, Seed
from kgmotif.cli.terminal import log
from kgmotif.errors import InputError
from kgmotif.files import check_writable
from kgmotif.text import count_of

if TYPE_CHECKING:
    from kgmotif.data.dataset import Dataset
    from kgmotif.data.interactions import Interactions


@with_groups
def fit(
    model_file: Annotated[
        Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")
    ],
    model: Annotated[
        str, typer.Option(metavar="NAME", help=MODEL_HELP, show_default=False)
    ] = "taste",
    tune: Annotated[
        bool, typer.Option("--tune", help="First search for better settings of taste.")
    ] = False,
    tune_seconds: Annotated[
        float | None, typer.Option(metavar="N", help="How long --tune may take. By default 300.")
    ] = None,
    seed: Seed = 0,
    *,
    data_options: DataOptions,
    cluster_options: ClusterOptions,
) -> None:
    """Train a model and save it as one file."""
    from kgmotif.evaluation import tuning
    from kgmotif.recommend.registry import model_named

    check_writable(model_file)
    untrained = model_named(model, seed=seed)
    seconds = tuning.SECONDS if tune and tune_seconds is None else tune_seconds
    if cluster_options.scheduler is not None:
        from kgmotif.cluster.fitting import checked_for_cluster
        from kgmotif.cluster.shuffle import read_partition

        if seconds is not None:
            raise InputError("--tune runs on one machine. Tune on some users, and give --model.")
        checked_for_cluster(untrained)
        with cluster_options.connected(model_file) as cluster:
            partitioned = read_on(cluster, data_options)
            # A partition's users are a random sample.
            _advise_on_repeats(read_partition(partitioned.partitions[0]))
            cluster.fit(untrained, partitioned, model_file)
        return
    if seconds is not None:
        tuning.checked_for_tuning(untrained, seconds)
    data = data_options.read()
    if data_options.store is None:
        data = _without_deleted_users(data, model_file)
    describe(data)
    _advise_on_repeats(data.interactions)
    if seconds is not None:
        untrained = tuning.tune(data, untrained, seconds=seconds)
    untrained.fit(data).save(model_file)
    log.info(f"Saved {model_file}.")


def _advise_on_repeats(events: "Interactions") -> None:
    from kgmotif.data.event_summary import advice_on_repeats

    if advice := advice_on_repeats(events):
        log.info(advice)


def _without_deleted_users(data: "Dataset", model_file: Path) -> "Dataset":
    """The data without the users deleted in the store that the new model will be served with."""
    from kgmotif.live.lineage import find_store_or_warn

    store = find_store_or_warn(model_file, data)
    if store is None:
        return data
    from kgmotif.live.merging import without_deleted

    kept = without_deleted(data, store)
    n_deleted = len(data.users) - len(kept.users)
    if n_deleted:
        log.info(f"Left out {count_of(n_deleted, 'user')}, deleted in {store}.")
    return kept
