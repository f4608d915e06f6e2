"""A history as one vector: past items averaged at several rates of forgetting, then mixed.

The result is linear in the items' vectors, which is what lets a score be split among them.
"""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Float32, Float64, Int32, Int64, Ragged
from kgmotif.compiled import bare_kernel, float_kernel
from kgmotif.models.taste.network import simd
from kgmotif.models.taste.network.simd import LANES, WIDE

POOLING_POWER = 0.5
"""`prefix_scales` divides by this power of the total weight, so scoring must too."""


class Prefixes(NamedTuple):
    """Windows of events, to be pooled up to each event.

    Attributes:
        offsets: Where each window starts.
        items: For each event, its item's row of the vectors.
        weights: Each event's weight.
        decays: What an event's weight is multiplied by for each later one, at each rate.
        scales: See `prefix_scales`.
        masks: Dropout masks.
        mask_rows: Each event's row of `masks`.
    """

    offsets: Int64
    items: Int32
    weights: Float32
    decays: Float32
    scales: Float32
    masks: Float32
    mask_rows: Int32


@float_kernel
def pool(histories: Ragged, weights: Float64, vectors: Float32, mixes: Float64) -> Float64:
    """Each whole history's vectors, summed with the `weights` of each rate, and then mixed."""
    offsets, items = histories
    n_rates, width = mixes.shape
    pooled = np.zeros((len(offsets) - 1, width))
    total = np.empty(width)
    for user in range(len(pooled)):
        for rate in range(n_rates):
            for d in range(width):
                total[d] = 0
            for event in range(offsets[user], offsets[user + 1]):
                weight = weights[event, rate]
                item = np.uint32(items[event])
                if weight != 0:
                    for d in range(width):
                        total[d] += weight * vectors[item, d]
            for d in range(width):
                pooled[user, d] += mixes[rate, d] * total[d]
    return pooled


def prefix_scales(offsets: Int64, weights: Float32, decays: Float32, shrinkage: float) -> Float32:
    """For each event and rate, what the weights of the events before it are multiplied by.

    `shrinkage` is added to their total, so that one item says less than ten that agree.
    """
    totals = np.zeros((len(weights), len(decays)), np.float32)
    _add_up_prefixes(totals, offsets, weights, decays)
    return np.asarray(1 / np.sqrt(totals + np.float32(shrinkage)))


@bare_kernel
def _add_up_prefixes(totals: Float32, offsets: Int64, weights: Float32, decays: Float32) -> None:
    for window in range(len(offsets) - 1):
        for event in range(offsets[window], offsets[window + 1] - 1):
            for rate in range(len(decays)):
                totals[event + 1, rate] = decays[rate] * totals[event, rate] + weights[event]


@bare_kernel
def pool_prefixes(
    pooled: Float32, prefixes: Prefixes, vectors: Float32, mixes: Float32, sums: Float32
) -> None:
    """Set each event's row to the pooled vector of the events before it. `sums` is spare room."""
    offsets, items, weights, decays, scales, masks, mask_rows = prefixes
    for window in range(len(offsets) - 1):
        for column in range(0, mixes.shape[1], LANES):
            for rate in range(len(decays)):
                simd.store(sums, rate, column, simd.zero(WIDE))
            for event in range(offsets[window], offsets[window + 1]):
                mask = weights[event] * simd.load(masks, mask_rows[event], column, WIDE)
                added = mask * simd.load(vectors, items[event], column, WIDE)
                result = simd.zero(WIDE)
                for rate in range(len(decays)):
                    running = simd.load(sums, rate, column, WIDE)
                    result += scales[event, rate] * simd.load(mixes, rate, column, WIDE) * running
                    simd.store(sums, rate, column, decays[rate] * running + added)
                simd.store(pooled, event, column, result)


@bare_kernel
def pool_prefixes_backward(
    gradient: Float32,
    grad_mixes: Float32,
    prefixes: Prefixes,
    vectors: Float32,
    mixes: Float32,
    sums: Float32,
) -> None:
    """Turn the gradient of each event's pooled vector into that of its own. Add that of `mixes`."""
    offsets, items, weights, decays, scales, masks, mask_rows = prefixes
    for window in range(len(offsets) - 1):
        for column in range(0, mixes.shape[1], LANES):
            for rate in range(len(decays)):
                simd.store(sums, rate, column, simd.zero(WIDE))
            for event in range(offsets[window + 1] - 1, offsets[window] - 1, -1):
                mask = weights[event] * simd.load(masks, mask_rows[event], column, WIDE)
                added = mask * simd.load(vectors, items[event], column, WIDE)
                of_pooled = simd.load(gradient, event, column, WIDE)
                of_added = simd.zero(WIDE)
                for rate in range(len(decays)):
                    later = simd.load(sums, rate, column, WIDE)
                    of_added += later * simd.load(mixes, rate, column, WIDE)
                    simd.add_to(grad_mixes, rate, column, later * added)
                    later = decays[rate] * later + scales[event, rate] * of_pooled
                    simd.store(sums, rate, column, later)
                simd.store(gradient, event, column, mask * of_added)
