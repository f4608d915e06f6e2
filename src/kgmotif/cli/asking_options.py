"""The options that say what a model is asked, besides for whom and with what steering."""

from dataclasses import dataclass
from typing import Annotated, Literal

import typer

from kgmotif.cli.groups import OptionGroup


@dataclass(frozen=True)
class HorizonFlags(OptionGroup):
    """When the user is to choose."""

    horizon: Annotated[
        Literal["next", "later"] | None,
        typer.Option(
            help="The very next choice, or a coming visit. "
            "By default it follows from how long ago the user's last event was."
        ),
    ] = None


@dataclass(frozen=True)
class SeenFlags(HorizonFlags):
    """That, and whether the user's own items may be listed."""

    seen: Annotated[
        Literal["exclude", "allow", "only"] | None,
        typer.Option(help="Whether items that a user has had count; exclude by default."),
    ] = None


@dataclass(frozen=True)
class ScoreFlags(HorizonFlags):
    """The horizon, and what to do about unknown ids."""

    unknown: Annotated[
        Literal["error", "skip", "visitor"] | None,
        typer.Option(
            help="For an unknown user or item: stop (the default), skip it and say so, "
            "or the same but answer a new user as a visitor."
        ),
    ] = None


@dataclass(frozen=True)
class ListFlags(ScoreFlags, SeenFlags):
    """All those, and a cart."""

    cart: Annotated[
        list[str] | None,
        typer.Option(metavar="ITEM", help="An item in the cart, with or without a user. Repeats."),
    ] = None
