"""Events in any order, shuffled into Parquet partitions that each hold all of some users' events.

Each piece of the input is first spilled to a file, sorted by a hash of the user. A partition is a
range of hashes, so it reads only a little of each spill. Cells stay as they were written until
then. `Interactions` reads them along with the deciding rows of the whole input, so ratings, times
and repeats come out as on one machine.
"""

import json
import logging
import shutil
import zlib
from dataclasses import replace
from functools import partial, reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from kgmotif.arrays import Rows
from kgmotif.cluster.deciding import deciding_rows
from kgmotif.cluster.pieces import event_files, pieces
from kgmotif.cluster.tasks import folder_at, key_of, write_missing, write_once
from kgmotif.data.ids import Ids
from kgmotif.data.interactions import Interactions
from kgmotif.data.tables.delimited import LINE
from kgmotif.data.tables.layout import TableSource
from kgmotif.data.tables.reading import Table
from kgmotif.errors import InputError, quoted
from kgmotif.files import claim_input, replacing
from kgmotif.text import count_of

if TYPE_CHECKING:
    from distributed import Client

_HASH, _FILE, _HASHES = "__hash", "__file", 1 << 32
_ROWS_A_GROUP = 8192
_DECIDING = "deciding.parquet"

_Note = dict[str, Any]
"""What a worker found in one file of events, and where it spilled them."""

log = logging.getLogger(__name__)


