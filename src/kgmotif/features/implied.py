"""Facts that follow from others by a subproperty or a path, and taking them out of patterns."""

from collections import defaultdict
from functools import cache, reduce
from operator import and_

import numpy as np
import polars as pl

from kgmotif.arrays import Int32, Ragged
from kgmotif.data.graph import Graph
from kgmotif.data.levels import path_levels
from kgmotif.data.superproperties import broader_table
from kgmotif.mining.itemsets.database import Itemsets


def implications_of(graph: Graph, fact_relations: Int32, nodes: Int32) -> Ragged:
    """For each fact, the others that every item with it has: "parent Sam" for "father Sam"."""
    broader = broader_table(graph)
    relations = pl.concat(
        broader.select(
            relation=2 * pl.col("predicate") + side,
            broader=2 * pl.col("broader") + (pl.col("turns").cast(pl.Int32) ^ side),
        )
        for side in (0, 1)
    )
    table = pl.DataFrame({"relation": fact_relations, "node": graph.namesakes[nodes]})
    table = table.with_row_index("fact")
    implied = table.join(relations, on="relation").join(
        table, left_on=["broader", "node"], right_on=["relation", "node"]
    )
    pairs = [implied.select("fact", "fact_right"), _levels_above(graph, fact_relations, nodes)]
    narrow, broad = (column.to_numpy() for column in pl.concat(pairs))
    return Ragged.group(narrow, broad, len(nodes))


def _levels_above(graph: Graph, fact_relations: Int32, nodes: Int32) -> pl.DataFrame:
    """Each `fact` that is a level of a path, with each `fact_right` above it."""
    relations = 2 * graph.properties.find_each(graph.vocabulary.levels)
    facts = np.flatnonzero(np.isin(fact_relations, relations)).astype(np.uint32)
    paths = graph.nodes.take(nodes[facts])
    levels = pl.DataFrame({"fact": facts, "relation": fact_relations[facts], "path": paths})
    above = levels.with_columns(path=path_levels(paths)).explode("path", empty_as_null=False)
    pairs = above.join(levels, on=["relation", "path"], maintain_order="left")
    return pairs.select("fact", "fact_right").filter(pl.col("fact") != pl.col("fact_right"))


def without_implied(sets: Itemsets, implications: Ragged) -> Itemsets:
    """The sets without the facts that follow from their others. Equal ones are then kept once."""
    # A set's row in the high bits and a fact in the low ones make one number for the pair.
    rows = sets.facts.row_indices.astype(np.int64) << 32
    implied = implications.take(sets.facts.values)
    is_implied = np.isin(rows | sets.facts.values, rows[implied.row_indices] | implied.values)
    if not is_implied.any():
        return sets
    facts = sets.facts.keep(~is_implied)
    table = pl.DataFrame({"row": facts.row_indices, "fact": facts.values})
    lists = table.group_by("row", maintain_order=True).agg(pl.col("fact").sort())
    kept = lists.unique("fact", keep="first", maintain_order=True)["row"].to_numpy()
    return Itemsets(facts.take(kept), sets.counts[kept])


def only_closed(sets: Itemsets, by_item: Ragged, implications: Ragged, max_edges: int) -> Itemsets:
    """The sets that are closed: their items share no further or narrower fact that would fit.

    The search counts implied facts towards `max_edges`, so it takes some of those for full.
    """
    # Each fact's items, as the bits of a number.
    item_bits: dict[int, int] = defaultdict(int)
    for item, fact in zip(by_item.row_indices.tolist(), by_item.values.tolist(), strict=True):
        item_bits[fact] |= 1 << item
    implied = {fact: set(implications.row(fact).tolist()) for fact in item_bits}

    @cache
    def shared_by(items: int) -> set[int]:
        return {fact for fact, bits in item_bits.items() if bits & items == items}

    def is_closed(facts: list[int]) -> bool:
        shared = shared_by(reduce(and_, (item_bits[fact] for fact in facts)))
        further = shared.difference(facts, *(implied[fact] for fact in facts))
        if len(facts) < max_edges:
            return not further
        return all(implied[fact].isdisjoint(facts) for fact in further)

    patterns = (sets.facts.row(row).tolist() for row in range(sets.facts.n_rows))
    rows = np.flatnonzero([is_closed(facts) for facts in patterns])
    return Itemsets(sets.facts.take(rows), sets.counts[rows])
