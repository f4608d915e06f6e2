"""The text of a file, in the encoding that is given or that charset-normalizer finds."""

import logging
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kgmotif.errors import InputError
from kgmotif.io.tables.compression import read_bytes, unpacking
from kgmotif.sources import setting

_WIDE = ("utf_16", "utf_32")
_ENCODINGS = ["ascii", "utf_8", *_WIDE, "cp1252"]
_BLOCK_BYTES = 1 << 23

log = logging.getLogger(__name__)


def read_text(path: Path, encoding: str | None = None) -> str:
    """A file's whole text, without a byte-order mark."""
    content = read_bytes(path)
    found = encoding or encoding_of(content)
    with decoding(path, encoding, found):
        return content.decode(found).removeprefix("\ufeff")


def encoding_of(content: bytes) -> str:
    """The first of UTF-8, UTF-16 and Windows-1252 that all the bytes are valid in."""
    from charset_normalizer import from_bytes

    # Only validity counts: its statistics take some valid UTF-8 for Windows-1252.
    matches = from_bytes(
        content,
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        cp_isolation=_ENCODINGS,
        preemptive_behaviour=False,
    )
    valid = {name for match in matches for name in match.could_be_from_charset}
    return next((name for name in _ENCODINGS if name in valid), "utf_8")


def encoding_of_file(path: Path) -> str:
    """What `encoding_of` gives for a file's content, which need not fit in memory."""
    with unpacking(path) as file:
        marked = encoding_of(file.read(4))
        if marked in _WIDE:
            return marked
        file.seek(0)
        blocks = iter(lambda: file.read(_BLOCK_BYTES) + file.readline(), b"")
        return "cp1252" if "cp1252" in map(encoding_of, blocks) else "utf_8"


@contextmanager
def decoding(path: Path, given: str | None, used: str) -> Iterator[None]:
    """A context for decoding a file, which says how to mend a failure and warns of a guess."""
    fix = f"name its encoding, as by {setting('encoding', 'cp1251')}."
    try:
        yield
    except UnicodeError:
        raise InputError(
            f"{path} is not {given or 'UTF-8'} text. Save it as UTF-8, or {fix}"
        ) from None
    if used == "cp1252" and not given:
        log.warning(f"{path} is read as Windows-1252. If letters come out wrong, {fix}")
