"""The pattern term: a user's favourite patterns, their weights, and the items that get them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kgmotif.arrays import Float64, Int64, Rows
from kgmotif.compiled import kernel
from kgmotif.mining.itemsets.database import contains
from kgmotif.mining.wording import phrase_of
from kgmotif.models.histories import History
from kgmotif.profiles.facts import ItemFacts
from kgmotif.profiles.favourites import Favourites, favourite_patterns
from kgmotif.profiles.rates import Rates
from kgmotif.profiles.threshold import default_min_count

# The commonest relations each learn their own weight, and the others share one.
_OWN_GROUPS = 20
_CONJUNCTIONS = 0
# That two items share a fact this common is not worth saying.
_COMMON_SHARE = 0.3


@dataclass(frozen=True, eq=False)
class PatternTerm:
    facts: ItemFacts
    rates: Rates
    decay: float

    @cached_property
    def _fact_groups(self) -> Int64:
        relations = self.facts.relations
        commonest = np.argsort(-np.bincount(relations, self.rates.fact_sizes), kind="stable")
        return 1 + np.minimum(np.argsort(commonest), _OWN_GROUPS)[relations]

    @property
    def n_groups(self) -> int:
        return 1 + int(self._fact_groups.max(initial=0))

    def favourites(self, history: History) -> Favourites:
        minimum = default_min_count(len(history.items))
        return favourite_patterns(self.rates, history.items, history.is_liked, minimum, self.decay)

    def _groups(self, favourites: Favourites) -> Int64:
        offsets, facts = favourites.patterns.facts
        is_single = favourites.patterns.facts.lengths == 1
        return np.where(is_single, self._fact_groups[facts[offsets[:-1]]], _CONJUNCTIONS)

    def weights(self, favourites: Favourites, by_group: Float64) -> Float64:
        return np.asarray((by_group[self._groups(favourites)] * favourites.strengths).sum(axis=1))

    def kinship(self, item: int, other: int) -> str | None:
        """The most telling facts that two items share, in words."""
        shared = np.intersect1d(self.facts.by_item.row(item), self.facts.by_item.row(other), True)
        telling = self._tellingness[shared]
        best = shared[np.argsort(-telling, stable=True)[: min(2, (telling > 0).sum())]]
        if len(best) == 0:
            return None
        # A year implies its decade.
        if len(self.facts.matching(best)) == len(self.facts.by_fact.row(best[0])):
            best = best[:1]
        return phrase_of(self.facts.shape(best), self.facts.graph)

    @cached_property
    def _tellingness(self) -> Float64:
        rarity = np.log(_COMMON_SHARE / self.rates.fact_shares)
        return np.asarray(self.rates.salience**2 * rarity)

    def strengths(self, history: History, items: Int64) -> Float64:
        """For each item, the summed strengths of the patterns that it matches, by group."""
        favourites = self.favourites(history)
        by_group = np.zeros((len(favourites.strengths), self.n_groups, 2))
        by_group[np.arange(len(by_group)), self._groups(favourites)] = favourites.strengths
        return matched(favourites.matches, items).T @ by_group.reshape(-1, 2 * self.n_groups)


@kernel
def matched(matches: Rows, items: Int64) -> Float64:
    """1 where a pattern (row) matches an item (column)."""
    offsets, values = matches
    found = np.zeros((len(offsets) - 1, len(items)))
    for pattern in range(len(found)):
        row = values[offsets[pattern] : offsets[pattern + 1]]
        for column in range(len(items)):
            found[pattern, column] = contains(row, items[column])
    return found


@kernel
def add_weights(scores: Float64, matches: Rows, weights: Float64) -> None:
    for pattern in range(len(weights)):
        for item in matches.values[matches.offsets[pattern] : matches.offsets[pattern + 1]]:
            scores[item] += weights[pattern]
