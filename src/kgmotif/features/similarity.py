"""How alike items are in their features: the products of their rows of a weighted matrix."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kgmotif.arrays import Float64, Int32, Ragged, SparseMatrix
from kgmotif.compiled import bare_kernel, kernel, place_of


@dataclass(frozen=True, eq=False)
class FeatureSimilarity:
    """The product of two items' rows. It is their cosine if the rows have unit length.

    Attributes:
        by_item: A row of weighted features for each item, as `ItemFeatures.weighted` gives them.
    """

    by_item: SparseMatrix

    def add_scores(self, scores: Float64, histories: Ragged, weights: Float64) -> None:
        """Add to each history's row its items' similarities to all items, times their weights.

        It visits only the items that share a feature with a past one.
        """
        _add_scores(scores, self.by_item, self._by_feature, histories, weights)

    def with_all(self, item: int) -> Float64:
        """One item's similarity to each item of the catalogue."""
        scores = np.zeros((1, self.by_item.rows.n_rows))
        self.add_scores(scores, Ragged.of([np.array([item])]), np.ones(1))
        return np.asarray(scores[0])

    def between(self, items: Int32, others: Int32, weights: Float64) -> Float64:
        """The similarity of each item (row) to each other one (column), times that one's weight."""
        return _products(self.by_item, items, others, weights)

    def of_pairs(self, items: Int32, others: Int32) -> Float64:
        """The similarity of each item to the other one at the same place."""
        return _paired_products(self.by_item, items, others)

    @cached_property
    def _by_feature(self) -> SparseMatrix:
        return self.by_item.transposed()


@bare_kernel
def _add_scores(
    scores: Float64,
    by_item: SparseMatrix,
    by_feature: SparseMatrix,
    histories: Ragged,
    weights: Float64,
) -> None:
    offsets, features = by_item.rows
    starts, items_with = by_feature.rows
    for user in range(len(scores)):
        row = scores[user]
        for event in range(histories.offsets[user], histories.offsets[user + 1]):
            if weights[event] == 0:
                continue
            item = histories.values[event]
            for own in range(offsets[item], offsets[item + 1]):
                feature = features[own]
                weight = weights[event] * by_item.weights[own]
                # Unsigned indices spare Numba its check for negative ones.
                for entry in range(np.uint64(starts[feature]), np.uint64(starts[feature + 1])):
                    row[np.uint32(items_with[entry])] += weight * by_feature.weights[entry]


@bare_kernel
def shorter_row_first(rows: Ragged, one: int, other: int) -> tuple[int, int]:
    """Two rows by their length. The longer may hold a million values, so it is only bisected."""
    offsets = rows.offsets
    if offsets[one + 1] - offsets[one] <= offsets[other + 1] - offsets[other]:
        return np.int64(one), np.int64(other)  # type: ignore[return-value]
    return np.int64(other), np.int64(one)  # type: ignore[return-value]


@kernel
def _products(by_item: SparseMatrix, items: Int32, others: Int32, weights: Float64) -> Float64:
    products = np.zeros((len(items), len(others)))
    for column in range(len(others)):
        if weights[column] == 0:
            continue
        for row in range(len(items)):
            product = _product(by_item, others[column], items[row], weights[column])
            products[row, column] = product
    return products


@kernel
def _paired_products(by_item: SparseMatrix, items: Int32, others: Int32) -> Float64:
    products = np.empty(len(items))
    for pair in range(len(items)):
        products[pair] = _product(by_item, items[pair], others[pair], 1.0)
    return products


@bare_kernel
def _product(by_item: SparseMatrix, one: int, other: int, factor: float) -> float:
    """The product of two rows, times a factor."""
    offsets, features = by_item.rows
    short, long = shorter_row_first(by_item.rows, one, other)
    searched = features[offsets[long] : offsets[long + 1]]
    product = 0.0
    for entry in range(offsets[short], offsets[short + 1]):
        place = place_of(searched, features[entry])
        if place >= 0:
            # In double precision from the first factor on, as in `_add_scores`.
            weight = factor * by_item.weights[entry]
            product += weight * by_item.weights[offsets[long] + place]
    return product
