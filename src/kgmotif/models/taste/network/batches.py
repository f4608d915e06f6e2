"""From the events of all users to the shards of each training step.

A step's batch has a fixed number of shards, each with negatives of its own. All random numbers are
drawn here, so the number of threads does not change the result.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from kgmotif.arrays import Float32, Float64, Int32, Int64, Ragged, offsets_of, spans
from kgmotif.data.interactions import Interactions
from kgmotif.models.taste.network.config import TrainingConfig
from kgmotif.models.taste.network.softmax import Negatives
from kgmotif.models.taste.weighting import EventWeighting

SHARDS = 2
BLOCK_EVENTS = 4_000_000
"""Users are read about this many events at a time, so that the rest may stay on disk."""


class Shard(NamedTuple):
    """Windows of consecutive events, and all that is drawn at random for them.

    Attributes:
        windows: Their items. Each window is a history of its own.
        negatives: The items that the events are compared with.
        weights: Each event's weight as a past one.
        amounts: The same for its features, in which a poorly rated item has none.
        gains: Each event's weight in the loss.
        input_masks: For each event, the dropout mask of its item's input vector.
        context_masks: For each event, the dropout mask of the context that predicts it.
        uniforms: For each event, a random number below 1, which picks its draws.
    """

    windows: Ragged
    negatives: Negatives
    weights: Float32
    amounts: Float32
    gains: Float32
    input_masks: Int32
    context_masks: Int32
    uniforms: Float32

    def select(self, first: int, end: int) -> "Shard":
        """The windows from `first` up to `end`."""
        offsets = self.windows.offsets[first : end + 1]
        events = slice(offsets[0], offsets[-1])
        windows = Ragged(offsets - offsets[0], self.windows.values[events])
        columns: tuple[Any, ...] = self[2:]
        return Shard(windows, self.negatives, *(column[events] for column in columns))


class Batches:
    """The steps of an epoch.

    Args:
        lengths: Each user's number of events.
        read: Gives some users' events.
        item_counts: Negatives are drawn by a power of these.
        weighting: Tells whether events have a sequence, and what each is worth as a target.
    """

    def __init__(
        self,
        lengths: Int64,
        read: Callable[[Int32], Interactions],
        item_counts: Float64,
        weighting: EventWeighting,
        config: TrainingConfig,
        random: np.random.Generator,
    ) -> None:
        self._lengths = lengths
        self._read = read
        self._weighting = weighting
        self._config = config
        self._random = random
        self._n_blocks = -(-int(lengths.sum()) // BLOCK_EVENTS)
        everyone = np.arange(len(lengths), dtype=np.int32)
        self._only_block = read(everyone) if self._n_blocks == 1 else None
        self._probabilities = config.chances(item_counts)
        self._cumulative = np.cumsum(self._probabilities)

    def epoch(self) -> Iterator[tuple[float, list[Shard]]]:
        """Each step's shards, with the share of the epoch that is done by the middle of it."""
        for place, block in enumerate(self._blocks()):
            events = self._in_sequence(block)
            starts, lengths = self._windows(events.histories)
            steps = self._steps(offsets_of(lengths))
            for number, parts in enumerate(steps):
                done = (place + (number + 0.5) / len(steps)) / self._n_blocks
                yield done, [self._shard(events.spans(starts[at], lengths[at])) for at in parts]

    def _blocks(self) -> Iterator[Interactions]:
        """All users in blocks of about one size, dealt anew each time."""
        if self._only_block is not None:
            yield self._only_block
            return
        users = self._random.permutation(len(self._lengths)).astype(np.int32)
        ends = np.cumsum(self._lengths[users])
        cuts = np.searchsorted(ends, np.arange(1, self._n_blocks) * (ends[-1] / self._n_blocks))
        for block in np.split(users, cuts):
            if self._lengths[block].any():
                # In order, so that a file is read from front to back.
                yield self._read(np.sort(block))

    def _in_sequence(self, events: Interactions) -> Interactions:
        """The events with a random sequence for those that have none: an order's lines, or all."""
        if not self._weighting.is_timed:
            return events.shuffled(self._random)
        orders = events.by_order()
        if orders.n_rows == len(events):
            return events
        keys = orders.row_indices + self._random.random(len(events))
        return events.take(np.argsort(keys), events.histories.offsets)

    def _windows(self, rows: Ragged) -> tuple[Int64, Int64]:
        """The starts and lengths of windows, cut from histories at random, in random order."""
        size = self._config.window
        phases = self._random.integers(size, size=rows.n_rows) * (rows.lengths > size)
        n_windows = -(-(rows.lengths + phases) // size)
        places = size * spans(np.zeros_like(phases), n_windows) - phases.repeat(n_windows)
        starts = rows.offsets[:-1].repeat(n_windows) + places.clip(0)
        order = self._random.permutation(len(starts))
        return starts[order], np.diff(starts, append=len(rows.values))[order]

    def _steps(self, offsets: Int64) -> list[list[slice]]:
        """For each step, the windows of each of its shards."""
        cuts = np.searchsorted(offsets, np.arange(0, offsets[-1], self._config.batch // SHARDS))
        parts = [slice(*ends) for ends in pairwise(np.union1d(cuts, [len(offsets) - 1]))]
        return [parts[first : first + SHARDS] for first in range(0, len(parts), SHARDS)]

    def _shard(self, windows: Interactions) -> Shard:
        gains = self._weighting.gains(windows).astype(np.float32)
        negatives = self._negatives()
        shape = (2, len(windows))
        masks = self._random.integers(self._config.dropout_masks, size=shape, dtype=np.int32)
        uniforms = self._random.random(len(windows), np.float32)
        weights = windows.weights.astype(np.float32)
        amounts = weights * windows.is_liked
        return Shard(
            windows.histories, negatives, weights, amounts, gains, masks[0], masks[1], uniforms
        )

    def _negatives(self) -> Negatives:
        # One draw from each of equal strata, which varies less than independent draws.
        size = self._config.negatives
        draws = (np.arange(size) + self._random.random(size)) / size
        drawn = np.searchsorted(self._cumulative, draws * self._cumulative[-1])
        items, times = np.unique(drawn, return_counts=True)
        log_weights = np.log(times / (size * self._probabilities[items]))
        return Negatives(items.astype(np.int32), log_weights.astype(np.float32))
