"""A user's profile: the patterns that the reasons of their best unseen items rest on."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np

from kgmotif.arrays import Bool, Float64, Int32, Ragged
from kgmotif.features.gathering import Groups, gather
from kgmotif.features.index import matched
from kgmotif.mining.itemsets.database import Itemsets
from kgmotif.models.contributions import EventContributions, summed
from kgmotif.models.ranking import top_items
from kgmotif.models.scorer import AnyScorer
from kgmotif.models.user_batch import UserBatch

_BEST_ITEMS = 50
_GROUPS_AN_ITEM = 3
_MOST_PATTERNS = 20
# A pattern restates a stronger one if they share this much of the past items that either has.
_SAME_ITEMS_SHARE = 0.7


def profile_of(
    scorer: AnyScorer, user: UserBatch, factors: Callable[[Int32], Float64] | None = None
) -> tuple[Itemsets, Float64]:
    """One user's patterns, each with the mean of what its items add to the best that match it.

    Args:
        factors: For some items (rows), what steering multiplies each past item's part by. It
            changes the weights, but not which patterns there are.
    """
    assert scorer.vocabulary
    catalogue = scorer.catalogue
    features = scorer.features
    own = user.events.histories
    is_liked = user.events.is_liked
    size = min(_BEST_ITEMS, len(catalogue))
    best = top_items(
        scorer.scores(user), own, catalogue.all_items, catalogue.tie_places, size
    ).values
    by_event = summed(scorer.contributions(user, best), EventContributions)
    assert by_event
    values = by_event.values
    groups = gather(scorer.vocabulary, own, is_liked, Ragged.of([best]), values, _GROUPS_AN_ITEM)
    patterns = _by_what_they_tell(groups)
    in_history = matched(features.index, patterns, own.values)
    kept = _distinct(in_history & is_liked)
    patterns = features.with_twins(patterns.take(kept), scorer.vocabulary.max_facts)
    in_history = in_history[kept]

    if factors is not None:
        values = values * factors(best)
    in_best = matched(features.index, patterns, best)
    added = (in_history & is_liked) @ values.T
    weights = (added * in_best).sum(axis=1) / in_best.sum(axis=1)
    return Itemsets(patterns, in_history.sum(axis=1, dtype=np.int32)), weights


def _by_what_they_tell(groups: Groups) -> Ragged:
    """The groups' distinct patterns. The one that tells the most over all the items is first."""
    is_pattern = groups.sizes > 1
    rows = np.sort(groups.features[is_pattern]).tolist()
    told: dict[tuple[int, ...], float] = defaultdict(float)
    for row, total in zip(rows, groups.totals[is_pattern].tolist(), strict=True):
        told[tuple(feature for feature in row if feature >= 0)] += total
    return Ragged.of([np.array(each) for each in sorted(told, key=told.__getitem__, reverse=True)])


def _distinct(in_history: Bool) -> Int32:
    """The first patterns (rows) whose past items (columns) are not those of an earlier one."""
    ones = in_history.astype(np.float32)
    both = ones @ ones.T
    either = both.diagonal() + both.diagonal()[:, None] - both
    are_same = (both >= _SAME_ITEMS_SHARE * either).tolist()
    kept: list[int] = []
    for pattern, is_same_as in enumerate(are_same):
        if len(kept) < _MOST_PATTERNS and not any(is_same_as[earlier] for earlier in kept):
            kept.append(pattern)
    return np.array(kept, np.int32)
