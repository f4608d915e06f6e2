"""Finds properties that are inverses though nothing declares it."""

import math

import polars as pl

# Far below what the thousands of pairs of properties in a large graph could reach by luck.
_HIGHEST_LOG_CHANCE = math.log(1e-12)


def mirrors_among(links: pl.DataFrame) -> dict[str, list[str]]:
    """For each property, those that mirror it exactly, on far too many triples for chance."""
    sums = _sums_of_pairs(links)
    pairs = sums.join(sums, left_on="forwards", right_on="backwards", suffix="_mirror")
    pairs = pairs.filter(pl.col("predicate") != pl.col("predicate_mirror"))
    groups = pairs.group_by("predicate").agg(pl.col("predicate_mirror").sort())
    return {
        name: mirrors
        for name, mirrors in groups.sort("predicate").iter_rows()
        if _log_chance(links.filter(predicate=name)) < _HIGHEST_LOG_CHANCE
    }


def _sums_of_pairs(links: pl.DataFrame) -> pl.DataFrame:
    """A row a property. A sum of 64-bit hashes stands for its set of pairs, read either way."""
    subject = pl.col("subject").to_physical().cast(pl.UInt64)
    object_ = pl.col("object").to_physical().cast(pl.UInt64)
    pairs = links.lazy().select(
        "predicate",
        forwards=(subject * 2**32 + object_).hash(),
        backwards=(object_ * 2**32 + subject).hash(),
    )
    sums = pairs.group_by("predicate").sum().collect(engine="streaming")
    return sums.cast({"predicate": pl.String})


def _log_chance(triples: pl.DataFrame) -> float:
    """The log of the chance of the same pairs when objects are shuffled among subjects.

    It is 1 in n! for n separate pairs. It is 1 for any number that share one node: that all who
    were born in a town also vote there shows nothing.
    """
    orders = 0.0
    for end in ("subject", "object"):
        degrees = triples[end].unique_counts().alias("degree").value_counts()
        orders += math.fsum(n * math.lgamma(degree + 1) for degree, n in degrees.iter_rows())
    return orders - math.lgamma(len(triples) + 1)
