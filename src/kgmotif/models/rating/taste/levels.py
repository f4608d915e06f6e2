"""From an expected rating to a probability for each level.

People use a scale in their own ways: some give only whole stars, some nothing under three. A small
softmax regression weighs the user's own counts of each level against its distance from the expected
rating. The result is then tilted so that its mean is exactly that rating.
"""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Float64, Int64
from kgmotif.compiled import kernel

USUAL_WEIGHTS = np.array([1.0, 0.0, 0.0, 0.5, 0.0, 0.0, 0.5])
_PULL_TO_USUAL = 3.0
# Imagined ratings, spread as the audience's are, that are added to a user's and an item's.
_USER_DOUBT, _ITEM_DOUBT = 3.0, 15.0
_MOST_STEPS, _TOLERANCE = 200, 1e-10


class Spread(NamedTuple):
    """How one user rates. `levels` and `noise` are in standard deviations of all ratings."""

    levels: Float64
    audience_shares: Float64
    counts: Int64
    noise: float


def level_terms(spread: Spread, expected: Float64, item_counts: Float64) -> Float64:
    """For each item and level, the terms that the regression weighs."""
    levels, audience, counts, noise = spread
    shares = (counts + _USER_DOUBT * audience) / (counts.sum() + _USER_DOUBT)
    from_usual = (levels - shares @ levels) ** 2
    gaps = np.abs(levels - expected[:, None])
    terms = (
        np.log(shares),
        np.log(audience),
        np.log(item_counts / audience + _ITEM_DOUBT),
        -(gaps**2) / noise,
        -gaps / np.sqrt(noise),
        -gaps,
        from_usual / (shares @ from_usual + 0.1),
    )
    return np.stack(np.broadcast_arrays(*terms), axis=-1)


def fit_level_weights(terms: Float64, actual: Int64) -> Float64:
    # Imported here, as only fitting needs it and it is slow to load.
    from scipy.optimize import minimize
    from scipy.special import softmax

    flat, rows = terms.reshape(-1, len(USUAL_WEIGHTS)), np.arange(len(actual))

    def loss_and_gradient(weights: Float64) -> tuple[float, Float64]:
        errors = softmax((flat @ weights).reshape(terms.shape[:2]), axis=1)
        loss = -np.log(errors[rows, actual] + 1e-300).sum()
        errors[rows, actual] -= 1
        pull = _PULL_TO_USUAL * (weights - USUAL_WEIGHTS)
        return loss + pull @ (weights - USUAL_WEIGHTS), errors.ravel() @ flat + 2 * pull

    return np.asarray(
        minimize(loss_and_gradient, USUAL_WEIGHTS, jac=True, method="L-BFGS-B", tol=1e-6).x
    )


@kernel
def level_probabilities(logits: Float64, levels: Float64, expected: Float64) -> Float64:
    """The distributions nearest to the softmax of `logits` whose means are `expected`."""
    probabilities, tilted = np.empty(logits.shape), np.empty(len(levels))
    # Newton's steps are kept short, as a nearly certain level makes the slope flat.
    limit = 2 / (levels[-1] - levels[0]) * len(levels) ** 0.5
    for row in range(len(logits)):
        odds, tilt = probabilities[row], 0.0
        for _ in range(_MOST_STEPS):
            top, total, mean, variance = -np.inf, 0.0, 0.0, 1e-300
            for level in range(len(levels)):
                tilted[level] = logits[row, level] + tilt * levels[level]
                top = max(top, tilted[level])
            for level in range(len(levels)):
                odds[level] = np.exp(tilted[level] - top)
                total += odds[level]
            for level in range(len(levels)):
                odds[level] /= total
                mean += odds[level] * levels[level]
            if abs(mean - expected[row]) < _TOLERANCE:
                break
            for level in range(len(levels)):
                variance += odds[level] * (levels[level] - mean) ** 2
            tilt += min(max((expected[row] - mean) / variance, -limit), limit)
    return probabilities
