"""A dataset whose events stay in their partitions."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from kgmotif import progress
from kgmotif.arrays import Int64, Ragged, offsets_of, spans
from kgmotif.cluster.mapped import SealedFile, on_disk
from kgmotif.cluster.shuffle import VIEW_LENGTH, read_partition, with_view_lengths
from kgmotif.data.dataset import Dataset
from kgmotif.data.ids import Ids
from kgmotif.data.interactions import COLUMNS, Interactions
from kgmotif.data.ratings import RatingMeaning
from kgmotif.errors import InputError
from kgmotif.io.dataset_reading import read_dataset
from kgmotif.io.events.choices import Choices
from kgmotif.models.storage import write_state


@dataclass(frozen=True, eq=False, repr=False)
class PartitionedDataset:
    """A dataset whose events are in files, by user. `Cluster.read` returns it.

    Attributes:
        partitions: Parquet files, each with all the events of some users.
        outline: The users, the catalogue and the graph, with empty histories.
        lengths: Each user's number of distinct items, after returns.
        log_lengths: Each user's number of events, repeated ones too.
    """

    partitions: list[Path]
    outline: Dataset
    lengths: Int64
    log_lengths: Int64

    @classmethod
    def of(cls, partitions: list[Path], **options: Any) -> "PartitionedDataset":
        """The dataset of these partitions. `options` are those of `Dataset.read`."""
        counts = {}
        items = pl.Series(dtype=pl.String)
        for path in partitions:
            rows = pl.read_parquet(path, columns=["user", "item", VIEW_LENGTH], glob=False)
            if len(rows):
                counts[path] = _counts_by_user(rows)
                items = pl.concat([items, rows["item"].unique()]).unique()
        if not counts:
            raise InputError("There are no events with both a user and an item.")
        by_user = pl.concat(counts.values())
        no_events = _without_events(Ids.sorted(by_user["user"]), Ids.sorted(items))
        choices = Choices(no_events.items, partial(_pairs_of, list(counts)))
        outline = read_dataset(interactions=no_events, choices=choices, **options)
        if (outline.users.find(by_user["user"]) < 0).any() or (outline.items.find(items) < 0).any():
            # Twins became one user or item, whose distinct items may be fewer.
            by_user = pl.concat(
                _counts_by_user(with_view_lengths(_spelt(path, outline))) for path in counts
            )
        users = outline.users.find(by_user["user"])
        lengths = np.zeros(len(outline.users), np.int64)
        lengths[users] = by_user["items"].to_numpy()
        log_lengths = np.zeros(len(outline.users), np.int64)
        log_lengths[users] = by_user["events"].to_numpy()
        return cls(list(counts), outline, lengths, log_lengths)

    def __repr__(self) -> str:
        return (
            f"<Dataset: {self.lengths.sum():,} events, {len(self.outline.users):,} users, "
            f"{len(self.outline.items):,} items, {len(self.outline.graph):,} facts, "
            f"{len(self.partitions):,} partitions>"
        )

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
        outline = self.outline
        view = _on_disk(outline, self.lengths, folder)
        has_repeats = (self.log_lengths > self.lengths).any()
        log = _on_disk(outline, self.log_lengths, folder) if has_repeats else None
        with progress.task("Gathering events", len(self.partitions)) as advance:
            for path in self.partitions:
                part = _spelt(path, outline)
                _copy_into(view, part)
                if log is not None:
                    _copy_into(log, part.log)
                advance(1)
        unmerged = None if log is None else replace(log, meaning=part.meaning)
        return replace(outline, interactions=replace(view, meaning=part.meaning, unmerged=unmerged))


def _counts_by_user(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.group_by("user").agg(items=pl.first(VIEW_LENGTH), events=pl.len())


def _pairs_of(partitions: list[Path], items: pl.Series) -> Iterator[pl.DataFrame]:
    """The distinct pairs of a user and one of these items, a partition at a time."""
    for path in partitions:
        pairs = pl.scan_parquet(path, glob=False).select("user", "item")
        yield pairs.filter(pl.col("item").is_in(items.implode())).unique().collect()


def _without_events(users: Ids, items: Ids) -> Interactions:
    """The users and items of events, which is all that the catalogue depends on."""
    schema = {"user": pl.Int32, "item": pl.Int32, "rating": pl.Float64, "timestamp": pl.Float64}
    return Interactions.of_rows(users, items, pl.DataFrame(schema=schema), RatingMeaning())


def _on_disk(outline: Dataset, lengths: Int64, folder: Path) -> Interactions:
    """Room for histories of these lengths, in temporary files."""
    offsets = offsets_of(lengths)
    empty = outline.interactions
    columns: dict[str, Any] = {
        name: on_disk(folder, offsets[-1], getattr(empty, name).dtype) for name in COLUMNS
    }
    return replace(
        empty, histories=Ragged(offsets, on_disk(folder, offsets[-1], np.int32)), **columns
    )


def _copy_into(whole: Interactions, part: Interactions) -> None:
    users = whole.users.find(part.users.text)
    places = spans(whole.histories.offsets[users], part.histories.lengths)
    whole.histories.values[places] = part.histories.values
    for name in COLUMNS:
        getattr(whole, name)[places] = getattr(part, name)


def partition_dataset(partition: Path, outline: SealedFile) -> Dataset:
    """One partition's users, with the whole catalogue and graph."""
    whole = Dataset.from_state(outline.state())
    return Dataset(_spelt(partition, whole), whole.graph, whole.item_class)


def _spelt(partition: Path, outline: Dataset) -> Interactions:
    """A partition's events, with the outline's spelling of ids and indexed into its items."""
    events = read_partition(partition).spelt_like(outline.users.text, outline.items.text)
    return events.with_items(outline.items)
