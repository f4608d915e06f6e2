"""The scorer of `taste`: it weighs a history's events, and then goes through its terms."""

import logging
from functools import cached_property
from typing import Any

import numpy as np

from kgmotif.arrays import Float64, Int32
from kgmotif.compiled import in_threads, slices
from kgmotif.features.informative import InformativeFeatures
from kgmotif.features.rates import Rates
from kgmotif.mining.itemsets.database import Itemsets
from kgmotif.models.contributions import Contributions
from kgmotif.models.scorer import Scorer
from kgmotif.models.storage import State
from kgmotif.models.taste.config import TasteConfig
from kgmotif.models.taste.fitting import fit_terms
from kgmotif.models.taste.network.config import TrainingConfig
from kgmotif.models.taste.settings import TasteSettings, check_ranges
from kgmotif.models.taste.term import Term, TermContext
from kgmotif.models.taste.terms.item_embeddings import ItemEmbeddings
from kgmotif.models.taste.terms.pattern_weights import PatternWeights, WeightedPatterns
from kgmotif.models.taste.weighting import EventWeighting
from kgmotif.models.user_batch import UserBatch

_USERS_MINED_AT_ONCE = 256

log = logging.getLogger(__name__)


class TasteScorer(Scorer[TasteSettings]):
    """A score is the sum of `terms`, and its contributions are theirs."""

    name = "taste"
    settings_class = TasteSettings
    has_profiles = True
    can_reweigh = True
    has_costly_scores = True

    @classmethod
    def check_settings(cls, settings: TasteSettings) -> None:
        check_ranges(settings)

    def check_parameters(self) -> None:
        TasteConfig.from_state(self.parameters["config"])

    def learn(self) -> State:
        n_poor = np.count_nonzero(~self.events.is_liked)
        if n_poor:
            log.info(f"{n_poor:,} ratings are below {self.poor_below:.3g}, and count as poor.")
        trained = self.with_parameters(self.learn_terms())
        everyone = np.arange(len(self.data.users), dtype=np.int32)
        return trained.with_profiles(trained.mine_profiles(everyone))

    def learn_terms(self) -> State:
        """The parameters without the users' profiles, which a cluster mines on its workers."""
        seed = self.settings.seed
        return fit_terms(self.config, self.catalogue, self.events, self._weighting, seed)

    def mine_profiles(self, users: Int32) -> WeightedPatterns:
        """What the model stores of these known users."""
        term = self._context.term(PatternWeights)

        def mine(part: slice) -> WeightedPatterns:
            return term.mine(self.known_users(users[part]))

        parts = in_threads(mine, slices(len(users), _USERS_MINED_AT_ONCE), "Mining profiles")
        return WeightedPatterns.stack(list(parts))

    def with_profiles(self, profiles: WeightedPatterns) -> State:
        """The parameters with the profiles of all known users."""
        terms = self.parameters["terms"]
        of_patterns = terms[PatternWeights.name] | {"state": profiles.to_state()}
        return self.parameters | {"terms": terms | {PatternWeights.name: of_patterns}}

    def scores(self, users: UserBatch) -> Float64:
        users = self._weighted(users)
        scores = np.zeros((users.size, len(self.catalogue)))
        for term in self.terms:
            term.add_scores(scores, users)
        return scores

    def contributions(self, user: UserBatch, items: Int32) -> list[Contributions]:
        user = self._weighted(user)
        return [part for term in self.terms for part in term.contributions(user, items)]

    def patterns(self, user: UserBatch) -> tuple[Itemsets, Float64]:
        return self._context.term(PatternWeights).profile(user)

    def shared_features(self, item: int, other: int) -> Int32:
        return self._informative.shared(item, other)

    @property
    def poor_below(self) -> float:
        return self._rating_limit(self.config.weighting.poor_share)

    @cached_property
    def config(self) -> TasteConfig:
        """The stored config or, before a fit, the one that suits the settings and the data."""
        if "config" in self.parameters:
            return TasteConfig.from_state(self.parameters["config"])
        return TasteConfig.suited_to(self.settings, self.catalogue)

    @property
    def training_config(self) -> TrainingConfig:
        """How the embeddings are trained for these settings and this data."""
        return ItemEmbeddings.configure(self.settings, self.catalogue.item_counts).training

    @property
    def terms(self) -> tuple[Term[Any], ...]:
        """The fitted terms, in order."""
        return self._context.terms

    @cached_property
    def _context(self) -> TermContext:
        rates = Rates.of(self.features, **self.parameters["rates"])
        counts = self.catalogue.item_counts
        context = TermContext(self.catalogue, self.features, counts, rates, self._weighting)
        for term, config in self.config.terms.items():
            stored = self.parameters["terms"][term.name]
            context = context.with_term(term(config, context, stored["state"], stored["weights"]))
        return context

    @cached_property
    def _weighting(self) -> EventWeighting:
        config = self.config.weighting
        worst_below = self._rating_limit(config.worst_share)
        has_counts = self.poor_below == -np.inf and len(self.catalogue.stats.some_ratings) > 0
        return EventWeighting(config, worst_below, has_counts)

    @cached_property
    def _informative(self) -> InformativeFeatures:
        return InformativeFeatures(self.features, self._context.rates)

    def _rating_limit(self, share_of_scale: float) -> float:
        """The rating at a share of the scale. A limit that the user has set stands for any."""
        given = self.settings.poor_below
        return self.catalogue.stats.rating_at(share_of_scale) if given is None else given

    def _weighted(self, users: UserBatch) -> UserBatch:
        return users._replace(events=self._weighting.weighted(users.events))
