"""Folders in which a log says which rows count: Delta is read, and the others are refused."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import polars as pl

from kgmotif.arrays import Int64, offsets_of
from kgmotif.errors import InputError
from kgmotif.extras import require_extra

DELTA_LOG = "_delta_log"
_LOGGED_NAME = re.compile(r'"path": ?"[^"]*/([^"/]+)"')
_OTHER_LOGS = {
    "Iceberg": "metadata/snap-*.avro",
    "Hudi": ".hoodie/hoodie.properties",
    "Paimon": "snapshot/snapshot-[0-9]*",
}


def is_delta(folder: Path) -> bool:
    return (folder / DELTA_LOG).is_dir()


def lake_around(folder: Path) -> Path | None:
    """The Delta table that a folder lies in, if any. A table of another kind is refused."""
    for each in (folder, *folder.parents):
        if is_delta(each):
            return each
        for kind, log in _OTHER_LOGS.items():
            if any(each.glob(log)):
                raise InputError(
                    f"{each} is an Apache {kind} table, which is not read: its files may hold rows "
                    "that it has deleted. Export it as Parquet, or give a data frame in Python."
                )
    return None


def committed(files: list[Path], folder: Path) -> list[Path]:
    """The files, less what Spark's failed streaming tasks left. An unfinished batch is refused."""
    if (folder / "_temporary").is_dir() and not (folder / "_SUCCESS").exists():
        raise InputError(
            f"{folder} has _temporary and no _SUCCESS, so the job that writes it has not finished. "
            "Wait for it or run it again, or remove _temporary to read the files that are there."
        )
    logs = list(folder.glob("_spark_metadata/[0-9]*"))
    if not logs:
        return files
    names = {unquote(name) for log in logs for name in _LOGGED_NAME.findall(log.read_text("utf-8"))}
    return [path for path in files if path.name in names]


@dataclass(frozen=True)
class DeltaSnapshot:
    """The rows that a Delta table has now.

    Attributes:
        rows: A file after another, with the newest first as a rule.
        starts: The place in `rows` at which each file starts.
        shifts: How far each file's rows move if the oldest file comes first.
        partition: The columns that it is partitioned by. Their values are in `rows`.
    """

    rows: pl.LazyFrame
    starts: Int64
    shifts: Int64
    partition: dict[str, str | None]

    @classmethod
    def of(cls, folder: Path) -> "DeltaSnapshot":
        require_extra("delta", f"Reading the Delta table {folder}")
        from deltalake import DeltaTable
        from deltalake.exceptions import DeltaError

        try:
            table = DeltaTable(folder.resolve())
            rows = pl.scan_delta(table)
            files = _files(table)
            n_rows = rows.select(pl.len()).collect().item()
        except (DeltaError, OSError, ImportError, pl.exceptions.PolarsError) as error:
            raise InputError(f"Cannot read the Delta table {folder}: {error}") from None
        partition = dict.fromkeys(table.metadata().partition_columns)
        sizes = files["size"].fill_null(0).to_numpy()
        if sizes.sum() != n_rows:
            # A writer need not count its rows.
            return cls(rows, np.zeros(1, np.int64), np.zeros(1, np.int64), partition)
        by_age = files.select(pl.arg_sort_by("modification_time", "path")).to_series().to_numpy()
        starts = offsets_of(sizes)[:-1]
        moved = np.empty_like(starts)
        moved[by_age] = offsets_of(sizes[by_age])[:-1]
        return cls(rows, starts, moved - starts, partition)

    def as_written(self, places: Int64) -> Int64:
        """Where these rows stand in the order of writing, which settles equal times."""
        return places + self.shifts[np.searchsorted(self.starts, places, side="right") - 1]

    def collect(self) -> pl.DataFrame:
        """All rows, in the order of writing."""
        try:
            rows = self.rows.collect()
        except (OSError, pl.exceptions.PolarsError) as error:
            raise InputError(f"Cannot read a file of a Delta table: {error}") from None
        return rows[np.argsort(self.as_written(np.arange(len(rows))), kind="stable")]


def _files(table: Any) -> pl.DataFrame:
    """A Delta table's files in the order that Polars reads them, with the rows left in each."""
    files = pl.DataFrame(table.get_add_actions())
    deleted = pl.lit(0)
    if "deletionVectors" in (table.protocol().reader_features or []):
        vectors = pl.DataFrame(table.deletion_vectors())
        kept = vectors["selection_vector"].list
        names = vectors["filepath"].str.extract("([^/]*)$")
        counts = dict(zip(names, kept.len() - kept.sum(), strict=True))
        deleted = pl.col("path").str.extract("([^/]*)$").replace_strict(counts, default=0)
    return files.with_columns(size=(pl.col("num_records") - deleted).cast(pl.Int64))
