"""What all users agree on: each item's offset, and the offsets of its facts.

One ridge regression on the items, solved by conjugate gradients, alternating with users' offsets.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Float64, Int32, Ragged
from kgmotif.compiled import float_kernel
from kgmotif.features.matrix import ItemFeatures

_ROUNDS, _STEPS = 3, 30
_USER_RIDGE, _POPULARITY_VARIANCE = 5.0, 0.1


class Observed(NamedTuple):
    """Ratings in standard deviations from their mean."""

    users: Int32
    items: Int32
    values: Float64


class Offsets(NamedTuple):
    """An item's offset is its `own`, which includes its popularity, plus those of its `facts`."""

    own: Float64
    facts: Float64
    users: Float64

    def of_items(self, by_item: Ragged) -> Float64:
        """An item that is newer than the offsets has only those of its facts."""
        return np.pad(self.own, (0, by_item.n_rows - len(self.own))) + row_sums(by_item, self.facts)


def fact_variances(facts: ItemFeatures, counts: Float64) -> Float64:
    """How much each fact is expected to matter; 1 in all for the item of an average rating.

    Relations count equally, so an item's one director weighs as much as its forty actors.
    """
    by_item, relations = facts.by_item, facts.relations
    of_entry = relations[by_item.values]
    is_first = (np.diff(of_entry, prepend=-1) != 0) | (
        np.diff(by_item.row_indices, prepend=-1) != 0
    )
    variances = (np.bincount(of_entry, is_first) / np.maximum(np.bincount(of_entry), 1))[relations]
    return variances / (np.average(row_sums(by_item, variances), weights=counts) or 1)


def fit_offsets(
    observed: Observed,
    n_users: int,
    facts: ItemFeatures,
    variances: Float64,
    item_ridge: float,
    fact_ridge: float,
) -> Offsets:
    users, items, values = observed
    n_items = facts.by_item.n_rows
    counts = np.bincount(items, minlength=n_items)
    popularity = np.log1p(counts) - np.log1p(counts)[items].mean()
    scales = np.sqrt(counts)

    def offsets_for(duals: Float64) -> tuple[Float64, Float64]:
        pulls = scales * duals
        own = pulls / item_ridge + _POPULARITY_VARIANCE * popularity * (popularity * pulls).sum()
        return own, variances / fact_ridge * row_sums(facts.by_feature, pulls)

    def totals(duals: Float64) -> Float64:
        own, of_facts = offsets_for(duals)
        return own + row_sums(facts.by_item, of_facts)

    diagonal = 1 + counts * (1 / item_ridge + row_sums(facts.by_item, variances) / fact_ridge)
    duals = of_items = np.zeros(n_items)
    for _ in range(_ROUNDS):
        sums = np.bincount(users, values - of_items[items], n_users)
        of_users = sums / (np.bincount(users, minlength=n_users) + _USER_RIDGE)
        targets = np.bincount(items, values - of_users[users], n_items) / np.maximum(scales, 1)
        duals = _solve(lambda v: v + scales * totals(v), targets, duals, diagonal)
        of_items = totals(duals)
    return Offsets(*offsets_for(duals), of_users)


def _solve(
    product: Callable[[Float64], Float64], targets: Float64, start: Float64, diagonal: Float64
) -> Float64:
    # Imported here, as only fitting needs it and it is slow to load.
    from scipy.sparse import diags_array
    from scipy.sparse.linalg import LinearOperator, cg

    operator = LinearOperator((len(targets),) * 2, product, dtype=np.float64)
    solution, _ = cg(
        operator, targets, start, rtol=1e-3, maxiter=_STEPS, M=diags_array(1 / diagonal)
    )
    return np.asarray(solution)


@float_kernel
def row_sums(rows: Ragged, of_values: Float64) -> Float64:
    sums = np.zeros(len(rows.offsets) - 1)
    for row in range(len(sums)):
        total = 0.0
        for value in rows.values[rows.offsets[row] : rows.offsets[row + 1]]:
            total += of_values[value]
        sums[row] = total
    return sums
