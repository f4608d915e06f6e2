"""The gradient of a sampled softmax over the next item, with negatives shared by a batch.

Most negatives have next to no probability, so each event pushes against only a few, drawn by their
probabilities. That is unbiased, and saves two of the three large matrix products.
"""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Float32, Int32, Rows
from kgmotif.compiled import float_kernel

# Logits are clipped to this, so that their exponentials neither overflow nor turn subnormal.
_LARGEST_LOGIT = np.float32(30.0)
_BITS = 16


class Negatives(NamedTuple):
    """Distinct sampled items, and the log of how much of the catalogue each stands for."""

    items: Int32
    log_weights: Float32


def next_item_gradients(
    windows: Rows,
    contexts: Float32,
    vectors: Float32,
    negatives: Negatives,
    n_draws: int,
    chances: Float32,
) -> tuple[Float32, Float32]:
    """The gradients of `contexts` and `vectors`, where each event's context predicts its item.

    `chances` has a random number below 1 for each event.
    """
    odds = contexts @ vectors[negatives.items].T
    _relative_logits(odds, windows, contexts, vectors, negatives)
    np.exp(odds, out=odds)
    drawn, misses = _draw(odds, negatives.items, n_draws, chances)
    return _push(windows.values, drawn, misses, contexts, vectors)


@float_kernel
def _relative_logits(
    logits: Float32, windows: Rows, contexts: Float32, vectors: Float32, negatives: Negatives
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
            context, vector, row = contexts[event], vectors[items[event]], logits[event]
            true = np.float32(0)
            for d in range(len(context)):
                true += context[d] * vector[d]
            for slot in range(len(row)):
                row[slot] = min(
                    max(row[slot] + shifts[slot] - true, -_LARGEST_LOGIT), _LARGEST_LOGIT
                )


@float_kernel
def _draw(odds: Float32, items: Int32, n_draws: int, chances: Float32) -> tuple[Int32, Float32]:
    """Items at even steps along each row's summed odds; and the chance of missing the true one."""
    drawn, misses = np.empty((len(odds), n_draws), np.int32), np.empty(len(odds), np.float32)
    shares, passed = np.empty(len(items), np.int32), np.empty(n_draws + 2, np.int32)
    for event in range(len(odds)):
        row, total = odds[event], np.float32(0)
        for slot in range(len(row)):
            total += row[slot]
        misses[event], scale = total / (1 + total), np.float32(n_draws << _BITS) / total
        # Whole numbers add up without a wait, and can index `passed` without a branch.
        for slot in range(len(row)):
            shares[slot] = np.int32(row[slot] * scale)
        for draw in range(len(passed)):
            passed[draw] = 0
        reached, slot = np.uint64(chances[event] * (1 << _BITS)), 0
        for place in range(len(row) - 1):
            reached += np.uint64(shares[place])
            passed[min(reached >> np.uint64(_BITS), np.uint64(n_draws))] = place + 1
        for draw in range(n_draws):
            slot = max(slot, passed[draw])
            drawn[event, draw] = items[slot]
    return drawn, misses


@float_kernel
def _push(
    items: Int32, drawn: Int32, misses: Float32, contexts: Float32, vectors: Float32
) -> tuple[Float32, Float32]:
    """Each context moves away from its drawn items, and towards its true one."""
    n_draws, width = drawn.shape[1], contexts.shape[1]
    of_contexts = np.zeros(contexts.shape, np.float32)
    of_vectors = np.zeros(vectors.shape, np.float32)
    for event in range(len(items)):
        for draw in range(n_draws + 1):
            is_true = draw == n_draws
            item = np.uint32(items[event] if is_true else drawn[event, draw])
            weight = -misses[event] if is_true else misses[event] / np.float32(n_draws)
            for d in range(width):
                of_contexts[event, d] += weight * vectors[item, d]
            for d in range(width):
                of_vectors[item, d] += weight * contexts[event, d]
    return of_contexts, of_vectors
