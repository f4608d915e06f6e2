"""Models by name, and loading one from its file."""

from kgmotif.data.dataset import Dataset
from kgmotif.errors import ModelFileError, unknown_name
from kgmotif.files import PathLike
from kgmotif.models.base import Model
from kgmotif.models.ease import Ease
from kgmotif.models.item_knn import ItemKNN
from kgmotif.models.popularity import Popularity
from kgmotif.models.profile_net.model import ProfileNet
from kgmotif.models.rating.rating_graph import RatingGraph
from kgmotif.models.rating.taste.model import TasteRating
from kgmotif.models.rating.usual import UsualRating
from kgmotif.models.storage import read_state, reading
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
    """A model with default settings. Those that draw random numbers get the seed."""
    if name not in MODELS:
        raise unknown_name("model", name, MODELS)
    model = MODELS[name]()
    if "seed" in model.settings:
        vars(model).update(seed=seed)
    return model


def load(path: PathLike) -> Model:
    """Read a file written by `Model.save`."""
    state = read_state(path)
    with reading(path):
        if state["model"] not in MODELS:
            raise ModelFileError(
                f"{path} holds a {state['model']!r} model, which needs a newer kgmotif."
            )
        model = MODELS[state["model"]](**state["settings"])
        return model.restored(Dataset.from_state(state["data"]), state["parameters"])
