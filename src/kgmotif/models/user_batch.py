"""The people whom a scorer is asked about."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from kgmotif.arrays import Indices, Int32
from kgmotif.compiled import slices
from kgmotif.data.event_types import EventType
from kgmotif.data.interactions import Interactions
from kgmotif.data.orders import CART_ORDER
from kgmotif.schemas import Horizon

# Scores are computed for about this many user-item pairs at a time.
_PAIRS_A_BLOCK = 1 << 22
# A block reads every item's vector once, so a few users cost nearly as much as this many.
_LEAST_USERS_A_BLOCK = 16
_MOST_USERS_A_BLOCK = 128


class UserBatch(NamedTuple):
    """Some people's histories, with each item once and the oldest first.

    Attributes:
        events: A history for each person.
        indices: For each, the user of the training data whose whole history this is, or else -1.
            A scorer may have stored something for such a user.
        names: The people's ids, if `indices` do not tell them.
        small_groups: Facts about users that deletions have left too few people with.
        horizon: When they are to choose. With None, a scorer that cares tells it from each history.
        cart_size: How many of the last events of each history are a cart; see `with_cart`.
    """

    events: Interactions
    indices: Int32
    names: pl.Series | None = None
    small_groups: tuple[int, ...] = ()
    horizon: Horizon | None = None
    cart_size: int = 0

    @staticmethod
    def of_visitors(events: Interactions) -> "UserBatch":
        """People who are known by nothing but these histories."""
        return UserBatch(events, np.full(events.n_histories, -1, np.int32))

    @property
    def size(self) -> int:
        """The number of people."""
        return len(self.indices)

    @property
    def ids(self) -> pl.Series:
        """Each person's id. It is null for someone who is known only by a history."""
        if self.names is not None:
            return self.names
        if self.size == 1 and self.indices[0] >= 0:
            # Several times quicker than a gather.
            return self.events.users.text.slice(int(self.indices[0]), 1)
        if (self.indices >= 0).all():
            return self.events.users.take(self.indices)
        return pl.Series([None] * self.size, dtype=pl.String)

    def select(self, people: Indices | slice) -> "UserBatch":
        """Some of the people. All of them are this very batch, which a scorer may know again."""
        if isinstance(people, slice) and people == slice(0, self.size):
            return self
        names = None if self.names is None else self.names[people]
        events = self.events.select(people)
        return self._replace(events=events, indices=self.indices[people], names=names)

    def followed_by(self, others: "UserBatch") -> "UserBatch":
        """These people and then some others, who are asked about in the same way."""
        return self._replace(
            events=Interactions.stack([self.events, others.events]),
            indices=np.concatenate([self.indices, others.indices]),
            names=pl.concat([self.ids, others.ids]),
            small_groups=tuple({*self.small_groups, *others.small_groups}),
        )

    def with_cart(self, items: Int32) -> "UserBatch":
        """The same people, each with these items as one last order that is still being filled."""
        items = np.unique(items)
        if len(items) == 0:
            return self
        nothing = np.full(len(items), np.nan)
        types = np.full(len(items), EventType.CART, np.int8)
        orders = np.full(len(items), CART_ORDER, np.int32)
        cart = self.events.of_one(items, nothing, nothing, types=types, orders=orders)
        before = self.events.keep(~np.isin(self.events.histories.values, items))
        rows = Interactions.stack([before, cart])
        # Each history is followed by the cart's row, and then each such pair is joined.
        pairs = np.column_stack([np.arange(self.size), np.full(self.size, self.size)])
        paired = rows.select(pairs.ravel())
        joined = paired.take(slice(None), paired.histories.offsets[::2].copy())
        events = replace(joined, unmerged=self.events.log)
        visitors = np.full(self.size, -1, np.int32)
        return self._replace(events=events, indices=visitors, names=self.ids, cart_size=len(items))

    def one(self, person: int) -> "UserBatch":
        """One of the people, as a batch."""
        return self.select(slice(person, person + 1))


def user_blocks(n_users: int, n_items: int) -> list[slice]:
    """Ranges of users whose scores for the whole catalogue may be held at once."""
    size = _PAIRS_A_BLOCK // n_items
    return slices(n_users, min(max(size, _LEAST_USERS_A_BLOCK), _MOST_USERS_A_BLOCK))
