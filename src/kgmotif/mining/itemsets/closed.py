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
    bounds = Bounds(True, min_count, 1, max_size, max_patterns, 2**62)
    return exact_itemsets(database, bounds, 0, len(database.facts), np.zeros(1, np.bool_))
