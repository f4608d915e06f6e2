"""Values of any type as a text file would hold them."""

import json
from contextlib import suppress
from typing import Any

import polars as pl

from kgmotif.data.ids import id_text


def cell_text(value: Any) -> str:
    """A value as a text file would hold it.

    >>> cell_text(("Crime", "Comédie")), cell_text(7)
    ('["Crime", "Comédie"]', '7')
    """
    if isinstance(value, bytes | bytearray | memoryview):
        return _bytes_text(bytes(value))
    if hasattr(value, "__len__") and hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple | dict):
        return json.dumps(value, default=cell_text, ensure_ascii=False)
    return id_text(value)


def column_text(cells: pl.Series) -> pl.Series:
    """The text of a column of bytes or of Python objects, which Polars cannot convert."""
    if cells.dtype == pl.Object:
        texts = [None if cell is None else cell_text(cell) for cell in cells]
        return pl.Series(cells.name, texts, pl.String)
    values = cells.drop_nulls().unique()
    texts = list(map(_bytes_text, values.to_list()))
    return cells.replace_strict(values, texts, default=None, return_dtype=pl.String)


def _bytes_text(value: bytes) -> str:
    """Each value by itself, so that an id is the same in every file.

    >>> [_bytes_text(value) for value in (b"A-7", bytes([0, 255]), bytes(range(16)))]
    ['A-7', '00ff', '00010203-0405-0607-0809-0a0b0c0d0e0f']
    """
    with suppress(UnicodeError):
        text = value.decode()
        if "".join(text.split()).isprintable() and text.strip(" ") == text.strip():
            return text
    digits = value.hex()
    if len(value) != 16:
        return digits
    return f"{digits[:8]}-{digits[8:12]}-{digits[12:16]}-{digits[16:20]}-{digits[20:]}"
