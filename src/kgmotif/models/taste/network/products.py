"""Products of matrices, dense and sparse, whose rows are whole vectors of `simd`."""

import numpy as np

from kgmotif.arrays import Float32, Int32, Int64, Ragged, SparseMatrix
from kgmotif.compiled import bare_kernel
from kgmotif.models.taste.network import simd
from kgmotif.models.taste.network.simd import LANES, QUAD, WIDE, Lanes


def embed(table: Float32, features: SparseMatrix, items: Int32) -> Float32:
    """The product `features[items] @ table`, for a table of any width."""
    width = table.shape[1]
    if width % QUAD.size:
        # To pad the table would copy all of it, even for one posted item.
        rows, weights = features.take(items)
        return np.asarray(rows.to_scipy(weights, len(table)) @ table, np.float32)
    vectors = simd.empty(len(items), width)
    gather(vectors, features, items, table, 0, width, simd.lanes_of(table))
    return vectors


def aligned(matrix: Float32, n_rows: int | None = None) -> Float32:
    """A copy that zeros fill up to whole vectors, and to this many rows."""
    larger = simd.zeros(n_rows or len(matrix), simd.whole(matrix.shape[1]))
    larger[: len(matrix), : matrix.shape[1]] = matrix
    return larger


def transposed_rows(matrix: SparseMatrix, rows: Int32, n_columns: int) -> SparseMatrix:
    """The matrix `matrix[rows].T`."""
    offsets = matrix.rows.offsets
    size = (offsets[rows + 1] - offsets[rows]).sum()
    starts = np.zeros(n_columns + 2, np.int64)
    places = np.empty(size, np.int32)
    weights = np.empty(size, np.float32)
    _transpose(matrix, rows, starts, places, weights)
    return SparseMatrix(Ragged(starts[:-1], places), weights)


@bare_kernel
def gather(
    vectors: Float32,
    features: SparseMatrix,
    items: Int32,
    table: Float32,
    first: int,
    end: int,
    lanes: Lanes,
) -> None:
    """Set the columns of `vectors` from `first` to `end` to those of `features[items] @ table`."""
    (offsets, rows), weights = features
    for position in range(len(items)):
        item = items[position]
        for column in range(first, end, lanes.size):
            total = simd.zero(lanes)
            for entry in range(np.uint64(offsets[item]), np.uint64(offsets[item + 1])):
                total += weights[entry] * simd.load(table, rows[entry], column, lanes)
            simd.store(vectors, position, column, total)


@bare_kernel
def scatter(totals: Float32, rows: Int32, vectors: Float32, first: int, end: int) -> None:
    """Add each of the vectors to its row of `totals`, in the columns from `first` to `end`."""
    for position in range(len(rows)):
        for column in range(first, end, LANES):
            simd.add_to(totals, rows[position], column, simd.load(vectors, position, column, WIDE))


@bare_kernel
def add_product(result: Float32, left: Float32, right: Float32) -> None:
    """Add `left @ right` in place, which NumPy cannot, at the speed of BLAS.

    It takes four rows at a time. Where fewer are left, the last is worked out more than once.
    """
    last = len(result) - 1
    for column in range(0, result.shape[1], LANES):
        for a in range(0, len(result), 4):
            b = a + (a < last)
            c = b + (b < last)
            d = c + (c < last)
            sum_a = simd.load(result, a, column, WIDE)
            sum_b = simd.load(result, b, column, WIDE)
            sum_c = simd.load(result, c, column, WIDE)
            sum_d = simd.load(result, d, column, WIDE)
            for inner in range(len(right)):
                vector = simd.load(right, inner, column, WIDE)
                sum_a += left[np.uint64(a), inner] * vector
                sum_b += left[np.uint64(b), inner] * vector
                sum_c += left[np.uint64(c), inner] * vector
                sum_d += left[np.uint64(d), inner] * vector
            simd.store(result, a, column, sum_a)
            simd.store(result, b, column, sum_b)
            simd.store(result, c, column, sum_c)
            simd.store(result, d, column, sum_d)


@bare_kernel
def _transpose(
    matrix: SparseMatrix, rows: Int32, starts: Int64, places: Int32, weights: Float32
) -> None:
    """A counting sort. Each column's count starts two places on, and ends as the next's start."""
    (offsets, columns), entries = matrix
    for place in range(len(rows)):
        for entry in range(np.uint64(offsets[rows[place]]), np.uint64(offsets[rows[place] + 1])):
            starts[np.uint32(columns[entry] + 2)] += 1
    for column in range(2, len(starts)):
        starts[column] += starts[column - 1]
    for place in range(len(rows)):
        for entry in range(np.uint64(offsets[rows[place]]), np.uint64(offsets[rows[place] + 1])):
            counter = np.uint32(columns[entry] + 1)
            free = np.uint64(starts[counter])
            places[free] = place
            weights[free] = entries[entry]
            starts[counter] += 1
