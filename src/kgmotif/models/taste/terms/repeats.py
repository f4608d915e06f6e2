"""The term of a user's own items: how often and how regularly they and others come back to each."""

from dataclasses import dataclass

import numpy as np

from kgmotif.arrays import Bool, Float32, Float64, Int32, Ragged
from kgmotif.data.event_types import EventType
from kgmotif.data.interactions import Interactions
from kgmotif.data.period import last_times
from kgmotif.models.contributions import Contributions, Statement, WordedContributions
from kgmotif.models.listed_items import ListedItems
from kgmotif.models.storage import State
from kgmotif.models.taste.habits import Habits
from kgmotif.models.taste.query import TermQuery
from kgmotif.models.taste.repeat_wording import repeat_text
from kgmotif.models.taste.term import Stage, Term, TermContext, WeightPrior
from kgmotif.models.taste.traits import LogTraits, Occasion

# Where stacking starts the weight of each signal. `Repeats._signals` says what each is.
_USUAL_WEIGHTS = {
    "chosen": 2.5,
    "times": 0.4,
    "last order": 0.0,
    "recent orders": 0.8,
    "orders missed": 0.0,
    "orders since the first": 0.0,
    "orders": 0.0,
    "items": -0.4,
    "user's rate": 0.3,
    "item's rate": 0.3,
    "item's times": 0.5,
    "early": 0.3,
    "overdue": -0.1,
    "last day": 0.0,
    "last days": 0.0,
    "last month": 0.3,
    "last months": 0.5,
    "viewed": 1.0,
    "in the cart": 2.0,
    "times viewed": 0.5,
    "viewed in the last day": 1.0,
    "viewed in the last days": 0.5,
}


@dataclass(frozen=True)
class RepeatsConfig:
    """The constants of `Repeats`.

    Attributes:
        half_lives: In days, those by which a user's events with an item are counted.
        decays: What such an event is multiplied by for each later order.
        chances_power: Later orders give an item this power of their number of chances to repeat.
        shrinkage: Imagined repeats at the usual rate, or intervals of the usual length.
        least_interval: Added to a wait and to an interval, as a share of the usual interval.
    """

    half_lives: tuple[float, ...] = (1.0, 10.0, 30.0, 90.0)
    decays: tuple[float, ...] = (0.3, 0.7)
    chances_power: float = 0.7
    shrinkage: float = 5.0
    least_interval: float = 0.1


