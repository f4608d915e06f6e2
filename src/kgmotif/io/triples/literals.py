"""Literals become nodes, so that values can recur like anything else.

A value belongs to its property: `true` under two properties is two nodes, and no path leads
through one. A property's numbers, or else its dates, are put into ranges.
"""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from kgmotif.arrays import Float64
from kgmotif.data.graph_tables import BIN_SCHEMA, VALUE_SCHEMA, Binning
from kgmotif.data.terms import XSD
from kgmotif.data.vocabulary import Vocabulary
from kgmotif.errors import InputError, unknown_name
from kgmotif.io.triples.bins import choose_cuts, each_number, ranges
from kgmotif.io.triples.coded import TERM
from kgmotif.io.triples.dates import DATE_START, DATE_TYPES, Calendar
from kgmotif.io.triples.statements import Statements

_INTEGERS = ["integer", "long", "int", "short", "byte"]
_INTEGERS += [f"unsigned{size}" for size in ("Long", "Int", "Short", "Byte")]
_INTEGERS += [f"{sign}Integer" for sign in ("positive", "negative", "nonPositive", "nonNegative")]
# As many digits as a SPARQL engine can be trusted to compare.
_DECIMAL = r"^[+-]?[0-9]{0,20}(\.[0-9]{0,18}0*)?$"


@dataclass(frozen=True)
class RangeSettings:
    """How to put numbers and dates into ranges. See `Graph.read`."""

    bins: int | pl.DataFrame = 10
    binning: Binning = "quantile"

    def __post_init__(self) -> None:
        if self.binning not in ("quantile", "normal"):
            raise unknown_name("binning", self.binning, ["quantile", "normal"])
        if isinstance(self.bins, pl.DataFrame):
            if self.bins.columns != list(BIN_SCHEMA):
                raise InputError("A table for bins must be the `bins` of another graph.")
        elif self.bins not in (0, *range(2, 1001)):
            raise InputError(f"bins must be from 2 to 1000, or 0 for no ranges, not {self.bins}.")

    @property
    def has_ranges(self) -> bool:
        return isinstance(self.bins, pl.DataFrame) or self.bins > 0

    def stored_cuts(self, property_name: str) -> Float64 | None:
        if not isinstance(self.bins, pl.DataFrame):
            return None
        lows = self.bins.filter(property=property_name)["low"].sort().to_numpy()
        return lows[1:] if len(lows) else None

    def new_cuts(self, numbers: Float64) -> Float64 | None:
        """The cuts for some numbers, or None if there are so few that each can stay itself."""
        n_bins = 10 if isinstance(self.bins, pl.DataFrame) else self.bins
        finite = np.sort(numbers[np.isfinite(numbers)])
        if n_bins == 0 or len(np.unique(finite)) <= n_bins:
            return None
        cuts = choose_cuts(finite, n_bins, self.binning)
        # Where nearly all have the least value, that one is still told from the rest.
        return cuts if len(cuts) else np.unique(finite)[1:2]


def text_of(literals: pl.Series) -> pl.Series:
    r"""The text of N-Triples literals, without quotes, escapes, language or datatype.

    >>> text_of(pl.Series([r'"a \"b\""@en'])).to_list()
    ['a "b"']
    """
    text = literals.str.strip_suffix(literals.str.extract(r'"[^"]*$', 0)).str.slice(1)
    escaped = text.str.contains("\\", literal=True).arg_true()
    # Canonical N-Triples has the escapes of JSON.
    return text.scatter(escaped, ('"' + text.gather(escaped) + '"').str.json_decode(pl.String))


def language_of(literal: pl.Expr) -> pl.Expr:
    return literal.str.extract(r'"@([^"]+)$').str.to_lowercase()


def with_values(statements: Statements, settings: RangeSettings) -> Statements:
    """The statements with their `literals` turned into facts."""
    literals = statements.literals
    if literals.is_empty():
        return statements
    uses = literals.group_by("predicate", "object").len()
    distinct = _measured(uses.with_columns(pl.exclude("len").cast(pl.String)), settings)
    scaled = distinct.filter(pl.col("scale").is_not_null())
    parts = [_ranged(part, settings) for part in scaled.partition_by("predicate")]
    plain = _plain(distinct.filter(pl.col("scale").is_null()))
    nodes = pl.concat([plain, *(nodes for nodes, _ in parts)], how="diagonal")
    nodes = pl.concat([pl.DataFrame(schema=VALUE_SCHEMA), nodes], how="diagonal")
    nodes = _with_telling_labels(nodes)
    facts = literals.join(
        nodes.select("term", "object", predicate="property").cast(TERM), on=["predicate", "object"]
    )
    datatypes = scaled.group_by("predicate").agg(pl.col("datatype").unique().sort())
    added = Statements(
        vocabulary=Vocabulary(datatypes=dict(datatypes.sort("predicate").iter_rows())),
        facts=facts.select("subject", "predicate", object="term"),
        labels=nodes.select("term", "label"),
        values=nodes.select(list(VALUE_SCHEMA)).unique(),
        measures=_measures(literals, nodes) if parts else Statements().measures,
        bins=pl.concat([Statements().bins, *(bins for _, bins in parts)]),
    )
    merged = Statements.merge([replace(statements, literals=literals.clear()), added])
    return replace(merged, n_triples=statements.n_triples)


def _measures(literals: pl.DataFrame, nodes: pl.DataFrame) -> pl.DataFrame:
    """The true value of each literal that is a number or a date."""
    scaled = nodes.drop_nulls("scale").with_columns(
        pl.col("object").cast(TERM), predicate=pl.col("property").cast(TERM)
    )
    return literals.join(scaled, on=["predicate", "object"]).select(
        term="subject",
        property="property",
        header=pl.lit(None, pl.String),
        scale="scale",
        unit=pl.lit(""),
        low="least",
        high="most",
    )


