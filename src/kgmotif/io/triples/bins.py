"""Numbers become ranges with readable names, so that similar values can recur."""

from itertools import pairwise
from statistics import NormalDist

import numpy as np
import polars as pl

from kgmotif.arrays import Float64
from kgmotif.data.graph_tables import Binning


def choose_cuts(values: Float64, n_bins: int, binning: Binning) -> Float64:
    """Cuts at the quantiles of the values or, as in the papers, of a fitted normal distribution.

    They are rounded to three digits, so that a range's name says exactly what it holds.

    >>> choose_cuts(np.arange(101.0), 4, "quantile").tolist()
    [25.0, 50.0, 75.0]
    """
    if len(values) == 0:
        return np.empty(0)
    shares = np.arange(1, n_bins) / n_bins
    if binning == "normal":
        cuts = values.mean() + values.std() * np.array([NormalDist().inv_cdf(p) for p in shares])
    else:
        cuts = np.quantile(values, shares)
    # Values far from zero, such as years, need digits enough to tell them apart.
    spread = np.ptp(cuts) if len(cuts) > 1 and np.ptp(cuts) > 0 else np.inf
    digits = 3 + int(np.log10(max(1.0, np.abs(cuts).max() / spread)))
    if (values == np.round(values)).all():
        cuts = np.ceil(cuts)
    rounded = np.unique([float(f"{cut:.{digits}g}") for cut in cuts])
    return np.asarray(rounded[(rounded > values.min()) & (rounded <= values.max())])


def ranges(cuts: Float64, unit: str = "{}") -> pl.DataFrame:
    """The `label`, `low` and `high` of each range, where `low <= value < high`.

    >>> ranges(np.array([90.0, 120.0]), "{} min")["label"].to_list()
    ['under 90 min', '90-120 min', '120 min or more']
    """
    before, _, after = unit.partition("{}")

    # Two ranges with one name would be one node.
    spell = _short if len(set(map(_short, cuts.tolist()))) == len(cuts) else number_text

    def name(low: float, high: float) -> str:
        if np.isinf(low):
            return "any value" if np.isinf(high) else f"under {before}{spell(high)}{after}"
        if np.isinf(high):
            return f"{before}{spell(low)}{after} or more"
        return f"{before}{spell(low)}{' to ' if low < 0 else '-'}{spell(high)}{after}"

    rows = [(name(*ends), *ends) for ends in pairwise([-np.inf, *cuts.tolist(), np.inf])]
    return pl.DataFrame(rows, schema=["label", "low", "high"], orient="row")


def each_number(numbers: Float64, unit: str = "{}") -> pl.DataFrame:
    """A table like that of `ranges`, with a row for each distinct number."""
    distinct = np.unique(numbers)
    labels = [unit.replace("{}", number_text(each)) for each in distinct.tolist()]
    return pl.DataFrame(
        {"label": pl.Series(labels, dtype=pl.String), "low": distinct, "high": distinct}
    )


def _short(number: float) -> str:
    for size, suffix in ((1e9, "B"), (1e6, "M")):
        if abs(number) >= size:
            return f"{number / size:.12g}{suffix}"
    return f"{number:,.12g}" if abs(number) >= 10_000 else f"{number:.12g}"


def number_text(number: float) -> str:
    """A number in full, with an exponent only if it is very large or small.

    >>> number_text(120.0), number_text(0.00001), number_text(1e30)
    ('120', '0.00001', '1e+30')
    """
    text = np.format_float_positional(number, trim="-")
    return text if len(text) <= 18 else np.format_float_scientific(number, trim="-")
