"""Single options that several commands share, and helpers for declaring and checking options."""

from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from kgmotif.errors import InputError, listed


class Format(StrEnum):
    """What --format takes."""

    TABLE = "table"
    CSV = "csv"
    JSONL = "jsonl"
    PARQUET = "parquet"
    SVG = "svg"
    DOT = "dot"
    HTML = "html"
    TURTLE = "turtle"
    RDFXML = "rdfxml"
    SHACL = "shacl"


def options_in(panel: str) -> Callable[..., Any]:
    """A function that declares options, which help lists under this heading."""

    def option(metavar: str | None, help_: str, *names: str, **limits: Any) -> Any:
        return typer.Option(*names, metavar=metavar, help=help_, rich_help_panel=panel, **limits)

    return option


MODEL_HELP = (
    "To rank: taste (the default), profile-net, popularity, trending, own-frequent, item-knn or "
    "ease. To predict ratings: taste-rating, rating-graph or usual-rating. Settings follow a "
    "colon: ease:regularisation=200."
)
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A file written by fit.")]
ModelOrData = Annotated[
    Path | None,
    typer.Argument(metavar="MODEL", help="A file written by fit, or else give data."),
]
StoreFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="The updates that serve kept. By default, the model's own."),
]
Seed = Annotated[
    int, typer.Option(metavar="N", ge=0, help="The same input and seed give the same result.")
]


def flag(keyword: str) -> str:
    """A Python keyword as an option: `max_depth` is --max-depth."""
    return f"--{keyword.replace('_', '-')}"


def allow_one(**options: object) -> None:
    """Raise an error if more than one of these options is given."""
    given = [flag(name) for name, value in options.items() if value]
    if len(given) > 1:
        raise InputError(f"Give only one of {listed(given)}.")


def require_one(**options: object) -> None:
    """Raise an error unless exactly one of these options is given."""
    if sum(map(bool, options.values())) != 1:
        names = ", ".join(map(flag, options))
        raise InputError(f"Give exactly one of {names}.")
