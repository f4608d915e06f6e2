"""What a term of the score implements, and what it is given to fit and to score."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Generic, Literal, NamedTuple, TypeVar

import numpy as np

from kgmotif.arrays import Float64, Int32, Ragged
from kgmotif.compiled import slices
from kgmotif.data.interactions import Interactions
from kgmotif.derived import Deriver
from kgmotif.features.catalogue import Catalogue
from kgmotif.features.matrix import ItemFeatures
from kgmotif.models.contributions import ITEMS_AT_ONCE, Contributions, EventContributions
from kgmotif.models.listed_items import ListedItems
from kgmotif.models.storage import State
from kgmotif.models.taste.network.architecture import NetworkConfig
from kgmotif.models.taste.query import TermQuery
from kgmotif.models.taste.traits import LogTraits, Occasion
from kgmotif.models.taste.weighting import EventWeighting

Config = TypeVar("Config")
SomeTerm = TypeVar("SomeTerm", bound="Term[Any]")


@dataclass(frozen=True)
class NoConstants:
    """The config of a term that has no constants."""


class WeightPrior(NamedTuple):
    """What stacking assumes of one of a term's weights before it sees any event.

    Attributes:
        usual: Where the weight stays if there are too few events to move it.
        least: Its lower bound. It is 0 wherever a reason could otherwise count backwards.
    """

    usual: float
    least: float = 0.0


@dataclass(frozen=True, eq=False)
class TermContext:
    """What all the terms of one model share.

    Attributes:
        catalogue: The items, which may have grown in number since the fit.
        features: The features that the fit knew, for all those items.
        item_counts: Each item's number of users. While stacking, it leaves out held-out events.
        traits: What kind of log the model is fitted on.
        weighting: How much each past event counts.
        network: The constants of the network.
        terms: The terms that are listed before the one that is given this context.
    """

    catalogue: Catalogue
    features: ItemFeatures
    item_counts: Float64
    traits: LogTraits
    weighting: EventWeighting
    network: NetworkConfig
    terms: "tuple[Term[Any], ...]" = ()

    @cached_property
    def item_shares(self) -> Float64:
        """Each item's share of `item_counts`."""
        return np.asarray(self.item_counts / max(self.item_counts.sum(), 1))

    def term(self, kind: type[SomeTerm]) -> SomeTerm:
        """The one of `terms` that has this class."""
        return next(term for term in self.terms if isinstance(term, kind))

    def with_term(self, term: "Term[Any]") -> "TermContext":
        """The context of the term that follows this one."""
        return replace(self, terms=(*self.terms, term))


@dataclass(frozen=True, eq=False)
class Stage:
    """The events that a term is to learn from.

    A term is fitted several times: without the events on which its weights are learned, for each
    set of those, and then on all events.

    Attributes:
        sample: The weighted events of all users, or of a random sample if there are very many.
        network: The network's parameters so far, with its `layout` and its `feature_weights`.
        relation_weights: How much each relation of the features guides people's choices.
        random: The fit's one source of random numbers.
    """

    sample: Interactions
    network: State
    relation_weights: Float64
    random: np.random.Generator


class Term(ABC, Deriver, Generic[Config]):
    """One summand of the score of `taste`.

    A new term is a file in `terms/` and an entry in `terms.TERMS`. It needs a `name`, `add_scores`
    and `contributions`. Fitting, stacking, saving, scoring, explaining and muting then take it in.
    `terms.item_prior` is the shortest example, and `terms.cooccurrence` one that learns something.
    The kind of its contributions decides its reasons: see `models.contributions`.

    Its scores must be linear in its `weights`, of which stacking learns a set for each occasion.
    What it works out for all items should be `derived_by_item` or `derived_once`, so that neither a
    posted item nor the loading of a large model has that done again.

    Args:
        config: An instance of `config_class`. It is stored with the model.
        context: What all terms share.
        state: What `fit` gave.

    Attributes:
        name: Its key in the model file.
        config_class: A frozen dataclass of every constant that affects its scores.
        weighed_on: The held-out choices that its weights are learned from: those of items that are
            new to their user, those of their own items, or none.
        has_event_contributions: False spares muting and boosting the search for any.
    """

    name: ClassVar[str]
    config_class: ClassVar[type[Any]] = NoConstants
    weighed_on: ClassVar[Literal["new items", "own items", "nothing"]] = "new items"
    has_event_contributions: ClassVar[bool] = True

    def __init__(self, config: Config, context: TermContext, state: State) -> None:
        self.config = config
        self.context = context
        self.state = state

    @property
    def n_items(self) -> int:
        """The size of the catalogue."""
        return len(self.context.catalogue)

    @classmethod
    def configure(cls, traits: LogTraits, events: Interactions) -> Any:
        """Its config for a fit on these events, or None if it does not suit them."""
        return cls.config_class()

    @classmethod
    def weight_priors(
        cls, config: Config, traits: LogTraits, occasion: Occasion
    ) -> list[WeightPrior]:
        """The weights that it has on an occasion: by default one. With none, it takes no part."""
        return [WeightPrior(usual=1.0)]

    @classmethod
    def fit(cls, config: Config, context: TermContext, stage: Stage) -> State:
        """What it learns from the events, as arrays and JSON values. By default nothing."""
        return {}

    @abstractmethod
    def add_scores(self, scores: Float64, query: TermQuery, weights: Float64) -> None:
        """Add to `scores`, which has a row for each user and a column for each item."""

    def scores_of(self, query: TermQuery, items: Ragged, weights: Float64) -> Float64:
        """Its score of each of a row of items for each user. By default it scores all items."""
        scores = np.zeros((query.users.size, self.n_items))
        self.add_scores(scores, query, weights)
        return scores[items.row_indices, items.values]

    def add_rough_scores(self, scores: Float64, query: TermQuery, weights: Float64) -> float:
        """Like `add_scores` for one user, if quicker less exactly. Return the largest error."""
        self.add_scores(scores, query, weights)
        return 0.0

    @abstractmethod
    def contributions(
        self, query: TermQuery, listed: ListedItems, weights: Float64
    ) -> list[Contributions]:
        """What it adds to the items of the users' lists, in parts that sum to `add_scores`."""

    def event_scores(
        self, query: TermQuery, items: Int32, weights: Float64, shares: Float64
    ) -> Float64:
        """Its `EventContributions` times a share for each event, summed for each item.

        Muting and boosting ask this for many items at once. By default it builds the contributions,
        which a term may know how to avoid.
        """
        scores = np.zeros(len(items))
        for chunk in slices(len(items), ITEMS_AT_ONCE):
            listed = ListedItems.of_one(items[chunk], query.events.histories)
            for part in self.contributions(query, listed, weights):
                if isinstance(part, EventContributions):
                    scores[chunk] += part.values @ shares
        return scores

    def signals(self, query: TermQuery, candidates: Ragged, n_weights: int) -> Float64:
        """What each weight (column) multiplies in the score of each user's candidates (rows).

        By default it scores them once for each weight, with the others at 0.
        """
        return np.column_stack(
            [self.scores_of(query, candidates, one) for one in np.eye(n_weights)]
        )

    def levelled(self, query: TermQuery, weights: dict[str, Float64]) -> Float64 | None:
        """For a term that is weighed on nothing: its weights, given those of the earlier terms."""
        return None
