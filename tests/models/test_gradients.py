"""The real training step, against finite differences of a plain statement of the loss."""

from dataclasses import replace

import numpy as np
import pytest

from kgmotif.arrays import Ragged, SparseMatrix
from kgmotif.models.taste.network import match, steps
from kgmotif.models.taste.network.architecture import Architecture, MatchLayout
from kgmotif.models.taste.network.batches import Shard
from kgmotif.models.taste.network.config import TrainingConfig
from kgmotif.models.taste.network.match import rate_lanes
from kgmotif.models.taste.network.model import NextItemNetwork
from kgmotif.models.taste.network.softmax import Negatives
from kgmotif.models.taste.network.trainer import Trainer, in_turn

# Each item has a row of the tables to itself. The last two rows are shared features.
FEATURES = np.column_stack([np.eye(7), [0.6, 0, 0.8, 0, 0.5, 0, 0], [0.8, 0.3, 0, 0.9, 0, 0, 0.7]])
# No shard has this item or feature, so the rows of a batch are not the items' indices.
UNTOUCHED = 3
COUNTS = np.array([5.0, 1, 9, 2, 3, 7, 4])
DECAYS = np.array([0.5, 1.0])
SHRINKAGE = 0.7
# The features that have a weight, of each item. The last is the untouched item's alone.
MATCHED = np.array(
    [[1, 1, 0, 0], [0, 1, 1, 0], [1, 0, 0, 0], [0, 1, 0, 1], [1, 1, 1, 0], [0, 0, 1, 0], [0] * 4]
)
SCALES = np.array([0.7, 0.6, 1.0, 0.7, 0.5, 0.9, 1.0])
# Each feature has a row of the table `match` to itself, and all share the last.
MATCH_ROWS = np.column_stack([0.5 * np.eye(4), [1.0, -0.4, 0.3, 0.8]])
INITIAL_LOGS = np.array([0.2, -0.3, 0.5, 0.0])
MATCH_DECAYS = np.array([0.4, 0.85, 1.0])
CONFIG = TrainingConfig(
    dropout=0.25,
    dropout_masks=8,
    blend_width=3,
    # So many draws give the exact gradient.
    draws=20_000,
    match_draws=20_000,
    graph_loss_weight=0.8,
    match_share=1.0,
    match_lr_factor=0.7,
    # Large, or a first step would depend on nothing but the gradient's sign.
    epsilon=0.5,
)


def sparse(dense):
    rows, columns = np.nonzero(dense)
    return SparseMatrix.group(rows, columns, dense[rows, columns].astype(np.float32), len(dense))


def shard_of(windows, weights, negatives, seed):
    random = np.random.default_rng(seed)
    events = Ragged.of([np.array(window) for window in windows])
    weights = np.array(weights, np.float32)
    # The second event is rated poorly, so it speaks through its vector alone.
    amounts = weights * (np.arange(len(weights)) != 1)
    gains = random.uniform(0.3, 1, len(weights)).astype(np.float32)
    log_weights = random.random(len(negatives), np.float32)
    masks = random.integers(CONFIG.dropout_masks, size=(2, len(weights)), dtype=np.int32)
    uniforms = random.random(len(weights), np.float32)
    negatives = Negatives(np.array(negatives, np.int32), log_weights)
    return Shard(events, negatives, weights, amounts, gains, *masks, uniforms)


@pytest.fixture
def shards():
    return [
        shard_of([[0, 4, 1, 6], [2], [4, 0, 5]], [1, 0.5, 2, 1, 1, 2, 0, 1], [1, 2, 5], seed=1),
        shard_of([[5, 2, 0], [1, 6, 4]], [1.5, 1, 1, 0.5, 1, 1], [0, 4, 5, 6], seed=2),
    ]


@pytest.fixture
def network(monkeypatch):
    # So that a shard has several parts, and some features are common and others rare.
    monkeypatch.setattr(steps, "PART_EVENTS", 3)
    monkeypatch.setattr(match, "_LEAST_COMMON_SHARE", 0.45)
    random = np.random.default_rng(0)
    scales, logs = (each.astype(np.float32) for each in (SCALES, INITIAL_LOGS))
    layout = MatchLayout(sparse(MATCHED).rows, scales, sparse(MATCH_ROWS), logs, np.ones(4, bool))
    architecture = Architecture(sparse(FEATURES), layout, 4, DECAYS, MATCH_DECAYS, SHRINKAGE)
    network = NextItemNetwork(architecture, COUNTS, CONFIG, random)
    assert 0 < network._ranked.n_common < 3
    # Some start at 0, which would hide the gradients of others.
    for values in network.parameters.values():
        values[...] = random.normal(0, 0.6, values.shape)
    return network


def faded(weights, decays):
    """The weights of past events (columns) at each rate, over the root of their total."""
    weights = decays[:, None] ** np.arange(len(weights))[::-1] * weights
    return weights / np.sqrt(weights.sum(axis=1, keepdims=True) + SHRINKAGE)


def softmax_loss(logits, item, past, negatives):
    rivals = [
        logits[rival] + log_weight
        for rival, log_weight in zip(*negatives, strict=True)
        if rival not in [*past, item]
    ]
    return np.logaddexp.reduce([logits[item], *rivals]) - logits[item]


