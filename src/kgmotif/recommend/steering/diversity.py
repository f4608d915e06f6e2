"""Re-ranking by maximal marginal relevance (Carbonell and Goldstein, 1998).

Each place goes to the item with the most

    (1 - diversity) * score - diversity * its greatest overlap with an item above it

Both are first scaled to run from 0 to 1, so one setting means the same for every model and graph.
"""

import numpy as np

from kgmotif.arrays import Float64, Int32
from kgmotif.features.similarity import FeatureSimilarity


def pool_size(k: int) -> int:
    """How many of the best items may enter a diverse list of `k`."""
    return max(100, 5 * k)


def diversified(
    pool: Int32, scores: Float64, overlap: FeatureSimilarity, diversity: float, k: int
) -> Int32:
    """A diverse list of `k` from `pool`, which is best first. `scores` is parallel to it."""
    if len(pool) == 0:
        return pool
    merits = (1 - diversity) * (scores - scores[-1]) / (scores[0] - scores[-1] or 1)
    closest = np.zeros(len(pool))
    chosen: list[int] = []
    for _ in range(min(k, len(pool))):
        best = int(np.argmax(merits - diversity * closest / (closest.max() or 1)))
        chosen.append(best)
        with_best = overlap.between(pool, pool[best : best + 1], np.ones(1))[:, 0]
        closest = np.maximum(closest, with_best)
        merits[best] = -np.inf
        closest[chosen] = 0
    return pool[chosen]
