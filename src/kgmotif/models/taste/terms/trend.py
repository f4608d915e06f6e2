"""The term of what sells now: an item's recent users, against its usual share of all choices."""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kgmotif.arrays import Float64, Int32, Ragged
from kgmotif.compiled import slices
from kgmotif.data.interactions import Interactions
from kgmotif.data.period import DAY
from kgmotif.features.timeline import WINDOW_DAYS
from kgmotif.models.contributions import Contributions, Statement, WordedContributions
from kgmotif.models.listed_items import ListedItems
from kgmotif.models.taste.query import TermQuery
from kgmotif.models.taste.term import Term, WeightPrior
from kgmotif.models.taste.traits import LogTraits, Occasion
from kgmotif.text import count_of

# The times of this many events tell how busy a log is.
_TIMES_TO_TELL = 10_000
_MOST_STATEMENTS_KEPT = 1 << 13
# The counts of so many items stay in the cache.
_ITEMS_AT_ONCE = 1 << 13


@dataclass(frozen=True)
class TrendConfig:
    """The constants of `Trend`.

    Attributes:
        n_next_windows: How many of the windows count for "next". There they may end at any time,
            and are counted anew for each person.
        most_events_a_window: So longer windows than hold this many events are left out for "next".
        smoothing: Added to both sides of a lift, so that one user more or less makes no trend.
        usual_later_weights: Where stacking starts each window's weight, but for "next".
        usual_next_weight: The same for each window of "next".
    """

    n_next_windows: int = len(WINDOW_DAYS)
    most_events_a_window: int = 100_000
    smoothing: float = 1.0
    usual_later_weights: tuple[float, ...] = (0.05, 0.15, 0.2, 0.25, 0.25, 0.2, 0.1, 0.1)
    usual_next_weight: float = 0.1


