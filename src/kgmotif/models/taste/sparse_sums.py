"""Kernels for terms that add up the sparse rows of a history's items."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Float32, Float64, Int32, Int64, Ragged, SparseMatrix, offsets_of, spans
from kgmotif.compiled import bare_kernel, kernel
from kgmotif.models.listed_items import ListedItems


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
def sums_at(
    matrix: SparseMatrix, histories: Ragged, weights: Float64, wanted: Ragged, n_columns: int
) -> Float64:
    """The sums of `summed_rows`, for only a row of wanted columns for each history."""
    (starts, columns), entries = matrix
    n_sums = weights.shape[1]
    sums = np.zeros((len(wanted.values), n_sums))
    # One more than a column's place in `wanted`, or the last of them. Earlier histories' are lower.
    places = np.zeros(n_columns, np.int32)
    for history in range(len(histories.offsets) - 1):
        first = wanted.offsets[history]
        for place in range(first, wanted.offsets[history + 1]):
            places[wanted.values[place]] = place + 1
        for event in range(histories.offsets[history], histories.offsets[history + 1]):
            item = histories.values[event]
            if item >= len(starts) - 1:
                continue
            for entry in range(np.uint64(starts[item]), np.uint64(starts[item + 1])):
                place = places[np.uint32(columns[entry])]
                if place > first:
                    for kind in range(n_sums):
                        sums[place - 1, kind] += weights[event, kind] * entries[entry]
        for place in range(first, wanted.offsets[history + 1]):
            for kind in range(n_sums):
                sums[place, kind] = sums[places[wanted.values[place]] - 1, kind]
    return sums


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


class _Chains(NamedTuple):
    """For each column that a person's list and history both reach, the list's entries in it.

    Attributes:
        offsets: Where each person's chains start.
        places: Each chain's place among the columns that the histories reach.
        heads: Each chain's first entry.
        links: For each entry of the lists, the next in its chain, or -1.
    """

    offsets: Int64
    places: Int32
    heads: Int32
    links: Int32


def shared_products(
    matrix: SparseMatrix,
    listed: ListedItems,
    by_event: Float64,
    columns: Ragged,
    by_column: Callable[[Int32], Float64],
) -> Float64:
    """A matrix by event: a weighted product of the rows of each listed item and past item.

    A column that both have weighs its row of `by_column` times the past item's row of `by_event`.

    Args:
        columns: Those that each person's past items reach, as `summed_rows` gives them.
        by_column: Gives the rows for some places among `columns`. Few of them are needed.
    """
    starts = matrix.rows.offsets[listed.items]
    lengths = matrix.rows.offsets[listed.items + 1] - starts
    entries = spans(starts, lengths)
    of_lists = Ragged(offsets_of(lengths)[listed.lists.offsets], matrix.rows.values[entries])
    chains = _Chains(
        np.zeros(len(columns.offsets), np.int64),
        np.empty(len(entries) + 1, np.int32),
        np.empty(len(entries) + 1, np.int32),
        np.empty(len(entries), np.int32),
    )
    # The last place stands for all the columns above those that are listed.
    n_columns = int(of_lists.values.max(initial=0)) + 2
    _link(chains, of_lists, columns, np.zeros(n_columns, np.int32))
    shared = chains.places[: chains.offsets[-1]]
    products = np.zeros(listed.shape)
    _add_products(
        products,
        matrix,
        listed.histories,
        by_event,
        Ragged(chains.offsets, columns.values[shared]),
        by_column(shared),
        chains,
        np.repeat(listed.places, lengths),
        matrix.weights[entries],
        np.zeros(n_columns, np.int32),
    )
    return products


@bare_kernel
def _link(chains: _Chains, of_lists: Ragged, columns: Ragged, latest: Int32) -> None:
    """Fill in the chains. `latest` is room for one more than the latest entry in each column."""
    for person in range(len(columns.offsets) - 1):
        first = of_lists.offsets[person]
        for entry in range(first, of_lists.offsets[person + 1]):
            earlier = latest[of_lists.values[entry]]
            chains.links[entry] = earlier - 1 if earlier > first else -1
            latest[of_lists.values[entry]] = entry + 1
        size = chains.offsets[person]
        for place in range(columns.offsets[person], columns.offsets[person + 1]):
            head = latest[np.uint64(min(columns.values[place], len(latest) - 1))]
            chains.places[size] = place
            chains.heads[size] = head - 1
            size += head > first
        chains.offsets[person + 1] = size


@bare_kernel
def _add_products(
    products: Float64,
    matrix: SparseMatrix,
    past: Ragged,
    by_event: Float64,
    shared: Ragged,
    by_column: Float64,
    chains: _Chains,
    rows: Int64,
    scales: Float32,
    latest: Int32,
) -> None:
    """`rows` and `scales` are of the lists' entries. `latest` is room for each column's chain."""
    (starts, of_rows), entries = matrix
    for person in range(len(past.offsets) - 1):
        first = shared.offsets[person]
        for chain in range(first, shared.offsets[person + 1]):
            latest[shared.values[chain]] = chain + 1
        for event in range(np.uint64(past.offsets[person]), np.uint64(past.offsets[person + 1])):
            item = past.values[event]
            for entry in range(np.uint64(starts[item]), np.uint64(starts[item + 1])):
                chain = latest[np.uint64(min(of_rows[entry], len(latest) - 1))] - 1
                if chain < first:
                    continue
                weight = 0.0
                for kind in range(by_event.shape[1]):
                    weight += by_event[event, kind] * by_column[np.uint32(chain), kind]
                weight *= entries[entry]
                link = chains.heads[np.uint32(chain)]
                while link >= 0:
                    products[np.uint64(rows[link]), event] += weight * scales[link]
                    link = chains.links[link]
