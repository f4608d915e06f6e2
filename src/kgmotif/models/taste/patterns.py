"""The pattern term: a user's favourite patterns, their weights, and the items that get them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Float64, Indices, Int32, Int64, Rows, offsets_of
from kgmotif.models.histories import NOBODY, Histories, History
from kgmotif.models.storage import State
from kgmotif.profiles.facts import ItemFacts
from kgmotif.profiles.favourites import Favourites, favourite_patterns
from kgmotif.profiles.index import FactIndex, add_to_matches, matched
from kgmotif.profiles.rates import Rates
from kgmotif.profiles.threshold import default_min_count

# The commonest relations each learn their own weight, and the others share one.
_OWN_GROUPS = 20
_CONJUNCTIONS = 0


@dataclass(frozen=True, eq=False)
class PatternTerm:
    """Finds and weighs a history's patterns. `decay` is how older items fade."""

    facts: ItemFacts
    rates: Rates
    max_facts: int
    decay: float

    @cached_property
    def _fact_groups(self) -> Int64:
        relations = self.facts.relations
        commonest = np.argsort(-np.bincount(relations, self.rates.fact_sizes), kind="stable")
        return 1 + np.minimum(np.argsort(commonest), _OWN_GROUPS)[relations]

    @cached_property
    def _spare_scratch(self) -> list[Int32]:
        """Zeroing a count for each of millions of facts would cost more than mining a history."""
        return []

    @property
    def n_groups(self) -> int:
        return 1 + int(self._fact_groups.max(initial=0))

    def favourites(self, history: History) -> Favourites:
        items, is_liked, *_ = history if self.max_facts else NOBODY
        try:
            scratch = self._spare_scratch.pop()
        except IndexError:
            scratch = np.zeros(len(self.facts), np.int32)
        settings = default_min_count(len(items)), self.max_facts, self.decay
        found = favourite_patterns(self.rates, items, is_liked, *settings, scratch)
        self._spare_scratch.append(scratch)
        return found

    def _groups(self, favourites: Favourites) -> Int64:
        offsets, facts = favourites.patterns.facts
        is_single = favourites.patterns.facts.lengths == 1
        return np.where(is_single, self._fact_groups[facts[offsets[:-1]]], _CONJUNCTIONS)

    def weights(self, favourites: Favourites, by_group: Float64) -> Float64:
        return np.asarray((by_group[self._groups(favourites)] * favourites.strengths).sum(axis=1))

    def strengths(self, history: History, items: Int32) -> Float64:
        """For each item, the summed strengths of the patterns that it matches, by group."""
        favourites = self.favourites(history)
        by_group = np.zeros((len(favourites.strengths), self.n_groups, 2))
        by_group[np.arange(len(by_group)), self._groups(favourites)] = favourites.strengths
        is_match = matched(self.facts.index, favourites.patterns.facts, items)
        return is_match.T @ by_group.reshape(-1, 2 * self.n_groups)

    def mined(self, histories: Histories, by_group: Float64) -> "WeighedPatterns":
        found = [self.favourites(histories.one(user)) for user in range(histories.n_users)]
        weights = [self.weights(each, by_group) for each in found]
        return WeighedPatterns(
            offsets_of(np.array([len(each) for each in weights], np.int64)),
            Rows.stack([each.patterns.facts for each in found]),
            np.concatenate([np.empty(0), *weights]),
        )


class WeighedPatterns(NamedTuple):
    """Some people's patterns. `offsets` divides the rows of `facts` and `weights` among them."""

    offsets: Int64
    facts: Rows
    weights: Float64

    @staticmethod
    def stack(parts: "list[WeighedPatterns]") -> "WeighedPatterns":
        return WeighedPatterns(
            offsets_of(np.concatenate([np.diff(part.offsets) for part in parts])),
            Rows.stack([part.facts for part in parts]),
            np.concatenate([part.weights for part in parts]),
        )

    def one(self, person: int) -> tuple[Rows, Float64]:
        first, end = self.offsets[person : person + 2].tolist()
        return Rows(self.facts.offsets[first : end + 1], self.facts.values), self.weights[first:end]

    def add_to(self, scores: Float64, people: Indices, index: FactIndex) -> None:
        """Add each of these people's weights to their row of scores."""
        spans = np.column_stack([self.offsets[people], self.offsets[people + 1]])
        add_to_matches(scores, index, self.facts, self.weights, spans)

    def to_state(self) -> State:
        return self._asdict() | {"facts": self.facts._asdict()}

    @staticmethod
    def from_state(state: State) -> "WeighedPatterns":
        return WeighedPatterns(state["offsets"], Rows(**state["facts"]), state["weights"])
