"""Takes out of patterns the facts that a subproperty's fact implies."""

from collections import defaultdict
from functools import cache, reduce
from operator import and_

import numpy as np
import polars as pl

from kgmotif.arrays import Int32, Ragged
from kgmotif.data.graph import Graph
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
    return Ragged.group(implied["fact"].to_numpy(), implied["fact_right"].to_numpy(), len(nodes))


def without_implied(sets: Itemsets, implications: Ragged) -> Itemsets:
    """Sets that thereby become the same are kept once."""
    owners = sets.facts.row_indices.astype(np.int64) << 32
    implied = implications.take(sets.facts.values)
    is_implied = np.isin(owners | sets.facts.values, owners[implied.row_indices] | implied.values)
    if not is_implied.any():
        return sets
    facts = sets.facts.keep(~is_implied)
    table = pl.DataFrame({"row": facts.row_indices, "fact": facts.values})
    lists = table.group_by("row", maintain_order=True).agg(pl.col("fact").sort())
    rows = lists.unique("fact", keep="first", maintain_order=True)["row"].to_numpy()
    return Itemsets(facts.take(rows), sets.counts[rows])


def only_closed(sets: Itemsets, by_item: Ragged, implications: Ragged, max_edges: int) -> Itemsets:
    """Without the sets whose items all have a further or narrower fact that would fit the size.

    The search counts implied facts towards `max_edges`, so it takes some of those for full.
    """
    holders: dict[int, int] = defaultdict(int)
    for item, fact in zip(by_item.row_indices.tolist(), by_item.values.tolist(), strict=True):
        holders[fact] |= 1 << item
    implied = {fact: set(implications.row(fact).tolist()) for fact in holders}

    @cache
    def shared_by(items: int) -> set[int]:
        return {fact for fact, own in holders.items() if own & items == items}

    def is_closed(facts: list[int]) -> bool:
        shared = shared_by(reduce(and_, (holders[fact] for fact in facts)))
        further = shared.difference(facts, *(implied[fact] for fact in facts))
        if len(facts) < max_edges:
            return not further
        return all(implied[fact].isdisjoint(facts) for fact in further)

    rows = np.flatnonzero([is_closed(sets.facts.row(r).tolist()) for r in range(len(sets.counts))])
    return Itemsets(sets.facts.take(rows), sets.counts[rows])
