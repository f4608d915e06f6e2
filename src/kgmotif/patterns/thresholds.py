"""The minimum count of a search: as it was given, or as low as it takes to find enough."""

import math
from fractions import Fraction

from kgmotif.mining.graph_database import GraphDatabase
from kgmotif.mining.pattern_arrays import PatternArrays
from kgmotif.mining.settings import MiningSettings, TooManyError

_STEP_DOWN = 0.75


def minimum_count(min_count: int | None, min_support: float | None, n_units: int) -> int:
    """The threshold as a number of units; 1 if neither kind is given."""
    if min_support is None:
        return math.ceil(min_count or 1)
    # In floating point, 0.07 of 100 units is a little more than 7.
    return max(1, math.ceil(Fraction(min_support).limit_denominator(10**9) * n_units))


def find_at_least(
    wanted: int, database: GraphDatabase, lowest: int, settings: MiningSettings
) -> PatternArrays:
    """The patterns at the first threshold that gives enough, going down no further than `lowest`.

    A step that goes too far is given up early, and the threshold is then found by bisection.
    """
    probing = settings._replace(max_patterns=min(settings.max_patterns, 10 * wanted + 10_000))
    too_low = lowest - 1
    too_high = max(database.highest_count, lowest) + 1
    minimum = too_high - 1
    while True:
        is_last_resort = minimum == too_high - 1
        try:
            found = database.find(minimum, settings if is_last_resort else probing)
        except TooManyError:
            if is_last_resort:
                raise
            too_low = minimum
        else:
            if found.n_patterns >= wanted or minimum == lowest:
                return found
            too_high = minimum
        step = int(too_high * _STEP_DOWN) if too_low < lowest else (too_low + too_high) // 2
        minimum = min(max(step, too_low + 1), too_high - 1)
