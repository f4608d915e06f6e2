"""The known data sets: their terms, their addresses, and their places in the cache."""

import os
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_cache_path

CACHE_VARIABLE = "KGMOTIF_CACHE"
_GROUPLENS_TERMS = "GroupLens: research only, with credit; its README rules on redistribution"


class Listed(NamedTuple):
    """A data set that is known by its name.

    `address` is that of a ZIP archive, or else of a page where a person can get the files.
    """

    name: str
    about: str
    terms: str
    address: str

    @property
    def is_public(self) -> bool:
        return self.address.endswith(".zip")

    @property
    def advice(self) -> str:
        if self.is_public:
            return f"Get it with `kgmotif datasets --download {self.name}`."
        return f"Get its files from {self.address}, and give their folder as the dataset."

    @property
    def folder(self) -> Path:
        return cache_folder() / self.name


def cache_folder() -> Path:
    chosen = os.environ.get(CACHE_VARIABLE)
    return Path(chosen).expanduser() if chosen else user_cache_path("kgmotif", appauthor=False)


def _movielens(name: str, about: str) -> Listed:
    address = f"https://files.grouplens.org/datasets/movielens/{name}.zip"
    return Listed(name, f"MovieLens: {about}", _GROUPLENS_TERMS, address)


DATASETS = {
    listed.name: listed
    for listed in (
        _movielens("ml-latest-small", "about 100,000 ratings; it changes over time"),
        _movielens("ml-100k", "100,000 ratings, with facts about the users"),
        _movielens("ml-1m", "1 million ratings, with facts about the users"),
        _movielens("ml-10m", "10 million ratings"),
        _movielens("ml-20m", "20 million ratings"),
        _movielens("ml-25m", "25 million ratings"),
        _movielens("ml-32m", "32 million ratings"),
        _movielens("ml-latest", "all ratings; it changes over time"),
        Listed(
            "the-movies-dataset",
            "MovieLens ratings with TMDB's cast, crew and keywords",
            "GroupLens's terms for the ratings; credit TMDB for the film data",
            "https://www.kaggle.com/datasets/rounakbanik/the-movies-dataset",
        ),
        Listed(
            "recbole",
            "Any data set in RecBole's atomic files",
            "Those of the data set's own publisher",
            "https://github.com/RUCAIBox/RecSysDatasets",
        ),
    )
}
