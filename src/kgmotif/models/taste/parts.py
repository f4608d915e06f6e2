"""The parameters of `taste`, made ready for one catalogue. Each part is built when first used."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kgmotif.arrays import Float64, Int32
from kgmotif.models.storage import State
from kgmotif.models.taste.calibration import Weights
from kgmotif.models.taste.embedding import Features
from kgmotif.models.taste.kinship import Kinship
from kgmotif.models.taste.newcomers import Newcomers
from kgmotif.models.taste.pairs import Pairs
from kgmotif.models.taste.past import Past
from kgmotif.models.taste.patterns import PatternTerm, WeighedPatterns
from kgmotif.models.taste.vectors import Vectors
from kgmotif.profiles.facts import ItemFacts

# The vector of an item with no events is that of its facts alone, which claims too much.
_TRUST_IN_NEW_ITEMS = 0.15


@dataclass(frozen=True, eq=False)
class Parts:
    """`every_fact` includes those that came after the fit. `counts` are the items' events."""

    parameters: State
    patterns: PatternTerm
    every_fact: ItemFacts
    counts: Float64

    def linked(self, past: Past) -> Float64:
        """What the past items add through vectors, pairs and shared facts."""
        scores = self._vectors.affinities(past)
        self._pairs.add_scores(scores, past, self.weights.pairs)
        self.kinship.add_scores(scores, past, self.weights.kinship)
        return scores

    def scores(self, past: Past) -> Float64:
        """Without the patterns' weights."""
        scores = self.linked(past)
        scores += self.priors
        if self._newcomers:
            # Row by row is many times quicker than indexing the columns.
            for own, added in zip(scores, self._newcomers.affinities(past), strict=True):
                np.add.at(own, self._newcomers.items, added)
        return scores

    def by_past_item(self, past: Past, items: Int32) -> Float64:
        """For one history: what each past item (column) adds to each item's score."""
        linked = self._vectors.by_past_item(past, items)
        linked += self.weights.pairs * self._pairs.by_past_item(past, items)
        linked += self.weights.kinship * self.kinship.by_past_item(past, items)
        if self._newcomers and (is_new := self.counts[items] == 0).any():
            linked[is_new] += self._newcomers.by_past_item(past, items[is_new])
        return linked

    def as_newcomers(self, items: Int32) -> Newcomers:
        facts, state = (self.patterns.facts, self.every_fact), self.parameters["newcomers"]
        return Newcomers.of(items, *facts, self._vectors.inputs, state)

    @cached_property
    def weights(self) -> Weights:
        return Weights(**self.parameters["weights"])

    @cached_property
    def profiles(self) -> WeighedPatterns:
        return WeighedPatterns.from_state(self.parameters["profiles"])

    @cached_property
    def kinship(self) -> Kinship:
        return Kinship(self.patterns.facts, self.patterns.rates, self.parameters["kinship_decay"])

    @cached_property
    def old_priors(self) -> Float64:
        """Zero for the item of an average event."""
        priors = self.weights.bias * self._vectors.biases
        priors += self.weights.popularity * np.log1p(self.counts)
        return np.asarray(priors - np.average(priors, weights=self.counts))

    @cached_property
    def priors(self) -> Float64:
        priors = self.old_priors.copy()
        if self._newcomers:
            level = self.parameters["newcomer_level"]
            priors[self._newcomers.items] = self._newcomers.priors + level
        return priors

    @cached_property
    def _vectors(self) -> Vectors:
        features = Features.of(self.patterns.facts, **self.parameters["features"])
        vectors = Vectors.of(features, self.counts, **self.parameters["vectors"])
        trust = self.weights.vectors + self.weights.trust * np.log1p(self.counts)
        vectors.scale(np.where(self.counts, trust, _TRUST_IN_NEW_ITEMS))
        return vectors

    @cached_property
    def _pairs(self) -> Pairs:
        return Pairs.from_state(self.parameters["pairs"])

    @cached_property
    def _newcomers(self) -> Newcomers | None:
        new = np.flatnonzero(self.counts == 0).astype(np.int32)
        return self.as_newcomers(new) if len(new) else None
