"""How often a pattern must recur in a history to be frequent."""

import math


def default_min_count(n_items: int) -> int:
    """The 2023 paper's Equation 13.

    >>> [default_min_count(n) for n in (3, 20, 21, 1000)]
    [2, 2, 3, 6]
    """
    return max(2, int(math.log(max(n_items, 1))))
