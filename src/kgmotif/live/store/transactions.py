"""Writes that first check that the file is still this store, and undamaged."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager

from kgmotif.live.store.database import WalDatabase
from kgmotif.live.store.files import StoreError
from kgmotif.live.store.integrity import IntegrityCheck

_ID_AND_CLOCK = "SELECT id, clock FROM store"


class Transactions:
    """Begins the transactions of one store. Each moves the store's clock forward.

    The clock numbers the events. It also shows when another file was copied over this one, which
    keeps the inode, but has another id or an earlier clock.
    """

    def __init__(self, database: WalDatabase, store_id: str) -> None:
        self._database = database
        self._store_id = store_id
        self._integrity = IntegrityCheck(database)
        self._clock = 0

    @contextmanager
    def begin(self, n_numbers: int = 0) -> Iterator[tuple[sqlite3.Connection, int]]:
        """A connection to write with, and the first of `n_numbers` unused numbers for events."""
        if not self._database.inodes:
            self._database.enable_wal()
        self._integrity.run_if_due_and_quick()
        with self._database.transaction() as db:
            earlier_clock = self._clock
            clock = self._checked_clock(earlier_clock, db.execute(_ID_AND_CLOCK).fetchall())
            first = max(clock + 1, time.time_ns() // 1000)
            db.execute("UPDATE store SET clock = ?", [first + n_numbers])
            yield db, first
        self._clock = max(self._clock, first + n_numbers)

    def check(self, *, may_take_long: bool) -> None:
        """Raise an error if the files are gone, replaced or damaged."""
        # Noted before the file is read, since another thread may write meanwhile.
        earlier_clock = self._clock
        self._checked_clock(earlier_clock, self._database.uncached_rows(_ID_AND_CLOCK))
        if may_take_long:
            self._integrity.run_if_due()
        else:
            self._integrity.run_if_quick()
        self._database.require_sound()

    def _checked_clock(self, earlier_clock: int, rows: list[tuple[str, int]]) -> int:
        """The clock in the rows of `_ID_AND_CLOCK`. It is an error if they are another file's."""
        match rows:
            case [(store_id, clock)] if store_id == self._store_id and clock >= earlier_clock:
                self._clock = max(self._clock, clock)
                return clock
        self._database.stop_writing("it was overwritten while it was in use")
        raise StoreError(self._database.fault)
