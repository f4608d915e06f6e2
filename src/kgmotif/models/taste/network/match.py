"""The match term in training: each feature's weight, times how much of the history has it.

A history has an amount of each feature at several rates of forgetting. The last rate forgets
nothing, and its amounts count by their square root. `terms.feature_match` scores in the same way.
"""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Float32, Float64, Int32, Int64, Ragged, SparseMatrix
from kgmotif.compiled import float_kernel, kernel

# A feature that one negative in so many has is added as a whole row, which vectorises.
_DENSE_ONE_IN = 24
# Added to what decays, since arithmetic on subnormal numbers is many times slower.
_TINY = np.float32(1e-20)


class MatchInputs(NamedTuple):
    """Windows of events, with the features of the items of their batch.

    Attributes:
        windows: For each event, its item's row of `features`.
        amounts: How much each event counts as a past one.
        features: Each item's features, as rows of the weights.
        scales: What each item's features are multiplied by.
        decays: What an event's amount is multiplied by for each later one, at each rate.
        shrinkage: Added to a history's total amount, whose root divides each feature's.
    """

    windows: Ragged
    amounts: Float64
    features: Ragged
    scales: Float32
    decays: Float64
    shrinkage: float


class PrefixMatch:
    """For each event, how well the events before it match its own item and each negative."""

    def __init__(self, inputs: MatchInputs, negatives: Int32) -> None:
        self._inputs = inputs
        self._negatives = negatives
        self._norms = _norms(inputs)

    def forward(self, weights: Float32) -> tuple[Float32, Float32]:
        """The match of each event's item, and a row of those of the negatives."""
        inputs = self._inputs
        self._weights = weights
        items = inputs.windows.values[:, None].copy()
        of_true, _ = _match_some(inputs, self._norms, weights, items, np.empty((0, 1), np.float32))
        postings = _postings(inputs.features, inputs.scales, self._negatives, len(weights))
        of_negatives = _match_all(inputs, self._norms, weights, postings, len(self._negatives))
        return of_true[:, 0].copy(), of_negatives

    def backward(self, items: Int32, grad_matches: Float32) -> Float32:
        """The gradient of the weights, given that of each event's match with a few items."""
        _, gradient = _match_some(self._inputs, self._norms, self._weights, items, grad_matches)
        return gradient


@kernel
def renumbered(by_item: Ragged, items: Int32, n_features: int) -> tuple[Int32, Ragged]:
    """The features that these items have, and each item's as places among those."""
    offsets = np.zeros(len(items) + 1, np.int64)
    for row in range(len(items)):
        size = by_item.offsets[items[row] + 1] - by_item.offsets[items[row]]
        offsets[row + 1] = offsets[row] + size
    places = np.zeros(n_features, np.int32)
    features = np.empty(offsets[-1], np.int32)
    values = np.empty(offsets[-1], np.int32)
    n_found = 0
    for row in range(len(items)):
        own = by_item.values[by_item.offsets[items[row]] : by_item.offsets[items[row] + 1]]
        for position in range(len(own)):
            if places[own[position]] == 0:
                features[n_found] = own[position]
                n_found += 1
                places[own[position]] = n_found
            values[offsets[row] + position] = places[own[position]] - 1
    return features[:n_found], Ragged(offsets, values)


@kernel
def _norms(inputs: MatchInputs) -> Float32:
    """For each event and rate, what the amounts of the events before it are multiplied by."""
    offsets = inputs.windows.offsets
    n_rates = len(inputs.decays)
    norms = np.zeros((len(inputs.amounts), n_rates), np.float32)
    for window in range(len(offsets) - 1):
        for rate in range(n_rates):
            total = 0.0
            for event in range(offsets[window], offsets[window + 1] - 1):
                total = inputs.decays[rate] * total + inputs.amounts[event]
                norm = 1 / np.sqrt(total + inputs.shrinkage)
                norms[event + 1, rate] = np.sqrt(norm) if rate == n_rates - 1 else norm
    return norms


@kernel
def _postings(features: Ragged, scales: Float32, items: Int32, n_features: int) -> SparseMatrix:
    """For each feature, the places among `items` of those that have it, with their scales."""
    offsets = np.zeros(n_features + 2, np.int64)
    for item in items:
        for feature in features.values[features.offsets[item] : features.offsets[item + 1]]:
            offsets[feature + 2] += 1
    for feature in range(n_features):
        offsets[feature + 2] += offsets[feature + 1]
    places = np.empty(offsets[-1], np.int32)
    weights = np.empty(offsets[-1], np.float32)
    for place in range(len(items)):
        item = items[place]
        for feature in features.values[features.offsets[item] : features.offsets[item + 1]]:
            places[offsets[feature + 1]] = place
            weights[offsets[feature + 1]] = scales[item]
            offsets[feature + 1] += 1
    return SparseMatrix(Ragged(offsets[:-1], places), weights)


