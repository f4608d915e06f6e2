"""Choosing the few contributions that are worth a person's attention."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Float64, Int32
from kgmotif.compiled import kernel
from kgmotif.explain.results import Reason, signed
from kgmotif.models.ranking import select
from kgmotif.text import count_of

# A short list leaves out a contribution this much smaller than the largest of its kind.
_MINOR_SHARE = 0.2
# Any list leaves out a contribution this much smaller than its largest, which would print as 0.000.
_NEGLIGIBLE_SHARE = 2e-4
# A short list leaves out a trend this much smaller than its largest reason.
_NEGLIGIBLE_TREND_SHARE = 0.05
# A pattern restates an earlier one if it cites this share of that one's items.
_SAME_ITEMS_SHARE = 0.85
# The rest names what poorly rated items add if that is this share of the first reason.
_POOR_SHARE_TO_TELL = 0.1
_DETAILED_FACTOR = 3
# This many times the limit are considered, since some may restate others.
_SHORTLIST_FACTOR = 4
_NONE_POOR = np.empty(0, np.bool_)


class ReasonGroup(NamedTuple):
    """One item's contributions of one kind. Wording is slow, so only those chosen are worded.

    Attributes:
        values: The contributions.
        word: Gives the reason for one of them.
        limit: How many a short list of reasons may show.
        importance: What to choose them by, if not by their values.
        is_poor: Which are of items rated poorly. A short list only tells their sum.
    """

    values: Float64
    word: Callable[[int], Reason]
    limit: int
    importance: Float64 | None = None
    is_poor: Bool | None = None


@dataclass
class Rest:
    """The contributions that are not shown: their sum, their number, and the poor ones' sum."""

    total: float = 0.0
    count: int = 0
    of_poor: float = 0.0

    def reason(self, first_shown: float) -> Reason:
        """The line for them, in a list whose first reason adds this much."""
        text = count_of(self.count, "other term")
        if abs(self.of_poor) > _POOR_SHARE_TO_TELL * abs(first_shown):
            text += f", with {signed(self.of_poor)} from items that you did not like"
        return Reason("rest", text, self.total)


def choose_reasons(
    groups: Sequence[ReasonGroup], always_shown: Sequence[Reason], rest: Rest, *, detailed: bool
) -> list[Reason]:
    """The largest contributions of each group, then `rest`, which gains all the others.

    A short list tells what speaks for the item. A detailed one is longer, and tells what speaks
    against it too.
    """
    chosen = [reason for group in groups for reason in _choose(group, rest, detailed)]
    chosen += always_shown
    largest = max((abs(reason.contribution) for reason in chosen), default=0)
    shown = []
    for reason in chosen:
        is_trend = reason.kind == "trend" and not detailed
        share = _NEGLIGIBLE_TREND_SHARE if is_trend else _NEGLIGIBLE_SHARE
        if 0 < abs(reason.contribution) < share * largest:
            rest.total += reason.contribution
            rest.count += 1
        else:
            shown.append(reason)
    shown.sort(key=lambda reason: (reason.kind == "rest", -reason.contribution))
    if rest.count:
        shown.append(rest.reason(shown[0].contribution if shown else 0))
    return shown


def _choose(group: ReasonGroup, rest: Rest, detailed: bool) -> list[Reason]:
    """The reasons to show of one group. What remains of it is added to `rest`."""
    sizes = group.importance
    if sizes is None:
        sizes = np.abs(group.values) if detailed else group.values
    is_poor = _NONE_POOR if group.is_poor is None or detailed else group.is_poor
    least_share = 0.0 if detailed else _MINOR_SHARE
    shortlist, total, count, of_poor = _largest(
        sizes, group.values, is_poor, _SHORTLIST_FACTOR * group.limit, least_share
    )
    limit = _DETAILED_FACTOR * group.limit if detailed else group.limit
    chosen: list[Reason] = []
    for key in shortlist.tolist():
        reason = group.word(key)
        if detailed or not any(_restates(reason, earlier) for earlier in chosen):
            chosen.append(reason)
            total -= reason.contribution
            count -= reason.contribution != 0
        if len(chosen) == limit:
            break
    if count:
        rest.total += total
        rest.count += count
    rest.of_poor += of_poor
    return chosen


@kernel
def _largest(
    sizes: Float64, values: Float64, is_poor: Bool, k: int, least_share: float
) -> tuple[Int32, float, int, float]:
    """The `k` keys with the largest sizes that are not poor, and are above a share of the largest.

    Also the sum of all values, the number that are not 0, and the sum of the poor ones.
    """
    keys = np.empty(len(sizes), np.int32)
    is_left_out = np.empty(len(sizes), np.bool_)
    total = 0.0
    count = 0
    of_poor = 0.0
    top = 0.0
    for key in range(len(sizes)):
        keys[key] = key
        is_left_out[key] = len(is_poor) > 0 and is_poor[key]
        total += values[key]
        count += values[key] != 0
        if is_left_out[key]:
            of_poor += values[key]
        else:
            top = max(top, sizes[key])
    for key in range(len(sizes)):
        is_left_out[key] |= not sizes[key] > least_share * top
    best = np.empty(k, np.int32)
    n_best = select(sizes, keys, keys, is_left_out, best)
    return best[:n_best], total, count, of_poor


def _restates(reason: Reason, earlier: Reason) -> bool:
    """Whether it repeats one of the earlier one's facts, or says the same more broadly."""
    if reason.pattern is None or earlier.pattern is None:
        return False
    if not set(reason.pattern.nodes[1:]).isdisjoint(earlier.pattern.nodes[1:]):
        return True
    n_cited_by_both = len(set(reason.evidence) & set(earlier.evidence))
    return n_cited_by_both >= _SAME_ITEMS_SHARE * len(earlier.evidence)
