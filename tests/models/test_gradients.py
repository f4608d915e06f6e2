"""The hand-written gradients, against finite differences of a plain statement of the loss."""

import numpy as np
import pytest
from scipy.special import logsumexp

from kgmotif.arrays import Rows
from kgmotif.models.taste.pooling import item_weights, pool_prefixes, unpool_gradients
from kgmotif.models.taste.softmax import Negatives, next_item_gradients

WINDOWS = Rows.of([np.array([0, 3, 1, 4]), np.array([2]), np.array([4, 0, 5])])
IS_LIKED = np.array([1, 0, 1, 1, 1, 1, 1, 0], bool)
DECAYS = np.array([0.5, 1.0])
NEGATIVES = Negatives(np.array([1, 2, 5], np.int32), np.array([0.3, 1.0, 0.0], np.float32))


def loss(inputs, outputs, mixes):
    total = 0
    for event, window in enumerate(WINDOWS.owners):
        before = slice(WINDOWS.offsets[window], event)
        past, item = WINDOWS.values[before], WINDOWS.values[event]
        logits = outputs @ (item_weights(IS_LIKED[before], DECAYS) @ inputs[past] * mixes).sum(0)
        rivals = [logits[i] + w for i, w in zip(*NEGATIVES, strict=True) if i not in [*past, item]]
        total += logsumexp([logits[item], *rivals]) - logits[item]
    return total


def test_gradients_match_finite_differences():
    random = np.random.default_rng(0)
    values = [random.standard_normal(shape, np.float32) for shape in ((6, 3), (6, 3), (2, 3))]
    no_dropout = (np.ones((1, 3), np.float32), np.zeros(8, np.int32))
    pooling = (WINDOWS, IS_LIKED, values[0], values[2], DECAYS, *no_dropout)
    contexts, scales = pool_prefixes(*pooling)
    of_contexts, of_outputs = next_item_gradients(WINDOWS, contexts, values[1], NEGATIVES)
    of_inputs, of_mixes = unpool_gradients(*pooling, scales, of_contexts)

    exact = [value.astype(np.float64) for value in values]
    base = loss(*exact)
    for value, gradient in zip(exact, (of_inputs, of_outputs, of_mixes), strict=True):
        for index in np.ndindex(value.shape):
            value[index] += 1e-6
            assert gradient[index] == pytest.approx((loss(*exact) - base) / 1e-6, abs=1e-4)
            value[index] -= 1e-6
