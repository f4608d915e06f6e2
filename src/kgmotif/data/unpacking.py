"""Opens a file that may be gzipped, for readers that do not want all of it at once."""

import gzip
import zlib
from io import BufferedIOBase
from pathlib import Path

UNREADABLE = (OSError, EOFError, zlib.error)


def unpacking(path: Path) -> BufferedIOBase:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")
