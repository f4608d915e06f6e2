"""EASE (Steck, "Embarrassingly Shallow Autoencoders for Sparse Data", 2019).

Ridge regression of each item on all the others, in closed form. Time is cubic in the number of
items with events, and memory is quadratic.
"""

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property

import numpy as np

from kgmotif.arrays import Float32, Float64, Int32, Rows
from kgmotif.compiled import float_kernel, slices
from kgmotif.errors import InputError, LimitError
from kgmotif.memory import available_memory
from kgmotif.models.base import Model
from kgmotif.models.histories import Histories, History
from kgmotif.models.reasons import Terms
from kgmotif.models.storage import State

_BYTES_A_PAIR = 8 + 4
_ROWS_AT_ONCE = 256


class Ease(Model):
    """An item's score is the sum of its weights from the user's items, however they were rated.

    Args:
        regularisation: The ridge penalty.
        max_items: More items with events are refused; 30,000 need about 11 GB to fit.
    """

    name = "ease"

    def __init__(self, *, regularisation: float = 500.0, max_items: int = 30_000) -> None:
        self.regularisation = regularisation
        self.max_items = max_items

    def check_settings(self) -> None:
        if not self.regularisation > 0:
            raise InputError(f"regularisation must be above 0, not {self.regularisation}.")

    def _fit(self) -> State:
        offsets, values = self.histories.items
        items, columns = np.unique(values, return_inverse=True)
        if len(items) > self.max_items:
            raise LimitError(
                f"ease needs memory for every pair of items, and {len(items):,} items are over its "
                f"limit of {self.max_items:,}. Use taste or item-knn, or raise max_items."
            )
        gram, weights = _allocate(len(items))
        _count_pairs(Rows(offsets, columns), gram)
        gram[np.diag_indices_from(gram)] += self.regularisation
        _solve(gram, weights)
        return {"items": items, "weights": weights}

    @cached_property
    def _rows(self) -> Int32:
        """Each item's row and column of the weights, or -1."""
        rows = np.full(len(self.data.items), -1, np.int32)
        rows[self.parameters["items"]] = np.arange(len(self.parameters["items"]))
        return rows

    def scores(self, histories: Histories) -> Float64:
        items, weights = self.parameters["items"], self.parameters["weights"]
        scores = np.zeros((histories.n_users, len(self.data.items)))
        for user, row in enumerate(scores):
            row[items] = _sum_of_rows(weights, self._rows[histories.items.row(user)])
        return scores

    def terms(self, history: History, items: Int32) -> Iterable[list[Terms]]:
        rows = self._rows[history.items]
        for item in items.tolist():
            weights = self.parameters["weights"][rows, self._rows[item]].astype(np.float64)
            by_past_item = np.where((rows >= 0) & (self._rows[item] >= 0), weights, 0.0)
            yield [self._audience.history_terms(history, item, by_past_item)]


def _allocate(n_items: int) -> tuple[Float64, Float32]:
    """The Gram matrix and the weights: all the memory of a fit, claimed before its work."""
    needed = _BYTES_A_PAIR * n_items**2
    # A system may promise memory that it lacks, and kill the process that then uses it.
    if needed <= available_memory():
        with suppress(MemoryError):
            return np.empty((n_items, n_items)), np.empty((n_items, n_items), np.float32)
    raise LimitError(
        f"ease needs {needed / 1e9:,.1f} GB for the pairs of {n_items:,} items, and that much "
        "memory is not free. Use taste or item-knn, which need far less."
    )


def _count_pairs(histories: Rows, gram: Float64) -> None:
    """Fill the Gram matrix with the number of users that each two items share."""
    # SciPy is slow to load, and only fitting needs it.
    from scipy.sparse import csr_array

    ones = np.ones(len(histories.values), np.float32)
    by_user = csr_array((ones, histories.values, histories.offsets))
    by_item = by_user.T.tocsr()
    for rows in slices(len(gram), _ROWS_AT_ONCE):
        gram[rows] = (by_item[rows] @ by_user).toarray()


def _solve(gram: Float64, weights: Float32) -> None:
    """Fill the weights from the inverse of the Gram matrix, which takes that matrix's place."""
    from scipy.linalg.lapack import dpotrf, dpotri

    # LAPACK works in place on columns, and a symmetric matrix is its own transpose.
    factor, failed_at = dpotrf(gram.T, overwrite_a=True, clean=True)
    if failed_at:
        raise InputError("ease cannot be solved with so little regularisation. Raise it.")
    triangle, _ = dpotri(factor, overwrite_c=True)
    for rows in slices(len(weights), _ROWS_AT_ONCE):
        weights[rows] = (triangle[rows] + triangle[:, rows].T) / -triangle.diagonal()
    np.fill_diagonal(weights, 0)


@float_kernel
def _sum_of_rows(matrix: Float32, rows: Int32) -> Float64:
    total = np.zeros(matrix.shape[1])
    for row in rows:
        if row >= 0:
            for column in range(len(total)):
                total[column] += matrix[row, column]
    return total
