"""The keywords that several verbs share, and their checks. `Verbs` says what each one means."""

from collections.abc import Iterable, Mapping
from typing import Any, TypedDict, cast, get_args

import numpy as np

from kgmotif.data.ids import Id
from kgmotif.errors import InputError, quoted, unknown_name
from kgmotif.recommend.steering.options import SteeringOptions
from kgmotif.recommend.unknown_ids import UnknownIds
from kgmotif.schemas import Horizon, Seen, Unknown
from kgmotif.sources import Source

_CHOICES = {"seen": get_args(Seen), "horizon": get_args(Horizon), "unknown": get_args(Unknown)}


class AudienceOptions(TypedDict, total=False):
    """The keywords of `audience`."""

    seen: Seen | None
    horizon: Horizon | None


class ScoreOptions(SteeringOptions, total=False):
    """The keywords of a verb that scores known users. None is the same as leaving one out."""

    horizon: Horizon | None
    unknown: Unknown | UnknownIds | None


class PersonOptions(ScoreOptions, total=False):
    """Those, for a verb that also takes a history in place of a user."""

    history: Iterable[Id] | Source | None


class CartOptions(PersonOptions, total=False):
    """Those, for a verb that also takes a cart."""

    cart: Iterable[Id] | Source | None


class ListOptions(CartOptions, total=False):
    """Those, for a verb that ranks items."""

    seen: Seen | None


def checked(options: Mapping[str, Any], accepted: Any = ListOptions) -> ListOptions:
    """The options that are not None. `accepted` is the class above that the verb takes."""
    for name in options.keys() - accepted.__optional_keys__:
        raise unknown_name("option", name, accepted.__annotations__)
    given = {name: value for name, value in options.items() if value is not None}
    for name in given.keys() & _CHOICES.keys():
        value = given[name]
        is_choice = isinstance(value, str) and value in _CHOICES[name]
        if not (is_choice or isinstance(value, UnknownIds)):
            raise InputError(f"{name} must be {quoted(_CHOICES[name], 'or')}, not {value!r}.")
    return cast(ListOptions, given)


def steering_of(options: Mapping[str, Any]) -> SteeringOptions:
    """The filters, muting, boosting and diversity among some options."""
    names = options.keys() & SteeringOptions.__optional_keys__
    return cast(SteeringOptions, {name: options[name] for name in names})


def check_k(k: int) -> None:
    """Raise an error unless `k` can be the length of a list."""
    if not isinstance(k, int | np.integer) or k < 1:
        raise InputError(f"k must be a whole number, 1 or more, not {k!r}.")
