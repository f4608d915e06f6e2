"""A model file, less the users who were deleted since it was fitted."""

from kgmotif.files import PathLike
from kgmotif.live.lineage import find_store_or_warn
from kgmotif.live.store import Store
from kgmotif.models import registry
from kgmotif.models.base import Model


def load(path: PathLike, *, store: PathLike | None = None) -> Model:
    """Read a file written by `Model.save`.

    The model does not answer for users who were deleted in `store`, or else in its own store.
    `Live` also applies the store's events and items, and later deletions.
    """
    model = registry.load(path)
    store = store or find_store_or_warn(path, model.data)
    if store is not None:
        with Store(store, is_writer=False) as opened:
            model.hidden_users = frozenset(opened.deleted_among(model.users))
    return model
