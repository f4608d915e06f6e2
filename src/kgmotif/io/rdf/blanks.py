"""Gives blank nodes names that are the same in every run, and apart for every source.

Parsers name them at random. Here they are numbered by what is said of them and of the blank nodes
near them, so neither syntax nor the order of triples matters, unless two are alike that far.
"""

import polars as pl

from kgmotif.io.triples.coded import TERM, starts_with

_ROUNDS = 3
_ENDS = ("subject", "object")


def with_numbered_blanks(triples: pl.DataFrame, first: int) -> tuple[pl.DataFrame, pl.Series]:
    """The triples with blank nodes numbered from `first`, and those nodes."""
    has_blank = starts_with(triples["subject"], "_:") | starts_with(triples["object"], "_:")
    if not has_blank.any():
        return triples, pl.Series(dtype=pl.String)
    touched = triples.filter(has_blank).unique(maintain_order=True).cast(pl.String)
    arcs = pl.concat(
        touched.select(node=near, step=pl.col("predicate").hash(side), other=far)
        for side, (near, far) in enumerate((_ENDS, _ENDS[::-1]))
    ).filter(pl.col("node").str.starts_with("_:"))
    nodes = arcs.select("node", mark=pl.lit(0, pl.UInt64)).unique(maintain_order=True)
    for _ in range(_ROUNDS):
        marked = arcs.join(
            nodes, left_on="other", right_on="node", how="left", maintain_order="left"
        )
        seen = pl.struct("step", pl.col("mark").fill_null(pl.col("other").hash())).hash()
        nodes = marked.select("node", mark=seen).group_by("node", maintain_order=True).sum()
    old = nodes.sort("mark", maintain_order=True)["node"]
    new = "_:b" + pl.int_range(first, first + len(old), eager=True).cast(pl.String)
    renamed = touched.with_columns(pl.col(_ENDS).replace(old, new))
    return pl.concat([triples.filter(~has_blank), renamed.cast(TERM)]), new
