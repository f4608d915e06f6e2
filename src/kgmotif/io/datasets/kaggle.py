"""Kaggle's "The Movies Dataset": MovieLens ratings, and TMDB's records as Python literals.

The graph is the papers': all cast, all crew by department, and numbers cut as they cut them.
"""

import ast
import logging
import warnings
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from kgmotif import progress
from kgmotif.data.dataset import Dataset
from kgmotif.data.interactions import Interactions
from kgmotif.errors import InputError
from kgmotif.io.datasets.films import DescribedTable, Keys, film_dataset, find
from kgmotif.io.tables.reading import read_table
from kgmotif.io.tables.table import LINE, Table
from kgmotif.text import count_of

METADATA = "movies_metadata.csv"
RATING_FILES = ("ratings.csv", "ratings_small.csv")

# 0 stands for unknown in the first three.
_NUMBERS: list[Keys] = [
    {"column": "budget", "missing": [0], "unit": "${}", "phrase": "with a budget of {}"},
    {"column": "revenue", "missing": [0], "unit": "${}", "phrase": "grossing {}"},
    {"column": "runtime", "missing": [0], "unit": "{} min", "phrase": "running {}"},
    {"column": "popularity", "phrase": "with a popularity of {}"},
    {"column": "vote_average", "phrase": "with a mean vote of {}"},
    {"column": "vote_count", "phrase": "with {} votes"},
]
# Of each file, the columns of records, and the property that a record states.
_RECORDS: dict[str, dict[str, Keys]] = {
    METADATA: {
        "genres": {"name": "genre", "phrase": "{} {noun}"},
        "production_companies": {"name": "company", "phrase": "made by {}"},
        "production_countries": {"name": "country", "column": "iso_3166_1"},
        "belongs_to_collection": {"name": "collection", "phrase": "belonging to {}"},
    },
    "keywords.csv": {"keywords": {"name": "keyword", "phrase": "tagged “{}”"}},
    "credits.csv": {
        "cast": {"name": "Acting", "class": "Person"},
        "crew": {"name_column": "department", "class": "Person"},
    },
}
_PHRASES = {
    "country": "produced in {}",
    "Acting": "featuring {}",
    "Art": "with art by {}",
    "Camera": "with camera work by {}",
    "Costume & Make-Up": "with costumes or make-up by {}",
    "Crew": "with crew member {}",
    "Directing": "with directing work by {}",
    "Editing": "with editing by {}",
    "Lighting": "with lighting by {}",
    "Production": "with production work by {}",
    "Sound": "with sound or music by {}",
    "Visual Effects": "with visual effects by {}",
    "Writing": "written by {}",
}
_FILM_COLUMNS = ["title", "original_title", "release_date", *(each["column"] for each in _NUMBERS)]

log = logging.getLogger(__name__)


def read_kaggle(path: Path) -> Dataset:
    """Read The Movies Dataset from its folder, or from one of its files of ratings."""
    folder = path if path.is_dir() else path.parent
    ratings = _required(folder, *RATING_FILES) if path.is_dir() else path
    is_small = ratings.name.startswith("ratings_small")
    if path.is_dir() and not is_small and (small := find(folder, "ratings_small.csv")):
        log.info(f"Reading all of {ratings}. For the small set, give {small} as the dataset.")
    link_files = ("links_small.csv", "links.csv") if is_small else ("links.csv",)
    links = _read_links(_required(folder, *link_files))
    parts = []
    for name, records in _RECORDS.items():
        if (file := find(folder, name)) is None:
            log.warning(f"{folder} has no {name}, so its facts are missing.")
            continue
        film_columns = _FILM_COLUMNS if name == METADATA else []
        table = _read_linked(file, [*records, *film_columns], links)
        if name == METADATA:
            parts.append(_films(table))
        parts += [_records(table, column, stated) for column, stated in records.items()]
    return film_dataset(Interactions.read(ratings), parts, _PHRASES)


def _required(folder: Path, *names: str) -> Path:
    if found := find(folder, *names):
        return found
    raise InputError(f"{folder} holds The Movies Dataset without {' or '.join(names)}. Add it.")


def _read_links(path: Path) -> pl.DataFrame:
    table = read_table(path, {"item": ("movieId",), "id": ("tmdbId",)})
    return pl.DataFrame([table.ids("item"), table.text("id")]).drop_nulls().unique()


def _read_linked(path: Path, columns: list[str], links: pl.DataFrame) -> Table:
    """A table by TMDB's `id`, with MovieLens's id as `item`. Films without one are left out."""
    table = read_table(path, {name: (name,) for name in ("id", *columns)})
    # A line break in an overview cuts three rows in two, and the second half has a date for an id.
    is_broken = ~table.text("id").str.contains(r"^\d+$").fill_null(False)
    is_repeat = ~table.rows["id"].is_first_distinct() & ~is_broken
    _report(table, "broken row", table.rows[LINE].filter(is_broken).to_list())
    _report(table, "repeated film", table.rows[LINE].filter(is_repeat).to_list())
    sound = table.rows.filter(~is_broken, ~is_repeat)
    return table.with_rows(sound.join(links, on="id", maintain_order="left"))


def _report(table: Table, what: str, lines: list[int]) -> None:
    if lines:
        count = count_of(len(lines), what)
        log.warning(f"{table.origin}: skipped {count}, from line {lines[0]}.")


def _films(table: Table) -> DescribedTable:
    """The films' titles and numbers. The first half of a broken row has only its original title."""
    titled = table.with_rows(table.rows.with_columns(pl.coalesce("title", "original_title")))
    numbers = [each | {"kind": "number", "binning": "normal"} for each in _NUMBERS]
    section = {"item": "item", "label": "title", "label_year": "release_date"}
    return DescribedTable(titled, section | {"properties": numbers})


def _records(table: Table, column: str, stated: Keys) -> DescribedTable:
    """A row for each record in a column."""
    stated = {"column": "id", "label": "name"} | stated
    fields = [stated[key] for key in ("column", "label", "name_column") if key in stated]
    rows = []
    broken = set()
    cells = table.rows.select(LINE, "item", column)
    # An odd backslash in a name would warn.
    with (
        progress.task(f"Reading {column}", len(cells)) as advance,
        warnings.catch_warnings(action="ignore"),
    ):
        for line, item, cell in cells.iter_rows():
            try:
                rows += [(line, item, *record) for record in _parsed(cell or "[]", fields)]
            except (ValueError, SyntaxError, TypeError, LookupError, RecursionError, MemoryError):
                broken.add(line)
            advance(1)
    _report(table, f"broken {column} cell", sorted(broken))
    schema = {LINE: pl.UInt32} | dict.fromkeys(["item", *fields], pl.String)
    exploded = table.with_rows(pl.DataFrame(rows, schema, orient="row"))
    return DescribedTable(exploded, {"item": "item", "properties": [stated]})


def _parsed(cell: str, fields: list[str]) -> Iterator[list[str | None]]:
    """Some fields of a record, or of each record in a list."""
    value = ast.literal_eval(cell)
    for record in [value] if isinstance(value, dict) else value:
        values = (record[field] for field in fields)
        yield [None if each is None else str(each).strip() or None for each in values]
