"""From the ranks of held-out items to figures with confidence intervals."""

import numpy as np

from kgmotif.arrays import Float64, Int64

_Z_95 = 1.959964


def hit_rate(ranks: Int64, k: int) -> Float64:
    return (ranks <= k).astype(np.float64)


def ndcg(ranks: Int64, k: int) -> Float64:
    """With one relevant item, the ideal gain is 1.

    >>> ndcg(np.array([1, 3, 11]), 10).tolist()
    [1.0, 0.5, 0.0]
    """
    return np.where(ranks <= k, 1 / np.log2(ranks + 1), 0.0)


METRICS = {"HR": hit_rate, "NDCG": ndcg}


def mean_with_interval(values: Float64) -> tuple[float, float, float]:
    """The mean over users of a value from 0 to 1, and its 95% interval.

    This is Wilson's score interval, with the variance scaled to the share of its largest possible
    value that the sample shows. For hits it is exactly Wilson's. Unlike mean ± 1.96 standard
    errors, it stays within 0 and 1, and does not shrink to a point when nobody has a hit.
    """
    mean = float(values.mean())
    spread = float(values.var()) / (mean * (1 - mean)) if 0 < mean < 1 else 1.0
    pull = spread * _Z_95**2 / len(values)
    centre = (mean + pull / 2) / (1 + pull)
    margin = float(np.sqrt(pull * mean * (1 - mean) + pull**2 / 4)) / (1 + pull)
    return mean, max(centre - margin, 0.0), min(centre + margin, 1.0)
