"""Stacking: the weights of all terms, learned from events that the terms have not seen.

It is a softmax regression among each history's strongest candidates, since they make the list.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Float32, Float64, Ragged, offsets_of
from kgmotif.compiled import in_threads
from kgmotif.data.interactions import Interactions
from kgmotif.models.ranking import top_items
from kgmotif.models.taste.term import TermContext, WeightPrior
from kgmotif.models.user_batch import UserBatch, user_blocks


@dataclass(frozen=True)
class StackingConfig:
    """The constants of stacking.

    Attributes:
        most_users: Events are held out of at most this many users.
        most_events_a_user: With times, at most this many of each one's last events.
        untimed_share: Without times, this share of each one's events.
        candidates: How many of a history's strongest items are compared.
        narrowing: Without times, many items are right at once, and only the order of the very best
            is in doubt. So the regression is repeated among these numbers of candidates.
        l2_to_prior: The pull of a weight towards its usual value.
        l2_to_group: The pull of a weight towards the mean of its group.
        affordable_loss: The log loss an event that the preferred lower bounds may cost.
    """

    most_users: int = 4000
    most_events_a_user: int = 5
    untimed_share: float = 0.15
    candidates: int = 300
    narrowing: tuple[int, ...] = (60, 20)
    l2_to_prior: float = 2.0
    l2_to_group: float = 30.0
    affordable_loss: float = 0.02


class HeldOut(NamedTuple):
    """The events that are kept from the first stage of a fit, as examples to learn weights from.

    Attributes:
        is_held: For each event of the sample, whether it is held out.
        histories: For each example, the events before it.
        chosen: For each example, the items that its user chose next.
    """

    is_held: Bool
    histories: Interactions
    chosen: Ragged


class _Example(NamedTuple):
    """For each candidate, a row of what the weights multiply, and whether it was chosen."""

    signals: Float32
    is_chosen: Bool

    def best(self, weights: Float64, size: int) -> "_Example":
        rows = np.argsort(-self.signals @ weights, stable=True)[:size]
        return _Example(self.signals[rows], self.is_chosen[rows])


def hold_out(
    events: Interactions, is_timed: bool, config: StackingConfig, random: np.random.Generator
) -> HeldOut:
    """Hold out the last few events of some users, and at most about a fifth of anyone's.

    With times each is an example of its own, whose history has all the events before it.
    """
    rows = events.histories
    if is_timed:
        share_of_a_user = config.most_users // np.count_nonzero(rows.lengths)
        wanted = np.clip(share_of_a_user, 1, config.most_events_a_user)
    else:
        wanted = np.ceil(config.untimed_share * rows.lengths).astype(np.int64)
    taken = np.minimum(rows.lengths // 5 + (rows.lengths == 4), wanted)
    taken[random.permutation(np.flatnonzero(taken))[config.most_users :]] = 0
    owners = rows.row_indices
    is_held = np.arange(len(events)) >= (rows.offsets[1:] - taken)[owners]

    held = np.flatnonzero(is_held)
    sizes = np.ones(len(held), np.int64) if is_timed else taken[taken > 0]
    chosen = Ragged(offsets_of(sizes), rows.values[held])
    firsts = held[chosen.offsets[:-1]]
    starts = rows.offsets[owners[firsts]]
    return HeldOut(is_held, events.spans(starts, firsts - starts), chosen)


def stacked_weights(
    context: TermContext, held_out: HeldOut, config: StackingConfig
) -> dict[str, Float64]:
    """The weights of each of the context's terms, which have their usual weights so far."""
    terms = context.terms
    priors = [prior for term in terms for prior in term.weight_priors(term.config, context)]
    blocks = user_blocks(held_out.chosen.n_rows, len(context.catalogue))
    parts = in_threads(
        lambda block: _examples(context, held_out, block, config), blocks, "Weighing the terms"
    )
    examples = [example for part in parts for example in part]
    weights = _regress(examples, priors, config)
    if not context.weighting.is_timed:
        for size in config.narrowing:
            narrowed = [example.best(weights, size) for example in examples]
            examples = [example for example in narrowed if example.is_chosen.any()]
            weights = _regress(examples, priors, config)
    ends = np.cumsum([len(term.weights) for term in terms])
    return {term.name: own for term, own in zip(terms, np.split(weights, ends[:-1]), strict=True)}


