"""One number or date as a person types it, such as "4,99 €" or "2020-04", as a span of values."""

import math
import re
from calendar import monthrange
from contextlib import suppress
from datetime import date
from typing import NamedTuple
from unicodedata import normalize

from kgmotif.errors import InputError

_CURRENCIES = {"usd": "$", "eur": "€", "gbp": "£", "jpy": "¥", "inr": "₹", "chf": "chf"}
_CURRENCY = "|".join([*_CURRENCIES, "[$€£¥₹]"])
_NUMBER = re.compile(
    rf"(?P<outer_sign>[-+]?)(?P<before>{_CURRENCY})? ?(?P<sign>[-+]?)"
    r"(?P<digits>[.,]?\d(?:[.,]?\d|[ '\u2019]\d{3})*)(?P<exponent>e[-+]?\d+)?"
    r" ?(?P<after>(?:[^\W\d_]|[%$€£¥₹]){1,7})?"
)
_WITH_MARK = {
    ".": re.compile(r"(\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d+)?"),
    ",": re.compile(r"(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?"),
}
_DECADE = re.compile(r"([12]\d\d0)s")
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?))?)?")
_DAY_FIRST = re.compile(r"(\d\d?)\.(\d\d?)\.(\d{4})")
_TIME_OF_DAY = re.compile(r"(?<=^\d{4}-\d\d-\d\d)[T Z+-].*")


class Quantity(NamedTuple):
    """The values from `low` to `high`, both included. Dates are days since 1970.

    A number is one value, and a year is all of its days.
    """

    low: float
    high: float
    unit: str = ""


def number_of(text: str, decimal_mark: str | None = None) -> Quantity | None:
    """A number with any currency or unit, or None if the text is no number.

    >>> number_of("1.234,5 EUR")
    Quantity(low=1234.5, high=1234.5, unit='€')

    Raises:
        InputError: If it could be thousands or decimals, and no `decimal_mark` settles that.
    """
    found = _NUMBER.fullmatch(normalize("NFKC", text).replace("\u2212", "-").strip().lower())
    if not found or (found["outer_sign"] and found["sign"]) or (found["before"] and found["after"]):
        return None
    digits = re.sub(r"[ '\u2019]", "", found["digits"])
    marks = [mark for mark, form in _WITH_MARK.items() if form.fullmatch(digits)]
    if not marks:
        return None
    unit = plain_unit(found["before"] or found["after"] or "")
    if len(marks) > 1 and decimal_mark:
        marks = [decimal_mark]
    elif len(marks) > 1 and _is_ambiguous(digits, unit):
        whole = re.sub("[.,]", "", digits)
        decimals = float(digits.replace(",", "."))
        raise InputError(
            f"{text!r} could be thousands or decimals. Write {whole}, or {decimals:.4f}."
        )
    thousands = "," if marks[0] == "." else "."
    plain = digits.replace(thousands, "").replace(",", ".")
    number = float(found["outer_sign"] + found["sign"] + plain + (found["exponent"] or ""))
    return Quantity(number, number, unit) if math.isfinite(number) else None


def _is_ambiguous(digits: str, unit: str) -> bool:
    """Whether 1,234 or 1.234 leaves a doubt. Dollars and pounds have a point, and euros may not."""
    return ("," in digits and unit not in ("$", "£")) or ("." in digits and unit == "€")


def plain_unit(unit: str) -> str:
    """A unit in one spelling, so that "EUR" is "€"."""
    unit = unit.strip().lower()
    return _CURRENCIES.get(unit, unit)


def is_currency(unit: str) -> bool:
    """Whether a `plain_unit` is one of money."""
    return unit in _CURRENCIES.values()


def period_of(text: str) -> Quantity | None:
    """The days of a decade, a year, a month or a date, or None if the text is none of those.

    >>> period_of("1970-02")
    Quantity(low=31.0, high=58.0, unit='')
    """
    text = text.strip()
    with suppress(ValueError):
        if found := _DECADE.fullmatch(text):
            return _days(date(int(found[1]), 1, 1), date(int(found[1]) + 9, 12, 31))
        if found := _DAY_FIRST.fullmatch(text):
            text = "-".join(reversed(found.groups()))
        if found := _YEAR_FIRST.fullmatch(text):
            year, month, day = found.groups()
            first = date(int(year), int(month or 1), int(day or 1))
            last_month = int(month or 12)
            last_day = int(day or monthrange(first.year, last_month)[1])
            return _days(first, date(first.year, last_month, last_day))
    return None


def without_time(text: str) -> str:
    """An ISO date as it is written, less any time of day or zone."""
    return _TIME_OF_DAY.sub("", text)


def _days(first: date, last: date) -> Quantity:
    start = date(1970, 1, 1)
    return Quantity(float((first - start).days), float((last - start).days))
