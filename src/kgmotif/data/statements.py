"""What every graph reader hands over: plain text tables, not yet coded as integers."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields

import polars as pl

from kgmotif.data.vocabulary import Vocabulary

FACT_COLUMNS = ("subject", "predicate", "object")
BIN_SCHEMA = {"term": pl.String, "property": pl.String, "low": pl.Float64, "high": pl.Float64}


def _no_rows(*columns: str) -> pl.DataFrame:
    return pl.DataFrame(schema=dict.fromkeys(columns, pl.String))


@dataclass(frozen=True)
class Statements:
    """Rows may repeat. Where a node has several labels, the first is used.

    Attributes:
        bins: The nodes that stand for a range of numbers, `low <= value < high`.
        n_triples: How many distinct triples the source had, if it was made of triples.
    """

    facts: pl.DataFrame = field(default_factory=lambda: _no_rows(*FACT_COLUMNS))
    labels: pl.DataFrame = field(default_factory=lambda: _no_rows("term", "label"))
    types: pl.DataFrame = field(default_factory=lambda: _no_rows("term", "class"))
    bins: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=BIN_SCHEMA))
    vocabulary: Vocabulary = field(default_factory=Vocabulary)
    n_triples: int | None = None

    @classmethod
    def merge(cls, parts: Sequence["Statements"]) -> "Statements":
        parts = [cls(), *parts]
        vocabulary = Vocabulary()
        for part in parts:
            for entry in fields(Vocabulary):
                getattr(vocabulary, entry.name).update(getattr(part.vocabulary, entry.name))
        return cls(
            facts=pl.concat([part.facts for part in parts]),
            labels=pl.concat([part.labels for part in parts]),
            types=pl.concat([part.types for part in parts]),
            bins=pl.concat([part.bins for part in parts]),
            vocabulary=vocabulary,
        )
