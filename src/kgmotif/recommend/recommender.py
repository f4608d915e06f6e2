"""A scorer, with what the verbs keep between calls."""

from functools import cached_property
from typing import Any

from kgmotif.data.dataset import Dataset
from kgmotif.errors import InputError
from kgmotif.explain.why_not import ignored_note
from kgmotif.explain.wording import Wording
from kgmotif.features.timeline import RecentChanges
from kgmotif.models.scorer import AnyScorer
from kgmotif.recommend.shared_facts import SharedFacts
from kgmotif.recommend.steering.filters import Filter, filters_of, standing_filters
from kgmotif.recommend.steering.matching import Matcher
from kgmotif.recommend.steering.names import FactNames
from kgmotif.recommend.steering.options import Steering, SteeringOptions
from kgmotif.recommend.steering.reweighing import Reweighing
from kgmotif.recommend.steering.selection import Selector
from kgmotif.recommend.steering.steered_scorer import SteeredScorer
from kgmotif.recommend.steering.word_names import WordNames


class Recommender:
    """What a fitted `Model` holds. Each part is built when a call first needs it.

    Attributes:
        hidden_users: Deleted users, whom the data holds until the next fit. They get no answers.
    """

    def __init__(self, scorer: AnyScorer, hidden_users: frozenset[str] = frozenset()) -> None:
        self.scorer = scorer
        self._fitted_scorer = scorer
        self.hidden_users = hidden_users

    def with_items(self, data: Dataset) -> "Recommender":
        """The same for data that has the same events, and more items or facts."""
        if data is self.scorer.data:
            return self
        return Recommender(self.scorer.with_items(data), self.hidden_users)

    def with_recent(self, changes: RecentChanges) -> "Recommender":
        """The same with these changes since the fit, in place of any others. It keeps its parts."""
        scorer = self._fitted_scorer.with_recent(changes)
        if scorer is self.scorer:
            return self
        moved = Recommender(scorer)
        vars(moved).update(vars(self), scorer=scorer)
        return moved

    def steered(self, options: SteeringOptions) -> SteeredScorer:
        """The scorer with one call's options, once they are checked and their facts are found."""
        if not options:
            return SteeredScorer(self.scorer, self._standing_filters, None, 0.0)
        steering = Steering.of(options)
        if steering.diversity and len(self.scorer.catalogue.features) == 0:
            raise InputError("Diversity compares items' facts. Fit the model with a graph.")
        filters = list(self._standing_filters)
        if steering.require or steering.exclude:
            filters += filters_of(steering, self.matcher)
        ignored = None
        if steering.ignore:
            ignored = self.scorer.data.items.require("item", steering.ignore)
            filters.append(Filter(ignored, is_required=False, note=ignored_note()))
        reweighing = None
        if steering.factors:
            reweighing = Reweighing.of(self.scorer, self.names, steering.factors)
        return SteeredScorer(self.scorer, filters, reweighing, steering.diversity, ignored)

    @cached_property
    def wording(self) -> Wording:
        """The sentences of reasons."""
        return Wording(self.scorer)

    @cached_property
    def names(self) -> FactNames:
        """The names of all the items' features, also those that came after the fit."""
        features = self.scorer.catalogue.features
        return FactNames(features, WordNames(features, self.scorer.data))

    @cached_property
    def shared_facts(self) -> SharedFacts:
        """What similar items have in common, whatever the model."""
        return SharedFacts(self.scorer.catalogue, self.names)

    @cached_property
    def matcher(self) -> Matcher:
        """The items that a filter names."""
        data = self.scorer.data
        return Matcher(Selector(self.names, data.item_nodes), data)

    @cached_property
    def _standing_filters(self) -> list[Filter]:
        return standing_filters(self.scorer.data)

    def __reduce__(self) -> tuple[Any, ...]:
        # A copy or a pickle needs none of the caches, and cannot hold those of functions.
        return Recommender, (self.scorer, self.hidden_users)
