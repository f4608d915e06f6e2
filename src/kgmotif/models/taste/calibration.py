"""How much each kind of term weighs, learned from events that the vectors have not seen.

It is a softmax regression with a few dozen coefficients: one for affinity, two for the prior, and
for each relation, one for each of a pattern's two strengths.
"""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Float32, Float64, Int32, Int64
from kgmotif.models.histories import Histories
from kgmotif.models.taste.training import POPULARITY_POWER

_MOST_EXAMPLES = 4000
_MOST_EXAMPLES_A_USER = 5
_HARD_RIVALS, _RANDOM_RIVALS = 150, 100
N_ITEM_TERMS = 3
# Where the coefficients stay when there are too few examples to move them.
_USUAL_ITEM_WEIGHTS = (1.0, 1.0, POPULARITY_POWER)
_USUAL_STRENGTH_WEIGHTS = (0.2, 0.4)
_PULL_TO_USUAL, _PULL_TOGETHER = 5.0, 30.0
_LEAST_WEIGHT = 0.15


class Weights(NamedTuple):
    """`strengths` has a row for each group of patterns and a column for each strength."""

    affinity: float
    bias: float
    popularity: float
    strengths: Float64


class HeldOut(NamedTuple):
    """Each example is an event, the history before it, and nothing after."""

    is_training: Bool
    histories: Histories
    items: Int32


def hold_out(histories: Histories, random: np.random.Generator) -> HeldOut:
    """The last few events of some users, and at most a fifth of any one's."""
    rows = histories.items
    depth = int(np.clip(_MOST_EXAMPLES // rows.n_rows, 1, _MOST_EXAMPLES_A_USER))
    taken = np.minimum(rows.lengths // 5 + (rows.lengths == 4), depth)
    taken[random.permutation(np.flatnonzero(taken))[_MOST_EXAMPLES:]] = 0
    is_held = np.arange(len(rows.values)) >= (rows.offsets[1:] - taken)[rows.owners]
    events = np.flatnonzero(is_held)
    starts = rows.offsets[rows.owners[events]]
    return HeldOut(~is_held, histories.spans(starts, events - starts), rows.values[events])


def choose_rivals(
    scores: Float64, item: int, seen: Int32, random: np.random.Generator
) -> tuple[Int64, Float32]:
    """The item, its strongest rivals and a sample of the rest; and the log of what each stands for.

    There are always as many. Where the catalogue runs out, they stand for nothing.
    """
    is_rival = np.ones(len(scores), np.bool_)
    is_rival[seen] = is_rival[item] = False
    rivals = np.flatnonzero(is_rival)
    if len(rivals) > _HARD_RIVALS:
        rivals = rivals[np.argpartition(-scores[rivals], _HARD_RIVALS)]
    hard, rest = rivals[:_HARD_RIVALS], rivals[_HARD_RIVALS:]
    sample = random.choice(rest, min(len(rest), _RANDOM_RIVALS), replace=False)
    chosen = np.concatenate([[item], hard, sample])
    log_weights = np.full(1 + _HARD_RIVALS + _RANDOM_RIVALS, -np.inf, np.float32)
    log_weights[: len(chosen)] = np.log(max(len(rest), 1) / max(len(sample), 1))
    log_weights[: 1 + len(hard)] = 0
    return chosen, log_weights


def fit_weights(terms: list[Float32], log_weights: list[Float32], n_groups: int) -> Weights:
    """Each example's `terms` has a row for each item, the true one first."""
    # Imported here, as only fitting needs it and it is slow to load.
    from scipy.optimize import minimize

    usual = np.concatenate([_USUAL_ITEM_WEIGHTS, np.tile(_USUAL_STRENGTH_WEIGHTS, n_groups)])
    flat = np.concatenate([np.empty((0, len(usual)), np.float32), *terms])
    shifts = np.reshape(log_weights, (len(terms), 1 + _HARD_RIVALS + _RANDOM_RIVALS))

    def loss_and_gradient(weights: Float64) -> tuple[float, Float64]:
        logits = (flat @ weights.astype(np.float32)).reshape(shifts.shape) + shifts
        logits -= logits.max(axis=1, keepdims=True)
        errors = np.exp(logits)
        totals = errors.sum(axis=1)
        errors /= totals[:, None]
        errors[:, 0] -= 1
        by_group = weights[N_ITEM_TERMS:].reshape(n_groups, 2)
        apart = np.append(np.zeros(N_ITEM_TERMS), by_group - by_group.mean(axis=0))
        pull = _PULL_TOGETHER * apart + _PULL_TO_USUAL * (weights - usual)
        penalty = _PULL_TOGETHER * apart @ apart + _PULL_TO_USUAL * ((weights - usual) ** 2).sum()
        loss = (np.log(totals) - logits[:, 0]).sum(dtype=np.float64) + penalty
        return float(loss), errors.ravel() @ flat + 2 * pull

    # No term may count backwards, or "you chose six of these" could speak against an item.
    bounds = [(_LEAST_WEIGHT, None)] * len(usual)
    options = {"maxiter": 40, "ftol": 1e-6}
    best = minimize(loss_and_gradient, usual, jac=True, bounds=bounds, options=options).x  # type: ignore[call-overload]
    affinity, bias, popularity = best[:N_ITEM_TERMS].tolist()
    return Weights(affinity, bias, popularity, best[N_ITEM_TERMS:].reshape(n_groups, 2))
