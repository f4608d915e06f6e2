"""`Model`: the verbs that every model offers, in the caller's ids."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from copy import copy
from dataclasses import fields
from typing import Any, ClassVar, Self, TypeVar, Unpack

import polars as pl

from kgmotif.data.dataset import Dataset
from kgmotif.data.ids import Id, several
from kgmotif.errors import InputError, KgmotifError
from kgmotif.explain.results import Explanation
from kgmotif.features.catalogue import Catalogue
from kgmotif.features.profile import Profile
from kgmotif.features.profiles import Profiles
from kgmotif.features.timeline import RecentChanges
from kgmotif.files import PathLike
from kgmotif.models.scorer import AnyScorer
from kgmotif.models.storage import write_state
from kgmotif.models.user_batch import UserBatch
from kgmotif.recommend.explanation import explanation_of
from kgmotif.recommend.lists import Lists, ranked_lists
from kgmotif.recommend.profiles import profiles_of
from kgmotif.recommend.recommender import Recommender
from kgmotif.recommend.requests import Request, Users, check_k
from kgmotif.recommend.scoring import score_items, score_pairs
from kgmotif.recommend.similar import similar_items
from kgmotif.recommend.steering.options import Named, SteeringOptions
from kgmotif.schemas import RecommendationDict
from kgmotif.sources import Source

SomeModel = TypeVar("SomeModel", bound="Model")


class Model:
    """A recommender: `fit` it on a `Dataset`, then ask it about users or bare histories.

    Its arithmetic is in a `Scorer`. A subclass names one in `scorer_class`, and also inherits from
    that scorer's dataclass of settings, which gives it its constructor.

    The verbs take these keywords as `steering`. Only `mute` and `boost` change scores.

    - `require`, `exclude`: show only the items that match all of these facts, or none of them.
    - `mute`: patterns of the profile that are to add nothing.
    - `boost`, `boost_factor`: patterns whose weights to multiply, and by how much (2).
    - `diversity`: from 0 to 1, how much to favour items unlike those higher in the list.

    Attributes:
        scorer_class: The class of its `Scorer`.
    """

    scorer_class: ClassVar[type[AnyScorer]]
    _recommender: Recommender | None = None

    def fit(self, data: Dataset) -> Self:
        """Learn from the data. A fit that fails leaves the model as it was.

        Args:
            data: The events and the graph.

        Returns:
            This model.

        Raises:
            InputError: If a setting is out of range, or the data does not suit the model.
            LimitError: If the data is too large for the model.
        """
        if not isinstance(data, Dataset):
            raise InputError(f"fit takes a Dataset, not a {type(data).__name__}. See Dataset.read.")
        check_fittable(self)
        untrained = untrained_scorer(self, data)
        self._recommender = Recommender(untrained.with_parameters(untrained.learn()))
        return self

    def recommend(
        self,
        user: Users | None = None,
        *,
        history: Iterable[Id] | Source | None = None,
        k: int = 10,
        candidates: Iterable[Id] | Source | None = None,
        reasons: bool = True,
        **steering: Unpack[SteeringOptions],
    ) -> pl.DataFrame:
        """The best items that some users have not seen.

        Args:
            user: One id or several. `model.users` is all of them.
            history: In place of a user: item ids, oldest first, or a table with an `item` column
                and perhaps `rating` and `timestamp`.
            k: How many items for each user.
            candidates: The items to choose among, as ids or a table with an `item` column. They
                may be any nodes of the graph. By default, the catalogue.
            reasons: Whether to give reasons. Leaving them out is faster.
            **steering: Filters, muting, boosting and diversity: see `Model`.

        Returns:
            A table of `user`, `item`, `rank`, `score`, `label` and `reasons`.

        Raises:
            UnknownIdError: If a user, an item or a property does not exist.
            InputError: If a table or an option cannot be used.
        """
        batches = self._lists(user, history, k, candidates, reasons, steering)
        return pl.concat(_frames(batches))

    def recommend_batches(
        self,
        user: Users | None = None,
        *,
        history: Iterable[Id] | Source | None = None,
        k: int = 10,
        candidates: Iterable[Id] | Source | None = None,
        reasons: bool = True,
        **steering: Unpack[SteeringOptions],
    ) -> Iterator[pl.DataFrame]:
        """The table of `recommend`, a few users at a time, so that it need not fit in memory.

        Args:
            user: As for `recommend`.
            history: As for `recommend`.
            k: How many items for each user.
            candidates: As for `recommend`.
            reasons: Whether to give reasons.
            **steering: Filters, muting, boosting and diversity: see `Model`.

        Returns:
            The parts of the table, in order. Each is worked out when it is asked for.

        Raises:
            UnknownIdError: If a user, an item or a property does not exist.
            InputError: If a table or an option cannot be used.
        """
        batches = self._lists(user, history, k, candidates, reasons, steering)
        return _frames(batches)

    def recommendations(
        self,
        user: Users | None = None,
        *,
        history: Iterable[Id] | Source | None = None,
        k: int = 10,
        candidates: Iterable[Id] | Source | None = None,
        reasons: bool = True,
        **steering: Unpack[SteeringOptions],
    ) -> list[RecommendationDict]:
        """The rows of `recommend` as plain values. For one user, this is quicker than a table.

        Args:
            user: As for `recommend`.
            history: As for `recommend`.
            k: How many items for each user.
            candidates: As for `recommend`.
            reasons: Whether to give reasons.
            **steering: Filters, muting, boosting and diversity: see `Model`.

        Returns:
            A dictionary for each recommendation, ready for JSON.

        Raises:
            UnknownIdError: If a user, an item or a property does not exist.
            InputError: If a table or an option cannot be used.
        """
        with closing(self._lists(user, history, k, candidates, reasons, steering)) as batches:
            return [row for lists in batches for row in lists.to_dicts()]

    def score(self, pairs: Source, **steering: Unpack[SteeringOptions]) -> pl.DataFrame:
        """The scores of some pairs of a user and an item.

        Args:
            pairs: A list of pairs, or a table or file with the columns `user` and `item`.
            **steering: Muting and boosting: see `Model`.

        Returns:
            A table of `user`, `item` and `score`, in the order given. A rater adds `expected`,
            which is the score, and `predicted`, which is a level of the scale.

        Raises:
            UnknownIdError: If a user or an item does not exist.
            InputError: If the table or an option cannot be used.
        """
        return score_pairs(recommender_of(self), pairs, steering)

    def score_items(
        self,
        user: Id | UserBatch | None = None,
        items: Iterable[Id] = (),
        *,
        history: Iterable[Id] | Source | None = None,
        **steering: Unpack[SteeringOptions],
    ) -> pl.DataFrame:
        """The scores of some items for one user or history.

        Args:
            user: The user's id.
            items: The items' ids.
            history: In place of a user, as for `recommend`.
            **steering: Muting and boosting: see `Model`.

        Returns:
            A table like that of `score`.

        Raises:
            UnknownIdError: If the user or an item does not exist.
            InputError: If the history or an option cannot be used.
        """
        return score_items(self._request_of_one(user, history, several(items), steering))

    def explain(
        self,
        user: Id | UserBatch | None = None,
        item: Id | None = None,
        *,
        history: Iterable[Id] | Source | None = None,
        k: int = 10,
        **steering: Unpack[SteeringOptions],
    ) -> Explanation:
        """Why an item scores as it does, and what keeps it off the list.

        Args:
            user: The user's id.
            item: The item's id.
            history: In place of a user, as for `recommend`.
            k: The length of the list. An item outside it gets `notes` on why.
            **steering: Filters, muting, boosting and diversity: see `Model`.

        Returns:
            The score, the rank, and reasons that add up to the score.

        Raises:
            UnknownIdError: If the user, the item or a property does not exist.
            InputError: If the history or an option cannot be used.
        """
        if item is None:
            raise InputError("Name the item to explain.")
        check_k(k)
        request = self._request_of_one(user, history, [item], steering)
        return explanation_of(request, self.scorer.catalogue.all_items, k)

    def similar(
        self,
        item: Id,
        *,
        k: int = 10,
        require: Named | Iterable[Named] | None = None,
        exclude: Named | Iterable[Named] | None = None,
    ) -> pl.DataFrame:
        """The items most like one, with the facts that they share with it.

        Args:
            item: The item's id.
            k: How many items.
            require: Facts that each must have.
            exclude: Facts that none may have.

        Returns:
            A table of `item`, `rank`, `score`, `label`, `text` and `facts`.

        Raises:
            UnknownIdError: If the item or a property does not exist.
            InputError: If an option cannot be used.
        """
        check_k(k)
        request = self._request_of_one(None, [], [item], {"require": require, "exclude": exclude})
        return similar_items(request, self.scorer.catalogue.all_items, k)

    def profile(
        self,
        user: Id | UserBatch | None = None,
        *,
        history: Iterable[Id] | Source | None = None,
        **steering: Unpack[SteeringOptions],
    ) -> Profile:
        """The patterns that the model finds in someone's items.

        Args:
            user: The user's id.
            history: In place of a user, as for `recommend`.
            **steering: Muting and boosting: see `Model`.

        Returns:
            The patterns, strongest first, with their weights if the model has any.

        Raises:
            UnknownIdError: If the user or an item does not exist.
            InputError: If the model has no profiles, or the history or an option cannot be used.
        """
        return next(iter(profiles_of(self._request_of_one(user, history, [], steering))))

    def profiles(
        self,
        users: Users | None = None,
        *,
        history: Iterable[Id] | Source | None = None,
        **steering: Unpack[SteeringOptions],
    ) -> Profiles:
        """The profiles of several users.

        Args:
            users: Their ids. `model.users` is all of them.
            history: In place of users, as for `recommend`.
            **steering: Muting and boosting: see `Model`.

        Returns:
            The profiles, which are indexed by user.

        Raises:
            UnknownIdError: If a user or an item does not exist.
            InputError: If the model has no profiles, or the history or an option cannot be used.
        """
        return profiles_of(Request.of(recommender_of(self), steering, users=users, history=history))

    def save(self, path: PathLike) -> None:
        """Write one file that holds all that `kgmotif.load` needs, every user's history included.

        Args:
            path: The file. An old one is replaced only when the new one is complete.

        Raises:
            InputError: If the file cannot be written there.
        """
        scorer = self.scorer
        state = {
            "model": scorer.name,
            "settings": vars(scorer.settings),
            "data": scorer.data.to_state(),
            "parameters": scorer.parameters,
        }
        write_state(path, state)

    @property
    def name(self) -> str:
        """The model's name on the command line and in its file, such as "taste"."""
        return self.scorer_class.name

    @property
    def settings(self) -> dict[str, Any]:
        """The keywords of the constructor, with their values."""
        names = (field.name for field in fields(self.scorer_class.settings_class))
        return {name: getattr(self, name) for name in names}

    @property
    def scorer(self) -> AnyScorer:
        """The fitted `Scorer`, which does the arithmetic in inner indices."""
        return recommender_of(self).scorer

    @property
    def data(self) -> Dataset:
        """The events and the graph that the model was fitted on."""
        return self.scorer.data

    @property
    def users(self) -> pl.Series:
        """The ids of all known users."""
        users = self.data.users.text
        hidden = recommender_of(self).hidden_users
        return users.filter(~users.is_in(hidden)) if hidden else users

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self.settings.items())
        return f"{type(self).__name__}({settings})"

    def _lists(
        self,
        users: Users | None,
        history: Iterable[Id] | Source | None,
        k: int,
        candidates: Iterable[Id] | Source | None,
        reasons: bool,
        steering: SteeringOptions,
    ) -> Generator[Lists, None, None]:
        check_k(k)
        request = Request.for_lists(recommender_of(self), steering, users, history, candidates)
        return ranked_lists(request, k, with_reasons=reasons)

    def _request_of_one(
        self,
        user: Id | UserBatch | None,
        history: Iterable[Id] | Source | None,
        items: list[Id],
        steering: SteeringOptions,
    ) -> Request:
        users = user if user is None or isinstance(user, UserBatch) else [user]
        return Request.of(recommender_of(self), steering, users=users, history=history, items=items)


