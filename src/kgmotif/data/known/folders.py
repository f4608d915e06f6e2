"""Tells which layout a folder has, and hands it to its reader."""

from pathlib import Path

from kgmotif.data.dataset import Dataset
from kgmotif.data.known import recbole
from kgmotif.errors import InputError


def is_known(path: Path) -> bool:
    """Whether to read it as a published data set, rather than as a description."""
    return path.is_dir() or path.suffix in recbole.SUFFIXES


def read_known(path: Path) -> Dataset:
    if path.suffix in recbole.SUFFIXES or any(path.glob("*.inter")):
        return recbole.read_recbole(path)
    raise InputError(f"{path} is not a folder of RecBole's atomic files.")
