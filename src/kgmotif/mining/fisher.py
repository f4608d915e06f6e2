"""Fisher's exact test, one-sided, in a form that kernels can call.

Of `n` units, `first` have one trait, `second` have another, and `both` have the two. The p-value
is the chance that at least so many have both, if the traits were dealt out independently. It is
given as *evidence*, `-ln p`, which does not underflow.
"""

import math

import numpy as np

from kgmotif.arrays import Float64, Int64
from kgmotif.compiled import bare_kernel, kernel

_NEGLIGIBLE = 1e-17


def log_factorials(n: int) -> Float64:
    """The table of `ln k!` that the test needs for up to `n` units."""
    return np.fromiter(map(math.lgamma, range(1, n + 2)), np.float64)


@bare_kernel
def log_chance(table: Float64, n: int, first: int, second: int, both: int) -> float:
    """The log of the chance that exactly `both` units have both traits."""
    margins = table[first] + table[n - first] + table[second] + table[n - second]
    cells = table[both] + table[first - both] + table[second - both]
    return float(margins - cells - table[n - first - second + both] - table[n])


@bare_kernel
def fisher_evidence(table: Float64, n: int, first: int, second: int, both: int) -> float:
    """The evidence that two traits go together."""
    if both <= max(0, first + second - n):
        return 0.0
    if both * n > first * second:
        return -_log_tail(table, n, first, second, both)
    # The terms fall only away from the mean, so the other tail is summed.
    return -math.log1p(-math.exp(_log_tail(table, n, first, n - second, first - both + 1)))


@kernel
def fisher_evidences(table: Float64, n: int, firsts: Int64, seconds: Int64, both: Int64) -> Float64:
    """`fisher_evidence` for many pairs of traits."""
    evidences = np.empty(len(both))
    for pair in range(len(both)):
        evidences[pair] = fisher_evidence(table, n, firsts[pair], seconds[pair], both[pair])
    return evidences


@bare_kernel
def _log_tail(table: Float64, n: int, first: int, second: int, both: int) -> float:
    """The log of the chance of `both` or more, which must be above the mean."""
    term = 1.0
    total = 1.0
    for count in range(both, min(first, second)):
        term *= (first - count) * (second - count)
        term /= (count + 1) * (n - first - second + count + 1)
        total += term
        if term < _NEGLIGIBLE * total:
            break
    return log_chance(table, n, first, second, both) + math.log(total)
