"""A model whose events stay in its file, so that a worker reads only those of its own users."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import DTypeLike, NDArray

from kgmotif.arrays import Float64, Int64, Ragged, offsets_of, spans
from kgmotif.cluster.tasks import key_of, write_once
from kgmotif.data.interactions import Interactions
from kgmotif.features.catalogue import Catalogue
from kgmotif.features.training_stats import TrainingStats
from kgmotif.models.storage import State, read_state, verified_seal, write_state
from kgmotif.models.user_batch import user_blocks
from kgmotif.recommend.model import Model, with_scorer
from kgmotif.recommend.registry import model_from_state


def on_disk(folder: Path, length: int, dtype: DTypeLike) -> NDArray[Any]:
    """Zeros in a file that goes when the array does."""
    with TemporaryFile(dir=folder) as file:
        return np.asarray(np.memmap(file, dtype, "w+", shape=max(length, 1)))[:length]


def user_ranges(costs: Int64, size: int, multiple: int = 1) -> list[slice]:
    """Consecutive users whose costs add up to about `size`, cut only at multiples."""
    totals = offsets_of(costs)
    cuts = np.searchsorted(totals, np.arange(0, totals[-1], size)) // multiple * multiple
    bounds = np.union1d(cuts, [0, len(costs)]).tolist()
    return [slice(start, stop) for start, stop in pairwise(bounds)]


class _StoredStats(TrainingStats):
    """Statistics that come from `totals`, where they would take a pass over all the events."""

    def __init__(self, events: Interactions, totals: State) -> None:
        super().__init__(events)
        self._totals = totals

    @cached_property
    def some_ratings(self) -> Float64:
        return np.asarray(self._totals["ratings"])

    @cached_property
    def item_counts(self) -> Float64:
        return self.users_by_item.lengths.astype(np.float64)

    @cached_property
    def users_by_item(self) -> Ragged:
        return Ragged(self._totals["offsets"], self._totals["users"])


def _totals(events: Interactions, folder: Path, size: int) -> State:
    """What `_StoredStats` holds: some ratings, and each item's users."""
    offsets = offsets_of(events.item_counts().astype(np.int64))
    users = on_disk(folder, len(events), np.int32)
    ends = offsets[:-1].copy()
    for part in user_ranges(events.histories.lengths, size):
        histories = events.histories.take(np.arange(part.start, part.stop))
        by_item = histories.transpose(len(events.items))
        users[spans(ends, by_item.lengths)] = by_item.values + part.start
        ends += by_item.lengths
    return {"ratings": events.some_ratings(), "offsets": offsets, "users": users}


class SealedFile(NamedTuple):
    """A file of `write_state` that the client has checked, so that a worker need only map it."""

    path: Path
    seal: str

    @staticmethod
    def at(path: Path) -> "SealedFile":
        """Check the file at this path, and note its seal."""
        seal = verified_seal(path)
        return SealedFile(path.resolve(), seal)

    def state(self) -> State:
        """What the file holds, with its arrays mapped into memory."""
        return read_state(self.path, self.seal, is_mapped=True)

    def made(self, make: Callable[[], pl.DataFrame]) -> pl.DataFrame:
        """The table that is made from this file, unless the file is written over meanwhile."""
        table = make()
        self.state()
        return table


class MappedModel(NamedTuple):
    """What a worker needs to open a model: its file, and the totals of its events.

    `retired` takes the place of the file's retired items, where a store has changed them.
    """

    file: SealedFile
    totals: SealedFile
    retired: tuple[str, ...] | None = None

    @staticmethod
    def of(path: Path, work: Path, size: int) -> "MappedModel":
        """Check the model, and add up its events, `size` at a time, into a file in `work`."""
        file = SealedFile.at(path)
        events = model_from_state(file.state(), path).data.interactions
        totals = write_once(
            work / f"totals-{key_of(file.seal)}",
            lambda path: write_state(path, _totals(events, work, size)),
        )
        return MappedModel(file, SealedFile.at(totals))

    def opened(self) -> Model:
        """The model, with its arrays mapped into memory."""
        model = model_from_state(self.file.state(), self.file.path)
        scorer = model.scorer
        stats = _StoredStats(model.data.interactions, self.totals.state())
        data = model.data
        if self.retired is not None:
            data = replace(data, retired=frozenset(self.retired))
        catalogue = Catalogue(data, stats, scorer.catalogue.words)
        return with_scorer(model, type(scorer)(scorer.settings, catalogue, scorer.parameters))

    def ranges(self, size: int, cost_of_user: int) -> list[slice]:
        """The users in ranges that cost about `size` events each.

        They are cut between the model's own blocks, since a matrix product rounds by its shape.
        """
        model = self.opened()
        lengths = model.data.interactions.histories.lengths
        first_block = user_blocks(len(lengths), len(model.data.items))[0]
        return user_ranges(lengths + cost_of_user, size, first_block.stop)
