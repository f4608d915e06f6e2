"""Which items are rated alike beyond their facts: item factors, by variational Bayes.

Every entry of the user and item factors has a mean and a variance, and each dimension's prior
variance is learned. So there is nothing to tune, and sparse data switches dimensions off. A sweep
costs the number of ratings times the width.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Float64, Int32, Ragged
from kgmotif.compiled import float_kernel, in_threads, slices
from kgmotif.models.rating.taste.offsets import Observations

_ROWS_A_PART = 512


@dataclass(frozen=True)
class FactorConfig:
    """The constants of learning the factors. A sweep updates every user and every item once.

    Attributes:
        first_sweeps: Sweeps over the ratings that are not held out.
        later_sweeps: Sweeps over all ratings, after those.
        sweeps_with_fixed_priors: Learned from the start, the prior variances would switch
            dimensions off before they find a direction.
        initial_prior: The prior variance of each dimension until then.
        initial_noise: The variance of the noise until then.
    """

    first_sweeps: int = 30
    later_sweeps: int = 10
    sweeps_with_fixed_priors: int = 8
    initial_prior: float = 0.02
    initial_noise: float = 0.3


class Factors(NamedTuple):
    """The posterior of some factors: a row for each user or item, a column for each dimension."""

    means: Float64
    variances: Float64


class Factorisation(NamedTuple):
    """The state of a fit.

    Attributes:
        priors: The prior variance of the items' factors in each dimension. The users' is 1.
        noise: The variance of what the factors do not explain.
        sweeps: How many sweeps are done.
    """

    users: Factors
    items: Factors
    priors: Float64
    noise: float
    sweeps: int = 0

    @staticmethod
    def start(
        config: FactorConfig, n_users: int, n_items: int, width: int, random: np.random.Generator
    ) -> "Factorisation":
        """The state before the first sweep: the items' means are random, and the rest is 0."""
        users = Factors(np.zeros((n_users, width)), np.zeros((n_users, width)))
        item_means = random.standard_normal((n_items, width)) * np.sqrt(config.initial_prior)
        items = Factors(item_means, np.zeros((n_items, width)))
        priors = np.full(width, config.initial_prior)
        return Factorisation(users, items, priors, config.initial_noise)


class _RatingRows(NamedTuple):
    """Ratings by user or by item: each row's partners of the other kind, with a value for each."""

    partners: Ragged
    values: Float64

    @staticmethod
    def group(rows: Int32, partners: Int32, values: Float64, n_rows: int) -> "_RatingRows":
        offsets, events = Ragged.group(rows, np.arange(len(rows)), n_rows)
        return _RatingRows(Ragged(offsets, partners[events]), values[events])


def refine(
    config: FactorConfig, state: Factorisation, observed: Observations, sweeps: int
) -> Factorisation:
    """Fit the factors to `observed`, starting from `state`, whose arrays change."""
    users = state.users
    items = state.items
    priors = state.priors
    noise = state.noise
    by_user = _RatingRows.group(observed.users, observed.items, observed.values, len(users.means))
    by_item = _RatingRows.group(observed.items, observed.users, observed.values, len(items.means))
    is_rated = by_item.partners.lengths > 0
    for sweep in range(state.sweeps, state.sweeps + sweeps):
        _update_all(by_user, users, items, np.ones(len(priors)), noise)
        error = _update_all(by_item, items, users, priors, noise)
        if sweep >= config.sweeps_with_fixed_priors:
            noise = max(error / len(observed.values), 1e-3)
            second_moments = (items.means**2 + items.variances)[is_rated]
            priors = np.maximum(second_moments.mean(axis=0), 1e-9)
    return Factorisation(users, items, priors, noise, state.sweeps + sweeps)


def _update_all(
    ratings: _RatingRows, updated: Factors, fixed: Factors, priors: Float64, noise: float
) -> float:
    """Update one side's factors, given the other's; return the expected squared error."""
    rows, values = ratings

    def update(part: slice) -> float:
        return _update_rows(rows, values, part.start, part.stop, updated, fixed, priors, noise)

    return sum(in_threads(update, slices(rows.n_rows, _ROWS_A_PART), "Learning factors"))


@float_kernel
def _update_rows(
    rows: Ragged,
    values: Float64,
    first: int,
    end: int,
    updated: Factors,
    fixed: Factors,
    priors: Float64,
    noise: float,
) -> float:
    """Update these rows a dimension at a time; return their expected squared error."""
    width = len(priors)
    total = 0.0
    for row in range(first, end):
        start = rows.offsets[row]
        size = rows.offsets[row + 1] - start
        means = updated.means[row]
        errors = np.empty(size)
        variance_sums = np.zeros(width)
        columns = np.empty((width, size))
        for event in range(size):
            partner = rows.values[start + event]
            error = values[start + event]
            for d in range(width):
                columns[d, event] = fixed.means[partner, d]
                variance_sums[d] += fixed.variances[partner, d]
                error -= means[d] * fixed.means[partner, d]
            errors[event] = error
        for d in range(width):
            column = columns[d]
            squares = 0.0
            correlation = 0.0
            for event in range(size):
                squares += column[event] * column[event]
                correlation += column[event] * errors[event]
            precision = squares + variance_sums[d] + noise / priors[d]
            change = (correlation + means[d] * squares) / precision - means[d]
            for event in range(size):
                errors[event] -= change * column[event]
            means[d] += change
            variance = noise / precision
            updated.variances[row, d] = variance
            total += means[d] ** 2 * variance_sums[d] + variance * (squares + variance_sums[d])
        for event in range(size):
            total += errors[event] * errors[event]
    return total
