"""What all users agree on: each item's offset, and the offsets of its facts.

One ridge regression on the items, solved by conjugate gradients, alternating with users' offsets.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Float64, Int32, Ragged
from kgmotif.compiled import float_kernel
from kgmotif.features.matrix import ItemFeatures


@dataclass(frozen=True)
class OffsetConfig:
    """The constants of fitting the shared offsets.

    Attributes:
        rounds: How often the users' offsets and the items' are solved in turn.
        solver_steps: The most steps of conjugate gradients in a round.
        user_ridge: The penalty on each user's offset.
        popularity_variance: The prior variance of the weight of an item's log popularity.
    """

    rounds: int = 3
    solver_steps: int = 30
    user_ridge: float = 5.0
    popularity_variance: float = 0.1


class Observations(NamedTuple):
    """Ratings as parallel columns. `values` are in standard deviations from their mean."""

    users: Int32
    items: Int32
    values: Float64


class Offsets(NamedTuple):
    """The offset of each item (which includes its popularity), of each fact and of each user."""

    items: Float64
    facts: Float64
    users: Float64

    def item_totals(self, by_item: Ragged) -> Float64:
        """Each item's offset plus those of its facts. A newer item has only the second."""
        n_new_items = by_item.n_rows - len(self.items)
        return np.pad(self.items, (0, n_new_items)) + row_sums(by_item, self.facts)


def fact_variances(facts: ItemFeatures, counts: Float64) -> Float64:
    """Each fact's prior variance. They add up to 1 for the item of an average rating.

    Relations count equally, so an item's one director weighs as much as its forty actors.
    `counts` has each item's number of ratings.
    """
    by_item = facts.by_item
    entry_relations = facts.relations[by_item.values]
    starts_relation = np.diff(entry_relations, prepend=-1) != 0
    starts_item = np.diff(by_item.row_indices, prepend=-1) != 0
    items_per_relation = np.bincount(entry_relations, starts_relation | starts_item)
    entries_per_relation = np.maximum(np.bincount(entry_relations), 1)
    variances = (items_per_relation / entries_per_relation)[facts.relations]
    return variances / (np.average(row_sums(by_item, variances), weights=counts) or 1)


def popularity_offsets(
    config: OffsetConfig, offsets: Offsets, counts: Int32, item_ridge: float
) -> Float64:
    """The part of each item's own offset that is due to `counts`, its number of ratings.

    The weight of popularity is not stored, but it is the ridge regression of those offsets on it.
    """
    popularity = np.log1p(counts) - np.average(np.log1p(counts), weights=counts)
    ridge = 1 / (config.popularity_variance * item_ridge)
    weight = (popularity * offsets.items).sum() / ((popularity**2).sum() + ridge)
    return np.asarray(weight * popularity)


def fit_offsets(
    config: OffsetConfig,
    observed: Observations,
    *,
    n_users: int,
    facts: ItemFeatures,
    variances: Float64,
    item_ridge: float,
    fact_ridge: float,
) -> Offsets:
    """The offsets that fit the ratings. It is solved in the dual, with an unknown for each item."""
    users = observed.users
    items = observed.items
    n_items = facts.by_item.n_rows
    counts = np.bincount(items, minlength=n_items)
    popularity = np.log1p(counts) - np.log1p(counts)[items].mean()
    scales = np.sqrt(counts)

    def offsets_for(duals: Float64) -> tuple[Float64, Float64]:
        scaled = scales * duals
        by_popularity = config.popularity_variance * popularity * (popularity * scaled).sum()
        item_offsets = scaled / item_ridge + by_popularity
        fact_offsets = variances / fact_ridge * row_sums(facts.by_feature, scaled)
        return item_offsets, fact_offsets

    def totals_for(duals: Float64) -> Float64:
        item_offsets, fact_offsets = offsets_for(duals)
        return item_offsets + row_sums(facts.by_item, fact_offsets)

    def system_product(duals: Float64) -> Float64:
        return duals + scales * totals_for(duals)

    diagonal = 1 + counts * (1 / item_ridge + row_sums(facts.by_item, variances) / fact_ridge)
    duals = np.zeros(n_items)
    item_totals = np.zeros(n_items)
    for _ in range(config.rounds):
        user_sums = np.bincount(users, observed.values - item_totals[items], n_users)
        user_offsets = user_sums / (np.bincount(users, minlength=n_users) + config.user_ridge)
        item_sums = np.bincount(items, observed.values - user_offsets[users], n_items)
        targets = item_sums / np.maximum(scales, 1)
        duals = _solve(system_product, targets, duals, diagonal, config.solver_steps)
        item_totals = totals_for(duals)
    item_offsets, fact_offsets = offsets_for(duals)
    return Offsets(item_offsets, fact_offsets, user_offsets)


def _solve(
    product: Callable[[Float64], Float64],
    targets: Float64,
    start: Float64,
    diagonal: Float64,
    most_steps: int,
) -> Float64:
    """The `x` with `product(x) == targets`, by conjugate gradients with a Jacobi preconditioner."""
    # Imported here, as only fitting needs it and it is slow to load.
    from scipy.sparse import diags_array
    from scipy.sparse.linalg import LinearOperator, cg

    operator = LinearOperator((len(targets), len(targets)), product, dtype=np.float64)
    preconditioner = diags_array(1 / diagonal)
    solution, _ = cg(operator, targets, start, rtol=1e-3, maxiter=most_steps, M=preconditioner)
    return np.asarray(solution)


@float_kernel
def row_sums(rows: Ragged, weights: Float64) -> Float64:
    """For each row, the sum of the weights that its values index."""
    sums = np.zeros(len(rows.offsets) - 1)
    for row in range(len(sums)):
        total = 0.0
        for value in rows.values[rows.offsets[row] : rows.offsets[row + 1]]:
            total += weights[value]
        sums[row] = total
    return sums
