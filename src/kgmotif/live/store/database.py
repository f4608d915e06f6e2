"""A SQLite file in WAL mode that threads and processes share.

Only SQLite may open these files. On POSIX, closing a file drops all the process's locks on it.
"""

import logging
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from kgmotif.live.store.files import Inodes, StoreError, inode_of, lost_file
from kgmotif.live.store.write_lock import PATIENCE_SECONDS, WriteLock

# A checkpoint that waits for a reader keeps posts waiting, so it lets them in between its tries.
_CHECKPOINT_WAIT_MILLISECONDS = 20
_SECONDS_BETWEEN_CHECKPOINTS = 0.05
_SECONDS_TO_AWAIT_A_CONNECTION = 1
_DAMAGE_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)

log = logging.getLogger(__name__)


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
        self._write_lock = WriteLock(path)

    def enable_wal(self) -> None:
        """Switch to WAL mode, and note the files, which stay for as long as a connection does."""
        if self.rows("PRAGMA journal_mode") != [("wal",)]:
            with self._write_lock.held():
                self.rows("PRAGMA journal_mode = WAL")
        self.rows("PRAGMA schema_version")
        files = (self._file, self._log, Path(f"{self._file}-shm"))
        self.inodes = {file: inode_of(file) for file in files}

    def close(self) -> None:
        """Close all connections."""
        while self._idle:
            self._idle.pop().close()
        self._write_lock.close()
        self.inodes = {}

    def rows(self, query: str, *values: Any) -> list[Any]:
        """The result of a query."""
        with self._connection() as db:
            return db.execute(query, values).fetchall()

    def uncached_rows(self, query: str) -> list[Any]:
        """The result of a query on the files as they are, whatever pages are in memory."""
        self.require_sound()
        try:
            with closing(self._connect()) as db:
                return db.execute(query).fetchall()
        except sqlite3.Error as error:
            raise self._store_error(error) from error

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """A connection to write with.

        If the block ends without an error, the writes are in the files that a restart would open.
        """
        self.require_sound()
        with self._write_lock.held(), self._connection() as db, db:
            db.execute("BEGIN IMMEDIATE")
            # Pages in memory would hide that the file has been overwritten.
            db.execute("PRAGMA shrink_memory")
            yield db
        self.require_sound()

    def checkpoint(self) -> bool:
        """Move the log's pages into the database. False if a long read keeps them there."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            with self._write_lock.held(), self._connection() as db, _impatient(db):
                [(is_blocked, _, _)] = db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            if not is_blocked or time.monotonic() > deadline:
                return not is_blocked
            time.sleep(_SECONDS_BETWEEN_CHECKPOINTS)

    def require_sound(self) -> None:
        """Raise the fault, if one is known or if a file has gone."""
        lost = lost_file(self.inodes)
        if lost and self.fault is None:
            self.stop_writing(f"{lost} was removed or replaced while it was in use")
            self._rescue_log()
        if self.fault is not None:
            raise StoreError(self.fault)

    def stop_writing(self, cause: str) -> None:
        """Refuse all further writes, and log the cause."""
        if self.fault is None:
            self.fault = (
                f"The store {self.path} takes no more updates: {cause}. Stop all that use it, "
                "restore it from a backup if it is missing or damaged, and start again."
            )
            log.error(self.fault)

    def _rescue_log(self) -> None:
        """Move the log into the database after one of them was removed.

        A removed log would go with the process, and one left behind would spoil a backup that is
        put in the database's place. The open connections still reach both files.
        """
        with suppress(StoreError, OSError):
            is_ours = inode_of(self._log) in (None, self.inodes.get(self._log))
            # Once another process has written a new log, the shared index describes that one.
            if is_ours or self._log.stat().st_size == 0:
                self.checkpoint()

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            db = self._idle_or_new()
            try:
                yield db
            finally:
                self._idle.append(db)
        except sqlite3.Error as error:
            raise self._store_error(error) from error

    def _idle_or_new(self) -> sqlite3.Connection:
        with suppress(IndexError):
            return self._idle.pop()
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
            timeout=PATIENCE_SECONDS,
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
        """How to open the file, as the query of a SQLite URI."""
        if self._is_writer:
            return "mode=rw" if self.inodes else "mode=rwc"
        if os.access(self._file, os.W_OK) and os.access(self._file.parent, os.W_OK):
            # A read-only connection would make a log, and could not remove it.
            return "mode=rw"
        # Without a log, no process has the file open and it holds everything.
        return "mode=ro" if self._log.exists() else "mode=ro&immutable=1"

    def _store_error(self, error: sqlite3.Error) -> StoreError:
        """The error to raise for one of SQLite's. If it tells of damage, writing ends."""
        primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        problem = f"Cannot use the store {self.path}: {error}."
        if primary_code in _DAMAGE_CODES:
            problem += " Restore it, or move it away to go on without its events and deletions."
            if self.inodes:
                self.stop_writing(f"it is damaged ({error})")
        return StoreError(self.fault or problem)


@contextmanager
def _impatient(db: sqlite3.Connection) -> Iterator[None]:
    """Have a connection give up soon on a lock."""
    db.execute(f"PRAGMA busy_timeout = {_CHECKPOINT_WAIT_MILLISECONDS}")
    try:
        yield
    finally:
        db.execute(f"PRAGMA busy_timeout = {1000 * PATIENCE_SECONDS}")
