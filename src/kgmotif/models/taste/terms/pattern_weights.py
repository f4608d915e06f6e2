"""The term of a user's patterns: each adds its weight to the items that match it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Float64, Int32, Int64, Ragged, offsets_of
from kgmotif.data.interactions import Interactions
from kgmotif.features.index import add_to_matches, matched
from kgmotif.features.significant_patterns import (
    MAX_FEATURES_A_PATTERN,
    SignificanceRules,
    SignificantPatterns,
    significant_patterns,
)
from kgmotif.features.threshold import default_min_count
from kgmotif.mining.itemsets.database import Itemsets
from kgmotif.models.contributions import Contributions, PatternContributions
from kgmotif.models.storage import State
from kgmotif.models.taste.settings import TasteSettings
from kgmotif.models.taste.term import Term, TermContext, WeightPrior
from kgmotif.models.user_batch import UserBatch

# The group of weights for patterns of several features. Each relation has a later one.
_CONJUNCTIONS = 0


@dataclass(frozen=True)
class PatternWeightsConfig:
    """The constants of `PatternWeights`.

    Attributes:
        rules: Those that choose the patterns.
        own_groups: This many of the commonest relations learn their own weights. The others share.
        usual_overall_weight: Where stacking starts the weight of the lift over a whole history.
        usual_recent_weight: The same for the lift over its recent part.
        least_weight: The lower bound of every weight.
        preferred_least_weight: Patterns make the best reasons, so they get this higher bound where
            it costs next to no accuracy.
    """

    rules: SignificanceRules = field(default_factory=SignificanceRules)
    own_groups: int = 20
    usual_overall_weight: float = 0.2
    usual_recent_weight: float = 0.4
    least_weight: float = 0.02
    preferred_least_weight: float = 0.15


class WeightedPatterns(NamedTuple):
    """Some people's patterns. `offsets` divides the rows of `facts` and `weights` among them."""

    offsets: Int64
    facts: Ragged
    weights: Float64

    @staticmethod
    def stack(parts: "list[WeightedPatterns]") -> "WeightedPatterns":
        """The people of all the parts, in order."""
        return WeightedPatterns(
            offsets_of(np.concatenate([np.diff(part.offsets) for part in parts])),
            Ragged.stack([part.facts for part in parts]),
            np.concatenate([part.weights for part in parts]),
        )

    def of_person(self, person: int) -> tuple[Ragged, Float64]:
        """One person's patterns and their weights."""
        first, end = self.offsets[person : person + 2].tolist()
        return Ragged(self.facts.offsets[first : end + 1], self.facts.values), self.weights[
            first:end
        ]

    def to_state(self) -> State:
        return self._asdict() | {"facts": self.facts._asdict()}

    @staticmethod
    def from_state(state: State) -> "WeightedPatterns":
        return WeightedPatterns(state["offsets"], Ragged(**state["facts"]), state["weights"])


