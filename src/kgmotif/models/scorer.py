"""A model's fitted state, and what a subclass writes: it fits, scores and splits a score."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cached_property
from itertools import chain
from typing import Any, ClassVar, Self, get_args

import numpy as np
import polars as pl

from kgmotif.arrays import Float64, Indices, Int32, Int64, Rows
from kgmotif.compiled import slices
from kgmotif.data.dataset import Dataset
from kgmotif.errors import InputError, KgmotifError
from kgmotif.files import PathLike
from kgmotif.mining.itemsets.database import Itemsets
from kgmotif.models.audience import Audience
from kgmotif.models.histories import Histories, History, poor_rating_limit
from kgmotif.models.reasons import Kind, Terms
from kgmotif.models.steering.names import FactNames
from kgmotif.models.steering.overlap import Overlap
from kgmotif.models.steering.selection import Selector
from kgmotif.models.storage import State, write_state
from kgmotif.profiles.facts import ItemFacts

# Scores are computed for about this many user-item pairs at a time.
_BLOCK_SIZE = 1 << 22
# A block reads every item's vector once, so a few users cost nearly as much as this many.
_LEAST_USERS_A_BLOCK, _MOST_USERS_A_BLOCK = 16, 128
# One item's terms take as long as this many scores, and setting them up as this many items' terms.
_COST_OF_TERMS, _COST_OF_A_HISTORY = 1000, 15
# Each past item adds this many scores to the cost of one item's terms.
_COST_OF_A_PAST_ITEM = 2


class Scorer(ABC):
    """No parameter belongs to a user, so a bare history is served like a user.

    It works in inner indices. Constructors take keywords and only store them. Fitted state is
    `data` and `parameters`.

    Attributes:
        has_profiles: Whether it writes `weighed_patterns`.
        can_reweigh: Whether patterns can be muted and boosted. Each must add exactly its weight to
            the score of every item that has all its facts, as one of its `terms`.
        _has_costly_scores: Whether a few items are worth scoring apart from the catalogue.
        _of_ratings: The cached properties that follow from the ratings alone.
    """

    name: ClassVar[str]
    predicts_ratings: ClassVar[bool] = False
    has_profiles: ClassVar[bool] = False
    can_reweigh: ClassVar[bool] = False
    _has_costly_scores: ClassVar[bool] = False
    _of_ratings: ClassVar[tuple[str, ...]] = ("_poor_limit",)
    parameters: State
    _data: Dataset | None = None

    @abstractmethod
    def _fit(self) -> State:
        """Learn from `data`; return the `parameters`."""

    @abstractmethod
    def scores(self, histories: Histories) -> Float64:
        """A row for each history and a column for each item of `data`, by inner index.

        `data` may have gained items at its end since fitting.
        """

    @abstractmethod
    def terms(self, history: History, items: Int32) -> Iterable[list[Terms]]:
        """For each item, the terms that add up to its score."""

    def weighed_patterns(self, history: History) -> tuple[Itemsets, Float64 | None]:
        """A history's profile, as sets of `facts`, and their weights if it has any."""
        raise InputError(
            f"The model {self.name} has no profiles. Use taste, or mine them from data."
        )

    def check_settings(self) -> None:  # noqa: B027
        """Raise an error if a setting is out of range."""

    def check_fittable(self) -> None:
        """Raise an error if `fit` cannot start. It may need libraries that loading does not."""
        self.check_settings()

    def score_pairs(self, histories: Histories, items: Rows) -> pl.DataFrame:
        """A row for each of `items`, which has a list for each history."""
        if not self.are_few(items.lengths, histories):
            return pl.DataFrame({"score": self.scores(histories)[items.owners, items.values]})
        sums = [
            sum(terms.contributions.sum() for terms in parts)
            for user in range(items.n_rows)
            for parts in self.terms(histories.one(user), items.row(user))
        ]
        return pl.DataFrame({"score": np.array(sums, np.float64)})

    def are_few(self, n_items: Int64 | int, histories: Histories) -> bool:
        """Whether this many items for each history are quicker to score than the catalogue."""
        if not self._has_costly_scores:
            return False
        each = _COST_OF_TERMS + _COST_OF_A_PAST_ITEM * histories.items.lengths
        cost = int((n_items * each + _COST_OF_A_HISTORY * _COST_OF_TERMS).sum())
        return cost < histories.n_users * len(self.data.items)

    def fit(self, data: Dataset) -> Self:
        """Learn from the data, and return this model."""
        if not isinstance(data, Dataset):
            raise InputError(f"fit takes a Dataset, not a {type(data).__name__}. See Dataset.read.")
        self.check_fittable()
        fitted = self.restored(data, {})
        fitted.parameters = fitted._fit()
        self.__dict__ = vars(self.restored(data, fitted.parameters))
        return self

    def save(self, path: PathLike) -> None:
        """Write one file that holds all that `kgmotif.load` needs."""
        state = {"data": self.data.to_state(), "parameters": self.parameters}
        write_state(path, {"model": self.name, "settings": self.settings, **state})

    @property
    def data(self) -> Dataset:
        """The events and graph that the model was fitted on."""
        if self._data is None:
            raise KgmotifError(f"This {self.name} model is not fitted. Call fit(data) first.")
        return self._data

    @property
    def users(self) -> pl.Series:
        """The ids of all known users."""
        return self.data.users.text

    @property
    def settings(self) -> dict[str, Any]:
        """The keywords of the constructor, with their values."""
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    @cached_property
    def histories(self) -> Histories:
        """Every known user's history."""
        return Histories.of_known_users(self.data.interactions, self._poor_limit)

    def histories_of(self, users: Indices) -> Histories:
        """Some known users' histories. No other events are touched, so they may be on disk."""
        return Histories.of_users(self.data.interactions, users, self._poor_limit)

    @cached_property
    def tie_places(self) -> Int32:
        """Of items with equal scores, the more popular comes first, then the earlier id."""
        order = np.argsort(-self.item_counts, stable=True)
        return np.argsort(order).astype(np.int32)

    def term_sizes(self, history: History, items: Int32) -> dict[str, float]:
        """The summed absolute values of all the terms of these items' scores, by kind."""
        sizes = dict.fromkeys(get_args(Kind), 0.0)
        for terms in chain.from_iterable(self.terms(history, items)):
            if (own := np.abs(terms.contributions)).any():
                sizes[terms.reason(int(own.argmax())).kind] += float(own.sum())
        return sizes

    def blocks(self, n_users: int) -> list[slice]:
        """Ranges of users whose scores may be held at once."""
        fitting = _BLOCK_SIZE // len(self.data.items)
        return slices(n_users, min(max(fitting, _LEAST_USERS_A_BLOCK), _MOST_USERS_A_BLOCK))

    def restored(self, data: Dataset, parameters: State) -> Self:
        """A model with these settings and this fitted state, and nothing cached."""
        model = type(self)(**self.settings)
        model._data, model.parameters = data, parameters
        return model

    def grown(self, data: Dataset) -> Self:
        """Like `restored`, for the same events with more items or facts, and so quicker."""
        if data is self.data:
            return self
        model = self.restored(data, self.parameters)
        model._audience = self._audience.grown(data)
        vars(model).update((name, getattr(self, name)) for name in self._of_ratings)
        return model

    def without_groups(self, facts: tuple[int, ...]) -> Self:
        """The model with no score or reason from the users who share one of these facts."""
        return self

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self.settings.items())
        return f"{type(self).__name__}({settings})"

    @cached_property
    def item_counts(self) -> Float64:
        """How many users chose each item."""
        return self.data.interactions.item_counts()

    @cached_property
    def top_rating(self) -> float:
        """NaN without ratings."""
        return float(np.fmax.reduce(self.data.interactions.ratings, initial=np.nan))

    @cached_property
    def _poor_limit(self) -> float:
        events = self.data.interactions
        return -np.inf if events.are_counts else poor_rating_limit(events.some_ratings())

    @cached_property
    def facts(self) -> ItemFacts:
        """The items' facts: those that the parameters know by `fact_keys`, or else all."""
        every = self.fact_names.facts
        keys = self.parameters.get("fact_keys", every.keys)
        return every if np.array_equal(keys, every.keys) else ItemFacts.of(self.data, keys)

    @cached_property
    def fact_names(self) -> FactNames:
        """Of all the items' facts, also those that the parameters do not know."""
        return FactNames(ItemFacts.of(self.data))

    @cached_property
    def selector(self) -> Selector:
        """The items that a filter names."""
        return Selector(self.fact_names, self.data.item_nodes)

    @cached_property
    def overlap(self) -> Overlap:
        """How alike the items are in all their facts."""
        return Overlap(self.fact_names.facts)

    @cached_property
    def _catalogue(self) -> Int32:
        return np.arange(len(self.data.items), dtype=np.int32)

    @cached_property
    def _audience(self) -> Audience:
        return Audience(self.data)
