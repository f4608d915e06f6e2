"""What every graph reader hands over: plain text tables, not yet coded as integers."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, fields

import polars as pl

from kgmotif.data.graph_tables import (
    BIN_SCHEMA,
    FACT_COLUMNS,
    MEASURE_COLUMNS,
    VALUE_SCHEMA,
    no_rows,
)
from kgmotif.data.texts import TEXT_SCHEMA
from kgmotif.data.vocabulary import Vocabulary
from kgmotif.io.triples.coded import TERM

_CODED = {
    "facts": FACT_COLUMNS,
    "literals": FACT_COLUMNS,
    "types": ("term", "class"),
    "labels": ("term",),
    "measures": ("term",),
}


@dataclass(frozen=True)
class Statements:
    """What the sources of a graph state, as tables of text.

    Rows may repeat. Where a node has several labels, the first is used.

    A column of terms is text or `TERM`, and after `merge` always `TERM`.

    Attributes:
        literals: Triples whose object is a literal in N-Triples, before `with_values` turns them
            into facts.
        bins: The nodes that stand for a range, `low <= value < high`. Dates are days since 1970.
        values: The nodes that stand for literals of one property. Each has a row for every
            `literal` that spells it, or else a `scale` and bounds, which are equal for one number.
        measures: The true numbers and dates of each `term`. See `MEASURE_COLUMNS`.
        blanks: The blank nodes.
        texts: Free text, such as descriptions, which states no fact.
        n_triples: How many distinct triples the source had, if it was made of triples.
    """

    facts: pl.DataFrame = field(default_factory=lambda: no_rows(*FACT_COLUMNS))
    literals: pl.DataFrame = field(default_factory=lambda: no_rows(*FACT_COLUMNS))
    labels: pl.DataFrame = field(default_factory=lambda: no_rows("term", "label"))
    types: pl.DataFrame = field(default_factory=lambda: no_rows("term", "class"))
    bins: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=BIN_SCHEMA))
    values: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=VALUE_SCHEMA))
    measures: pl.DataFrame = field(
        default_factory=lambda: pl.DataFrame(schema={"term": pl.String, **MEASURE_COLUMNS})
    )
    blanks: pl.DataFrame = field(default_factory=lambda: no_rows("term"))
    texts: pl.DataFrame = field(default_factory=TEXT_SCHEMA.to_frame)
    vocabulary: Vocabulary = field(default_factory=Vocabulary)
    n_triples: int | None = None

    @classmethod
    def merge(cls, parts: Sequence["Statements"]) -> "Statements":
        parts = [cls(), *parts]
        tables = [entry.name for entry in fields(cls) if entry.type is pl.DataFrame]
        counts = [part.n_triples for part in parts if len(part.facts) or part.n_triples]

        def joined(name: str) -> pl.DataFrame:
            coded = _CODED.get(name, ())
            each: list[pl.DataFrame] = [getattr(part, name) for part in parts]
            return pl.concat(table.with_columns(pl.col(coded).cast(TERM)) for table in each)

        return cls(
            vocabulary=Vocabulary.merge([part.vocabulary for part in parts]),
            n_triples=None if None in counts else sum(filter(None, counts)),
            **{name: joined(name) for name in tables},
        )


def declared(
    triples: pl.DataFrame, one_way: Collection[str] = (), both_ways: Collection[str] = ()
) -> dict[str, list[str]]:
    """Each subject's objects under some predicates."""
    mutual = triples.filter(pl.col("predicate").is_in(both_ways))
    pairs = pl.concat(
        [
            triples.filter(pl.col("predicate").is_in([*one_way, *both_ways])),
            mutual.select(subject="object", predicate="predicate", object="subject"),
        ]
    )
    groups = pairs.group_by("subject").agg(pl.col("object").unique().sort())
    return dict(groups.sort("subject").iter_rows())
