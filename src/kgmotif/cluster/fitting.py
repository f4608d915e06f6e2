"""Fitting `taste`: the client trains from events on disk, and the workers mine the profiles."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import NDArray

from kgmotif.arrays import Int64, Ragged
from kgmotif.cluster.mapped import MappedModel, SealedFile, on_disk
from kgmotif.cluster.partitioned import PartitionedDataset
from kgmotif.cluster.tasks import folder_at, key_of, write_missing, write_once
from kgmotif.errors import InputError
from kgmotif.files import PathLike
from kgmotif.models.storage import write_state
from kgmotif.models.taste.scorer import TasteScorer
from kgmotif.models.taste.terms.pattern_weights import WeightedPatterns
from kgmotif.recommend.builtin import Taste
from kgmotif.recommend.model import Model, check_fittable, untrained_scorer, with_scorer

if TYPE_CHECKING:
    from distributed import Client

COST_OF_PROFILE = 50
"""A user's profile is about as large as this many events."""


def checked_for_cluster(model: Model) -> Taste:
    """The model, if a cluster can fit it. This needs no data, so it can come before the shuffle."""
    if not isinstance(model, Taste):
        raise InputError(f"A cluster fits only taste. Fit {model.name} on one machine.")
    check_fittable(model)
    return model


def fit(
    client: "Client",
    model: Taste,
    data: PartitionedDataset,
    output: PathLike,
    work: Path,
    part_size: int,
) -> None:
    """Train, mine and save. The training and each part of the mining are kept for a rerun."""
    folder = folder_at(work / f"fit-{key_of(data.key, model.settings, part_size)}")
    trained = write_once(folder / "trained.kgm", partial(_train, model, data))
    mapped = MappedModel.of(trained, folder, part_size)
    mining = {
        folder / f"part-{number:05}-{mapped.file.seal[:16]}": partial(_mine, mapped, users)
        for number, users in enumerate(mapped.ranges(part_size, COST_OF_PROFILE))
    }
    write_missing(client, mining, "Mining profiles")
    scorer = cast(TasteScorer, mapped.opened().scorer)
    parameters = scorer.with_profiles(_stacked(list(mining), folder))
    with_scorer(model, scorer.with_parameters(parameters)).save(output)


def _train(model: Taste, data: PartitionedDataset, path: Path) -> None:
    scorer = cast(TasteScorer, untrained_scorer(model, data.gathered(path.parent)))
    with_scorer(model, scorer.with_parameters(scorer.learn_terms())).save(path)


def _mine(mapped: MappedModel, users: slice, path: Path) -> None:
    scorer = cast(TasteScorer, mapped.opened().scorer)
    profiles = scorer.mine_profiles(np.arange(users.start, users.stop, dtype=np.int32))
    write_state(path, profiles.to_state())


def _stacked(paths: list[Path], folder: Path) -> WeightedPatterns:
    """`WeightedPatterns.stack` on disk, as all profiles may be as large as all events."""
    files = [SealedFile.at(path) for path in paths]

    def joined(pick: Callable[[WeightedPatterns], NDArray[Any]], start: int = 0) -> NDArray[Any]:
        """One array of each part, end to end, after `start` zeros."""

        def column(file: SealedFile) -> NDArray[Any]:
            return pick(WeightedPatterns.from_state(file.state()))

        ends = np.cumsum([start, *(len(column(file)) for file in files)])
        whole = on_disk(folder, ends[-1], column(files[0]).dtype)
        for file, first, end in zip(files, ends, ends[1:], strict=False):
            whole[first:end] = column(file)
        return whole

    def offsets(lengths: Callable[[WeightedPatterns], Int64]) -> Int64:
        whole: Int64 = joined(lengths, start=1)
        return np.cumsum(whole, out=whole)

    return WeightedPatterns(
        offsets(lambda part: np.diff(part.offsets)),
        Ragged(offsets(lambda part: part.facts.lengths), joined(lambda part: part.facts.values)),
        joined(lambda part: part.weights),
    )
