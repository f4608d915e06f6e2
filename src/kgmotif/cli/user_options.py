"""The options that say whom a command is about: known users, or someone with a history."""

from dataclasses import dataclass
from typing import Annotated, Any

import typer

from kgmotif.cli.options import require_one
from kgmotif.cli.table_options import history_layout


@dataclass(frozen=True)
class HistoryOptions:
    """Someone whom the model does not know, given by their items."""

    history: Annotated[
        list[str] | None,
        typer.Option(metavar="ITEM", help="An item of a new user, oldest first. Repeats."),
    ] = None
    history_file: Annotated[
        str | None,
        typer.Option(
            metavar="FILE", help="In place of --history, a table: item[,rating][,timestamp]."
        ),
    ] = None

    def source(self, table_options: dict[str, Any]) -> Any:
        """What a model takes as `history`, or None. Of the options, a file's layout is used."""
        from kgmotif.sources import TableSource

        if not self.history_file:
            return self.history or None
        # In a `TableSource`, because a model takes bare text for one id.
        return TableSource(self.history_file, **history_layout(table_options))


@dataclass(frozen=True)
class _KnownUsers:
    """Apart from `UserOptions` only so that help lists it first."""

    user: Annotated[list[str] | None, typer.Option(metavar="ID", help="A user's id. Repeats.")] = (
        None
    )


@dataclass(frozen=True)
class UserOptions(HistoryOptions, _KnownUsers):
    """Some known users, a history, or everyone: exactly one of those."""

    all_users: Annotated[bool, typer.Option("--all", help="Every known user.")] = False

    def __post_init__(self) -> None:
        require_one(
            user=self.user, history=self.history, history_file=self.history_file, all=self.all_users
        )
