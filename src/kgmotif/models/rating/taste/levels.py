"""From an expected rating to a probability for each level.

People use a scale in their own ways: some give only whole stars, some nothing under three. A small
softmax regression weighs the user's own counts of each level against its distance from the expected
rating. The result is then tilted so that its mean is exactly that rating.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Float64, Int64
from kgmotif.compiled import kernel

PRIOR_WEIGHTS = np.array([1.0, 0.0, 0.0, 0.5, 0.0, 0.0, 0.5])
"""The weight of each of `level_features` before any fit. A model stores its own."""

# Newton's method runs until it is exact, so these affect no score.
_MOST_STEPS = 200
_TOLERANCE = 1e-10


@dataclass(frozen=True)
class LevelConfig:
    """The constants of the levels' probabilities. Variances are of standardised ratings.

    Attributes:
        user_shrinkage: Imagined ratings, spread as everyone's are, that are added to a user's.
        item_shrinkage: The same for an item.
        prior_noise: The variance that a user's errors are expected to have.
        noise_shrinkage: How many ratings that expectation counts as.
        variance_floor: Added to the variance of a user's ratings, so that it is never 0.
        l2_to_prior: The penalty on the weights' squared distance from `PRIOR_WEIGHTS`.
    """

    user_shrinkage: float = 3.0
    item_shrinkage: float = 15.0
    prior_noise: float = 0.6
    noise_shrinkage: float = 10.0
    variance_floor: float = 0.1
    l2_to_prior: float = 3.0


class RatingHabits(NamedTuple):
    """How one user rates.

    Attributes:
        levels: The levels of the scale, standardised.
        global_shares: The share of everyone's ratings at each level.
        counts: The number of this user's ratings at each level.
        noise: The variance of the model's errors on this user's standardised ratings.
    """

    levels: Float64
    global_shares: Float64
    counts: Int64
    noise: float


def level_features(
    config: LevelConfig, habits: RatingHabits, expected: Float64, item_counts: Float64
) -> Float64:
    """The inputs of the regression, by item, level and feature.

    `expected` has each item's standardised rating, and `item_counts` its ratings at each level.
    """
    smoothed_counts = habits.counts + config.user_shrinkage * habits.global_shares
    user_shares = smoothed_counts / (habits.counts.sum() + config.user_shrinkage)
    squared_deviations = (habits.levels - user_shares @ habits.levels) ** 2
    user_variance = user_shares @ squared_deviations
    distances = np.abs(habits.levels - expected[:, None])
    features = (
        np.log(user_shares),
        np.log(habits.global_shares),
        np.log(item_counts / habits.global_shares + config.item_shrinkage),
        -(distances**2) / habits.noise,
        -distances / np.sqrt(habits.noise),
        -distances,
        squared_deviations / (user_variance + config.variance_floor),
    )
    return np.stack(np.broadcast_arrays(*features), axis=-1)


def fit_level_weights(config: LevelConfig, features: Float64, actual: Int64) -> Float64:
    """The weights of `level_features` under which the `actual` levels are likeliest."""
    # Imported here, as only fitting needs it and it is slow to load.
    from scipy.optimize import minimize
    from scipy.special import softmax

    flat = features.reshape(-1, len(PRIOR_WEIGHTS))
    rows = np.arange(len(actual))

    def loss_and_gradient(weights: Float64) -> tuple[float, Float64]:
        probabilities = softmax((flat @ weights).reshape(features.shape[:2]), axis=1)
        loss = -np.log(probabilities[rows, actual] + 1e-300).sum()
        grad_logits = probabilities
        grad_logits[rows, actual] -= 1
        from_prior = weights - PRIOR_WEIGHTS
        penalty_slope = config.l2_to_prior * from_prior
        return loss + penalty_slope @ from_prior, grad_logits.ravel() @ flat + 2 * penalty_slope

    best = minimize(loss_and_gradient, PRIOR_WEIGHTS, jac=True, method="L-BFGS-B", tol=1e-6)
    return np.asarray(best.x)


@kernel
def level_probabilities(logits: Float64, levels: Float64, expected: Float64) -> Float64:
    """The distributions nearest to the softmax of `logits` whose means are `expected`.

    This is exponential tilting. Newton's method finds each row's tilt.
    """
    probabilities = np.empty(logits.shape)
    tilted = np.empty(len(levels))
    # Newton's steps are kept short, as a nearly certain level makes the slope flat.
    longest_step = 2 / (levels[-1] - levels[0]) * len(levels) ** 0.5
    for row in range(len(logits)):
        shares = probabilities[row]
        tilt = 0.0
        for _ in range(_MOST_STEPS):
            highest = -np.inf
            for level in range(len(levels)):
                tilted[level] = logits[row, level] + tilt * levels[level]
                highest = max(highest, tilted[level])
            total = 0.0
            for level in range(len(levels)):
                shares[level] = np.exp(tilted[level] - highest)
                total += shares[level]
            mean = 0.0
            for level in range(len(levels)):
                shares[level] /= total
                mean += shares[level] * levels[level]
            if abs(mean - expected[row]) < _TOLERANCE:
                break
            variance = 1e-300
            for level in range(len(levels)):
                variance += shares[level] * (levels[level] - mean) ** 2
            step = (expected[row] - mean) / variance
            tilt += min(max(step, -longest_step), longest_step)
    return probabilities
