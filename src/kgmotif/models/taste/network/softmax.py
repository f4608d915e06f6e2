"""The loss: a sampled softmax over each event's item, with negatives shared by a shard.

Most negatives have next to no probability, so each event pushes against only a few, drawn by their
probabilities. That is unbiased, and saves two of the three large matrix products.
"""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Float32, Int32
from kgmotif.compiled import bare_kernel, popcount
from kgmotif.models.taste.network import simd
from kgmotif.models.taste.network.simd import LANES, WIDE

# Logits are clipped to this, so that their exponentials neither overflow nor turn subnormal.
_LARGEST_LOGIT = 30.0
NO_RIVAL = -100 * _LARGEST_LOGIT
"""Added to the logit of a negative that does not count."""


class Negatives(NamedTuple):
    """Distinct sampled items, and the log of how much of the catalogue each stands for."""

    items: Int32
    log_weights: Float32


class Logits(NamedTuple):
    """For each event, the logit of its own item, and a row of those of the negatives."""

    of_true: Float32
    of_negatives: Float32


class Pushes(NamedTuple):
    """The gradient of the loss.

    Attributes:
        slots: For each event, a few places among the negatives.
        sizes: How hard it pulls its own item's logit up. Its negatives share as much downwards.
    """

    slots: Int32
    sizes: Float32


def softmax_pushes(
    logits: Logits, n_negatives: int, n_draws: int, gains: Float32, uniforms: Float32
) -> Pushes:
    """Those of the first events, which have these weights in the loss and these random numbers."""
    slots = np.empty((len(gains), n_draws), np.int32)
    misses = np.empty(len(gains), np.float32)
    width = logits.of_negatives.shape[1]
    ends = np.empty(width // LANES, np.float32)
    _draw(slots, misses, *logits, uniforms, n_negatives - 1, simd.empty(1, width), ends)
    return Pushes(slots, misses * gains)


@bare_kernel
def _draw(
    slots: Int32,
    misses: Float32,
    of_true: Float32,
    logits: Float32,
    uniforms: Float32,
    last_slot: int,
    passed: Float32,
    ends: Float32,
) -> None:
    """Slots at even steps along each row's summed odds; and the chance of missing the true item.

    `passed` is room for those sums, and `ends` for the last of each vector of them.
    """
    n_draws = slots.shape[1]
    for event in range(len(slots)):
        total = np.float32(0)
        for vector in range(len(ends)):
            logit = simd.load(logits, event, vector * LANES, WIDE) - of_true[event]
            logit = simd.where_above(logit, _LARGEST_LOGIT, _LARGEST_LOGIT, logit)
            logit = simd.where_above(logit, -_LARGEST_LOGIT, logit, -_LARGEST_LOGIT)
            sums = simd.running_totals(simd.exp(logit))
            simd.store(passed, 0, vector * LANES, sums + total)
            total = passed[0, vector * LANES + LANES - 1]
            ends[vector] = total
        misses[event] = total / (1 + total)
        step = total / np.float32(n_draws)
        for draw in range(n_draws):
            reached = step * (np.float32(draw + 1) - uniforms[event])
            slot = 0
            for vector in range(len(ends) - 1):
                slot += LANES * (ends[vector] < reached)
            slot += popcount(simd.bits_above(reached, simd.load(passed, 0, slot, WIDE)))
            slots[event, draw] = slot if slot < last_slot else last_slot