@kernel
def _dense_rows(postings: SparseMatrix, width: int) -> tuple[Int32, Float32]:
    """Each common feature's postings as a row of a matrix, and which row that is, or -1."""
    (offsets, places), weights = postings
    rows = np.full(len(offsets) - 1, -1, np.int32)
    n_rows = 0
    for feature in range(len(rows)):
        if (offsets[feature + 1] - offsets[feature]) * _DENSE_ONE_IN > width:
            rows[feature] = n_rows
            n_rows += 1
    dense = np.zeros((n_rows, width), np.float32)
    for feature in range(len(rows)):
        if rows[feature] >= 0:
            for entry in range(offsets[feature], offsets[feature + 1]):
                dense[rows[feature], places[entry]] = weights[entry]
    return rows, dense


@float_kernel
def _match_all(
    inputs: MatchInputs, norms: Float32, weights: Float32, postings: SparseMatrix, width: int
) -> Float32:
    """Each event's match with all the items of `postings`.

    A running sum is kept for each such item, and an event changes only those that share a feature.
    """
    (offsets, items), amounts, features, scales, decays, _ = inputs
    (starts, places), of_places = postings
    dense_rows, dense = _dense_rows(postings, width)
    n_rates = len(decays)
    matches = np.zeros((len(items), width), np.float32)
    lasting = np.zeros(len(weights), np.float32)
    for window in range(len(offsets) - 1):
        sums = np.zeros((n_rates, width), np.float32)
        for event in range(offsets[window], offsets[window + 1] - 1):
            item = items[event]
            amount = np.float32(amounts[event]) * scales[item]
            for entry in range(features.offsets[item], features.offsets[item + 1]):
                feature = np.uint32(features.values[entry])
                first = np.uint64(starts[feature])
                end = np.uint64(starts[feature + 1])
                if first == end:
                    continue
                root_gain = np.sqrt(lasting[feature] + amount) - np.sqrt(lasting[feature])
                lasting[feature] += amount
                row = dense_rows[feature]
                for rate in range(n_rates):
                    gain = weights[feature, rate] * (root_gain if rate == n_rates - 1 else amount)
                    if row >= 0:
                        for place in range(width):
                            sums[rate, place] += gain * dense[row, place]
                    else:
                        for posting in range(first, end):
                            sums[rate, np.uint32(places[posting])] += gain * of_places[posting]
            for rate in range(n_rates):
                norm = norms[event + 1, rate]
                decay = np.float32(decays[rate])
                for place in range(width):
                    matches[event + 1, place] += norm * sums[rate, place]
                    sums[rate, place] = decay * sums[rate, place] + _TINY
        for item in items[offsets[window] : offsets[window + 1]]:
            for entry in range(features.offsets[item], features.offsets[item + 1]):
                lasting[features.values[entry]] = 0
    return matches


@float_kernel
def _match_some(
    inputs: MatchInputs, norms: Float32, weights: Float32, targets: Int32, grad_matches: Float32
) -> tuple[Float32, Float32]:
    """Each event's match with its row of `targets`; or, given its gradient, that of the weights.

    `targets` may end before the events do. A feature's amounts are as of the last event that had
    it, and are faded when they are read.
    """
    (offsets, items), amounts, features, scales, decays, _ = inputs
    n_rates = len(decays)
    last_rate = n_rates - 1
    is_backward = len(grad_matches) > 0
    matches = np.zeros(targets.shape, np.float32)
    gradient = np.zeros(weights.shape, np.float32)
    held = np.zeros(weights.shape, np.float32)
    held_since = np.full(len(weights), -1, np.int32)
    fading = _fading(decays, offsets)
    for window in range(len(offsets) - 1):
        first = offsets[window]
        for event in range(first, min(offsets[window + 1], len(targets))):
            for column in range(targets.shape[1]):
                item = np.uint32(targets[event, column])
                factor = scales[item]
                if is_backward:
                    factor *= grad_matches[event, column]
                for entry in range(features.offsets[item], features.offsets[item + 1]):
                    feature = np.uint32(features.values[np.uint64(entry)])
                    if held_since[feature] < first:
                        continue
                    age = np.uint32(event - 1 - held_since[feature])
                    for rate in range(n_rates):
                        value = held[feature, rate] * fading[age, rate] * norms[event, rate]
                        if is_backward:
                            gradient[feature, rate] += factor * value
                        else:
                            matches[event, column] += factor * value * weights[feature, rate]
            item = np.uint32(items[event])
            amount = np.float32(amounts[event]) * scales[item]
            for entry in range(features.offsets[item], features.offsets[item + 1]):
                feature = np.uint32(features.values[np.uint64(entry)])
                is_held = held_since[feature] >= first
                age = np.uint32(event - held_since[feature] if is_held else 0)
                for rate in range(last_rate):
                    before = is_held * held[feature, rate] * fading[age, rate]
                    held[feature, rate] = before + amount
                root = is_held * held[feature, last_rate]
                held[feature, last_rate] = np.sqrt(root * root + amount)
                held_since[feature] = event
    return matches, gradient


@kernel
def _fading(decays: Float64, offsets: Int64) -> Float32:
    """Each rate's powers (columns), up to the length of the longest window."""
    longest = 0
    for window in range(len(offsets) - 1):
        longest = max(longest, offsets[window + 1] - offsets[window])
    fading = np.ones((longest + 1, len(decays)), np.float32)
    for age in range(longest):
        for rate in range(len(decays)):
            fading[age + 1, rate] = fading[age, rate] * decays[rate] + _TINY
    return fading
