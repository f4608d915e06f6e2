"""Numbers in a plain graph table that merely look like the ids of other nodes.

In `1,year,1995` the object is not film 1995, while in `2,prequel,1` it is film 1. Taking a value
for a link makes false sentences ("with year Poltergeist II"). Taking a link for a value only loses
a label. So a doubtful property holds values, with a note.
"""

import logging
import re

import polars as pl

from kgmotif.errors import quoted

_VALUE_WORDS = re.compile(
    r"year|date|decade|time|duration|length|minutes|price|cost|budget|revenue|pages|size|weight"
    r"|rating|score|(^|_)(age|count)$"
)
_LINK_WORDS = re.compile(
    r"quel|similar|related|parent|remake|follow|next|previous|_(of|by|to|with)$"
)
# Numbers are surely ids if most of them are, and at least this many, where ids are this sparse.
_ENOUGH_HITS = 5
_SPARSE = 0.05

log = logging.getLogger(__name__)


def value_properties(
    facts: pl.DataFrame, nodes: pl.Series, ranges: dict[str, list[str]]
) -> list[str]:
    """The properties whose numbers need a namespace of their own. `nodes` is all subjects."""
    number = pl.col("number")
    objects = facts["object"].unique()
    numbers = pl.DataFrame(
        {"object": objects, "number": objects.cast(pl.String).cast(pl.Float64, strict=False)}
    ).drop_nulls()
    if numbers.is_empty():
        return []
    numbers = numbers.with_columns(collides=pl.col("object").is_in(nodes.unique().implode()))
    numeric = facts.join(numbers, on="object")
    is_peer = pl.col("object").is_in(pl.col("subject").implode())
    traits = numeric.group_by("predicate").agg(
        collides=pl.col("collides").any(),
        years=number.is_between(1800, 2100).all(),
        # What it points to has the property too, as films do and their directors do not.
        peers=is_peer.sum() * 2 > pl.col("collides").sum(),
        shared=pl.col("object").n_unique() * 1.5 <= pl.len(),
    )
    values = []
    doubtful = []
    for name, _, years, peers, shared in traits.filter("collides").sort("predicate").iter_rows():
        words = re.sub(r"(?<=[a-z])(?=[A-Z])|\W+", "_", name).lower()
        if name in ranges:
            values += [name] * any("xsd:" in each or "XMLSchema" in each for each in ranges[name])
        elif _LINK_WORDS.search(words):
            continue
        elif years or _VALUE_WORDS.search(words):
            values.append(name)
        elif peers and shared and not _are_ids(name, numeric, nodes):
            doubtful.append(name)
    if doubtful:
        log.warning(
            f"The numbers under {quoted(doubtful[:5])} are read as values, though some are ids. "
            f"If they are links, add a row such as {doubtful[0]},rdfs:range,Thing."
        )
    return values + doubtful


def _are_ids(name: str, numeric: pl.DataFrame, nodes: pl.Series) -> bool:
    """Whether a property is itself a number, or its numbers hit sparse ids too often for chance."""
    if name.isdigit():
        return True
    own = numeric.filter(predicate=name).unique("object")
    ids = nodes.unique().cast(pl.String).cast(pl.Float64, strict=False)
    low, high = own.select(low=pl.col("number").min(), high=pl.col("number").max()).row(0)
    density = ids.is_between(low, high).sum() / (high - low + 1)
    n_hits = own["collides"].sum()
    return bool(n_hits >= max(_ENOUGH_HITS, len(own) / 2) and density < _SPARSE)
