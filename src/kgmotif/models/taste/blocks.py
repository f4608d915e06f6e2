"""Users taken a bounded number of events at a time, so that the rest may stay on disk."""

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from kgmotif.arrays import Int32, Int64
from kgmotif.models.taste.past import Past

BLOCK_EVENTS = 4_000_000
SAMPLE_EVENTS = 32_000_000


class Blocks:
    """`lengths` has each user's number of events, and `read` fetches some users' events."""

    def __init__(self, lengths: Int64, read: Callable[[Int32], Past]) -> None:
        self.lengths, self.read = lengths, read
        self.count = -(-int(lengths.sum()) // BLOCK_EVENTS)

    def walk(self, random: np.random.Generator) -> Iterator[Past]:
        """All users in blocks of about one size, dealt anew each time."""
        if self.count == 1:
            return iter([self._only])
        return map(self.read, _dealt(self.lengths, self.count, random))

    @cached_property
    def _only(self) -> Past:
        return self.read(np.arange(len(self.lengths), dtype=np.int32))


def sampled_users(lengths: Int64, random: np.random.Generator) -> Int32:
    """Everyone, or random users who have about `SAMPLE_EVENTS` events between them."""
    if lengths.sum() <= SAMPLE_EVENTS:
        return np.arange(len(lengths), dtype=np.int32)
    users = random.permutation(len(lengths)).astype(np.int32)
    return np.sort(users[: np.searchsorted(np.cumsum(lengths[users]), SAMPLE_EVENTS) + 1])


def _dealt(lengths: Int64, count: int, random: np.random.Generator) -> Iterator[Int32]:
    users = random.permutation(len(lengths)).astype(np.int32)
    ends = np.cumsum(lengths[users])
    cuts = np.searchsorted(ends, np.arange(1, count) * (ends[-1] / count))
    # In order, so that a file is read from front to back.
    return (np.sort(block) for block in np.split(users, cuts) if lengths[block].any())
