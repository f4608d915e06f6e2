"""Re-ranking by maximal marginal relevance (Carbonell and Goldstein, 1998).

Each place goes to the item with the most

    (1 - diversity) * score - diversity * its greatest overlap with an item above it

Both are first scaled to run from 0 to 1, so one setting means the same for every model and graph.
"""

import numpy as np

from kgmotif.arrays import Float64, Int32
from kgmotif.models.steering.overlap import Overlap


def pool_size(k: int) -> int:
    """How many of the best items may enter a diverse list of `k`."""
    return max(100, 5 * k)


def diversified(pool: Int32, scores: Float64, overlap: Overlap, diversity: float, k: int) -> Int32:
    """`pool` is best first, and `scores` is parallel to it."""
    if len(pool) == 0:
        return pool
    merits = (1 - diversity) * (scores - scores[-1]) / (scores[0] - scores[-1] or 1)
    overlap_with, closest = overlap.among(pool), np.zeros(len(pool))
    chosen: list[int] = []
    for _ in range(min(k, len(pool))):
        best = int(np.argmax(merits - diversity * closest / (closest.max() or 1)))
        chosen.append(best)
        closest = np.maximum(closest, overlap_with(int(pool[best])))
        merits[best], closest[chosen] = -np.inf, 0
    return pool[chosen]
