"""Which of the catalogue's items a user may not be shown, by the option `seen`."""

import numpy as np

from kgmotif.arrays import Bool, Int32, Ragged, offsets_of
from kgmotif.models.user_batch import UserBatch
from kgmotif.schemas import Seen


def barred_items(users: UserBatch, seen: Seen, n_items: int) -> Ragged:
    """For each user, the items that may not be listed.

    Those that they disliked, rated poorly or have in the cart never may. With "only", a row holds
    most of the catalogue, so ask for no more users at once than are scored at once.

    Args:
        users: The users, with events that know which ratings are poor, as a scorer's do.
        seen: Whether their own items are excluded, allowed, or the only ones to list.
        n_items: The size of the catalogue.
    """
    own = users.events.histories
    if seen == "exclude":
        return own
    may_repeat = users.events.is_liked & ~are_in_cart(users)
    if seen == "allow":
        return own.keep(~may_repeat)
    is_barred = np.ones((users.size, n_items), np.bool_)
    is_barred[own.row_indices[may_repeat], own.values[may_repeat]] = False
    items = np.broadcast_to(np.arange(n_items, dtype=np.int32), is_barred.shape)
    return Ragged(offsets_of(is_barred.sum(axis=1)), items[is_barred])


def are_barred(users: UserBatch, seen: Seen, items: Int32, n_items: int) -> Bool:
    """For each user and each of a few items, whether it is among the `barred_items`."""

    def are_in(rows: Ragged) -> Bool:
        is_in = np.zeros((users.size, n_items), np.bool_)
        is_in[rows.row_indices, rows.values] = True
        return is_in[:, items]

    if seen != "only":
        return are_in(barred_items(users, seen, n_items))
    return ~are_in(users.events.histories) | are_in(barred_items(users, "allow", n_items))


def are_in_cart(users: UserBatch) -> Bool:
    """For each of the users' events, whether it is an item of the cart."""
    own = users.events.histories
    cart_starts = own.offsets[1:] - users.cart_size
    return np.arange(len(own.values)) >= cart_starts[own.row_indices]
