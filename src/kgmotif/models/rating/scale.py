"""The rating scale, taken from the data."""

from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Float64, Int64
from kgmotif.errors import InputError

# A percentage has this many. Past it, ratings are taken for points on a slider.
_MOST_LEVELS = 101
_LEVELS_OF_A_SLIDER = 21


def require_ratings(ratings: Float64) -> None:
    if np.isnan(ratings).all():
        raise InputError("The events have no ratings. Add a rating column, or use a ranker.")


class Scale(NamedTuple):
    """`levels` ascend."""

    levels: Float64

    @staticmethod
    def of(ratings: Float64) -> "Scale":
        require_ratings(ratings)
        given = ratings[~np.isnan(ratings)]
        levels = np.unique(given)
        # 0.3 and 0.1 + 0.2 are one level.
        levels = levels[np.append(True, ~np.isclose(levels[1:], levels[:-1], rtol=1e-8, atol=0))]
        if len(levels) > _MOST_LEVELS:
            shares = np.linspace(0, 1, _LEVELS_OF_A_SLIDER)
            levels = np.unique(np.quantile(given, shares, method="nearest"))
        return Scale(levels)

    def nearest(self, ratings: Float64) -> Int64:
        """The index of each rating's nearest level; halfway goes up.

        >>> Scale(np.array([1.0, 2.0, 4.0])).nearest(np.array([0.0, 1.4, 3.0, 9.0])).tolist()
        [0, 0, 2, 2]
        """
        return np.searchsorted((self.levels[1:] + self.levels[:-1]) / 2, ratings, side="right")

    def counts(self, ratings: Float64) -> Int64:
        """How many of them are nearest to each level."""
        return np.bincount(self.nearest(ratings), minlength=len(self.levels))
