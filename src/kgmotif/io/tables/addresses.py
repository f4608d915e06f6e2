"""What a source's name says: where it is, its format, and the sheet or query after a `#`."""

import os
import re
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path, PurePath

Format = Enum("Format", "SERVER SQLITE WORKBOOK PARQUET ARROW DELTA JSON TEXT UNREAD")

ARCHIVES = ("7z", "br", "deflate", "lz4", "lzo", "rar", "snappy", "tar", "tgz", "z", "zst", "zstd")
"""Those that are not read."""

_OTHER_FORMATS = (
    *("accdb", "avro", "dbf", "doc", "docx", "dta", "duckdb", "h5", "hdf5", "mdb", "npy", "npz"),
    *("numbers", "orc", "pdf", "pickle", "pkl", "rdata", "rds", "sas7bdat", "sav", "sql"),
)
_COMPRESSED = re.compile(r"\.(gz|bz2|xz|zip)$", re.IGNORECASE)
# Spark's markers, checksums, notes, and what editors and downloads leave.
_ASIDE = re.compile(
    r"\.|_[^=]*$|~\$|(readme|licen[cs]e|(.*[-_.])?manifest|(md5|sha\d+)sums)(\.(txt|json))?$"
    r"|.*(\.(bak|crc|crdownload|ini|md|md5|partial|sha\d+|tmp)|~|\$folder\$|thumbs\.db)$",
    re.IGNORECASE,
)
_FORMATS = {
    **dict.fromkeys((*ARCHIVES, *_OTHER_FORMATS), Format.UNREAD),
    **dict.fromkeys(("arrow", "feather", "ipc"), Format.ARROW),
    **dict.fromkeys(("db", "sqlite", "sqlite3"), Format.SQLITE),
    **dict.fromkeys(("xlsx", "xlsm", "xlsb", "xls", "ods"), Format.WORKBOOK),
    **dict.fromkeys(("parquet", "pq"), Format.PARQUET),
    **dict.fromkeys(("jsonl", "ndjson", "json"), Format.JSON),
}
_WITH_PARTS = "|".join(
    name for name, kind in _FORMATS.items() if kind in (Format.SQLITE, Format.WORKBOOK)
)
_PART = "(?:#(?P<part>.*))?"
_SQLITE_URI = re.compile(f"sqlite:///(?P<place>[^#]+){_PART}", re.DOTALL)
# One slash, because a Path merges two. A password may hold a #.
_SERVER = re.compile(rf"(?P<place>[A-Za-z][\w+:-]+:/(?:/?[^@/\s]*@)?[^#]*){_PART}", re.DOTALL)
# These too must not be taken for a file, whose name a message would show.
_CONNECTION = re.compile(
    rf"(?P<place>(?:jdbc:|(?:[^#]*[\s;])?(?:password|pwd)\s*=)[^#]*){_PART}",
    re.DOTALL | re.IGNORECASE,
)
_FILE = re.compile(rf"(?P<place>.+?\.(?:{_WITH_PARTS})){_PART}", re.DOTALL | re.IGNORECASE)


@dataclass(frozen=True)
class Address:
    """The parts of a source's name: its place, its sheet or query, and its format.

    >>> address = Address.of("shop.db#SELECT * FROM sales")
    >>> address.place, address.part, address.format.name
    ('shop.db', 'SELECT * FROM sales', 'SQLITE')
    """

    place: str = field(repr=False)
    part: str | None
    format: Format

    @classmethod
    def of(cls, source: str | os.PathLike[str]) -> "Address":
        name = os.fspath(source)
        if name.startswith("file:///"):
            from urllib.request import url2pathname

            name = url2pathname(name.removeprefix("file://"))
        for pattern, kind in (
            (_SQLITE_URI, Format.SQLITE),
            (_SERVER, Format.SERVER),
            (_CONNECTION, Format.SERVER),
            (_FILE, None),
        ):
            if found := pattern.fullmatch(name):
                place = found["place"]
                return cls(place, found["part"], kind or format_of(place))
        return cls(name, None, format_of(name))


def unpacked_name(name: str | os.PathLike[str]) -> str:
    """A file's name without its folder, and without `.gz` and the like."""
    return _COMPRESSED.sub("", Path(name).name)


def extension_of(name: str | os.PathLike[str]) -> str:
    """The extension of the unpacked file, in lower case."""
    return Path(unpacked_name(name).lower()).suffix[1:]


def format_of(name: str | os.PathLike[str]) -> Format:
    return _FORMATS.get(extension_of(name), Format.TEXT)


def is_aside(path: PurePath) -> bool:
    """Whether a path within a folder or an archive is of something other than a table's rows.

    >>> [is_aside(Path(name)) for name in ("_SUCCESS", "_temporary/0/a.csv", "_day=1/a.csv")]
    [True, True, False]
    """
    return any(map(_ASIDE.match, path.parts))
