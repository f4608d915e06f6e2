"""The SQLite file of posted events, items and deletions. Threads and processes may share it.

SQLite leaves copies behind when it moves a row to another page, which no later delete reaches. So
events are only appended or blanked, which moves none, and the indexes hold only salted hashes.
"""

import hashlib
import json
import secrets
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Self

from kgmotif.errors import KgmotifError
from kgmotif.files import PathLike, claim_input
from kgmotif.live.records import Event, Item

APPLICATION_ID = int.from_bytes(b"kgms")
FORMAT_VERSION = 1
_PATIENCE_SECONDS = 30
_ROWS_A_READ = 100_000

_TABLES = """
CREATE TABLE store (id TEXT NOT NULL, clock INTEGER NOT NULL, announced INTEGER NOT NULL);
CREATE TABLE events (
    number INTEGER PRIMARY KEY,
    user TEXT,
    item TEXT,
    rating REAL,
    timestamp REAL,
    id TEXT,
    user_hash BLOB,
    id_hash BLOB UNIQUE
);
CREATE INDEX events_by_user ON events (user_hash);
CREATE TABLE items (
    place INTEGER PRIMARY KEY,
    item TEXT NOT NULL UNIQUE,
    label TEXT,
    facts TEXT NOT NULL,
    version INTEGER NOT NULL
);
CREATE INDEX items_by_version ON items (version);
CREATE TABLE deleted (user_hash BLOB PRIMARY KEY) WITHOUT ROWID
"""
_EVENTS = "SELECT number, user, item, rating, timestamp, id FROM events"


class StoreError(KgmotifError):
    """The store cannot be read or written."""


StoredEvent = tuple[int, str, str, float | None, float, str | None]
"""Number, user, item, rating, timestamp and id. Numbers rise in order of arrival. They are
microseconds, so that a store that was restored from a backup does not give one out again."""


class Standing(NamedTuple):
    """The number of a user's newest event, or 0, and whether the user was ever deleted."""

    newest: int
    was_deleted: bool


