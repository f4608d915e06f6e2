"""Every user's frequent patterns (2023 paper, section 2.2)."""

from collections.abc import Iterable

import numpy as np

from kgmotif.arrays import Int32, Rows
from kgmotif.compiled import in_threads, slices
from kgmotif.data.dataset import Dataset
from kgmotif.data.ids import Id
from kgmotif.errors import InputError, LimitError, unknown_name
from kgmotif.mining.itemsets.chunking import chunk_itemsets
from kgmotif.mining.itemsets.closed import closed_itemsets
from kgmotif.mining.itemsets.database import Itemsets, frequent_facts, project
from kgmotif.profiles.facts import ItemFacts
from kgmotif.profiles.profiles import Profiles
from kgmotif.profiles.threshold import default_min_count

METHODS = ("chunking", "closed")
MAX_PATTERNS = 5_000_000
_USERS_A_PART = 32


def mine_profiles(
    data: Dataset,
    *,
    method: str = "chunking",
    users: Iterable[Id] | None = None,
    min_count: int | None = None,
    max_patterns: int = MAX_PATTERNS,
) -> Profiles:
    """Mine each user's items for the facts that recur together.

    Args:
        method: "chunking" is the papers' greedy method; "closed" is exact.
        users: By default, all.
        min_count: By default `max(2, floor(ln n))` for a user with n items.
        max_patterns: A user with more raises `LimitError`.
    """
    if method not in METHODS:
        raise unknown_name("method", method, METHODS)
    if min_count is not None and min_count < 1:
        raise InputError(f"The minimum count must be 1 or more, not {min_count}.")
    facts = ItemFacts.of(data)
    histories = data.interactions.histories
    chosen = np.arange(len(data.users)) if users is None else data.users.require("user", users)
    if len(chosen) == 0:
        raise InputError("Name at least one user.")

    def mine_part(part: slice) -> list[Itemsets]:
        scratch = np.zeros(len(facts), np.int32)
        found = []
        for user in chosen[part]:
            items = histories.row(user)
            minimum = min_count or default_min_count(len(items))
            found.append(_mine_items(facts, items, method, minimum, max_patterns, scratch))
            if len(found[-1].counts) > max_patterns:
                raise LimitError(
                    f"User {data.users[user]!r} has more than {max_patterns:,} patterns. "
                    "Raise the minimum count or the limit on patterns, or use chunking."
                )
        return found

    parts = in_threads(mine_part, slices(len(chosen), _USERS_A_PART), "Mining profiles")
    itemsets = [sets for part in parts for sets in part]
    return Profiles(data.users.take(chosen), histories.take(chosen), itemsets, facts, data.items)


def _mine_items(
    known: ItemFacts, items: Int32, method: str, minimum: int, max_patterns: int, scratch: Int32
) -> Itemsets:
    facts, counts = frequent_facts(known.by_item, items, minimum, scratch)
    order = np.lexsort((facts, counts))
    database = project(known.by_item, items, facts[order], counts[order], scratch)
    if method == "chunking":
        (offsets, values), counts = chunk_itemsets(database, minimum)
    else:
        (offsets, values), counts = closed_itemsets(database, minimum, len(facts), max_patterns)
    # The kernels return views of buffers with room to spare.
    return Itemsets(Rows(offsets.copy(), values.copy()), counts.copy())
