"""The network: its named parameters, and its layers wired together.

    events -> input embeddings -> PrefixPooling -> ResidualMLP -> Dropout -> contexts
    events, weights of features -> PrefixMatch -> plus the priors -> graph logits
    graph logits + Products of contexts and output embeddings -> SampledSoftmax
    graph logits alone -> a second SampledSoftmax

An item has an input vector, for when it is in a history, and an output vector, for when it is
scored. It has no bias: its prior follows from its count, so that a count can explain it.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from kgmotif.arrays import Float32, Float64, Int32, Ragged
from kgmotif.models.taste.network.architecture import Architecture
from kgmotif.models.taste.network.batches import Shard
from kgmotif.models.taste.network.config import TrainingConfig
from kgmotif.models.taste.network.layers import (
    Dropout,
    FeatureEmbedding,
    Gradients,
    Parameters,
    PrefixPooling,
    Products,
    ResidualMLP,
    embed,
)
from kgmotif.models.taste.network.match import MatchInputs, PrefixMatch, renumbered
from kgmotif.models.taste.network.pooling import Prefixes
from kgmotif.models.taste.network.softmax import Pushes, SampledSoftmax, make_relative

Map = Callable[..., Iterator[Any]]
"""The built-in `map`, or that of a pool of threads."""


class ShardOdds(NamedTuple):
    """What the two `SampledSoftmax` layers give for a shard. The second has its first events."""

    whole: Float32
    graph_alone: Float32


class _Touched(NamedTuple):
    """The items and features of a batch, which alone are embedded and updated.

    Attributes:
        items: Those items. The other arrays have a row for each, but for `rows` and `weights`.
        rows: Each catalogue item's row.
        features: Each item's features, as rows of `weights`.
    """

    items: Int32
    rows: Int32
    inputs: Float32
    outputs: Float32
    features: Ragged
    weights: Float32


class NextItemNetwork:
    """Predicts each event's item from the events before it.

    Attributes:
        parameters: The tables `inputs`, `outputs` and `match`, the pooling's `mixes`, and the
            MLP's `down` and `up`.
    """

    def __init__(
        self,
        architecture: Architecture,
        item_counts: Float64,
        config: TrainingConfig,
        random: np.random.Generator,
    ) -> None:
        self._architecture = architecture
        self._config = config
        self.parameters = _initial_parameters(architecture, config, random)
        self._priors = (config.prior_power * np.log1p(item_counts)).astype(np.float32)
        is_kept = random.random((config.dropout_masks, architecture.width)) >= config.dropout
        self._masks = (is_kept / (1 - config.dropout)).astype(np.float32)

    def feature_weights(self) -> Float32:
        """Each feature's weight (rows) at each rate of forgetting."""
        layout = self._architecture.match
        every = np.arange(len(layout.is_used), dtype=np.int32)
        logs = embed(self.parameters["match"], layout.rows, every) + layout.initial_logs[:, None]
        return np.asarray(np.exp(logs) * layout.is_used[:, None])

    def gradients(self, shards: list[Shard], map_: Map = map) -> tuple[list[ShardOdds], Gradients]:
        """One pass forward and back over a batch.

        Returns:
            The odds of each shard, and the gradient of the summed loss for each parameter.
        """
        architecture = self._architecture
        items, rows = self._touched_items(shards)
        layout = architecture.match
        features, by_item = renumbered(layout.by_item, items, len(layout.is_used))
        tables = {
            "inputs": FeatureEmbedding(self.parameters, "inputs", architecture.features),
            "outputs": FeatureEmbedding(self.parameters, "outputs", architecture.features),
            "match": FeatureEmbedding(self.parameters, "match", layout.rows),
        }
        inputs, outputs, logs = map_(
            FeatureEmbedding.forward, tables.values(), [items, items, features]
        )
        weights = np.exp(logs + layout.initial_logs[features, None])
        touched = _Touched(items, rows, inputs, outputs, by_item, weights)

        passes = list(map_(lambda shard: self._pass(shard, touched), shards))
        _, gradients = passes[0]
        for _, more in passes[1:]:
            for name in gradients:
                gradients[name] += more[name]

        tables["inputs"].backward(gradients.pop("input vectors"), gradients)
        tables["outputs"].backward(gradients.pop("output vectors"), gradients)
        tables["match"].backward(gradients.pop("weights") * weights, gradients)
        return [odds for odds, _ in passes], gradients

    def _touched_items(self, shards: list[Shard]) -> tuple[Int32, Int32]:
        """The items of a batch, and each one's row among them."""
        is_touched = np.zeros(len(self._priors), np.bool_)
        for shard in shards:
            is_touched[shard.windows.histories.values] = True
            is_touched[shard.negatives.items] = True
        items = np.flatnonzero(is_touched).astype(np.int32)
        rows = np.empty(len(is_touched), np.int32)
        rows[items] = np.arange(len(items))
        return items, rows

    def _pass(self, shard: Shard, touched: _Touched) -> tuple[ShardOdds, Gradients]:
        """Forward and back over one shard, from the vectors and the weights to the loss."""
        offsets, items = shard.windows.histories
        windows = Ragged(offsets, touched.rows[items])
        negatives = shard.negatives._replace(items=touched.rows[shard.negatives.items])
        layers = self._context_layers(shard, windows)
        match = PrefixMatch(self._match_inputs(shard, windows, touched), negatives.items)
        products = Products(touched.outputs, windows.values, negatives.items)
        softmax = SampledSoftmax(windows.values, negatives.items, shard.gains, shard.uniforms)
        some = slice(int(np.ceil(self._config.match_share * len(items))))
        graph_gains = shard.gains[some] * self._config.graph_loss_weight
        graph_softmax = SampledSoftmax(
            windows.values[some], negatives.items, graph_gains, shard.uniforms[some]
        )

        contexts = touched.inputs
        for layer in layers:
            contexts = layer.forward(contexts)
        of_true, graph_logits = match.forward(touched.weights)
        make_relative(graph_logits, of_true, self._priors[touched.items], windows, negatives)
        odds = ShardOdds(
            softmax.forward(products.forward(contexts, graph_logits)),
            graph_softmax.forward(graph_logits[some]),
        )

        gradients: Gradients = {}
        pushes = softmax.backward(self._config.draws)
        gradient, gradients["output vectors"] = products.backward(pushes)
        for layer in reversed(layers):
            gradient = layer.backward(gradient, gradients)
        gradients["input vectors"] = gradient
        n_draws = self._config.match_draws
        both = [_thinned(pushes, some, n_draws, shard.uniforms[0]), graph_softmax.backward(n_draws)]
        targets, of_targets = (np.hstack(columns) for columns in zip(*both, strict=True))
        gradients["weights"] = match.backward(targets, of_targets) * (len(items) / len(targets))
        return odds, gradients

    def _context_layers(self, shard: Shard, windows: Ragged) -> list[Any]:
        prefixes = Prefixes(
            windows,
            shard.windows.weights,
            self._architecture.decays,
            self._architecture.shrinkage,
            self._masks,
            shard.input_masks,
        )
        return [
            PrefixPooling(self.parameters, prefixes),
            ResidualMLP(self.parameters),
            Dropout(self._masks[shard.context_masks]),
        ]

    def _match_inputs(self, shard: Shard, windows: Ragged, touched: _Touched) -> MatchInputs:
        return MatchInputs(
            windows,
            shard.windows.weights * shard.windows.is_liked,
            touched.features,
            self._architecture.match.scales[touched.items],
            self._architecture.match_decays,
            self._architecture.shrinkage,
        )


def _thinned(pushes: Pushes, events: slice, n_draws: int, uniform: float) -> Pushes:
    """Those of some events, against this many of the draws. The features' weights need no more."""
    stride = (pushes.items.shape[1] - 1) // n_draws
    columns = np.append(np.arange(n_draws) * stride + int(uniform * stride), -1)
    gradients = pushes.gradients[events].take(columns, axis=1)
    gradients[:, :-1] = gradients[:, -1:] / -n_draws
    return Pushes(pushes.items[events].take(columns, axis=1), gradients)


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
    n_match_rows = int(architecture.match.rows.rows.values.max(initial=0)) + 1
    return {
        "inputs": tables[0],
        "outputs": tables[1],
        "match": np.zeros((n_match_rows, len(architecture.match_decays)), np.float32),
        "mixes": np.repeat(even_mix[:, None], width, axis=1).astype(np.float32),
        "down": down,
        "up": np.zeros((config.blend_width, width), np.float32),
    }
