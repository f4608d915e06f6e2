"""The rating scale, taken from the data."""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Float64, Int64
from kgmotif.errors import InputError


class ScaleConfig(NamedTuple):
    """The constants of finding a scale's levels.

    Attributes:
        most_levels: With more distinct ratings than a percentage has, they come from a slider.
        slider_levels: How many quantiles of those then serve as levels.
    """

    most_levels: int = 101
    slider_levels: int = 21


_DEFAULT_CONFIG = ScaleConfig()


def require_ratings(ratings: Float64) -> None:
    """Raise an error if no event has a rating."""
    if np.isnan(ratings).all():
        raise InputError("The events have no ratings. Add a rating column, or use a ranker.")


class Scale(NamedTuple):
    """The levels that a rating can have, ascending."""

    levels: Float64

    @staticmethod
    def of(ratings: Float64, config: ScaleConfig = _DEFAULT_CONFIG) -> "Scale":
        """The scale that these ratings use. NaN is no rating."""
        require_ratings(ratings)
        given = ratings[~np.isnan(ratings)]
        levels = np.unique(given)
        # 0.3 and 0.1 + 0.2 are one level.
        repeats_previous = np.isclose(levels[1:], levels[:-1], rtol=1e-8, atol=0)
        levels = levels[np.append(True, ~repeats_previous)]
        if len(levels) > config.most_levels:
            shares = np.linspace(0, 1, config.slider_levels)
            levels = np.unique(np.quantile(given, shares, method="nearest"))
        return Scale(levels)

    def nearest(self, ratings: Float64) -> Int64:
        """The index of each rating's nearest level; halfway goes up.

        >>> Scale(np.array([1.0, 2.0, 4.0])).nearest(np.array([0.0, 1.4, 3.0, 9.0])).tolist()
        [0, 0, 2, 2]
        """
        return np.searchsorted((self.levels[1:] + self.levels[:-1]) / 2, ratings, side="right")

    def counts(self, ratings: Float64) -> Int64:
        """How many of the ratings are nearest to each level."""
        return np.bincount(self.nearest(ratings), minlength=len(self.levels))
