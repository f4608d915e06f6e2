"""The scorer of `taste`: it tells the occasion, weighs a history's events, and adds its terms."""

import logging
import threading
from copy import copy
from functools import cached_property
from typing import Any, Self

import numpy as np

from kgmotif.arrays import Float64, Int32, Int64, Ragged, spans
from kgmotif.data.dataset import Dataset
from kgmotif.derived import Derived
from kgmotif.features.shared_patterns import PatternVocabulary
from kgmotif.features.timeline import RecentChanges, Timeline
from kgmotif.mining.itemsets.database import Itemsets
from kgmotif.models.contributions import Contributions, ListContributions
from kgmotif.models.listed_items import ListedItems
from kgmotif.models.scorer import Scorer
from kgmotif.models.storage import State
from kgmotif.models.taste.config import TasteConfig
from kgmotif.models.taste.fitting import fit_taste
from kgmotif.models.taste.mix import Mix
from kgmotif.models.taste.profile import weighed_patterns
from kgmotif.models.taste.query import TermQuery, occasions_of
from kgmotif.models.taste.settings import TasteSettings, check_ranges
from kgmotif.models.taste.term import Term, TermContext
from kgmotif.models.taste.terms.feature_match import FeatureMatch
from kgmotif.models.taste.terms.item_embeddings import ItemEmbeddings
from kgmotif.models.taste.traits import Occasion
from kgmotif.models.taste.weighting import EventWeighting
from kgmotif.models.user_batch import UserBatch

log = logging.getLogger(__name__)


class _Latest(threading.local):
    """The users whom a thread has last asked about, and their queries."""

    users: UserBatch | None = None
    timeline: Timeline | None = None
    queries: list[tuple[Int64, TermQuery]]

    def __reduce__(self) -> tuple[Any, ...]:
        return _Latest, ()


