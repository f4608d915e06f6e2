"""The bytes or the text of a file that may be gzipped."""

import gzip
import logging
import zlib
from io import BufferedIOBase
from pathlib import Path

from kgmotif.data.tables.layout import setting
from kgmotif.errors import InputError
from kgmotif.files import claim_input

UNREADABLE = (OSError, EOFError, zlib.error)
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_32", "cp1252"]

log = logging.getLogger(__name__)


def unpacking(path: Path) -> BufferedIOBase:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


def read_bytes(path: Path) -> bytes:
    """A file's content, unpacked if its name ends in `.gz`."""
    claim_input(path)
    try:
        with unpacking(path) as file:
            return file.read()
    except UNREADABLE as error:
        raise InputError(
            f"Cannot read {path}: {getattr(error, 'strerror', '') or error}."
        ) from None


def read_text(path: Path, encoding: str | None = None) -> str:
    """By default in the first of UTF-8, UTF-16 and Windows-1252 that the whole file is valid in."""
    content, fix = read_bytes(path), f"name its encoding, as by {setting('encoding', 'cp1251')}."
    try:
        used = encoding or encoding_of(content)
        text = content.decode(used)
    except UnicodeError:
        raise InputError(
            f"{path} is not {encoding or 'UTF-8'} text. Save it as UTF-8, or {fix}"
        ) from None
    if used == "cp1252" and not encoding:
        log.warning(f"{path} is read as Windows-1252. If letters come out wrong, {fix}")
    return text.removeprefix("\ufeff")


def encoding_of(content: bytes) -> str:
    from charset_normalizer import from_bytes

    # With a larger sample, its statistics take some valid UTF-8 for Windows-1252.
    found = from_bytes(
        content, steps=1, chunk_size=1, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    ).best()
    return found.encoding if found else "utf-8"
