"""Looks for damage in a database before a request meets it, at a bounded cost."""

import threading
import time
from contextlib import suppress
from math import inf

from kgmotif.live.store.database import WalDatabase

# A caller can wait for the scan of a file up to this size, which takes some 50 ms.
_SMALL_BYTES = 4 << 20
# Above this, indexes are not compared with their tables, as a scan holds up deletions.
_LARGE_BYTES = 32 << 20
# Rests are this many times as long as the last scan, so scans take 2% of the time at most.
_REST_FACTOR = 50
# A failing disk changes a file without changing its date.
_SECONDS_UNTIL_STALE = 600
_SECONDS_TO_AWAIT_A_SCAN = 1


class IntegrityCheck:
    """Has SQLite scan all pages after the files have changed. Damage ends all writing."""

    def __init__(self, database: WalDatabase) -> None:
        self._database = database
        self._scanning = threading.Lock()
        self._scanned: list[tuple[int, int]] = []
        self._rest_ends = -inf
        self._stale_at = -inf

    def run_if_due(self) -> None:
        """Scan a file of any size, unless one was scanned just now. For a background thread."""
        if time.monotonic() >= self._rest_ends:
            with self._scanning:
                self._scan_if_changed()

    def run_if_quick(self) -> None:
        """Scan a small file now. For a large one, wait a moment for a scan that is under way."""
        if self._scanning.acquire(timeout=_SECONDS_TO_AWAIT_A_SCAN):
            try:
                if self._size() <= _SMALL_BYTES:
                    self._scan_if_changed()
            finally:
                self._scanning.release()

    def run_if_due_and_quick(self) -> None:
        """Scan a small file, unless one was scanned just now. For a write, which must not wait."""
        if time.monotonic() >= self._rest_ends and not self._scanning.locked():
            self.run_if_quick()

    def _scan_if_changed(self) -> None:
        start = time.monotonic()
        state = self._state()
        if state == self._scanned and start < self._stale_at:
            return
        check = "integrity_check" if self._size() <= _LARGE_BYTES else "quick_check"
        try:
            [(verdict,)] = self._database.uncached_rows(f"PRAGMA {check}(1)")
        finally:
            end = time.monotonic()
            self._rest_ends = end + _REST_FACTOR * (end - start)
        self._scanned = state
        self._stale_at = end + _SECONDS_UNTIL_STALE
        if verdict != "ok":
            self._database.stop_writing(f"it is damaged ({verdict.splitlines()[-1]})")

    def _state(self) -> list[tuple[int, int]]:
        """The size and date of the database and of its log."""
        with suppress(OSError):
            statuses = [file.stat() for file in list(self._database.inodes)[:2]]
            return [(status.st_size, status.st_mtime_ns) for status in statuses]
        return []

    def _size(self) -> int:
        """The size of the database in bytes, or 0 if it is gone."""
        state = self._state()
        return state[0][0] if state else 0
