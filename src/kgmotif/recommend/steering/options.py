"""The keywords that steer a call, and their checks."""

from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any, NamedTuple, TypedDict

from kgmotif.data.ids import Id, several
from kgmotif.errors import InputError, unknown_name
from kgmotif.patterns.pattern import Pattern

Named = str | Pattern | Mapping[str, Any]
"""Facts by name, such as "genre=Crime & decade=1990s", or a pattern, or its `to_dict()`."""

DEFAULT_BOOST = 2.0
MAX_BOOST = 1_000_000


class SteeringOptions(TypedDict, total=False):
    """The keywords that steer a call. None is the same as leaving one out.

    Attributes:
        require: Show only items that match all of these.
        exclude: Show no item that matches any of these.
        mute: Patterns whose past items are to add nothing to the items that match.
        boost: The same, to multiply by `boost_factor`; or a factor for each.
        ignore: Past items to leave out of the history. They are not listed either.
        diversity: From 0 to 1: how much to favour items unlike those higher in the list.
    """

    require: Named | Iterable[Named] | None
    exclude: Named | Iterable[Named] | None
    mute: Named | Iterable[Named] | None
    boost: Named | Iterable[Named] | Mapping[Any, float] | None
    boost_factor: float | None
    ignore: Id | Iterable[Id] | None
    diversity: float | None


class Steering(NamedTuple):
    """Checked options. A muted pattern has the factor 0, and a later factor overrides."""

    require: list[Named]
    exclude: list[Named]
    factors: list[tuple[Named, float]]
    ignore: list[Id]
    diversity: float

    @staticmethod
    def of(options: SteeringOptions) -> "Steering":
        """Check the options, and put each in one form."""
        for name in options.keys() - SteeringOptions.__optional_keys__:
            raise unknown_name("option", name, SteeringOptions.__annotations__)
        boost = options.get("boost")
        factor = options.get("boost_factor")
        factors: list[tuple[Named, float]]
        if isinstance(boost, Mapping) and not _is_one(boost):
            factors = list(zip(_each(list(boost)), map(_factor, boost.values()), strict=True))
        else:
            factor = _factor(DEFAULT_BOOST if factor is None else factor)
            factors = [(named, factor) for named in _each(boost)]
        factors += [(named, 0.0) for named in _each(options.get("mute"))]
        diversity = options.get("diversity") or 0.0
        if not _is_within(diversity, 1):
            raise InputError(f"diversity must be a number from 0 to 1, not {diversity!r}.")
        require = _each(options.get("require"))
        exclude = _each(options.get("exclude"))
        ignore = [] if options.get("ignore") is None else several(options["ignore"])
        return Steering(require, exclude, factors, ignore, float(diversity))


def _is_within(number: Any, most: float) -> bool:
    return isinstance(number, Real) and 0 <= float(number) <= most


def _factor(factor: Any) -> float:
    if not _is_within(factor, MAX_BOOST):
        raise InputError(f"A boost factor must be from 0 to {MAX_BOOST:,}, not {factor!r}.")
    return float(factor)


def _is_one(given: Any) -> bool:
    return isinstance(given, str | Pattern) or (isinstance(given, Mapping) and "edges" in given)


def _each(given: Any) -> list[Named]:
    if given is None:
        return []
    is_several = isinstance(given, Iterable) and not isinstance(given, str | Mapping)
    each = list(given) if is_several else [given]
    for named in each:
        if not _is_one(named):
            raise InputError(
                f"Name a fact as text, such as 'genre=Comedy', or give a pattern; not {named!r}."
            )
    return each
