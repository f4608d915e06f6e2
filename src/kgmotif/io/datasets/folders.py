"""Tells which published layout a folder has, and hands it to its reader."""

from collections.abc import Callable
from pathlib import Path

from kgmotif.data.dataset import Dataset
from kgmotif.errors import InputError
from kgmotif.io.datasets import kaggle, movielens, recbole
from kgmotif.io.datasets.films import find
from kgmotif.io.datasets.listing import DATASETS


def is_known(path: Path) -> bool:
    """Whether to read it as a published data set, rather than as a description."""
    return path.is_dir() or _is_listed(path) or reader_of(path) is not None


def read_known(path: Path) -> Dataset:
    """A folder, a file that picks a part of one, or the name of a data set in the cache."""
    if _is_listed(path):
        listed = DATASETS[path.name]
        if not listed.folder.is_dir():
            raise InputError(f"{path} is neither a folder here nor in the cache. {listed.advice}")
        path = listed.folder
    if (reader := reader_of(path)) is None:
        raise InputError(
            f"{path} is not a folder of MovieLens, The Movies Dataset or RecBole's atomic files. "
            "For other data, give --interactions FILE with --items or --graph, or a description."
        )
    return reader(path)


def reader_of(path: Path) -> Callable[[Path], Dataset] | None:
    if not path.is_dir():
        is_ratings = path.name.removesuffix(".gz") in kaggle.RATING_FILES
        if is_ratings and find(path.parent, kaggle.METADATA):
            return kaggle.read_kaggle
        return recbole.read_recbole if path.suffix in recbole.SUFFIXES else None
    if find(path, kaggle.METADATA):
        return kaggle.read_kaggle
    if find(path, *movielens.FILM_FILES):
        return movielens.read_movielens
    return recbole.read_recbole if any(path.glob("*.inter")) else None


def _is_listed(path: Path) -> bool:
    """A file or folder of that name comes first."""
    return str(path) in DATASETS and not path.exists()
