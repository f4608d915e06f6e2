"""EASE (Steck, "Embarrassingly Shallow Autoencoders for Sparse Data", 2019).

Ridge regression of each item on all the others, in closed form. Time is cubic in the number of
items with events, and memory is quadratic.
"""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from kgmotif.arrays import Float32, Float64, Int32
from kgmotif.compiled import float_kernel
from kgmotif.errors import InputError, LimitError
from kgmotif.models.base import Model
from kgmotif.models.histories import Histories, History
from kgmotif.models.reasons import Terms
from kgmotif.models.storage import State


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
        # Imported here, as only fitting needs them and they are slow to load.
        from scipy.linalg import inv
        from scipy.sparse import csr_array

        offsets, values = self.histories.items
        items, columns = np.unique(values, return_inverse=True)
        if len(items) > self.max_items:
            raise LimitError(
                f"ease needs memory for every pair of items, and {len(items):,} items are over its "
                f"limit of {self.max_items:,}. Use taste or item-knn, or raise max_items."
            )
        events = csr_array((np.ones(len(values), np.float32), columns, offsets))
        gram = (events.T @ events).astype(np.float64).toarray()
        gram[np.diag_indices_from(gram)] += self.regularisation
        precision = inv(gram, overwrite_a=True, check_finite=False, assume_a="pos")
        precision /= -np.diag(precision)
        np.fill_diagonal(precision, 0)
        return {"items": items, "weights": np.ascontiguousarray(precision, np.float32)}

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


@float_kernel
def _sum_of_rows(matrix: Float32, rows: Int32) -> Float64:
    total = np.zeros(matrix.shape[1])
    for row in rows:
        if row >= 0:
            for column in range(len(total)):
                total[column] += matrix[row, column]
    return total
