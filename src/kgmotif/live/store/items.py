"""The store's table of posted items."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from kgmotif.live.store.database import WalDatabase
from kgmotif.live.store.transactions import Transactions

if TYPE_CHECKING:
    from kgmotif.live.records import Item

_ADD_OR_MERGE = """
INSERT INTO items (item, label, facts, version) VALUES (?1, ?2, json(?3), ?4)
ON CONFLICT (item) DO UPDATE
SET label = coalesce(?2, label), facts = json_patch(facts, ?3), version = ?4, is_retired = 0
WHERE label IS NOT coalesce(?2, label) OR facts != json_patch(facts, ?3) OR is_retired
"""
_RETIRE = """
INSERT INTO items (item, facts, version, is_retired) VALUES (?1, '{}', ?2, 1)
ON CONFLICT (item) DO UPDATE SET version = ?2, is_retired = 1 WHERE NOT is_retired
"""
_NEWEST_VERSION = "SELECT coalesce(max(version), 0) FROM items"


class StoredItem(NamedTuple):
    """All that was posted of an item, and the version at which it last changed."""

    item: str
    label: str | None
    facts: dict[str, list[Any]]
    version: int


class ItemTable:
    """The posted and the retired items. Its version rises with each change."""

    def __init__(
        self, database: WalDatabase, transactions: Transactions, is_migrated: bool
    ) -> None:
        self._database = database
        self._transactions = transactions
        # A store of version 1 that is opened only to read lacks the column.
        self._is_retired = "is_retired" if is_migrated else "0"

    def __contains__(self, item: str) -> bool:
        return bool(self._database.rows("SELECT 1 FROM items WHERE item = ?", item))

    def add(self, items: Sequence["Item"]) -> None:
        """Store items, each merged with what was posted of it before."""
        with self._transactions.begin() as (db, _):
            [(version,)] = db.execute(_NEWEST_VERSION)
            rows = [
                (item.item, item.label, json.dumps(item.properties, default=str), version + 1)
                for item in items
            ]
            db.executemany(_ADD_OR_MERGE, rows)

    def retire(self, item: str) -> None:
        """Mark an item as retired, until it is added again. What was posted of it stays."""
        with self._transactions.begin() as (db, _):
            [(version,)] = db.execute(_NEWEST_VERSION)
            db.execute(_RETIRE, [item, version + 1])

    def retirements(self) -> dict[str, bool]:
        """Whether each item here is retired, in the order of their last changes."""
        rows = self._database.rows(f"SELECT item, {self._is_retired} FROM items ORDER BY version")
        return {item: bool(is_retired) for item, is_retired in rows}

    def changed_after(self, version: int) -> list[StoredItem]:
        """The items that changed after this version, in the order of their first posts."""
        rows = self._database.rows(
            "SELECT item, label, facts, version FROM items INDEXED BY items_by_version "
            "WHERE version > ? ORDER BY place",
            version,
        )
        return [
            StoredItem(item, label, json.loads(facts), changed_at)
            for item, label, facts, changed_at in rows
        ]

    def version(self) -> int:
        """The newest version, or 0 if there are no items."""
        [(version,)] = self._database.rows(_NEWEST_VERSION)
        return int(version)

    def announce(self, version: int) -> None:
        """Tell all readers of the store not to answer without the items up to this version."""
        with self._transactions.begin() as (db, _):
            db.execute("UPDATE store SET announced = ?1 WHERE announced < ?1", [version])

    def announced(self) -> int:
        """The highest version that was given to `announce`."""
        [(version,)] = self._database.rows("SELECT announced FROM store")
        return int(version)
