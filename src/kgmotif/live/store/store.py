"""`Store`, and its events and deletions.

SQLite leaves copies behind when it moves a row to another page, which no later delete reaches. So
events are only appended or blanked, which moves none, and the indexes hold only salted hashes.
"""

from collections.abc import Iterable, Iterator, Sequence
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from kgmotif.data.event_types import EventType
from kgmotif.errors import InputError
from kgmotif.files import PathLike, claim_input
from kgmotif.live.store.arrival import ArrivalTimes
from kgmotif.live.store.database import WalDatabase
from kgmotif.live.store.files import StoreError, require_not_lost
from kgmotif.live.store.hashing import Hasher
from kgmotif.live.store.items import ItemTable
from kgmotif.live.store.samples import SampleTable
from kgmotif.live.store.schema import FORMAT_VERSION, migrate, readable_version
from kgmotif.live.store.transactions import Transactions
from kgmotif.live.store.version_1 import Version1Hashes

if TYPE_CHECKING:
    from kgmotif.live.records import Event

_ROWS_A_READ = 100_000

_ADD_EVENT = """
INSERT INTO events (number, timestamp, user, item, rating, type, order_id, quantity, id, user_hash,
    id_hash)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id_hash) DO NOTHING
"""
_ERASE_EVENTS = """
UPDATE events SET (user, item, rating, timestamp, id, user_hash, type, order_id, quantity) =
    (NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)
WHERE user_hash = ?
"""
_ADD_DELETION = """
INSERT INTO deleted (user_hash, was_known, format_version, number) VALUES (?1, ?2, ?3, ?4)
ON CONFLICT (user_hash) DO UPDATE SET was_known = max(was_known, ?2), number = ?4
"""

StoredEvent = tuple[int, str, str, float | None, float, str | None, int, str | None, float | None]
"""An event's number, user, item, rating, timestamp, id, `EventType`, order and quantity.

Numbers rise in order of arrival. They are microseconds, so that a store that was restored from a
backup does not give one out again.
"""


class UserStatus(NamedTuple):
    """What the store knows of a user, apart from their events.

    Attributes:
        newest: The number of their newest event, or 0.
        was_deleted: Whether they were ever deleted. They may have posted events since.
    """

    newest: int
    was_deleted: bool


