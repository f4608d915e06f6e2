"""What the numbers of a rating column are: verdicts on a scale, codes for none, or counts."""

import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Float64, Int64
from kgmotif.errors import InputError
from kgmotif.io.events.columns import COUNTS
from kgmotif.io.tables.column_matching import matching
from kgmotif.sources import setting
from kgmotif.text import snake_case

POOR_SHARE_OF_SCALE = 0.35
AS_COUNTS = "counts"

_TOPS = (1, 5, 10, 100)
_COUNTING = re.compile(r"(^|_)(counts?|qty|quantity|amount|times|seconds|minutes|hours)(_|$)")
_RANGE = r"(-?\d+(?:\.\d+)?) ?(?:\.\.|-|\u2013|to) ?\+?(-?\d+(?:\.\d+)?)"
_MOST_CODES = 3
# Codes lie this many times as far from zero as the top of the scale, as 9 does beside 5.
_FAR = 1.8
# A gap in fewer ratings than this may be chance.
_ENOUGH = 30
_RARE = 0.01
_FEW = 0.05
_VERY_FEW = 0.03


class RatingMeaning(NamedTuple):
    """`unrated` are the numbers that stand for no rating."""

    are_counts: bool = False
    unrated: tuple[float, ...] = ()


class Levels(NamedTuple):
    """Distinct numbers, ascending, and how many rows have each."""

    values: Float64
    rows: Int64

    @staticmethod
    def of(ratings: Float64) -> "Levels":
        return Levels(*np.unique(ratings[~np.isnan(ratings)], return_counts=True))

    @property
    def top(self) -> float:
        return float(self.values[-1])

    def only(self, kept: Bool) -> "Levels":
        return Levels(self.values[kept], self.rows[kept])

    def share(self, chosen: Bool) -> float:
        return float(self.rows[chosen].sum() / self.rows.sum())

    def would_be_code(self, number: float) -> bool:
        """Whether a number that none of these rows has would stand for no rating among them."""
        if not len(self.values) or number in self.values:
            return False
        place = int(np.searchsorted(self.values, number))
        joined = Levels(np.insert(self.values, place, number), np.insert(self.rows, place, 1))
        return bool(are_codes(joined)[place])

    def percentile(self, share: float) -> float:
        return float(self.values[np.searchsorted(self.rows.cumsum(), share * self.rows.sum())])


def rating_meaning(levels: Levels, header: str, scale: str | None, origin: str) -> RatingMeaning:
    """`scale` is what the user has said, if anything."""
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
    """From the option, or from a header such as `Rating (1-5)`."""
    found = re.fullmatch(_RANGE, scale) if scale else re.search(rf"\({_RANGE}\)", header)
    if found and float(found[1]) < float(found[2]):
        return float(found[1]), float(found[2])
    if scale:
        raise InputError(f"A rating scale is like '1..5', or {AS_COUNTS!r}, and not {scale!r}.")
    return None


def are_codes(levels: Levels) -> Bool:
    """Which numbers lie off the scale that the others fill, as -1 and 99 do beside five stars."""
    is_code = _are_far_above(levels)
    values = levels.values
    top = values[~is_code].max(initial=0)
    if top <= 0:
        return is_code
    # A scale that goes below zero goes about as far there as above.
    is_below = values <= -_FAR * max(top, 2)
    if values[~is_below][0] > -top / 2:
        is_below = values < 0
    return is_code | is_below if is_below.sum() <= _MOST_CODES else is_code


def _are_far_above(levels: Levels) -> Bool:
    for top in _TOPS:
        is_above = levels.values > top
        if is_above.any() and not is_above.all() and _are_strays(levels, top):
            return is_above
    return np.zeros(len(levels.values), np.bool_)


