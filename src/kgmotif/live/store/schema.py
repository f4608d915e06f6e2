"""The store's tables, and their migration from older format versions."""

import secrets
import sqlite3

from kgmotif.live.identity import plain_id
from kgmotif.live.store.database import WalDatabase
from kgmotif.live.store.files import StoreError
from kgmotif.live.store.hashing import Hasher

APPLICATION_ID = int.from_bytes(b"kgms")
FORMAT_VERSION = 2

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
ALTER TABLE events ADD COLUMN type INTEGER DEFAULT 0;
ALTER TABLE events ADD COLUMN order_id TEXT;
ALTER TABLE events ADD COLUMN quantity REAL;
ALTER TABLE deleted ADD COLUMN number INTEGER NOT NULL DEFAULT 0;
CREATE INDEX deleted_by_number ON deleted (number);
ALTER TABLE deleted ADD COLUMN was_known INTEGER NOT NULL DEFAULT 1;
ALTER TABLE deleted ADD COLUMN format_version INTEGER NOT NULL DEFAULT 1;
ALTER TABLE items ADD COLUMN is_retired INTEGER NOT NULL DEFAULT 0;
CREATE TABLE samples (number INTEGER PRIMARY KEY, digest BLOB NOT NULL UNIQUE);
CREATE TABLE sampled (
    sample INTEGER NOT NULL,
    user_hash BLOB NOT NULL,
    item_hash BLOB NOT NULL,
    label_hash BLOB
)
"""
_HEADER = "SELECT * FROM pragma_application_id, pragma_user_version, pragma_schema_version"
_EMPTY_FILE = [(0, 0, 0)]


def migrate(database: WalDatabase) -> None:
    """Make the tables, or bring them up to date. It is one transaction, so a crash does no harm."""
    if not _is_outdated(database.rows(_HEADER)):
        return
    with database.transaction() as db:
        header = db.execute(_HEADER).fetchall()
        # Another process may have been quicker.
        if not _is_outdated(header):
            return
        if header == _EMPTY_FILE:
            _make_version_1(db)
        _upgrade_to_version_2(db)
        db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def readable_version(database: WalDatabase) -> int:
    """The store's format version. It is an error if this code cannot read the file."""
    [(application, version, _)] = database.rows(_HEADER)
    if application != APPLICATION_ID:
        raise StoreError(f"{database.path} is another program's database. Name another store.")
    if version > FORMAT_VERSION:
        raise StoreError(
            f"{database.path} has format version {version}, and this kgmotif reads up to "
            f"version {FORMAT_VERSION}. Upgrade kgmotif."
        )
    return int(version)


def _is_outdated(header: list[tuple[int, int, int]]) -> bool:
    """Whether the file is empty, or a store of an older version."""
    [(application, version, _)] = header
    is_older = application == APPLICATION_ID and version < FORMAT_VERSION
    return is_older or header == _EMPTY_FILE


def _make_version_1(db: sqlite3.Connection) -> None:
    _run(db, _TABLES_OF_VERSION_1)
    db.execute("INSERT INTO store VALUES (?, 0, 0)", [secrets.token_hex(16)])
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")


def _upgrade_to_version_2(db: sqlite3.Connection) -> None:
    [(store_id,)] = db.execute("SELECT id FROM store")
    hasher = Hasher(store_id)
    db.create_function("retry_hash", 5, hasher.event)
    db.create_function("user_hash", 1, hasher.user)
    db.create_function("plain_id", 1, plain_id)
    _run(db, _CHANGES_OF_VERSION_2)


def _run(db: sqlite3.Connection, statements: str) -> None:
    """Run several statements within a transaction, which `executescript` would end."""
    for statement in statements.split(";"):
        db.execute(statement)
