"""The term of rare features that an item shares with past items.

One past item is enough to point to its sequel.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kgmotif.arrays import Float64, Int32
from kgmotif.features.similarity import FeatureSimilarity
from kgmotif.models.contributions import Contributions, EventContributions
from kgmotif.models.taste.term import Term, TermContext, WeightPrior
from kgmotif.models.user_batch import UserBatch


@dataclass(frozen=True)
class ContentSimilarityConfig:
    """The constants of `ContentSimilarity`.

    Attributes:
        most_items: Commoner features are left to patterns and embeddings, which bounds the cost.
        decay: What a past event's weight is multiplied by for each later one.
        usual_weight: Where stacking starts.
    """

    most_items: int = 150
    decay: float = 0.6
    usual_weight: float = 1.0


class ContentSimilarity(Term[ContentSimilarityConfig]):
    """Each feature that an item shares with a past item adds one over its number of items."""

    name = "content_similarity"
    config_class = ContentSimilarityConfig

    @classmethod
    def weight_priors(
        cls, config: ContentSimilarityConfig, context: TermContext
    ) -> list[WeightPrior]:
        return [WeightPrior(config.usual_weight)]

    def add_scores(self, scores: Float64, users: UserBatch) -> None:
        self._similarity.add_scores(scores, users.events.histories, self._event_weights(users))

    def contributions(self, user: UserBatch, items: Int32) -> list[Contributions]:
        past = user.events.histories.values
        values = self._similarity.between(items, past, self._event_weights(user))
        return [EventContributions(values)]

    def _event_weights(self, users: UserBatch) -> Float64:
        recency = self.context.weighting.of_liked_items(users.events, self.config.decay)
        return np.asarray(self.weights[0] * recency)

    @cached_property
    def _similarity(self) -> FeatureSimilarity:
        rates = self.context.rates
        is_used = (rates.feature_sizes <= self.config.most_items) & (rates.relation_weights > 0)
        weights = np.where(is_used, (rates.feature_sizes + 1.0) ** -0.5, 0.0)
        return FeatureSimilarity(self.context.features.weighted(weights))
