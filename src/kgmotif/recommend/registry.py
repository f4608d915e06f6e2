"""Models by name, and loading one from its file."""

import inspect
from typing import get_args

from kgmotif.data.dataset import Dataset
from kgmotif.errors import InputError, ModelFileError, unknown_name
from kgmotif.features.words import Words
from kgmotif.files import PathLike
from kgmotif.models.derived_state import inherit_derived
from kgmotif.models.migrations import migrated
from kgmotif.models.storage import State, read_state, reading
from kgmotif.recommend.builtin import (
    Ease,
    ItemKNN,
    OwnFrequent,
    Popularity,
    ProfileNet,
    RatingGraph,
    Taste,
    TasteRating,
    Trending,
    UsualRating,
)
from kgmotif.recommend.model import (
    Model,
    check_fittable,
    untrained_scorer,
    with_scorer,
)

MODELS: dict[str, type[Model]] = {
    model.scorer_class.name: model
    for model in (
        Taste,
        TasteRating,
        ProfileNet,
        RatingGraph,
        Popularity,
        Trending,
        OwnFrequent,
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
            settings[key] = _weights_by_name(text) if key == "event_weights" else kind(text)
        except ValueError:
            wanted = f"a value of type {kind.__name__}"
            if key == "event_weights":
                wanted = "weights such as view:0.2+cart:0.5"
            raise InputError(f"{key} takes {wanted}, not {text!r}.") from None
    model = MODELS[name](**settings)
    check_fittable(model)
    return model


def _weights_by_name(text: str) -> dict[str, float]:
    pairs = (part.partition(":") for part in text.split("+"))
    return {name.strip().lower(): float(weight) for name, _, weight in pairs}


def read_model(path: PathLike, *, is_mapped: bool = False) -> Model:
    """The model in a file, without regard to any store. See `read_state`."""
    return model_from_state(read_state(path, is_mapped=is_mapped), path)


def model_from_state(state: State, path: PathLike) -> Model:
    """The model that `read_state` found in a file."""
    with reading(path):
        state = migrated(state)
        if state["model"] not in MODELS:
            raise ModelFileError(
                f"{path} holds a {state['model']!r} model, which needs a newer kgmotif."
            )
        model = MODELS[state["model"]](**state["settings"])
        data = Dataset.from_state(state["data"])
        scorer = untrained_scorer(model, data, Words.from_state(state["words"], len(data.items)))
        scorer.check_settings(scorer.settings)
        scorer = scorer.with_parameters({**state["parameters"]})
        scorer.check_parameters()
        inherit_derived(scorer, state.get("derived"))
        return with_scorer(model, scorer)
