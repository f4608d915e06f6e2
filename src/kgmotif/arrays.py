"""Array types, and the ragged integer rows that every layer passes around."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Int8 = NDArray[np.int8]
Int32 = NDArray[np.int32]
Int64 = NDArray[np.int64]
UInt64 = NDArray[np.uint64]
Float32 = NDArray[np.float32]
Float64 = NDArray[np.float64]
Bool = NDArray[np.bool_]
Indices = Int32 | Int64


def offsets_of(lengths: Indices) -> Int64:
    """Where each of consecutive rows of these lengths starts, and then where the last ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    lengths.cumsum(out=offsets[1:])
    return offsets


def spans(starts: Int64, lengths: Int64) -> Int64:
    """The concatenation of `range(start, start + length)` for each pair."""
    offsets = offsets_of(lengths)
    return np.asarray((starts - offsets[:-1]).repeat(lengths) + np.arange(offsets[-1]))


def distinct_rows(*columns: Int32) -> list[Int32]:
    """The distinct rows, sorted. Rows that fit in one number sort several times faster."""
    widths = [int(column.max(initial=0)).bit_length() for column in columns]
    if sum(widths) > 63:
        return list(np.unique(np.stack(columns), axis=1))
    keys = np.zeros(len(columns[0]), np.int64)
    for column, width in zip(columns, widths, strict=True):
        keys <<= width
        keys |= column
    keys.sort()
    repeats = np.flatnonzero(keys[1:] == keys[:-1])
    if len(repeats):
        keys = np.delete(keys, repeats)
    unpacked = []
    for width in reversed(widths):
        low_bits = (1 << width) - 1
        unpacked.append(keys.astype(np.int32) & low_bits)
        keys >>= width
    return unpacked[::-1]


class Ragged(NamedTuple):
    """Lists of integers, stored flat. Numba functions take it as it is.

    Row `i` is `values[offsets[i] : offsets[i + 1]]`, as in a compressed sparse row matrix.
    """

    offsets: Int64
    values: Int32

    @staticmethod
    def group(rows: Indices, values: Indices, n_rows: int) -> "Ragged":
        """Put each value in its row, keeping their order."""
        # Sorting row and position as one number is several times quicker than a stable argsort.
        keys = (rows.astype(np.int64) << 32) | np.arange(len(rows))
        order = np.sort(keys) & 0xFFFFFFFF
        lengths = np.bincount(rows, minlength=n_rows)
        return Ragged(offsets_of(lengths), values[order].astype(np.int32))

    @staticmethod
    def distinct(rows: Int32, values: Int32, n_rows: int) -> "Ragged":
        """Each row's distinct values, ascending."""
        rows, values = distinct_rows(rows, values)
        return Ragged(offsets_of(np.bincount(rows, minlength=n_rows)), values)

    @staticmethod
    def of(rows: Sequence[Indices]) -> "Ragged":
        """From one array for each row."""
        lengths = np.array([len(row) for row in rows], np.int64)
        return Ragged(offsets_of(lengths), np.concatenate([lengths[:0], *rows], dtype=np.int32))

    @staticmethod
    def stack(parts: "list[Ragged]") -> "Ragged":
        """The rows of all the parts, in order."""
        parts = parts or [Ragged.of([])]
        lengths = np.concatenate([part.lengths for part in parts])
        return Ragged(offsets_of(lengths), np.concatenate([part.values for part in parts]))

    @property
    def n_rows(self) -> int:
        """The number of rows."""
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Int64:
        """The number of values in each row."""
        return self.offsets[1:] - self.offsets[:-1]

    @property
    def row_indices(self) -> Int32:
        """The row of each value."""
        return np.arange(self.n_rows, dtype=np.int32).repeat(self.lengths)

    @property
    def pair_keys(self) -> Int64:
        """For each value, one number with its row in the high half and itself in the low."""
        return self.row_indices.astype(np.int64) << 32 | self.values

    def row(self, index: int) -> Int32:
        """The values of one row, as a view."""
        return self.values[self.offsets[index] : self.offsets[index + 1]]

    def take(self, rows: Indices) -> "Ragged":
        """The given rows, in the given order."""
        starts = self.offsets[rows]
        lengths = self.offsets[rows + 1] - starts
        return Ragged(offsets_of(lengths), self.values[spans(starts, lengths)])

    def between(self, start: int, stop: int) -> "Ragged":
        """The rows from `start` up to `stop`, whose values are a view."""
        offsets = self.offsets[start : stop + 1]
        return Ragged(offsets - offsets[0], self.values[offsets[0] : offsets[-1]])

    def keep(self, mask: Bool) -> "Ragged":
        """The same rows with only the values where `mask` holds."""
        return Ragged(offsets_of(mask.astype(np.int32))[self.offsets], self.values[mask])

    def beside(self, other: "Ragged") -> "Ragged":
        """Each row, followed by the same row of `other`."""
        places = np.repeat(self.offsets[1:], other.lengths)
        return Ragged(self.offsets + other.offsets, np.insert(self.values, places, other.values))

    def transpose(self, n_values: int) -> "Ragged":
        """For each value, the rows that hold it, ascending."""
        return Ragged.group(self.values, self.row_indices, n_values)

    def to_scipy(self, weights: Float32 | Float64, n_columns: int) -> "csr_array":
        """A sparse matrix with these weights, one for each value."""
        # SciPy is slow to load, and most commands do not need it.
        from scipy.sparse import csr_array

        return csr_array((weights, self.values, self.offsets), (self.n_rows, n_columns), copy=True)


class SparseMatrix(NamedTuple):
    """A matrix by rows: each row's columns, and a weight for each. Numba takes it as it is."""

    rows: Ragged
    weights: Float32

    @staticmethod
    def group(rows: Indices, columns: Indices, weights: Float32, n_rows: int) -> "SparseMatrix":
        """Put each entry in its row, keeping their order."""
        offsets, entries = Ragged.group(rows, np.arange(len(rows)), n_rows)
        return SparseMatrix(Ragged(offsets, columns[entries].astype(np.int32)), weights[entries])

    @staticmethod
    def identity(size: int) -> "SparseMatrix":
        """The matrix with ones on its diagonal."""
        rows = Ragged(np.arange(size + 1), np.arange(size, dtype=np.int32))
        return SparseMatrix(rows, np.ones(size, np.float32))

    def between(self, start: int, stop: int) -> "SparseMatrix":
        """The rows from `start` up to `stop`, whose entries are a view."""
        offsets = self.rows.offsets
        return SparseMatrix(
            self.rows.between(start, stop), self.weights[offsets[start] : offsets[stop]]
        )

    def take(self, rows: Indices) -> "SparseMatrix":
        """The given rows, in the given order."""
        starts = self.rows.offsets[rows]
        lengths = self.rows.offsets[rows + 1] - starts
        entries = spans(starts, lengths)
        columns = Ragged(offsets_of(lengths), self.rows.values.take(entries))
        return SparseMatrix(columns, self.weights.take(entries))

    def transposed(self) -> "SparseMatrix":
        """A row for each column, up to the last that has an entry."""
        n_columns = self.rows.values.max(initial=0) + 1
        return SparseMatrix.group(self.rows.values, self.rows.row_indices, self.weights, n_columns)

    def to_state(self) -> dict[str, Any]:
        """The arrays that a model file stores."""
        return {**self.rows._asdict(), "weights": self.weights}

    @staticmethod
    def from_state(state: dict[str, Any]) -> "SparseMatrix":
        """The reverse of `to_state`."""
        return SparseMatrix(Ragged(state["offsets"], state["values"]), state["weights"])
