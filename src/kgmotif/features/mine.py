"""Every user's frequent patterns (2023 paper, section 2.2)."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from kgmotif import progress
from kgmotif.advice import advice
from kgmotif.arrays import Int32, Ragged
from kgmotif.compiled import in_threads, slices, stop_flag
from kgmotif.data.dataset import Dataset
from kgmotif.data.ids import Id
from kgmotif.errors import InputError, LimitError, require_at_least
from kgmotif.features.implied import only_closed, without_implied
from kgmotif.features.matrix import ItemFeatures
from kgmotif.features.profile import PatternParts
from kgmotif.features.profiles import Profiles
from kgmotif.features.threshold import default_min_count
from kgmotif.mining.itemsets.database import Itemsets
from kgmotif.mining.itemsets.methods import database_of, mine_itemsets
from kgmotif.mining.query import Query
from kgmotif.mining.settings import MAX_EMBEDDINGS, MiningSettings

MAX_PATTERNS = 5_000_000
_VALUES_A_PATTERN = 50
_USERS_A_PART = 32


class _Job(NamedTuple):
    """The users to mine, each with a history and a minimum count, and how to mine them."""

    users: pl.Series
    histories: Ragged
    minimums: list[int]
    settings: MiningSettings


def mine_profiles(
    data: Dataset,
    *,
    method: str = "chunking",
    users: Iterable[Id] | None = None,
    min_count: int | None = None,
    max_edges: int | None = None,
    max_depth: int = 1,
    abstract: Sequence[str] = (),
    max_patterns: int = MAX_PATTERNS,
    max_embeddings: int = MAX_EMBEDDINGS,
) -> Profiles:
    """Mine each user's items for the facts that recur together.

    Args:
        data: The events and the graph.
        method: "chunking" is the papers' greedy method; "closed" and "all" are exact.
        users: The ids of the users to mine. By default, all.
        min_count: The fewest of a user's items that must match a pattern. By default
            `max(2, floor(ln n))` for a user with n items.
        max_edges: The most edges in a pattern. By default there is no limit.
        max_depth: How many properties to follow from an item.
        abstract: Classes whose members stand for the class, as in "a director born in London".
        max_patterns: The most patterns that one user may have.
        max_embeddings: The most ways in which one pattern may grow, in exact mining.

    Returns:
        The users' profiles, by id.

    Raises:
        InputError: If a setting is out of range, or `users` is empty.
        UnknownIdError: If a user or a class does not exist.
        LimitError: If a user is past `max_patterns` or `max_embeddings`, or all the patterns
            together would take too much memory.
    """
    settings = MiningSettings.of(
        method, max_edges, max_patterns, max_embeddings, Query.max_match_steps
    )
    max_values = _VALUES_A_PATTERN * max(settings.max_patterns, MAX_PATTERNS)
    require_at_least(1, max_depth=max_depth, min_count=1 if min_count is None else min_count)
    chosen = np.arange(len(data.users)) if users is None else data.users.require("user", users)
    if len(chosen) == 0:
        raise InputError("Name at least one user.")
    histories = data.interactions.chosen().histories.take(chosen)
    minimums = [min_count or default_min_count(n) for n in histories.lengths.tolist()]
    job = _Job(
        data.users.take(chosen), histories, minimums, settings._replace(max_values=max_values)
    )
    if max_depth == 1 and not abstract:
        parts, itemsets = _mine_features(ItemFeatures.of(data), job)
    else:
        parts, itemsets = _mine_subgraphs(data, max_depth, abstract, job)
    return Profiles(job.users, histories, itemsets, parts, data.items)


def _mine_features(features: ItemFeatures, job: _Job) -> tuple[PatternParts, list[Itemsets]]:
    """Patterns of the items' own features, which are frequent itemsets."""
    stop = stop_flag()
    settings = job.settings
    implications = features.columns.implications
    # The size of each part's result. Each part adds to its own entry, and all can read the sum.
    n_values = np.zeros(len(job.users) // _USERS_A_PART + 1, np.int64)

    def mine_user(user: int, scratch: Int32) -> Itemsets:
        history = job.histories.row(user)
        minimum = job.minimums[user]
        database = database_of(features.by_item, history, minimum, scratch)
        subject = f"User {job.users[user]!r} has"
        sets = mine_itemsets(database, minimum, settings, stop, subject=subject)
        if implications is None:
            return sets
        sets = without_implied(sets, implications)
        if settings.method == "closed" and settings.max_edges < len(database.facts):
            by_item = features.by_item.take(history)
            return only_closed(sets, by_item, implications, settings.max_edges)
        return sets

    def mine_part(users: slice) -> list[Itemsets]:
        scratch = np.zeros(len(features), np.int32)
        found = []
        for user in range(users.start, users.stop):
            sets = mine_user(user, scratch)
            # Chunking gives no more patterns than there are events, so it cannot explode.
            if settings.method != "chunking":
                n_values[user // _USERS_A_PART] += len(sets.facts.values) + 3 * len(sets.counts)
                settings.check_size(0, n_values.sum())
            found.append(sets)
        return found

    parts = in_threads(mine_part, slices(len(job.users), _USERS_A_PART), "Mining profiles", stop)
    return features, [sets for part in parts for sets in part]


def _mine_subgraphs(
    data: Dataset, max_depth: int, abstract: Sequence[str], job: _Job
) -> tuple[PatternParts, list[Itemsets]]:
    """Patterns that reach further than the items' own features."""
    # Imported here because the general miner takes a while to load.
    from kgmotif.features.subgraphs import ItemSubgraphs, ItemUnits

    units = ItemUnits.of(data, max_depth, abstract)
    by_user = []
    n_values = 0
    with progress.task("Mining profiles", len(job.users)) as advance, progress.displayed(None):
        for user, minimum in enumerate(job.minimums):
            try:
                by_user.append(units.mine(job.histories.row(user), minimum, job.settings))
            except LimitError as error:
                message = advice("User {user!r}: {error}", user=job.users[user], error=error)
                raise LimitError(message) from error
            n_values += by_user[-1].n_values
            job.settings.check_size(0, n_values)
            advance(1)
    return ItemSubgraphs.of(units, by_user)
