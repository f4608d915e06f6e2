"""Who chose which item, for a reader that need not have all the events in memory."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import polars as pl

from kgmotif.data.ids import Ids
from kgmotif.data.interactions import Interactions


class Choices(NamedTuple):
    """The users' choices of items, without their ratings and times.

    Attributes:
        items: All the items that were chosen.
        pairs_of: Gives the distinct `user` and `item` pairs of some items, in frames that share
            no user.
    """

    items: Ids
    pairs_of: Callable[[pl.Series], Iterable[pl.DataFrame]]

    @classmethod
    def of(cls, events: Interactions) -> "Choices":
        """The choices in events that are in memory."""

        def pairs_of(items: pl.Series) -> list[pl.DataFrame]:
            is_wanted = events.items.text.is_in(items.implode()).to_numpy()
            log = events.log
            rows = log.keep(is_wanted[log.histories.values]).to_frame()
            return [rows.select("user", "item").unique()]

        return cls(events.items, pairs_of)
