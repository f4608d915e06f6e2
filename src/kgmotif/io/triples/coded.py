"""Text columns in which each distinct term is stored, compared and worked on only once."""

from collections.abc import Callable

import numpy as np
import polars as pl

from kgmotif.arrays import Int32, distinct_rows

# Our own categories, so that those of the caller's tables do not keep a graph's terms alive.
TERM = pl.Categorical(pl.Categories("terms", namespace="kgmotif"))


def distinct_terms(*columns: pl.Series) -> pl.Series:
    return pl.concat([column.cast(TERM).unique() for column in columns]).unique()


def distinct_text(*columns: pl.Series) -> pl.Series:
    return distinct_terms(*columns).cast(pl.String)


def distinct_triples(triples: pl.DataFrame) -> pl.DataFrame:
    """The distinct triples, found in a fraction of the time and memory of `unique`."""
    predicates = triples["predicate"].unique()
    subjects, places, objects = distinct_rows(
        triples["subject"].to_physical().to_numpy(),
        places_in(predicates, triples["predicate"]),
        triples["object"].to_physical().to_numpy(),
    )
    if len(places) == len(triples):
        return triples
    subject, object_ = (pl.Series(end, dtype=pl.UInt32).cat.to(TERM) for end in (subjects, objects))
    return pl.select(subject=subject, predicate=predicates.gather(places), object=object_)


def places_in(distinct: pl.Series, column: pl.Series) -> Int32:
    """The place of each term of a column among distinct terms, which must include it."""
    known = distinct.cast(TERM)
    wanted = column.cast(TERM)
    codes = known.to_physical().to_numpy()
    places = np.empty(codes.max(initial=0) + 1, np.int32)
    places[codes] = np.arange(len(codes))
    return pl.Series(places).gather(wanted.to_physical()).to_numpy()


def starts_with(column: pl.Series, start: str) -> pl.Series:
    """Whether each term starts with some text.

    Polars' own goes through all categories again for every chunk of the column.
    """
    return per_term(column, lambda terms: terms.str.starts_with(start))


def per_term(column: pl.Series, function: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """What a function of text gives for each row."""
    distinct = column.unique()
    results = function(distinct.cast(pl.String))
    return results.gather(places_in(distinct, column)).alias(column.name)
