"""A table of vectors in which an item is the weighted sum of its features, trained by AdamW."""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Float32, Float64, Int32, Int64, Rows
from kgmotif.compiled import float_kernel
from kgmotif.profiles.facts import ItemFacts

_MOMENTUM, _SQUARES_MOMENTUM = 0.9, 0.99
# Gradients are sums over a batch, not means, so this is larger than is usual.
_EPSILON = 1e-3


class Features(NamedTuple):
    """Each item's rows of the table, and a weight for each."""

    rows: Rows
    weights: Float32

    @staticmethod
    def of(facts: ItemFacts, own: Int64, shared: Int64, rarities: Float64) -> "Features":
        """A row for each item in `own`, then one for each fact in `shared`.

        An item's facts are weighted by their `rarities`, scaled to unit length.
        """
        places = np.full(len(facts), -1, np.int32)
        places[shared] = np.arange(len(shared))
        of_facts = Rows(facts.by_item.offsets, places[facts.by_item.values])
        of_facts = of_facts.keep(of_facts.values >= 0)
        weights = rarities[of_facts.values]
        weights /= np.sqrt(np.bincount(of_facts.owners, weights**2))[of_facts.owners]
        owners = np.concatenate([own, of_facts.owners])
        entries = Rows.group(owners, np.arange(len(owners)), of_facts.n_rows)
        rows = np.concatenate([np.arange(len(own)), len(own) + of_facts.values]).astype(np.int32)
        with_own = np.concatenate([np.ones(len(own)), weights]).astype(np.float32)
        return Features(Rows(entries.offsets, rows[entries.values]), with_own[entries.values])


class Table(NamedTuple):
    """`values`, and what the optimiser remembers of each."""

    values: Float32
    means: Float32
    squares: Float32

    @staticmethod
    def start(values: Float32) -> "Table":
        return Table(values, np.zeros_like(values), np.zeros_like(values))


@float_kernel
def compose(values: Float32, features: Features, items: Int32) -> Float32:
    (offsets, rows), weights = features
    vectors = np.zeros((len(items), values.shape[1]), np.float32)
    for position in range(len(items)):
        vector, item = vectors[position], items[position]
        for entry in range(offsets[item], offsets[item + 1]):
            row, weight = values[rows[entry]], weights[entry]
            for dimension in range(len(vector)):
                vector[dimension] += weight * row[dimension]
    return vectors


@float_kernel
def descend(
    table: Table,
    features: Features,
    items: Int32,
    gradients: Float32,
    rate: float,
    decay: float,
) -> None:
    """Pass the gradients of `compose` to the table, and move only the rows that they reach."""
    (offsets, rows), weights = features
    n_entries = 0
    for item in items:
        n_entries += offsets[item + 1] - offsets[item]
    # Each row's entries are linked in a list, so that its gradient is summed in the cache.
    firsts, nexts = np.full(len(table.values), -1, np.int32), np.empty(n_entries, np.int32)
    positions, factors = np.empty(n_entries, np.int32), np.empty(n_entries, np.float32)
    n_links = 0
    for position in range(len(items) - 1, -1, -1):
        for entry in range(offsets[items[position]], offsets[items[position] + 1]):
            nexts[n_links], positions[n_links] = firsts[rows[entry]], position
            firsts[rows[entry]], factors[n_links] = n_links, weights[entry]
            n_links += 1
    total = np.empty(gradients.shape[1], np.float32)
    for row in range(len(firsts)):
        link = firsts[row]
        if link < 0:
            continue
        for dimension in range(len(total)):
            total[dimension] = 0
        while link >= 0:
            source, factor = np.uint32(positions[link]), factors[link]
            for dimension in range(len(total)):
                total[dimension] += factor * gradients[source, dimension]
            link = nexts[link]
        step(table, row, total, rate, decay)


@float_kernel
def step(table: Table, row: int, gradients: Float32, rate: float, decay: float) -> None:
    values = table.values[row]
    means, squares = table.means[row], table.squares[row]
    kept, pace = np.float32(1 - rate * decay), np.float32(rate)
    for dimension in range(len(values)):
        gradient = gradients[dimension]
        mean = means[dimension] + np.float32(1 - _MOMENTUM) * (gradient - means[dimension])
        square = squares[dimension]
        square += np.float32(1 - _SQUARES_MOMENTUM) * (gradient * gradient - square)
        move = mean / (np.sqrt(square) + np.float32(_EPSILON))
        values[dimension] = kept * values[dimension] - pace * move
        means[dimension], squares[dimension] = mean, square
