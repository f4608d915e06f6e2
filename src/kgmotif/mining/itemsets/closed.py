"""Closed fact sets, for callers that are kernels themselves."""

import numpy as np

from kgmotif.compiled import kernel
from kgmotif.mining.itemsets.database import Itemsets, TransactionDatabase
from kgmotif.mining.itemsets.exact import Bounds, exact_itemsets


@kernel
def closed_itemsets(
    database: TransactionDatabase, min_count: int, max_size: int, max_patterns: int
) -> Itemsets:
    """The closed sets of at most `max_size` facts. Stops on finding more than `max_patterns`."""
    bounds = Bounds(
        only_closed=True,
        min_count=min_count,
        min_size=1,
        max_size=max_size,
        max_patterns=max_patterns,
        max_values=2**62,
        max_steps=2**62,
    )
    never_stop = np.zeros(1, np.bool_)
    itemsets, _ = exact_itemsets(database, bounds, None, 0, len(database.facts), never_stop)
    return itemsets
