"""The reasons of some items for one user: contributions are grouped by key, chosen and worded."""

from collections.abc import Callable, Sequence
from functools import partial

from kgmotif.arrays import Int32
from kgmotif.explain.choosing import ReasonGroup, Rest, choose_reasons
from kgmotif.explain.gathered import GatheredReasons
from kgmotif.explain.results import Reason
from kgmotif.explain.wording import Wording
from kgmotif.models.contributions import (
    Contributions,
    EventContributions,
    PriorContributions,
    WordedContributions,
    summed,
)
from kgmotif.models.user_batch import UserBatch

_MOST_PAST_ITEMS = 2


def reasons_of(
    contributions: Sequence[Contributions],
    user: UserBatch,
    items: Int32,
    wording: Wording,
    *,
    detailed: bool,
) -> list[list[Reason]]:
    """For each item, reasons whose contributions add up to its score.

    Args:
        contributions: What `Scorer.contributions` gives for this one user and these items.
        detailed: Whether to give more reasons, and those that count against an item too.
    """
    item_list = items.tolist()
    gathered = None
    if wording.scorer.vocabulary is not None:
        gathered = GatheredReasons(contributions, user.events, items, wording, detailed=detailed)
    # Each of these gives the candidates of one kind for an item's row.
    kinds: list[Callable[[int], ReasonGroup]] = []
    if gathered is None and (by_event := summed(contributions, EventContributions)):
        kinds.append(_past_items(by_event, user, item_list, wording))
    worded = [part for part in contributions if isinstance(part, WordedContributions)]
    kinds += [partial(_statements, part) for part in worded if part.limit is not None]
    priors = summed(contributions, PriorContributions)

    reasons = []
    for row, item in enumerate(item_list):
        always_shown = [
            reason for part in worded if part.limit is None for reason in _all_of(part, row)
        ]
        rest = Rest()
        if gathered is not None:
            rest = gathered.rests[row]
            always_shown = gathered.with_own_event(row, always_shown) + gathered.reasons(row)
        if priors is not None:
            always_shown.append(wording.prior(item, float(priors.values[row, 0])))
        groups = [candidates(row) for candidates in kinds]
        reasons.append(choose_reasons(groups, always_shown, rest, detailed=detailed))
    return reasons


def _past_items(
    part: EventContributions, user: UserBatch, items: list[int], wording: Wording
) -> Callable[[int], ReasonGroup]:
    is_poor = ~user.events.is_liked

    def candidates(row: int) -> ReasonGroup:
        values = part.values[row]

        def word(event: int) -> Reason:
            return wording.past_item(user.events, event, items[row], float(values[event]))

        return ReasonGroup(values, word, _MOST_PAST_ITEMS, is_poor=is_poor)

    return candidates


def _statements(part: WordedContributions, row: int) -> ReasonGroup:
    def word(key: int) -> Reason:
        statement = part.describe(row, key)
        assert statement is not None
        return Reason.of(statement, float(part.values[row, key]))

    assert part.limit is not None
    importance = None if part.importance is None else part.importance[row]
    return ReasonGroup(part.values[row], word, part.limit, importance)


def _all_of(part: WordedContributions, row: int) -> list[Reason]:
    reasons = []
    for key, value in enumerate(part.values[row].tolist()):
        statement = part.describe(row, key)
        if statement is not None:
            reasons.append(Reason.of(statement, value))
    return reasons
