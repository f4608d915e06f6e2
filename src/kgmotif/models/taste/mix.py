"""The sum of the terms, with the weights of one occasion."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from kgmotif.arrays import Float64, Int32, Ragged
from kgmotif.models.contributions import Contributions, EventContributions, PriorContributions
from kgmotif.models.listed_items import ListedItems
from kgmotif.models.taste.query import TermQuery
from kgmotif.models.taste.term import Term


@dataclass(frozen=True)
class Mix:
    """What stacking has learned for one occasion.

    Attributes:
        weights: Those of each term that takes part, by its name.
        own_item_factors: What a term is multiplied by for the user's own items, if not by 1. That
            someone has had an item says so much that the other terms say less.
    """

    weights: dict[str, Float64]
    own_item_factors: dict[str, float] = field(default_factory=dict)

    def scores(self, terms: Sequence[Term[Any]], query: TermQuery) -> Float64:
        """A row for each of the query's people, and a column for each item."""
        return self._summed(terms, query, is_rough=False)[0]

    def scores_of(self, terms: Sequence[Term[Any]], query: TermQuery, items: Ragged) -> Float64:
        """See `Scorer.scores_of`."""
        scores = np.zeros(len(items.values))
        own = np.empty(0, np.int64)
        if self.own_item_factors:
            own = np.flatnonzero(np.isin(items.pair_keys, query.events.histories.pair_keys))
        for term, weights in self.weighted(terms):
            of_term = term.scores_of(query, items, weights)
            if len(own):
                of_term[own] *= self.own_item_factors.get(term.name, 1.0)
            scores += of_term
        return scores

    def rough_scores(self, terms: Sequence[Term[Any]], query: TermQuery) -> tuple[Float64, float]:
        """See `Scorer.rough_scores`."""
        return self._summed(terms, query, is_rough=True)

    def _summed(
        self, terms: Sequence[Term[Any]], query: TermQuery, *, is_rough: bool
    ) -> tuple[Float64, float]:
        histories = query.events.histories
        scores = np.zeros((query.users.size, len(terms[0].context.catalogue)))
        own = (histories.row_indices, histories.values)
        error = 0.0
        for term, weights in self.weighted(terms):
            factor = self.own_item_factors.get(term.name, 1.0)
            before = None if factor == 1 else scores[own]
            if is_rough:
                error += term.add_rough_scores(scores, query, weights) * max(abs(factor), 1)
            else:
                term.add_scores(scores, query, weights)
            if before is not None:
                scores[own] = before + factor * (scores[own] - before)
        return scores, error

    def contributions(
        self, terms: Sequence[Term[Any]], query: TermQuery, listed: ListedItems
    ) -> list[Contributions]:
        """The parts of the scores of the query's people's lists.

        A count must explain its prior. So what the factor does to the prior of an own item is told
        in the first part of the term that is weighed on own items.
        """
        is_own = listed.own_events >= 0 if self.own_item_factors else np.False_
        has_own = is_own.any()
        change_of_priors = np.zeros((len(listed.items), 1))
        parts: list[Contributions] = []
        for term, weights in self.weighted(terms):
            of_term = term.contributions(query, listed, weights)
            if not has_own:
                parts += of_term
                continue
            factors = np.where(is_own, self.own_item_factors.get(term.name, 1.0), 1.0)[:, None]
            for part in of_term:
                if isinstance(part, PriorContributions):
                    change_of_priors += part.values * (factors - 1)
                    parts.append(part)
                elif isinstance(part, EventContributions):
                    parts.append(replace(part, values=part.values * listed.spread(factors[:, 0])))
                else:
                    values = part.values * factors
                    if term.weighed_on == "own items":
                        values[:, :1] += change_of_priors
                        change_of_priors[:] = 0
                    parts.append(replace(part, values=values))
        return parts

    def event_scores(
        self, terms: Sequence[Term[Any]], query: TermQuery, items: Int32, shares: Float64
    ) -> Float64:
        """See `Term.event_scores`."""
        is_own = np.isin(items, query.events.histories.values)
        scores = np.zeros(len(items))
        for term, weights in self.weighted(terms):
            if not term.has_event_contributions:
                continue
            factors = np.where(is_own, self.own_item_factors.get(term.name, 1.0), 1.0)
            scores += factors * term.event_scores(query, items, weights, shares)
        return scores

    def weighted(self, terms: Sequence[Term[Any]]) -> Iterator[tuple[Term[Any], Float64]]:
        """The terms that take part, each with its weights."""
        for term in terms:
            if term.name in self.weights:
                yield term, self.weights[term.name]
