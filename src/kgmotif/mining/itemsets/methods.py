"""Run any method on sets of facts."""

import numpy as np

from kgmotif.arrays import Bool, Int32, Ragged
from kgmotif.mining.itemsets.chunking import chunk_itemsets
from kgmotif.mining.itemsets.database import Itemsets, TransactionDatabase, frequent_facts, project
from kgmotif.mining.itemsets.exact import Bounds, exact_itemsets
from kgmotif.mining.settings import MiningSettings


def database_of(
    facts_of: Ragged, units: Int32, minimum: int, scratch: Int32
) -> TransactionDatabase:
    """Some units with their frequent facts, rarest first. `scratch` has a zero for each fact."""
    facts, counts = frequent_facts(facts_of, units, minimum, scratch)
    order = np.lexsort((facts, counts))
    return project(facts_of, units, facts[order], counts[order], scratch)


def mine_itemsets(
    database: TransactionDatabase,
    minimum: int,
    settings: MiningSettings,
    stop: Bool,
    roots: slice = slice(None),
    subject: str = "There are",
) -> Itemsets:
    """The itemsets with a support of at least `minimum`, by the method of the settings.

    The exact methods can be run a part at a time, for the sets whose first facts are `roots`.
    `subject` starts the message if there are too many patterns.
    """
    if settings.method == "chunking":
        parts = [chunk_itemsets(database, minimum, settings.max_edges, True, stop)]
    else:
        # A buffer is copied as it grows, and every thread has one.
        settings = settings._replace(max_values=settings.max_values // 4)
        first, end, _ = roots.indices(len(database.facts))
        searches = _searches_for(settings, minimum, len(database.facts))
        parts = []
        for bounds in searches:
            part, steps = exact_itemsets(database, bounds, settings.bound, first, end, stop)
            parts.append(part)
            if settings.budget:
                # A fact becomes a triple and a label, and each set gets a list of its units.
                settings.budget.spend(steps, 4 * len(part.facts.values) + int(part.counts.sum()))
    n_values = max(len(part.facts.values) for part in parts)
    settings.check_size(sum(len(part.counts) for part in parts), n_values, subject)
    if len(parts) > 1:
        return join_itemsets(parts)
    # The kernels return views of buffers with room to spare.
    offsets, values = parts[0].facts
    return Itemsets(Ragged(offsets.copy(), values.copy()), parts[0].counts.copy())


def join_itemsets(parts: list[Itemsets]) -> Itemsets:
    """The sets of all the parts, in turn."""
    facts = Ragged.stack([part.facts for part in parts])
    return Itemsets(facts, np.concatenate([part.counts for part in parts]))


def _searches_for(settings: MiningSettings, minimum: int, n_facts: int) -> list[Bounds]:
    """The one or two searches that make up an exact method."""
    size = settings.max_edges
    bounds = Bounds(
        only_closed=settings.method == "closed",
        min_count=minimum,
        min_size=settings.bound.min_edges if settings.bound else 1,
        max_size=size,
        max_patterns=settings.max_patterns,
        max_values=settings.max_values,
        max_steps=settings.budget.steps if settings.budget else 2**62,
    )
    if not bounds.only_closed or size >= n_facts:
        return [bounds]
    # Nothing larger is looked at, so every set of that size is closed.
    smaller = bounds._replace(max_size=size - 1)
    largest = bounds._replace(only_closed=False, min_size=size)
    return [smaller, largest]
