"""Every user's frequent patterns (2023 paper, section 2.2)."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from kgmotif import progress
from kgmotif.advice import advice
from kgmotif.arrays import Ragged
from kgmotif.compiled import in_threads, slices, stop_flag
from kgmotif.data.dataset import Dataset
from kgmotif.data.ids import Id
from kgmotif.errors import InputError, LimitError, require_at_least
from kgmotif.features.implied import only_closed, without_implied
from kgmotif.features.matrix import ItemFeatures, PatternParts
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
    """By user, except `settings`."""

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
        method: "chunking" is the papers' greedy method; "closed" and "all" are exact.
        users: By default, all.
        min_count: By default `max(2, floor(ln n))` for a user with n items.
        max_edges: Look at no larger patterns.
        max_depth: How many properties to follow from an item.
        abstract: Classes whose members stand for the class, as in "a director born in London".
        max_patterns: A user with more raises `LimitError`.
        max_embeddings: As in `mine`.
    """
    settings = MiningSettings.of(
        method, max_edges, max_patterns, max_embeddings, Query.max_match_steps
    )
    memory = _VALUES_A_PATTERN * max(settings.max_patterns, MAX_PATTERNS)
    require_at_least(1, max_depth=max_depth, min_count=1 if min_count is None else min_count)
    chosen = np.arange(len(data.users)) if users is None else data.users.require("user", users)
    if len(chosen) == 0:
        raise InputError("Name at least one user.")
    histories = data.interactions.histories.take(chosen)
    minimums = [min_count or default_min_count(n) for n in histories.lengths.tolist()]
    job = _Job(data.users.take(chosen), histories, minimums, settings._replace(max_values=memory))
    if max_depth == 1 and not abstract:
        parts, itemsets = _mine_facts(ItemFeatures.of(data), job)
    else:
        parts, itemsets = _mine_subgraphs(data, max_depth, abstract, job)
    return Profiles(job.users, histories, itemsets, parts, data.items)


def _mine_facts(facts: ItemFeatures, job: _Job) -> tuple[PatternParts, list[Itemsets]]:
    stop, settings = stop_flag(), job.settings
    implications = facts.implications if facts.graph.vocabulary.broader else None
    # Each part adds to its own entry, and all can read the sum.
    values = np.zeros(len(job.users) // _USERS_A_PART + 1, np.int64)

    def mine_part(part: slice) -> list[Itemsets]:
        scratch, found = np.zeros(len(facts), np.int32), []
        for user in range(part.start, part.stop):
            minimum, subject = job.minimums[user], f"User {job.users[user]!r} has"
            database = database_of(facts.by_item, job.histories.row(user), minimum, scratch)
            sets = mine_itemsets(database, minimum, settings, stop, subject=subject)
            if implications is not None:
                sets = without_implied(sets, implications)
                if settings.method == "closed" and settings.max_edges < len(database.facts):
                    own = facts.by_item.take(job.histories.row(user))
                    sets = only_closed(sets, own, implications, settings.max_edges)
            # Chunking gives no more patterns than there are events, so it cannot explode.
            if settings.method != "chunking":
                values[part.start // _USERS_A_PART] += len(sets.facts.values) + 3 * len(sets.counts)
                settings.check_size(0, values.sum())
            found.append(sets)
        return found

    parts = in_threads(mine_part, slices(len(job.users), _USERS_A_PART), "Mining profiles", stop)
    return facts, [sets for part in parts for sets in part]


def _mine_subgraphs(
    data: Dataset, max_depth: int, abstract: Sequence[str], job: _Job
) -> tuple[PatternParts, list[Itemsets]]:
    # Imported here because the general miner takes a while to load.
    from kgmotif.features.subgraphs import ItemSubgraphs, ItemUnits

    units, by_user, n_values = ItemUnits.of(data, max_depth, abstract), [], 0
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
