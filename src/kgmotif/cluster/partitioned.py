"""A dataset whose events stay in their partitions."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from kgmotif import progress
from kgmotif.arrays import Int64, Rows, offsets_of, spans
from kgmotif.cluster.mapped import SealedFile, on_disk
from kgmotif.cluster.shuffle import read_partition
from kgmotif.data.dataset import Dataset
from kgmotif.data.ids import Ids
from kgmotif.data.interactions import Interactions
from kgmotif.errors import InputError
from kgmotif.models.storage import write_state


@dataclass(frozen=True, eq=False, repr=False)
class _Outline(Interactions):
    """The users and items of events, which is all that the catalogue depends on."""

    n_events: int = 0

    @staticmethod
    def of(users: Ids, items: Ids, counts: pl.DataFrame) -> "_Outline":
        """`counts` has each user's `count` of events."""
        none = np.empty(0, np.int32)
        empty = Rows.group(none, none, len(users)), np.empty(0), np.empty(0), none
        return _Outline(users, items, *empty, n_events=int(counts["count"].cast(pl.Int64).sum()))

    def __len__(self) -> int:
        return self.n_events


@dataclass(frozen=True, eq=False, repr=False)
class PartitionedDataset:
    """What `Cluster.read` returns.

    Attributes:
        partitions: Parquet files, each with all the events of some users.
        outline: The users, the catalogue and the graph, with empty histories.
        lengths: Each user's number of events.
    """

    partitions: list[Path]
    outline: Dataset
    lengths: Int64

    @classmethod
    def of(cls, partitions: list[Path], **options: Any) -> "PartitionedDataset":
        """`options` are those of `Dataset.read`."""
        by_user, items = {}, pl.Series(dtype=pl.String)
        for path in partitions:
            rows = pl.read_parquet(path, columns=["user", "item"], glob=False)
            if len(rows):
                by_user[path] = rows["user"].value_counts()
                items = pl.concat([items, rows["item"].unique()]).unique()
        if not by_user:
            raise InputError("There are no events with both a user and an item.")
        counts = pl.concat(by_user.values())
        users = Ids.sorted(counts["user"])
        events = _Outline.of(users, Ids.sorted(items), counts)
        outline = Dataset.read(interactions=events, **options)
        if (outline.users.find(users.text) < 0).any() or (outline.items.find(items) < 0).any():
            # Twins became one user or item, whose events may be fewer.
            parts = (_spelt(path, outline).to_frame()["user"].value_counts() for path in by_user)
            counts = pl.concat(parts)
            events = _Outline.of(outline.users, outline.items, counts)
            outline = replace(outline, interactions=events)
        lengths = np.zeros(len(outline.users), np.int64)
        lengths[outline.users.find(counts["user"])] = counts["count"]
        return cls(list(by_user), outline, lengths)

    def __repr__(self) -> str:
        return repr(self.outline).replace(">", f", {len(self.partitions):,} partitions>")

    @cached_property
    def saved_outline(self) -> SealedFile:
        """The outline as a file for the workers."""
        new = self.partitions[0].with_name("outline.new")
        write_state(new, self.outline.to_state())
        seal = SealedFile.at(new).seal
        return SealedFile(new.replace(new.with_name(f"outline-{seal[:16]}")), seal)

    @property
    def key(self) -> tuple[str, str]:
        """What tells these events and this graph from others, wherever the work folder is."""
        return self.partitions[0].parent.name, self.saved_outline.seal

    def gathered(self, folder: Path) -> Dataset:
        """The dataset of the local path, with its events in temporary files in `folder`."""
        offsets, outline = offsets_of(self.lengths), self.outline
        kinds = (np.int32, np.float64, np.float64, np.int32)
        items, ratings, times, repeats = (on_disk(folder, offsets[-1], kind) for kind in kinds)
        with progress.task("Gathering events", len(self.partitions)) as advance:
            for path in self.partitions:
                part = _spelt(path, outline)
                users = outline.users.find(part.users.text)
                places = spans(offsets[users], part.histories.lengths)
                items[places], ratings[places] = part.histories.values, part.ratings
                times[places], repeats[places] = part.timestamps, part.repeats
                advance(1)
        details = ratings, times, repeats, part.are_counts
        events = Interactions(
            outline.users, outline.items, Rows(offsets, items), *details, unrated=part.unrated
        )
        return replace(outline, interactions=events)


def partition_dataset(partition: Path, outline: SealedFile) -> Dataset:
    """One partition's users, with the whole catalogue and graph."""
    whole = Dataset.from_state(outline.state())
    return Dataset(_spelt(partition, whole), whole.graph, whole.item_class)


def _spelt(partition: Path, outline: Dataset) -> Interactions:
    """A partition's events, with the outline's spelling of ids and indexed into its items."""
    events = read_partition(partition).spelt_like(outline.users.text, outline.items.text)
    return events.with_items(outline.items)
