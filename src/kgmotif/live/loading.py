"""A model file, less the users deleted and the items retired since it was fitted."""

from kgmotif.files import PathLike
from kgmotif.live.lineage import find_store_or_warn
from kgmotif.live.retirements import with_retirements_in
from kgmotif.live.store import deleted_in
from kgmotif.recommend.model import Model, with_scorer
from kgmotif.recommend.registry import read_model


def load(path: PathLike, *, store: PathLike | None = None) -> Model:
    """Read a model file. It runs no code from the file.

    The model does not answer for users who were deleted in its store, and lists no item that was
    retired there. `Live` also applies the store's events and items, and later changes.

    Args:
        path: A file that `Model.save` or `kgmotif fit` wrote, with this or an earlier version.
        store: The store of deletions. By default the model's own, if one lies beside it.

    Returns:
        The fitted model.

    Raises:
        ModelFileError: If the file is missing, damaged, no model file, or of a newer version.
        KgmotifError: If the store cannot be read.
    """
    model = read_model(path)
    store = store or find_store_or_warn(path, model.data)
    if store is None:
        return model
    deleted = frozenset(deleted_in(store, model.users))
    scorer = model.scorer.with_items(with_retirements_in(store, model.data))
    return with_scorer(model, scorer, deleted)
