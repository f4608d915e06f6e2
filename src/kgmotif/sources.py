"""What may be given as a table, and the settings that say how to read it. `io.tables` reads it."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeAlias, TypeGuard

from kgmotif.errors import InputError


class Frame(Protocol):
    """A table in memory, such as one of pandas, Polars or Arrow."""

    @property
    def columns(self) -> object:
        """Its columns or their names, by which it is told from other sources."""


@dataclass(frozen=True)
class Layout:
    """The settings of a `TableSource`, which documents them. None means: tell it from the table."""

    separator: str | None = None
    encoding: str | None = None
    header: Sequence[str] | None = None
    decimal: str | None = None
    date_format: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    rating_scale: str | None = None
    missing_ids: Sequence[str] | None = None
    event_types: Mapping[str, str] | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f"The decimal mark is '.' or ',', not {self.decimal!r}.")
        if self.separator is not None and not self.separator.strip('\r\n"'):
            raise InputError(f"{self.separator!r} cannot be a separator.")
        try:
            "".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise InputError(f"{self.encoding!r} is not a text encoding.") from None


@dataclass(frozen=True)
class _Named:
    """The source of a `TableSource`. It is a base class only so that it is the first argument."""

    # Not shown, because a database's address may hold a password.
    source: "Source" = field(repr=False)


@dataclass(frozen=True)
class TableSource(Layout, _Named):
    """A table and how to read it. It goes wherever a path or a data frame does.

    Args:
        source: A file, a folder, a glob pattern, a query, a data frame, or a list of these.
        separator: What stands between the cells of a text file.
        encoding: A text file's encoding, such as "cp1251".
        header: The names of the columns, if the file starts without them.
        decimal: "." or ",".
        date_format: How dates are written, such as "%d/%m/%Y".
        columns: The header of each role, such as `{"item": "SKU"}`. "" leaves a role out.
        rating_scale: Of events: "counts", or the ends, as "1..5". Other numbers mean no rating.
        missing_ids: Of events: all the ids that stand for no user or item, such as `["guest"]`.
        event_types: Of events: what their own types mean, as `{"tap": "view", "ad": "ignore"}`.

    Raises:
        InputError: The separator, the encoding or the decimal mark is not a possible one.
    """


Source: TypeAlias = (
    str | os.PathLike[str] | Frame | Mapping[str, Any] | TableSource | Sequence["Source"]
)
"""A file, a folder, a pattern, a workbook's sheet, a query, a data frame, a dict of columns, a
`TableSource`, or a list of these. A list of dicts is the rows of one table."""


def is_path(source: object) -> TypeGuard[str | os.PathLike[str]]:
    """Whether a source is given by its name."""
    return isinstance(source, str | os.PathLike)


def setting(name: str, value: str) -> str:
    """The advice to set something in a `Layout`, for each way to do so.

    >>> setting("date_format", "%s")
    "--date-format '%s' (date_format in a description or a TableSource)"
    """
    return f"--{name.replace('_', '-')} {value!r} ({name} in a description or a TableSource)"
