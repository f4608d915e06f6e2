"""A SQLite file in WAL mode that threads and processes share.

Before version 3.51.3, SQLite can corrupt such a file when one connection checkpoints while another
commits (https://sqlite.org/wal.html#walresetbug). Its own locks allow that, so every commit, with
the automatic checkpoint that follows it, and every other checkpoint takes a turn at a lock of ours.
The checkpoint on closing needs no turn: SQLite makes it only while no other connection is open.

Only SQLite may open these files. On POSIX, closing a file drops all the process's locks on it.
"""

import logging
import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from kgmotif.errors import KgmotifError

LOCK_SUFFIX = "-lock"
_PATIENCE_SECONDS = 30
# A checkpoint that waits for a reader keeps posts waiting, so it lets them in between its tries.
_CHECKPOINT_WAIT_MILLISECONDS = 20
_SECONDS_BETWEEN_CHECKPOINTS = 0.05
_SECONDS_TO_AWAIT_A_CONNECTION = 1
_DAMAGE_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)

Inodes = dict[Path, int | None]

log = logging.getLogger(__name__)


class StoreError(KgmotifError):
    """The store cannot be read or written."""


class WalDatabase:
    """Connections to one file. It writes only while its files are the ones that it opened.

    Attributes:
        inodes: Which files these are: the database, its log, and the log's index.
        fault: Why nothing more may be written; else None.
    """

    def __init__(self, path: Path, *, is_writer: bool) -> None:
        self.path = path
        self.inodes: Inodes = {}
        self.fault: str | None = None
        # SQLite keeps its log beside the target of a link.
        self._file = path.resolve()
        self._log = Path(f"{self._file}-wal")
        self._is_writer = is_writer
        self._idle: list[sqlite3.Connection] = []
        self._lock_file = Path(f"{self._file}{LOCK_SUFFIX}")
        self._lock: sqlite3.Connection | None = None
        self._lock_inode: int | None = None
        # Threads queue here, since SQLite's own waiting sleeps and tries again, which is unfair.
        self._thread_turn = threading.Lock()

    def use_log(self) -> None:
        """Switch to WAL mode, and note the files, which stay for as long as a connection does."""
        if self.rows("PRAGMA journal_mode") != [("wal",)]:
            with self._turn():
                self.rows("PRAGMA journal_mode = WAL")
        self.rows("PRAGMA schema_version")
        files = (self._file, self._log, Path(f"{self._file}-shm"))
        self.inodes = {file: _inode(file) for file in files}

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()
        self._close_lock()
        self.inodes = {}

    def rows(self, query: str, *values: Any) -> list[Any]:
        with self._connection() as db:
            return db.execute(query, values).fetchall()

    def uncached_rows(self, query: str) -> list[Any]:
        """As the files have them now, whatever pages the open connections remember."""
        self.require_sound()
        try:
            with closing(self._connect()) as db:
                return db.execute(query).fetchall()
        except sqlite3.Error as error:
            raise self._noted(error) from error

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """When it ends without an error, it is on disk, in the files that a restart would open."""
        self.require_sound()
        with self._turn(), self._connection() as db, db:
            db.execute("BEGIN IMMEDIATE")
            # Pages in memory would hide that the file has been overwritten.
            db.execute("PRAGMA shrink_memory")
            yield db
        self.require_sound()

    def empty_log(self) -> bool:
        """Move the log's pages into the database. False if a long read keeps them there."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            with self._turn(), self._connection() as db, _impatient(db):
                [(is_blocked, _, _)] = db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            if not is_blocked or time.monotonic() > deadline:
                return not is_blocked
            time.sleep(_SECONDS_BETWEEN_CHECKPOINTS)

    def require_sound(self) -> None:
        """Raise the fault, if one is known or if a file has gone."""
        if self.fault is None and (lost := lost_file(self.inodes)):
            self.condemn(f"{lost} was removed or replaced while it was in use")
            self._rescue_log()
        if self.fault is not None:
            raise StoreError(self.fault)

    def condemn(self, cause: str) -> None:
        """Refuse all further writes."""
        if self.fault is None:
            self.fault = (
                f"The store {self.path} takes no more updates: {cause}. Stop all that use it, "
                "restore it from a backup if it is missing or damaged, and start again."
            )
            log.error(self.fault)

    def _rescue_log(self) -> None:
        """A removed log would go with the process, and one left behind would spoil a backup that
        is put in the database's place. The open connections still reach both files."""
        with suppress(StoreError, OSError):
            is_ours = _inode(self._log) in (None, self.inodes.get(self._log))
            # Once another process has written a new log, the shared index describes that one.
            if is_ours or self._log.stat().st_size == 0:
                self.empty_log()

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """The sole right to write or checkpoint.

        Among processes it is a transaction on an empty database, which ends when its process does.
        """
        if not self._thread_turn.acquire(timeout=_PATIENCE_SECONDS):
            raise StoreError(f"Cannot use the store {self.path}: database is locked.")
        try:
            lock = self._open_lock()
            lock.execute("BEGIN IMMEDIATE")
            try:
                yield
            finally:
                lock.rollback()
        except sqlite3.Error as error:
            raise StoreError(f"Cannot lock {self._lock_file}: {error}.") from error
        finally:
            self._thread_turn.release()

    def _open_lock(self) -> sqlite3.Connection:
        # If someone has tidied the file away, other processes will lock a new one.
        if self._lock is None or _inode(self._lock_file) != self._lock_inode:
            self._close_lock()
            self._lock = sqlite3.connect(
                self._lock_file, timeout=_PATIENCE_SECONDS, check_same_thread=False
            )
            self._lock.execute("PRAGMA journal_mode = MEMORY")
            self._lock_inode = _inode(self._lock_file)
        return self._lock

    def _close_lock(self) -> None:
        if self._lock is not None:
            self._lock.close()
        self._lock = None

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            db = self._idle_or_new()
            try:
                yield db
            finally:
                self._idle.append(db)
        except sqlite3.Error as error:
            raise self._noted(error) from error

    def _idle_or_new(self) -> sqlite3.Connection:
        try:
            return self._idle.pop()
        except IndexError:
            lost = lost_file(self.inodes)
        if lost is None:
            return self._connect()
        # A new connection would open other files than the rest have, so wait for one of those.
        deadline = time.monotonic() + _SECONDS_TO_AWAIT_A_CONNECTION
        while time.monotonic() < deadline:
            with suppress(IndexError):
                return self._idle.pop()
            time.sleep(0.001)
        raise StoreError(f"{lost} was removed or replaced while it was in use.")

    def _connect(self) -> sqlite3.Connection:
        db = sqlite3.connect(
            f"{self._file.as_uri()}?{self._access()}",
            uri=True,
            timeout=_PATIENCE_SECONDS,
            isolation_level=None,
            check_same_thread=False,
        )
        try:
            db.executescript(
                "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON"
            )
        except sqlite3.Error:
            db.close()
            raise
        return db

    def _access(self) -> str:
        if self._is_writer:
            return "mode=rw" if self.inodes else "mode=rwc"
        if os.access(self._file, os.W_OK) and os.access(self._file.parent, os.W_OK):
            # A read-only connection would make a log, and could not remove it.
            return "mode=rw"
        # Without a log, no process has the file open and it holds everything.
        return "mode=ro" if self._log.exists() else "mode=ro&immutable=1"

    def _noted(self, error: sqlite3.Error) -> StoreError:
        """The error to raise for one of SQLite's. If it tells of damage, writing ends."""
        primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        problem = f"Cannot use the store {self.path}: {error}."
        if primary_code in _DAMAGE_CODES:
            problem += " Restore it, or move it away to go on without its events and deletions."
            if self.inodes:
                self.condemn(f"it is damaged ({error})")
        return StoreError(self.fault or problem)


