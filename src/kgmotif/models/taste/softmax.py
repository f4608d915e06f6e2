"""The gradient of a sampled softmax over the next item, with negatives shared by a batch."""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Float32, Int32, Rows
from kgmotif.compiled import float_kernel

# Logits are clipped to this, so that their exponentials neither overflow nor turn subnormal.
_LARGEST_LOGIT = np.float32(30.0)


class Negatives(NamedTuple):
    """Distinct sampled items, and the log of how much of the catalogue each stands for."""

    items: Int32
    log_weights: Float32


def next_item_gradients(
    windows: Rows, contexts: Float32, vectors: Float32, negatives: Negatives
) -> tuple[Float32, Float32]:
    """The gradients of `contexts` and `vectors`, where each event's context predicts its item."""
    rivals = vectors[negatives.items]
    odds = contexts @ rivals.T
    _relative_logits(odds, windows, contexts, vectors, negatives)
    np.exp(odds, out=odds)
    misses = _normalise(odds)
    of_contexts, of_vectors = odds @ rivals, np.zeros_like(vectors)
    of_vectors[negatives.items] = odds.T @ contexts
    _pull_targets(windows.values, misses, contexts, vectors, of_contexts, of_vectors)
    return of_contexts, of_vectors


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
def _normalise(odds: Float32) -> Float32:
    """Turn odds against the true item into probabilities; return each row's total."""
    misses = np.empty(len(odds), np.float32)
    for event in range(len(odds)):
        row, total = odds[event], np.float32(0)
        for slot in range(len(row)):
            total += row[slot]
        share = np.float32(1) / (np.float32(1) + total)
        for slot in range(len(row)):
            row[slot] *= share
        misses[event] = total * share
    return misses


@float_kernel
def _pull_targets(
    items: Int32,
    misses: Float32,
    contexts: Float32,
    vectors: Float32,
    of_contexts: Float32,
    of_vectors: Float32,
) -> None:
    for event in range(len(items)):
        context, of_context, miss = contexts[event], of_contexts[event], misses[event]
        vector, of_vector = vectors[items[event]], of_vectors[items[event]]
        for d in range(len(context)):
            of_context[d] -= miss * vector[d]
            of_vector[d] -= miss * context[d]
