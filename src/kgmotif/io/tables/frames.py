"""Tables whose columns carry their own names and types: data frames, Parquet and JSON."""

import json
import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import polars as pl

from kgmotif.errors import InputError
from kgmotif.io.tables.compression import EmptyError
from kgmotif.io.tables.from_pandas import from_pandas

REFUSED = (pl.exceptions.PolarsError, pl.exceptions.PanicException)
_ANY_ZONE = "POLARS_IGNORE_TIMEZONE_PARSE_ERROR"
# Python's json writes these for numbers, though they are not JSON.
_NOT_FINITE = r"(?:NaN|-?Infinity)(?=\s*[,}\]])"
_STRING = r'"(?:[^"\\\n]|\\.)*+"'

_zone_setting = threading.RLock()


@contextmanager
def allowing_offsets() -> Iterator[None]:
    """A context in which Polars reads a time zone such as +05:30, which Arrow allows."""
    with _zone_setting:
        was_set = _ANY_ZONE in os.environ
        os.environ.setdefault(_ANY_ZONE, "1")
        try:
            yield
        finally:
            if not was_set:
                del os.environ[_ANY_ZONE]


def with_named_zones(frame: pl.DataFrame) -> pl.DataFrame:
    """The table, with times at a bare offset put in UTC. Call it in `allowing_offsets`."""
    zones = {name: getattr(dtype, "time_zone", None) or "" for name, dtype in frame.schema.items()}
    bare = [name for name, zone in zones.items() if ":" in zone or zone.startswith(("+", "-"))]
    return frame.with_columns(frame[name].dt.convert_time_zone("UTC") for name in bare)


def from_frame(source: Any) -> pl.DataFrame:
    if isinstance(source, pl.LazyFrame):
        return source.collect()
    if isinstance(source, pl.DataFrame):
        return source
    try:
        with allowing_offsets():
            if hasattr(source, "select_dtypes"):
                return with_named_zones(from_pandas(source))
            # All of a column decides its type, so that 4.5 may follow any number of 4s.
            return with_named_zones(pl.DataFrame(source, strict=False, infer_schema_length=None))
    except (TypeError, ValueError, ImportError, *REFUSED) as error:
        raise InputError(f"Cannot use a {type(source).__name__} as a table: {error}") from None


def from_parquet(content: bytes, origin: str) -> pl.DataFrame:
    if not content:
        raise EmptyError(f"{origin} is empty.")
    try:
        with allowing_offsets():
            return with_named_zones(pl.read_parquet(content))
    except REFUSED as error:
        raise InputError(f"Cannot read {origin} as Parquet: {error}") from None


def from_arrow_file(content: bytes, origin: str) -> pl.DataFrame:
    read = pl.read_ipc if content.startswith(b"ARROW1") else pl.read_ipc_stream
    try:
        with allowing_offsets():
            return with_named_zones(read(content))
    except (OSError, *REFUSED) as error:
        raise InputError(f"Cannot read {origin} as Arrow: {error}") from None


def from_json(text: str, origin: str) -> pl.DataFrame:
    """JSON text as a table.

    An object on each line, or one list of objects. `{"user": {"id": 1}}` gives `user.id`.
    """
    if not text or text.isspace():
        raise EmptyError(f"{origin} is empty.")
    if ("NaN" in text or "Infinity" in text) and re.search(_NOT_FINITE, text):
        text = re.sub(f"({_STRING})|{_NOT_FINITE}", lambda found: found[1] or "null", text)
    is_list = text.lstrip().startswith("[")
    read = pl.read_json if is_list else pl.read_ndjson
    try:
        frame = read(text.encode(), infer_schema_length=None)
        return frame.unnest(pl.selectors.struct(), separator=".")
    except REFUSED as error:
        _name_bad_line([text] if is_list else text.split("\n"), origin)
        raise InputError(f"Cannot read {origin} as JSON objects, one a line: {error}") from None


def _name_bad_line(documents: list[str], origin: str) -> None:
    """Raise an error for the first line that is not JSON. Polars does not say where it failed."""
    for before, document in enumerate(documents):
        try:
            json.loads(document.rstrip() or "{}")
        except json.JSONDecodeError as error:
            line = before + error.lineno
            raise InputError(f"{origin}, line {line} is not JSON: {error.msg}.") from None
        except (ValueError, RecursionError):
            return