def lost_file(inodes: Inodes) -> Path | None:
    """The first of these files that is no longer at its path."""
    return next((file for file, inode in inodes.items() if _inode(file) != inode), None)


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
    """A new database is empty too, but it is made before its lock file."""
    with suppress(OSError):
        status = file.stat()
        lock = Path(f"{file}{LOCK_SUFFIX}")
        return status.st_size == 0 and status.st_mtime_ns > lock.stat().st_mtime_ns
    return False


def application_id_of(path: Path) -> int | None:
    """None for a file that is no database. It takes no lock, and makes no file beside it."""
    address = f"{path.resolve().as_uri()}?mode=ro&immutable=1"
    with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as db:
        # Otherwise a file is refused while a checkpoint is making it longer.
        db.execute("PRAGMA writable_schema = ON")
        return int(db.execute("PRAGMA application_id").fetchone()[0])
    return None


def _inode(file: Path) -> int | None:
    try:
        return file.stat().st_ino
    except OSError:
        return None


@contextmanager
def _impatient(db: sqlite3.Connection) -> Iterator[None]:
    db.execute(f"PRAGMA busy_timeout = {_CHECKPOINT_WAIT_MILLISECONDS}")
    try:
        yield
    finally:
        db.execute(f"PRAGMA busy_timeout = {1000 * _PATIENCE_SECONDS}")
