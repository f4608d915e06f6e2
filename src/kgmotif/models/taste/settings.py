"""What a user may set of `taste`. `kgmotif.Taste` documents each."""

from dataclasses import dataclass

import numpy as np

from kgmotif.errors import InputError, require_at_least
from kgmotif.features.significant_patterns import MAX_FEATURES_A_PATTERN

_HIGHEST = {
    "learning_rate": 0.1,
    "dropout": 0.9,
    "weight_decay": 5,
    "max_facts": MAX_FEATURES_A_PATTERN,
}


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
    seed: int = 0


def check_ranges(settings: TasteSettings) -> None:
    """Raise an `InputError` for the first setting that is out of range."""
    require_at_least(2, width=settings.width)
    require_at_least(0, seed=settings.seed, blend_width=settings.blend_width or 0)
    if settings.epochs is not None:
        require_at_least(2, epochs=settings.epochs)
    if settings.poor_below is not None and np.isnan(settings.poor_below):
        raise InputError("poor_below must be a number.")
    for name, highest in _HIGHEST.items():
        value = getattr(settings, name)
        if value is not None and not 0 <= value <= highest:
            raise InputError(f"{name} must be from 0 to {highest}, not {value}.")
