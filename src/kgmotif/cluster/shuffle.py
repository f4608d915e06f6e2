"""Events in any order, shuffled into Parquet partitions that each hold all of some users' events.

Each piece of the input is first spilled to a file, sorted by a hash of the user. A partition is a
range of hashes, so it reads only a little of each spill. Cells stay as they were written until
then, and are read by the formats that `deciding` finds for the whole input, so ratings, times and
repeats come out as on one machine.
"""

import json
import logging
import shutil
import zlib
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from kgmotif.cluster.deciding import meanings_of
from kgmotif.cluster.pieces import event_files, pieces
from kgmotif.cluster.tasks import folder_at, key_of, write_missing, write_once
from kgmotif.data.interactions import Interactions
from kgmotif.data.ratings import RatingMeaning
from kgmotif.data.spellings import folded
from kgmotif.errors import InputError
from kgmotif.files import claim_input, replacing
from kgmotif.io.events.meanings import Meanings
from kgmotif.io.events.reading import interactions_of
from kgmotif.io.tables.addresses import Format
from kgmotif.io.tables.float_ids import exact_ids
from kgmotif.io.tables.lakes import DELTA_LOG
from kgmotif.io.tables.listing import Part, named_sources
from kgmotif.io.tables.stacking import numbered_as_part, origin_of, outline_of, stacked_rows
from kgmotif.io.tables.table import LINE, Table
from kgmotif.sources import Layout, TableSource
from kgmotif.text import count_of

if TYPE_CHECKING:
    from distributed import Client

VIEW_LENGTH = "view_length"
"""A partition's column with the number of items that each row's user has, after returns."""

_HASH = "__hash"
_HASHES = 1 << 32
_IDS = ("user", "item")
_ROWS_A_GROUP = 8192

_Note = dict[str, Any]
"""What a worker found in one file of events, and where it spilled them."""

log = logging.getLogger(__name__)


def shuffled(client: "Client", source: TableSource, work: Path, size: int) -> list[Path]:
    """Partitions of about `size` rows, in a folder whose name tells what they were made from."""
    files = event_files(source)
    given = [Path(name).resolve() for name in named_sources(source.source)]
    if any(map(work.is_relative_to, given)) or any(work in Path(f.place).parents for f in files):
        raise InputError(f"The work folder {work} must lie apart from the files of events.")
    stamps = _stamps(files)
    folder = folder_at(work / f"events-{key_of(stamps, repr(source), size)}")
    spills = folder / "spills"

    def shuffle(listing: Path) -> None:
        folder_at(spills)
        spilling = {
            _note_path(spills, number): partial(_spill, part, source, number, size)
            for number, part in enumerate(files)
        }
        write_missing(client, spilling, "Reading events")
        if stamps != _stamps(files):
            raise InputError(
                f"{origin_of(source.source)} changed while it was read. Run the job again."
            )
        notes = _notes(spills, len(files))
        spilt = [spills / name for note in notes for name in note["spills"]]
        outline = _outline(notes, source)
        count = -(-sum(note["rows"] for note in notes) // size)
        meanings = meanings_of(outline, spilt)
        collecting = {
            folder / f"part-{number:05}.parquet": partial(
                _collect, source, meanings, spills, len(files), number, count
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
    are_counts, unrated = json.loads(pl.read_parquet_metadata(path)["rating_meaning"])
    return Interactions.of_frame(rows, RatingMeaning(are_counts, tuple(unrated)))


def with_view_lengths(events: Interactions) -> pl.DataFrame:
    """The rows of a partition that holds these events."""
    lengths = events.histories.lengths[events.log.histories.row_indices]
    return events.log_frame().with_columns(pl.Series(VIEW_LENGTH, lengths, pl.Int64))


def _stamps(parts: list[Part]) -> list[Any]:
    """What changes when the events do. A Delta table's log tells that for all its files."""
    stamps: list[Any] = []
    for part in parts:
        path = Path(part.place)
        files = sorted((path / DELTA_LOG).iterdir()) if part.format is Format.DELTA else [path]
        stamps.append((part.partition, [*map(_stamp, files)]))
    return stamps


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


def _spill(part: Part, layout: Layout, file_number: int, size: int, path: Path) -> None:
    """The note at `path` is written last, and lists the spills."""
    note: _Note = {"file": part.place, "spills": [], "rows": 0, "kinds": []}
    for number, piece in enumerate(pieces(part, layout, size)):
        if piece.rows.drop_nulls(["user", "item"]).is_empty():
            # In a sorted file, the rows of guests may fill a whole piece.
            if n_rows := len(piece.rows):
                count = count_of(n_rows, "row")
                log.warning(f"{piece.origin}: skipped {count} with no user or no item.")
            continue
        table = piece.having("user", "item")
        roles = sorted(table.headers)
        users = exact_ids(table, "user")
        distinct = users.unique()
        # Polars' own hash may change between its versions. Twins may turn out to be one user.
        hashes = [zlib.crc32(user.encode()) for user in folded(distinct).to_list()]
        rows = numbered_as_part(table.rows, file_number).select(
            LINE,
            users.replace_strict(distinct, hashes).alias(_HASH),
            *roles,
        )
        note["spills"].append(_write_rows(path.with_suffix(f".{number}.parquet"), rows.sort(_HASH)))
        note["rows"] += len(rows)
        kind = [table.headers, table.unused, table.row_word, table.layout.separator]
        if kind not in note["kinds"]:
            note["kinds"].append(kind)
    _write_json(path, note)


def _note_path(spills: Path, file_number: int) -> Path:
    return spills / f"part-{file_number}.json"


def _notes(spills: Path, n_files: int) -> list[_Note]:
    return [json.loads(_note_path(spills, number).read_bytes()) for number in range(n_files)]


def _outline(notes: list[_Note], source: TableSource) -> Table:
    """The table of all events, without its rows. The files must fit together as on one machine."""
    tables = [
        Table(pl.DataFrame(), note["file"], word, unused, replace(source, separator=mark), headers)
        for note in notes
        for headers, unused, word, mark in note["kinds"]
    ]
    if not tables:
        raise InputError(f"{origin_of(source.source)} has no events.")
    row_words = {table.origin: table.row_word for table in tables}
    parts = [(note["file"], row_words.get(note["file"], "")) for note in notes]
    return replace(outline_of(tables, origin_of(source.source), _IDS), unused=[], parts=parts)


def _collect(
    source: TableSource,
    meanings: Meanings,
    spills: Path,
    n_files: int,
    number: int,
    count: int,
    path: Path,
) -> None:
    notes = _notes(spills, n_files)
    low, high = (_HASHES * each // count for each in (number, number + 1))
    is_own = pl.col(_HASH).is_between(low, high, "left")
    names = [name for note in notes for name in note["spills"]]
    scans = [pl.scan_parquet(spills / name, glob=False).filter(is_own) for name in names]
    rows = stacked_rows(pl.collect_all(scans)).sort(LINE)
    table = _outline(notes, source).with_rows(rows)
    settled = pl.DataFrame(schema={"user": pl.String, "item": pl.String, VIEW_LENGTH: pl.Int64})
    if len(rows):
        settled = with_view_lengths(interactions_of(table, meanings))
    with replacing(path) as file:
        settled.write_parquet(file, metadata={"rating_meaning": json.dumps(meanings.rating)})
