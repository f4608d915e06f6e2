"""Finds what format version 1 hashed in another way. No migration can hash a deleted id anew."""

from functools import cached_property

from kgmotif.live.store.database import WalDatabase
from kgmotif.live.store.hashing import Hasher


class Version1Hashes:
    """The hashes that version 1 left in a store. It hashed a user's id as it was spelt.

    Args:
        database: The store's file.
        hasher: The store's hashes.
        is_migrated: False if the store is still of version 1, since it was opened only to read.
    """

    def __init__(self, database: WalDatabase, hasher: Hasher, *, is_migrated: bool) -> None:
        self._database = database
        self._hasher = hasher
        self._is_migrated = is_migrated

    def other_user_hash(self, user: str) -> bytes | None:
        """A second hash that a user's events may have, until the store is migrated."""
        return None if self._is_migrated else self._hash_as_float(user)

    def was_deleted(self, user: str) -> bool:
        """Whether version 1 deleted this user."""
        if not self._deleted:
            return False
        return (
            self._hasher.text(user) in self._deleted or self._hash_as_float(user) in self._deleted
        )

    def was_erased(self, user: str, event_id: str | None) -> bool:
        """Whether version 1 erased this event with its user. It left the hash of the bare id."""
        if event_id is None or not self.was_deleted(user):
            return False
        query = "SELECT 1 FROM events WHERE id_hash = ?"
        return bool(self._database.rows(query, self._hasher.text(event_id)))

    def _hash_as_float(self, user: str) -> bytes:
        # Its models knew the user 17 of a file of floats as "17.0".
        return self._hasher.text(f"{user}.0" if user.isdigit() else user)

    @cached_property
    def _deleted(self) -> set[bytes]:
        query = "SELECT user_hash FROM deleted"
        if self._is_migrated:
            query += " WHERE format_version = 1"
        return {user_hash for (user_hash,) in self._database.rows(query)}
