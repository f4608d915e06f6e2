"""Cutting some people's lists into parts whose contributions fit in memory."""

from collections.abc import Iterator

import numpy as np

from kgmotif.arrays import Int64, Ragged, offsets_of, spans
from kgmotif.compiled import slices
from kgmotif.models.contributions import ITEMS_AT_ONCE
from kgmotif.models.listed_items import ListedItems
from kgmotif.models.user_batch import UserBatch

_EVENTS_AT_ONCE = 50_000


def in_parts(users: UserBatch, lists: Ragged) -> Iterator[tuple[Int64, UserBatch, ListedItems]]:
    """One part or more: its items' places among those of all the lists, its people, its lists."""
    for block in by_events(users.events.histories, _EVENTS_AT_ONCE):
        people = users.select(block)
        starts = lists.offsets[block]
        lengths = lists.lengths[block]
        for places in slices(int(lengths.max(initial=0)), ITEMS_AT_ONCE):
            sizes = np.minimum(lengths, places.stop) - np.minimum(lengths, places.start)
            rows = spans(starts + places.start, sizes)
            part = Ragged(offsets_of(sizes), lists.values[rows])
            yield rows, people, ListedItems(part, people.events.histories)


def by_events(histories: Ragged, most: int) -> list[slice]:
    """Ranges of histories with at most so many events, or of one longer history; never no range."""
    offsets = histories.offsets
    blocks = []
    first = 0
    while first < histories.n_rows:
        end = int(np.searchsorted(offsets, offsets[first] + most, side="right")) - 1
        blocks.append(slice(first, max(end, first + 1)))
        first = blocks[-1].stop
    return blocks or [slice(0, 0)]
