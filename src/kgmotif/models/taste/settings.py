"""What a user may set of `taste`. `kgmotif.Taste` documents each."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real

import numpy as np

from kgmotif.data.event_types import EventType
from kgmotif.errors import InputError, require_at_least, unknown_name
from kgmotif.features.shared_patterns import MAX_FEATURES_A_PATTERN

_HIGHEST = {
    "learning_rate": 0.1,
    "dropout": 0.9,
    "weight_decay": 5,
    "max_facts": MAX_FEATURES_A_PATTERN,
}
_HIGHEST_EVENT_WEIGHT = 10


@dataclass(kw_only=True, eq=False, repr=False)
class TasteSettings:
    """The keywords of `Taste`. Those that are None follow from the data."""

    width: int = 128
    max_facts: int = MAX_FEATURES_A_PATTERN
    epochs: int | None = None
    learning_rate: float | None = None
    dropout: float | None = None
    weight_decay: float | None = None
    blend_width: int | None = None
    poor_below: float | None = None
    event_weights: dict[str, float] | None = None
    seed: int = 0


def check_ranges(settings: TasteSettings) -> None:
    """Raise an `InputError` for the first setting that is out of range."""
    require_at_least(2, width=settings.width)
    require_at_least(0, seed=settings.seed, blend_width=settings.blend_width or 0)
    if settings.epochs is not None:
        require_at_least(2, epochs=settings.epochs)
    if settings.poor_below is not None and np.isnan(settings.poor_below):
        raise InputError("poor_below must be a number.")
    _check_event_weights(settings.event_weights or {})
    for name, highest in _HIGHEST.items():
        value = getattr(settings, name)
        if value is not None and not 0 <= value <= highest:
            raise InputError(f"{name} must be from 0 to {highest}, not {value}.")


def _check_event_weights(weights: object) -> None:
    if not isinstance(weights, Mapping):
        raise InputError("event_weights takes a weight for each type, such as {'view': 0.2}.")
    names = [kind.name.lower() for kind in EventType if kind < EventType.DISLIKE]
    for name, weight in weights.items():
        if name not in names:
            raise unknown_name("type of event", str(name), names)
        if not (isinstance(weight, Real) and 0 <= float(weight) <= _HIGHEST_EVENT_WEIGHT):
            raise InputError(
                f"The weight of {name} must be from 0 to {_HIGHEST_EVENT_WEIGHT}, not {weight!r}."
            )
