"""How much each kind of term weighs, learned from events that the other parts have not seen.

It is a softmax regression among each history's strongest candidates, since they make the list.
"""

from typing import Any, NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Float32, Float64, Rows, offsets_of
from kgmotif.models.histories import Histories

_MOST_EXAMPLES = 4000
_MOST_EXAMPLES_A_USER = 5
_SHARE_WITHOUT_TIMES = 0.15
CANDIDATES = 300
# Without times, many items are right at once, and only the order of the very best is in doubt.
_NARROWING = (60, 20)
USUAL_ITEM_WEIGHTS = np.array([0.3, 0.05, 1.5, 1.0, 0.6, 0.5])
"""Where the coefficients stay when there are too few examples to move them."""
_USUAL_STRENGTH_WEIGHTS = (0.2, 0.4)
_PULL_TO_USUAL, _PULL_TOGETHER = 2.0, 30.0
_LEAST_ITEM_WEIGHTS = (0.05, 0.0, 0.0, 0.0, 0.0, 0.05)
# Patterns make the best reasons, so they get the higher floor where it costs next to no accuracy.
_LOW_FLOOR, _HIGH_FLOOR = 0.02, 0.15
_AFFORDABLE_LOSS = 0.02


class Weights(NamedTuple):
    """`strengths` has a row for each group of patterns and a column for each strength.

    Attributes:
        trust: What `vectors` gains with the log of an item's count.
    """

    vectors: float
    trust: float
    pairs: float
    kinship: float
    bias: float
    popularity: float
    strengths: Float64


class HeldOut(NamedTuple):
    """Each example is a history, and the items that its user chose next."""

    is_training: Bool
    histories: Histories
    items: Rows


class Example(NamedTuple):
    """A row of terms for each candidate, and whether it was chosen."""

    terms: Float32
    is_chosen: Bool

    def best(self, weights: Float64, size: int) -> "Example":
        rows = np.argsort(-self.terms @ weights, stable=True)[:size]
        return Example(self.terms[rows], self.is_chosen[rows])


def hold_out(histories: Histories, is_timed: bool, random: np.random.Generator) -> HeldOut:
    """The last few events of some users, and at most about a fifth of any one's.

    With times each is an example of its own, whose history has all the events before it.
    """
    rows = histories.items
    if is_timed:
        wanted = np.clip(_MOST_EXAMPLES // np.count_nonzero(rows.lengths), 1, _MOST_EXAMPLES_A_USER)
    else:
        wanted = np.ceil(_SHARE_WITHOUT_TIMES * rows.lengths).astype(np.int64)
    taken = np.minimum(rows.lengths // 5 + (rows.lengths == 4), wanted)
    taken[random.permutation(np.flatnonzero(taken))[_MOST_EXAMPLES:]] = 0
    is_held = np.arange(len(rows.values)) >= (rows.offsets[1:] - taken)[rows.owners]
    events = np.flatnonzero(is_held)
    sizes = np.ones(len(events), np.int64) if is_timed else taken[taken > 0]
    items = Rows(offsets_of(sizes), rows.values[events])
    firsts = events[items.offsets[:-1]]
    starts = rows.offsets[rows.owners[firsts]]
    return HeldOut(~is_held, histories.spans(starts, firsts - starts), items)


def fit_weights(examples: list[Example], n_groups: int, is_timed: bool) -> Weights:
    best, n_plain = _regress(examples, n_groups), len(USUAL_ITEM_WEIGHTS)
    for size in () if is_timed else _NARROWING:
        narrowed = (each.best(best, size) for each in examples)
        examples = [each for each in narrowed if each.is_chosen.any()]
        best = _regress(examples, n_groups)
    return Weights._make([*best[:n_plain].tolist(), best[n_plain:].reshape(n_groups, 2)])


def _regress(examples: list[Example], n_groups: int) -> Float64:
    # Imported here, as only fitting needs it and it is slow to load.
    from scipy.optimize import minimize

    n_plain = len(USUAL_ITEM_WEIGHTS)
    usual = np.concatenate([USUAL_ITEM_WEIGHTS, np.tile(_USUAL_STRENGTH_WEIGHTS, n_groups)])
    terms = np.concatenate(
        [np.empty((0, len(usual)), np.float32), *(each.terms for each in examples)]
    )
    is_chosen = np.concatenate([np.empty(0, np.bool_), *(each.is_chosen for each in examples)])
    owners = np.repeat(np.arange(len(examples)), [len(each.terms) for each in examples])
    n_chosen, of_chosen = np.bincount(owners, is_chosen), terms[is_chosen].sum(0, np.float64)

    def loss_and_gradient(weights: Float64) -> tuple[float, Float64]:
        odds = np.exp(np.clip(terms @ weights.astype(np.float32), -500, 500), dtype=np.float64)
        totals = np.bincount(owners, odds)
        by_group = weights[n_plain:].reshape(n_groups, 2)
        apart = np.append(np.zeros(n_plain), by_group - by_group.mean(axis=0))
        pull = _PULL_TOGETHER * apart + _PULL_TO_USUAL * (weights - usual)
        penalty = _PULL_TOGETHER * apart @ apart + _PULL_TO_USUAL * ((weights - usual) ** 2).sum()
        loss = n_chosen @ np.log(totals) - of_chosen @ weights + penalty
        expected = (odds * (n_chosen / totals)[owners]).astype(np.float32)
        return float(loss), expected @ terms - of_chosen + 2 * pull

    def best_above(floor: float, start: Float64) -> Any:
        # No term may count backwards, or "you chose six of these" could speak against an item.
        bounds = [(low, None) for low in (*_LEAST_ITEM_WEIGHTS, *[floor] * 2 * n_groups)]
        options = {"maxiter": 60, "ftol": 1e-6}
        return minimize(loss_and_gradient, start, jac=True, bounds=bounds, options=options)  # type: ignore[call-overload]

    free = best_above(_LOW_FLOOR, usual)
    raised = best_above(_HIGH_FLOOR, free.x)
    is_affordable = raised.fun - free.fun <= _AFFORDABLE_LOSS * is_chosen.sum()
    return np.asarray((raised if is_affordable else free).x)
