"""Tables whose columns carry their own names and types: data frames, Parquet and JSON."""

import json
from collections.abc import Iterator
from typing import Any

import polars as pl

from kgmotif.errors import InputError

_REFUSED = (pl.exceptions.PolarsError, pl.exceptions.PanicException)


def from_frame(source: Any) -> pl.DataFrame:
    if isinstance(source, pl.LazyFrame):
        return source.collect()
    if isinstance(source, pl.DataFrame):
        return source
    if hasattr(source, "select_dtypes"):
        # A pandas column of objects may mix numbers, text, lists and UUIDs.
        mixed = source.loc[:, source.dtypes == "object"].map(cell_text, na_action="ignore")
        source = source.copy(deep=False)
        source[mixed.columns] = mixed.astype("string")
        if any(source.index.names) and not source.columns.isin(source.index.names).any():
            source = source.reset_index()
    try:
        # All of a column decides its type, so that 4.5 may follow any number of 4s.
        return pl.DataFrame(source, strict=False, infer_schema_length=None)
    except (TypeError, ValueError, ImportError, *_REFUSED) as error:
        raise InputError(f"Cannot use a {type(source).__name__} as a table: {error}") from None


def cell_text(value: Any) -> str:
    """A value of any type as a text file would hold it.

    >>> cell_text(("Crime", "Comédie")), cell_text(7)
    ('["Crime", "Comédie"]', '7')
    """
    if hasattr(value, "__len__") and hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple | dict):
        return json.dumps(value, default=str, ensure_ascii=False)
    return value.hex() if isinstance(value, bytes) else str(value)


def from_parquet(content: bytes, origin: str) -> pl.DataFrame:
    try:
        return pl.read_parquet(content)
    except _REFUSED as error:
        raise InputError(f"Cannot read {origin} as Parquet: {error}") from None


def from_json(text: str, origin: str) -> pl.DataFrame:
    """An object on each line, or one list of objects. `{"user": {"id": 1}}` gives `user.id`."""
    if not text or text.isspace():
        raise InputError(f"{origin} is empty.")
    is_list = text.lstrip().startswith("[")
    read = pl.read_json if is_list else pl.read_ndjson
    try:
        try:
            frame = read(text.encode(), infer_schema_length=None)
        except _REFUSED:
            strict = _strict_json([text] if is_list else text.split("\n"), origin)
            frame = read("\n".join(strict).encode(), infer_schema_length=None)
        return frame.unnest(pl.selectors.struct(), separator=".")
    except (*_REFUSED, RecursionError) as error:
        raise InputError(f"Cannot read {origin} as JSON objects, one a line: {error}") from None


def _strict_json(documents: list[str], origin: str) -> Iterator[str]:
    """Polars refuses the NaN that Python writes, and does not say on which line it failed."""
    for before, document in enumerate(documents):
        try:
            if document.strip():
                yield json.dumps(json.loads(document, parse_constant=lambda _: None))
        except ValueError as error:
            line, problem = getattr(error, "lineno", 1), getattr(error, "msg", error)
            raise InputError(f"{origin}, line {before + line} is not JSON: {problem}.") from None
