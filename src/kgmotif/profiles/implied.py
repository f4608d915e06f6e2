"""Takes out of patterns the facts that a subproperty's fact implies."""

import numpy as np
import polars as pl

from kgmotif.arrays import Rows
from kgmotif.data.repeats import broader_table
from kgmotif.mining.itemsets.database import Itemsets
from kgmotif.profiles.facts import ItemFacts


def implications_of(facts: ItemFacts) -> Rows:
    """For each fact, the others that every item with it has: "parent Sam" for "father Sam"."""
    graph = facts.graph
    broader = broader_table(graph)
    relations = pl.concat(
        broader.select(
            relation=2 * pl.col("predicate") + side,
            broader=2 * pl.col("broader") + (pl.col("turns").cast(pl.Int32) ^ side),
        )
        for side in (0, 1)
    )
    table = pl.DataFrame({"relation": facts.relations, "node": graph.namesakes[facts.nodes]})
    table = table.with_row_index("fact")
    implied = table.join(relations, on="relation").join(
        table, left_on=["broader", "node"], right_on=["relation", "node"]
    )
    return Rows.group(implied["fact"].to_numpy(), implied["fact_right"].to_numpy(), len(facts))


def without_implied(sets: Itemsets, implications: Rows) -> Itemsets:
    """Sets that thereby become the same are kept once."""
    owners = sets.facts.owners.astype(np.int64) << 32
    implied = implications.take(sets.facts.values)
    is_implied = np.isin(owners | sets.facts.values, owners[implied.owners] | implied.values)
    if not is_implied.any():
        return sets
    facts = sets.facts.keep(~is_implied)
    table = pl.DataFrame({"row": facts.owners, "fact": facts.values})
    lists = table.group_by("row", maintain_order=True).agg(pl.col("fact").sort())
    rows = lists.unique("fact", keep="first", maintain_order=True)["row"].to_numpy()
    return Itemsets(facts.take(rows), sets.counts[rows])
