"""What a term of the score implements, and what it is given to fit and to score."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np

from kgmotif.arrays import Float64, Int32, Ragged
from kgmotif.data.interactions import Interactions
from kgmotif.features.catalogue import Catalogue
from kgmotif.features.matrix import ItemFeatures
from kgmotif.features.rates import Rates
from kgmotif.models.contributions import Contributions
from kgmotif.models.storage import State
from kgmotif.models.taste.settings import TasteSettings
from kgmotif.models.taste.weighting import EventWeighting
from kgmotif.models.user_batch import UserBatch

Config = TypeVar("Config")
SomeTerm = TypeVar("SomeTerm", bound="Term[Any]")


@dataclass(frozen=True)
class NoConstants:
    """The config of a term that has no constants."""


class WeightPrior(NamedTuple):
    """What stacking assumes of one of a term's weights before it sees any event.

    Attributes:
        usual: Where the weight stays if there are too few events to move it.
        least: Its lower bound. It is never negative, or a reason could count backwards.
        preferred_least: A higher bound, which holds if it costs next to no accuracy.
        group: Weights with the same group are pulled towards their mean.
    """

    usual: float
    least: float = 0.0
    preferred_least: float = 0.0
    group: str | None = None


@dataclass(frozen=True, eq=False)
class TermContext:
    """What all the terms of one model share.

    Attributes:
        catalogue: The items, which may have grown in number since the fit.
        features: The features that the fit knew, for all those items.
        item_counts: Each item's number of users. While stacking, it leaves out held-out events.
        rates: How often the audience chooses each feature.
        weighting: How much each past event counts.
        terms: The terms that are listed before the one that is given this context.
    """

    catalogue: Catalogue
    features: ItemFeatures
    item_counts: Float64
    rates: Rates
    weighting: EventWeighting
    terms: "tuple[Term[Any], ...]" = ()

    def term(self, kind: type[SomeTerm]) -> SomeTerm:
        """The one of `terms` that has this class."""
        return next(term for term in self.terms if isinstance(term, kind))

    def with_term(self, term: "Term[Any]") -> "TermContext":
        """The context of the term that follows this one."""
        return replace(self, terms=(*self.terms, term))


@dataclass(frozen=True, eq=False)
class Stage:
    """The events that a term is to learn from.

    A term with weights is fitted twice. The first stage lacks the held-out events, on which the
    weights are then learned. The final stage has all events.

    Attributes:
        sample: The events of all users, or of a random sample if there are tens of millions.
        read: Gives the events of any users, for a term that goes through all, a block at a time.
        is_final: Whether this is the final stage.
        random: The fit's one source of random numbers.
        checkpoints: Where a term may leave work in the first stage, to resume in the final one.
    """

    sample: Interactions
    read: Callable[[Int32], Interactions]
    is_final: bool
    random: np.random.Generator
    checkpoints: dict[str, Any]


class Term(ABC, Generic[Config]):
    """One summand of the score of `taste`.

    A new term is a file in `terms/` and a line in `terms.TERMS`. It needs a `name`, `add_scores`
    and `contributions`. Fitting, stacking, saving, scoring and explaining then take it in.

    Histories come with each item once, oldest first, and with the `weights` of `EventWeighting`.

    Args:
        config: An instance of `config_class`. It is stored with the model.
        context: What all terms share.
        state: What `fit` gave.
        weights: What stacking has learned, one for each of `weight_priors`.

    Attributes:
        name: Its key in the model file.
        config_class: A frozen dataclass of every constant that affects its scores.
        picks_candidates: Whether its scores help to choose the items that stacking compares.
    """

    name: ClassVar[str]
    config_class: ClassVar[type[Any]] = NoConstants
    picks_candidates: ClassVar[bool] = True

    def __init__(
        self, config: Config, context: TermContext, state: State, weights: Float64
    ) -> None:
        self.config = config
        self.context = context
        self.state = state
        self.weights = weights

    @classmethod
    def configure(cls, settings: TasteSettings, item_counts: Float64) -> Any:
        """Its config for a new fit. By default, that of `config_class` with no arguments."""
        return cls.config_class()

    @classmethod
    def weight_priors(cls, config: Config, context: TermContext) -> list[WeightPrior]:
        """The weights that stacking is to learn: by default one. Scores must be linear in them."""
        return [WeightPrior(usual=1.0)]

    @classmethod
    def fit(cls, config: Config, context: TermContext, stage: Stage) -> State:
        """What it learns from the events, as arrays and JSON values. By default nothing."""
        return {}

    @abstractmethod
    def add_scores(self, scores: Float64, users: UserBatch) -> None:
        """Add to `scores`, which has a row for each user and a column for each item."""

    @abstractmethod
    def contributions(self, user: UserBatch, items: Int32) -> list[Contributions]:
        """What it adds to some items for one user, in parts that sum to `add_scores`."""

    def signals(self, users: UserBatch, candidates: Ragged) -> Float64:
        """What each weight (column) multiplies in the score of each user's candidates (rows).

        By default it scores the whole catalogue once for each weight, with the others at 0.
        """
        columns = []
        for weights in np.eye(len(self.weights)):
            scores = np.zeros((users.size, len(self.context.catalogue)))
            type(self)(self.config, self.context, self.state, weights).add_scores(scores, users)
            columns.append(scores[candidates.row_indices, candidates.values])
        return np.column_stack(columns)

    def to_state(self) -> State:
        """What the model file stores of it, besides its config."""
        return {"state": self.state, "weights": self.weights}
