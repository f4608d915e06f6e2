"""How alike two items are in their rarer facts. One past item is enough to point to its sequel."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kgmotif.arrays import Float64, Int32, Int64, Rows
from kgmotif.compiled import bare_kernel, contains, kernel, place_of
from kgmotif.mining.pattern import Pattern
from kgmotif.models.neighbours import Neighbours
from kgmotif.models.taste.embedding import Features
from kgmotif.models.taste.past import Past
from kgmotif.profiles.facts import ItemFacts
from kgmotif.profiles.index import FactIndex, find_matches
from kgmotif.profiles.rates import Rates

# Commoner facts are left to patterns and vectors, which bounds the cost of a past item.
_MOST_ITEMS = 150
# That two items share a fact this common is not worth saying.
_COMMON_SHARE = 0.3
# A fact can lose all its items after fitting.
_LEAST_SHARE = 1e-12


@dataclass(frozen=True, eq=False)
class Kinship:
    """Each fact that two items share counts one over its number of items."""

    facts: ItemFacts
    rates: Rates
    decay: float

    def add_scores(self, scores: Float64, past: Past, weight: float) -> None:
        weights = weight * past.sparse_weights(self.decay)
        _add_scores(scores, self._by_item, self._by_fact, past.items, weights)

    def by_past_item(self, past: Past, items: Int32) -> Float64:
        return _kinships(self._by_item, past.items.values, past.sparse_weights(self.decay), items)

    def in_common(self, item: int, other: int) -> Pattern | None:
        """The most telling facts that two items share."""
        facts = self.facts
        best = _most_telling(facts.by_item, facts.index, self._tellingness, item, other)
        return facts.pattern(facts.narrowest(best)) if len(best) else None

    @cached_property
    def _tellingness(self) -> Float64:
        shares = np.maximum(self.rates.fact_shares, _LEAST_SHARE)
        return np.asarray(self.rates.salience**2 * np.log(_COMMON_SHARE / shares))

    @cached_property
    def _by_item(self) -> Features:
        sizes, rows = self.rates.fact_sizes, self.facts.by_item
        rows = rows.keep(((sizes <= _MOST_ITEMS) & (self.rates.salience > 0))[rows.values])
        return Features(rows, ((sizes[rows.values] + 1.0) ** -0.5).astype(np.float32))

    @cached_property
    def _by_fact(self) -> Neighbours:
        rows, weights = self._by_item
        entries = Rows.group(rows.values, np.arange(len(weights)), rows.values.max(initial=0) + 1)
        return Neighbours(
            Rows(entries.offsets, rows.owners[entries.values]), weights[entries.values]
        )


@bare_kernel
def _add_scores(
    scores: Float64, by_item: Features, by_fact: Neighbours, past: Rows, past_weights: Float64
) -> None:
    ((offsets, facts), worths), ((starts, holders), weights) = by_item, by_fact
    for user in range(len(scores)):
        row = scores[user]
        for event in range(past.offsets[user], past.offsets[user + 1]):
            item, past_weight = past.values[event], past_weights[event]
            for own in range(offsets[item], offsets[item + 1] if past_weight else 0):
                fact, weight = facts[own], past_weight * worths[own]
                for entry in range(np.uint64(starts[fact]), np.uint64(starts[fact + 1])):
                    row[np.uint32(holders[entry])] += weight * weights[entry]


@bare_kernel
def _by_length(offsets: Int64, item: int, other: int) -> tuple[int, int]:
    """The one with fewer facts first. The other may have a million, which are only bisected."""
    is_shorter = offsets[item + 1] - offsets[item] <= offsets[other + 1] - offsets[other]
    return item if is_shorter else other, other if is_shorter else item


@kernel
def _kinships(by_item: Features, past_items: Int32, past_weights: Float64, items: Int32) -> Float64:
    (offsets, facts), worths = by_item
    found = np.zeros((len(items), len(past_items)))
    for event in range(len(past_items)):
        for position in range(len(items) if past_weights[event] else 0):
            few, many = _by_length(offsets, past_items[event], items[position])
            others = facts[offsets[many] : offsets[many + 1]]
            for entry in range(offsets[few], offsets[few + 1]):
                place = place_of(others, facts[entry])
                if place >= 0:
                    worth = worths[entry] * worths[offsets[many] + place]
                    found[position, event] += past_weights[event] * worth
    return found


@kernel
def _most_telling(
    by_item: Rows, index: FactIndex, tellingness: Float64, item: int, other: int
) -> Int32:
    (offsets, facts), best = by_item, np.full(2, -1, np.int32)
    few, many = _by_length(offsets, item, other)
    for fact in facts[offsets[few] : offsets[few + 1]]:
        if tellingness[fact] > 0 and contains(facts[offsets[many] : offsets[many + 1]], fact):
            if best[0] < 0 or tellingness[fact] > tellingness[best[0]]:
                best[0], best[1] = fact, best[0]
            elif best[1] < 0 or tellingness[fact] > tellingness[best[1]]:
                best[1] = fact
    if best[1] < 0:
        return best[: int(best[0] >= 0)]
    # A year implies its decade.
    size = index.offsets[best[0] + 1] - index.offsets[best[0]]
    return best[: 1 if find_matches(index, best, np.empty(size, np.int32)) == size else 2]
