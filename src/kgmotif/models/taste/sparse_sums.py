"""Kernels for terms that add up the sparse rows of a history's items."""

import numpy as np

from kgmotif.arrays import Float64, Int32, Ragged, SparseMatrix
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


@kernel
def shared_products(
    matrix: SparseMatrix,
    items: Int32,
    past: Int32,
    by_event: Float64,
    columns: Int32,
    by_column: Float64,
    n_columns: int,
) -> Float64:
    """For each item and past item, a weighted product of their rows.

    A column that both have weighs its row of `by_column` times the past item's row of `by_event`.
    `columns` are those that the past items reach, as `summed_rows` gives them.
    """
    (starts, of_rows), entries = matrix
    # The items' entries in each column are a linked list, which 0 ends.
    room = 1
    for item in items:
        room += starts[item + 1] - starts[item]
    heads = np.zeros(n_columns, np.int32)
    links = np.empty(room, np.int32)
    positions = np.empty(room, np.int32)
    scales = np.empty(room)
    link = 0
    for position in range(len(items)):
        for entry in range(starts[items[position]], starts[items[position] + 1]):
            link += 1
            links[link] = heads[of_rows[entry]]
            heads[of_rows[entry]] = link
            positions[link] = position
            scales[link] = entries[entry]
    places = np.empty(n_columns, np.int32)
    for place in range(len(columns)):
        places[columns[place]] = place
    products = np.zeros((len(items), len(past)))
    for event in range(len(past)):
        for entry in range(starts[past[event]], starts[past[event] + 1]):
            link = heads[of_rows[entry]]
            if link == 0:
                continue
            weight = 0.0
            for kind in range(by_event.shape[1]):
                weight += by_event[event, kind] * by_column[places[of_rows[entry]], kind]
            while link:
                products[positions[link], event] += weight * entries[entry] * scales[link]
                link = links[link]
    return products
