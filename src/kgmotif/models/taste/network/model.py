"""The network: its named parameters, and its layers wired together.

    events -> input embeddings -> PrefixPooling -> ResidualMLP -> DropoutWithBias -> contexts
    contexts, output embeddings -> SampledSoftmax

An item has an input vector, for when it is in a history, and an output vector, for when it is
scored. The first dimension of an output vector is its bias.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from kgmotif.arrays import Float32, Float64, Int32, Ragged, SparseMatrix
from kgmotif.models.taste.network.batches import Shard
from kgmotif.models.taste.network.config import TrainingConfig
from kgmotif.models.taste.network.layers import (
    DropoutWithBias,
    FeatureEmbedding,
    Gradients,
    Parameters,
    PrefixPooling,
    ResidualMLP,
)
from kgmotif.models.taste.network.pooling import Prefixes
from kgmotif.models.taste.network.softmax import SampledSoftmax

Map = Callable[..., Iterator[Any]]
"""The built-in `map`, or that of a pool of threads."""


class Architecture(NamedTuple):
    """What is fixed before training.

    Attributes:
        features: Each item's rows of the two embedding tables, with their weights.
        width: The length of a vector.
        decays: The rates of forgetting at which a history is pooled.
        shrinkage: Added to a history's total weight in pooling.
        bias_scale: What a bias is multiplied by. Above 1, biases learn quickly.
    """

    features: SparseMatrix
    width: int
    decays: Float64
    shrinkage: float
    bias_scale: float


class _Embedded(NamedTuple):
    """The vectors of the items that a batch touches, and each item's row among them."""

    rows: Int32
    inputs: Float32
    outputs: Float32


class NextItemNetwork:
    """Predicts each event's item from the events before it.

    Attributes:
        parameters: The tables `inputs` and `outputs`, the pooling's `mixes`, and the MLP's `down`
            and `up`.
    """

    def __init__(
        self,
        architecture: Architecture,
        item_counts: Float64,
        config: TrainingConfig,
        random: np.random.Generator,
    ) -> None:
        self._architecture = architecture
        self._n_draws = config.draws
        self.parameters = _initial_parameters(architecture, config, random)
        log_odds = config.popularity_power * np.log1p(item_counts)
        self._fixed_biases = (log_odds / architecture.bias_scale).astype(np.float32)
        is_kept = random.random((config.dropout_masks, architecture.width)) >= config.dropout
        self._masks = (is_kept / (1 - config.dropout)).astype(np.float32)
        self._masks[:, 0] = 0

    def gradients(self, shards: list[Shard], map_: Map = map) -> tuple[list[Float32], Gradients]:
        """One pass forward and back over a batch.

        Returns:
            What `SampledSoftmax.forward` gives for each shard, and the gradient of the summed loss
            for each parameter.
        """
        items, rows = self._touched_items(shards)
        features = self._architecture.features
        input_embedding = FeatureEmbedding(self.parameters, "inputs", features)
        output_embedding = FeatureEmbedding(self.parameters, "outputs", features)
        inputs, outputs = map_(
            lambda layer: layer.forward(items), [input_embedding, output_embedding]
        )
        outputs[:, 0] += self._fixed_biases[items]
        embedded = _Embedded(rows, inputs, outputs)

        passes = list(map_(lambda shard: self._pass(shard, embedded), shards))
        _, gradients = passes[0]
        for _, more in passes[1:]:
            for name in gradients:
                gradients[name] += more[name]

        input_embedding.backward(gradients.pop("input vectors"), gradients)
        output_embedding.backward(gradients.pop("output vectors"), gradients)
        return [odds for odds, _ in passes], gradients

    def _touched_items(self, shards: list[Shard]) -> tuple[Int32, Int32]:
        """The items of a batch, which alone are embedded and updated, and each one's row."""
        is_touched = np.zeros(len(self._fixed_biases), np.bool_)
        for shard in shards:
            is_touched[shard.windows.histories.values] = True
            is_touched[shard.negatives.items] = True
        items = np.flatnonzero(is_touched).astype(np.int32)
        rows = np.empty(len(is_touched), np.int32)
        rows[items] = np.arange(len(items))
        return items, rows

    def _pass(self, shard: Shard, embedded: _Embedded) -> tuple[Float32, Gradients]:
        """Forward and back over one shard, from the items' vectors to the loss."""
        architecture = self._architecture
        offsets, items = shard.windows.histories
        windows = Ragged(offsets, embedded.rows[items])
        negatives = shard.negatives._replace(items=embedded.rows[shard.negatives.items])
        prefixes = Prefixes(
            windows,
            shard.windows.weights,
            architecture.decays,
            architecture.shrinkage,
            self._masks,
            shard.input_masks,
        )
        layers: list[Any] = [
            PrefixPooling(self.parameters, prefixes),
            ResidualMLP(self.parameters),
            DropoutWithBias(self._masks[shard.context_masks], architecture.bias_scale),
        ]
        softmax = SampledSoftmax(windows, negatives, self._n_draws, shard.uniforms)

        values = embedded.inputs
        for layer in layers:
            values = layer.forward(values)
        odds = softmax.forward(values, embedded.outputs)

        gradients: Gradients = {}
        gradient, gradients["output vectors"] = softmax.backward()
        for layer in reversed(layers):
            gradient = layer.backward(gradient, gradients)
        gradients["input vectors"] = gradient
        return odds, gradients


def _initial_parameters(
    architecture: Architecture, config: TrainingConfig, random: np.random.Generator
) -> Parameters:
    width = architecture.width
    n_rows = int(architecture.features.rows.values.max()) + 1
    tables = random.standard_normal((2, n_rows, width), np.float32)
    tables *= np.float32(config.initial_spread)
    # So that each rate starts with about the same say.
    even_mix = np.sqrt(1 - np.minimum(architecture.decays, 0.99))
    down = random.standard_normal((width, config.blend_width), np.float32) * width**-0.5
    return {
        "inputs": tables[0],
        "outputs": tables[1],
        "mixes": np.repeat(even_mix[:, None], width, axis=1).astype(np.float32),
        "down": down,
        "up": np.zeros((config.blend_width, width), np.float32),
    }
