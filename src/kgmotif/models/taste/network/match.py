"""The match term in training: each feature's weight, times how much of the history has it.

A history has an amount of each feature at up to three rates of forgetting, which are lanes of one
vector. The last rate forgets nothing, and its amounts count by their square root.
`terms.feature_match` scores in the same way.
"""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Float32, Float64, Int32, Int64, Ragged, SparseMatrix
from kgmotif.compiled import bare_kernel, inlined
from kgmotif.models.taste.network import simd
from kgmotif.models.taste.network.architecture import MatchLayout
from kgmotif.models.taste.network.pooling import prefix_scales
from kgmotif.models.taste.network.products import transposed_rows
from kgmotif.models.taste.network.simd import LANES, QUAD, WIDE, Vector
from kgmotif.models.taste.network.softmax import NO_RIVAL, Logits, Pushes

_LASTING = 2
# A feature that more of the negatives have is added as a whole row, which vectorises.
_LEAST_COMMON_SHARE = 1 / 64
# Keeps what decays from turning subnormal, as arithmetic on such numbers is many times slower.
_TINY = np.float32(1e-20)
# The first row is 1 in the lane of the lasting amounts.
_IS_LASTING = np.eye(1, QUAD.size, _LASTING, np.float32)


def rate_lanes(n_rates: int) -> slice:
    """The lanes that so many rates take."""
    return slice(_LASTING + 1 - n_rates, _LASTING + 1)


class Forgetting(NamedTuple):
    """How the amounts of features fade.

    Attributes:
        decays: What an event's amount is multiplied by for each later one, at each rate.
        fading: Their powers, in their lanes. The last row is 0, and stands for "never".
        shrinkage: Added to a history's total amount, whose root divides each feature's.
    """

    decays: Float32
    fading: Float32
    shrinkage: float

    @staticmethod
    def of(decays: Float64, shrinkage: float, longest: int) -> "Forgetting":
        """For windows of at most `longest` events."""
        fading = np.zeros((longest + 2, QUAD.size), np.float32)
        fading[:-1, rate_lanes(len(decays))] = decays ** np.arange(longest + 1)[:, None] + _TINY
        return Forgetting(decays.astype(np.float32), fading, shrinkage)


class RankedFeatures(NamedTuple):
    """The features of some items, numbered from the one that most negatives will have.

    Attributes:
        features: The rank that each number stands for.
        by_item: Each item's numbers, ascending, with the item's scale.
        n_common: How many of the first are common enough to be added as whole rows.
    """

    features: Int32
    by_item: SparseMatrix
    n_common: int

    @staticmethod
    def of(layout: MatchLayout, chances: Float64) -> "tuple[RankedFeatures, Int64]":
        """Those of all items, which have these chances of being drawn; and each rank's feature."""
        owners = layout.by_item.row_indices
        shares = np.bincount(layout.by_item.values, chances[owners], len(layout.is_used))
        order = np.argsort(-shares, stable=True)
        ranks = np.argsort(order).astype(np.int32)
        rows = Ragged.distinct(owners, ranks[layout.by_item.values], len(chances))
        by_item = SparseMatrix(rows, layout.scales[rows.row_indices])
        n_common = int((shares > _LEAST_COMMON_SHARE).sum())
        return RankedFeatures(np.arange(len(order), dtype=np.int32), by_item, n_common), order

    def take(self, items: Int32) -> "RankedFeatures":
        """Those of some of the items, numbered without gaps."""
        rows, scales = self.by_item.take(items)
        ranks = rows.values.astype(np.intp)
        is_found = np.zeros(len(self.features), np.bool_)
        is_found[ranks] = True
        found = np.flatnonzero(is_found)
        places = np.empty(len(is_found), np.int32)
        places[found] = np.arange(len(found), dtype=np.int32)
        by_item = SparseMatrix(Ragged(rows.offsets, places.take(ranks)), scales)
        n_common = int(np.count_nonzero(is_found[: self.n_common]))
        return RankedFeatures(self.features.take(found), by_item, n_common)


