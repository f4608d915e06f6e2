"""One user's own offsets: for their usual level, for each fact, and along each factor.

It is a ridge regression of their ratings, less what all users agree on. It is solved in the dual by
conjugate gradients, so it costs a few dozen passes over the facts of their items, and it yields a
weight for each rated item. Every offset is a sum of those weights.
"""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Float64, Int32, Ragged
from kgmotif.compiled import float_kernel
from kgmotif.mining.itemsets.database import frequent_facts, project
from kgmotif.models.rating.taste.factors import Factors

_MOST_STEPS, _TOLERANCE = 100, 1e-5


class Shared(NamedTuple):
    """All that a user's regression takes from the audience. Variances are relative to the noise."""

    by_item: Ragged
    item_offsets: Float64
    factors: Factors
    user_variance: float
    fact_variances: Float64
    factor_ridge: float


class Personal(NamedTuple):
    """
    Attributes:
        weights: For each rated item, its surprise: the part of its rating that nothing explains.
        factor_variances: Times a rated item's weight and factors, what it adds to `factors`.
    """

    weights: Float64
    offset: float
    facts: Float64
    factors: Float64
    factor_variances: Float64


@float_kernel
def fit_personal(shared: Shared, items: Int32, values: Float64, min_count: int) -> Personal:
    by_item, means = shared.by_item, shared.factors.means
    scratch = np.zeros(len(shared.fact_variances), np.int32)
    facts, counts = frequent_facts(by_item, items, min_count, scratch)
    offsets, entries = project(by_item, items, facts, counts, scratch).by_unit

    # A fact of only one rated item ties it to no other, so it only adds to the diagonal.
    diagonal, residuals = np.ones(len(items)), np.empty(len(items))
    factor_variances = np.full(means.shape[1], shared.factor_ridge)
    for row in range(len(items)):
        item = items[row]
        residuals[row] = values[row] - shared.item_offsets[item]
        for fact in by_item.values[by_item.offsets[item] : by_item.offsets[item + 1]]:
            diagonal[row] += shared.fact_variances[fact]
        for inner in entries[offsets[row] : offsets[row + 1]]:
            diagonal[row] -= shared.fact_variances[facts[inner]]
        for d in range(len(factor_variances)):
            factor_variances[d] += shared.factors.variances[item, d]
    for d in range(len(factor_variances)):
        factor_variances[d] = 1 / factor_variances[d]

    weights, direction, product = np.zeros(len(items)), residuals.copy(), np.empty(len(items))
    size = first_size = _dot(residuals, residuals)
    for _ in range(_MOST_STEPS):
        if size <= _TOLERANCE * first_size:
            break
        of_facts, total = np.zeros(len(facts)), 0.0
        for row in range(len(items)):
            total += direction[row]
            for inner in entries[offsets[row] : offsets[row + 1]]:
                of_facts[inner] += direction[row]
        for inner in range(len(facts)):
            of_facts[inner] *= shared.fact_variances[facts[inner]]
        factors = _pooled(means, items, direction, factor_variances)
        for row in range(len(items)):
            value = diagonal[row] * direction[row] + shared.user_variance * total
            for inner in entries[offsets[row] : offsets[row + 1]]:
                value += of_facts[inner]
            product[row] = value + _dot(factors, means[items[row]])
        length, last_size = size / _dot(direction, product), size
        for row in range(len(items)):
            weights[row] += length * direction[row]
            residuals[row] -= length * product[row]
        size = _dot(residuals, residuals)
        for row in range(len(items)):
            direction[row] = residuals[row] + size / last_size * direction[row]

    of_facts, offset = np.zeros(len(shared.fact_variances)), 0.0
    for row in range(len(items)):
        offset += shared.user_variance * weights[row]
        for fact in by_item.values[by_item.offsets[items[row]] : by_item.offsets[items[row] + 1]]:
            of_facts[fact] += shared.fact_variances[fact] * weights[row]
    factors = _pooled(means, items, weights, factor_variances)
    return Personal(weights, offset, of_facts, factors, factor_variances)


@float_kernel
def predict(shared: Shared, personal: Personal, items: Int32) -> Float64:
    offsets, facts = shared.by_item
    values = np.empty(len(items))
    for row in range(len(items)):
        item = items[row]
        value = shared.item_offsets[item] + personal.offset
        for fact in facts[offsets[item] : offsets[item + 1]]:
            value += personal.facts[fact]
        values[row] = value + _dot(personal.factors, shared.factors.means[item])
    return values


@float_kernel
def _pooled(means: Float64, items: Int32, weights: Float64, variances: Float64) -> Float64:
    pooled = np.zeros(len(variances))
    for row in range(len(items)):
        for d in range(len(pooled)):
            pooled[d] += weights[row] * variances[d] * means[items[row], d]
    return pooled


@float_kernel
def _dot(one: Float64, other: Float64) -> float:
    total = 0.0
    for position in range(len(one)):
        total += one[position] * other[position]
    return total
