"""The bytes of a file that may be compressed."""

import bz2
import gzip
import lzma
import re
import zipfile
import zlib
from io import BufferedIOBase
from pathlib import Path, PurePosixPath
from typing import cast

from kgmotif.errors import InputError, quoted
from kgmotif.files import claim_input
from kgmotif.io.tables.addresses import is_aside

UNREADABLE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


class EmptyError(InputError):
    """A file holds nothing. Among the parts of a table, that is no mistake."""


def unpacking(path: Path) -> BufferedIOBase:
    """The file, opened to give its content unpacked."""
    match path.suffix.lower():
        case ".gz":
            return gzip.open(path)
        case ".bz2":
            return bz2.open(path)
        case ".xz":
            return lzma.open(path)
        case ".zip":
            try:
                with zipfile.ZipFile(path) as archive:
                    return cast(BufferedIOBase, archive.open(zipped_name(path)))
            except RuntimeError:
                raise InputError(
                    f"{path} is encrypted, or packed in an unusual way. Unpack it first."
                ) from None
    return path.open("rb")


def zipped_name(path: Path) -> str:
    """The name of the one table in a ZIP archive."""
    try:
        with zipfile.ZipFile(path) as archive:
            files = [each.filename for each in archive.infolist() if not each.is_dir()]
    except UNREADABLE as error:
        raise _unreadable(path, error) from None
    names = [name for name in files if not is_aside(PurePosixPath(name))]
    if len(names) != 1:
        held = f"{len(names):,} files, such as {quoted(names[:3])}" if names else "no table"
        raise InputError(
            f"{path} holds {held}. An archive is read if it holds one table. "
            "Unpack it, and name a file or the folder."
        )
    return names[0]


def read_bytes(path: Path) -> bytes:
    """A file's content, unpacked if its name says that it is compressed."""
    claim_input(path)
    try:
        with unpacking(path) as file:
            return file.read()
    except UNREADABLE as error:
        raise _unreadable(path, error) from None


def _unreadable(path: Path, error: Exception) -> InputError:
    # A mistyped address is taken for a file, and may hold a password.
    name = re.sub(r":(?![/\\]).*@", ":***@", str(path))
    return InputError(f"Cannot read {name}: {getattr(error, 'strerror', '') or error}.")
