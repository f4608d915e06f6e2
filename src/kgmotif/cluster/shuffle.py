"""Events in any order, shuffled into Parquet partitions that each hold all of some users' events.

Each piece of the input is first spilled to a file, sorted by a hash of the user. A partition is a
range of hashes, so it reads only a little of each spill. Cells stay as they were written until
then, so ratings, times and repeats are settled by `Interactions`, as on one machine.
"""

import json
import logging
import shutil
import zlib
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from kgmotif.cluster.pieces import event_files, pieces
from kgmotif.cluster.tasks import folder_at, key_of, write_missing
from kgmotif.data.interactions import Interactions
from kgmotif.data.tables.delimited import LINE
from kgmotif.data.tables.layout import TableSource
from kgmotif.data.tables.reading import Table
from kgmotif.errors import InputError, quoted
from kgmotif.files import claim_input, replacing

if TYPE_CHECKING:
    from distributed import Client

_HASH, _FILE, _HASHES = "__hash", "__file", 1 << 32
_ROWS_A_GROUP = 8192

log = logging.getLogger(__name__)


def shuffled(client: "Client", source: TableSource, work: Path, size: int) -> list[Path]:
    """Partitions of about `size` rows, in a folder whose name tells what they were made from."""
    files = event_files(source)
    if any(work.is_relative_to(Path(source.source).resolve()) or work in f.parents for f in files):
        raise InputError(f"The work folder {work} must lie apart from the files of events.")
    stamps = [_stamp(path) for path in files]
    folder = folder_at(work / f"events-{key_of(stamps, repr(source), size)}")
    if not (done := folder / "partitions.json").exists():
        spills = folder_at(folder / "spills")
        spilling = {
            spills / f"part-{number}.json": partial(_spill, replace(source, source=path), size)
            for number, path in enumerate(files)
        }
        write_missing(client, spilling, "Reading events")
        if stamps != [_stamp(path) for path in files]:
            raise InputError(f"{source.source} changed while it was read. Run the job again.")
        notes = list(spilling)
        count = -(-_count_rows(notes, source) // size)
        collecting = {
            folder / f"part-{number:05}.parquet": partial(
                _collect, source, spills, len(notes), number, count
            )
            for number in range(count)
        }
        write_missing(client, collecting, "Shuffling events")
        _write_json(done, [path.name for path in collecting])
        shutil.rmtree(spills, ignore_errors=True)
    return [folder / name for name in json.loads(done.read_bytes())]


def read_partition(path: Path) -> Interactions:
    rows = pl.read_parquet(path, glob=False)
    are_counts = json.loads(pl.read_parquet_metadata(path)["are_counts"])
    # The times are settled, and must not be taken for dates such as 20200403.
    events = Interactions.read(TableSource(rows.drop("repeats"), date_format="%s"))
    return replace(events, repeats=np.array(rows["repeats"]), are_counts=are_counts)


def _stamp(path: Path) -> tuple[str, int, int, int]:
    claim_input(path)
    status = path.stat()
    return str(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _write_json(path: Path, value: Any) -> None:
    with replacing(path) as file:
        file.write(json.dumps(value).encode())


def _spill(source: TableSource, size: int, path: Path) -> None:
    """The note at `path` is written last, and lists the spills."""
    note: dict[str, Any] = {"file": str(source.source), "spills": [], "rows": 0}
    for number, piece in enumerate(pieces(source, size)):
        if piece.rows.drop_nulls(["user", "item"]).is_empty():
            # In a sorted file, the rows of guests may fill a whole piece.
            if n_rows := len(piece.rows):
                log.warning(f"{piece.origin}: skipped {n_rows:,} rows with no user or no item.")
            continue
        table = piece.having("user", "item")
        distinct = (users := table.text("user")).unique()
        # Polars' own hash may change between its versions.
        hashes = [zlib.crc32(user.encode()) for user in distinct.to_list()]
        rows = table.rows.with_columns(users.replace_strict(distinct, hashes).alias(_HASH))
        with replacing(spill := path.with_suffix(f".{number}.parquet")) as file:
            rows.sort(_HASH).write_parquet(file, compression="lz4", row_group_size=_ROWS_A_GROUP)
        note["spills"].append(spill.name)
        note["rows"] += len(rows)
        note["table"] = {
            "kinds": {role: _kind(rows[role].dtype) for role in sorted(table.headers)},
            "headers": table.headers,
            "row_word": table.row_word,
            "separator": table.layout.separator,
        }
    _write_json(path, note)


def _kind(dtype: pl.DataType) -> str:
    return "number" if dtype.is_numeric() else str(dtype)


def _filled(notes: list[Path]) -> list[dict[str, Any]]:
    return [note for path in notes if (note := json.loads(path.read_bytes()))["rows"]]


def _count_rows(notes: list[Path], source: TableSource) -> int:
    if not (filled := _filled(notes)):
        raise InputError(f"{source.source} has no events.")
    for note in filled:
        if note["table"] != filled[0]["table"]:
            raise InputError(
                f"The files of events must be of one kind, but {_described(filled[0])}, "
                f"and {_described(note)}."
            )
    return sum(note["rows"] for note in filled)


def _described(note: dict[str, Any]) -> str:
    table = note["table"]
    columns = quoted(f"{table['headers'][role]}: {kind}" for role, kind in table["kinds"].items())
    separator = f" separated by {table['separator']!r}" * bool(table["separator"])
    return f"{note['file']} has {columns}{separator}"


def _collect(
    source: TableSource, spills: Path, n_files: int, number: int, count: int, path: Path
) -> None:
    notes = _filled([spills / f"part-{each}.json" for each in range(n_files)])
    low, high = (_HASHES * each // count for each in (number, number + 1))
    own = [
        pl.scan_parquet([spills / name for name in note["spills"]], glob=False)
        .filter(pl.col(_HASH).is_between(low, high, "left"))
        .sort(LINE)
        .select(LINE, *note["table"]["kinds"], pl.lit(note["file"], pl.Categorical).alias(_FILE))
        for note in notes
    ]
    rows, about = pl.concat(own, how="vertical_relaxed").collect(), notes[0]["table"]
    if n_files > 1:
        rows = rows.with_columns(pl.format("{} of {}", LINE, _FILE).alias(LINE))
    layout = replace(source, separator=about["separator"])
    table = Table(rows, str(source.source), about["row_word"], [], layout, about["headers"])
    settled, are_counts = pl.DataFrame(schema={"user": pl.String, "item": pl.String}), False
    if len(rows):
        events = Interactions.from_table(table)
        settled = events.to_frame().with_columns(repeats=events.repeats)
        are_counts = events.are_counts
    with replacing(path) as file:
        settled.write_parquet(file, metadata={"are_counts": json.dumps(are_counts)})
