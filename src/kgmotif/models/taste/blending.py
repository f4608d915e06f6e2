"""A layer that lets past items bear on one another's meaning.

A pooled history `p` becomes `p + relu(p @ down) @ up`. There is no offset, so once the history has
switched the units on or off, the result is a matrix times `p`. A past item's term is then exactly
its own share of `p` times that matrix, and also the rate at which the score moves with its weight.
"""

from typing import Generic, NamedTuple, TypeVar

import numpy as np

from kgmotif.arrays import Float32, Float64

Floats = TypeVar("Floats", Float32, Float64)


class Blend(NamedTuple, Generic[Floats]):
    down: Floats
    up: Floats

    def activities(self, pooled: Floats) -> Floats:
        activities = pooled @ self.down
        np.maximum(activities, 0, out=activities)
        return activities

    def contexts(self, pooled: Floats, activities: Floats) -> Floats:
        return pooled + activities @ self.up

    def backwards(self, activities: Floats, of_contexts: Floats) -> tuple[Floats, Floats]:
        """What a step along `of_contexts` asks of the pooled vectors, and of the units."""
        of_units = of_contexts @ self.up.T
        of_units *= activities > 0
        return of_contexts + of_units @ self.down.T, of_units
