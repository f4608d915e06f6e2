"""What every model implements: it learns, it scores, and it splits a score into its parts."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np

from kgmotif.arrays import Float64, Indices, Int8, Int32, Ragged
from kgmotif.data.dataset import Dataset
from kgmotif.data.interactions import Interactions
from kgmotif.data.ratings import POOR_SHARE_OF_SCALE
from kgmotif.errors import InputError
from kgmotif.features.catalogue import Catalogue
from kgmotif.features.matrix import ItemFeatures
from kgmotif.features.shared_patterns import PatternVocabulary
from kgmotif.features.timeline import RecentChanges
from kgmotif.mining.itemsets.database import Itemsets
from kgmotif.models.contributions import Contributions, ListContributions
from kgmotif.models.listed_items import ListedItems
from kgmotif.models.storage import State
from kgmotif.models.user_batch import UserBatch

Settings = TypeVar("Settings")


@dataclass(kw_only=True, eq=False, repr=False)
class NoSettings:
    """The settings of a model that has none."""


class Scorer(ABC, Generic[Settings]):
    """The arithmetic of a model, in the inner indices of users and items.

    A subclass writes `learn`, `scores` and `contributions`, and `Model` builds its verbs on them.
    No parameter belongs to a user, so a bare history is scored like a known user. A scorer never
    changes: fitting, or a larger catalogue, gives a new one.

    Args:
        settings: An instance of `settings_class`.
        catalogue: The data. It may have gained items at its end since the fit.
        parameters: What `learn` gave, or nothing yet.

    Attributes:
        name: The model's name on the command line and in its file.
        settings_class: A dataclass of what the user may set.
        predicts_ratings: Whether it is a `RatingScorer`.
        has_profiles: Whether it writes `patterns` or `patterns_of_all`.
        can_reweigh: Whether patterns can be muted and boosted. It then has a `vocabulary`, and
            writes `event_scores`.
        has_log_scores: Whether a score is the log of the item's probability, but for a constant of
            the user. If not, `audience` takes a positive score as proportional to that probability.
        has_costly_scores: Whether a few items are worth scoring apart from the catalogue.
        grows_quickly: Whether added items leave what it has derived for the others in use.
        uses_graph: Whether its scores depend on the graph.
        reads_words: Whether its `features` include the words of titles and descriptions.
    """

    name: ClassVar[str]
    settings_class: ClassVar[type[Any]] = NoSettings
    predicts_ratings: ClassVar[bool] = False
    has_profiles: ClassVar[bool] = False
    can_reweigh: ClassVar[bool] = False
    has_log_scores: ClassVar[bool] = True
    has_costly_scores: ClassVar[bool] = False
    grows_quickly: ClassVar[bool] = False
    uses_graph: ClassVar[bool] = True
    reads_words: ClassVar[bool] = True

    _earlier_features: ItemFeatures | None = None

    def __init__(self, settings: Settings, catalogue: Catalogue, parameters: State) -> None:
        self.settings = settings
        keys = parameters.get("fact_keys")
        self.catalogue = catalogue if keys is None else catalogue.with_paths(keys)
        self.parameters = parameters

    @abstractmethod
    def learn(self) -> State:
        """Fit the model to `data`.

        Returns:
            The new `parameters`: a dictionary of arrays, tables and JSON values.
        """

    @abstractmethod
    def scores(self, users: UserBatch) -> Float64:
        """Score the whole catalogue for some users.

        Args:
            users: The users, with their histories.

        Returns:
            A new matrix, with a row for each user and a column for each item of the catalogue.
        """

    @abstractmethod
    def contributions(self, user: UserBatch, items: Int32) -> list[Contributions]:
        """Divide one user's scores of a few items into the parts that become reasons.

        Args:
            user: A batch of one user.
            items: The items' indices.

        Returns:
            Groups of parts, each with a row for each item. An item's parts add up to its score.
        """

    def scores_of(self, users: UserBatch, items: Ragged) -> Float64:
        """The score of each of a row of items for each user. By default it scores all items."""
        return self.scores(users)[items.row_indices, items.values]

    def rough_scores(self, user: UserBatch) -> tuple[Float64, float] | None:
        """One user's `scores`, and the most that any is off by. None unless that is quicker."""
        return None

    def list_contributions(self, users: UserBatch, listed: ListedItems) -> ListContributions:
        """The `contributions` of several users' lists. By default, they are taken user by user."""
        groups = (
            (np.array([person]), self.contributions(users.one(person), listed.lists.row(person)))
            for person in np.flatnonzero(listed.lists.lengths).tolist()
        )
        return ListContributions.of(listed, groups)

    def patterns(self, user: UserBatch) -> tuple[Itemsets, Float64 | None]:
        """One user's profile, as sets of `features`, with their weights if they have any."""
        raise InputError(
            f"The model {self.name} has no profiles. Use taste, or mine them from data."
        )

    def patterns_of_all(self, users: UserBatch) -> list[tuple[Itemsets, Float64 | None]]:
        """The `patterns` of several users. By default, they are taken user by user."""
        return [self.patterns(users.one(person)) for person in range(users.size)]

    def event_scores(self, user: UserBatch, items: Int32, shares: Float64) -> Float64:
        """For a scorer that `can_reweigh`: the `EventContributions` times a share for each event.

        It is asked about many items at once, so it must not build their matrix.
        """
        raise NotImplementedError

    @cached_property
    def vocabulary(self) -> PatternVocabulary | None:
        """The features under which reasons gather past items. With None, each stands alone."""
        return None

    @classmethod
    def check_settings(cls, settings: Settings) -> None:
        """Raise an `InputError` if a setting is out of range."""

    @classmethod
    def check_fittable(cls, settings: Settings) -> None:
        """Raise an error if `learn` cannot start. It may need libraries that scoring does not."""
        cls.check_settings(settings)

    def check_parameters(self) -> None:
        """Raise a `ModelFileError` if a file's parameters need a newer kgmotif."""

    def with_parameters(self, parameters: State) -> Self:
        """A scorer of the same data with other parameters."""
        return type(self)(self.settings, self.catalogue, parameters)

    def with_items(self, data: Dataset) -> Self:
        """A scorer for data that has the same events, and more items or facts."""
        if data is self.data:
            return self
        grown = type(self)(self.settings, self.catalogue.with_items(data), self.parameters)
        if data.keeps_items_of(self.data) and "fact_keys" in self.parameters:
            grown._earlier_features = vars(self).get("features", self._earlier_features)
        return grown

    def derived_state(self) -> State:
        """What a first answer would take long to derive, for the file of a large catalogue."""
        state = {"data": self.data.derived_state(), "catalogue": self.catalogue.derived_state()}
        if self.uses_graph:
            state["features"] = self.catalogue.features.to_state()
        return state

    def inherit_state(self, state: State) -> None:
        """Take over the `derived_state` of a scorer with the same data and parameters."""
        self.data.inherit_state(state["data"])
        self.catalogue.inherit_state(state["catalogue"])
        if "features" in state:
            features = self.catalogue.inherit_features(state["features"])
            own_keys = self.parameters.get("fact_keys", [])
            if self.reads_words and np.array_equal(features.keys, own_keys):
                self._earlier_features = features

    def with_recent(self, changes: RecentChanges) -> Self:
        """A scorer whose trend and present time take in posted events. By default this one.

        It is asked of the scorer as it was fitted, with all changes since, after each post.
        """
        return self

    @property
    def data(self) -> Dataset:
        """The events and the graph."""
        return self.catalogue.data

    @property
    def poor_below(self) -> float:
        """The limit below which a rating is poor, so that its item is not liked."""
        return self.catalogue.stats.rating_at(POOR_SHARE_OF_SCALE)

    @cached_property
    def events(self) -> Interactions:
        """The training events, which know by `poor_below` which of them are liked."""
        return replace(self.data.interactions, poor_below=self.poor_below)

    @cached_property
    def features(self) -> ItemFeatures:
        """The features that the parameters know by `fact_keys`, or else all of the catalogue's."""
        keys = self.parameters.get("fact_keys")
        if self._earlier_features is not None:
            words = self.catalogue.words if self.reads_words else None
            return self._earlier_features.with_items(self.data, words)
        if not self.reads_words:
            return ItemFeatures.of(self.data, keys).fitted_up_to(self.catalogue.n_fitted)
        return self.catalogue.features if keys is None else self.catalogue.features_with(keys)

    def known_users(self, indices: Indices) -> UserBatch:
        """Some users of the training data. No other events are touched, so they may be on disk."""
        return UserBatch(self.events.select(indices), indices.astype(np.int32))

    def visitor(
        self,
        items: Int32,
        ratings: Float64,
        times: Float64,
        types: Int8 | None = None,
        orders: Int32 | None = None,
    ) -> UserBatch:
        """Someone with these events, in any order. A rating or time is NaN where there is none."""
        events = self.events.of_one(items, ratings, times, types=types, orders=orders)
        return UserBatch.of_visitors(events)


AnyScorer = Scorer[Any]
