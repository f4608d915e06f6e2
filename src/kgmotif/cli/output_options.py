"""The options that say where a result goes, and in what format."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kgmotif.cli.options import Format

if TYPE_CHECKING:
    from kgmotif.cli.output import Output

OUTPUT_PANEL = "Output"


@dataclass(frozen=True)
class OutputOptions:
    """--format and --output. With neither, a table goes to the screen."""

    format_: Annotated[
        Format | None,
        typer.Option(
            "--format",
            case_sensitive=False,
            metavar="FORMAT",
            help="table, csv, jsonl or parquet. By default a table, or as the name of -o says.",
            rich_help_panel=OUTPUT_PANEL,
        ),
    ] = None
    output_file: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Write a file, such as .csv, .jsonl, .parquet or .txt.",
            rich_help_panel=OUTPUT_PANEL,
        ),
    ] = None

    def checked(self, documents: Collection[Format] = ()) -> "Output":
        """The destination. `documents` are the command's formats beyond the tabular ones."""
        from kgmotif.cli.output import Output

        return Output(self.format_, self.output_file, documents)
