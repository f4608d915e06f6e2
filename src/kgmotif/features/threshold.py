"""How often a pattern must recur in a history to be frequent."""

import math
from collections.abc import Callable

ROUNDINGS: dict[str, Callable[[float], int]] = {"floor": math.floor, "nearest": round}


def default_min_count(n_items: int, rounding: str = "floor") -> int:
    """The logarithm of a history's length, and at least 2: the 2023 paper's Equation 13.

    The paper's profiles have the sizes that rounding to the nearest count gives. Rounding down
    keeps more patterns.

    >>> [default_min_count(n) for n in (3, 13, 20, 21, 1000)]
    [2, 2, 2, 3, 6]
    >>> [default_min_count(n, "nearest") for n in (3, 12, 13, 21, 1000)]
    [2, 2, 3, 3, 7]
    """
    return max(2, ROUNDINGS[rounding](math.log(max(n_items, 1))))
