"""The term of items that people choose together, counted outright.

Embeddings smooth over the exact pairs, which matter most where events are few.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kgmotif.arrays import Float64, Int32, SparseMatrix
from kgmotif.models.contributions import Contributions, EventContributions
from kgmotif.models.neighbours import (
    PairCounting,
    add_neighbour_scores,
    find_neighbours,
    neighbour_weights,
)
from kgmotif.models.storage import State
from kgmotif.models.taste.term import Stage, Term, TermContext, WeightPrior
from kgmotif.models.taste.weighting import liked_weights
from kgmotif.models.user_batch import UserBatch


@dataclass(frozen=True)
class CooccurrenceConfig:
    """The constants of `Cooccurrence`.

    Attributes:
        neighbours: How many items each item keeps.
        reach: Events further apart in a history are no pair, so the cost stays linear.
        untimed_reach: The same for events without times.
        distance_decay: What a pair's count is multiplied by for each step between its events.
        backward_weight: What a pair counts when the past item came second.
        shrinkage: Added to each item's number of users, which discounts chance pairs.
        decay: When scoring, what a past event's weight is multiplied by for each later one.
        usual_weight: Where stacking starts.
    """

    neighbours: int = 200
    reach: int = 12
    untimed_reach: int = 150
    distance_decay: float = 0.6
    backward_weight: float = 0.5
    shrinkage: float = 5.0
    decay: float = 0.4
    usual_weight: float = 1.5


class Cooccurrence(Term[CooccurrenceConfig]):
    """Each past item adds to its neighbours. A typical item's strongest has the weight 1."""

    name = "cooccurrence"
    config_class = CooccurrenceConfig

    @classmethod
    def weight_priors(cls, config: CooccurrenceConfig, context: TermContext) -> list[WeightPrior]:
        return [WeightPrior(config.usual_weight)]

    @classmethod
    def fit(cls, config: CooccurrenceConfig, context: TermContext, stage: Stage) -> State:
        """With times, a pair counts by how closely one event follows the other.

        Without, it counts less in a longer history, which the sample has in random order.
        """
        histories = stage.sample.histories
        if context.weighting.is_timed:
            distances = np.arange(-config.reach, config.reach + 1)
            by_direction = np.where(distances < 0, config.backward_weight, 1)
            by_distance = config.distance_decay ** np.abs(distances) * by_direction
            by_event = np.sign(liked_weights(stage.sample))
        else:
            by_distance = np.ones(2 * config.untimed_reach + 1)
            by_event = liked_weights(stage.sample) / np.sqrt(
                histories.lengths[histories.row_indices]
            )
        counts = stage.sample.item_counts()
        norms = counts + config.shrinkage
        counting = PairCounting(by_distance, by_event, norms, np.sqrt(norms), 0.0)
        rows, weights = find_neighbours(histories, counting, config.neighbours)
        linked = np.flatnonzero(rows.lengths)
        if len(linked):
            weights /= np.average(weights[rows.offsets[linked]], weights=counts[linked])
        return SparseMatrix(rows, weights).to_state()

    def add_scores(self, scores: Float64, users: UserBatch) -> None:
        weights = self._event_weights(users)
        add_neighbour_scores(scores, self._neighbours, users.events.histories, weights)

    def contributions(self, user: UserBatch, items: Int32) -> list[Contributions]:
        past = user.events.histories.values
        values = neighbour_weights(self._neighbours, past, self._event_weights(user), items)
        return [EventContributions(values)]

    def _event_weights(self, users: UserBatch) -> Float64:
        recency = self.context.weighting.of_liked_items(users.events, self.config.decay)
        return np.asarray(self.weights[0] * recency)

    @cached_property
    def _neighbours(self) -> SparseMatrix:
        return SparseMatrix.from_state(self.state)
