"""Leaving some past items out of people's histories, as if they had never happened."""

from dataclasses import replace

import numpy as np

from kgmotif.arrays import Int32
from kgmotif.errors import UnknownIdError
from kgmotif.models.user_batch import UserBatch


def without_items(users: UserBatch, items: Int32) -> UserBatch:
    """The same people without any of their events with these items."""
    events = users.events
    is_ignored = np.isin(events.histories.values, items)
    log = events.unmerged
    if log is not None:
        log = log.keep(~np.isin(log.histories.values, items))
    # A scorer may have stored something for the whole history of a known user.
    indices = users.indices.copy()
    indices[events.histories.row_indices[is_ignored]] = -1
    kept = replace(events.keep(~is_ignored), unmerged=log)
    return users._replace(events=kept, indices=indices, names=users.ids)


def require_past(users: UserBatch, items: Int32, ids: tuple[str, ...]) -> None:
    """Raise an error unless at least one of the users has had each item. `ids` are the items'."""
    is_past = np.isin(items, users.events.log.histories.values)
    if users.size and not is_past.all():
        whose = "this history" if users.size == 1 else "any of these users' histories"
        raise UnknownIdError(
            f"The item {ids[is_past.argmin()]!r} is not in {whose}, so it cannot be ignored. "
            "To keep any item off a list, use exclude with item=ID."
        )
