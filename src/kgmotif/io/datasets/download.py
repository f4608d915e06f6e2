"""Fetches a data set into the cache. A folder there is whole, or else absent."""

import logging
import zipfile
import zlib
from http.client import HTTPException, IncompleteRead
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.error import HTTPError
from urllib.request import urlopen

from kgmotif import progress
from kgmotif.errors import InputError, LimitError, unknown_name
from kgmotif.files import tidying_up_when_stopped
from kgmotif.io.datasets.folders import reader_of
from kgmotif.io.datasets.listing import CACHE_VARIABLE, DATASETS

MAX_BYTES = 8 << 30
MAX_FILES = 1_000
_SILENT_SECONDS = 60
_PART = 1 << 20

log = logging.getLogger(__name__)


def download_dataset(name: str, *, mirror: str | None = None) -> Path:
    """The folder of a listed data set, which is downloaded unless it is in the cache.

    Args:
        name: One of the names that `kgmotif datasets` lists.
        mirror: The address of a folder that holds the publisher's archive under the same name.

    Returns:
        The folder, which `Dataset.read` takes.

    Raises:
        InputError: If the name is not listed, or the data set has no public archive.
        KgmotifError: If the download fails.
    """
    if name not in DATASETS:
        raise unknown_name("data set", name, DATASETS)
    listed = DATASETS[name]
    if listed.folder.is_dir():
        return listed.folder
    if not listed.is_public:
        raise InputError(f"{name} has no public archive. {listed.advice}")
    address = f"{mirror.rstrip('/')}/{Path(listed.address).name}" if mirror else listed.address
    try:
        listed.folder.parent.mkdir(parents=True, exist_ok=True)
        scratch = TemporaryDirectory(".partial", f".{name}.", listed.folder.parent)
    except OSError as error:
        raise InputError(
            f"Cannot write in {listed.folder.parent}: {error.strerror}. "
            f"Set {CACHE_VARIABLE} to another folder."
        ) from None
    log.info(f"Downloading {address}. Terms: {listed.terms}.")
    with tidying_up_when_stopped(), scratch:
        archive = Path(scratch.name, "archive.zip")
        _fetch(address, archive)
        unpacked = _unpack(archive, address)
        # Another process may have been quicker.
        if not listed.folder.is_dir():
            unpacked.rename(listed.folder)
    return listed.folder


def _fetch(address: str, archive: Path) -> None:
    try:
        with urlopen(address, timeout=_SILENT_SECONDS) as reply, archive.open("wb") as file:
            size = int(reply.headers.get("Content-Length", 0))
            with progress.task("Downloading", size or None) as advance:
                while part := reply.read(_PART):
                    advance(file.write(part))
                    _check_size(address, max(size, file.tell()))
            if file.tell() < size:
                raise IncompleteRead(b"", size - file.tell())
    except (OSError, HTTPException, ValueError) as error:
        if isinstance(error, HTTPError):
            error.close()
        cause = "it broke off" if isinstance(error, IncompleteRead) else error
        raise InputError(
            f"Cannot download {address}: {getattr(error, 'reason', cause)}. Check the connection "
            "and try again, or get the archive in another way and give its unpacked folder."
        ) from None


def _unpack(archive: Path, address: str) -> Path:
    """Extract a ZIP archive into a folder.

    `zipfile` makes no links, keeps every name inside the folder, and holds to stated sizes.
    """
    folder = archive.with_suffix("")
    try:
        with zipfile.ZipFile(archive) as opened:
            members = opened.infolist()
            _check_size(address, sum(member.file_size for member in members), len(members))
            opened.extractall(folder)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"{address} is not a whole ZIP archive: {error}.") from None
    for place in (folder, *sorted(folder.glob("*/"))):
        if reader_of(place):
            return place
    raise InputError(f"{address} holds no data set that kgmotif knows.")


def _check_size(address: str, n_bytes: int, n_files: int = 1) -> None:
    if n_bytes > MAX_BYTES or n_files > MAX_FILES:
        raise LimitError(
            f"{address} is over the limit of {MAX_BYTES >> 30} GB and {MAX_FILES:,} files. "
            "If it is the right archive, unpack it yourself and give its folder."
        )
