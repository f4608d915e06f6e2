"""The options that say whom a command is about: known users, or someone with a history."""

from dataclasses import dataclass
from typing import Annotated, Any

import typer

from kgmotif.cli.options import allow_one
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

        if self.history_file:
            # In a `TableSource`, because a model takes bare text for one id.
            return TableSource(self.history_file, **history_layout(table_options))
        # An empty value, as a script may give, is an empty history.
        return list(filter(None, self.history)) if self.history else None


@dataclass(frozen=True)
class _KnownUsers:
    """Apart from `UserOptions` only so that help lists it first."""

    user: Annotated[list[str] | None, typer.Option(metavar="ID", help="A user's id. Repeats.")] = (
        None
    )
    user_file: Annotated[
        str | None, typer.Option(metavar="FILE", help="In place of --user, a table of users.")
    ] = None


@dataclass(frozen=True)
class UserOptions(HistoryOptions, _KnownUsers):
    """Some known users, a history, or everyone: at most one of those."""

    all_users: Annotated[bool, typer.Option("--all", help="Every known user.")] = False

    def __post_init__(self) -> None:
        allow_one(**self.by_flag())

    @property
    def are_few(self) -> bool:
        """Whether they are typed out, rather than a file of users or everyone."""
        return not (self.all_users or self.user_file)

    def by_flag(self) -> dict[str, object]:
        """The value of each of the options, by its name on the command line."""
        values = dict(vars(self))
        values["all"] = values.pop("all_users")
        return values

    def ids(self, table_options: dict[str, Any]) -> list[str] | None:
        """The distinct users of --user or --user-file, or None if neither is given."""
        from kgmotif.io.request_tables import read_user_ids
        from kgmotif.sources import TableSource

        if self.user_file:
            table = TableSource(self.user_file, encoding=table_options.get("encoding"))
            return list(dict.fromkeys(read_user_ids(table)))
        return list(dict.fromkeys(self.user)) if self.user else None
