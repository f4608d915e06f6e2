"""The term of items that people choose together, counted outright.

Embeddings smooth over the exact pairs, which matter most where events are few.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kgmotif.arrays import Float64, Int32, Ragged, SparseMatrix
from kgmotif.models.contributions import Contributions, EventContributions
from kgmotif.models.listed_items import ListedItems
from kgmotif.models.neighbours import (
    PairCounting,
    add_neighbour_scores,
    find_neighbours,
    neighbour_weights,
)
from kgmotif.models.storage import State
from kgmotif.models.taste.query import TermQuery
from kgmotif.models.taste.sparse_sums import sums_at
from kgmotif.models.taste.term import Stage, Term, TermContext, WeightPrior
from kgmotif.models.taste.traits import LogTraits, Occasion
from kgmotif.models.taste.weighting import liked_weights


@dataclass(frozen=True)
class CooccurrenceConfig:
    """The constants of `Cooccurrence`.

    Attributes:
        neighbours: How many items each item keeps.
        reach: Events further apart in a history are no pair, so the cost stays linear.
        untimed_reach: The same for the events of a set.
        distance_decay: What a pair's count is multiplied by for each step between its events.
        backward_weight: What a pair counts when the past item came second.
        shrinkage: Added to each item's number of users, which discounts chance pairs.
        decay: When scoring, what a past event's weight is multiplied by for each later one.
        length_power: A history's sum is divided by this power of its total weight.
        usual_weight: Where stacking starts.
    """

    neighbours: int = 200
    reach: int = 12
    untimed_reach: int = 150
    distance_decay: float = 0.6
    backward_weight: float = 0.5
    shrinkage: float = 5.0
    decay: float = 0.4
    length_power: float = 0.75
    usual_weight: float = 1.5


class Cooccurrence(Term[CooccurrenceConfig]):
    """Each past item adds to its neighbours. A typical item's strongest has the weight 1."""

    name = "cooccurrence"
    config_class = CooccurrenceConfig

    @classmethod
    def weight_priors(
        cls, config: CooccurrenceConfig, traits: LogTraits, occasion: Occasion
    ) -> list[WeightPrior]:
        return [] if occasion == "later" else [WeightPrior(config.usual_weight)]

    @classmethod
    def fit(cls, config: CooccurrenceConfig, context: TermContext, stage: Stage) -> State:
        """In a sequence, a pair counts by how closely one event follows the other.

        In a set, which is a basket or a history without times, it counts less the larger the set.
        """
        events = stage.sample
        traits = context.traits
        if traits.is_timed and not traits.has_baskets:
            distances = np.arange(-config.reach, config.reach + 1)
            by_direction = np.where(distances < 0, config.backward_weight, 1)
            by_distance = config.distance_decay ** np.abs(distances) * by_direction
            by_event = events.is_liked * context.weighting.gains(events)
        else:
            if traits.is_timed:
                log = events.standing().chosen()
                events = log.take(slice(None), log.by_order().offsets)
            events = events.shuffled(stage.random)
            by_distance = np.ones(2 * config.untimed_reach + 1)
            sizes = events.histories.lengths[events.histories.row_indices]
            by_event = liked_weights(events) / np.sqrt(sizes)
        histories = events.histories
        counts = events.item_counts()
        norms = counts + config.shrinkage
        counting = PairCounting(by_distance, by_event, norms, np.sqrt(norms), 0.0)
        rows, weights = find_neighbours(histories, counting, config.neighbours)
        linked = np.flatnonzero(rows.lengths)
        if len(linked):
            weights /= np.average(weights[rows.offsets[linked]], weights=counts[linked])
        return SparseMatrix(rows, weights).to_state()

    def add_scores(self, scores: Float64, query: TermQuery, weights: Float64) -> None:
        by_event = self._event_weights(query, weights)
        add_neighbour_scores(scores, self._neighbours, query.events.histories, by_event)

    def scores_of(self, query: TermQuery, items: Ragged, weights: Float64) -> Float64:
        by_event = self._event_weights(query, weights)[:, None].copy()
        sums = sums_at(self._neighbours, query.events.histories, by_event, items, self.n_items)
        return sums[:, 0]

    def contributions(
        self, query: TermQuery, listed: ListedItems, weights: Float64
    ) -> list[Contributions]:
        by_event = self._event_weights(query, weights)
        return [EventContributions(neighbour_weights(self._neighbours, listed, by_event))]

    def event_scores(
        self, query: TermQuery, items: Int32, weights: Float64, shares: Float64
    ) -> Float64:
        scores = np.zeros((1, len(self.context.catalogue)))
        by_event = shares * self._event_weights(query, weights)
        add_neighbour_scores(scores, self._neighbours, query.events.histories, by_event)
        return np.asarray(scores[0, items])

    def _event_weights(self, query: TermQuery, weights: Float64) -> Float64:
        decays = query.weighting.decays([self.config.decay])
        recency = query.by_position(query.liked_weights, decays, self.config.length_power)
        return np.asarray(weights[0] * recency[:, 0])

    @cached_property
    def _neighbours(self) -> SparseMatrix:
        return SparseMatrix.from_state(self.state)
