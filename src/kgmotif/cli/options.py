"""Options that several commands share."""

from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from kgmotif.errors import InputError


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSONL = "jsonl"
    PARQUET = "parquet"
    SVG = "svg"
    DOT = "dot"
    HTML = "html"
    TURTLE = "turtle"


def options_in(panel: str) -> Callable[..., Any]:
    """Makes options that help lists under this heading."""

    def option(metavar: str, help_: str, **limits: Any) -> Any:
        return typer.Option(metavar=metavar, help=help_, rich_help_panel=panel, **limits)

    return option


_OUTPUT = "Output"

OutputFormat = Annotated[
    Format | None,
    typer.Option(
        "--format",
        case_sensitive=False,
        metavar="FORMAT",
        help="table, csv, jsonl or parquet. By default a table, or as the name of -o says.",
        rich_help_panel=_OUTPUT,
    ),
]
OutputFile = Annotated[
    Path | None,
    typer.Option(
        "--output",
        "-o",
        metavar="FILE",
        help="Write a file, such as .csv, .jsonl, .parquet or .txt.",
        rich_help_panel=_OUTPUT,
    ),
]
MODEL_HELP = (
    "To rank: taste (the default), profile-net, popularity, item-knn or ease. To predict ratings: "
    "taste-rating, rating-graph or usual-rating. Settings follow a colon: ease:regularisation=200."
)
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A file written by fit.")]
ModelOrData = Annotated[
    Path | None,
    typer.Argument(metavar="MODEL", help="A file written by fit, or else give data."),
]
Users = Annotated[
    list[str] | None, typer.Option("--user", metavar="ID", help="A user's id. Repeats.")
]
PastItems = Annotated[
    list[str] | None,
    typer.Option("--history", metavar="ITEM", help="An item of a new user, oldest first. Repeats."),
]
HistoryFile = Annotated[
    str | None,
    typer.Option(metavar="FILE", help="In place of --history, a table: item[,rating][,timestamp]."),
]
AllUsers = Annotated[bool, typer.Option("--all", help="Every known user.")]
Seed = Annotated[
    int, typer.Option(metavar="N", ge=0, help="The same input and seed give the same result.")
]


def history_of(items: list[str] | None, file: str | None, options: dict[str, Any]) -> Any:
    """In a `TableSource`, because a model takes bare text for one id."""
    from kgmotif.cli.table_options import OF_EVERY_TABLE
    from kgmotif.sources import TableSource

    layout = {name: options[name] for name in options.keys() & OF_EVERY_TABLE}
    return TableSource(file, **layout) if file else items or None


def flag(keyword: str) -> str:
    return f"--{keyword.replace('_', '-')}"


def require_one(**options: object) -> None:
    """The keywords are the names of options, of which exactly one must be given."""
    if sum(map(bool, options.values())) != 1:
        names = ", ".join(map(flag, options))
        raise InputError(f"Give exactly one of {names}.")
