"""The store's samples of events, one for each model that it has served. `lineage` reads them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from kgmotif.live.store.database import WalDatabase
from kgmotif.live.store.hashing import Hasher
from kgmotif.live.store.transactions import Transactions

_SAMPLES_KEPT = 20


class SampledEvent(NamedTuple):
    """The hashes of a user, of one of their items, and of its label if it has one."""

    user: bytes
    item: bytes
    label: bytes | None


@dataclass(frozen=True)
class SampleTable:
    """The latest samples, without the events of deleted users.

    Attributes:
        exists: False in a store of format version 1.
    """

    database: WalDatabase
    transactions: Transactions
    hasher: Hasher
    exists: bool

    def add(self, sample: Sequence[SampledEvent]) -> None:
        """Store a sample unless it is there already, and drop the oldest."""
        digest = self.hasher.text(repr(sample))
        if self.database.rows("SELECT 1 FROM samples WHERE digest = ?", digest):
            return
        with self.transactions.begin() as (db, _):
            added = db.execute("INSERT OR IGNORE INTO samples (digest) VALUES (?)", [digest])
            number = added.lastrowid
            # Another process may have been quicker.
            if not added.rowcount or not number:
                return
            db.executemany(
                "INSERT INTO sampled SELECT ?1, ?2, ?3, ?4 "
                "WHERE NOT EXISTS (SELECT 1 FROM deleted WHERE user_hash = ?2)",
                [(number, event.user, event.item, event.label) for event in sample],
            )
            db.execute("DELETE FROM samples WHERE number <= ?", [number - _SAMPLES_KEPT])
            db.execute("DELETE FROM sampled WHERE sample <= ?", [number - _SAMPLES_KEPT])

    def read(self) -> list[list[SampledEvent]]:
        """All the samples."""
        if not self.exists:
            return []
        samples: dict[int, list[SampledEvent]] = {}
        query = "SELECT sample, user_hash, item_hash, label_hash FROM sampled"
        for number, user, item, label in self.database.rows(query):
            samples.setdefault(number, []).append(SampledEvent(user, item, label))
        return list(samples.values())
