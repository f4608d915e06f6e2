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


class UserEffectsConfig(NamedTuple):
    """The constants of one user's regression.

    Attributes:
        min_pattern_count: A fact is a pattern of the user if this many rated items have it.
        solver_steps: The most steps of conjugate gradients.
        tolerance: They stop when the squared residual is this share of the first.
    """

    min_pattern_count: int = 2
    solver_steps: int = 100
    tolerance: float = 1e-5


class GlobalEffects(NamedTuple):
    """What a user's regression takes from all users. Variances are relative to the noise.

    Attributes:
        by_item: Each item's facts.
        item_offsets: Each item's offset, with those of its facts.
        factors: The items' factors.
        user_variance: The prior variance of a user's usual level.
        fact_variances: The prior variance of a user's own offset for each fact.
        factor_ridge: The penalty on a user's factors.
    """

    by_item: Ragged
    item_offsets: Float64
    factors: Factors
    user_variance: float
    fact_variances: Float64
    factor_ridge: float


class UserEffects(NamedTuple):
    """The solution of one user's regression.

    Attributes:
        duals: A weight for each rated item: the part of its rating that nothing explains.
        offset: The user's usual level.
        facts: Their own offset for each fact.
        factors: Their factors.
        factor_variances: Times a rated item's dual and factors, what it adds to `factors`.
    """

    duals: Float64
    offset: float
    facts: Float64
    factors: Float64
    factor_variances: Float64


class _DualSystem(NamedTuple):
    """The matrix of the dual problem, in parts. It has a row and a column for each rated item.

    Attributes:
        shared_facts: For each rated item, its places in `shared_variances`.
        shared_variances: The prior variance of each fact that several rated items have.
        diagonal: The noise, and the facts that tie an item to no other.
    """

    items: Int32
    shared_facts: Ragged
    shared_variances: Float64
    diagonal: Float64
    user_variance: float
    item_factors: Float64
    factor_variances: Float64


@float_kernel
def fit_user_effects(
    config: UserEffectsConfig, effects: GlobalEffects, items: Int32, values: Float64
) -> UserEffects:
    """The effects of someone who gave these items these standardised ratings."""
    system = _dual_system(effects, items, config.min_pattern_count)
    residuals = np.empty(len(items))
    for row in range(len(items)):
        residuals[row] = values[row] - effects.item_offsets[items[row]]
    duals = _conjugate_gradients(config, system, residuals)

    by_item = effects.by_item
    fact_offsets = np.zeros(len(effects.fact_variances))
    offset = 0.0
    for row in range(len(items)):
        item = items[row]
        offset += effects.user_variance * duals[row]
        for fact in by_item.values[by_item.offsets[item] : by_item.offsets[item + 1]]:
            fact_offsets[fact] += effects.fact_variances[fact] * duals[row]
    factors = _user_factors(system, duals)
    return UserEffects(duals, offset, fact_offsets, factors, system.factor_variances)


@float_kernel
def predict(effects: GlobalEffects, user: UserEffects, items: Int32) -> Float64:
    """The user's standardised rating of each item."""
    offsets, facts = effects.by_item
    values = np.empty(len(items))
    for row in range(len(items)):
        item = items[row]
        value = effects.item_offsets[item] + user.offset
        for fact in facts[offsets[item] : offsets[item + 1]]:
            value += user.facts[fact]
        values[row] = value + _dot(user.factors, effects.factors.means[item])
    return values


@float_kernel
def _dual_system(effects: GlobalEffects, items: Int32, min_count: int) -> _DualSystem:
    by_item = effects.by_item
    scratch = np.zeros(len(effects.fact_variances), np.int32)
    facts, counts = frequent_facts(by_item, items, min_count, scratch)
    shared = project(by_item, items, facts, counts, scratch).by_unit
    shared_variances = np.empty(len(facts))
    for place in range(len(facts)):
        shared_variances[place] = effects.fact_variances[facts[place]]

    diagonal = np.ones(len(items))
    factor_variances = np.full(effects.factors.means.shape[1], effects.factor_ridge)
    for row in range(len(items)):
        item = items[row]
        for fact in by_item.values[by_item.offsets[item] : by_item.offsets[item + 1]]:
            diagonal[row] += effects.fact_variances[fact]
        for place in shared.values[shared.offsets[row] : shared.offsets[row + 1]]:
            diagonal[row] -= shared_variances[place]
        for d in range(len(factor_variances)):
            factor_variances[d] += effects.factors.variances[item, d]
    # So far these are precisions.
    for d in range(len(factor_variances)):
        factor_variances[d] = 1 / factor_variances[d]
    return _DualSystem(
        items,
        shared,
        shared_variances,
        diagonal,
        effects.user_variance,
        effects.factors.means,
        factor_variances,
    )


@float_kernel
def _conjugate_gradients(
    config: UserEffectsConfig, system: _DualSystem, residuals: Float64
) -> Float64:
    """The solution of the system for `residuals`, which are overwritten."""
    solution = np.zeros(len(residuals))
    direction = residuals.copy()
    product = np.empty(len(residuals))
    squared_norm = _dot(residuals, residuals)
    small_enough = config.tolerance * squared_norm
    for _ in range(config.solver_steps):
        if squared_norm <= small_enough:
            break
        _multiply(system, direction, product)
        step = squared_norm / _dot(direction, product)
        for row in range(len(residuals)):
            solution[row] += step * direction[row]
            residuals[row] -= step * product[row]
        last_squared_norm = squared_norm
        squared_norm = _dot(residuals, residuals)
        for row in range(len(residuals)):
            direction[row] = residuals[row] + squared_norm / last_squared_norm * direction[row]
    return solution


@float_kernel
def _multiply(system: _DualSystem, vector: Float64, product: Float64) -> None:
    """Fill `product` with the system's matrix times `vector`."""
    offsets, places = system.shared_facts
    by_fact = np.zeros(len(system.shared_variances))
    total = 0.0
    for row in range(len(vector)):
        total += vector[row]
        for place in places[offsets[row] : offsets[row + 1]]:
            by_fact[place] += vector[row]
    for place in range(len(by_fact)):
        by_fact[place] *= system.shared_variances[place]
    factors = _user_factors(system, vector)
    for row in range(len(vector)):
        value = system.diagonal[row] * vector[row] + system.user_variance * total
        for place in places[offsets[row] : offsets[row + 1]]:
            value += by_fact[place]
        product[row] = value + _dot(factors, system.item_factors[system.items[row]])


@float_kernel
def _user_factors(system: _DualSystem, duals: Float64) -> Float64:
    """The user's factors that these duals stand for."""
    variances = system.factor_variances
    item_factors = system.item_factors
    factors = np.zeros(len(variances))
    for row in range(len(duals)):
        item = system.items[row]
        for d in range(len(factors)):
            factors[d] += duals[row] * variances[d] * item_factors[item, d]
    return factors


@float_kernel
def _dot(one: Float64, other: Float64) -> float:
    total = 0.0
    for position in range(len(one)):
        total += one[position] * other[position]
    return total