class Rivals(NamedTuple):
    """A shard's negatives, by their features.

    Attributes:
        items: Their rows among the items of the batch.
        slots: For each of those rows, its place among the negatives, or -1.
        shifts: What is added to each negative's logit, as one row of whole vectors.
        postings: For each feature, the places of the negatives that have it, with their scales.
        dense: The postings of the common features, as a matrix.
    """

    items: Int32
    slots: Int32
    shifts: Float32
    postings: SparseMatrix
    dense: Float32

    @staticmethod
    def of(items: Int32, shifts: Float32, ranked: RankedFeatures) -> "Rivals":
        """The negatives that are these of the items of `ranked`."""
        slots = np.full(ranked.by_item.rows.n_rows, -1, np.int32)
        slots[items] = np.arange(len(items))
        padded = np.full((1, simd.whole(len(items))), NO_RIVAL, np.float32)
        padded[0, : len(items)] = shifts
        postings = transposed_rows(ranked.by_item, items, len(ranked.features))
        offsets = postings.rows.offsets[: ranked.n_common + 1]
        common = Ragged(offsets, postings.rows.values[: offsets[-1]])
        dense = simd.zeros(ranked.n_common, padded.shape[1])
        dense[common.row_indices, common.values] = postings.weights[: offsets[-1]]
        return Rivals(items, slots, padded, postings, dense)


class _Walk(NamedTuple):
    """What a kernel needs to follow the amounts of the features through windows of events.

    Attributes:
        offsets: Where each window starts.
        items: For each event, its item's row of the features.
        amounts: How much each event counts as a past one.
        norms: For each event and rate, what the amounts of the events before it are multiplied by.
        fading: See `Forgetting`.
        held: Each feature's amounts as of the last event that had it. They are faded when read.
        held_since: The time of that event. Time jumps between windows, so that all is forgotten.
    """

    offsets: Int64
    items: Int32
    amounts: Float32
    norms: Float32
    fading: Float32
    held: Float32
    held_since: Int32


class PrefixMatch:
    """For each event, how well the events before it match its own item and each negative.

    Args:
        windows: For each event, its item's row of `features`.
        amounts: How much each event counts as a past one.
        features: Each item's features, as rows of the weights, with the item's scale.
    """

    def __init__(
        self,
        windows: Ragged,
        amounts: Float32,
        features: SparseMatrix,
        forgetting: Forgetting,
        rivals: Rivals,
    ) -> None:
        decays, fading, shrinkage = forgetting
        norms = np.zeros((len(amounts), QUAD.size), np.float32)
        norms[:, rate_lanes(len(decays))] = prefix_scales(
            windows.offsets, amounts, decays, shrinkage
        )
        norms[:, _LASTING] **= 0.5
        self._events = (*windows, amounts, norms, fading)
        self._windows = windows
        self._features = features
        self._rivals = rivals

    def forward(self, weights: Float32) -> Logits:
        """The matches, with the negatives' shifts. A user's own items are no rivals."""
        n_events = len(self._windows.values)
        width = self._rivals.shifts.shape[1]
        logits = Logits(np.empty(n_events, np.float32), simd.empty(n_events, width))
        gains = simd.empty(len(weights), QUAD.size)
        room = (simd.empty(4, width), gains)
        _match(*logits, self._walk(), self._features, weights, self._rivals, *room)
        return logits

    def backward(self, pushes: list[Pushes]) -> Float32:
        """The gradient of the weights, from some pushes of each of the first events."""
        sizes = [each.sizes[:, None] for each in pushes]
        items = [self._rivals.items[each.slots] for each in pushes]
        factors = [
            np.broadcast_to(size / own.shape[1], own.shape)
            for size, own in zip(sizes, items, strict=True)
        ]
        targets = np.hstack([*items, self._windows.values[: len(items[0]), None]])
        of_targets = np.hstack([*factors, -sum(sizes)])
        gradient = simd.zeros(self._rivals.postings.rows.n_rows, QUAD.size)
        _match_backward(gradient, self._walk(), self._features, targets, of_targets)
        return gradient

    def _walk(self) -> _Walk:
        n_features = self._rivals.postings.rows.n_rows
        return _Walk(
            *self._events, simd.zeros(n_features, QUAD.size), np.zeros(n_features, np.int32)
        )


@inlined
def _faded(
    held: Float32, held_since: Int32, fading: Float32, feature: np.uint32, time: int
) -> Vector:
    age = time - held_since[feature]
    row = age if age < len(fading) else len(fading) - 1
    return simd.load(held, feature, 0, QUAD) * simd.load(fading, row, 0, QUAD)


@inlined
def _with_amount(before: Vector, amount: np.float32) -> Vector:
    is_lasting = simd.load(_IS_LASTING, 0, 0, QUAD)
    return simd.where_above(is_lasting, 0, simd.sqrt(before * before + amount), before + amount)


