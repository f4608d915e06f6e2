"""Choosing the few contributions that are worth a person's attention."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Float64, Indices, Int64, Ragged
from kgmotif.explain.results import signed
from kgmotif.explain.table import KINDS, ReasonTable
from kgmotif.models.contributions import Statement, WordedContributions
from kgmotif.models.ranking import top_items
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
_MOST_PAST_ITEMS = 2


class Rests(NamedTuple):
    """For each listed item, the contributions that are not shown.

    Attributes:
        totals: Their sum.
        counts: How many of them are not 0.
        of_poor: The sum of those of poorly rated items.
    """

    totals: Float64
    counts: Int64
    of_poor: Float64

    @staticmethod
    def none(n_rows: int) -> "Rests":
        """Rests that hold nothing yet."""
        return Rests(np.zeros(n_rows), np.zeros(n_rows, np.int64), np.zeros(n_rows))

    def add(self, rows: Indices | slice, values: Float64) -> None:
        """Take in a row of contributions for each of some distinct items."""
        self.totals[rows] += values.sum(axis=1)
        self.counts[rows] += (values != 0).sum(axis=1)

    def reasons(self, first_shown: Float64) -> ReasonTable:
        """A line for each rest that holds anything, given what each item's first reason adds."""
        rows = np.flatnonzero(self.counts)
        counts = self.counts[rows].tolist()
        worded = {count: count_of(count, "other term") for count in set(counts)}
        texts = [worded[count] for count in counts]
        of_poor = self.of_poor[rows]
        is_told = np.abs(of_poor) > _POOR_SHARE_TO_TELL * np.abs(first_shown[rows])
        for place in np.flatnonzero(is_told).tolist():
            texts[place] += f", with {signed(of_poor[place])} from items that you did not like"
        return ReasonTable.of("rest", rows, texts, self.totals[rows])


def in_order(chosen: Sequence[ReasonTable], rests: Rests, *, detailed: bool) -> ReasonTable:
    """Each item's reasons, largest first, and then its rest, which gains the negligible ones."""
    rows = np.concatenate([table.rows for table in chosen])
    kinds = np.concatenate([table.kinds for table in chosen])
    values = np.concatenate([table.contributions for table in chosen])
    sizes = np.abs(values)
    largest = np.zeros(len(rests.totals))
    np.maximum.at(largest, rows, sizes)
    trend_share = _NEGLIGIBLE_SHARE if detailed else _NEGLIGIBLE_TREND_SHARE
    shares = np.where(kinds == KINDS.index("trend"), trend_share, _NEGLIGIBLE_SHARE)
    is_negligible = (sizes > 0) & (sizes < shares * largest[rows])
    np.add.at(rests.totals, rows[is_negligible], values[is_negligible])
    np.add.at(rests.counts, rows[is_negligible], 1)

    order = np.lexsort((-values, kinds == KINDS.index("rest"), rows))
    order = order[~is_negligible[order]]
    first_shown = np.zeros(len(largest))
    # Of several values for one place, the last is kept.
    first_shown[rows[order[::-1]]] = values[order[::-1]]
    last = rests.reasons(first_shown)
    table = ReasonTable.stack([*chosen, last])
    order = np.concatenate([order, np.arange(len(rows), len(table.rows))])
    return table.take(order[np.argsort(table.rows[order], stable=True)])


def chosen_events(
    values: Float64, is_poor: Bool, rows: slice, rests: Rests, *, detailed: bool
) -> Ragged:
    """For each of one person's items, the past items to show. The others go to its rest.

    A short list tells what speaks for the item, and only the sum of the items rated poorly. A
    detailed one is longer, and tells what speaks against the item too.
    """
    sizes = np.abs(values) if detailed else np.where(is_poor, 0.0, values)
    limit = _DETAILED_FACTOR * _MOST_PAST_ITEMS if detailed else _MOST_PAST_ITEMS
    chosen = _largest(sizes, limit, detailed)
    others = values.copy()
    others[chosen.row_indices, chosen.values] = 0
    rests.add(rows, others)
    if not detailed:
        rests.of_poor[rows] += values @ is_poor
    return chosen


def chosen_statements(
    part: WordedContributions, rows: Int64, rests: Rests, *, detailed: bool
) -> list[tuple[int, Statement, float]]:
    """The listed item, statement and value of each one to show. The others go to the rests."""
    if part.limit is None:
        return [
            (row, statement, value)
            for key, values in enumerate(part.values.T.tolist())
            for place, (row, value) in enumerate(zip(rows.tolist(), values, strict=True))
            if (statement := part.describe(place, key)) is not None
        ]
    sizes = part.importance
    if sizes is None:
        sizes = np.abs(part.values) if detailed else part.values
    shortlists = _largest(sizes, _SHORTLIST_FACTOR * part.limit, detailed)
    limit = _DETAILED_FACTOR * part.limit if detailed else part.limit
    others = part.values.copy()
    chosen = []
    for place, row in enumerate(rows.tolist()):
        own: list[Statement] = []
        for key in shortlists.row(place).tolist():
            statement = part.describe(place, key)
            assert statement is not None
            if detailed or not any(_restates(statement, earlier) for earlier in own):
                own.append(statement)
                chosen.append((row, statement, float(others[place, key])))
                others[place, key] = 0
            if len(own) == limit:
                break
    rests.add(rows, others)
    return chosen


def _largest(sizes: Float64, k: int, detailed: bool) -> Ragged:
    """Each row's `k` columns with the largest sizes above 0, but for a short list's minor ones."""
    sizes = np.ascontiguousarray(np.where(sizes > 0, sizes, 0.0))
    keys = np.arange(sizes.shape[1], dtype=np.int32)
    none_barred = Ragged(np.zeros(len(sizes) + 1, np.int64), keys[:0])
    best = top_items(sizes, none_barred, keys, keys, k)
    floors = sizes.max(axis=1, initial=0) * (0.0 if detailed else _MINOR_SHARE)
    rows = best.row_indices
    return best.keep(sizes[rows, best.values] > floors[rows])


def _restates(statement: Statement, earlier: Statement) -> bool:
    """Whether it repeats one of the earlier one's facts, or says the same more broadly."""
    if statement.pattern is None or earlier.pattern is None:
        return False
    if not set(statement.pattern.nodes[1:]).isdisjoint(earlier.pattern.nodes[1:]):
        return True
    n_cited_by_both = len(set(statement.evidence) & set(earlier.evidence))
    return n_cited_by_both >= _SAME_ITEMS_SHARE * len(earlier.evidence)
