"""What a source's name says: where it is, its format, and the sheet or query after a `#`."""

import os
import re
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

Format = Enum("Format", "SERVER SQLITE WORKBOOK PARQUET JSON TEXT")

_FORMATS = {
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
_SERVER = re.compile(rf"(?P<place>[A-Za-z][\w+]+:/(?:/?[^@/\s]*@)?[^#]*){_PART}", re.DOTALL)
_FILE = re.compile(rf"(?P<place>.+?\.(?:{_WITH_PARTS})){_PART}", re.DOTALL | re.IGNORECASE)


@dataclass(frozen=True)
class Address:
    """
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
        for pattern, kind in (
            (_SQLITE_URI, Format.SQLITE),
            (_SERVER, Format.SERVER),
            (_FILE, None),
        ):
            if found := pattern.fullmatch(name):
                place = found["place"]
                return cls(place, found["part"], kind or _format_of(place))
        return cls(name, None, _format_of(name))


def extension_of(name: str | os.PathLike[str]) -> str:
    """In lower case, and without `.gz`."""
    return Path(Path(name).name.lower().removesuffix(".gz")).suffix[1:]


def _format_of(name: str) -> Format:
    return _FORMATS.get(extension_of(name), Format.TEXT)
