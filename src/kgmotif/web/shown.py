"""The items that users were lately recommended, by which `/metrics` tells if they were taken up."""

from multiprocessing.sharedctypes import RawArray
from typing import Any
from zlib import crc32

import numpy as np

from kgmotif.live.store import Store

_ROWS = 1 << 16
_KEY_SIZE = 4
_ITEMS_A_USER = 60
_ITEMS_A_LIST = 20
_SHAPE = (_ROWS, _KEY_SIZE + _ITEMS_A_USER)


def shared_memory() -> Any:
    """Room for the `ShownLists` of several processes. It is in no file that could outlast them."""
    return RawArray("I", _SHAPE[0] * _SHAPE[1])


class ShownLists:
    """A table of fixed size, with a row for each of the users who last got a list.

    A row has the user's hash in the store, and then checksums of their items, the latest first. A
    user takes the row from any other who has the same. There is no lock, since two writes at once
    can only lose a list.

    Args:
        store: Its deleted users are forgotten.
        memory: The `shared_memory`, if other processes have the same table.
    """

    def __init__(self, store: Store, memory: Any = None) -> None:
        self._store = store
        self._clock = store.clock()
        if memory is None:
            self._rows = np.zeros(_SHAPE, np.uint32)
        else:
            self._rows = np.frombuffer(memory, np.uint32).reshape(_SHAPE)

    def add(self, user: str, items: list[str]) -> None:
        """Remember the top of a list."""
        user_hash = self._store.hasher.user(user)
        key = _key_of(user_hash)
        new = [_checksum(item) for item in items[:_ITEMS_A_LIST]]
        earlier = self._items_of(key) or []
        kept = list(dict.fromkeys(new + earlier))[:_ITEMS_A_USER]
        padding = [0] * (_ITEMS_A_USER - len(kept))
        self._rows[key[0] % _ROWS] = key + kept + padding
        # Asked last, for a deletion that came while the list was being made.
        status = self._store.user_status(user)
        if status.was_deleted and not status.newest:
            self._forget(key)

    def has(self, user: str, item: str) -> bool | None:
        """Whether the user was lately recommended the item. None if no list of theirs is here."""
        items = self._items_of(_key_of(self._store.hasher.user(user)))
        return None if items is None else _checksum(item) in items

    def forget_deleted(self) -> None:
        """Erase the users whom any process has deleted since the last call."""
        clock = self._store.clock()
        for user_hash in self._store.deleted_after(self._clock):
            self._forget(_key_of(user_hash))
        self._clock = clock

    def _items_of(self, key: list[int]) -> list[int] | None:
        row: list[int] = self._rows[key[0] % _ROWS].tolist()
        return row[_KEY_SIZE:] if row[:_KEY_SIZE] == key else None

    def _forget(self, key: list[int]) -> None:
        if self._items_of(key) is not None:
            self._rows[key[0] % _ROWS] = 0


def _key_of(user_hash: bytes) -> list[int]:
    return memoryview(user_hash).cast("I").tolist()


def _checksum(item: str) -> int:
    return crc32(item.encode())
