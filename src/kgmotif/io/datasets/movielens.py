"""MovieLens, in its three layouts: 100K's, that of 1M and 10M, and the later CSV files.

Tags and the tag genome are left out. They come from the people who rated the films, after they
saw them, so they would tell a model about the events that it is tested on.
"""

from pathlib import Path

import polars as pl

from kgmotif.data.dataset import Dataset
from kgmotif.data.interactions import Interactions
from kgmotif.errors import InputError
from kgmotif.io.datasets.films import DescribedTable, Keys, film_dataset, find
from kgmotif.io.tables.compression import read_bytes
from kgmotif.io.tables.encoding import encoding_of
from kgmotif.io.tables.reading import read_table
from kgmotif.io.tables.table import Table
from kgmotif.sources import Layout, TableSource

FILM_FILES = ("movies.csv", "movies.dat", "u.item")
RATING_FILES = ("ratings.csv", "ratings.dat", "u.data")

_EVENT_COLUMNS = ["user", "item", "rating", "timestamp"]
_FILM_COLUMNS = ["movieId", "title", "genres"]
_GENRES_100K = (
    *("Action", "Adventure", "Animation", "Children's", "Comedy", "Crime", "Documentary"),
    *("Drama", "Fantasy", "Film-Noir", "Horror", "Musical", "Mystery", "Romance", "Sci-Fi"),
    *("Thriller", "War", "Western"),
)
_AGES_1M = {
    **{"1": "under 18", "18": "18-24", "25": "25-34", "35": "35-44"},
    **{"45": "45-49", "50": "50-55", "56": "56 or over"},
}
_OCCUPATIONS_1M = (
    *("other", "academic/educator", "artist", "clerical/admin", "college/grad student"),
    *("customer service", "doctor/health care", "executive/managerial", "farmer", "homemaker"),
    *("K-12 student", "lawyer", "programmer", "retired", "sales/marketing", "scientist"),
    *("self-employed", "technician/engineer", "tradesman/craftsman", "unemployed", "writer"),
)
# The last year in brackets, or the first of a span: "1900 (Novecento) (1976)", "Rome (2005-2007)".
_YEAR = {"column": "title", "extract": r"^.*\(([12]\d{3})(?:\p{Pd}\d*)?\)"}
_FILMS: Keys = {
    "item": "movieId",
    "label": "title",
    "properties": [
        {
            "name": "genre",
            "column": "genres",
            "split": "|",
            "missing": ["(no genres listed)"],
            "phrase": "{} {noun}",
        },
        {"name": "year", "kind": "year", "phrase": "from {}", **_YEAR},
        {"name": "decade", "kind": "decade", "phrase": "from the {}", **_YEAR},
    ],
}


def read_movielens(folder: Path) -> Dataset:
    ratings = find(folder, *RATING_FILES)
    films = find(folder, *FILM_FILES)
    if ratings is None or films is None:
        raise InputError(
            f"{folder} has MovieLens's films but not its ratings, such as ratings.csv."
        )
    parts = [DescribedTable(_read_films(films), _FILMS)]
    if users := find(folder, "users.dat", "u.user"):
        parts.append(_read_users(users))
    if ratings.name.startswith("ratings.csv"):
        return film_dataset(Interactions.read(ratings), parts)
    separator = "\t" if ratings.name.startswith("u.data") else "::"
    source = TableSource(ratings, separator=separator, header=_EVENT_COLUMNS)
    return film_dataset(Interactions.read(source), parts)


def _read(path: Path, columns: list[str], layout: Layout) -> Table:
    return read_table(path, {name: (name,) for name in columns}, layout=layout)


def _read_films(path: Path) -> Table:
    if path.name.startswith("movies.csv"):
        return _read(path, _FILM_COLUMNS, Layout())
    if path.name.startswith("movies.dat"):
        # 1M's is published in Latin-1 and 10M's in UTF-8, so neither is worth a note.
        return _read(
            path, _FILM_COLUMNS, Layout("::", encoding_of(read_bytes(path)), _FILM_COLUMNS)
        )
    header = ["movieId", "title", "released", "on video", "address", "unknown", *_GENRES_100K]
    table = _read(path, header, Layout("|", "latin-1", header))
    flagged = [pl.when(pl.col(genre) == "1").then(pl.lit(genre)) for genre in _GENRES_100K]
    genres = pl.concat_str(flagged, separator="|", ignore_nulls=True)
    return table.with_rows(table.rows.with_columns(genres=genres))


def _read_users(path: Path) -> DescribedTable:
    age: Keys = {"column": "age"}
    if path.name.startswith("u.user"):
        header = ["user", "age", "gender", "occupation", "zip"]
        table = _read(path, header, Layout("|", header=header))
        age["kind"] = "number"
    else:
        header = ["user", "gender", "age", "occupation", "zip"]
        table = _read(path, header, Layout("::", header=header))
        occupations = {str(code): name for code, name in enumerate(_OCCUPATIONS_1M)}
        named = pl.col("age").replace(_AGES_1M), pl.col("occupation").replace(occupations)
        table = table.with_rows(table.rows.with_columns(named))
    properties = [age, {"column": "gender"}, {"column": "occupation"}]
    return DescribedTable(table, {"user": "user", "properties": properties})