# What follows is for the rest of kgmotif. A model's methods are only its public verbs.


def recommender_of(model: Model) -> Recommender:
    """What a fitted model holds."""
    if model._recommender is None:
        raise KgmotifError(f"This {model.name} model is not fitted. Call fit(data) first.")
    return model._recommender


def check_fittable(model: Model) -> None:
    """Raise an error now if `fit` could not start, as for a setting that is out of range."""
    model.scorer_class.check_fittable(_settings_of(model))


def untrained_scorer(model: Model, data: Dataset) -> AnyScorer:
    """A scorer with the model's settings and this data, and no parameters yet."""
    return model.scorer_class(_settings_of(model), Catalogue(data), {})


def with_scorer(
    model: SomeModel, scorer: AnyScorer, hidden_users: frozenset[str] = frozenset()
) -> SomeModel:
    """A copy of a model that answers with this scorer, and not for the hidden users."""
    fitted = copy(model)
    fitted._recommender = Recommender(scorer, hidden_users)
    return fitted


def with_items(model: SomeModel, data: Dataset) -> SomeModel:
    """A fitted model, for data that has the same events and more items or facts."""
    return model if data is model.data else with_scorer(model, model.scorer.with_items(data))


def with_recent(model: SomeModel, changes: RecentChanges) -> SomeModel:
    """A fitted model whose trend takes in these changes since its fit, in place of any others."""
    moved = copy(model)
    moved._recommender = recommender_of(model).with_recent(changes)
    return moved


def _frames(batches: Generator[Lists, None, None]) -> Iterator[pl.DataFrame]:
    # Closed at once on a Ctrl-C, since a notebook's traceback would keep the threads.
    with closing(batches):
        for lists in batches:
            yield lists.to_frame()


def _settings_of(model: Model) -> Any:
    return model.scorer_class.settings_class(**model.settings)
