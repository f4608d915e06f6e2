"""Models by name, and loading one from its file."""

import inspect
from typing import get_args

from kgmotif.data.dataset import Dataset
from kgmotif.errors import InputError, ModelFileError, unknown_name
from kgmotif.files import PathLike
from kgmotif.models.base import Model
from kgmotif.models.consistency import check_dataset
from kgmotif.models.ease import Ease
from kgmotif.models.item_knn import ItemKNN
from kgmotif.models.popularity import Popularity
from kgmotif.models.profile_net.model import ProfileNet
from kgmotif.models.rating.rating_graph import RatingGraph
from kgmotif.models.rating.taste.model import TasteRating
from kgmotif.models.rating.usual import UsualRating
from kgmotif.models.storage import State, read_state, reading
from kgmotif.models.taste.model import Taste

MODELS: dict[str, type[Model]] = {
    model.name: model
    for model in (
        Taste,
        TasteRating,
        ProfileNet,
        RatingGraph,
        Popularity,
        ItemKNN,
        Ease,
        UsualRating,
    )
}


def model_named(name: str, *, seed: int = 0) -> Model:
    """A model by its name, with any settings after a colon. One that needs a seed gets this one.

    >>> model_named("item-knn:neighbours=50,shrinkage=0.5")
    ItemKNN(neighbours=50, shrinkage=0.5)
    """
    name, _, given = name.partition(":")
    if name not in MODELS:
        raise unknown_name("model", name, MODELS)
    parameters = inspect.signature(MODELS[name]).parameters
    settings: dict[str, object] = {"seed": seed} if "seed" in parameters else {}
    for key, _, text in (setting.partition("=") for setting in given.split(",") if setting):
        key = key.strip().replace("-", "_")
        if key not in parameters:
            raise unknown_name(f"setting of {name},", key, parameters)
        kind = (*get_args(parameters[key].annotation), parameters[key].annotation)[0]
        try:
            settings[key] = kind(text)
        except ValueError:
            raise InputError(
                f"{key} takes a value of type {kind.__name__}, not {text!r}."
            ) from None
    model = MODELS[name](**settings)
    model.check_fittable()
    return model


def load(path: PathLike) -> Model:
    """Read a file written by `Model.save`."""
    return checked_model(read_state(path), path)


def checked_model(state: State, path: PathLike) -> Model:
    with reading(path):
        if state["model"] not in MODELS:
            raise ModelFileError(
                f"{path} holds a {state['model']!r} model, which needs a newer kgmotif."
            )
        model = model_of(state)
        model.check_settings()
        check_dataset(model.data)
        return model


def model_of(state: State) -> Model:
    model = MODELS[state["model"]](**state["settings"])
    return model.restored(Dataset.from_state(state["data"]), {**state["parameters"]})
