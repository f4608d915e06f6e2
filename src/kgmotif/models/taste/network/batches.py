"""From the events of all users to the shards of each training step.

Each step splits its batch into a fixed number of shards for the threads, and all random numbers are
drawn here, so the number of threads does not change the result.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Float32, Float64, Int32, Int64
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
        windows: Each is a history of its own.
        gains: Each event's weight in the loss.
        negatives: The items that its events are compared with.
        input_masks: For each event, the dropout mask of its item's input vector.
        context_masks: For each event, the dropout mask of the context that predicts it.
        uniforms: For each event, a random number below 1, which picks its draws.
    """

    windows: Interactions
    gains: Float32
    negatives: Negatives
    input_masks: Int32
    context_masks: Int32
    uniforms: Float32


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
        odds = item_counts**config.popularity_power
        self._probabilities = odds / odds.sum()
        self._cumulative = np.cumsum(self._probabilities)

    def epoch(self) -> Iterator[tuple[float, list[Shard]]]:
        """Each step's shards, with the share of the epoch that is done by the middle of it."""
        for place, block in enumerate(self._blocks()):
            windows = self._windows(self._in_sequence(block))
            steps = self._steps(windows)
            for number, parts in enumerate(steps):
                done = (place + (number + 0.5) / len(steps)) / self._n_blocks
                yield done, [self._shard(windows.select(part)) for part in parts]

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

    def _windows(self, events: Interactions) -> Interactions:
        """Histories cut at random places into windows, in random order."""
        rows = events.histories
        size = self._config.window
        phases = self._random.integers(size, size=rows.n_rows) * (rows.lengths > size)
        owners = rows.row_indices
        places = np.arange(len(rows.values)) - rows.offsets[owners]
        starts = np.flatnonzero((places == 0) | ((places + phases[owners]) % size == 0))
        order = self._random.permutation(len(starts))
        return events.spans(starts[order], np.diff(starts, append=len(places))[order])

    def _steps(self, windows: Interactions) -> list[list[slice]]:
        """For each step, the windows of each of its shards."""
        offsets = windows.histories.offsets
        cuts = np.searchsorted(offsets, np.arange(0, offsets[-1], self._config.batch // SHARDS))
        parts = [slice(*ends) for ends in pairwise(np.union1d(cuts, [windows.n_histories]))]
        return [parts[first : first + SHARDS] for first in range(0, len(parts), SHARDS)]

    def _shard(self, windows: Interactions) -> Shard:
        gains = self._weighting.gains(windows).astype(np.float32)
        negatives = self._negatives()
        shape = (2, len(windows))
        masks = self._random.integers(self._config.dropout_masks, size=shape, dtype=np.int32)
        uniforms = self._random.random(len(windows), np.float32)
        return Shard(windows, gains, negatives, masks[0], masks[1], uniforms)

    def _negatives(self) -> Negatives:
        # One draw from each of equal strata, which varies less than independent draws.
        size = self._config.negatives
        draws = (np.arange(size) + self._random.random(size)) / size
        drawn = np.searchsorted(self._cumulative, draws * self._cumulative[-1])
        items, times = np.unique(drawn, return_counts=True)
        log_weights = np.log(times / (size * self._probabilities[items]))
        return Negatives(items.astype(np.int32), log_weights.astype(np.float32))
