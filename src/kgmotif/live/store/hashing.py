"""The hashes that stand for ids in the store, so that a deleted user leaves no id behind."""

import hashlib
from dataclasses import dataclass

from kgmotif.data.event_types import EventType
from kgmotif.live.identity import plain_id


@dataclass(frozen=True)
class Hasher:
    """Makes the hashes of one store. They are part of its format.

    Attributes:
        salt: The store's id.
    """

    salt: str

    def text(self, text: str) -> bytes:
        """The hash of any text."""
        return hashlib.blake2b(f"{self.salt} {text}".encode(), digest_size=16).digest()

    def user(self, user: str) -> bytes:
        """The hash of a user, which is the same for all spellings of their id."""
        return self.text(plain_id(user))

    def event(
        self,
        id_: str | None,
        user: str,
        item: str,
        rating: float | None,
        timestamp: float | None,
        type_: int = EventType.CHOICE,
        order: str | None = None,
        quantity: float | None = None,
    ) -> bytes | None:
        """The hash that an event shares with its retries. An event without an id has none."""
        if id_ is None:
            return None
        texts = (id_, plain_id(user), item, order or "")
        lengths = " ".join(str(len(text)) for text in texts)
        numbers = " ".join(map(_exact, (rating, timestamp, quantity)))
        # The lengths keep the texts apart. No id starts with a space, so it is no bare id's hash.
        return self.text(f" {lengths} {''.join(texts)} {numbers} {type_:d}")


def _exact(number: float | None) -> str:
    # Adding zero turns -0.0 into 0.0, as SQLite does.
    return "-" if number is None else (number + 0.0).hex()
