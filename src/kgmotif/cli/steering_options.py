"""The options that steer recommendations, in the groups that commands take."""

from dataclasses import dataclass
from typing import Annotated

from kgmotif.cli.groups import OptionGroup
from kgmotif.cli.options import options_in
from kgmotif.errors import InputError

_option = options_in("Steering")


@dataclass(frozen=True)
class FilterFlags(OptionGroup):
    """The options that choose which items may be shown."""

    require: Annotated[
        list[str] | None,
        _option("RULE", "Only items that match, as in 'genre=Comedy|Drama' or 'price<5'. Repeats."),
    ] = None
    exclude: Annotated[
        list[str] | None, _option("RULE", "No items that match, as in item=POST. Repeats.")
    ] = None


@dataclass(frozen=True)
class ReweighingFlags(OptionGroup):
    """The options that change what past items add."""

    mute: Annotated[
        list[str] | None,
        _option("FACT", "Let past items with this add nothing to items with it. Repeats."),
    ] = None
    boost: Annotated[
        list[str] | None,
        _option("FACT", "Let past items with this add more to items with it. Repeats."),
    ] = None
    boost_factor: Annotated[
        float | None, _option("X", "What --boost multiplies by; 2 by default.")
    ] = None
    ignore: Annotated[
        list[str] | None, _option("ITEM", "Leave a past item out, such as a gift. Repeats.")
    ] = None

    def __post_init__(self) -> None:
        if self.boost_factor is not None and not self.boost:
            raise InputError("--boost-factor needs a pattern to boost. Add --boost FACT.")


@dataclass(frozen=True)
class SteeringFlags(ReweighingFlags, FilterFlags):
    """All the options that steer a list."""

    diversity: Annotated[
        float | None, _option("0..1", "How much to favour items unlike those higher in the list.")
    ] = None
