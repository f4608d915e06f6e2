"""The lock at which all writers of one database take turns.

Before version 3.51.3, SQLite can corrupt a file in WAL mode when one connection checkpoints while
another commits (https://sqlite.org/wal.html#walresetbug). Its own locks allow that, so every
commit, with the automatic checkpoint that follows it, and every other checkpoint takes a turn here.
The checkpoint on closing needs no turn: SQLite makes it only while no other connection is open.
"""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kgmotif.live.store.files import LOCK_SUFFIX, StoreError, inode_of

PATIENCE_SECONDS = 30


class WriteLock:
    """The sole right to write or checkpoint the database at `path`.

    Among processes it is a transaction on an empty database, which ends when its process does.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file = Path(f"{path.resolve()}{LOCK_SUFFIX}")
        self._connection: sqlite3.Connection | None = None
        self._inode: int | None = None
        # Threads queue here, since SQLite's own waiting sleeps and tries again, which is unfair.
        self._thread_lock = threading.Lock()

    @contextmanager
    def held(self) -> Iterator[None]:
        """Wait for a turn, and keep it until the block ends."""
        if not self._thread_lock.acquire(timeout=PATIENCE_SECONDS):
            raise StoreError(f"Cannot use the store {self._path}: database is locked.")
        try:
            connection = self._connected()
            connection.execute("BEGIN IMMEDIATE")
            try:
                yield
            finally:
                connection.rollback()
        except sqlite3.Error as error:
            raise StoreError(f"Cannot lock {self._file}: {error}.") from error
        finally:
            self._thread_lock.release()

    def close(self) -> None:
        """Close the lock's file. The next turn would open it again."""
        if self._connection is not None:
            self._connection.close()
        self._connection = None

    def _connected(self) -> sqlite3.Connection:
        # If someone has tidied the file away, other processes will lock a new one.
        if self._connection is None or inode_of(self._file) != self._inode:
            self.close()
            self._connection = sqlite3.connect(
                self._file, timeout=PATIENCE_SECONDS, check_same_thread=False
            )
            self._connection.execute("PRAGMA journal_mode = MEMORY")
            self._inode = inode_of(self._file)
        return self._connection
