"""All of a training step that does not depend on the parameters, and so can be made ahead."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Int32, Ragged, SparseMatrix
from kgmotif.models.taste.network.batches import Shard
from kgmotif.models.taste.network.match import RankedFeatures, Rivals

PART_EVENTS = 512
"""A thread takes about this many events at a time. The size is fixed, and so the order of sums."""


class StepPart(NamedTuple):
    """Some of a shard's windows, with their items as rows among those of the step.

    Attributes:
        events: Those windows.
        shard: The number of their shard.
        n_matched: The features' weights learn from this many of the first events,
        match_factor: which count this many times.
        uniform: A random number below 1, which picks the draws that they learn from.
    """

    events: Shard
    shard: int
    n_matched: int
    match_factor: float
    uniform: float


class TrainingStep(NamedTuple):
    """A batch, by the items and features that it touches, which alone are embedded and updated.

    Attributes:
        items: Those items.
        ranked: Those of their features that have a weight.
        vector_rows: For each row of the tables of vectors, its weight in each of the items.
        match_rows: For each row of the table `match`, its weight in each of the features.
        rivals: The negatives of each shard.
        parts: The events, with the largest parts first, so that the threads end together.
    """

    items: Int32
    ranked: RankedFeatures
    vector_rows: SparseMatrix
    match_rows: SparseMatrix
    rivals: list[Rivals]
    parts: list[StepPart]


def parts_of(shards: list[Shard], rows: Int32, match_share: float) -> list[StepPart]:
    """The parts of a step, in which the items have these `rows`."""
    parts = []
    for number, shard in enumerate(shards):
        offsets, items = shard.windows
        by_row = shard._replace(windows=Ragged(offsets, rows[items]))
        n_matched = math.ceil(match_share * len(items))
        n_parts = max(round(len(items) / PART_EVENTS), 1)
        cuts = offsets.searchsorted(np.arange(n_parts + 1) * len(items) // n_parts)
        for first, end in pairwise(sorted(set(cuts.tolist()))):
            events = by_row.select(first, end)
            own = min(max(n_matched - int(offsets[first]), 0), len(events.gains))
            parts.append(StepPart(events, number, own, len(items) / n_matched, shard.uniforms[0]))
    return sorted(parts, key=lambda part: -len(part.events.gains) - part.n_matched // 2)
