"""Training item vectors to predict each event from the events before it.

An item has an input vector, for when it is in a history, and an output vector, for when it is
scored. The first dimension of an output vector is its bias. Each step splits its batch into a fixed
number of shards for the threads, so the number of threads does not change the result.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Float32, Float64, Int32, Rows
from kgmotif.compiled import one_blas_thread, thread_count
from kgmotif.models.taste.blending import Blend
from kgmotif.models.taste.blocks import Blocks
from kgmotif.models.taste.embedding import Features, Table, compose, descend, step
from kgmotif.models.taste.past import Past
from kgmotif.models.taste.pooling import BIAS_SCALE, pool_prefixes, unpool_gradients
from kgmotif.models.taste.schedule import Schedule
from kgmotif.models.taste.softmax import Negatives, next_item_gradients
from kgmotif.progress import Advance

_SHARDS = 2
_DRAWS = 16
_WINDOW = 200
_WARM_UP = 0.1
_PACE_OF_BLEND = 0.6
_INITIAL_SPREAD = 0.05
_MASKS = 1024
# Below this many events a step, handing work to threads costs more than it saves.
_LEAST_THREADED_BATCH = 512
# Negatives are drawn, and the bias starts, in proportion to this power of an item's count.
_POPULARITY_POWER = 0.7


class _Shard(NamedTuple):
    """Windows of consecutive events, and all that is drawn at random for them."""

    windows: Past
    negatives: Negatives
    mask_rows: Int32
    chances: Float32


class Trainer:
    """The tables and their optimiser. `counts` are the items' events."""

    def __init__(
        self,
        features: Features,
        counts: Float64,
        decays: Float64,
        width: int,
        schedule: Schedule,
        random: np.random.Generator,
    ) -> None:
        self.features, self.decays, self.schedule, self.random = features, decays, schedule, random
        shape = (2, int(features.rows.values.max()) + 1, width)
        starts = random.standard_normal(shape, np.float32)
        starts *= np.float32(_INITIAL_SPREAD)
        self.inputs, self.outputs = map(Table.start, starts)
        evenly = np.sqrt(1 - np.minimum(decays, 0.99))
        self.mixes = Table.start(np.repeat(evenly[:, None], width, axis=1).astype(np.float32))
        down = random.standard_normal((width, schedule.blend_width), np.float32) * width**-0.5
        self.down, self.up = Table.start(down), Table.start(np.zeros(down.T.shape, np.float32))
        self.head_start = (_POPULARITY_POWER * np.log1p(counts) / BIAS_SCALE).astype(np.float32)
        self.odds = counts**_POPULARITY_POWER / (counts**_POPULARITY_POWER).sum()
        self.cumulative_odds = np.cumsum(self.odds)
        is_kept = random.random((_MASKS, width)) >= schedule.dropout
        self.masks = (is_kept / (1 - schedule.dropout)).astype(np.float32)
        self.masks[:, 0] = 0

    @property
    def tables(self) -> dict[str, Float32]:
        names = ("inputs", "outputs", "mixes", "down", "up")
        return {name: getattr(self, name).values for name in names}

    def train(self, blocks: Blocks, epochs: range, is_timed: bool, advance: Advance) -> None:
        """Run these epochs of the schedule. Without times, each sees the events in a new order."""
        is_threaded = self.schedule.batch >= _LEAST_THREADED_BATCH and thread_count() > 1
        with ThreadPoolExecutor(_SHARDS) as pool, one_blas_thread():
            self._map = pool.map if is_threaded else map
            for epoch in epochs:
                for place, past in enumerate(blocks.walk(self.random)):
                    windows = self._windows(past if is_timed else past.shuffled(self.random))
                    batches = list(self._batches(windows))
                    for number, batch in enumerate(batches):
                        within = (place + (number + 0.5) / len(batches)) / blocks.count
                        done = (epoch + within) / self.schedule.epochs
                        pace = min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
                        rate = pace * self.schedule.learning_rate
                        self._step([self._shard(windows, part) for part in batch], rate)
                advance(1)

    def _windows(self, past: Past) -> Past:
        """Histories cut at random places into windows, in random order."""
        rows = past.items
        phases = self.random.integers(_WINDOW, size=rows.n_rows) * (rows.lengths > _WINDOW)
        places = np.arange(len(rows.values)) - rows.offsets[rows.owners]
        starts = np.flatnonzero((places == 0) | ((places + phases[rows.owners]) % _WINDOW == 0))
        order = self.random.permutation(len(starts))
        return past.spans(starts[order], np.diff(starts, append=len(places))[order])

    def _batches(self, windows: Past) -> Iterator[list[slice]]:
        offsets = windows.items.offsets
        cuts = np.searchsorted(offsets, np.arange(0, offsets[-1], self.schedule.batch // _SHARDS))
        parts = [slice(*ends) for ends in pairwise(np.union1d(cuts, [windows.items.n_rows]))]
        return (parts[first : first + _SHARDS] for first in range(0, len(parts), _SHARDS))

    def _shard(self, windows: Past, part: slice) -> _Shard:
        # One draw from each of equal strata, which varies less than independent draws.
        size = self.schedule.negatives
        draws = (np.arange(size) + self.random.random(size)) / size
        drawn = np.searchsorted(self.cumulative_odds, draws * self.cumulative_odds[-1])
        items, times = np.unique(drawn, return_counts=True)
        log_weights = np.log(times / (size * self.odds[items])).astype(np.float32)
        own = windows.between(part)
        mask_rows = self.random.integers(_MASKS, size=(2, len(own.emphases)), dtype=np.int32)
        chances = self.random.random(len(own.emphases), np.float32)
        return _Shard(own, Negatives(items.astype(np.int32), log_weights), mask_rows, chances)

    def _step(self, shards: list[_Shard], rate: float) -> None:
        # Only the items that this batch touches are composed and updated.
        is_touched = np.zeros(len(self.odds), np.bool_)
        for shard in shards:
            is_touched[shard.windows.items.values] = is_touched[shard.negatives.items] = True
        items = np.flatnonzero(is_touched).astype(np.int32)
        places = np.empty(len(self.odds), np.int32)
        places[items] = np.arange(len(items))
        tables = (self.inputs, self.outputs)
        inputs, outputs = self._map(
            lambda table: compose(table.values, self.features, items), tables
        )
        outputs[:, 0] += self.head_start[items]

        blend = Blend(self.down.values, self.up.values)

        def gradients(shard: _Shard) -> tuple[Float32, ...]:
            windows = Rows(shard.windows.items.offsets, places[shard.windows.items.values])
            negatives = Negatives(places[shard.negatives.items], shard.negatives.log_weights)
            pooling = (windows, shard.windows.emphases, inputs, self.mixes.values, self.decays)
            pooled, scales = pool_prefixes(*pooling, self.masks, shard.mask_rows[0])
            activities = blend.activities(pooled)
            contexts = blend.contexts(pooled, activities)
            dropout = self.masks[shard.mask_rows[1]]
            contexts *= dropout
            contexts[:, 0] = BIAS_SCALE
            of_contexts, of_outputs = next_item_gradients(
                windows, contexts, outputs, negatives, _DRAWS, shard.chances
            )
            of_contexts *= dropout
            of_pooled, of_units = blend.backwards(activities, of_contexts)
            of_inputs, of_mixes = unpool_gradients(
                *pooling, self.masks, shard.mask_rows[0], scales, of_pooled
            )
            of_down, of_up = pooled.T @ of_units, activities.T @ of_contexts
            return of_inputs, of_outputs, of_mixes, of_down, of_up

        of_inputs, of_outputs, *of_others = zip(*self._map(gradients, shards), strict=True)
        decay = self.schedule.weight_decay

        def update(table: Table, parts: tuple[Float32, ...]) -> None:
            descend(table, self.features, items, sum(parts[1:], start=parts[0]), rate, decay)

        list(self._map(update, tables, (of_inputs, of_outputs)))
        paces = [(rate, 0.0), *[(_PACE_OF_BLEND * rate, decay)] * 2]
        others = (self.mixes, self.down, self.up)
        for table, parts, pace in zip(others, of_others, paces, strict=True):
            step(Table(*(each.reshape(1, -1) for each in table)), 0, np.ravel(sum(parts)), *pace)
