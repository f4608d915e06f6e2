"""Writing a result in the format asked for, a part at a time."""

import json
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl
from polars.io.plugins import register_io_source

from kgmotif.cli.options import Format
from kgmotif.cli.terminal import aligned
from kgmotif.errors import InputError, listed
from kgmotif.files import check_writable, replacing
from kgmotif.io.tables.delimited import spreadsheet_safe
from kgmotif.text import printable

_BY_EXTENSION = {
    ".csv": Format.CSV,
    ".jsonl": Format.JSONL,
    ".ndjson": Format.JSONL,
    ".parquet": Format.PARQUET,
    ".txt": Format.TABLE,
    ".svg": Format.SVG,
    ".dot": Format.DOT,
    ".gv": Format.DOT,
    ".html": Format.HTML,
    ".htm": Format.HTML,
    ".ttl": Format.TURTLE,
    ".owl": Format.RDFXML,
    ".rdf": Format.RDFXML,
}
_TABULAR = (Format.TABLE, Format.CSV, Format.JSONL, Format.PARQUET)


@dataclass(frozen=True)
class Result:
    """Views of one result. Only the one asked for is computed.

    Attributes:
        frames: For Parquet, and for any format that has no view of its own.
        flat: For CSV, where `frames` has nested columns.
        records: For JSON Lines: where its objects are not the rows of `frames`.
        lines: For people.
        documents: For SVG, DOT, HTML and RDF: the whole text, or its parts in order.
    """

    frames: Callable[[], Iterable[pl.DataFrame]]
    flat: Callable[[], Iterable[pl.DataFrame]] | None = None
    records: Callable[[], Iterable[Mapping[str, Any]]] | None = None
    lines: Callable[[], Iterable[str]] | None = None
    documents: Mapping[Format, Callable[[], str | Iterable[str]]] = field(default_factory=dict)


class Output:
    """Where a result goes, and in what format.

    It is made before the work starts, so that a bad destination costs no time. `documents` names
    the formats that the result will have beyond the tabular ones.
    """

    def __init__(
        self, format_: Format | None, path: Path | None, documents: Collection[Format] = ()
    ) -> None:
        offered = [*_TABULAR, *documents]
        if path is not None:
            check_writable(path)
            format_ = format_ or _BY_EXTENSION.get(path.suffix.lower())
            if format_ is None:
                endings = [ending for ending, kind in _BY_EXTENSION.items() if kind in offered]
                raise InputError(
                    f"Cannot tell a format from the name {path}. "
                    f"End it in {listed(endings, 'or')}, or give --format."
                )
        elif format_ is Format.PARQUET:
            raise InputError("Parquet needs a file: add -o FILE.")
        self.format = format_ or Format.TABLE
        self.path = path
        if self.format not in offered:
            raise InputError(
                f"This command cannot write {self.format}. Choose {listed(offered, 'or')}."
            )

    @property
    def is_screen(self) -> bool:
        """Whether it is a table on standard output."""
        return self.format is Format.TABLE and self.path is None

    def write(self, result: Result) -> None:
        """Write the view of the result that the format asks for."""
        if self.path is not None:
            with replacing(self.path) as file:
                self._write_to(file, result)
        elif self.is_screen:
            show(self._lines(result))
        elif sys.stdout.isatty():
            # As lines, which progress bars make room for.
            show(line for text in self._texts(result) for line in text.rstrip("\n").split("\n"))
        else:
            self._write_to(sys.stdout.buffer, result)
            sys.stdout.buffer.flush()

    def _write_to(self, file: BinaryIO, result: Result) -> None:
        if self.format is Format.PARQUET:
            _write_parquet(file, iter(result.frames()))
        else:
            for text in self._texts(result):
                file.write(text.encode())

    def _texts(self, result: Result) -> Iterator[str]:
        if self.format is Format.TABLE:
            yield from (f"{printable(line)}\n" for line in self._lines(result))
        elif self.format is Format.CSV:
            for number, frame in enumerate((result.flat or result.frames)()):
                yield spreadsheet_safe(frame).write_csv(include_header=number == 0)
        elif self.format not in _TABULAR:
            document = result.documents[self.format]()
            yield from [document] if isinstance(document, str) else document
        elif result.records:
            for record in result.records():
                yield json.dumps(record, ensure_ascii=False) + "\n"
        else:
            for frame in result.frames():
                # Only pattern reasons have a pattern. In a string, these quotes would be escaped.
                text = frame.write_ndjson()
                yield text.replace(',"pattern":null', "").replace(',"parts":null', "")

    @staticmethod
    def _lines(result: Result) -> Iterable[str]:
        if result.lines:
            return result.lines()
        table = pl.concat((result.flat or result.frames)())
        return aligned(table.columns, table.iter_rows())


def show(lines: Iterable[str]) -> None:
    """Print lines safely, with "?" for what the terminal's encoding lacks."""
    encoding = sys.stdout.encoding or "utf-8"
    for line in lines:
        print(printable(line).encode(encoding, "replace").decode(encoding))
    sys.stdout.flush()


def _write_parquet(file: BinaryIO, frames: Iterator[pl.DataFrame]) -> None:
    """Stream the frames into one file, without holding them all."""
    first = next(frames)
    parts = register_io_source(lambda *_: chain([first], frames), schema=first.schema)
    parts.sink_parquet(file)