def plain_loss(parameters, shards, masks):
    inputs = FEATURES @ parameters["inputs"]
    outputs = FEATURES @ parameters["outputs"]
    feature_weights = np.exp(MATCH_ROWS @ parameters["match"] + INITIAL_LOGS[:, None])
    scaled = MATCHED * SCALES[:, None]
    masks = masks[:, : inputs.shape[1]]
    total = 0
    for shard in shards:
        windows = shard.windows
        for event, window in enumerate(windows.row_indices):
            before = slice(windows.offsets[window], event)
            past = windows.values[before]
            weights = shard.weights[before]
            vectors = inputs[past] * masks[shard.input_masks[before]]
            pooled = (faded(weights, DECAYS) @ vectors * parameters["mixes"]).sum(axis=0)
            context = pooled + np.maximum(pooled @ parameters["down"], 0) @ parameters["up"]
            context *= masks[shard.context_masks[event]]

            amounts = faded(shard.amounts[before], MATCH_DECAYS) @ scaled[past]
            amounts[-1] = np.sqrt(amounts[-1])
            of_graph = scaled @ (feature_weights * amounts.T).sum(axis=1)
            of_graph += CONFIG.prior_power * np.log1p(COUNTS)

            contest = (windows.values[event], past, shard.negatives)
            whole = softmax_loss(of_graph + outputs @ context, *contest)
            graph_alone = softmax_loss(of_graph, *contest)
            total += float(shard.gains[event]) * (whole + CONFIG.graph_loss_weight * graph_alone)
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


def gradients_of(network, shards):
    """The gradient of each parameter, in its shape."""
    tasks, _ = network.gradients(network.step_of(shards), in_turn, tuple)
    found = {name: np.zeros(values.shape) for name, values in network.padded.items()}
    for name, task in tasks:
        (rows, weights), of_sources, columns = task()
        found[name][:, columns] = rows.to_scipy(weights, len(of_sources)) @ of_sources[:, columns]
    found["match"] = found["match"][:, rate_lanes(len(MATCH_DECAYS))]
    for name, values in network.parameters.items():
        own = found[name][: len(values), : values.shape[1]]
        assert np.count_nonzero(own) == np.count_nonzero(found[name]), "the padding must stay 0"
        found[name] = own
    return found


def test_the_gradients_are_those_of_the_plain_statement(network, shards):
    assert np.unique(network._masks[:, 1:4]) == pytest.approx([0, 1 / (1 - CONFIG.dropout)])
    expected = finite_differences(in_double_precision(network), shards, network._masks)
    gradients = gradients_of(network, shards)
    assert gradients.keys() == expected.keys()
    for name, gradient in gradients.items():
        assert np.abs(expected[name]).max() > 0.1, name
        np.testing.assert_allclose(gradient, expected[name], atol=5e-3, err_msg=name)


def test_steps_move_every_parameter_as_plain_adamw_would(network, shards):
    trainer = Trainer(network, CONFIG)
    expected = in_double_precision(network)
    means = dict.fromkeys(expected, 0.0)
    squares = dict.fromkeys(expected, 0.0)
    for lr in (0.2, 0.1):
        trainer.step(network.step_of(shards), lr)
        for name, gradient in finite_differences(expected, shards, network._masks).items():
            means[name] = 0.9 * means[name] + 0.1 * gradient
            squares[name] = 0.99 * squares[name] + 0.01 * gradient**2
            move = means[name] / (np.sqrt(squares[name]) + CONFIG.epsilon)
            if name != "mixes":
                move += CONFIG.weight_decay * expected[name]
            if name in ("down", "up"):
                move *= CONFIG.mlp_lr_factor
            if name == "match":
                move *= CONFIG.match_lr_factor
            if name in ("inputs", "outputs", "match"):
                move[UNTOUCHED] = 0
            expected[name] -= lr * move
        for name, values in network.parameters.items():
            np.testing.assert_allclose(values, expected[name], atol=2e-4, err_msg=name)


def test_a_few_draws_give_the_same_gradients_on_average(network, shards):
    def gradients(uniforms):
        found = gradients_of(network, [shards[0]._replace(uniforms=uniforms)])
        return np.concatenate([found[name].ravel() for name in ("outputs", "match")])

    random = np.random.default_rng(0)
    exact = gradients(shards[0].uniforms)
    network._config = replace(CONFIG, draws=4, match_draws=2)
    some = [gradients(random.random(8, np.float32)) for _ in range(400)]
    errors = np.std(some, axis=0) / np.sqrt(len(some))
    assert errors.max() > 1e-3
    assert (np.abs(np.mean(some, axis=0) - exact) < 4 * errors + 2e-3).all()


def test_a_share_of_the_events_stands_for_all_in_the_gradient_of_the_features(network, shards):
    shard = shards[0]
    doubled_half = np.where(np.arange(8) < 4, 2 * shard.gains, 0).astype(np.float32)
    expected = gradients_of(network, [shard._replace(gains=doubled_half)])
    network._config = replace(CONFIG, match_share=0.5)
    found = gradients_of(network, [shard])
    assert np.abs(expected["match"]).max() > 0.1
    np.testing.assert_allclose(found["match"], expected["match"], atol=1e-3)
