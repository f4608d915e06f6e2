"""The `taste` model."""

import logging
from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from functools import cache, cached_property
from typing import Self

import numpy as np

from kgmotif.arrays import Float64, Int32, Rows
from kgmotif.compiled import slices
from kgmotif.data.events.ratings import POOR_SHARE_OF_SCALE
from kgmotif.errors import InputError, listed, require_at_least
from kgmotif.mining.itemsets.database import Itemsets
from kgmotif.models.base import Model
from kgmotif.models.histories import Histories, History, poor_rating_limit
from kgmotif.models.reasons import Reason, Terms
from kgmotif.models.storage import State
from kgmotif.models.taste.fitting import fit_taste, weighed_profiles
from kgmotif.models.taste.parts import Parts
from kgmotif.models.taste.past import Past
from kgmotif.models.taste.patterns import PatternTerm, WeighedPatterns
from kgmotif.models.taste.peers import Peers
from kgmotif.models.taste.schedule import Schedule
from kgmotif.profiles.favourites import MAX_FACTS_A_PATTERN
from kgmotif.profiles.index import matched
from kgmotif.profiles.profile import UserPattern
from kgmotif.profiles.rates import Rates

_EXAMPLES_IN_A_REASON = 2
_ITEMS_SPLIT_AT_ONCE = 100

log = logging.getLogger(__name__)


