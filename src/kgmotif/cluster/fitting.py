"""Fitting `taste` on the client, from the events that the workers have put on disk."""

from pathlib import Path

from kgmotif.cluster.partitioned import PartitionedDataset
from kgmotif.errors import InputError
from kgmotif.files import PathLike
from kgmotif.recommend.builtin import Taste
from kgmotif.recommend.model import Model, check_fittable, untrained_scorer, with_scorer


def checked_for_cluster(model: Model) -> Taste:
    """The model, if a cluster can fit it. This needs no data, so it can come before the shuffle."""
    if not isinstance(model, Taste):
        raise InputError(f"A cluster fits only taste. Fit {model.name} on one machine.")
    check_fittable(model)
    return model


def fit(model: Taste, data: PartitionedDataset, output: PathLike, work: Path) -> None:
    """Train and save, with the events in temporary files in `work`. The model stays as it is."""
    scorer = untrained_scorer(model, data.gathered(work))
    with_scorer(model, scorer.with_parameters(scorer.learn())).save(output)
