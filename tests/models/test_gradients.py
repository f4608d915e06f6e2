"""The hand-written gradients, against finite differences of a plain statement of the loss."""

import numpy as np
import pytest
from scipy.special import logsumexp

from kgmotif.arrays import Rows
from kgmotif.models.taste.blending import Blend
from kgmotif.models.taste.pooling import pool_prefixes, unpool_gradients
from kgmotif.models.taste.softmax import Negatives, next_item_gradients

WINDOWS = Rows.of([np.array([0, 3, 1, 4]), np.array([2]), np.array([4, 0, 5])])
EMPHASES = np.array([1, 0, 0.5, 1, 1, 2, 1, 0])
DECAYS = np.array([0.5, 1.0])
NEGATIVES = Negatives(np.array([1, 2, 5], np.int32), np.array([0.3, 1.0, 0.0], np.float32))


def loss(inputs, outputs, mixes, down, up):
    total = 0
    for event, window in enumerate(WINDOWS.owners):
        before = slice(WINDOWS.offsets[window], event)
        past, item = WINDOWS.values[before], WINDOWS.values[event]
        weights = DECAYS[:, None] ** np.arange(len(past))[::-1] * EMPHASES[before]
        pooled = (weights / np.sqrt(weights.sum(1, keepdims=True) + 1) @ inputs[past] * mixes).sum(
            0
        )
        logits = outputs @ (pooled + np.maximum(pooled @ down, 0) @ up)
        rivals = [logits[i] + w for i, w in zip(*NEGATIVES, strict=True) if i not in [*past, item]]
        total += logsumexp([logits[item], *rivals]) - logits[item]
    return total


def test_gradients_match_finite_differences():
    random = np.random.default_rng(0)
    values = [
        random.standard_normal(shape, np.float32)
        for shape in ((6, 3), (6, 3), (2, 3), (3, 4), (4, 3))
    ]
    no_dropout = (np.ones((1, 3), np.float32), np.zeros(8, np.int32))
    pooling = (WINDOWS, EMPHASES, values[0], values[2], DECAYS, *no_dropout)
    pooled, scales = pool_prefixes(*pooling)
    blend = Blend(*values[3:])
    activities = blend.activities(pooled)
    contexts = blend.contexts(pooled, activities)
    of_contexts, of_outputs = next_item_gradients(
        WINDOWS, contexts, values[1], NEGATIVES, 20_000, np.zeros(8, np.float32)
    )
    of_pooled, of_units = blend.backwards(activities, of_contexts)
    of_inputs, of_mixes = unpool_gradients(*pooling, scales, of_pooled)
    gradients = (of_inputs, of_outputs, of_mixes, pooled.T @ of_units, activities.T @ of_contexts)

    exact = [value.astype(np.float64) for value in values]
    base = loss(*exact)
    for value, gradient in zip(exact, gradients, strict=True):
        for index in np.ndindex(value.shape):
            value[index] += 1e-6
            assert gradient[index] == pytest.approx((loss(*exact) - base) / 1e-6, abs=5e-3)
            value[index] -= 1e-6


def test_a_few_draws_give_the_same_gradient_on_average():
    random = np.random.default_rng(0)
    contexts, vectors = (random.standard_normal((n, 3), np.float32) for n in (8, 6))

    def gradients(n_draws, chance):
        chances = np.full(8, chance, np.float32)
        return np.vstack(
            next_item_gradients(WINDOWS, contexts, vectors, NEGATIVES, n_draws, chances)
        )

    mean = np.mean([gradients(2, chance) for chance in np.arange(1000) / 1000], axis=0)
    np.testing.assert_allclose(mean, gradients(20_000, 0), atol=5e-3)
