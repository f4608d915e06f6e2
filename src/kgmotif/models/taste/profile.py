"""A user's profile: the patterns that the reasons of their best unseen items rest on."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np

from kgmotif.arrays import Bool, Float64, Int32, Ragged, offsets_of
from kgmotif.features.gathering import Groups, gather
from kgmotif.features.index import matched
from kgmotif.features.shared_patterns import MAX_FEATURES_A_PATTERN
from kgmotif.mining.itemsets.database import Itemsets
from kgmotif.models.listed_items import ListedItems
from kgmotif.models.ranking import top_items
from kgmotif.models.scorer import AnyScorer
from kgmotif.models.user_batch import UserBatch

_BEST_ITEMS = 50
_GROUPS_AN_ITEM = 3
_MOST_PATTERNS = 20
# A pattern restates a stronger one if they share this much of the past items that either has.
_SAME_ITEMS_SHARE = 0.7


def weighed_patterns(
    scorer: AnyScorer, users: UserBatch, factors: Callable[[ListedItems], Float64] | None = None
) -> list[tuple[Itemsets, Float64 | None]]:
    """Each user's patterns, each with the mean of what its items add to the best that match it.

    Args:
        factors: Gives what steering multiplies each past item's part by, as a matrix by event. It
            changes the weights, but not which patterns there are.
    """
    assert scorer.vocabulary
    catalogue = scorer.catalogue
    histories = users.events.histories
    is_liked = users.events.is_liked
    size = min(_BEST_ITEMS, len(catalogue))
    scores = scorer.scores(users)
    best = top_items(scores, histories, catalogue.all_items, catalogue.tie_places, size)
    listed = ListedItems(best, histories)
    values = scorer.list_contributions(users, listed).by_event
    assert values is not None
    groups = gather(scorer.vocabulary, histories, is_liked, best, values, _GROUPS_AN_ITEM)
    if factors is not None:
        values = values * factors(listed)

    index = scorer.features.index_covering(np.append(histories.values, best.values))
    profiles: list[tuple[Itemsets, Float64 | None]] = []
    for person in range(users.size):
        rows = slice(*best.offsets[person : person + 2])
        events = slice(*histories.offsets[person : person + 2])
        items = best.values[rows]
        patterns = _by_what_they_tell(groups, rows)
        in_history = matched(index, patterns, histories.values[events])
        kept = _distinct(in_history & is_liked[events])
        patterns = scorer.features.with_twins(patterns.take(kept), scorer.vocabulary.max_facts)
        in_history = in_history[kept]
        in_best = matched(index, patterns, items)
        added = (in_history & is_liked[events]) @ values[: len(items), events].T
        weights = (added * in_best).sum(axis=1) / in_best.sum(axis=1)
        profiles.append((Itemsets(patterns, in_history.sum(axis=1, dtype=np.int32)), weights))
    return profiles


def _by_what_they_tell(groups: Groups, rows: slice) -> Ragged:
    """The distinct patterns of some items' groups. The one that tells the most in all is first."""
    is_pattern = groups.sizes[rows] > 1
    features = map(tuple, np.sort(groups.features[rows][is_pattern]).tolist())
    told: dict[tuple[int, ...], float] = defaultdict(float)
    for pattern, total in zip(features, groups.totals[rows][is_pattern].tolist(), strict=True):
        told[pattern] += total
    ordered = sorted(told, key=told.__getitem__, reverse=True)
    table = np.array(ordered, np.int32).reshape(-1, MAX_FEATURES_A_PATTERN)
    return Ragged(offsets_of((table >= 0).sum(axis=1)), table[table >= 0])


def _distinct(in_history: Bool) -> Int32:
    """The first patterns (rows) whose past items (columns) are not those of an earlier one."""
    kept: dict[int, int] = {}
    for pattern, packed in enumerate(np.packbits(in_history, axis=1)):
        bits = int.from_bytes(packed.tobytes())
        for earlier in kept.values():
            if (bits & earlier).bit_count() >= _SAME_ITEMS_SHARE * (bits | earlier).bit_count():
                break
        else:
            kept[pattern] = bits
        if len(kept) == _MOST_PATTERNS:
            break
    return np.array(list(kept), np.int32)
