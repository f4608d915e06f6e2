"""Dates become ranges of whole years, months or days, whichever is the coarsest that tells."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
import polars as pl

from kgmotif.arrays import Float64

DATE_TYPES = ("date", "dateTime", "dateTimeStamp", "gYearMonth", "gYear")
DATE_START = "^-?[0-9]{4}([^0-9]|$)"
ENOUGH_PERIODS = 3
_YEAR_ONE = -719_162

Unit = Literal["Y", "M", "D"]


@dataclass(frozen=True)
class Calendar:
    """Some dates as written, ignoring time zones. `periods` counts `unit`s since 1970.

    A year or a month runs from its entry in `days` to that in `last_days`.
    """

    unit: Unit
    periods: Float64
    days: Float64
    last_days: Float64

    @classmethod
    def of(cls, text: pl.Series, datatypes: pl.Series) -> "Calendar":
        years = text.str.extract(r"^(-?\d+)").cast(pl.Float64).to_numpy() - 1970
        days = text.str.head(10).str.to_date("%Y-%m-%d", strict=False)
        months = (text.str.head(7) + "-01").str.to_date("%Y-%m-%d", strict=False)
        months = months.set((datatypes == "gYear") | text.str.starts_with("-"), None)
        finest = days.fill_null(months).cast(pl.Float64).to_numpy()
        finest = np.where(months.is_null(), _convert(years, "Y", "D"), finest)
        last = days.fill_null(months.dt.month_end()).cast(pl.Float64).to_numpy()
        last = np.where(months.is_null(), _convert(years + 1, "Y", "D") - 1, last)
        if len(np.unique(years)) >= ENOUGH_PERIODS or months.has_nulls():
            return cls("Y", years, finest, last)
        unit: Unit = "M" if months.n_unique() >= ENOUGH_PERIODS or days.has_nulls() else "D"
        return cls(unit, _convert(finest, "D", unit), finest, last)

    def cuts_in_days(self, cuts: Float64 | None) -> Float64 | None:
        """The cuts as days since 1970.

        Years before the first share one range, as their text does not sort like their time.
        """
        if cuts is None:
            if self.days.min() >= _YEAR_ONE:
                return None
            cuts = np.unique(self.periods)
        return np.unique(np.maximum(_convert(cuts, self.unit, "D"), _YEAR_ONE))

    def each_period(self) -> pl.DataFrame:
        starts = np.unique(self.periods)
        lows, highs = (_convert(each, self.unit, "D").tolist() for each in (starts, starts + 1))
        return _table(list(zip(lows, highs, strict=True)), self.unit)

    @staticmethod
    def ranges(cuts: Float64) -> pl.DataFrame:
        """The `label`, `low` and `high` of each range. Unlike `high`, a label's end is inclusive.

        >>> Calendar.ranges(np.array([0.0, 365.0, 1096.0]))["label"].to_list()
        ['before 1970', '1970', '1971-1972', '1973 or later']
        """
        return _table(list(pairwise([-np.inf, *cuts.tolist(), np.inf])), _unit_of(cuts))


def date_text(day: float, unit: Unit | None = None) -> str:
    """A day as text, by default as short as can be: the first of January is its year."""
    return str(
        np.datetime64(int(day), "D").astype(f"datetime64[{unit or _unit_of(np.array([day]))}]")
    )


def _unit_of(days: Float64) -> Unit:
    units: tuple[Unit, ...] = ("Y", "M", "D")
    return next(u for u in units if (_convert(_convert(days, "D", u), u, "D") == days).all())


def _convert(counts: Float64, unit: Unit, wanted: Unit) -> Float64:
    times = counts.astype(np.int64).astype(f"datetime64[{unit}]").astype(f"datetime64[{wanted}]")
    return times.astype(np.int64).astype(np.float64)


def _table(bounds: list[tuple[float, float]], unit: Unit) -> pl.DataFrame:
    def name(low: float, high: float) -> str:
        if np.isinf(low):
            return "any date" if np.isinf(high) else f"before {date_text(high, unit)}"
        if np.isinf(high):
            return f"{date_text(low, unit)} or later"
        ends = dict.fromkeys([date_text(low, unit), date_text(high - 1, unit)])
        return ("-" if unit == "Y" else " to ").join(ends)

    rows = [(name(*ends), *ends) for ends in bounds]
    return pl.DataFrame(rows, schema=["label", "low", "high"], orient="row")
