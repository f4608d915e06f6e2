"""The real training step, against finite differences of a plain statement of the loss."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import kgmotif as km
from kgmotif.arrays import Ragged, SparseMatrix
from kgmotif.models.taste.network.batches import Shard
from kgmotif.models.taste.network.config import TrainingConfig
from kgmotif.models.taste.network.layers import RowGradient
from kgmotif.models.taste.network.model import Architecture, NextItemNetwork
from kgmotif.models.taste.network.softmax import Negatives, SampledSoftmax
from kgmotif.models.taste.network.trainer import Trainer

# Each item has a row of the tables to itself. The last two rows are shared features.
FEATURES = np.column_stack([np.eye(7), [0.6, 0, 0.8, 0, 0.5, 0, 0], [0.8, 0.3, 0, 0.9, 0, 0, 0.7]])
# No shard has this item, so the rows of a batch are not the items' indices.
UNTOUCHED = 3
COUNTS = np.array([5.0, 1, 9, 2, 3, 7, 4])
DECAYS = np.array([0.5, 1.0])
SHRINKAGE = 0.7
BIAS_SCALE = 1.5
CONFIG = TrainingConfig(
    dropout=0.25,
    dropout_masks=8,
    blend_width=3,
    # So many draws give the exact gradient.
    draws=20_000,
    # Large, or a first step would depend on nothing but the gradient's sign.
    epsilon=0.5,
)


def shard_of(windows, weights, negatives, seed):
    random = np.random.default_rng(seed)
    users = np.repeat(np.arange(len(windows)), [len(window) for window in windows])
    events = km.Interactions.read(pl.DataFrame({"user": users, "item": np.concatenate(windows)}))
    histories = Ragged.of([np.array(window) for window in windows])
    events = replace(events, histories=histories, given_weights=np.array(weights))
    log_weights = random.random(len(negatives), np.float32)
    masks = random.integers(CONFIG.dropout_masks, size=(2, len(events)), dtype=np.int32)
    uniforms = random.random(len(events), np.float32)
    return Shard(events, Negatives(np.array(negatives, np.int32), log_weights), *masks, uniforms)


@pytest.fixture
def shards():
    return [
        shard_of([[0, 6, 1, 4], [2], [4, 0, 5]], [1, 0, 0.5, 1, 1, 2, 1, 0], [1, 2, 5], seed=1),
        shard_of([[5, 2, 0], [1, 6, 4]], [1.5, 1, 1, 0.5, 1, 1], [0, 4, 5, 6], seed=2),
    ]


@pytest.fixture
def network():
    random = np.random.default_rng(0)
    items, rows = np.nonzero(FEATURES)
    features = SparseMatrix.group(items, rows, FEATURES[items, rows].astype(np.float32), 7)
    architecture = Architecture(features, 4, DECAYS, SHRINKAGE, BIAS_SCALE)
    network = NextItemNetwork(architecture, COUNTS, CONFIG, random)
    # Some start at 0, which would hide the gradients of others.
    for values in network.parameters.values():
        values[...] = random.normal(0, 0.6, values.shape)
    return network


def plain_loss(parameters, shards, masks):
    inputs = FEATURES @ parameters["inputs"]
    inputs[:, 0] = 0
    outputs = FEATURES @ parameters["outputs"]
    biases = BIAS_SCALE * outputs[:, 0] + CONFIG.popularity_power * np.log1p(COUNTS)
    total = 0
    for shard in shards:
        windows = shard.windows.histories
        for event, window in enumerate(windows.row_indices):
            before = slice(windows.offsets[window], event)
            past = windows.values[before]
            item = windows.values[event]
            weights = DECAYS[:, None] ** np.arange(len(past))[::-1] * shard.windows.weights[before]
            weights /= np.sqrt(weights.sum(axis=1, keepdims=True) + SHRINKAGE)
            vectors = inputs[past] * masks[shard.input_masks[before]]
            pooled = (weights @ vectors * parameters["mixes"]).sum(axis=0)
            context = pooled + np.maximum(pooled @ parameters["down"], 0) @ parameters["up"]
            context *= masks[shard.context_masks[event]]
            logits = outputs[:, 1:] @ context[1:] + biases
            rivals = [
                logits[rival] + log_weight
                for rival, log_weight in zip(*shard.negatives, strict=True)
                if rival not in [*past, item]
            ]
            total += np.logaddexp.reduce([logits[item], *rivals]) - logits[item]
    return total


def finite_differences(parameters, shards, masks):
    base = plain_loss(parameters, shards, masks)
    gradients = {name: np.zeros(values.shape) for name, values in parameters.items()}
    for name, values in parameters.items():
        for index in np.ndindex(values.shape):
            moved = values.copy()
            moved[index] += 1e-6
            loss = plain_loss(parameters | {name: moved}, shards, masks)
            gradients[name][index] = (loss - base) / 1e-6
    return gradients


def in_double_precision(network):
    return {name: values.astype(np.float64) for name, values in network.parameters.items()}


def test_the_loss_and_its_gradients_are_those_of_the_plain_statement(network, shards):
    masks = network._masks
    assert np.unique(masks[:, 1:]) == pytest.approx([0, 1 / (1 - CONFIG.dropout)])
    parameters = in_double_precision(network)
    odds, gradients = network.gradients(shards)
    loss = sum(np.log1p(own.sum(axis=1)).sum() for own in odds)
    assert loss == pytest.approx(plain_loss(parameters, shards, masks), rel=1e-5)

    expected = finite_differences(parameters, shards, masks)
    assert gradients.keys() == expected.keys()
    for name, gradient in gradients.items():
        found = gradient
        if isinstance(gradient, RowGradient):
            found = FEATURES[gradient.items].T @ gradient.of_items
        assert np.abs(expected[name]).max() > 0.1, name
        np.testing.assert_allclose(found, expected[name], atol=5e-3, err_msg=name)


def test_steps_move_every_parameter_as_plain_adamw_would(network, shards):
    trainer = Trainer(network, CONFIG)
    expected = in_double_precision(network)
    means = dict.fromkeys(expected, 0.0)
    squares = dict.fromkeys(expected, 0.0)
    for lr in (0.2, 0.1):
        trainer.step(shards, lr)
        for name, gradient in finite_differences(expected, shards, network._masks).items():
            means[name] = 0.9 * means[name] + 0.1 * gradient
            squares[name] = 0.99 * squares[name] + 0.01 * gradient**2
            move = means[name] / (np.sqrt(squares[name]) + CONFIG.epsilon)
            if name != "mixes":
                move += CONFIG.weight_decay * expected[name]
            if name in ("down", "up"):
                move *= CONFIG.mlp_lr_factor
            if name in ("inputs", "outputs"):
                move[UNTOUCHED] = 0
            expected[name] -= lr * move
        for name, values in network.parameters.items():
            np.testing.assert_allclose(values, expected[name], atol=2e-4, err_msg=name)


def test_a_few_draws_give_the_same_gradient_on_average(shards):
    random = np.random.default_rng(0)
    contexts = random.standard_normal((8, 3), np.float32)
    vectors = random.standard_normal((7, 3), np.float32)
    shard = shards[0]

    def gradients(n_draws, uniform):
        uniforms = np.full(8, uniform, np.float32)
        softmax = SampledSoftmax(shard.windows.histories, shard.negatives, n_draws, uniforms)
        softmax.forward(contexts, vectors)
        return np.vstack(softmax.backward())

    mean = np.mean([gradients(2, uniform) for uniform in np.arange(1000) / 1000], axis=0)
    np.testing.assert_allclose(mean, gradients(20_000, 0), atol=5e-3)