class PatternWeights(Term[PatternWeightsConfig]):
    """A pattern's weight is its two strengths, each times a weight of the pattern's group.

    Its state is the `WeightedPatterns` of all known users, which `TasteScorer.learn` mines once
    the weights are known. Anyone else's patterns are mined when they are asked for.
    """

    name = "pattern_weights"
    config_class = PatternWeightsConfig
    picks_candidates = False

    @classmethod
    def configure(cls, settings: TasteSettings, item_counts: Float64) -> PatternWeightsConfig:
        return PatternWeightsConfig(SignificanceRules(max_facts=settings.max_facts))

    @classmethod
    def weight_priors(cls, config: PatternWeightsConfig, context: TermContext) -> list[WeightPrior]:
        bounds = (config.least_weight, config.preferred_least_weight)
        of_a_group = [
            WeightPrior(config.usual_overall_weight, *bounds, group="overall lift"),
            WeightPrior(config.usual_recent_weight, *bounds, group="recent lift"),
        ]
        return of_a_group * (1 + int(_feature_groups(config, context).max(initial=0)))

    def add_scores(self, scores: Float64, users: UserBatch) -> None:
        found, people = self._stored_or_mined(users)
        spans = np.column_stack([found.offsets[people], found.offsets[people + 1]])
        add_to_matches(scores, self.context.features.index, found.facts, found.weights, spans)

    def contributions(self, user: UserBatch, items: Int32) -> list[Contributions]:
        found, people = self._stored_or_mined(user)
        patterns, weights = found.of_person(people[0])
        is_match = matched(self.context.features.index, patterns, items)
        values = np.multiply(is_match.T, weights, order="C")
        return [PatternContributions(values, self._with_twins(patterns))]

    def signals(self, users: UserBatch, candidates: Ragged) -> Float64:
        signals = []
        for person in range(users.size):
            significant = self._significant(users.events.one(person))
            n_patterns = len(significant.strengths)
            by_group = np.zeros((n_patterns, len(self.weights) // 2, 2))
            by_group[np.arange(n_patterns), self._groups(significant)] = significant.strengths
            patterns = significant.patterns.facts
            is_match = matched(self.context.features.index, patterns, candidates.row(person))
            signals.append(is_match.T @ by_group.reshape(n_patterns, len(self.weights)))
        return np.concatenate(signals)

    def profile(self, user: UserBatch) -> tuple[Itemsets, Float64]:
        """One user's patterns with their counts, and their weights."""
        significant = self._significant(user.events)
        patterns, counts = significant.patterns
        return Itemsets(self._with_twins(patterns), counts), self._weights_of(significant)

    def mine(self, users: UserBatch) -> WeightedPatterns:
        """Find and weigh these users' patterns."""
        found = [self._significant(users.events.one(person)) for person in range(users.size)]
        weights = [self._weights_of(significant) for significant in found]
        return WeightedPatterns(
            offsets_of(np.array([len(own) for own in weights], np.int64)),
            Ragged.stack([significant.patterns.facts for significant in found]),
            np.concatenate([np.empty(0), *weights]),
        )

    def _stored_or_mined(self, users: UserBatch) -> tuple[WeightedPatterns, Int32]:
        """Some people's patterns, and which of those people the users are."""
        if (users.indices >= 0).all():
            return WeightedPatterns.from_state(self.state), users.indices
        return self.mine(users), np.arange(users.size, dtype=np.int32)

    def _significant(self, history: Interactions) -> SignificantPatterns:
        end = None if self._rules.max_facts else 0
        items = history.histories.values[:end]
        try:
            scratch = self._spare_scratch.pop()
        except IndexError:
            scratch = np.zeros(len(self.context.features), np.int32)
        is_liked = history.is_liked[:end]
        min_count = default_min_count(len(items))
        rates = self.context.rates
        found = significant_patterns(rates, items, is_liked, min_count, self._rules, scratch)
        self._spare_scratch.append(scratch)
        return found

    def _with_twins(self, patterns: Ragged) -> Ragged:
        return self.context.features.with_twins(patterns, MAX_FEATURES_A_PATTERN)

    def _groups(self, significant: SignificantPatterns) -> Int64:
        patterns = significant.patterns.facts
        first_features = patterns.values[patterns.offsets[:-1]]
        return np.where(patterns.lengths == 1, self._feature_groups[first_features], _CONJUNCTIONS)

    def _weights_of(self, significant: SignificantPatterns) -> Float64:
        weights = self.weights.reshape(-1, 2)[self._groups(significant)]
        return np.asarray((weights * significant.strengths).sum(axis=1))

    @cached_property
    def _rules(self) -> SignificanceRules:
        rules = self.config.rules
        return rules if self.context.weighting.is_timed else rules._replace(decay=1.0)

    @cached_property
    def _feature_groups(self) -> Int64:
        return _feature_groups(self.config, self.context)

    @cached_property
    def _spare_scratch(self) -> list[Int32]:
        """Arrays of zeros to count in. Zeroing millions would cost more than mining a history."""
        return []


def _feature_groups(config: PatternWeightsConfig, context: TermContext) -> Int64:
    """Each feature's group of weights, which follows from how common its relation is."""
    relations = context.features.relations
    commonest = np.argsort(-np.bincount(relations, context.rates.feature_sizes), kind="stable")
    return 1 + np.minimum(np.argsort(commonest), config.own_groups)[relations]
