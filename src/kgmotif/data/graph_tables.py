"""The columns of a graph's tables, which the readers fill and a `Graph` keeps."""

from typing import Literal

import polars as pl

FACT_COLUMNS = ("subject", "predicate", "object")

BIN_SCHEMA = {"term": pl.String, "property": pl.String, "low": pl.Float64, "high": pl.Float64}
"""A row for each node that stands for a range, `low <= value < high`. Dates are days since 1970."""

VALUE_SCHEMA = BIN_SCHEMA | {"scale": pl.String, "literal": pl.String}
"""The nodes that stand for the literals of one property.

Each has a row for every `literal` that spells it. Or else it has a `scale`, "number" or "date",
and bounds, which are equal for a single number.
"""

MEASURE_COLUMNS = {
    **dict.fromkeys(["property", "header", "scale", "unit"], pl.String),
    **dict.fromkeys(["low", "high"], pl.Float64),
}
"""What is kept of each true number or date of a node, beside the node itself.

It lies from `low` to `high`, both included: they are equal but for a year or a month. `scale` is
"number" or "date". `header` is a second name, where years became a property such as `decade`.
"""

Binning = Literal["quantile", "normal"]
"""Whether bins are cut at the quantiles of the values, or of a fitted normal distribution."""

Qualifiers = Literal["facts", "nodes"]
"""Whether what is said of a fact becomes a fact of its subject, or of a statement node."""


def no_measures() -> pl.DataFrame:
    """An empty table for `Graph.measures`."""
    return pl.DataFrame(schema={"node": pl.Int32, **MEASURE_COLUMNS})


def no_rows(*columns: str) -> pl.DataFrame:
    """An empty table with these columns of text."""
    return pl.DataFrame(schema=dict.fromkeys(columns, pl.String))
