"""Which items are rated alike beyond their facts: item factors, by variational Bayes.

Every entry of the user and item factors has a mean and a variance, and each dimension's prior
variance is learned. So there is nothing to tune, and sparse data switches dimensions off. A sweep
costs the number of ratings times the width.
"""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Float64, Int32, Ragged
from kgmotif.compiled import float_kernel, in_threads, slices
from kgmotif.models.rating.taste.offsets import Observed

_ROWS_A_PART = 512
# Learned from the start, priors would switch dimensions off before they find a direction.
_SWEEPS_WITH_FIXED_PRIORS = 8
_FIRST_PRIOR = 0.02


class Factors(NamedTuple):
    means: Float64
    variances: Float64


class Factorisation(NamedTuple):
    users: Factors
    items: Factors
    priors: Float64
    noise: float
    sweeps: int = 0

    @staticmethod
    def start(
        n_users: int, n_items: int, width: int, random: np.random.Generator
    ) -> "Factorisation":
        users = Factors(np.zeros((n_users, width)), np.zeros((n_users, width)))
        means = random.standard_normal((n_items, width)) * np.sqrt(_FIRST_PRIOR)
        return Factorisation(users, Factors(means, 0 * means), np.full(width, _FIRST_PRIOR), 0.3)


def refine(state: Factorisation, observed: Observed, sweeps: int) -> Factorisation:
    """Fit the factors to `observed`, starting from `state`, whose arrays change."""
    users, items, priors, noise, done = state
    by_user = _grouped(observed.users, observed.items, observed.values, len(users.means))
    by_item = _grouped(observed.items, observed.users, observed.values, len(items.means))
    is_rated = by_item[0].lengths > 0
    for sweep in range(done, done + sweeps):
        _sweep(*by_user, users, items, np.ones(len(priors)), noise)
        error = _sweep(*by_item, items, users, priors, noise)
        if sweep >= _SWEEPS_WITH_FIXED_PRIORS:
            noise = max(error / len(observed.values), 1e-3)
            priors = np.maximum((items.means**2 + items.variances)[is_rated].mean(axis=0), 1e-9)
    return Factorisation(users, items, priors, noise, done + sweeps)


def _grouped(rows: Int32, others: Int32, values: Float64, n_rows: int) -> tuple[Ragged, Float64]:
    offsets, events = Ragged.group(rows, np.arange(len(rows)), n_rows)
    return Ragged(offsets, others[events]), values[events]


def _sweep(
    rows: Ragged, values: Float64, own: Factors, other: Factors, priors: Float64, noise: float
) -> float:
    def update(part: slice) -> float:
        return _update(rows, values, part.start, part.stop, own, other, priors, noise)

    return sum(in_threads(update, slices(rows.n_rows, _ROWS_A_PART), "Learning factors"))


@float_kernel
def _update(
    rows: Ragged,
    values: Float64,
    first: int,
    end: int,
    own: Factors,
    other: Factors,
    priors: Float64,
    noise: float,
) -> float:
    """Update these rows a dimension at a time; return their expected squared error."""
    width, total = len(priors), 0.0
    for row in range(first, end):
        start, size = rows.offsets[row], rows.offsets[row + 1] - rows.offsets[row]
        means, errors, doubts = own.means[row], np.empty(size), np.zeros(width)
        columns = np.empty((width, size))
        for event in range(size):
            partner = rows.values[start + event]
            error = values[start + event]
            for d in range(width):
                columns[d, event] = other.means[partner, d]
                doubts[d] += other.variances[partner, d]
                error -= means[d] * other.means[partner, d]
            errors[event] = error
        for d in range(width):
            column, squares, pull = columns[d], 0.0, 0.0
            for event in range(size):
                squares += column[event] * column[event]
                pull += column[event] * errors[event]
            precision = squares + doubts[d] + noise / priors[d]
            change = (pull + means[d] * squares) / precision - means[d]
            for event in range(size):
                errors[event] -= change * column[event]
            means[d] += change
            own.variances[row, d] = noise / precision
            total += means[d] ** 2 * doubts[d] + noise / precision * (squares + doubts[d])
        for event in range(size):
            total += errors[event] * errors[event]
    return total
