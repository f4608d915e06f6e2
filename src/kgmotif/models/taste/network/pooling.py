"""A history as one vector: past items averaged at several rates of forgetting, then mixed.

The result is linear in the items' vectors, which is what lets a score be split among them.
"""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Float32, Float64, Int32, Ragged
from kgmotif.compiled import float_kernel

POOLING_POWER = 0.5
"""`pool_prefixes` divides by this power of the total weight, so scoring must too."""


class Prefixes(NamedTuple):
    """Windows of events, to be pooled up to each event.

    Attributes:
        windows: For each event, its item's row of the vectors.
        weights: Each event's weight.
        decays: What an event's weight is multiplied by for each later one, at each rate.
        shrinkage: Added to the total weight, so that one item says less than ten that agree.
        masks: Dropout masks.
        mask_rows: Each event's row of `masks`.
    """

    windows: Ragged
    weights: Float64
    decays: Float64
    shrinkage: float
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


@float_kernel
def pool_prefixes(prefixes: Prefixes, vectors: Float32, mixes: Float32) -> tuple[Float32, Float32]:
    """For each event, the pooled vector of the events before it, and the scale at each rate."""
    (offsets, items), weights, decays, shrinkage, masks, mask_rows = prefixes
    n_rates, width = mixes.shape
    pooled = np.zeros((len(items), width), np.float32)
    scales = np.zeros((len(items), n_rates), np.float32)
    for window in range(len(offsets) - 1):
        sums = np.zeros((n_rates, width), np.float32)
        totals = np.zeros(n_rates)
        for event in range(offsets[window], offsets[window + 1] - 1):
            vector = vectors[items[event]]
            mask = masks[mask_rows[event]]
            weight = np.float32(weights[event])
            result = pooled[event + 1]
            for rate in range(n_rates):
                totals[rate] = decays[rate] * totals[rate] + weight
                scale = np.float32(1 / np.sqrt(totals[rate] + shrinkage))
                scales[event + 1, rate] = scale
                decay = np.float32(decays[rate])
                running = sums[rate]
                mix = mixes[rate]
                for d in range(width):
                    running[d] = decay * running[d] + weight * mask[d] * vector[d]
                    result[d] += scale * mix[d] * running[d]
    return pooled, scales


@float_kernel
def pool_prefixes_backward(
    prefixes: Prefixes, vectors: Float32, mixes: Float32, scales: Float32, grad_pooled: Float32
) -> tuple[Float32, Float32]:
    """The gradients of `vectors` and `mixes`, given that of the result of `pool_prefixes`."""
    (offsets, items), weights, decays, _, masks, mask_rows = prefixes
    n_rates, width = mixes.shape
    grad_vectors = np.zeros(vectors.shape, np.float32)
    grad_mixes = np.zeros(mixes.shape, np.float32)
    for window in range(len(offsets) - 1):
        later = np.zeros((n_rates, width), np.float32)
        for event in range(offsets[window + 1] - 2, offsets[window] - 1, -1):
            vector = vectors[items[event]]
            mask = masks[mask_rows[event]]
            weight = np.float32(weights[event])
            gradient = grad_pooled[event + 1]
            grad_vector = grad_vectors[items[event]]
            for rate in range(n_rates):
                decay = np.float32(decays[rate])
                scale = scales[event + 1, rate]
                running = later[rate]
                mix = mixes[rate]
                grad_mix = grad_mixes[rate]
                for d in range(width):
                    running[d] = decay * running[d] + scale * gradient[d]
                    passed = weight * mask[d] * running[d]
                    grad_vector[d] += passed * mix[d]
                    grad_mix[d] += passed * vector[d]
    return grad_vectors, grad_mixes
