"""A history as one vector: past items averaged at several rates of forgetting, then mixed.

The result is linear in the items' vectors, which is what lets a score be split among them.
"""

import numpy as np

from kgmotif.arrays import Float32, Float64, Int32, Int64, Rows
from kgmotif.compiled import float_kernel, kernel

# Added to the total weight, so that one past item says less than ten that agree.
DOUBT = 1.0
_FORGOTTEN = 1e-4
POWER = 0.5
"""The power of the total weight that training divides by."""
BIAS_SCALE = 3.0
"""What the first dimension is multiplied by. Above 1, so that biases learn quickly."""


@kernel
def item_weights(offsets: Int64, emphases: Float64, decays: Float64, power: float) -> Float64:
    """The weight of each past item (rows) at each rate (columns), over its history's total.

    With a `power` of 1 the weights give a mean. Below 1, a longer history says more.
    """
    weights = np.zeros((len(emphases), len(decays)))
    for user in range(len(offsets) - 1):
        for rate in range(len(decays)):
            first, recency, total = offsets[user + 1], 1.0, DOUBT
            while first > offsets[user] and recency > _FORGOTTEN:
                first -= 1
                weights[first, rate] = recency * emphases[first]
                total += weights[first, rate]
                recency *= decays[rate]
            scale = total**-power
            for event in range(first, offsets[user + 1]):
                weights[event, rate] *= scale
    return weights


@float_kernel
def pool(past: Rows, weights: Float64, vectors: Float32, mixes: Float64) -> Float64:
    """Each history's vectors, summed with the `weights` of each rate, and then mixed."""
    offsets, items = past
    n_rates, width = mixes.shape
    pooled, total = np.zeros((len(offsets) - 1, width)), np.empty(width)
    for user in range(len(pooled)):
        for rate in range(n_rates):
            for d in range(width):
                total[d] = 0
            for event in range(offsets[user], offsets[user + 1]):
                weight, item = weights[event, rate], np.uint32(items[event])
                if weight != 0:
                    for d in range(width):
                        total[d] += weight * vectors[item, d]
            for d in range(width):
                pooled[user, d] += mixes[rate, d] * total[d]
    return pooled


@float_kernel
def pool_prefixes(
    windows: Rows,
    emphases: Float64,
    vectors: Float32,
    mixes: Float32,
    decays: Float64,
    masks: Float32,
    mask_rows: Int32,
) -> tuple[Float32, Float32]:
    """For each event, the pooled vector of the events before it, and the scale at each rate."""
    offsets, items = windows
    n_rates, width = mixes.shape
    pooled = np.zeros((len(items), width), np.float32)
    scales = np.zeros((len(items), n_rates), np.float32)
    for window in range(len(offsets) - 1):
        sums, totals = np.zeros((n_rates, width), np.float32), np.zeros(n_rates)
        for event in range(offsets[window], offsets[window + 1] - 1):
            vector, mask, result = vectors[items[event]], masks[mask_rows[event]], pooled[event + 1]
            weight = np.float32(emphases[event])
            for rate in range(n_rates):
                totals[rate] = decays[rate] * totals[rate] + weight
                scale = scales[event + 1, rate] = np.float32(1 / np.sqrt(totals[rate] + DOUBT))
                decay, running, mix = np.float32(decays[rate]), sums[rate], mixes[rate]
                for d in range(width):
                    running[d] = decay * running[d] + weight * mask[d] * vector[d]
                    result[d] += scale * mix[d] * running[d]
    return pooled, scales


@float_kernel
def unpool_gradients(
    windows: Rows,
    emphases: Float64,
    vectors: Float32,
    mixes: Float32,
    decays: Float64,
    masks: Float32,
    mask_rows: Int32,
    scales: Float32,
    gradients: Float32,
) -> tuple[Float32, Float32]:
    """The gradients of `vectors` and `mixes`, given those of `pool_prefixes`' result."""
    offsets, items = windows
    n_rates, width = mixes.shape
    of_vectors, of_mixes = np.zeros(vectors.shape, np.float32), np.zeros(mixes.shape, np.float32)
    for window in range(len(offsets) - 1):
        later = np.zeros((n_rates, width), np.float32)
        for event in range(offsets[window + 1] - 2, offsets[window] - 1, -1):
            vector, mask = vectors[items[event]], masks[mask_rows[event]]
            gradient, of_vector = gradients[event + 1], of_vectors[items[event]]
            weight = np.float32(emphases[event])
            for rate in range(n_rates):
                decay, scale = np.float32(decays[rate]), scales[event + 1, rate]
                running, mix, of_mix = later[rate], mixes[rate], of_mixes[rate]
                for d in range(width):
                    running[d] = decay * running[d] + scale * gradient[d]
                    passed = weight * mask[d] * running[d]
                    of_vector[d] += passed * mix[d]
                    of_mix[d] += passed * vector[d]
    return of_vectors, of_mixes