class Taste(Model):
    """A score is a sum, so its explanation is its arithmetic:

        the item's prior
        + the weight of each of the user's patterns that the item matches
        + for each past item, its affinity to the item, weighted by its age

    Scores are log odds: an item that scores 1 more is e times as likely to be chosen next.

    Settings left at None follow from the number of events and their density; see `schedule`.

    Args:
        width: The length of the vectors behind affinity.
        max_facts: The most facts in a pattern, from 0 to 3.
        epochs: Passes over the events.
        blend_width: The number of units through which past items bear on one another.
        poor_below: Lower ratings recommend nothing. By default, taken from the scale.
        seed: The same data and seed give the same model.
    """

    name = "taste"
    has_profiles = can_reweigh = _has_costly_scores = True
    pattern_term = PatternTerm
    _of_ratings = ("_poor_limit", "_worst_limit", "_has_counts")

    def __init__(
        self,
        *,
        width: int = 128,
        max_facts: int = MAX_FACTS_A_PATTERN,
        epochs: int | None = None,
        learning_rate: float | None = None,
        dropout: float | None = None,
        weight_decay: float | None = None,
        blend_width: int | None = None,
        poor_below: float | None = None,
        seed: int = 0,
    ) -> None:
        self.width = width
        self.max_facts = max_facts
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.dropout = dropout
        self.weight_decay = weight_decay
        self.blend_width = blend_width
        self.poor_below = poor_below
        self.seed = seed

    def check_settings(self) -> None:
        require_at_least(2, width=self.width, epochs=2 if self.epochs is None else self.epochs)
        require_at_least(0, seed=self.seed, blend_width=self.blend_width or 0)
        if self.poor_below is not None and np.isnan(self.poor_below):
            raise InputError("poor_below must be a number.")
        highest = {"learning_rate": 0.1, "dropout": 0.9, "weight_decay": 5}
        for name, limit in (highest | {"max_facts": MAX_FACTS_A_PATTERN}).items():
            if not 0 <= ((value := getattr(self, name)) or 0) <= limit:
                raise InputError(f"{name} must be from 0 to {limit}, not {value}.")

    @property
    def schedule(self) -> Schedule:
        """The settings of training, with those that were left to the data filled in."""
        given = {name: self.settings.get(name) for name in Schedule.__annotations__}
        return Schedule.suited_to(self.item_counts, **given)

    @cached_property
    def _poor_limit(self) -> float:
        return super()._poor_limit if self.poor_below is None else self.poor_below

    @cached_property
    def _worst_limit(self) -> float:
        """Ratings below this, such as one star of five, add nothing at all."""
        if self.poor_below is not None or self._poor_limit == -np.inf:
            return self._poor_limit
        return poor_rating_limit(self.data.interactions.some_ratings(), POOR_SHARE_OF_SCALE / 2)

    def _fit(self) -> State:
        if n_poor := np.count_nonzero(self.data.interactions.ratings < self._poor_limit):
            log.info(f"{n_poor:,} ratings are below {self._poor_limit:.3g}, and count as poor.")
        parameters, users = fit_taste(self), np.arange(len(self.data.users), dtype=np.int32)
        profiles = weighed_profiles(self.restored(self.data, parameters), users)
        return parameters | {"profiles": profiles.to_state()}

    def scores(self, histories: Histories) -> Float64:
        past = self.past(histories)
        scores = self.parts.scores(past)
        profiles, people = self._mined(histories)
        profiles.add_to(scores, people, self.facts.index)
        if self._peers:
            for row in np.flatnonzero((histories.users >= 0) & (past.items.lengths == 0)):
                scores[row] += self._peers.scores(histories.users[row])
        return scores

    def terms(self, history: History, items: Int32) -> Iterable[list[Terms]]:
        alone = history.alone()
        past, (profiles, people) = self.past(alone), self._mined(alone)
        (patterns, weights), in_common = profiles.one(people[0]), self.parts.kinship.in_common

        @cache
        def pattern_reason(row: int) -> Reason:
            facts, weight = self._worded(patterns.row(row)), float(weights[row])
            pattern = UserPattern.of(
                facts, history.items, self.facts, self.data.items, history.is_liked, weight
            )
            examples = self.data.items.find_each(pattern.items[:_EXAMPLES_IN_A_REASON]).tolist()
            titles = listed(self._audience.labels[item] for item in examples)
            text = f"{pattern.text}, such as {titles}"
            return Reason("pattern", text, weight, pattern.items, pattern)

        for some in (items[part] for part in slices(len(items), _ITEMS_SPLIT_AT_ONCE)):
            earned = np.multiply(matched(self.facts.index, patterns, some).T, weights, order="C")
            linked = self.parts.by_past_item(past, some)
            for item, by_pattern, by_past in zip(some.tolist(), earned, linked, strict=True):
                terms = [
                    Terms(by_pattern, pattern_reason, share=3),
                    self._audience.history_terms(history, item, by_past, in_common),
                    self._audience.prior_terms(item, float(self.parts.priors[item])),
                ]
                if self._peers and history.user >= 0 and len(history.items) == 0:
                    terms.append(self._peers.terms(history.user, item))
                yield terms

    def weighed_patterns(self, history: History) -> tuple[Itemsets, Float64]:
        favourites = self.parts.patterns.favourites(history)
        facts, counts = favourites.patterns
        weights = self.parts.patterns.weights(favourites, self.parts.weights.strengths)
        rows = Rows.of([self._worded(facts.row(row)) for row in range(len(weights))])
        return Itemsets(rows, counts), weights

    def without_groups(self, facts: tuple[int, ...]) -> Self:
        if not (facts and self._peers):
            return self
        model = copy(self)
        model._peers = replace(self._peers, withheld=facts)
        return model

    def _mined(self, histories: Histories) -> tuple[WeighedPatterns, Int32]:
        """Some people's patterns, and which of those people these are."""
        if (histories.users >= 0).all():
            return self.parts.profiles, histories.users
        mined = self.parts.patterns.mined(histories, self.parts.weights.strengths)
        return mined, np.arange(histories.n_users, dtype=np.int32)

    def _worded(self, facts: Int32) -> Int32:
        return self.facts.with_twins(facts, MAX_FACTS_A_PATTERN)

    def past(self, histories: Histories) -> Past:
        """Histories with the emphasis that this model gives each event."""
        return Past.of(histories, self._worst_limit, self._has_counts)

    @cached_property
    def parts(self) -> Parts:
        """The fitted parts of a score."""
        rates = Rates.of(self.facts, **self.parameters["rates"])
        decay = self.parameters["pattern_decay"]
        patterns = self.pattern_term(self.facts, rates, self.max_facts, decay)
        return Parts(self.parameters, patterns, self.fact_names.facts, self.item_counts)

    @cached_property
    def _has_counts(self) -> bool:
        return self._poor_limit == -np.inf and len(self.data.interactions.some_ratings()) > 0

    @cached_property
    def _peers(self) -> Peers | None:
        return Peers.of(self.data.user_facts, self._audience) if self.data.user_facts else None
