"""EASE (Steck, "Embarrassingly Shallow Autoencoders for Sparse Data", 2019).

Ridge regression of each item on all the others, in closed form. Time is cubic in the number of
items with events, and memory is quadratic.
"""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kgmotif.arrays import Float32, Float64, Int32, Ragged
from kgmotif.compiled import float_kernel, slices
from kgmotif.errors import InputError, LimitError
from kgmotif.memory import available_memory
from kgmotif.models.contributions import Contributions, EventContributions
from kgmotif.models.scorer import Scorer
from kgmotif.models.storage import State
from kgmotif.models.user_batch import UserBatch

_BYTES_A_PAIR = 8 + 4
_ROWS_AT_ONCE = 256


@dataclass(kw_only=True, eq=False, repr=False)
class EaseSettings:
    """The keywords of `Ease`, which documents them."""

    regularisation: float = 500.0
    max_items: int = 30_000


class EaseScorer(Scorer[EaseSettings]):
    """An item's score is the sum of its weights from the user's items."""

    name = "ease"
    has_log_scores = False
    uses_graph = False
    settings_class = EaseSettings

    @classmethod
    def check_settings(cls, settings: EaseSettings) -> None:
        if not settings.regularisation > 0:
            raise InputError(f"regularisation must be above 0, not {settings.regularisation}.")

    def learn(self) -> State:
        max_items = self.settings.max_items
        offsets, values = self.events.chosen().histories
        items, columns = np.unique(values, return_inverse=True)
        if len(items) > max_items:
            raise LimitError(
                f"ease needs memory for every pair of items, and {len(items):,} items are over its "
                f"limit of {max_items:,}. Use taste or item-knn, or raise max_items."
            )
        gram, weights = _allocate(len(items))
        _count_pairs(Ragged(offsets, columns.astype(np.int32)), gram)
        gram[np.diag_indices_from(gram)] += self.settings.regularisation
        _solve(gram, weights)
        return {"items": items, "weights": weights}

    @cached_property
    def _rows(self) -> Int32:
        """Each item's row and column of the weights, or -1."""
        rows = np.full(len(self.data.items), -1, np.int32)
        rows[self.parameters["items"]] = np.arange(len(self.parameters["items"]))
        return rows

    def scores(self, users: UserBatch) -> Float64:
        scores = np.zeros((users.size, len(self.catalogue)))
        chosen = users.events.chosen().histories
        for user, row in enumerate(scores):
            past_rows = self._rows[chosen.row(user)]
            row[self.parameters["items"]] = _sum_of_rows(self.parameters["weights"], past_rows)
        return scores

    def contributions(self, user: UserBatch, items: Int32) -> list[Contributions]:
        past_rows = np.where(user.events.is_chosen, self._rows[user.events.histories.values], -1)
        columns = self._rows[items, None]
        weights = self.parameters["weights"][past_rows, columns].astype(np.float64)
        return [EventContributions(np.where((past_rows >= 0) & (columns >= 0), weights, 0.0))]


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


def _count_pairs(histories: Ragged, gram: Float64) -> None:
    """Fill the Gram matrix with the number of users that each two items share."""
    by_user = histories.to_scipy(np.ones(len(histories.values), np.float32), len(gram))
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
