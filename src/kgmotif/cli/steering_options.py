"""The options that steer recommendations."""

from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from kgmotif.errors import InputError

if TYPE_CHECKING:
    from kgmotif.models.steering.options import SteeringOptions


def _option(metavar: str, help_: str) -> Any:
    return typer.Option(metavar=metavar, help=help_, rich_help_panel="Steering")


Require = Annotated[
    list[str] | None, _option("FACT", "Only items with this fact, such as genre=Comedy. Repeats.")
]
Exclude = Annotated[list[str] | None, _option("FACT", "No items with this fact. Repeats.")]
Mute = Annotated[
    list[str] | None, _option("FACT", "Ignore the profile's patterns with this fact. Repeats.")
]
Boost = Annotated[
    list[str] | None, _option("FACT", "Weigh the profile's patterns with this fact more. Repeats.")
]
BoostFactor = Annotated[float | None, _option("X", "What --boost multiplies by; 2 by default.")]
Diversity = Annotated[
    float | None, _option("0..1", "How much to favour items unlike those higher in the list.")
]


def steering(**options: object) -> "SteeringOptions":
    """Only those that are given."""
    given = {name: value for name, value in options.items() if value is not None}
    if "boost_factor" in given and "boost" not in given:
        raise InputError("--boost-factor needs a pattern to boost. Add --boost FACT.")
    return cast("SteeringOptions", given)
