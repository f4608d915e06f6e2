"""A ridge regression of each item on its nearest neighbours: EASE (Steck, 2019), kept sparse.

Unlike counted pairs, it discounts a neighbour for what the others say already. It is solved by
conjugate gradients, whose products with the Gram matrix come straight from the histories. So time
and memory are linear in the events and the items, and no item-by-item matrix is ever dense.
"""

from functools import reduce
from operator import iadd

import numpy as np

from kgmotif.arrays import Float32, Float64, Ragged, SparseMatrix
from kgmotif.compiled import bare_kernel, in_threads, slices

# The data sets the number of shards, so that the number of threads does not change a sum's order.
_MOST_SHARDS = 8
_EVENTS_AN_ITEM_A_SHARD = 8
_NO_WEIGHTS = np.empty(0, np.float32)


def regress_on_neighbours(
    histories: Ragged, user_weights: Float64, neighbours: Ragged, penalty: float, steps: int
) -> SparseMatrix:
    """The weight of each item (row) in the regression of each of its `neighbours`.

    Args:
        histories: Each user's distinct items.
        user_weights: Each user's weight in the squared error.
        penalty: The ridge penalty.
        steps: The number of steps of conjugate gradients.
    """
    n_items = neighbours.n_rows
    targets = neighbours.values
    n_shards = np.clip(
        len(histories.values) // (_EVENTS_AN_ITEM_A_SHARD * n_items), 2, _MOST_SHARDS
    )
    shards = slices(histories.n_rows, -(-histories.n_rows // int(n_shards)))

    def gram_times(weights: Float32) -> Float32:
        def of_shard(users: slice) -> Float32:
            own = Ragged(histories.offsets[users.start : users.stop + 1], histories.values)
            sums = np.zeros(len(targets), np.float32)
            predicted = np.zeros(n_items, np.float32)
            _add_gram_times(sums, own, user_weights[users], neighbours, weights, predicted)
            return sums

        return reduce(iadd, in_threads(of_shard, shards, "Regressing items"))

    def by_target(products: Float32) -> Float64:
        """Each regression is solved by itself, with its own lengths of steps."""
        return np.asarray(np.bincount(targets, products, n_items) + 1e-30)

    sizes = np.bincount(histories.values, user_weights[histories.row_indices], n_items)
    diagonal = (sizes + penalty).astype(np.float32)[neighbours.row_indices]
    weights = np.zeros(len(targets), np.float32)
    residual = gram_times(_NO_WEIGHTS)
    direction = residual / diagonal
    error = by_target(residual * direction)
    for _ in range(steps):
        product = gram_times(direction) + np.float32(penalty) * direction
        length = (error / by_target(direction * product)).astype(np.float32)[targets]
        weights += length * direction
        residual -= length * product
        scaled = residual / diagonal
        new_error = by_target(residual * scaled)
        direction = scaled + (new_error / error).astype(np.float32)[targets] * direction
        error = new_error
    return SparseMatrix(neighbours, weights)


@bare_kernel
def _add_gram_times(
    sums: Float32,
    histories: Ragged,
    user_weights: Float64,
    neighbours: Ragged,
    weights: Float32,
    predicted: Float32,
) -> None:
    """For each entry, the sum over its row's users of what `weights` predict for its column.

    With no weights, the sum of what is to be predicted: whether the user has that item.
    """
    offsets, targets = neighbours
    for user in range(len(user_weights)):
        items = histories.values[histories.offsets[user] : histories.offsets[user + 1]]
        user_weight = np.float32(user_weights[user])
        n_entries = 0
        for item in items:
            n_entries += offsets[item + 1] - offsets[item]
            if len(weights) == 0:
                predicted[item] = 1
                continue
            for entry in range(np.uint64(offsets[item]), np.uint64(offsets[item + 1])):
                predicted[np.uint32(targets[entry])] += weights[entry]
        for item in items:
            for entry in range(np.uint64(offsets[item]), np.uint64(offsets[item + 1])):
                sums[entry] += user_weight * predicted[np.uint32(targets[entry])]
        if 8 * n_entries > len(predicted):
            for item in range(len(predicted)):
                predicted[item] = 0
            continue
        for item in items:
            predicted[item] = 0
            for entry in range(offsets[item], offsets[item + 1]):
                predicted[targets[entry]] = 0
