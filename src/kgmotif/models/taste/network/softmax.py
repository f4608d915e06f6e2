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


class Pushes(NamedTuple):
    """The gradient of the loss: for each event, a few items, and the gradient of their logits."""

    items: Int32
    gradients: Float32


class SampledSoftmax:
    """The last layer, in which each event's item is to win against the negatives.

    Args:
        items: Each event's item.
        negatives: The items that they are all compared with.
        weights: Each event's weight in the loss.
        uniforms: A random number below 1 for each event.
    """

    def __init__(self, items: Int32, negatives: Int32, weights: Float32, uniforms: Float32) -> None:
        self._items = items
        self._negatives = negatives
        self._weights = weights
        self._uniforms = uniforms

    def forward(self, logits: Float32) -> Float32:
        """Each negative's odds against each event's item, from its logit less that item's.

        It works in place. An event's loss is `log1p` of its row's sum.
        """
        np.clip(logits, -_LARGEST_LOGIT, _LARGEST_LOGIT, out=logits)
        self._odds: Float32 = np.exp(logits, out=logits)
        return self._odds

    def backward(self, n_draws: int) -> Pushes:
        """Each event pushes against this many negatives, and then towards its own item."""
        drawn, misses = _draw(self._odds, self._negatives, n_draws, self._uniforms)
        misses *= self._weights
        gradients = np.empty((len(drawn), n_draws + 1), np.float32)
        gradients[:, :-1] = misses[:, None] / np.float32(n_draws)
        gradients[:, -1] = -misses
        return Pushes(np.column_stack([drawn, self._items]), gradients)


@float_kernel
def make_relative(
    logits: Float32, of_true: Float32, priors: Float32, windows: Ragged, negatives: Negatives
) -> None:
    """Add the priors, and subtract the true item's logit. A user's own items are no rivals."""
    offsets, items = windows
    slots = np.full(len(priors), -1, np.int32)
    usual_shifts = negatives.log_weights.copy()
    for slot in range(len(negatives.items)):
        slots[negatives.items[slot]] = slot
        usual_shifts[slot] += priors[negatives.items[slot]]
    for window in range(len(offsets) - 1):
        shifts = usual_shifts.copy()
        for event in range(offsets[window], offsets[window + 1]):
            if slots[items[event]] >= 0:
                shifts[slots[items[event]]] = -100 * _LARGEST_LOGIT
            true_logit = of_true[event] + priors[items[event]]
            for slot in range(len(shifts)):
                logits[event, slot] += shifts[slot] - true_logit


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
