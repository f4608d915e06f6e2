"""The SQLite file of posted events, items and deletions. Threads and processes may share it.

SQLite leaves copies behind when it moves a row to another page, which no later delete reaches. So
events are only appended or blanked, which moves none, and the indexes hold only salted hashes.
"""

import hashlib
import json
import secrets
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

from kgmotif.errors import InputError
from kgmotif.files import PathLike, claim_input
from kgmotif.live.identity import plain_id
from kgmotif.live.store.database import StoreError as StoreError
from kgmotif.live.store.database import WalDatabase, require_not_lost
from kgmotif.live.store.integrity import IntegrityCheck

if TYPE_CHECKING:
    from kgmotif.live.records import Event, Item

APPLICATION_ID = int.from_bytes(b"kgms")
FORMAT_VERSION = 2
_SAMPLES_KEPT = 20
_ROWS_A_READ = 100_000

_TABLES_OF_VERSION_1 = """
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
# Version 1 knew a retry by its id alone. Without a timestamp, an event got its number's time.
# It hashed a user's id as it was spelt.
_CHANGES_OF_VERSION_2 = """
UPDATE events
SET id_hash = retry_hash(id, user, item, rating, nullif(timestamp, number / 1e6))
WHERE id NOT NULL;
UPDATE events SET user_hash = user_hash(user) WHERE user != plain_id(coalesce(user, ''));
ALTER TABLE deleted ADD COLUMN was_known INTEGER NOT NULL DEFAULT 1;
ALTER TABLE deleted ADD COLUMN format_version INTEGER NOT NULL DEFAULT 1;
CREATE TABLE samples (number INTEGER PRIMARY KEY, digest BLOB NOT NULL UNIQUE);
CREATE TABLE sampled (
    sample INTEGER NOT NULL,
    user_hash BLOB NOT NULL,
    item_hash BLOB NOT NULL,
    label_hash BLOB
)
"""
_IDENTITY = "SELECT * FROM pragma_application_id, pragma_user_version, pragma_schema_version"
_STATE = "SELECT id, clock FROM store"
_EVENTS = "SELECT number, user, item, rating, timestamp, id FROM events"
_ADD_EVENT = """
INSERT INTO events VALUES (?1, ?2, ?3, ?4, coalesce(?5, ?1 / 1e6), ?6, ?7, ?8)
ON CONFLICT (id_hash) DO NOTHING
"""

StoredEvent = tuple[int, str, str, float | None, float, str | None]
"""Number, user, item, rating, timestamp and id. Numbers rise in order of arrival. They are
microseconds, so that a store that was restored from a backup does not give one out again."""


class UserStatus(NamedTuple):
    """The number of a user's newest event, or 0, and whether the user was ever deleted."""

    newest: int
    was_deleted: bool


class SampledEvent(NamedTuple):
    """The hashes of a user, of one of their items, and of its label if it has one."""

    user: bytes
    item: bytes
    label: bytes | None


