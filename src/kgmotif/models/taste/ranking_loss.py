"""The weights that rank held-out choices best: LambdaRank (Burges, 2006) for a linear score.

It is a logistic regression on pairs of a chosen and another candidate. A pair counts by what NDCG
would gain if the two changed places, so the top of a list decides, and not its long tail.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Float32, Float64, Int64
from kgmotif.models.taste.term import WeightPrior

_MOST_STEPS = 8
_LEAST_GAIN = 0.05


@dataclass(frozen=True)
class RankingConfig:
    """The constants of `best_weights`.

    Attributes:
        rounds: The pairs are weighed by the ranks so far, and so again after each regression.
        list_length: Places count by NDCG's discount, which falls off faster beyond about this one.
        rivals: Each chosen candidate is paired with this many others, drawn by their weight.
        most_chosen: At most this many chosen candidates take part.
        l2_to_prior: The pull of a weight towards its usual value.
    """

    rounds: int = 3
    list_length: int = 60
    rivals: int = 16
    most_chosen: int = 16_000
    l2_to_prior: float = 2.0


class Pools(NamedTuple):
    """The candidates of some examples, padded to one number.

    Attributes:
        signals: For each example and candidate, what the weights multiply.
        offsets: What is added to each candidate's score; minus infinity for padding.
        gains: What it is worth if it was chosen, over what its example's best list is worth.
    """

    signals: Float32
    offsets: Float32
    gains: Float32

    @staticmethod
    def stack(parts: "list[Pools]") -> "Pools":
        """The examples of all the parts."""
        return Pools(*(np.concatenate(column) for column in zip(*parts, strict=True)))

    def select(self, examples: Bool) -> "Pools":
        """Some of the examples."""
        return Pools(*(column[examples] for column in self))


def best_weights(
    pools: Pools, priors: list[WeightPrior], config: RankingConfig, random: np.random.Generator
) -> Float64:
    """The weights with the least penalised loss, within their bounds."""
    weights = np.array([prior.usual for prior in priors])
    examples, chosen = np.nonzero(pools.gains)
    some = np.sort(random.permutation(len(chosen))[: config.most_chosen])
    if len(some) == 0:
        return weights
    for _ in range(config.rounds):
        pairs = _pairs(pools, examples[some], chosen[some], weights, config, random)
        weights = _regress(pairs, priors, weights, config.l2_to_prior)
    return weights


class _Pairs(NamedTuple):
    """For each pair, the chosen candidate's signals and offset less its rival's, and its weight."""

    signals: Float32
    offsets: Float32
    weights: Float64


def _pairs(
    pools: Pools,
    examples: Int64,
    chosen: Int64,
    weights: Float64,
    config: RankingConfig,
    random: np.random.Generator,
) -> _Pairs:
    scores = pools.signals @ weights.astype(np.float32) + pools.offsets
    places = np.arange(scores.shape[1])
    by_place = 1 / np.log2(places + 2) / (1 + (places / config.list_length) ** 2)
    discounts = np.empty_like(scores)
    np.put_along_axis(discounts, np.argsort(-scores, axis=1), by_place[None], axis=1)

    worth = np.abs(discounts[examples] - discounts[examples, chosen, None])
    worth *= (pools.gains[examples, chosen, None] - pools.gains[examples]).clip(0)
    worth *= np.isfinite(pools.offsets)[examples]
    totals = worth.sum(axis=1, dtype=np.float64)
    has_rivals = totals > 0
    examples = examples[has_rivals, None]
    chosen = chosen[has_rivals, None]
    totals = totals[has_rivals]
    # One draw from each of equal strata of each row, by one search through all the rows.
    passed = np.cumsum(worth[has_rivals] / totals[:, None])
    strata = np.arange(len(totals) * config.rivals) + random.uniform(0.01, 0.99)
    rivals = np.searchsorted(passed, strata / config.rivals) % len(places)
    rivals = rivals.reshape(-1, config.rivals)

    signals = pools.signals[examples, chosen] - pools.signals[examples, rivals]
    offsets = pools.offsets[examples, chosen] - pools.offsets[examples, rivals]
    # Each example counts as one on average.
    shares = totals * (len(np.unique(examples)) / max(totals.sum(), 1e-30) / config.rivals)
    flat = signals.reshape(-1, len(weights))
    return _Pairs(flat, offsets.ravel(), np.repeat(shares, config.rivals))


def _regress(pairs: _Pairs, priors: list[WeightPrior], start: Float64, l2: float) -> Float64:
    """Newton's method, in which each step is a least squares problem within the bounds."""
    # SciPy is slow to load, and only fitting needs it.
    from scipy.optimize import lsq_linear

    usual = np.array([prior.usual for prior in priors])
    least = np.array([prior.least for prior in priors])

    def loss_and_odds(weights: Float64) -> tuple[float, Float32]:
        margins = pairs.signals @ weights.astype(np.float32) + pairs.offsets
        odds = np.exp(-np.clip(margins, -40, 40))
        penalty = l2 * (weights - usual) @ (weights - usual)
        return float(pairs.weights @ np.log1p(odds) + penalty), odds

    weights = start
    loss, odds = loss_and_odds(weights)
    for _ in range(_MOST_STEPS):
        slopes = pairs.weights * odds / (1 + odds)
        gradient = 2 * l2 * (weights - usual) - slopes.astype(np.float32) @ pairs.signals
        scaled = pairs.signals * np.sqrt(slopes / (1 + odds))[:, None]
        root = np.linalg.cholesky(scaled.T @ scaled + 2 * l2 * np.eye(len(weights)))
        wanted = -np.linalg.solve(root, gradient)
        step = lsq_linear(root.T, wanted, (least - weights, np.inf), method="bvls").x
        for share in 0.5 ** np.arange(_MOST_STEPS):
            moved = np.maximum(weights + share * step, least)
            new_loss, odds = loss_and_odds(moved)
            if new_loss <= loss:
                weights = moved
                break
        if loss - new_loss < _LEAST_GAIN:
            break
        loss = new_loss
    return weights
