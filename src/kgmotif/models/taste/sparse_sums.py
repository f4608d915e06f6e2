"""Kernels for terms that add up the sparse rows of a history's items."""

import numpy as np

from kgmotif.arrays import Float64, Ragged, SparseMatrix
from kgmotif.compiled import kernel


@kernel
def summed_rows(
    matrix: SparseMatrix, histories: Ragged, weights: Float64, n_columns: int
) -> tuple[Ragged, Float64]:
    """The columns that each history's rows reach, and their sums under each column of `weights`.

    An item that is newer than the matrix has no row.
    """
    (starts, columns), entries = matrix
    n_sums = weights.shape[1]
    room = 0
    for history in range(len(histories.offsets) - 1):
        n_entries = 0
        for item in histories.values[histories.offsets[history] : histories.offsets[history + 1]]:
            if item < len(starts) - 1:
                n_entries += starts[item + 1] - starts[item]
        room += min(n_entries, n_columns)
    offsets = np.zeros(len(histories.offsets), np.int64)
    reached = np.empty(room + 1, np.int32)
    sums = np.zeros((room, n_sums))
    # One more than a column's place in `reached`. Those of earlier histories are lower.
    places = np.zeros(n_columns, np.int64)
    size = 0
    for history in range(len(offsets) - 1):
        for event in range(histories.offsets[history], histories.offsets[history + 1]):
            item = histories.values[event]
            if item >= len(starts) - 1:
                continue
            for entry in range(np.uint64(starts[item]), np.uint64(starts[item + 1])):
                column = np.uint32(columns[entry])
                is_new = places[column] <= offsets[history]
                reached[size] = column
                size += is_new
                places[column] = size if is_new else places[column]
                place = np.uint64(places[column] - 1)
                for kind in range(n_sums):
                    sums[place, kind] += weights[event, kind] * entries[entry]
        offsets[history + 1] = size
    return Ragged(offsets, reached[:size]), sums[:size]


@kernel
def products_with_rows(
    columns: Ragged, values: Float64, matrix: SparseMatrix, rows: Ragged, n_columns: int
) -> Float64:
    """Each user's sparse vectors, as `summed_rows` gives them, times each of their `rows`."""
    (starts, of_rows), entries = matrix
    products = np.zeros((len(rows.values), values.shape[1]))
    places = np.full(n_columns, -1, np.int64)
    for user in range(len(rows.offsets) - 1):
        for place in range(columns.offsets[user], columns.offsets[user + 1]):
            places[columns.values[place]] = place
        for position in range(rows.offsets[user], rows.offsets[user + 1]):
            row = rows.values[position]
            for entry in range(starts[row], starts[row + 1]):
                place = places[of_rows[entry]]
                if place >= columns.offsets[user]:
                    for kind in range(values.shape[1]):
                        products[position, kind] += entries[entry] * values[place, kind]
    return products
