"""Fisher's exact test for a 2 by 2 table in each of several strata, one-sided.

Given the margins, the overlap within a stratum is hypergeometric, and the statistic is the sum of
the overlaps. Its distribution is their convolution. Each is first *tilted*, which multiplies the
chance of x by exp(tilt * x), so that the observed sum is a typical one. Then nothing that matters
underflows, however small the p-value, and the far ends can be dropped.
"""

import math

import numpy as np

from kgmotif.arrays import Float64, Int64
from kgmotif.compiled import kernel

_STEEPEST_TILT = 64.0
_HALVINGS = 18
# A chance that is this far below the highest, as a log, changes no digit that is shown.
_NEGLIGIBLE = -36.0


@kernel
def log_tail(sizes: Int64, firsts: Int64, seconds: Int64, overlap: int) -> float:
    """The log of the chance that two independent sets share at least `overlap` members.

    Stratum s has `sizes[s]` members, of which `firsts[s]` are in one set and `seconds[s]` in the
    other. `overlap` must be possible.
    """
    offsets, logs, certain = _log_chances(sizes, firsts, seconds)
    excess = overlap - certain
    if excess <= 0:
        return 0.0
    tilted = np.empty(len(logs))
    low = 0.0
    high = _STEEPEST_TILT
    log_scale = 0.0
    tilt = 0.0
    for _ in range(_HALVINGS):
        tilt = (low + high) / 2
        log_scale, mean = _tilt(offsets, logs, tilt, tilted)
        if mean < excess - 0.5:
            low = tilt
        else:
            high = tilt
    lowest, chances = _convolved(offsets, tilted)
    tail = 0.0
    for index in range(max(excess - lowest, 0), len(chances)):
        tail += chances[index] * math.exp(-tilt * (lowest + index - excess))
    return min(log_scale - tilt * excess + math.log(tail), 0.0)


@kernel
def _log_chances(sizes: Int64, firsts: Int64, seconds: Int64) -> tuple[Int64, Float64, int]:
    """A row for each stratum with the log chance of each overlap, from its least possible one.

    Also returns the sum of those least overlaps.
    """
    offsets = np.zeros(len(sizes) + 1, np.int64)
    for row in range(len(sizes)):
        least = max(firsts[row] + seconds[row] - sizes[row], 0)
        offsets[row + 1] = offsets[row] + min(firsts[row], seconds[row]) - least + 1
    logs = np.empty(offsets[-1])
    certain = 0
    for row in range(len(sizes)):
        first = firsts[row]
        second = seconds[row]
        others = sizes[row] - first
        shared = max(second - others, 0)
        certain += shared
        value = _log_choose(first, shared) + _log_choose(others, second - shared)
        value -= _log_choose(sizes[row], second)
        logs[offsets[row]] = value
        for index in range(offsets[row] + 1, offsets[row + 1]):
            gain = (first - shared) * (second - shared)
            shared += 1
            value += math.log(gain / (shared * (others - second + shared)))
            logs[index] = value
    return offsets, logs, certain


@kernel
def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1.0) - math.lgamma(k + 1.0) - math.lgamma(n - k + 1.0)


@kernel
def _tilt(offsets: Int64, logs: Float64, tilt: float, tilted: Float64) -> tuple[float, float]:
    """Fill `tilted` with rows that add up to 1.

    Returns the log of all that the rows were divided by, and the sum of their means.
    """
    log_scale = 0.0
    mean = 0.0
    for row in range(len(offsets) - 1):
        start = offsets[row]
        width = offsets[row + 1] - start
        peak = logs[start]
        for x in range(width):
            peak = max(peak, logs[start + x] + tilt * x)
        total = 0.0
        for x in range(width):
            below_peak = logs[start + x] + tilt * x - peak
            tilted[start + x] = math.exp(below_peak) if below_peak > _NEGLIGIBLE else 0.0
            total += tilted[start + x]
        for x in range(width):
            tilted[start + x] /= total
            mean += x * tilted[start + x]
        log_scale += peak + math.log(total)
    return log_scale, mean


@kernel
def _convolved(offsets: Int64, rows: Float64) -> tuple[int, Float64]:
    """The distribution of the rows' sum: its lowest value that counts, and the chances from it."""
    least = math.exp(_NEGLIGIBLE)
    lowest = 0
    chances = np.zeros(1)
    chances[0] = 1.0
    for row in range(len(offsets) - 1):
        width = offsets[row + 1] - offsets[row]
        sums = np.zeros(len(chances) + width - 1)
        for x in range(width):
            chance = rows[offsets[row] + x]
            if chance > 0:
                for index in range(len(chances)):
                    sums[index + x] += chance * chances[index]
        start = 0
        stop = len(sums)
        while sums[start] < least:
            start += 1
        while sums[stop - 1] < least:
            stop -= 1
        lowest += start
        chances = sums[start:stop]
    return lowest, chances
