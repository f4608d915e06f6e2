"""The `taste` model."""

import logging
from functools import cache, cached_property

import numpy as np

from kgmotif.arrays import Float64, Int32, Rows
from kgmotif.errors import listed, require_at_least
from kgmotif.mining.itemsets.database import Itemsets
from kgmotif.models.base import Model, Splitter
from kgmotif.models.histories import Histories, History, poor_rating_limit
from kgmotif.models.reasons import Reason, Terms
from kgmotif.models.storage import State
from kgmotif.models.taste.calibration import Weights
from kgmotif.models.taste.embedding import Features
from kgmotif.models.taste.fitting import fit_taste
from kgmotif.models.taste.patterns import PatternTerm, add_weights, matched
from kgmotif.models.taste.vectors import Vectors
from kgmotif.profiles.favourites import MAX_FACTS_A_PATTERN, Favourites
from kgmotif.profiles.profile import UserPattern
from kgmotif.profiles.rates import Rates

_EXAMPLES_IN_A_REASON = 2

log = logging.getLogger(__name__)


class Taste(Model):
    """A score is a sum, so its explanation is its arithmetic:

        the item's prior
        + the weight of each of the user's patterns that the item matches
        + for each past item, its affinity to the item, weighted by its age

    Scores are log odds: an item that scores 1 more is e times as likely to be chosen next.

    Args:
        width: The length of the vectors behind affinity.
        epochs: Passes over the events. By default, fewer for more events.
        poor_below: Lower ratings recommend nothing. By default, taken from the scale.
        seed: The same data and seed give the same model.
    """

    name = "taste"

    def __init__(
        self,
        *,
        width: int = 128,
        epochs: int | None = None,
        poor_below: float | None = None,
        seed: int = 0,
    ) -> None:
        self.width = width
        self.epochs = epochs
        self.poor_below = poor_below
        self.seed = seed

    def check_settings(self) -> None:
        require_at_least(2, width=self.width, epochs=2 if self.epochs is None else self.epochs)
        require_at_least(0, seed=self.seed)

    @cached_property
    def _poor_limit(self) -> float:
        ratings = self.data.interactions.ratings
        return poor_rating_limit(ratings) if self.poor_below is None else self.poor_below

    def _fit(self) -> State:
        if n_poor := int((~self.histories.is_liked).sum()):
            log.info(f"{n_poor:,} ratings are below {self._poor_limit:.3g}, and count as poor.")
        return fit_taste(self.data, self.histories, self.width, self.epochs, self.seed)

    def scores(self, histories: Histories) -> Float64:
        scores = self._vectors.affinities(histories)
        scores *= self._weights.affinity
        scores += self._priors
        for user, row in enumerate(scores):
            favourites, weights = self._weighed(histories.one(user))
            add_weights(row, favourites.matches, weights)
        return scores

    def _splitter(self, history: History) -> Splitter:
        favourites, weights = self._weighed(history)
        by_past_item = self._weights.affinity * self._vectors.by_past_item(history)

        @cache
        def pattern_reason(row: int) -> Reason:
            facts, weight = self._worded_facts(favourites, row), float(weights[row])
            pattern = UserPattern.of(
                facts, history.items, self._facts, self.data.items, history.is_liked, weight
            )
            examples = self.data.items.find_each(pattern.items[:_EXAMPLES_IN_A_REASON])
            titles = listed(self._audience.labels[item] for item in examples)
            text = f"{pattern.text}, such as {titles}"
            return Reason("pattern", text, weight, pattern.items, pattern)

        def split(item: int) -> list[Terms]:
            earned = weights * matched(favourites.matches, np.array([item]))[:, 0]
            affinities = by_past_item @ self._vectors.outputs[item]
            return [
                Terms(earned, pattern_reason, share=3),
                self._audience.history_terms(history, item, affinities, self._patterns.kinship),
                self._audience.prior_terms(item, float(self._priors[item])),
            ]

        return split

    def _weighed_patterns(self, history: History) -> tuple[Itemsets, Float64]:
        favourites, weights = self._weighed(history)
        rows = Rows.of([self._worded_facts(favourites, row) for row in range(len(weights))])
        return Itemsets(rows, favourites.patterns.counts), weights

    def _weighed(self, history: History) -> tuple[Favourites, Float64]:
        favourites = self._patterns.favourites(history)
        return favourites, self._patterns.weights(favourites, self._weights.strengths)

    def _worded_facts(self, favourites: Favourites, row: int) -> Int32:
        return self._facts.with_twins(favourites.patterns.facts.row(row), MAX_FACTS_A_PATTERN)

    @cached_property
    def _weights(self) -> Weights:
        return Weights(**self.parameters["weights"])

    @cached_property
    def _patterns(self) -> PatternTerm:
        rates = Rates.of(self._facts, **self.parameters["rates"])
        return PatternTerm(self._facts, rates, self.parameters["pattern_decay"])

    @cached_property
    def _vectors(self) -> Vectors:
        features = Features.of(self._facts, **self.parameters["features"])
        return Vectors.of(features, **self.parameters["vectors"])

    @cached_property
    def _priors(self) -> Float64:
        """Zero for the item of an average event."""
        counts = self.data.interactions.item_counts()
        priors = self._weights.bias * self._vectors.biases + self._weights.popularity * np.log1p(
            counts
        )
        return np.asarray(priors - np.average(priors, weights=counts))
