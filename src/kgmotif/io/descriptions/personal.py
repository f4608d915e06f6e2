"""Tells the columns of a user table that single people out, by their values."""

import numpy as np
import polars as pl

from kgmotif.arrays import Float64
from kgmotif.data.users import LEAST_GROUP
from kgmotif.io.descriptions.cells import amounts, stated_rows
from kgmotif.io.descriptions.sections import PropertySection
from kgmotif.io.tables import headers
from kgmotif.io.tables.table import Table

_YEAR_OR_MONTH = r"^\d{4}(\.0|[-/]\d\d)?$"
_CURRENCY = r"[$€£¥₹₩]|[A-Z]{3}|kr|zł"
# More values than a year has days are no categories, however many people share each.
_MOST_CATEGORIES = 366
_LEAST_SHARE_IN_GROUPS = 0.2
# From the first, a number may be a code. No amount is known to more digits than the second.
_DIGITS_OF_A_CODE = 6
_MOST_DIGITS_OF_AN_AMOUNT = 9
_DIGITS_OF_A_PIN = 4
_LARGEST_DEGREE = 180
_NUMBERS_COMPARED = 10_000


def identifies_people(table: Table, section: PropertySection, owner: str) -> bool:
    """Whether a property singles people out.

    An age or an income is a measure, whose ranges mean something. A card number is not.
    """
    stated = stated_rows(table, section)
    text = stated.text(section.column)
    if section.kind == "flag" or text.is_empty():
        return False
    if section.kind == "date":
        return 2 * text.str.contains(_YEAR_OR_MONTH).sum() < len(text)
    pairs = pl.DataFrame({"user": stated.rows[owner], "value": text}).unique()
    sizes = pairs["value"].unique_counts()
    share_in_groups = sizes.filter(sizes >= LEAST_GROUP).sum() / len(pairs)
    if share_in_groups > 1 / 2 and len(sizes) <= _MOST_CATEGORIES:
        return False
    if section.kind == "number":
        return _are_codes(amounts(stated, section), section)
    if 2 * (text.str.count_matches(r"\d") >= _DIGITS_OF_A_CODE).sum() > len(text):
        return True
    return share_in_groups < _LEAST_SHARE_IN_GROUPS and table.rows[owner].n_unique() >= LEAST_GROUP


def _are_codes(numbers: Float64, section: PropertySection) -> bool:
    sizes = np.sort(np.abs(numbers[~np.isnan(numbers)]))
    sizes = sizes[:: len(sizes) // _NUMBERS_COMPARED + 1]
    if len(sizes) == 0:
        return False
    is_whole = sizes == np.round(sizes)
    if is_whole.mean() < 1 / 2:
        has_cents_only = np.isclose(sizes, np.round(sizes, 2), rtol=1e-7, atol=0)
        are_shares = numbers[~np.isnan(numbers)].min() >= 0 and sizes[-1] <= 1
        are_degrees = has_cents_only.mean() < 1 / 2 and sizes[-1] <= _LARGEST_DEGREE
        return bool(are_degrees and not are_shares)
    written = [f"{size:.0f}" for size in sizes.tolist()]
    n_digits = np.median([len(each.rstrip("0")) for each in written])
    if n_digits > _MOST_DIGITS_OF_AN_AMOUNT:
        return True
    has_currency = pl.Series([section.unit]).str.contains(_CURRENCY).item()
    if has_currency or headers.MONEY.search(section.predicate):
        return False
    if (
        n_digits >= _DIGITS_OF_A_PIN
        and len(written[-1]) < _DIGITS_OF_A_CODE
        and _fill_their_digits(sizes)
    ):
        return True
    return bool(_are_serial(sizes) or (n_digits >= _DIGITS_OF_A_CODE and not _are_spread(sizes)))


def _fill_their_digits(sizes: Float64) -> bool:
    """Whether they have one length, and run evenly from its first number to its last."""
    places = sizes / 10 ** np.floor(np.log10(sizes[-1]))
    low, middle, high = np.quantile(places, [0.1, 0.5, 0.9])
    return bool(places[0] >= 1 and low < 2.7 and middle > 4 and high > 8.3)


def _are_serial(sizes: Float64) -> bool:
    """Whether each person has a number of their own, with few numbers left between."""
    is_distinct = len(np.unique(sizes)) == len(sizes) >= 2 * LEAST_GROUP
    return bool(is_distinct and np.ptp(sizes) < 2 * len(sizes))


def _are_spread(sizes: Float64) -> bool:
    """Whether numbers are spread as amounts are, and not as codes.

    Amounts thin out towards the large ones. Codes fill their digits evenly, or in clumps.
    """
    lengths = np.floor(np.log10(np.maximum(sizes, 1))).astype(np.int64) + 1
    vary_in_length = np.bincount(lengths).max() < 0.8 * len(sizes)
    if vary_in_length and np.median(lengths) <= _DIGITS_OF_A_CODE + 1:
        return True
    deciles = np.quantile(sizes, np.linspace(0.1, 0.9, 9))
    low, middle, high = np.quantile(sizes, [0.25, 0.5, 0.75])
    has_no_gap = np.diff(deciles).max() < 0.4 * np.ptp(deciles)
    is_peaked = 0.15 * middle < high - low < 0.35 * np.ptp(sizes)
    return bool(len(np.unique(sizes)) >= 4 * LEAST_GROUP and has_no_gap and is_peaked)
