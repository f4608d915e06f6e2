"""The parts of a table that is named by a list, a folder or a glob pattern."""

import glob
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from kgmotif.errors import InputError
from kgmotif.io.tables.addresses import Address, Format, format_of, is_aside, unpacked_name
from kgmotif.io.tables.compression import zipped_name
from kgmotif.io.tables.lakes import committed, is_delta, lake_around
from kgmotif.sources import TableSource, is_path

_WILDCARD = re.compile(r"[*?[]")
_PARTITION = re.compile(r"(\w[\w .-]*)=(.*)")
_DAY_NAMES = ("dt", "ds", "day")
_ISO_DATE = re.compile(r"\d{4}-?\d\d-?\d\d")
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
_PARQUET_MARK = b"PAR1"

Partition = dict[str, str | None]
"""The columns that the names of a file's folders state, as `date=2024-05-01` does."""


@dataclass(frozen=True)
class Part(Address):
    """A file, a Delta table or a query."""

    partition: Partition = field(default_factory=dict)


def named_sources(source: Any) -> list[Any]:
    """A list of tables as it is, and one table as a list."""
    return list(source) if _is_list_of_tables(source) else [source]


def parts_of(source: Any) -> list[Any]:
    """The parts of a table.

    Each once, in the order given. What has no name, as a data frame, stays as it is.
    """
    parts: dict[Any, Any] = {}
    with_layout: list[Any] = []
    for each in named_sources(source):
        if isinstance(each, TableSource):
            with_layout += parts_of(each.source)
        for part in _named(Address.of(each)) if is_path(each) else [each]:
            parts.setdefault(_identity(part), part)
    # A file that is also named in a TableSource is read as that says.
    for part in with_layout:
        parts.pop(_identity(part), None)
    return list(parts.values())


def _identity(part: Any) -> Any:
    return (os.path.realpath(part.place), part.part) if isinstance(part, Part) else id(part)


def _is_list_of_tables(source: Any) -> bool:
    """A list may also hold the rows of one table."""
    if not isinstance(source, list | tuple) or not source:
        return False
    return all(map(_is_table, source))


def _is_table(source: Any) -> bool:
    # Asked of its class, since a LazyFrame warns when it is asked for its columns.
    is_frame = hasattr(type(source), "columns")
    return is_frame or is_path(source) or isinstance(source, TableSource)


def _named(address: Address) -> list[Part]:
    if address.format is Format.SERVER:
        return [Part(address.place, address.part, address.format)]
    given = Path(address.place)
    if not address.place:
        raise InputError("The name of a file is empty.")
    # A name that exists is no pattern, whatever signs it holds.
    is_pattern = not os.path.lexists(given) and _WILDCARD.search(address.place)
    if is_pattern or os.path.isdir(given):  # noqa: PTH112 (Path.is_dir raises for a long name)
        paths = sorted(_matching(given) if is_pattern else _below(given), key=_natural_order)
        if not paths:
            raise InputError(f"Found no file of a table at {given}.")
        _refuse_packed_copies(paths)
    elif address.format is Format.SQLITE:
        return [Part(address.place, address.part, address.format)]
    else:
        paths = [given]
    return [
        Part(str(path), address.part, _format_at(path), _partition_of(path))
        for path in _with_whole_lakes(paths)
    ]


def _below(folder: Path) -> Iterator[Path]:
    """The files below a folder, with a Delta table as one."""
    if is_delta(folder):
        yield folder
        return
    files: list[Path] = []
    for path in folder.iterdir():
        if not is_aside(Path(path.name)) and not _leads_back(path):
            files += _below(path) if path.is_dir() else [path]
    yield from committed(files, folder)


def _leads_back(path: Path) -> bool:
    return path.is_symlink() and path.parent.resolve().is_relative_to(path.resolve())


def _matching(pattern: Path) -> Iterator[Path]:
    base = next((folder for folder in pattern.parents if os.path.lexists(folder)), Path())
    rest = pattern.relative_to(base)
    for name in glob.glob(str(rest), root_dir=base, recursive=True):  # noqa: PTH207
        # A pattern such as _*.csv asks for what is otherwise passed over.
        if is_aside(rest) or not is_aside(Path(name)):
            path = base / name
            yield from _below(path) if path.is_dir() else [path]


def _natural_order(path: Path) -> list[list[str | int]]:
    """A sort key by which day-9 comes before day-10."""
    return [
        [int(run) if place % 2 else run for place, run in enumerate(re.split("([0-9]+)", name))]
        for name in path.parts
    ]


def _refuse_packed_copies(paths: list[Path]) -> None:
    first_of: dict[Path, Path] = {}
    for path in paths:
        first = first_of.setdefault(path.parent / unpacked_name(path), path)
        if first != path:
            raise InputError(
                f"{first} and {path} seem to be one file, whose rows would count twice. "
                "Move one away, or give a pattern that matches only one."
            )


def _with_whole_lakes(paths: list[Path]) -> list[Path]:
    """A Delta table takes the place of its files, which also hold the rows that it has deleted."""
    lake_of = cache(lake_around)
    named = {path.resolve() for path in paths if format_of(path) is Format.PARQUET}

    @cache
    def whole(lake: Path) -> Path:
        files = (path for path in lake.rglob("*.parquet") if not is_aside(path.relative_to(lake)))
        if not named.issuperset(files):
            raise InputError(
                f"The files in {lake} belong to a Delta table, and may hold rows that it has "
                "deleted. Name that folder."
            )
        return lake

    found = []
    for path in paths:
        is_stored = format_of(path) in (Format.PARQUET, Format.UNREAD)
        lake = lake_of(path.resolve().parent) if is_stored and path.is_file() else None
        found.append(whole(lake) if lake else path)
    return found


def _format_at(path: Path) -> Format:
    if not os.path.lexists(path):
        return format_of(path)
    if path.is_dir():
        return Format.DELTA
    if path.suffix.lower() == ".zip":
        return format_of(zipped_name(path))
    if not path.suffix and path.is_file():
        # Hive and Athena give their files no extension.
        with path.open("rb") as file:
            if file.read(len(_PARQUET_MARK)) == _PARQUET_MARK:
                return Format.PARQUET
    return format_of(path)


def _partition_of(path: Path) -> Partition:
    """The values that a file's folders state. They stay text, so that 007 keeps its zeros.

    >>> _partition_of(Path("log/shop=A%2FB/year=2024/month=5/day=1/part-0.csv"))
    {'shop': 'A/B', 'year': '2024', 'month': '5', 'day': '1', 'date': '2024-05-01'}
    """
    stated = filter(None, map(_PARTITION.fullmatch, path.parent.parts))
    values = {each[1]: None if each[2] == _NO_VALUE else unquote(each[2]) for each in stated}
    day = [values.get(name) or "" for name in ("year", "month", "day")]
    if all(map(str.isdigit, day)):
        values.setdefault("date", "-".join(number.zfill(2) for number in day))
    for name in _DAY_NAMES:
        if _ISO_DATE.fullmatch(values.get(name) or ""):
            values.setdefault("date", values[name])
    return values