class Store:
    """Every write is one transaction, and is on disk when its method returns."""

    def __init__(self, path: PathLike) -> None:
        claim_input(path)
        self.path = Path(path).absolute()
        self._idle: list[sqlite3.Connection] = []
        # SQLite's own waiting sleeps and tries again, which is slower and unfair.
        self._turn = threading.Lock()
        try:
            self._set_up()
            [(self.id,)] = self._rows("SELECT id FROM store")
        except StoreError:
            self.close()
            raise

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def add_events(self, events: Sequence[Event]) -> int:
        """How many of them were new."""
        rows = [
            (e.user, e.item, e.rating, e.timestamp, e.id, self._hash(e.user), self._hash(e.id))
            for e in events
        ]
        with self._transaction() as db:
            [(clock,)] = db.execute("SELECT clock FROM store")
            first = max(clock + 1, time.time_ns() // 1000)
            db.execute("UPDATE store SET clock = ?", [first + len(events)])
            return db.executemany(
                "INSERT INTO events VALUES (?1, ?2, ?3, ?4, coalesce(?5, ?1 / 1e6), ?6, ?7, ?8) "
                "ON CONFLICT (id_hash) DO NOTHING",
                [(number, *row) for number, row in enumerate(rows, first)],
            ).rowcount

    def add_items(self, items: Sequence[Item]) -> None:
        """Each is merged with what was posted of it before. One that changes gets a new version."""
        with self._transaction() as db:
            [(version,)] = db.execute("SELECT coalesce(max(version), 0) + 1 FROM items")
            db.executemany(
                "INSERT INTO items (item, label, facts, version) VALUES (?1, ?2, json(?3), ?4) "
                "ON CONFLICT (item) DO UPDATE "
                "SET label = coalesce(?2, label), facts = json_patch(facts, ?3), version = ?4 "
                "WHERE label IS NOT coalesce(?2, label) OR facts != json_patch(facts, ?3)",
                [(i.item, i.label, json.dumps(i.facts, default=str), version) for i in items],
            )

    def announce(self, version: int) -> None:
        """From now on, no reader of the store answers without the items up to this version."""
        with self._transaction() as db:
            db.execute("UPDATE store SET announced = ?1 WHERE announced < ?1", [version])

    def delete_user(self, user: str) -> None:
        """Only salted hashes remain: of the user, and of event ids, so that retries stay out."""
        with self._transaction() as db:
            db.execute(
                "UPDATE events SET (user, item, rating, timestamp, id, user_hash) = "
                "(NULL, NULL, NULL, NULL, NULL, NULL) WHERE user_hash = ?",
                [self._hash(user)],
            )
            db.execute("INSERT OR IGNORE INTO deleted VALUES (?)", [self._hash(user)])
        # The log still holds the pages as they were. A checkpoint does not wait for another.
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while self._rows("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
            if time.monotonic() > deadline:
                raise StoreError(
                    f"The user is deleted, but a long read of {self.path} keeps their rows in its "
                    "log. Delete them again to erase those."
                )
            time.sleep(0.005)

    def standing(self, user: str) -> Standing:
        [(newest, was_deleted)] = self._rows(
            "SELECT (SELECT max(number) FROM events WHERE user_hash = ?1),"
            " EXISTS (SELECT 1 FROM deleted WHERE user_hash = ?1)",
            self._hash(user),
        )
        return Standing(newest or 0, bool(was_deleted))

    def deleted_among(self, users: Iterable[str]) -> list[str]:
        deleted = {each for (each,) in self._rows("SELECT user_hash FROM deleted")}
        return [user for user in users if self._hash(user) in deleted] if deleted else []

    def events_of(self, user: str, after: int = 0) -> list[StoredEvent]:
        """Those with a number above `after`, in order of arrival."""
        query = f"{_EVENTS} WHERE user_hash = ? AND number > ? ORDER BY number"
        return self._rows(query, self._hash(user), after)

    def all_events(self) -> Iterator[list[StoredEvent]]:
        """In short reads, since a long one would hold up a deletion."""
        query, after = f"{_EVENTS} WHERE number > ? AND user NOT NULL ORDER BY number LIMIT ?", 0
        while rows := self._rows(query, after, _ROWS_A_READ):
            yield rows
            after = rows[-1][0]

    def users_holding(self, text: str, limit: int) -> list[str]:
        """Those with events whose ids hold this text."""
        query = "SELECT DISTINCT user FROM events WHERE instr(lower(user), lower(?)) LIMIT ?"
        return [user for (user,) in self._rows(query, text, limit)]

    def items_after(self, version: int) -> tuple[list[Item], int]:
        """Those that changed since, in the order of their first posts, and the newest version."""
        rows = self._rows(
            "SELECT item, label, facts, version FROM items INDEXED BY items_by_version "
            "WHERE version > ? ORDER BY place",
            version,
        )
        items = [
            Item.model_construct(item=item, label=label, facts=json.loads(facts))
            for item, label, facts, _ in rows
        ]
        return items, max((row[-1] for row in rows), default=version)

    def has_item(self, item: str) -> bool:
        return bool(self._rows("SELECT 1 FROM items WHERE item = ?", item))

    def item_version(self) -> int:
        """It rises with each post that changes an item."""
        return int(self._rows("SELECT coalesce(max(version), 0) FROM items")[0][0])

    def announced(self) -> int:
        """The highest version given to `announce`."""
        return int(self._rows("SELECT announced FROM store")[0][0])

    def _hash(self, text: str | None) -> bytes | None:
        if text is None:
            return None
        return hashlib.blake2b(f"{self.id} {text}".encode(), digest_size=16).digest()

    def _set_up(self) -> None:
        identity = "SELECT * FROM pragma_application_id, pragma_user_version, pragma_schema_version"
        if self._rows(identity) == [(0, 0, 0)]:
            with self._transaction() as db:
                # Another process may have been quicker.
                if db.execute(identity).fetchall() == [(0, 0, 0)]:
                    for statement in _TABLES.split(";"):
                        db.execute(statement)
                    db.execute("INSERT INTO store VALUES (?, 0, 0)", [secrets.token_hex(16)])
                    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
                    db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        [(application, version, _)] = self._rows(identity)
        if application != APPLICATION_ID:
            raise StoreError(f"{self.path} is another program's database. Name another store.")
        if version > FORMAT_VERSION:
            raise StoreError(
                f"{self.path} has format version {version}, and this kgmotif reads up to "
                f"version {FORMAT_VERSION}. Upgrade kgmotif."
            )
        self._rows("PRAGMA journal_mode = WAL")

    def _rows(self, query: str, *values: Any) -> list[Any]:
        with self._connection() as db:
            return db.execute(query, values).fetchall()

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._turn, self._connection() as db, db:
            db.execute("BEGIN IMMEDIATE")
            yield db

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            try:
                db = self._idle.pop()
            except IndexError:
                db = self._connect()
            try:
                yield db
            finally:
                self._idle.append(db)
        except sqlite3.Error as error:
            raise StoreError(f"Cannot use the store {self.path}: {error}.") from error

    def _connect(self) -> sqlite3.Connection:
        db = sqlite3.connect(
            self.path, timeout=_PATIENCE_SECONDS, isolation_level=None, check_same_thread=False
        )
        try:
            db.executescript(
                "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON"
            )
        except sqlite3.Error:
            db.close()
            raise
        return db
