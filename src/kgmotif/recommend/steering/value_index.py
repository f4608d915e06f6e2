"""Facts by the id or label of their value, exactly or nearly as it was typed."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from kgmotif.arrays import Bool, Int64
from kgmotif.errors import near_matches
from kgmotif.features.facts import FactColumns
from kgmotif.features.matrix import ItemFeatures

_NEAR_MATCH_POOL = 300


@dataclass(frozen=True, eq=False)
class ValueIndex:
    """Looks facts up by their value, whatever their property."""

    features: ItemFeatures

    @property
    def facts(self) -> FactColumns:
        """The features that have a node as their value."""
        return self.features.facts

    def find(self, value: str) -> list[int]:
        """The facts whose node has this id or label, in any letter case."""
        parts = self.features.fact_parts or [self.facts]
        keys = np.concatenate([part.keys_named(value) for part in parts])
        return [int(fact) for fact in np.searchsorted(self.facts.keys, np.unique(keys))]

    def near(self, relations: list[int], value: str) -> list[int]:
        """A few facts of these relations, or of any, with labels like a lower-case value."""
        labels = self.facts.graph.labels.gather(self.facts.nodes).str.to_lowercase()
        table = pl.DataFrame({"label": labels, "size": self._sizes})
        table = table.with_row_index("fact").filter(pl.Series(self._are_of(relations)))
        label = pl.col("label")
        holding = table.filter(label.str.contains(value, literal=True))
        if len(holding) or len(value) < 2:
            return holding.sort("size", "fact", descending=[True, False])["fact"][:3].to_list()
        # difflib is slow, so it sees only the labels that share the most pairs of letters.
        pairs = list({value[start : start + 2] for start in range(len(value) - 1)})
        shared = label.str.extract_many(pairs, overlapping=True).list.n_unique()
        pool = table.top_k(_NEAR_MATCH_POOL, by=[shared, "size", "fact"]).sort("size", "fact")
        fact_of = dict(pool.select("label", "fact").iter_rows())
        return [fact_of[match] for match in near_matches(value, fact_of)]

    def commonest(self, relations: list[int]) -> list[int]:
        """A few facts that many items have, those of these relations first."""
        sizes = self._sizes * (1 + len(self.facts) * self._are_of(relations))
        return [int(fact) for fact in np.argsort(-sizes, stable=True)[:3]]

    def _are_of(self, relations: list[int]) -> Bool:
        return np.asarray(np.isin(self.facts.relations, relations) | (not relations))

    @property
    def _sizes(self) -> Int64:
        return self.features.by_feature.lengths[: len(self.facts)]