class Store:
    """The SQLite file of posted events, items and deletions. Threads and processes may share it.

    Every write is one transaction, and is on disk when its method returns.

    Args:
        path: The file.
        is_writer: If False, the file is neither made nor migrated, and may be read-only.

    Attributes:
        id: Random text that tells this store from all others.
        hasher: Makes the hashes that stand for ids in it.
        items: The posted items.
        samples: Some events of each model that it has served.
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
        try:
            if is_writer:
                migrate(self.database)
            is_migrated = readable_version(self.database) > 1
            [(self.id,)] = self.database.rows("SELECT id FROM store")
            if is_writer:
                self.database.enable_wal()
        except StoreError:
            self.close()
            raise
        self.hasher = Hasher(self.id)
        details = "type, order_id, quantity" if is_migrated else "0, NULL, NULL"
        self._event_columns = f"item, rating, timestamp, id, {details}"
        self._transactions = Transactions(self.database, self.id)
        self._version_1 = Version1Hashes(self.database, self.hasher, is_migrated=is_migrated)
        self.items = ItemTable(self.database, self._transactions, is_migrated)
        self.samples = SampleTable(self.database, self._transactions, self.hasher, is_migrated)

    def close(self) -> None:
        """Close the file."""
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def check(self, *, may_take_long: bool = False) -> None:
        """Raise an error if the files are gone, replaced or damaged."""
        self._transactions.check(may_take_long=may_take_long)

    def is_empty(self) -> bool:
        """Whether nothing was ever posted or deleted."""
        tables = ("events", "items", "deleted")
        return not any(self.database.rows(f"SELECT 1 FROM {table} LIMIT 1") for table in tables)

    def add_events(self, events: Sequence["Event"]) -> list["Event"]:
        """Store events, and give the new ones. A retry has an earlier one's id and content."""
        new = [event for event in events if not self._version_1.was_erased(event.user, event.id)]
        # Hashed before the transaction, which keeps other writers waiting.
        rows = [self._row_of(event) for event in new]
        with self._transactions.begin(n_numbers=len(rows)) as (db, first):
            arrival = ArrivalTimes(db)
            numbered = []
            for number, (event, row) in enumerate(zip(new, rows, strict=True), first):
                time = event.timestamp
                if time is None:
                    *_, user_hash, _retry_hash = row
                    time = arrival.of(number, user_hash, event.order)
                numbered.append((number, time, *row))
            db.executemany(_ADD_EVENT, numbered)
            stored = db.execute("SELECT number FROM events WHERE number >= ?", [first])
            return [new[number - first] for (number,) in stored]

    def clock(self) -> int:
        """A number that rises with each write. Later events and deletions get higher ones."""
        [(clock,)] = self.database.rows("SELECT clock FROM store")
        return int(clock)

    def has_events_or_deletions_after(self, clock: int) -> bool:
        """Whether any came since `clock` gave this number. Other writes move the clock too."""
        [(has_any,)] = self.database.rows(
            "SELECT EXISTS (SELECT 1 FROM events WHERE number > ?1)"
            " OR EXISTS (SELECT 1 FROM deleted WHERE number > ?1)",
            clock,
        )
        return bool(has_any)

    def events_of(self, user: str, after: int = 0) -> list[StoredEvent]:
        """A user's events with a number above `after`, in order of arrival, under this spelling."""
        query = (
            f"SELECT number, ?, {self._event_columns} FROM events "
            "WHERE user_hash IN (?, ?) AND number > ? ORDER BY number"
        )
        other_hash = self._version_1.other_user_hash(user)
        return self.database.rows(query, user, self.hasher.user(user), other_hash, after)

    def all_events(self, after: int = 0, until: float = inf) -> Iterator[list[StoredEvent]]:
        """The events with a number above `after`, and a timestamp up to `until`.

        They come in short reads, which hold up no deletion.
        """
        query = (
            f"SELECT number, user, {self._event_columns} FROM events "
            "WHERE number > ? AND user NOT NULL AND timestamp <= ? ORDER BY number LIMIT ?"
        )
        while rows := self.database.rows(query, after, until, _ROWS_A_READ):
            yield rows
            after = rows[-1][0]

    def count_events(self, after: int = 0) -> int:
        """How many events have a number above `after`."""
        [(count,)] = self.database.rows("SELECT count(user) FROM events WHERE number > ?", after)
        return int(count)

    def users(self, after: int = 0) -> list[str]:
        """The users who have an event with a number above `after`."""
        query = "SELECT DISTINCT user FROM events WHERE number > ? AND user NOT NULL"
        return [user for (user,) in self.database.rows(query, after)]

    def search_users(self, text: str, limit: int) -> list[str]:
        """The users with events whose ids hold this text."""
        query = "SELECT DISTINCT user FROM events WHERE instr(lower(user), lower(?)) LIMIT ?"
        return [user for (user,) in self.database.rows(query, text, limit)]

    def user_status(self, user: str) -> UserStatus:
        """A user's newest event, and whether they were deleted."""
        [(newest, was_deleted)] = self.database.rows(
            "SELECT (SELECT max(number) FROM events WHERE user_hash IN (?1, ?2)),"
            " EXISTS (SELECT 1 FROM deleted WHERE user_hash = ?1)",
            self.hasher.user(user),
            self._version_1.other_user_hash(user),
        )
        return UserStatus(newest or 0, bool(was_deleted) or self._version_1.was_deleted(user))

    def delete_user(self, user: str, *, is_fitted: bool) -> bool:
        """Erase a user, and tell whether they are or were known, to the model or to the store.

        Only salted hashes remain: of the user, and of their events, so that retries stay out.
        """
        user_hash = self.hasher.user(user)
        with self._transactions.begin() as (db, number):
            n_erased = db.execute(_ERASE_EVENTS, [user_hash]).rowcount
            db.execute("DELETE FROM sampled WHERE user_hash = ?", [user_hash])
            db.execute(
                _ADD_DELETION, [user_hash, is_fitted or n_erased > 0, FORMAT_VERSION, number]
            )
            query = "SELECT was_known FROM deleted WHERE user_hash = ?"
            [(was_known,)] = db.execute(query, [user_hash])
        # The log still holds the pages as they were.
        if not self.database.checkpoint():
            raise StoreError(
                f"The user is deleted, but a long read of {self.path} keeps their rows in its "
                "log. Delete them again to erase those."
            )
        return bool(was_known)

    def deleted_among(self, users: Iterable[str]) -> list[str]:
        """Those of these users who were ever deleted."""
        rows = self.database.rows("SELECT user_hash FROM deleted")
        deleted = {user_hash for (user_hash,) in rows}
        if not deleted:
            return []
        return [
            user
            for user in users
            if self.hasher.user(user) in deleted or self._version_1.was_deleted(user)
        ]

    def deleted_after(self, clock: int) -> list[bytes]:
        """The hashes of the users who were deleted since `clock` gave this number."""
        rows = self.database.rows("SELECT user_hash FROM deleted WHERE number > ?", clock)
        return [user_hash for (user_hash,) in rows]

    def _row_of(self, event: "Event") -> tuple[Any, ...]:
        """An event's values for `_ADD_EVENT`, from `user` on."""
        choice = (event.user, event.item, event.rating)
        details = (int(event.type or EventType.CHOICE), event.order, event.quantity)
        retry_hash = self.hasher.event(event.id, *choice, event.timestamp, *details)
        return *choice, *details, event.id, self.hasher.user(event.user), retry_hash


def deleted_in(path: PathLike, users: Iterable[str]) -> list[str]:
    """Those of these users who were deleted in the store at this path. It writes nothing."""
    with Store(path, is_writer=False) as store:
        return store.deleted_among(users)