class Trend(Term[TrendConfig]):
    """For each window of `WINDOW_DAYS`, a weight times the log of the item's lift in it.

    The lift is its users in the window, over those that its usual share would give it.
    """

    name = "trend"
    config_class = TrendConfig
    has_event_contributions = False

    @classmethod
    def configure(cls, traits: LogTraits, events: Interactions) -> TrendConfig | None:
        if not traits.is_dated:
            return None
        step = len(events) // _TIMES_TO_TELL + 1
        times = events.timestamps[::step]
        times = np.sort(times[~np.isnan(times)])
        starts = np.searchsorted(times, times[:, None] - DAY * np.array(WINDOW_DAYS))
        usual_sizes = step * np.median(np.arange(len(times))[:, None] - starts, axis=0)
        return TrendConfig(max(int((usual_sizes <= TrendConfig.most_events_a_window).sum()), 1))

    @classmethod
    def weight_priors(
        cls, config: TrendConfig, traits: LogTraits, occasion: Occasion
    ) -> list[WeightPrior]:
        if occasion == "later":
            return [WeightPrior(usual) for usual in config.usual_later_weights]
        return [WeightPrior(config.usual_next_weight)] * config.n_next_windows

    def add_scores(self, scores: Float64, query: TermQuery, weights: Float64) -> None:
        assert query.timeline is not None
        is_now = _times(query) == query.timeline.now
        if is_now.all():
            of_all = self._scores_now(query, weights)[: self.n_items]
            scores[:, : len(of_all)] += of_all
            return
        every = slice(0, self.n_items)
        for row, time in zip(scores, _times(query).tolist(), strict=True):
            row += weights @ self._log_lifts(*self._counts(query, time, len(weights), every))

    def scores_of(self, query: TermQuery, items: Ragged, weights: Float64) -> Float64:
        assert query.timeline is not None
        if (_times(query) == query.timeline.now).all():
            return np.ravel(_columns(self._scores_now(query, weights)[None], items.values))
        return self.signals(query, items, len(weights)) @ weights

    def contributions(
        self, query: TermQuery, listed: ListedItems, weights: Float64
    ) -> list[Contributions]:
        times = _times(query)[listed.owners]
        counts = np.empty((len(weights), len(times)), np.int32)
        usual = np.empty(counts.shape)
        for time in set(times.tolist()):
            rows = np.flatnonzero(times == time)
            items = listed.items[rows]
            counts[:, rows], usual[:, rows] = self._counts(query, time, len(weights), items)
        by_window = weights[:, None] * self._log_lifts(counts, usual)
        totals = by_window.sum(axis=0)
        # The sentence tells the window that does most to give the total its sign.
        telling = (by_window * np.sign(totals)).argmax(axis=0)
        assert query.timeline is not None
        are_buyers = self.context.traits.are_purchases and not query.timeline.has_posted_steps
        noun = "buyer" if are_buyers else "user"
        now = query.timeline.now
        told = (telling, np.arange(len(times)))
        columns = (telling, times, counts[told], usual[told], totals)
        facts = list(zip(*(column.tolist() for column in columns), strict=True))

        def describe(row: int, _: int) -> Statement | None:
            window, time, count, expected, total = facts[row]
            end = None if time == now else time
            return _statement(count, noun, WINDOW_DAYS[window], end, expected) if total else None

        return [WordedContributions(totals[:, None], describe)]

    def signals(self, query: TermQuery, candidates: Ragged, n_weights: int) -> Float64:
        by_user = [
            self._log_lifts(*self._counts(query, time, n_weights, candidates.row(person))).T
            for person, time in enumerate(_times(query).tolist())
        ]
        return np.concatenate(by_user)

    def _scores_now(self, query: TermQuery, weights: Float64) -> Float64:
        """The scores of the items that the timeline knows, however far the catalogue has grown."""
        timeline = query.timeline
        assert timeline is not None
        key = weights.tobytes()
        if key not in timeline.memo:
            n_known = timeline.users_now.shape[1]
            scores = np.empty(n_known)
            for part in slices(n_known, _ITEMS_AT_ONCE):
                counts, usual = self._counts(query, timeline.now, len(weights), part)
                scores[part] = weights @ self._log_lifts(counts, usual)
            timeline.memo[key] = scores
        return timeline.memo[key]

    def _counts(
        self, query: TermQuery, time: float, n_windows: int, items: Int32 | slice
    ) -> tuple[Int32, Float64]:
        """For each window (row) and item, its users, and how many would be usual."""
        timeline = query.timeline
        assert timeline is not None
        if time == timeline.now:
            counts = timeline.users_now[:n_windows]
            totals = timeline.totals_now[:n_windows]
        else:
            counts = timeline.users_before(time, n_windows)
            totals = counts.sum(axis=1)
        shares = timeline.usual_shares[:n_windows]
        return _columns(counts, items), totals[:, None] * _columns(shares, items)

    def _log_lifts(self, counts: Int32, usual: Float64) -> Float64:
        smoothing = self.config.smoothing
        return np.asarray(np.log((counts + smoothing) / (usual + smoothing)))


def _columns(table: NDArray[Any], items: Int32 | slice) -> NDArray[Any]:
    """These items' columns. An item that is newer than the table has zeros."""
    if isinstance(items, slice):
        known = table[:, items]
        n_newer = items.stop - items.start - known.shape[1]
        return np.pad(known, ((0, 0), (0, n_newer))) if n_newer else known
    return np.asarray(table.take(items, axis=1, mode="clip") * (items < table.shape[1]))


def _times(query: TermQuery) -> Float64:
    """When each person's windows end. Posted events are counted only in those that end now."""
    assert query.timeline is not None
    return np.where(query.times > query.timeline.fitted_now, query.timeline.now, query.times)


@lru_cache(_MOST_STATEMENTS_KEPT)
def _statement(count: int, noun: str, days: int, end: float | None, usual: float) -> Statement:
    """The statement about a window that ends at some time or, with None, now."""
    span = "day" if days == 1 else f"{days} days"
    when = f"in the last {span}"
    if end is not None:
        when = f"in the {span} up to {datetime.fromtimestamp(end, UTC):%Y-%m-%d}"
    return Statement("trend", _text(count_of(count, noun), when, count, usual))


def _text(users: str, when: str, count: int, usual: float) -> str:
    """Such as "212 buyers in the last 14 days, 3.1 times its usual"."""
    if usual == 0:
        return f"{users} {when}, and none before"
    if count < usual:
        return f"{users} {when}, where {usual:,.{1 if usual < 10 else 0}f} would be usual"
    lift = count / usual
    if lift < 1.5:
        return f"{users} {when}, {lift - 1:.0%} above its usual"
    return f"{users} {when}, {lift:.{1 if lift < 10 else 0}f} times its usual"
