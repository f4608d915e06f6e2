"""What the numbers of a rating column are: verdicts on a scale, codes for none, or counts."""

import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Float64, Int64

POOR_SHARE_OF_SCALE = 0.35

_TOPS = (1, 5, 10, 100)
_MOST_CODES = 3
# Codes lie this many times as far from zero as the top of the scale, as 9 does beside 5.
_FAR = 1.8
# A gap in fewer ratings than this may be chance.
ENOUGH_RATINGS = 30
_RARE_SHARE = 0.01
SMALL_SHARE = 0.05
_TINY_SHARE = 0.03


class RatingMeaning(NamedTuple):
    """What a rating column's numbers are. `unrated` are those that stand for no rating."""

    are_counts: bool = False
    unrated: tuple[float, ...] = ()


class Levels(NamedTuple):
    """Distinct numbers, ascending, and how many rows have each."""

    values: Float64
    rows: Int64

    @staticmethod
    def of(ratings: Float64) -> "Levels":
        """The levels of some ratings, leaving out NaN."""
        return Levels(*np.unique(ratings[~np.isnan(ratings)], return_counts=True))

    @property
    def top(self) -> float:
        """The highest number."""
        return float(self.values[-1])

    def only(self, kept: Bool) -> "Levels":
        """Some of the levels."""
        return Levels(self.values[kept], self.rows[kept])

    def share(self, chosen: Bool) -> float:
        """The share of all rows that the chosen levels have."""
        return float(self.rows[chosen].sum() / self.rows.sum())

    def would_be_code(self, number: float) -> bool:
        """Whether a number that none of these rows has would stand for no rating among them."""
        if not len(self.values) or number in self.values:
            return False
        place = int(np.searchsorted(self.values, number))
        joined = Levels(np.insert(self.values, place, number), np.insert(self.rows, place, 1))
        return bool(are_codes(joined)[place])

    def point_of_scale(self, share: float) -> float:
        """The number at this share of the way from the bottom of the scale to its top."""
        bottom = min(self.values[0], 1)
        return float(bottom + share * (self.top - bottom))

    def percentile(self, share: float) -> float:
        """The lowest number that this share of the rows does not pass."""
        return float(self.values[np.searchsorted(self.rows.cumsum(), share * self.rows.sum())])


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
    is_filled = rest.rows.sum() >= ENOUGH_RATINGS and rest.top > top / 2
    if _are_nines(strays):
        return bool(strays[0] > 9 or (is_filled and rest.top == top))
    if top == 1 or len(rest.values) < 4 or not is_filled or _thin_out(rest):
        return False
    if levels.share(is_above) <= _RARE_SHARE:
        return True
    is_remote = strays[0] > min(5 * top, 2 * _TOPS[-1]) and not np.isin(strays, _TOPS).any()
    return bool(is_remote) and not _are_mostly_low(rest)


def _are_nines(values: Float64) -> bool:
    """Whether these all look like a survey's codes.

    Surveys write 9, 99 or 999 for no answer, and 98 or 97 for other kinds of none.
    """
    return all(re.fullmatch(r"9|9+[789]", f"{value:.0f}") for value in values)


def are_counts_by_values(levels: Levels, header_words: Collection[str] = ()) -> bool:
    """Whether the numbers look like counts rather than ratings.

    A scale has a top that people use. Counts have none: most are low, and the rest thin out.
    """
    given = levels.only(levels.values != 0)
    if given.values.max(initial=0) <= 0 or set(given.values) <= {-1, 1}:
        return False
    if given.percentile(1 - _RARE_SHARE) > _TOPS[-1]:
        return True
    if given.values[0] <= -given.top / 2 or not _are_mostly_low(given):
        return False
    if given.top <= 10 and {"star", "stars"}.intersection(header_words):
        return False
    if given.top <= 7 and "rating" in header_words:
        return _thin_out(given, _TINY_SHARE if given.top == 5 else SMALL_SHARE)
    has_usual_top = any(0.9 * top <= given.top <= top for top in _TOPS)
    rises_at_top = given.top <= 7 and given.rows[-1] > given.rows[-2]
    return _thin_out(given) or not (has_usual_top or rises_at_top)


def _are_mostly_low(levels: Levels) -> bool:
    usual = levels.only(levels.values <= levels.percentile(1 - _RARE_SHARE))
    return levels.share(levels.values < usual.point_of_scale(POOR_SHARE_OF_SCALE)) > 0.5


def _thin_out(levels: Levels, few: float = SMALL_SHARE) -> bool:
    """Whether few rows lie in the top quarter of the scale."""
    return levels.share(levels.values >= levels.point_of_scale(0.75)) < few
