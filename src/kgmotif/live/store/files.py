"""Tells whether a store's files are still there, without opening them as SQLite would."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from kgmotif.errors import KgmotifError

LOCK_SUFFIX = "-lock"

Inodes = dict[Path, int | None]
"""For each path, which file it led to at some time."""


class StoreError(KgmotifError):
    """The store cannot be read or written."""


def inode_of(file: Path) -> int | None:
    """The number by which the file system knows a file, or None if it is missing."""
    try:
        return file.stat().st_ino
    except OSError:
        return None


def lost_file(inodes: Inodes) -> Path | None:
    """The first of these files that is no longer at its path."""
    return next((file for file, inode in inodes.items() if inode_of(file) != inode), None)


def require_not_lost(path: Path) -> None:
    """Refuse a database that was emptied, or removed while it was in use, which leaves its log."""
    if was_emptied(path.resolve()):
        raise StoreError(
            f"The store {path} has been emptied. Restore it. To go on without its events and "
            "deletions, remove it."
        )
    leftover = Path(f"{path.resolve()}-wal")
    # In this order, since a process that is making them makes the database first.
    if leftover.exists() and not path.exists():
        raise StoreError(
            f"The store {path} is missing, but its log is there. Restore the store. To go on "
            f"without its events and deletions, remove {leftover}."
        )


def was_emptied(file: Path) -> bool:
    """Whether a database that was in use is empty. A new one is older than its lock file."""
    with suppress(OSError):
        status = file.stat()
        lock = Path(f"{file}{LOCK_SUFFIX}")
        return status.st_size == 0 and status.st_mtime_ns > lock.stat().st_mtime_ns
    return False


def application_id_of(path: Path) -> int | None:
    """The number that says which program a database is for, or None if the file is no database.

    It takes no lock, and makes no file beside it.
    """
    address = f"{path.resolve().as_uri()}?mode=ro&immutable=1"
    with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as db:
        # Otherwise a file is refused while a checkpoint is making it longer.
        db.execute("PRAGMA writable_schema = ON")
        return int(db.execute("PRAGMA application_id").fetchone()[0])
    return None
