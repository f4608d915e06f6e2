"""Tells what a rating column means, from its header, its numbers and what the user has said."""

import logging
import re

import numpy as np

from kgmotif.data.ratings import (
    ENOUGH_RATINGS,
    POOR_SHARE_OF_SCALE,
    SMALL_SHARE,
    Levels,
    RatingMeaning,
    are_codes,
    are_counts_by_values,
)
from kgmotif.errors import InputError
from kgmotif.io.events.columns import COUNTS
from kgmotif.io.tables.column_matching import matching
from kgmotif.sources import setting
from kgmotif.text import count_of, snake_case

AS_COUNTS = "counts"

_COUNTING = re.compile(r"(^|_)(counts?|qty|quantity|amount|times|seconds|minutes|hours)(_|$)")
_RANGE = r"(-?\d+(?:\.\d+)?) ?(?:\.\.|-|\u2013|to) ?\+?(-?\d+(?:\.\d+)?)"

log = logging.getLogger(__name__)


def rating_meaning(levels: Levels, header: str, scale: str | None, origin: str) -> RatingMeaning:
    """What a rating column means. `scale` is what the user has said, if anything."""
    if scale == AS_COUNTS:
        return RatingMeaning(are_counts=True)
    if ends := _stated_ends(scale, header):
        is_off = (levels.values < ends[0]) | (levels.values > ends[1])
        if len(is_off) and is_off.all():
            raise InputError(f"{origin}: no {header!r} is from {ends[0]:g} to {ends[1]:g}.")
        return RatingMeaning(unrated=tuple(levels.values[is_off].tolist()))
    name = snake_case(header)
    if matching(COUNTS, [header]) or _COUNTING.search(name):
        return RatingMeaning(are_counts=True)
    if not (levels.values > 0).any():
        return RatingMeaning()
    is_code = are_codes(levels)
    rated = levels.only(~is_code)
    if are_counts_by_values(rated, name.split("_")):
        return RatingMeaning(are_counts=True)
    if _zero_is_unrated(rated, f"{origin}: {header!r}"):
        is_code |= levels.values == 0
    return RatingMeaning(unrated=tuple(levels.values[is_code].tolist()))


def _stated_ends(scale: str | None, header: str) -> tuple[float, float] | None:
    """The ends of the scale, from the option or from a header such as `Rating (1-5)`."""
    found = re.fullmatch(_RANGE, scale) if scale else re.search(rf"\({_RANGE}\)", header)
    if found and float(found[1]) < float(found[2]):
        return float(found[1]), float(found[2])
    if scale:
        raise InputError(f"A rating scale is like '1..5', or {AS_COUNTS!r}, and not {scale!r}.")
    return None


def _zero_is_unrated(levels: Levels, column: str) -> bool:
    """Whether 0 stands for no rating.

    It is where it far outnumbers all the other poor ratings. Stop where that cannot be told,
    and say so where 0 is a rating.
    """
    if levels.values[0] != 0 or levels.top < 3 or len(levels.values) < 3:
        return False
    n_zeros = levels.rows[0]
    poor = levels.rows[1:][levels.values[1:] < levels.point_of_scale(POOR_SHARE_OF_SCALE)]
    if n_zeros > max(2 * poor.sum(), 2):
        return True
    whole, stars = (f"{low:g}..{levels.top:g}" for low in (0, min(levels.values[1], 1)))
    for_none = f"For none, give {setting('rating_scale', stars)}."
    share = levels.share(levels.values == 0)
    is_common = share >= SMALL_SHARE and levels.rows.sum() >= ENOUGH_RATINGS
    # Scales of ten or a hundred often start at 0, but five stars seldom do.
    is_piled_up = (levels.top == 5 and _pile_up_low(levels)) or n_zeros > 2 * poor.max(initial=0)
    if is_common and is_piled_up:
        raise InputError(
            f"{column} is 0 in {share:.0%} of the rows, which could be the worst rating or none. "
            f"{for_none} For the worst, give {whole!r}."
        )
    log.info(
        f"{column} is 0 in {count_of(int(n_zeros), 'row')}, which is read as the worst rating, "
        f"and not as none. {for_none}"
    )
    return False


def _pile_up_low(levels: Levels) -> bool:
    """Whether 0 or the next number has more rows than the one after it, and not by chance.

    A heap at 0 may be of events without a rating, and one at 1 suggests that the scale ends there.
    """
    lower = levels.rows[:2]
    upper = levels.rows[1:3]
    return bool((lower - upper > 2.5 * np.sqrt(lower + upper)).any())
