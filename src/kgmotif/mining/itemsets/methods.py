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
    """`subject` starts the message if there are too many patterns.

    The exact methods can be run a part at a time, for the sets whose first facts are `roots`.
    """
    size = settings.max_edges
    if settings.method == "chunking":
        parts = [chunk_itemsets(database, minimum, size, True, stop)]
    else:
        # A buffer is copied as it grows, and every thread has one.
        settings = settings._replace(max_values=settings.max_values // 4)
        limits = settings.max_patterns, settings.max_values
        searches = [Bounds(settings.method == "closed", minimum, 1, size, *limits)]
        if settings.method == "closed" and size < len(database.facts):
            # Nothing larger is looked at, so every set of that size is closed.
            smaller = searches[0]._replace(max_size=size - 1)
            searches = [smaller, Bounds(False, minimum, size, size, *limits)]
        first, end, _ = roots.indices(len(database.facts))
        parts = [exact_itemsets(database, bounds, first, end, stop) for bounds in searches]
    n_values = max(len(part.facts.values) for part in parts)
    settings.check_size(sum(len(part.counts) for part in parts), n_values, subject)
    if len(parts) > 1:
        rows = Ragged.stack([part.facts for part in parts])
        return Itemsets(rows, np.concatenate([part.counts for part in parts]))
    # The kernels return views of buffers with room to spare.
    [((offsets, values), counts)] = parts
    return Itemsets(Ragged(offsets.copy(), values.copy()), counts.copy())
