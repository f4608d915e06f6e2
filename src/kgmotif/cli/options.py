"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kgmotif.errors import InputError

if TYPE_CHECKING:
    from kgmotif.data.dataset import Dataset


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSONL = "jsonl"
    PARQUET = "parquet"
    SVG = "svg"
    DOT = "dot"
    HTML = "html"
    TURTLE = "turtle"


_DATA, _OUTPUT = "Data", "Output"

InteractionsFile = Annotated[
    Path | None,
    typer.Option(
        "--interactions",
        metavar="FILE",
        help="Events: user,item and perhaps rating and timestamp.",
        rich_help_panel=_DATA,
    ),
]
GraphFiles = Annotated[
    list[Path] | None,
    typer.Option(
        "--graph",
        metavar="FILE",
        help="Facts: subject,predicate,object. Repeats.",
        rich_help_panel=_DATA,
    ),
]
DatasetFile = Annotated[
    Path | None,
    typer.Option(
        "--dataset",
        metavar="FILE",
        help="A TOML dataset description, in place of the two above.",
        rich_help_panel=_DATA,
    ),
]
OutputFormat = Annotated[
    Format | None,
    typer.Option(
        "--format",
        case_sensitive=False,
        metavar="FORMAT",
        help="table (the default), csv, jsonl or parquet. With -o, its extension decides.",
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
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A file written by fit.")]
Users = Annotated[list[str] | None, typer.Option("--user", metavar="U", help="A user. Repeats.")]
PastItems = Annotated[
    list[str] | None,
    typer.Option("--history", metavar="ITEM", help="An item of a new user, oldest first. Repeats."),
]
AllUsers = Annotated[bool, typer.Option("--all", help="Every known user.")]
Seed = Annotated[int, typer.Option(min=0, help="The same input and seed give the same result.")]


def read_data(
    interactions: Path | None, graph: list[Path] | None, dataset: Path | None
) -> "Dataset":
    from kgmotif.data.dataset import Dataset

    if (dataset is None) == (interactions is None) or (dataset and graph):
        raise InputError("Give either --interactions FILE with --graph FILE, or --dataset FILE.")
    return Dataset.read(dataset, interactions=interactions, graph=graph or None)


def require_one(**options: object) -> None:
    if sum(map(bool, options.values())) != 1:
        names = ", ".join(f"--{name}" for name in options)
        raise InputError(f"Give exactly one of {names}.")