def shuffled(client: "Client", source: TableSource, work: Path, size: int) -> list[Path]:
    """Partitions of about `size` rows, in a folder whose name tells what they were made from."""
    files = event_files(source)
    if any(work.is_relative_to(Path(source.source).resolve()) or work in f.parents for f in files):
        raise InputError(f"The work folder {work} must lie apart from the files of events.")
    stamps = [_stamp(path) for path in files]
    folder = folder_at(work / f"events-{key_of(stamps, repr(source), size)}")
    spills = folder / "spills"

    def shuffle(listing: Path) -> None:
        folder_at(spills)
        spilling = {
            _note_path(spills, number): partial(_spill, replace(source, source=path), number, size)
            for number, path in enumerate(files)
        }
        write_missing(client, spilling, "Reading events")
        if stamps != [_stamp(path) for path in files]:
            raise InputError(f"{source.source} changed while it was read. Run the job again.")
        notes = _notes(spills, len(files))
        count = -(-_count_rows(notes, source) // size)
        of_files = (pl.read_parquet(spills / note["deciding"], glob=False) for note in notes)
        _write_rows(spills / _DECIDING, reduce(deciding_rows, of_files))
        collecting = {
            folder / f"part-{number:05}.parquet": partial(
                _collect, source, spills, len(files), number, count
            )
            for number in range(count)
        }
        write_missing(client, collecting, "Shuffling events")
        _write_json(listing, [path.name for path in collecting])

    listing = write_once(folder / "partitions.json", shuffle)
    shutil.rmtree(spills, ignore_errors=True)
    return [folder / name for name in json.loads(listing.read_bytes())]


def read_partition(path: Path) -> Interactions:
    """A partition's events. Their values are settled, so no reader must see them again."""
    rows = pl.read_parquet(path, glob=False)
    are_counts = json.loads(pl.read_parquet_metadata(path)["are_counts"])
    users, items = Ids.sorted(rows["user"]), Ids.sorted(rows["item"])
    histories = Rows.group(users.find(rows["user"]), items.find(rows["item"]), len(users))
    ratings, times, repeats = (np.array(rows[name]) for name in ("rating", "timestamp", "repeats"))
    return Interactions(users, items, histories, ratings, times, repeats, are_counts)


def _stamp(path: Path) -> tuple[str, int, int, int]:
    claim_input(path)
    status = path.stat()
    return str(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _write_json(path: Path, value: Any) -> None:
    with replacing(path) as file:
        file.write(json.dumps(value).encode())


def _write_rows(path: Path, rows: pl.DataFrame) -> str:
    with replacing(path) as file:
        rows.write_parquet(file, compression="lz4", row_group_size=_ROWS_A_GROUP)
    return path.name


def _spill(source: TableSource, file_number: int, size: int, path: Path) -> None:
    """The note at `path` is written last, and lists the spills."""
    note: _Note = {"file": str(source.source), "number": file_number, "spills": [], "rows": 0}
    deciding = []
    for number, piece in enumerate(pieces(source, size)):
        if piece.rows.drop_nulls(["user", "item"]).is_empty():
            # In a sorted file, the rows of guests may fill a whole piece.
            if n_rows := len(piece.rows):
                count = count_of(n_rows, "row")
                log.warning(f"{piece.origin}: skipped {count} with no user or no item.")
            continue
        table = piece.having("user", "item")
        roles, distinct = sorted(table.headers), (users := table.text("user")).unique()
        # Polars' own hash may change between its versions.
        hashes = [zlib.crc32(user.encode()) for user in distinct.to_list()]
        rows = table.rows.select(
            pl.lit(file_number).alias(_FILE),
            LINE,
            users.replace_strict(distinct, hashes).alias(_HASH),
            *roles,
        )
        deciding.append(deciding_rows(rows))
        note["spills"].append(_write_rows(path.with_suffix(f".{number}.parquet"), rows.sort(_HASH)))
        note["rows"] += len(rows)
        note["table"] = {
            "kinds": {role: _kind(rows[role].dtype) for role in roles},
            "headers": table.headers,
            "row_word": table.row_word,
            "separator": table.layout.separator,
        }
    if deciding:
        note["deciding"] = _write_rows(path.with_suffix(f".{_DECIDING}"), deciding_rows(*deciding))
    _write_json(path, note)


def _kind(dtype: pl.DataType) -> str:
    return "number" if dtype.is_numeric() else str(dtype)


def _note_path(spills: Path, file_number: int) -> Path:
    return spills / f"part-{file_number}.json"


def _notes(spills: Path, n_files: int) -> list[_Note]:
    """Of the files that have events."""
    notes = (json.loads(_note_path(spills, number).read_bytes()) for number in range(n_files))
    return [note for note in notes if note["rows"]]


def _count_rows(notes: list[_Note], source: TableSource) -> int:
    if not notes:
        raise InputError(f"{source.source} has no events.")
    for note in notes:
        if note["table"] != notes[0]["table"]:
            raise InputError(
                f"The files of events must be of one kind, but {_described(notes[0])}, "
                f"and {_described(note)}."
            )
    return sum(note["rows"] for note in notes)


def _described(note: _Note) -> str:
    table = note["table"]
    columns = quoted(f"{table['headers'][role]}: {kind}" for role, kind in table["kinds"].items())
    separator = f" separated by {table['separator']!r}" * bool(table["separator"])
    return f"{note['file']} has {columns}{separator}"


def _collect(
    source: TableSource, spills: Path, n_files: int, number: int, count: int, path: Path
) -> None:
    notes = _notes(spills, n_files)
    low, high = (_HASHES * each // count for each in (number, number + 1))
    is_own = pl.col(_HASH).is_between(low, high, "left")
    scans = [
        pl.scan_parquet([spills / name for name in note["spills"]], glob=False).filter(is_own)
        for note in notes
    ]
    scans.append(pl.scan_parquet(spills / _DECIDING, glob=False).filter(~is_own))
    rows = pl.concat(scans, how="vertical_relaxed").sort(_FILE, LINE).collect()
    if n_files > 1:
        names = {note["number"]: note["file"] for note in notes}
        name = pl.col(_FILE).replace_strict(names, return_dtype=pl.String)
        rows = rows.with_columns(pl.format("{} of {}", LINE, name).alias(LINE))
    about = notes[0]["table"]
    layout = replace(source, separator=about["separator"])
    table = Table(rows, str(source.source), about["row_word"], [], layout, about["headers"])
    settled, are_counts = pl.DataFrame(schema={"user": pl.String, "item": pl.String}), False
    if len(rows):
        events, others = Interactions.from_table(table), table.filter(~is_own).text("user")
        settled = events.to_frame().with_columns(repeats=events.repeats)
        settled = settled.remove(pl.col("user").is_in(others.implode()))
        are_counts = events.are_counts
    with replacing(path) as file:
        settled.write_parquet(file, metadata={"are_counts": json.dumps(are_counts)})
