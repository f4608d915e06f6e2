"""How alike items are in their facts."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kgmotif.arrays import Float64, Int32
from kgmotif.profiles.facts import ItemFacts


@dataclass(frozen=True, eq=False)
class Overlap:
    """A cosine, from 0 to 1, in which a shared fact counts for its rarity."""

    facts: ItemFacts

    @cached_property
    def rarity(self) -> Float64:
        """The log of how rare each fact is; 0 for one that no two items share."""
        sizes = self.facts.by_fact.lengths
        return np.asarray(np.log((self.facts.by_item.n_rows + 1) / sizes.clip(1)) * (sizes > 1))

    @cached_property
    def _lengths(self) -> Float64:
        by_item = self.facts.by_item
        totals = np.bincount(by_item.owners, self.rarity[by_item.values], by_item.n_rows)
        return np.sqrt(np.where(totals > 0, totals, 1.0))

    def with_all(self, item: int) -> Float64:
        """Like `among` the whole catalogue, but it visits only the items that share a fact."""
        own = self.facts.by_item.row(item)
        holders = self.facts.by_fact.take(own)
        shared = np.bincount(holders.values, self.rarity[own][holders.owners], len(self._lengths))
        return np.asarray(shared / (self._lengths * self._lengths[item]))

    def among(self, items: Int32) -> Callable[[int], Float64]:
        """Gives the overlap of any item with each of these."""
        rows = self.facts.by_item.take(items)
        owners, rarities, lengths = rows.owners, self.rarity[rows.values], self._lengths[items]

        def with_item(item: int) -> Float64:
            is_own = np.zeros(len(self.facts), np.bool_)
            is_own[self.facts.by_item.row(item)] = True
            shared = np.bincount(owners, rarities * is_own[rows.values], len(items))
            return np.asarray(shared / (lengths * self._lengths[item]))

        return with_item
