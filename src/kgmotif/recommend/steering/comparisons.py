"""Filters that compare numbers and dates, such as "price<5", by the items' true values."""

import math
import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from kgmotif.arrays import Bool, Float64, Int32
from kgmotif.data.dataset import Dataset
from kgmotif.errors import InputError, quoted
from kgmotif.io.quantities import Quantity, is_currency, number_of, period_of, without_time
from kgmotif.recommend.steering.grammar import Test

_COLUMNS = ("item", "low", "high")
_SCHEMA = {"item": pl.Int32, "low": pl.Float64, "high": pl.Float64, "unit": pl.String}
_DECADE = r"^[12]\d\d0s$"
_DATE = rf"^\d{{4}}-(\d\d-\d\d|0\d$|1[0-2]$)|{_DECADE}"
_BOUND = re.compile(r"(?P<sign>[<>]=?|[≤≥])? ?(?P<number>.*?) ?(?P<plus>\+)?")
_LONGEST_VALUE = 40


@dataclass(frozen=True, eq=False)
class ItemValues:
    """The numbers or dates of one property. An item may have none, or several.

    Attributes:
        scale: "number" or "date". None if no item has a value.
        units: The units that the values were written with.
        items: The item of each value.
        lows: The least that each value can be, such as the first day of a year.
        highs: The most that it can be.
    """

    scale: str | None
    units: list[str]
    items: Int32
    lows: Float64
    highs: Float64

    @classmethod
    def of(cls, data: Dataset, name: str, labels: pl.DataFrame) -> "ItemValues":
        """The values of a property: those that the graph kept, or else what its facts spell.

        Args:
            data: The items and their graph.
            name: The property, or the header of a column of years.
            labels: The `item` and `label` of each of its facts.

        Raises:
            InputError: If its values are no numbers, or an older model file lacks them.
        """
        _require_true_values(data, name, labels["label"])
        measured = _measured(data, name)
        if len(measured) and name in data.graph.vocabulary.constants:
            # What all the table's items share says nothing of a later one.
            labels = labels.clear()
        labels = labels.join(measured, on="item", how="anti")
        scale = measured["scale"][0] if len(measured) else _scale_of(labels["label"])
        spelt = _spelt(labels, scale)
        rows = pl.concat([measured.filter(scale=scale).select(list(_SCHEMA)), spelt])
        if rows.is_empty() and len(labels):
            examples = quoted(labels["label"].unique().sort().head(3))
            raise InputError(f"{name!r} has no numbers or dates to compare. It has {examples}.")
        units = sorted(set(rows["unit"].unique()) - {""})
        columns = (rows[column].to_numpy() for column in _COLUMNS)
        return cls(scale if len(rows) else None, units, *columns)

    def passing(self, test: Test) -> tuple[Int32, Int32]:
        """The items that pass a test, and those whose values are too coarse to tell."""
        bound = self._bound(test)
        below = self.highs < bound.low
        above = self.lows > bound.high
        from_low = self.lows >= bound.low
        to_high = self.highs <= bound.high
        # For each operator, the values that surely pass, and those that surely do not.
        passes, fails = {
            "<": (below, from_low),
            "<=": (to_high, above),
            ">": (above, to_high),
            ">=": (from_low, below),
            "=": (from_low & to_high, below | above),
            "!=": (from_low & to_high, below | above),
        }[test.operator]
        passing = self._holders(passes)
        unsure = np.setdiff1d(self._holders(~passes & ~fails), passing)
        if test.operator == "!=":
            passing = np.setdiff1d(self.items, self._holders(~fails))
        return passing, unsure

    def _holders(self, values: Bool) -> Int32:
        return np.unique(self.items[values])

    def _bound(self, test: Test) -> Quantity:
        """What a test compares with, in the scale and the unit of these values."""
        text = "".join(test)
        bound = None if self.scale == "number" else period_of(test.value)
        if bound is None and self.scale != "date":
            bound = number_of(test.value)
        if bound is None:
            kind = "a year, or a date like 2020-04-03" if self.scale == "date" else "a number"
            raise InputError(f"In the filter {text!r}, {test.value!r} is not {kind}.")
        if len(self.units) > 1:
            raise InputError(
                f"{test.name!r} has values in {quoted(self.units[:4])}, which cannot be compared. "
                "Give the column one unit."
            )
        fits = bound.unit in self.units if self.units else is_currency(bound.unit)
        if bound.unit and self.scale and not fits:
            own = f"is in {self.units[0]!r}" if self.units else "has no unit"
            raise InputError(
                f"In the filter {text!r}, {test.name!r} {own}, and units are not converted. "
                f"Write the number in full, without {bound.unit!r}."
            )
        return bound


def _require_true_values(data: Dataset, name: str, labels: pl.Series) -> None:
    graph = data.graph
    if graph.measures is not None:
        return
    has_ranges = name in graph.bins["property"] or labels.str.contains(_DECADE).any()
    if has_ranges or len(graph.values.filter(property=name, scale="date")):
        raise InputError(
            f"This model comes from an older kgmotif, which kept only ranges of {name!r}. "
            "Fit it again to filter by a number or a date."
        )


def _measured(data: Dataset, name: str) -> pl.DataFrame:
    """The rows of `Graph.measures` for the items. A property wins over another's header."""
    measures = data.graph.measures
    if measures is None:
        return pl.DataFrame(schema=_SCHEMA | {"scale": pl.String})
    own = measures.filter(property=name)
    rows = pl.concat([own, measures.filter(header=name).join(own, on="node", how="anti")])
    items = pl.DataFrame({"node": data.item_nodes, "item": np.arange(len(data.items))})
    return rows.join(items.cast(pl.Int32), on="node", maintain_order="left")


def _scale_of(labels: pl.Series) -> str:
    return "date" if labels.str.contains(_DATE).any() else "number"


def _spelt(labels: pl.DataFrame, scale: str) -> pl.DataFrame:
    """The values of the facts whose labels are numbers or dates."""
    texts = labels["label"].unique()
    texts = texts.filter(texts.str.contains(r"\d") & (texts.str.len_chars() <= _LONGEST_VALUE))
    mark = "," if texts.str.contains(r"\d,\d\d?(\D|$)").any() else "."
    rows = []
    for text in texts:
        found = period_of(without_time(text)) if scale == "date" else _amount(text, mark)
        if found:
            rows.append((text, *found))
    schema = {"label": pl.String, "low": pl.Float64, "high": pl.Float64, "unit": pl.String}
    values = pl.DataFrame(rows, schema, orient="row")
    return labels.join(values, on="label").select(list(_SCHEMA))


def _amount(text: str, decimal_mark: str) -> Quantity | None:
    """A number, or all those that "5+" or "<18" stands for."""
    parts = _BOUND.fullmatch(text)
    number = parts and number_of(parts["number"], decimal_mark)
    if not (parts and number):
        return None
    sign = parts["sign"] or parts["plus"]
    if sign in ("<", "<=", "≤"):
        high = math.nextafter(number.high, -math.inf) if sign == "<" else number.high
        return number._replace(low=-math.inf, high=high)
    if sign:
        low = math.nextafter(number.low, math.inf) if sign == ">" else number.low
        return number._replace(low=low, high=math.inf)
    return number
