"""The loss: a sampled softmax over each event's item, with negatives shared by a shard.

Most negatives have next to no probability, so each event pushes against only a few, drawn by their
probabilities. That is unbiased, and saves two of the three large matrix products.
"""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Float32, Int32, Ragged
from kgmotif.compiled import float_kernel

# Logits are clipped to this, so that their exponentials neither overflow nor turn subnormal.
_LARGEST_LOGIT = np.float32(30.0)
# Odds are added up as whole numbers, with this many bits after the point.
_BITS = 16


class Negatives(NamedTuple):
    """Distinct sampled items, and the log of how much of the catalogue each stands for."""

    items: Int32
    log_weights: Float32


class SampledSoftmax:
    """The last layer, in which each event's context is to predict the event's item.

    Args:
        windows: For each event, its item's row of the vectors. So are the items of `negatives`.
        n_draws: How many negatives each event pushes against.
        uniforms: A random number below 1 for each event.
    """

    def __init__(
        self, windows: Ragged, negatives: Negatives, n_draws: int, uniforms: Float32
    ) -> None:
        self._windows = windows
        self._negatives = negatives
        self._n_draws = n_draws
        self._uniforms = uniforms

    def forward(self, contexts: Float32, vectors: Float32) -> Float32:
        """Each negative's odds against each event's item. The loss is `log1p` of a row's sum."""
        self._contexts = contexts
        self._vectors = vectors
        logits = contexts @ vectors[self._negatives.items].T
        _make_relative(logits, self._windows, contexts, vectors, self._negatives)
        self._odds: Float32 = np.exp(logits, out=logits)
        return np.asarray(self._odds)

    def backward(self) -> tuple[Float32, Float32]:
        """The gradients of the summed loss, for the contexts and for the vectors."""
        drawn, misses = _draw(self._odds, self._negatives.items, self._n_draws, self._uniforms)
        return _push(self._windows.values, drawn, misses, self._contexts, self._vectors)


@float_kernel
def _make_relative(
    logits: Float32, windows: Ragged, contexts: Float32, vectors: Float32, negatives: Negatives
) -> None:
    """Subtract the true item's logit. Items that the user has by then are no rivals."""
    offsets, items = windows
    slots = np.full(len(vectors), -1, np.int32)
    for slot in range(len(negatives.items)):
        slots[negatives.items[slot]] = slot
    for window in range(len(offsets) - 1):
        shifts = negatives.log_weights.copy()
        for event in range(offsets[window], offsets[window + 1]):
            if slots[items[event]] >= 0:
                shifts[slots[items[event]]] = -100 * _LARGEST_LOGIT
            context = contexts[event]
            vector = vectors[items[event]]
            true_logit = np.float32(0)
            for d in range(len(context)):
                true_logit += context[d] * vector[d]
            row = logits[event]
            for slot in range(len(row)):
                relative = row[slot] + shifts[slot] - true_logit
                row[slot] = min(max(relative, -_LARGEST_LOGIT), _LARGEST_LOGIT)


@float_kernel
def _draw(odds: Float32, items: Int32, n_draws: int, uniforms: Float32) -> tuple[Int32, Float32]:
    """Items at even steps along each row's summed odds; and the chance of missing the true one."""
    drawn = np.empty((len(odds), n_draws), np.int32)
    misses = np.empty(len(odds), np.float32)
    shares = np.empty(len(items), np.int32)
    passed = np.empty(n_draws + 2, np.int32)
    for event in range(len(odds)):
        row = odds[event]
        total = np.float32(0)
        for slot in range(len(row)):
            total += row[slot]
        misses[event] = total / (1 + total)
        scale = np.float32(n_draws << _BITS) / total
        # Whole numbers add up without a wait, and can index `passed` without a branch.
        for slot in range(len(row)):
            shares[slot] = np.int32(row[slot] * scale)
        for draw in range(len(passed)):
            passed[draw] = 0
        reached = np.uint64(uniforms[event] * (1 << _BITS))
        for place in range(len(row) - 1):
            reached += np.uint64(shares[place])
            passed[min(reached >> np.uint64(_BITS), np.uint64(n_draws))] = place + 1
        slot = 0
        for draw in range(n_draws):
            slot = max(slot, passed[draw])
            drawn[event, draw] = items[slot]
    return drawn, misses


@float_kernel
def _push(
    items: Int32, drawn: Int32, misses: Float32, contexts: Float32, vectors: Float32
) -> tuple[Float32, Float32]:
    """Each context moves away from its drawn items, and towards its true one."""
    n_draws = drawn.shape[1]
    width = contexts.shape[1]
    grad_contexts = np.zeros(contexts.shape, np.float32)
    grad_vectors = np.zeros(vectors.shape, np.float32)
    for event in range(len(items)):
        for draw in range(n_draws + 1):
            is_true = draw == n_draws
            item = np.uint32(items[event] if is_true else drawn[event, draw])
            weight = -misses[event] if is_true else misses[event] / np.float32(n_draws)
            for d in range(width):
                grad_contexts[event, d] += weight * vectors[item, d]
            for d in range(width):
                grad_vectors[item, d] += weight * contexts[event, d]
    return grad_contexts, grad_vectors