class TasteScorer(Scorer[TasteSettings]):
    """A score is the sum of `terms`, with the weights of the occasion. Its parts are theirs."""

    name = "taste"
    settings_class = TasteSettings
    has_profiles = True
    can_reweigh = True
    has_costly_scores = True
    grows_quickly = True

    _changed_timeline: Timeline | None = None

    @classmethod
    def check_settings(cls, settings: TasteSettings) -> None:
        check_ranges(settings)

    def check_parameters(self) -> None:
        TasteConfig.from_state(self.parameters["config"])

    def learn(self) -> State:
        n_poor = np.count_nonzero(self.events.ratings < self.poor_below)
        if n_poor:
            log.info(f"{n_poor:,} ratings are below {self.poor_below:.3g}, and count as poor.")
        seed = self.settings.seed
        return fit_taste(self.config, self.catalogue, self.events, self._weighting, seed)

    def scores(self, users: UserBatch) -> Float64:
        queries = self._queries(users)
        if len(queries) == 1:
            [(_, query)] = queries
            return self.mixes[query.occasion].scores(self.terms, query)
        scores = np.empty((users.size, len(self.catalogue)))
        for people, query in queries:
            scores[people] = self.mixes[query.occasion].scores(self.terms, query)
        return scores

    def scores_of(self, users: UserBatch, items: Ragged) -> Float64:
        queries = self._queries(users)
        if len(queries) == 1:
            [(_, query)] = queries
            return self.mixes[query.occasion].scores_of(self.terms, query, items)
        scores = np.empty(len(items.values))
        for people, query in queries:
            own = self.mixes[query.occasion].scores_of(self.terms, query, items.take(people))
            scores[spans(items.offsets[people], items.lengths[people])] = own
        return scores

    def rough_scores(self, user: UserBatch) -> tuple[Float64, float] | None:
        [(_, query)] = self._queries(user)
        mix = self.mixes[query.occasion]
        return mix.rough_scores(self.terms, query) if ItemEmbeddings.name in mix.weights else None

    def contributions(self, user: UserBatch, items: Int32) -> list[Contributions]:
        [(_, query)] = self._queries(user)
        listed = ListedItems.of_one(items, query.events.histories)
        return self.mixes[query.occasion].contributions(self.terms, query, listed)

    def list_contributions(self, users: UserBatch, listed: ListedItems) -> ListContributions:
        groups = []
        for people, query in self._queries(users):
            own = listed.select(people, query.events.histories)
            parts = self.mixes[query.occasion].contributions(self.terms, query, own)
            groups.append((people, parts))
        return ListContributions.of(listed, groups)

    def event_scores(self, user: UserBatch, items: Int32, shares: Float64) -> Float64:
        [(_, query)] = self._queries(user)
        return self.mixes[query.occasion].event_scores(self.terms, query, items, shares)

    def patterns_of_all(self, users: UserBatch) -> list[tuple[Itemsets, Float64 | None]]:
        return weighed_patterns(self, users)

    @cached_property
    def vocabulary(self) -> PatternVocabulary:
        features = self.features
        merits = self._context.term(FeatureMatch).merits
        max_facts = self.settings.max_facts
        return PatternVocabulary(features.shared_by_item, features.fitted.index, merits, max_facts)

    def with_recent(self, changes: RecentChanges) -> Self:
        if self.timeline is None:
            return self
        # These are built first, so that every such copy shares them and what they cache.
        assert self.terms
        assert self.vocabulary
        changed = copy(self)
        changed._changed_timeline = self.timeline.with_changes(changes)
        return changed

    def with_items(self, data: Dataset) -> Self:
        scorer = super().with_items(data)
        if scorer is self:
            return self
        scorer._changed_timeline = self._changed_timeline
        vars(scorer).update(config=self.config, _fitted_timeline=self._fitted_timeline)
        if data.keeps_items_of(self.data):
            scorer._of_terms = {name: dict(derived) for name, derived in self._of_terms.items()}
        return scorer

    def derived_state(self) -> State:
        of_terms = {term.name: term.derived_state() for term in self.terms}
        return super().derived_state() | {"terms": of_terms}

    def inherit_state(self, state: State) -> None:
        super().inherit_state(state)
        for term in self.terms:
            term.inherit_state(state["terms"][term.name])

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
    def terms(self) -> tuple[Term[Any], ...]:
        """The fitted terms, in order."""
        return self._context.terms

    @cached_property
    def mixes(self) -> dict[Occasion, Mix]:
        """The weights of the terms on each occasion."""
        return {occasion: Mix(**mix) for occasion, mix in self.parameters["mixes"].items()}

    @property
    def timeline(self) -> Timeline | None:
        """When everyone chose what, with any posted events; None if the events have no dates."""
        return self._changed_timeline or self._fitted_timeline

    @cached_property
    def _fitted_timeline(self) -> Timeline | None:
        stored = self.parameters["timeline"]
        return None if stored is None else Timeline(self.data.interactions, **stored)

    def _queries(self, users: UserBatch) -> list[tuple[Int64, TermQuery]]:
        """The people of each occasion, and their query.

        The latest are kept, since the lists' reasons need what their scores have worked out.
        """
        latest = self._latest
        timeline = self.timeline
        if latest.users is users and latest.timeline is timeline:
            return latest.queries
        queries = []
        for occasion, people in occasions_of(users, self.config.traits, timeline):
            own = users if len(people) == users.size else users.select(people)
            queries.append((people, TermQuery.of(own, occasion, self._weighting, timeline)))
        vars(latest).update(users=users, timeline=timeline, queries=queries)
        return queries

    @cached_property
    def _latest(self) -> _Latest:
        return _Latest()

    @cached_property
    def _context(self) -> TermContext:
        config = self.config
        counts = self.catalogue.item_counts
        context = TermContext(
            self.catalogue, self.features, counts, config.traits, self._weighting, config.network
        )
        for kind, of_term in config.terms.items():
            term = kind(of_term, context, self.parameters["terms"][kind.name])
            term.derived = self._of_terms.setdefault(kind.name, {})
            context = context.with_term(term)
        return context

    @cached_property
    def _of_terms(self) -> dict[str, Derived]:
        """What each term has derived, here or for fewer items."""
        return {}

    @cached_property
    def _weighting(self) -> EventWeighting:
        config = self.config.weighting
        worst_below = self._rating_limit(config.worst_share)
        has_counts = self.poor_below == -np.inf and len(self.catalogue.stats.some_ratings) > 0
        return EventWeighting(config, self.config.traits.is_timed, worst_below, has_counts)

    def _rating_limit(self, share_of_scale: float) -> float:
        """The rating at a share of the scale. A limit that the user has set stands for any."""
        given = self.settings.poor_below
        return self.catalogue.stats.rating_at(share_of_scale) if given is None else given
