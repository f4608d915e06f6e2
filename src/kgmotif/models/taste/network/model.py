"""The network: its named parameters, and its layers wired together.

    events -> input embeddings -> PrefixPooling -> ResidualMLP -> Dropout -> contexts
    events, weights of features -> PrefixMatch -> plus the priors -> graph logits
    graph logits + Products of contexts and output embeddings -> a sampled softmax
    graph logits alone -> a second sampled softmax

An item has an input vector, for when it is in a history, and an output vector, for when it is
scored. It has no bias: its prior follows from its count, so that a count can explain it.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from kgmotif.arrays import Float32, Float64, Int32
from kgmotif.compiled import slices, thread_count
from kgmotif.models.taste.network import simd
from kgmotif.models.taste.network.architecture import Architecture
from kgmotif.models.taste.network.batches import Shard
from kgmotif.models.taste.network.config import TrainingConfig
from kgmotif.models.taste.network.layers import (
    Dropout,
    Gradients,
    Parameters,
    PrefixPooling,
    Products,
    TrainingMLP,
)
from kgmotif.models.taste.network.match import (
    Forgetting,
    PrefixMatch,
    RankedFeatures,
    Rivals,
    rate_lanes,
)
from kgmotif.models.taste.network.optimizer import RowGradient
from kgmotif.models.taste.network.pooling import Prefixes, prefix_scales
from kgmotif.models.taste.network.products import aligned, gather, scatter, transposed_rows
from kgmotif.models.taste.network.simd import QUAD, WIDE
from kgmotif.models.taste.network.softmax import Pushes, softmax_pushes
from kgmotif.models.taste.network.steps import StepPart, TrainingStep, parts_of

Tasks = Sequence[Callable[[], Any]]
Run = Callable[[Tasks], list[Any]]
"""Runs some tasks, in turn or side by side, and gives their results in order."""
GradientTask = tuple[str, Callable[[], RowGradient]]
"""A parameter's name, and what gives the gradient of the summed loss for some of its columns."""


class _Embedded(NamedTuple):
    """What the tables give for a step.

    Attributes:
        inputs: The input vector of each of its items.
        outputs: Their output vectors.
        negatives: For each shard, those of its negatives, as columns.
        weights: The weights of each of its features.
        down_rows: The parameter `down`, transposed.
    """

    inputs: Float32
    outputs: Float32
    negatives: list[Float32]
    weights: Float32
    down_rows: Float32