def _are_strays(levels: Levels, top: int) -> bool:
    """Whether the numbers above a scale's usual top are codes or slips, and no part of it."""
    is_above = levels.values > top
    strays = levels.values[is_above]
    rest = levels.only(~is_above)
    if len(strays) > _MOST_CODES or strays[0] < max(_FAR * top, 9):
        return False
    if top == 1 and len(rest.values) < 2:
        return False
    is_filled = rest.rows.sum() >= _ENOUGH and rest.top > top / 2
    if _are_nines(strays):
        return bool(strays[0] > 9 or (is_filled and rest.top == top))
    if top == 1 or len(rest.values) < 4 or not is_filled or _thin_out(rest):
        return False
    if levels.share(is_above) <= _RARE:
        return True
    is_remote = strays[0] > min(5 * top, 2 * _TOPS[-1]) and not np.isin(strays, _TOPS).any()
    return bool(is_remote) and not _are_mostly_low(rest)


def _are_nines(values: Float64) -> bool:
    """Surveys write 9, 99 or 999 for no answer, and 98 or 97 for other kinds of none."""
    return all(re.fullmatch(r"9|9+[789]", f"{value:.0f}") for value in values)


def are_counts_by_values(levels: Levels, header_words: Collection[str] = ()) -> bool:
    """A scale has a top that people use. Counts have none: most are low, and the rest thin out."""
    given = levels.only(levels.values != 0)
    if given.values.max(initial=0) <= 0 or set(given.values) <= {-1, 1}:
        return False
    if given.percentile(1 - _RARE) > _TOPS[-1]:
        return True
    if given.values[0] <= -given.top / 2 or not _are_mostly_low(given):
        return False
    if given.top <= 10 and {"star", "stars"}.intersection(header_words):
        return False
    if given.top <= 7 and "rating" in header_words:
        return _thin_out(given, _VERY_FEW if given.top == 5 else _FEW)
    has_usual_top = any(0.9 * top <= given.top <= top for top in _TOPS)
    rises_at_top = given.top <= 7 and given.rows[-1] > given.rows[-2]
    return _thin_out(given) or not (has_usual_top or rises_at_top)


def _place(levels: Levels, share: float) -> float:
    """The number at this share of the way from the bottom of the scale to its top."""
    bottom = min(levels.values[0], 1)
    return float(bottom + share * (levels.top - bottom))


def _are_mostly_low(levels: Levels) -> bool:
    usual = levels.only(levels.values <= levels.percentile(1 - _RARE))
    return levels.share(levels.values < _place(usual, POOR_SHARE_OF_SCALE)) > 0.5


def _thin_out(levels: Levels, few: float = _FEW) -> bool:
    return levels.share(levels.values >= _place(levels, 0.75)) < few


def _zero_is_unrated(levels: Levels, column: str) -> bool:
    """It is where it far outnumbers all the other poor ratings. Stop where that cannot be told."""
    if levels.values[0] != 0 or levels.top < 3 or len(levels.values) < 3:
        return False
    n_zeros = levels.rows[0]
    poor = levels.rows[1:][levels.values[1:] < _place(levels, POOR_SHARE_OF_SCALE)]
    if n_zeros > max(2 * poor.sum(), 2):
        return True
    share = levels.share(levels.values == 0)
    if share < _FEW or levels.rows.sum() < _ENOUGH:
        return False
    # Scales of ten or a hundred often start at 0, but five stars seldom do.
    if (levels.top == 5 and _pile_up_low(levels)) or n_zeros > 2 * poor.max(initial=0):
        whole, stars = (f"{low:g}..{levels.top:g}" for low in (0, min(levels.values[1], 1)))
        raise InputError(
            f"{column} is 0 in {share:.0%} of the rows, which could be the worst rating or none. "
            f"For none, give {setting('rating_scale', stars)}. For the worst, give {whole!r}."
        )
    return False


def _pile_up_low(levels: Levels) -> bool:
    """Whether 0 or the next number has more rows than the one after it, and not by chance.

    A heap at 0 may be of events without a rating, and one at 1 suggests that the scale ends there.
    """
    lower = levels.rows[:2]
    upper = levels.rows[1:3]
    return bool((lower - upper > 2.5 * np.sqrt(lower + upper)).any())