@bare_kernel
def _match(
    of_true: Float32,
    logits: Float32,
    walk: _Walk,
    features: SparseMatrix,
    weights: Float32,
    rivals: Rivals,
    sums: Float32,
    gains: Float32,
) -> None:
    """A sum is kept for each rate and negative. An event changes those that share a feature.

    The last row of `sums` has the shifts. `gains` is room for what each of an item's features adds.
    """
    offsets, items, amounts, norms, fading, held, held_since = walk
    (firsts, of_items), scales = features
    _, slots, shifts, ((starts, places), of_places), dense = rivals
    width = logits.shape[1]
    for window in range(len(offsets) - 1):
        for column in range(0, width, LANES):
            for rate in range(3):
                simd.store(sums, rate, column, simd.zero(WIDE))
            simd.store(sums, 3, column, simd.load(shifts, 0, column, WIDE))
        for event in range(offsets[window], offsets[window + 1]):
            item = items[event]
            if slots[item] >= 0:
                sums[3, slots[item]] = NO_RIVAL
            time = event + (window + 1) * len(fading)
            match = simd.zero(QUAD)
            first = np.uint64(firsts[item])
            end = np.uint64(firsts[item + 1])
            first_rare = first
            for entry in range(first, end):
                feature = np.uint32(of_items[entry])
                weight = simd.load(weights, feature, 0, QUAD)
                now = _faded(held, held_since, fading, feature, time - 1)
                match += scales[entry] * weight * now
                before = now * simd.load(fading, 1, 0, QUAD)
                after = _with_amount(before, amounts[event] * scales[entry])
                simd.store(held, feature, 0, after)
                held_since[feature] = time
                simd.store(gains, entry - first, 0, weight * (after - before))
                first_rare += np.uint64(feature < len(dense))
            of_true[event] = simd.total(match * simd.load(norms, event, 0, QUAD))

            for column in range(0, width, LANES):
                latest = simd.load(sums, 0, column, WIDE)
                recent = simd.load(sums, 1, column, WIDE)
                lasting = simd.load(sums, 2, column, WIDE)
                logit = simd.load(sums, 3, column, WIDE) + norms[event, 0] * latest
                logit = logit + norms[event, 1] * recent + norms[event, 2] * lasting
                simd.store(logits, event, column, logit)
                latest = fading[1, 0] * latest + _TINY
                recent = fading[1, 1] * recent + _TINY
                for entry in range(first, first_rare):
                    row = simd.load(dense, of_items[entry], column, WIDE)
                    latest += gains[entry - first, 0] * row
                    recent += gains[entry - first, 1] * row
                    lasting += gains[entry - first, 2] * row
                simd.store(sums, 0, column, latest)
                simd.store(sums, 1, column, recent)
                simd.store(sums, 2, column, lasting)
            for entry in range(first_rare, end):
                feature = np.uint32(of_items[entry])
                gain = (gains[entry - first, 0], gains[entry - first, 1], gains[entry - first, 2])
                for posting in range(np.uint64(starts[feature]), np.uint64(starts[feature + 1])):
                    place = np.uint32(places[posting])
                    scale = of_places[posting]
                    for rate in range(3):
                        sums[rate, place] += gain[rate] * scale


@bare_kernel
def _match_backward(
    gradient: Float32, walk: _Walk, features: SparseMatrix, targets: Int32, of_targets: Float32
) -> None:
    """`of_targets` is the gradient of the match of each of the first events with its `targets`."""
    offsets, items, amounts, norms, fading, held, held_since = walk
    (firsts, of_items), scales = features
    window = 0
    for event in range(len(targets)):
        while event >= offsets[window + 1]:
            window += 1
        time = event + (window + 1) * len(fading)
        for column in range(targets.shape[1]):
            item = targets[event, column]
            factor = of_targets[event, column] * simd.load(norms, event, 0, QUAD)
            for entry in range(np.uint64(firsts[item]), np.uint64(firsts[item + 1])):
                feature = np.uint32(of_items[entry])
                now = _faded(held, held_since, fading, feature, time - 1)
                simd.add_to(gradient, feature, 0, scales[entry] * factor * now)
        item = items[event]
        for entry in range(np.uint64(firsts[item]), np.uint64(firsts[item + 1])):
            feature = np.uint32(of_items[entry])
            before = _faded(held, held_since, fading, feature, time)
            simd.store(held, feature, 0, _with_amount(before, amounts[event] * scales[entry]))
            held_since[feature] = time