def _measured(literals: pl.DataFrame, settings: RangeSettings) -> pl.DataFrame:
    """Add `text`, `number`, and the `scale` of those literals that can go into ranges."""
    text = pl.col("text")
    datatype = pl.col("datatype")
    integer = pl.when(datatype.is_in(_INTEGERS)).then(text.cast(pl.Int64, strict=False))
    # Floats cannot tell such integers apart, and they are ids rather than amounts.
    has_huge = (~integer.is_between(-(2**53), 2**53)).any().over("predicate")
    number = pl.coalesce(
        integer,
        pl.when(datatype == "decimal", text.str.contains(_DECIMAL)).then(
            text.cast(pl.Float64, strict=False)
        ),
        pl.when(datatype == "double").then(text.cast(pl.Float64, strict=False)),
        pl.when(datatype == "float").then(
            text.cast(pl.Float32, strict=False).cast(pl.String).cast(pl.Float64)
        ),
    )
    is_number = pl.col("number").is_not_null()
    is_date = (datatype.is_in(DATE_TYPES) & text.str.contains(DATE_START)).fill_null(False)
    # Without ranges a date is a value like any other, and is not widened to its year.
    is_date &= settings.has_ranges
    numbers, dates = (
        (pl.col("len") * test).sum().over("predicate") for test in (is_number, is_date)
    )
    return (
        literals.with_columns(
            text=text_of(literals["object"]),
            datatype=pl.when(pl.col("object").str.ends_with(">"))
            .then("object")
            .str.extract(rf'"\^\^<{XSD}(\w+)>$'),
        )
        .with_columns(number=pl.when(~has_huge).then(number.fill_nan(None)))
        .with_columns(
            scale=pl.when(is_number, numbers >= dates)
            .then(pl.lit("number"))
            .when(is_date, dates > numbers)
            .then(pl.lit("date"))
        )
    )


def _ranged(literals: pl.DataFrame, settings: RangeSettings) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The node of each of one property's numbers or dates, and the property's bins."""
    name = literals["predicate"][0]
    scale = literals["scale"][0]
    uses = literals["len"].to_numpy()
    cuts = settings.stored_cuts(name)
    if scale == "date":
        calendar = Calendar.of(literals["text"], literals["datatype"])
        if cuts is None:
            cuts = calendar.cuts_in_days(settings.new_cuts(np.repeat(calendar.periods, uses)))
        numbers = calendar.days
        highest = calendar.last_days
        table = calendar.each_period() if cuts is None else calendar.ranges(cuts)
    else:
        numbers = literals["number"].to_numpy() + 0.0
        highest = numbers
        if cuts is None:
            cuts = settings.new_cuts(np.repeat(numbers, uses))
        table = each_number(numbers) if cuts is None else ranges(cuts)
    table = table.with_columns(term=f"{name} " + pl.col("label"), property=pl.lit(name))
    places = np.searchsorted(table["low"].to_numpy(), numbers, side="right") - 1
    nodes = table[places].with_columns(literals["object"], literals["scale"])
    nodes = nodes.with_columns(least=pl.Series(numbers), most=pl.Series(highest))
    return nodes, table.select(list(BIN_SCHEMA)).filter(cuts is not None)


def _plain(literals: pl.DataFrame) -> pl.DataFrame:
    """Each literal is a value, except that two spellings such as `1` and `true` are one."""
    typed = literals.filter(pl.col("datatype").is_not_null())["object"].unique()
    value = literals["object"].replace(typed, _canonical(typed))
    return literals.select(
        "object",
        term=pl.col("predicate") + " " + value,
        property="predicate",
        literal="object",
        label=text_of(value),
    )


def _with_telling_labels(nodes: pl.DataFrame) -> pl.DataFrame:
    """A label must show that a value is empty, and tell it from the property's other values."""
    label = pl.col("label")
    shown = (
        pl.when(label == "")
        .then(pl.lit("“” (empty)"))
        .when(label.str.contains(r"^[\s\p{Cf}]+$"))
        .then(pl.format("“{}” (blank)", label))
        .otherwise(label)
    )
    nodes = nodes.with_columns(label=shown)
    is_shared = nodes.select(pl.struct("property", "label").is_duplicated()).to_series()
    shared = nodes.filter(is_shared)
    datatype = pl.col("term").str.extract(r'"\^\^<[^"]*?([^/#:]*)>$')
    kind = pl.when(pl.col("scale").is_null()).then(
        pl.coalesce(language_of(pl.col("term")), datatype, pl.lit("text"))
    )
    is_ambiguous = pl.col("term").n_unique().over("property", "label") > 1
    told = pl.when(is_ambiguous).then(pl.format("{} ({})", label, kind))
    return pl.concat([nodes.filter(~is_shared), shared.with_columns(label=told.fill_null(label))])


def _canonical(literals: pl.Series) -> pl.Series:
    """A store keeps a typed literal by its value, and writes that in the standard way."""
    import pyoxigraph as ox

    line = pl.format("<n:{}> <n:> {} .\n", pl.int_range(pl.len()), "literal")
    store = ox.Store()
    store.load(literals.to_frame("literal").select(line.str.join()).item(), ox.RdfFormat.N_TRIPLES)
    written = {str(quad.subject): str(quad.object) for quad in store}
    return pl.Series([written[f"<n:{row}>"] for row in range(len(literals))], dtype=pl.String)
