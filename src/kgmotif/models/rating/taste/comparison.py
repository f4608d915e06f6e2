"""The comparison of two ratings that a reason quotes, and whether it bears out the reason."""

import math
from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Float64
from kgmotif.models.rating.scale import Scale


class Comparer(NamedTuple):
    """Rounds the figures of sentences, so that they are compared as a reader sees them."""

    low: float
    high: float
    decimals: int

    @staticmethod
    def of(scale: Scale) -> "Comparer":
        """The one that gives about three digits on this scale."""
        low, high = scale.levels[[0, -1]].tolist()
        return Comparer(low, high, max(0, 3 - math.ceil(math.log10(high - low or 1))))

    def on_scale(self, estimates: Float64) -> Float64:
        """The model's estimates as they are quoted: none passes an end of the scale."""
        return np.clip(estimates, self.low, self.high)

    def directions(self, ratings: Float64 | float, against: Float64 | float) -> Float64:
        """1 where a rating reads as higher than what it is set against, -1 as lower, or else 0."""
        gaps = np.round(ratings, self.decimals) - np.round(against, self.decimals)
        return np.asarray(np.sign(gaps))

    def text(self, rating: float) -> str:
        """A rating as it is quoted.

        >>> Comparer(1, 5, 2).text(3.9961), Comparer(1, 5, 2).text(4.126)
        ('4', '4.13')
        """
        return np.format_float_positional(np.round(rating, self.decimals) + 0.0, trim="-")


def bear_out(directions: Float64, contributions: Float64) -> Bool:
    """Whether each comparison points the way of its contribution."""
    return directions * contributions > 0