def _examples(
    context: TermContext, held_out: HeldOut, block: slice, config: StackingConfig
) -> list[_Example]:
    """Those of a block's examples whose candidates include a chosen item."""
    users = UserBatch.of_visitors(context.weighting.weighted(held_out.histories.select(block)))
    scores = np.zeros((users.size, len(context.catalogue)))
    for term in context.terms:
        if term.picks_candidates:
            term.add_scores(scores, users)
    old = np.flatnonzero(context.item_counts).astype(np.int32)
    size = min(config.candidates, len(old))
    candidates = top_items(scores, users.events.histories, old, context.catalogue.tie_places, size)
    is_chosen = [
        np.isin(candidates.row(row), held_out.chosen.row(block.start + row))
        for row in range(users.size)
    ]
    useful = np.flatnonzero([own.any() for own in is_chosen])
    if len(useful) == 0:
        return []

    users = users.select(useful)
    candidates = candidates.take(useful)
    signals = np.hstack([term.signals(users, candidates) for term in context.terms])
    by_example = np.split(signals, candidates.offsets[1:-1])
    return [
        _Example((own - own.mean(axis=0)).astype(np.float32), is_chosen[row])
        for row, own in zip(useful, by_example, strict=True)
    ]


def _regress(
    examples: list[_Example], priors: list[WeightPrior], config: StackingConfig
) -> Float64:
    """The weights with the least penalised loss, above their preferred bounds if affordable."""
    # SciPy is slow to load, and only fitting needs it.
    from scipy.optimize import minimize

    loss = _Loss(examples, priors, config)

    def best_above(bounds: list[float], start: Float64) -> Any:
        options = {"maxiter": 60, "ftol": 1e-6}
        limits = [(least, None) for least in bounds]
        return minimize(loss, start, jac=True, bounds=limits, options=options)  # type: ignore[call-overload]

    free = best_above([prior.least for prior in priors], loss.usual)
    raised = best_above([max(prior.least, prior.preferred_least) for prior in priors], free.x)
    is_affordable = raised.fun - free.fun <= config.affordable_loss * loss.n_chosen.sum()
    return np.asarray(raised.x if is_affordable else free.x)


class _Loss:
    """The log loss of the examples plus the pulls on the weights, with its gradient."""

    def __init__(
        self, examples: list[_Example], priors: list[WeightPrior], config: StackingConfig
    ) -> None:
        self._config = config
        self.usual = np.array([prior.usual for prior in priors])
        names = np.array([prior.group or "" for prior in priors])
        self._groups = [names == name for name in np.unique(names) if name]
        no_signals = np.empty((0, len(priors)), np.float32)
        self._signals = np.concatenate([no_signals, *(each.signals for each in examples)])
        is_chosen = np.concatenate([np.empty(0, np.bool_), *(each.is_chosen for each in examples)])
        self._owners = np.repeat(np.arange(len(examples)), [len(each.signals) for each in examples])
        self.n_chosen = np.bincount(self._owners, is_chosen)
        self._of_chosen = self._signals[is_chosen].sum(0, np.float64)

    def __call__(self, weights: Float64) -> tuple[float, Float64]:
        logits = np.clip(self._signals @ weights.astype(np.float32), -500, 500)
        odds = np.exp(logits, dtype=np.float64)
        totals = np.bincount(self._owners, odds)
        loss = self.n_chosen @ np.log(totals) - self._of_chosen @ weights
        expected = (odds * (self.n_chosen / totals)[self._owners]).astype(np.float32)
        gradient = expected @ self._signals - self._of_chosen

        from_usual = weights - self.usual
        from_group = np.zeros(len(weights))
        for is_member in self._groups:
            from_group[is_member] = weights[is_member] - weights[is_member].mean()
        to_group = self._config.l2_to_group * from_group
        to_usual = self._config.l2_to_prior * from_usual
        penalty = to_group @ from_group + to_usual @ from_usual
        return float(loss + penalty), gradient + 2 * (to_group + to_usual)
