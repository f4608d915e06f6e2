"""A sample of users, which bounds the cost of what need not learn from every event."""

import numpy as np

from kgmotif.arrays import Int32, Int64


def sampled_users(lengths: Int64, n_events: int, random: np.random.Generator) -> Int32:
    """Everyone, or random users who have about this many events between them."""
    if lengths.sum() <= n_events:
        return np.arange(len(lengths), dtype=np.int32)
    users = random.permutation(len(lengths)).astype(np.int32)
    return np.sort(users[: np.searchsorted(np.cumsum(lengths[users]), n_events) + 1])
