"""The term of lasting taste in counted events: a sparse regression of each item on the others."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kgmotif.arrays import Float64, Int32, Ragged, SparseMatrix
from kgmotif.data.interactions import Interactions
from kgmotif.models.contributions import Contributions, EventContributions
from kgmotif.models.listed_items import ListedItems
from kgmotif.models.neighbours import PairCounting, find_neighbours, neighbour_weights
from kgmotif.models.sparse_ease import regress_on_neighbours
from kgmotif.models.storage import State
from kgmotif.models.taste.query import TermQuery
from kgmotif.models.taste.sampling import sampled_users
from kgmotif.models.taste.sparse_sums import summed_rows, sums_at
from kgmotif.models.taste.term import Stage, Term, TermContext, WeightPrior
from kgmotif.models.taste.traits import LogTraits, Occasion

_DENSE_USERS_AN_ITEM = 100


@dataclass(frozen=True)
class ItemRegressionConfig:
    """The constants of `ItemRegression`.

    Attributes:
        tells_next: Whether it takes part in "next" too. Dense sequences do better without.
        neighbours: How many items each past item speaks for: its nearest by their users' cosine.
        reach: That cosine counts, of a long history, the pairs of each event with twice this many.
        shrinkage: Added to each item's number of users in the cosine.
        penalty: The ridge penalty.
        usual_length: A user with this many items has the weight 1, and one with more has less.
        steps: Those of conjugate gradients.
        most_events: It learns from a sample of users who have this many events.
        rarity_power: A weight is divided by this power of its item's count, which the prior tells.
        length_power: A history's sum is divided by this power of its total weight.
        knee: A sum counts in full below about this, and by its square root above.
        usual_later_weight: Where stacking starts each of its weights for "later", or without times.
        usual_next_weight: The same for the other occasions.
    """

    tells_next: bool = True
    neighbours: int = 100
    reach: int = 100
    shrinkage: float = 5.0
    penalty: float = 300.0
    usual_length: float = 100.0
    steps: int = 5
    most_events: int = 3_000_000
    rarity_power: float = 0.5
    length_power: float = 0.5
    knee: float = 0.05
    usual_later_weight: float = 1.0
    usual_next_weight: float = 0.1


class ItemRegression(Term[ItemRegressionConfig]):
    """Each past item adds its weight in the item's regression, and the sum then counts by its root.

    The root is one factor on all the past items' parts, so those still add up to the term. There is
    a weight for the whole history and, with dates, one for the history faded by elapsed time.
    """

    name = "item_regression"
    config_class = ItemRegressionConfig

    @classmethod
    def configure(cls, traits: LogTraits, events: Interactions) -> ItemRegressionConfig | None:
        is_dense = len(events) > _DENSE_USERS_AN_ITEM * np.count_nonzero(events.item_counts())
        config = ItemRegressionConfig(tells_next=traits.has_baskets or not is_dense)
        is_used = any(cls.weight_priors(config, traits, each) for each in traits.occasions)
        return config if is_used else None

    @classmethod
    def weight_priors(
        cls, config: ItemRegressionConfig, traits: LogTraits, occasion: Occasion
    ) -> list[WeightPrior]:
        is_lasting = occasion == "later" or not traits.is_timed
        if not is_lasting and not config.tells_next:
            return []
        usual = config.usual_later_weight if is_lasting else config.usual_next_weight
        return [WeightPrior(usual)] * (2 if traits.is_dated else 1)

    @classmethod
    def fit(cls, config: ItemRegressionConfig, context: TermContext, stage: Stage) -> State:
        """A typical item's strongest weight is scaled to 1."""
        users = sampled_users(stage.sample.histories.lengths, config.most_events, stage.random)
        events = stage.sample.select(users)
        events = events.keep(events.is_liked).shuffled(stage.random)
        histories = events.histories
        user_weights = np.sqrt(config.usual_length / (histories.lengths + 10))
        counts = events.item_counts()
        norms = np.sqrt(counts + config.shrinkage)
        by_event = user_weights[histories.row_indices]
        counting = PairCounting(np.ones(2 * config.reach + 1), by_event, norms, norms, 0.0)
        neighbours = find_neighbours(histories, counting, config.neighbours).rows
        rows, weights = regress_on_neighbours(
            histories, user_weights, neighbours, config.penalty, config.steps
        )
        weights /= (counts[rows.values] + 2 * config.shrinkage) ** config.rarity_power
        linked = np.flatnonzero(rows.lengths)
        if len(linked):
            strongest = np.maximum.reduceat(np.abs(weights), rows.offsets[linked])
            weights /= np.average(strongest, weights=counts[linked])
        return SparseMatrix(rows, weights).to_state()

    def add_scores(self, scores: Float64, query: TermQuery, weights: Float64) -> None:
        items, sums = self._sums(query)
        scores[items.row_indices, items.values] += (sums * self._factors(sums)) @ weights

    def scores_of(self, query: TermQuery, items: Ragged, weights: Float64) -> Float64:
        return self.signals(query, items, len(weights)) @ weights

    def signals(self, query: TermQuery, candidates: Ragged, n_weights: int) -> Float64:
        by_event = self._event_weights(query)
        sums = sums_at(self._matrix, query.events.histories, by_event, candidates, self.n_items)
        return sums * self._factors(sums)

    def contributions(
        self, query: TermQuery, listed: ListedItems, weights: Float64
    ) -> list[Contributions]:
        links = neighbour_weights(self._matrix, listed, np.ones(len(query.events)))
        by_event = self._event_weights(query)
        factors = self._factors(listed.sums(links, by_event)) * weights
        links *= listed.products(factors, by_event)
        return [EventContributions(links)]

    def event_scores(
        self, query: TermQuery, items: Int32, weights: Float64, shares: Float64
    ) -> Float64:
        by_event = self._event_weights(query)
        both = np.hstack([by_event, by_event * shares[:, None]])
        scores = np.zeros(len(self.context.catalogue))
        reached, sums = summed_rows(self._matrix, query.events.histories, both, len(scores))
        of_all, of_shares = np.hsplit(sums, 2)
        scores[reached.values] = (of_shares * self._factors(of_all)) @ weights
        return scores[items]

    def _sums(self, query: TermQuery) -> tuple[Ragged, Float64]:
        n_items = len(self.context.catalogue)
        histories = query.events.histories
        return summed_rows(self._matrix, histories, self._event_weights(query), n_items)

    def _factors(self, sums: Float64) -> Float64:
        return np.asarray(1 / np.sqrt(np.abs(sums) + self.config.knee))

    def _event_weights(self, query: TermQuery) -> Float64:
        power = self.config.length_power
        lasting = query.by_position(query.liked_weights, np.ones(1), power)
        if not self.context.traits.is_dated:
            return lasting
        return np.column_stack([lasting, query.by_time(query.liked_weights, power)])

    @cached_property
    def _matrix(self) -> SparseMatrix:
        return SparseMatrix.from_state(self.state)
