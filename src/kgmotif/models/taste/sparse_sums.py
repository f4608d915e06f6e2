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


@kernel
def add_shared_products(
    products: Float64,
    matrix: SparseMatrix,
    lists: Ragged,
    past: Ragged,
    by_event: Float64,
    columns: Ragged,
    by_column: Float64,
    n_columns: int,
) -> None:
    """Add to a matrix by event a weighted product of the rows of each listed item and past item.

    A column that both have weighs its row of `by_column` times the past item's row of `by_event`.
    `columns` are those that each person's past items reach, as `summed_rows` gives them.
    """
    (starts, of_rows), entries = matrix
    # A list's entries in each column are a chain. It ends at a link that earlier lists have used.
    room = 1
    for item in lists.values:
        room += starts[item + 1] - starts[item]
    heads = np.zeros(n_columns, np.uint32)
    links = np.empty(room, np.uint32)
    positions = np.empty(room, np.uint32)
    scales = np.empty(room)
    places = np.empty(n_columns, np.uint32)
    n_links = 0
    for person in range(len(lists.offsets) - 1):
        n_earlier = n_links
        for position in range(lists.offsets[person + 1] - lists.offsets[person]):
            item = lists.values[lists.offsets[person] + position]
            for entry in range(starts[item], starts[item + 1]):
                n_links += 1
                links[n_links] = heads[of_rows[entry]]
                heads[of_rows[entry]] = n_links
                positions[n_links] = position
                scales[n_links] = entries[entry]
        for place in range(columns.offsets[person], columns.offsets[person + 1]):
            places[np.uint32(columns.values[place])] = place
        for event in range(np.uint64(past.offsets[person]), np.uint64(past.offsets[person + 1])):
            item = past.values[event]
            for entry in range(np.uint64(starts[item]), np.uint64(starts[item + 1])):
                column = np.uint32(of_rows[entry])
                link = heads[column]
                if link <= n_earlier:
                    continue
                weight = 0.0
                for kind in range(by_event.shape[1]):
                    weight += by_event[event, kind] * by_column[places[column], kind]
                weight *= entries[entry]
                while link > n_earlier:
                    products[positions[link], event] += weight * scales[link]
                    link = links[link]
