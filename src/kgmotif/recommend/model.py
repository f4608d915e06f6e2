"""`Model`: fitting and saving a scorer, which then answers through the verbs."""

from copy import copy
from dataclasses import fields
from typing import Any, ClassVar, Self, TypeVar

from kgmotif.data.dataset import Dataset
from kgmotif.errors import InputError, KgmotifError
from kgmotif.features.catalogue import Catalogue
from kgmotif.features.timeline import RecentChanges
from kgmotif.features.words import Words
from kgmotif.files import PathLike
from kgmotif.models.derived_state import derived_to_store
from kgmotif.models.scorer import AnyScorer
from kgmotif.models.storage import write_state
from kgmotif.recommend.directory import FittedUsers, UserDirectory
from kgmotif.recommend.recommender import Recommender
from kgmotif.recommend.verbs import Verbs

SomeModel = TypeVar("SomeModel", bound="Model")


class Model(Verbs):
    """A recommender: `fit` it on a `Dataset`, then ask it with the methods of `Verbs`.

    Its arithmetic is in a `Scorer`. A subclass names one in `scorer_class`, and also inherits from
    that scorer's dataclass of settings, which gives it its constructor.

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
            "words": scorer.catalogue.words.to_state(),
            "parameters": scorer.parameters,
        }
        if derived := derived_to_store(scorer):
            state["derived"] = derived
        write_state(path, state)

    @property
    def name(self) -> str:
        """The model's name on the command line and in its file, such as "taste"."""
        return _scorer_class_of(self).name

    @property
    def settings(self) -> dict[str, Any]:
        """The keywords of the constructor, with their values."""
        names = (field.name for field in fields(_scorer_class_of(self).settings_class))
        return {name: getattr(self, name) for name in names}

    @property
    def scorer(self) -> AnyScorer:
        """The fitted `Scorer`, which does the arithmetic in inner indices."""
        return recommender_of(self).scorer

    @property
    def data(self) -> Dataset:
        """The events and the graph that the model was fitted on."""
        return self.scorer.data

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self.settings.items())
        return f"{type(self).__name__}({settings})"

    def _sources(self) -> tuple[Recommender, UserDirectory]:
        recommender = recommender_of(self)
        return recommender, FittedUsers(recommender)


# What follows is for the rest of kgmotif. A model's methods are only its public verbs.


def recommender_of(model: Model) -> Recommender:
    """What a fitted model holds."""
    if model._recommender is None:
        raise KgmotifError(f"This {model.name} model is not fitted. Call fit(data) first.")
    return model._recommender


def check_fittable(model: Model) -> None:
    """Raise an error now if `fit` could not start, as for a setting that is out of range."""
    _scorer_class_of(model).check_fittable(_settings_of(model))


def untrained_scorer(model: Model, data: Dataset, words: Words | None = None) -> AnyScorer:
    """A scorer with the model's settings and this data, and no parameters yet."""
    return model.scorer_class(_settings_of(model), Catalogue(data, words=words), {})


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


def _scorer_class_of(model: Model) -> type[AnyScorer]:
    if not hasattr(model, "scorer_class"):
        raise KgmotifError(
            f"{type(model).__name__} has no scorer_class. Use a model such as Taste, or set "
            "scorer_class to a subclass of Scorer in your own subclass of Model."
        )
    return model.scorer_class


def _settings_of(model: Model) -> Any:
    return model.scorer_class.settings_class(**model.settings)