class NextItemNetwork:
    """Predicts each event's item from the events before it.

    Attributes:
        parameters: The tables `inputs`, `outputs` and `match`, the pooling's `mixes`, and the
            MLP's `down` and `up`.
        padded: The same memory, widened to whole vectors by zeros that get no gradient.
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
        self.parameters: Parameters = {}
        self.padded: Parameters = {}
        self._initialise(random)
        self._priors = (config.prior_power * np.log1p(item_counts)).astype(np.float32)
        is_kept = random.random((config.dropout_masks, architecture.width)) >= config.dropout
        masks = (is_kept / (1 - config.dropout)).astype(np.float32)
        self._masks = aligned(masks)
        layout = architecture.match
        self._ranked, self._order = RankedFeatures.of(layout, config.chances(item_counts))
        # By rank, so that a step reads them from front to back.
        self._match_rows = layout.rows.take(self._order)
        self._initial_logs = np.tile(layout.initial_logs[self._order, None], QUAD.size)
        self._decays = architecture.decays.astype(np.float32)
        self._forgetting = Forgetting.of(
            architecture.match_decays, architecture.shrinkage, config.window
        )

    def feature_weights(self) -> Float32:
        """Each feature's weight (rows) at each rate of forgetting."""
        is_used = self._architecture.match.is_used
        weights = simd.empty(len(is_used), QUAD.size)
        self._weigh(weights, np.argsort(self._order).astype(np.int32))
        lanes = rate_lanes(len(self._architecture.match_decays))
        return np.ascontiguousarray(weights[:, lanes] * is_used[:, None])

    def step_of(self, shards: list[Shard]) -> TrainingStep:
        """The shards, made ready for `gradients`."""
        is_touched = np.zeros(len(self._priors), np.bool_)
        for shard in shards:
            is_touched[shard.windows.values] = True
            is_touched[shard.negatives.items] = True
        items = np.flatnonzero(is_touched).astype(np.int32)
        rows = np.empty(len(is_touched), np.int32)
        rows[items] = np.arange(len(items))
        ranked = self._ranked.take(items)
        architecture = self._architecture
        return TrainingStep(
            items,
            ranked,
            transposed_rows(architecture.features, items, architecture.n_vector_rows),
            transposed_rows(self._match_rows, ranked.features, architecture.n_match_rows),
            [
                Rivals.of(rows[drawn], log_weights + self._priors[drawn], ranked)
                for drawn, log_weights in (shard.negatives for shard in shards)
            ],
            parts_of(shards, rows, self._config.match_share),
        )

    def gradients(
        self, step: TrainingStep, run: Run, meanwhile: Callable[[], Any]
    ) -> tuple[list[GradientTask], Any]:
        """One pass forward and back over a batch, and the result of a task that runs beside it."""
        width = self._masks.shape[1]
        # Columns do not bear on one another, so they can be shared out by the number of threads.
        # The two tables together make a task for each thread.
        blocks = slices(width, simd.whole(math.ceil(2 * width / thread_count())))
        tables = [(name, columns) for name in ("outputs", "inputs") for columns in blocks]
        embedded = self._embedded(step, tables, run)
        of_parts = [partial(self._pass, step, embedded, part) for part in step.parts]
        result, *passes = run([meanwhile, *of_parts])

        tasks: list[GradientTask] = [
            (name, partial(_of_table, step, passes, name, columns, getattr(embedded, name)))
            for name, columns in tables
        ]
        tasks.append(("match", partial(_of_match, step, passes, embedded.weights)))
        for name in ("down", "up", "mixes") if self._config.blend_width else ("mixes",):
            tasks.append((name, partial(RowGradient.of_terms, [each[name] for each in passes])))
        return tasks, result

    def _embedded(self, step: TrainingStep, tables: list[tuple[str, slice]], run: Run) -> _Embedded:
        width = self._masks.shape[1]
        ranks = step.ranked.features
        embedded = _Embedded(
            simd.empty(len(step.items), width),
            simd.empty(len(step.items), width),
            [simd.zeros(width, rivals.shifts.shape[1]) for rivals in step.rivals],
            simd.empty(len(ranks), QUAD.size),
            aligned(self.padded["down"].T),
        )
        tasks = [partial(self._embed, step, embedded, *table) for table in tables]
        run([*tasks, partial(self._weigh, embedded.weights, ranks)])
        return embedded

    def _embed(self, step: TrainingStep, embedded: _Embedded, name: str, columns: slice) -> None:
        vectors = getattr(embedded, name)
        features = self._architecture.features
        gather(vectors, features, step.items, self.padded[name], columns.start, columns.stop, WIDE)
        if name == "outputs":
            for rivals, negatives in zip(step.rivals, embedded.negatives, strict=True):
                negatives[columns, : len(rivals.items)] = vectors[rivals.items, columns].T

    def _weigh(self, weights: Float32, ranks: Int32) -> None:
        gather(weights, self._match_rows, ranks, self.padded["match"], 0, QUAD.size, QUAD)
        weights += self._initial_logs.take(ranks, axis=0)
        np.exp(weights, out=weights)

    def _pass(self, step: TrainingStep, embedded: _Embedded, part: StepPart) -> Gradients:
        """Forward and back over one part. A table's gradient is that of the vectors it gave."""
        config = self._config
        events = part.events
        items = events.windows.values
        rivals = step.rivals[part.shard]
        layers = self._context_layers(events, embedded)
        match = PrefixMatch(
            events.windows, events.amounts, step.ranked.by_item, self._forgetting, rivals
        )
        products = Products(embedded.outputs, items, rivals.items, embedded.negatives[part.shard])

        contexts = embedded.inputs
        for layer in layers:
            contexts = layer.forward(contexts)
        logits = match.forward(embedded.weights)
        logits.of_true[:] += self._priors[step.items[items]]
        pushes_of = partial(softmax_pushes, logits, len(rivals.items), uniforms=events.uniforms)
        graph_gains = events.gains[: part.n_matched] * (
            config.graph_loss_weight * part.match_factor
        )
        of_graph = pushes_of(config.match_draws, graph_gains)
        products.forward(contexts, logits)
        pushes = pushes_of(config.draws, events.gains)

        gradients: Gradients = {}
        gradient, gradients["outputs"] = products.backward(pushes)
        for layer in reversed(layers):
            gradient = layer.backward(gradient, gradients)
        gradients["inputs"] = gradient
        if part.n_matched:
            gradients["match"] = match.backward([self._thinned(pushes, part), of_graph])
        return gradients

    def _context_layers(self, events: Shard, embedded: _Embedded) -> list[Any]:
        offsets, items = events.windows
        scales = prefix_scales(offsets, events.weights, self._decays, self._architecture.shrinkage)
        prefixes = Prefixes(
            offsets, items, events.weights, self._decays, scales, self._masks, events.input_masks
        )
        blend = [TrainingMLP(self.padded, embedded.down_rows)] if self._config.blend_width else []
        dropout = Dropout(self._masks, events.context_masks)
        return [PrefixPooling(self.padded, prefixes), *blend, dropout]

    def _thinned(self, pushes: Pushes, part: StepPart) -> Pushes:
        """Those that the features' weights learn from, which need fewer draws than the vectors."""
        n_draws = self._config.match_draws
        stride = self._config.draws // n_draws
        slots = pushes.slots[: part.n_matched, int(part.uniform * stride) :: stride]
        return Pushes(slots[:, :n_draws], pushes.sizes[: part.n_matched] * part.match_factor)

    def _initialise(self, random: np.random.Generator) -> None:
        architecture = self._architecture
        width = architecture.width
        blend_width = self._config.blend_width
        for name in ("inputs", "outputs"):
            table = random.standard_normal((architecture.n_vector_rows, width), np.float32)
            table *= np.float32(self._config.initial_spread)
            self._add_parameter(name, table)
        self.padded["match"] = simd.zeros(architecture.n_match_rows, QUAD.size)
        self.parameters["match"] = self.padded["match"][
            :, rate_lanes(len(architecture.match_decays))
        ]
        # So that each rate starts with about the same say.
        even_mix = np.sqrt(1 - np.minimum(architecture.decays, 0.99))
        self._add_parameter("mixes", np.repeat(even_mix[:, None], width, axis=1))
        down = random.standard_normal((width, blend_width), np.float32) * width**-0.5
        self._add_parameter("down", down, simd.whole(width))
        self._add_parameter("up", np.zeros((blend_width, width)), simd.whole(blend_width))

    def _add_parameter(self, name: str, values: Any, n_rows: int | None = None) -> None:
        self.padded[name] = aligned(values, n_rows)
        self.parameters[name] = self.padded[name][: len(values), : values.shape[1]]


def _of_table(
    step: TrainingStep, passes: list[Gradients], name: str, columns: slice, of_items: Float32
) -> RowGradient:
    """The gradients of the items' vectors take the place of those vectors, in `of_items`."""
    of_items[:, columns] = 0
    for part, gradients in zip(step.parts, passes, strict=True):
        rows = part.events.windows.values
        if name == "outputs":
            rows = np.concatenate([rows, step.rivals[part.shard].items])
        scatter(of_items, rows, gradients[name], columns.start, columns.stop)
    return RowGradient(step.vector_rows, of_items, columns)


def _of_match(step: TrainingStep, passes: list[Gradients], weights: Float32) -> RowGradient:
    """The table holds the logs of the weights."""
    of_weights = sum(gradients["match"] for gradients in passes if "match" in gradients)
    return RowGradient(step.match_rows, of_weights * weights, slice(0, QUAD.size))