class Repeats(Term[RepeatsConfig]):
    """A weighted sum of signs that an item of the user's is wanted again. Others get nothing.

    An item that was only viewed or put in the cart has signs of its own.
    """

    name = "repeats"
    config_class = RepeatsConfig
    weighed_on = "own items"
    has_event_contributions = False

    @classmethod
    def configure(cls, traits: LogTraits, events: Interactions) -> RepeatsConfig | None:
        return RepeatsConfig() if traits.has_repeats else None

    @classmethod
    def weight_priors(
        cls, config: RepeatsConfig, traits: LogTraits, occasion: Occasion
    ) -> list[WeightPrior]:
        return [WeightPrior(usual, least=-np.inf) for usual in _USUAL_WEIGHTS.values()]

    @classmethod
    def fit(cls, config: RepeatsConfig, context: TermContext, stage: Stage) -> State:
        """How much more than others each item is chosen again, and at what interval."""
        events = stage.sample
        habits = _habits(config, events, last_times(events))
        items = events.histories.values
        n_items = len(context.catalogue)
        is_choice = events.is_liked & (events.types >= EventType.CHOICE)
        again = (events.repeats - 1) * is_choice
        chances = habits.first_orders**config.chances_power * is_choice
        rate = (again.sum() + 1) / (chances.sum() + 1)
        observed = np.bincount(items, again, n_items) + config.shrinkage
        expected = np.bincount(items, rate * chances, n_items) + config.shrinkage
        n_users = np.bincount(items, is_choice, n_items) + config.shrinkage

        first, last = _clock(habits, context.traits)
        has_interval = (again > 0) & (first > last)
        logs = np.log((first - last)[has_interval] / again[has_interval])
        usual = float(logs.mean()) if len(logs) else 0.0
        n_intervals = np.bincount(items[has_interval], minlength=n_items) + config.shrinkage
        departures = np.bincount(items[has_interval], logs - usual, n_items) / n_intervals
        return {
            "rate": rate,
            "log_times": np.log1p(np.bincount(items, again, n_items) / n_users).astype(np.float32),
            "log_rates": np.log(observed / expected).astype(np.float32),
            "usual_interval": np.exp(usual),
            "log_intervals": departures.astype(np.float32),
        }

    def add_scores(self, scores: Float64, query: TermQuery, weights: Float64) -> None:
        own = query.events.histories
        scores[own.row_indices, own.values] += self._signals(query)[1] @ weights

    def contributions(
        self, query: TermQuery, listed: ListedItems, weights: Float64
    ) -> list[Contributions]:
        events = query.events
        places = listed.own_events
        is_own = places >= 0
        if not is_own.any():
            return []
        habits, signals = self._signals(query)
        if query.timeline is not None:
            # "Ago" is from now, even where the score is for the end of the last visit.
            habits = self._habits_at(query, np.full(query.users.size, query.timeline.now))
        values = np.zeros((len(places), 1))
        values[is_own, 0] = signals[places[is_own]] @ weights

        def describe(row: int, _: int) -> Statement | None:
            if not is_own[row]:
                return None
            text = repeat_text(events, habits, int(places[row]), self.context.traits)
            return Statement("repeat", text, (self.context.catalogue.ids[listed.items[row]],))

        return [WordedContributions(values, describe)]

    def signals(self, query: TermQuery, candidates: Ragged, n_weights: int) -> Float64:
        """The candidates must be the users' own items, in the sequence of their histories."""
        _, signals = self._signals(query)
        return signals[np.isin(query.events.histories.pair_keys, candidates.pair_keys)]

    def _signals(self, query: TermQuery) -> tuple[Habits, Float64]:
        """The habits, and a row of signals for each event, in the sequence of `_USUAL_WEIGHTS`."""
        if self.name not in query.memo:
            habits = self._habits_at(query, query.times)
            query.memo[self.name] = (habits, self._signals_of(query.events, habits))
        found: tuple[Habits, Float64] = query.memo[self.name]
        return found

    def _habits_at(self, query: TermQuery, times: Float64) -> Habits:
        """A history may end after "now", which a few later events do not move."""
        events = query.events
        return _habits(self.config, events, np.fmax(times, last_times(events.standing())))

    def _signals_of(self, events: Interactions, habits: Habits) -> Float64:
        is_choice = events.is_liked & (events.types >= EventType.CHOICE)
        is_step = events.types < EventType.CHOICE
        users = events.histories.row_indices
        log_times = np.log(events.repeats)
        by_days = np.log1p(habits.by_days)
        lateness = self._lateness(events, habits)
        of_choices = [
            np.ones(len(events)),
            log_times,
            *np.log1p(habits.by_orders).T,
            np.log1p(habits.last_orders),
            np.log1p(habits.first_orders),
            np.log1p(habits.n_orders),
            np.log1p(np.bincount(users, is_choice, events.n_histories))[users],
            self._log_user_rates(events, habits, is_choice)[users],
            _of_items(self.state["log_rates"], events.histories.values),
            _of_items(self.state["log_times"], events.histories.values),
            np.minimum(lateness, 0),
            np.maximum(lateness, 0),
            *by_days.T,
        ]
        is_view = events.types == EventType.VIEW
        of_steps = [is_view, ~is_view, log_times, *by_days.T[:2]]
        return np.vstack([np.array(of_choices) * is_choice, np.array(of_steps) * is_step]).T

    def _log_user_rates(self, events: Interactions, habits: Habits, is_choice: Bool) -> Float64:
        """How much more than others each user chooses their items again."""
        users = events.histories.row_indices
        chances = habits.first_orders**self.config.chances_power * is_choice
        observed = np.bincount(users, (events.repeats - 1) * is_choice, events.n_histories)
        expected = np.bincount(users, self.state["rate"] * chances, events.n_histories)
        shrinkage = self.config.shrinkage
        return np.asarray(np.log((observed + shrinkage) / (expected + shrinkage)))

    def _lateness(self, events: Interactions, habits: Habits) -> Float64:
        """The log of the wait since an item's last event, over the interval that is to be expected.

        That is the mean of the user's own intervals and one of the item's among all users.
        """
        first, last = _clock(habits, self.context.traits)
        usual = self.state["usual_interval"]
        of_items = usual * np.exp(_of_items(self.state["log_intervals"], events.histories.values))
        intervals = (first - last + of_items) / events.repeats
        least = self.config.least_interval * usual
        return np.asarray(np.nan_to_num(np.log((last + least) / (intervals + least))))


def _habits(config: RepeatsConfig, events: Interactions, ends: Float64) -> Habits:
    return Habits.of(events, ends, np.array(config.half_lives), np.array(config.decays))


def _clock(habits: Habits, traits: LogTraits) -> tuple[Float64, Float64]:
    """How long ago the first and the last event will be: in days or, without dates, in orders."""
    if traits.is_dated:
        return habits.first_days, habits.last_days
    return habits.first_orders + 1, habits.last_orders + 1


def _of_items(values: Float32, items: Int32) -> Float64:
    """An item that is newer than the values gets 0."""
    return np.where(items < len(values), values.take(items, mode="clip"), 0.0).astype(np.float64)