class Store:
    """Every write is one transaction, and is on disk when its method returns.

    Args:
        is_writer: If False, the file is neither made nor migrated, and may be read-only.
    """

    def __init__(self, path: PathLike, *, is_writer: bool = True) -> None:
        claim_input(path)
        self.path = Path(path).absolute()
        require_not_lost(self.path)
        if not is_writer and not self.path.is_file():
            raise InputError(
                f"There is no store {path}. `kgmotif serve` makes one beside its model."
            )
        self.database = WalDatabase(self.path, is_writer=is_writer)
        self._integrity = IntegrityCheck(self.database)
        self._rows = self.database.rows
        self._clock = 0
        try:
            if is_writer and self._is_outdated(self._rows(_IDENTITY)):
                self._set_up()
            self._version = self._checked_version()
            [(self.id,)] = self._rows("SELECT id FROM store")
            if is_writer:
                self.database.use_log()
        except StoreError:
            self.close()
            raise

    def close(self) -> None:
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def check(self, *, may_take_long: bool = False) -> None:
        """Raise an error if the files are gone, replaced or damaged."""
        clock = self._clock
        self._checked_clock(clock, self.database.uncached_rows(_STATE))
        if may_take_long:
            self._integrity.run_if_due()
        else:
            self._integrity.run_if_quick()
        self.database.require_sound()

    def add_events(self, events: Sequence["Event"]) -> int:
        """How many of them were new. A retry has the id and the content of an earlier event."""
        rows = []
        for event in events:
            user_hash = self.user_hash(event.user)
            if not self._was_erased_by_version_1(event):
                content = (event.user, event.item, event.rating, event.timestamp)
                rows.append((*content, event.id, user_hash, self._retry_hash(event.id, *content)))
        with self._transaction(n_numbers=len(rows)) as (db, first):
            numbered = [(number, *row) for number, row in enumerate(rows, first)]
            return db.executemany(_ADD_EVENT, numbered).rowcount

    def add_items(self, items: Sequence["Item"]) -> None:
        """Each is merged with what was posted of it before. One that changes gets a new version."""
        with self._transaction() as (db, _):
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
        with self._transaction() as (db, _):
            db.execute("UPDATE store SET announced = ?1 WHERE announced < ?1", [version])

    def delete_user(self, user: str, *, is_fitted: bool) -> bool:
        """Only salted hashes remain: of the user, and of their events, so that retries stay out.

        Returns whether the user is or was known, to the model or to the store.
        """
        user_hash = self.user_hash(user)
        with self._transaction() as (db, _):
            n_erased = db.execute(
                "UPDATE events SET (user, item, rating, timestamp, id, user_hash) = "
                "(NULL, NULL, NULL, NULL, NULL, NULL) WHERE user_hash = ?",
                [user_hash],
            ).rowcount
            db.execute("DELETE FROM sampled WHERE user_hash = ?", [user_hash])
            db.execute(
                "INSERT INTO deleted VALUES (?1, ?2, ?3) "
                "ON CONFLICT (user_hash) DO UPDATE SET was_known = max(was_known, ?2)",
                [user_hash, is_fitted or n_erased > 0, FORMAT_VERSION],
            )
            query = "SELECT was_known FROM deleted WHERE user_hash = ?"
            [(was_known,)] = db.execute(query, [user_hash])
        # The log still holds the pages as they were.
        if not self.database.empty_log():
            raise StoreError(
                f"The user is deleted, but a long read of {self.path} keeps their rows in its "
                "log. Delete them again to erase those."
            )
        return bool(was_known)

    def add_sample(self, sample: Sequence[SampledEvent]) -> None:
        """Note some events of a model that is served with this store, to know its refits by."""
        digest = self.hash(repr(sample))
        if self._rows("SELECT 1 FROM samples WHERE digest = ?", digest):
            return
        with self._transaction() as (db, _):
            added = db.execute("INSERT OR IGNORE INTO samples (digest) VALUES (?)", [digest])
            if added.rowcount and (number := added.lastrowid):
                db.executemany(
                    "INSERT INTO sampled SELECT ?1, ?2, ?3, ?4 "
                    "WHERE NOT EXISTS (SELECT 1 FROM deleted WHERE user_hash = ?2)",
                    [(number, *event) for event in sample],
                )
                db.execute("DELETE FROM samples WHERE number <= ?", [number - _SAMPLES_KEPT])
                db.execute("DELETE FROM sampled WHERE sample <= ?", [number - _SAMPLES_KEPT])

    def samples(self) -> list[list[SampledEvent]]:
        """Those of `add_sample`. Version 1 has none."""
        samples: dict[int, list[SampledEvent]] = {}
        for number, *hashes in self._rows("SELECT * FROM sampled") if self._version > 1 else []:
            samples.setdefault(number, []).append(SampledEvent(*hashes))
        return list(samples.values())

    def is_empty(self) -> bool:
        """Whether nothing was ever posted or deleted."""
        tables = ("events", "items", "deleted")
        return not any(self._rows(f"SELECT 1 FROM {table} LIMIT 1") for table in tables)

    def user_status(self, user: str) -> UserStatus:
        [(newest, was_deleted)] = self._rows(
            "SELECT (SELECT max(number) FROM events WHERE user_hash IN (?1, ?2)),"
            " EXISTS (SELECT 1 FROM deleted WHERE user_hash = ?1)",
            *self._hashes_in_events(user),
        )
        return UserStatus(newest or 0, bool(was_deleted) or self._was_deleted_by_version_1(user))

    def deleted(self) -> set[bytes]:
        """The hashes of the deleted users."""
        return {user_hash for (user_hash,) in self._rows("SELECT user_hash FROM deleted")}

    def deleted_among(self, users: Iterable[str]) -> list[str]:
        deleted = self.deleted()
        if not deleted:
            return []
        return [
            user
            for user in users
            if self.user_hash(user) in deleted or self._was_deleted_by_version_1(user)
        ]

    def events_of(self, user: str, after: int = 0) -> list[StoredEvent]:
        """Those with a number above `after`, in order of arrival, under this spelling."""
        query = (
            "SELECT number, ?, item, rating, timestamp, id FROM events "
            "WHERE user_hash IN (?, ?) AND number > ? ORDER BY number"
        )
        return self._rows(query, user, *self._hashes_in_events(user), after)

    def all_events(self) -> Iterator[list[StoredEvent]]:
        """In short reads, since a long one would hold up a deletion."""
        query, after = f"{_EVENTS} WHERE number > ? AND user NOT NULL ORDER BY number LIMIT ?", 0
        while rows := self._rows(query, after, _ROWS_A_READ):
            yield rows
            after = rows[-1][0]

    def users(self, after: int = 0) -> list[str]:
        """Those who have an event with a number above `after`."""
        query = "SELECT DISTINCT user FROM events WHERE number > ? AND user NOT NULL"
        return [user for (user,) in self._rows(query, after)]

    def users_holding(self, text: str, limit: int) -> list[str]:
        """Those with events whose ids hold this text."""
        query = "SELECT DISTINCT user FROM events WHERE instr(lower(user), lower(?)) LIMIT ?"
        return [user for (user,) in self._rows(query, text, limit)]

    def items_after(self, version: int) -> tuple[list["Item"], int]:
        """Those that changed since, in the order of their first posts, and the newest version."""
        # Pydantic is slow to load, and every command with a model looks for its store.
        from kgmotif.live.records import Item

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

    def hash(self, text: str) -> bytes:
        """Salted with the store's id."""
        return hashlib.blake2b(f"{self.id} {text}".encode(), digest_size=16).digest()

    def user_hash(self, user: str) -> bytes:
        """The same for all spellings of one user."""
        return self.hash(plain_id(user))

    def _hashes_in_events(self, user: str) -> tuple[bytes, bytes]:
        """Until it is migrated, version 1 has the hashes of ids as they were spelt."""
        user_hash = self.user_hash(user)
        if self._version > 1:
            return user_hash, user_hash
        return user_hash, self.hash(_spelling_of_version_1(user))

    def _retry_hash(
        self, id_: str | None, user: str, item: str, rating: float | None, timestamp: float | None
    ) -> bytes | None:
        if id_ is None:
            return None
        user = plain_id(user)
        # The lengths keep the texts apart. No id starts with a space, so it is no bare id's hash.
        numbers = f"{_exact(rating)} {_exact(timestamp)}"
        return self.hash(f" {len(id_)} {len(user)} {id_}{user}{item} {numbers}")

    def _was_deleted_by_version_1(self, user: str) -> bool:
        deleted = self._deleted_by_version_1
        return bool(deleted) and (
            self.hash(user) in deleted or self.hash(_spelling_of_version_1(user)) in deleted
        )

    def _was_erased_by_version_1(self, event: "Event") -> bool:
        """Of a deleted user's event, it left only the hash of the bare id."""
        if event.id is None or not self._was_deleted_by_version_1(event.user):
            return False
        return bool(self._rows("SELECT 1 FROM events WHERE id_hash = ?", self.hash(event.id)))

    @cached_property
    def _deleted_by_version_1(self) -> set[bytes]:
        if self._version == 1:
            return self.deleted()
        rows = self._rows("SELECT user_hash FROM deleted WHERE format_version = 1")
        return {user_hash for (user_hash,) in rows}

    @staticmethod
    def _is_outdated(identity: list[tuple[int, int, int]]) -> bool:
        """Whether the file is empty, or a store of an older version."""
        [(application, version, _)] = identity
        is_older = application == APPLICATION_ID and version < FORMAT_VERSION
        return is_older or identity == [(0, 0, 0)]

    def _set_up(self) -> None:
        """Make or migrate the tables. It is one transaction, so a crash leaves the old version."""
        with self.database.transaction() as db:
            identity = db.execute(_IDENTITY).fetchall()
            # Another process may have been quicker.
            if not self._is_outdated(identity):
                return
            if identity == [(0, 0, 0)]:
                _run(db, _TABLES_OF_VERSION_1)
                db.execute("INSERT INTO store VALUES (?, 0, 0)", [secrets.token_hex(16)])
                db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            [(self.id,)] = db.execute("SELECT id FROM store")
            db.create_function("retry_hash", 5, self._retry_hash)
            db.create_function("user_hash", 1, self.user_hash)
            db.create_function("plain_id", 1, plain_id)
            _run(db, _CHANGES_OF_VERSION_2)
            db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")

    def _checked_version(self) -> int:
        [(application, version, _)] = self._rows(_IDENTITY)
        if application != APPLICATION_ID:
            raise StoreError(f"{self.path} is another program's database. Name another store.")
        if version > FORMAT_VERSION:
            raise StoreError(
                f"{self.path} has format version {version}, and this kgmotif reads up to "
                f"version {FORMAT_VERSION}. Upgrade kgmotif."
            )
        return int(version)

    @contextmanager
    def _transaction(self, n_numbers: int = 0) -> Iterator[tuple[sqlite3.Connection, int]]:
        """A connection, and the first of some numbers for events. It moves the clock past them."""
        if not self.database.inodes:
            self.database.use_log()
        self._integrity.run_if_due_and_quick()
        with self.database.transaction() as db:
            earlier_clock = self._clock
            clock = self._checked_clock(earlier_clock, db.execute(_STATE).fetchall())
            first = max(clock + 1, time.time_ns() // 1000)
            db.execute("UPDATE store SET clock = ?", [first + n_numbers])
            yield db, first
        self._clock = max(self._clock, first + n_numbers)

    def _checked_clock(self, earlier_clock: int, found: list[tuple[str, int]]) -> int:
        """A file that is copied over this one keeps its inode, but not its id or its clock."""
        if len(found) != 1 or found[0][0] != self.id or found[0][1] < earlier_clock:
            self.database.condemn("it was overwritten while it was in use")
            self.database.require_sound()
        [(_, clock)] = found
        self._clock = max(self._clock, clock)
        return clock


def _spelling_of_version_1(user: str) -> str:
    """Its models knew the user 17 of a file of floats as "17.0"."""
    return f"{user}.0" if user.isdigit() else user


def _run(db: sqlite3.Connection, statements: str) -> None:
    """`executescript` would end the transaction."""
    for statement in statements.split(";"):
        db.execute(statement)


def _exact(number: float | None) -> str:
    # Adding zero turns -0.0 into 0.0, as SQLite does.
    return "-" if number is None else (number + 0.0).hex()
