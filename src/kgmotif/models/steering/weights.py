"""Muting and boosting: a model's scores and terms with some pattern weights multiplied."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Float64, Int32, Int64, Rows
from kgmotif.errors import InputError, UnknownIdError, quoted
from kgmotif.mining.itemsets.database import Itemsets
from kgmotif.mining.shape import Shape
from kgmotif.models.histories import Histories, History
from kgmotif.models.reasons import Reason, Terms
from kgmotif.models.requests import People, SomePeople
from kgmotif.models.scorer import Scorer
from kgmotif.models.steering.options import Named


class _Choice(NamedTuple):
    """A pattern chooses itself. Facts by name choose every pattern that has them all."""

    keys: Int64
    is_exact: bool
    factor: float
    name: str

    def among(self, patterns: Rows, fact_keys: Int64) -> Bool:
        n_shared = patterns.keep(np.isin(fact_keys[patterns.values], self.keys)).lengths
        is_whole = (patterns.lengths == n_shared) | (not self.is_exact)
        return np.asarray((n_shared == len(self.keys)) & is_whole)


class _Change(NamedTuple):
    facts: Int32
    weight: float
    factor: float


@dataclass(frozen=True, eq=False)
class Reweighing:
    """Of a model that `can_reweigh`. Where choices overlap, the later one's factor holds."""

    model: Scorer
    choices: list[_Choice]

    @classmethod
    def of(cls, model: Scorer, factors: list[tuple[Named, float]], people: People) -> "Reweighing":
        """Each pattern must be in the profile of at least one of the people."""
        if not model.can_reweigh:
            raise InputError(
                f"The score of {model.name} is not a plain sum of pattern weights, so none can "
                "be muted or boosted. Use a taste model, or filter with require and exclude."
            )
        names, choices = model.fact_names, []
        for named, factor in factors:
            facts, is_exact = names.find(named), not isinstance(named, str)
            if facts is None:
                continue
            choices.append(_Choice(names.facts.keys[facts], is_exact, factor, names.name(facts)))
        reweighing = cls(model, choices)
        if not isinstance(people, SomePeople):
            reweighing._require_held(people)
        return reweighing

    def patterns(self, history: History) -> tuple[Itemsets, Float64]:
        patterns, weights, factors = self._factors(history)
        return patterns, weights * factors

    def shifts(self, histories: Histories) -> Float64:
        """What to add to the model's scores."""
        shifts = np.zeros((histories.n_users, len(self.model.data.items)))
        for user, row in enumerate(shifts):
            for facts, weight, factor in self._changes(histories.one(user)):
                row[self.model.facts.matching(facts)] += (factor - 1) * weight
        return shifts

    def terms(self, history: History, items: Int32) -> Iterable[list[Terms]]:
        changes = list(self._changes(history))
        factor_of = {self.model.facts.shape(change.facts): change.factor for change in changes}
        weights = np.array([change.weight for change in changes])
        for parts in self.model.terms(history, items):
            yield [_scaled(terms, weights, factor_of) for terms in parts]

    def _factors(self, history: History) -> tuple[Itemsets, Float64, Float64]:
        patterns, weights = self.model.weighed_patterns(history)
        assert weights is not None
        factors = np.ones(len(weights))
        for choice in self.choices:
            factors[choice.among(patterns.facts, self.model.facts.keys)] = choice.factor
        return patterns, weights, factors

    def _changes(self, history: History) -> Iterator[_Change]:
        patterns, weights, factors = self._factors(history)
        for row in np.flatnonzero((factors != 1) & (weights != 0)).tolist():
            yield _Change(patterns.facts.row(row), float(weights[row]), float(factors[row]))

    def _require_held(self, people: People) -> None:
        missing, keys = self.choices, self.model.facts.keys
        for user in range(len(people.ids)):
            patterns, weights, _ = self._factors(people.histories.one(user))
            missing = [each for each in missing if not each.among(patterns.facts, keys).any()]
            if not missing:
                return
        if len(people.ids) > 1:
            raise UnknownIdError(f"None of these users' profiles has {missing[0].name!r}.")
        if len(people.ids) == 1:
            names = self.model.fact_names
            strongest = [
                names.name(np.searchsorted(names.facts.keys, keys[patterns.facts.row(row)]))
                for row in np.argsort(-weights, stable=True)[:3].tolist()
            ]
            own = f"Its strongest are {quoted(strongest)}" if strongest else "It has no patterns"
            raise UnknownIdError(
                f"The profile has no pattern {missing[0].name!r}. {own}. "
                "To filter on any fact, use require or exclude."
            )


def _scaled(terms: Terms, weights: Float64, factor_of: dict[Shape, float]) -> Terms:
    # Wording is slow, so only the terms as large as a changed weight are asked for their pattern.
    is_as_large = np.abs(terms.contributions[:, None] - weights) <= 1e-6 * np.abs(weights)
    factors = np.ones(len(terms.contributions))
    for term in np.flatnonzero(is_as_large.any(axis=1)).tolist():
        if pattern := terms.reason(term).pattern:
            factors[term] = factor_of.get(pattern.shape, 1.0)

    def reason(term: int) -> Reason:
        plain, factor = terms.reason(term), float(factors[term])
        if factor == 1 or plain.pattern is None:
            return plain
        weight = plain.contribution * factor
        text = f"{plain.text} (weight times {factor:g})"
        pattern = replace(plain.pattern, weight=weight)
        return replace(plain, text=text, contribution=weight, pattern=pattern)

    return terms._replace(
        contributions=terms.contributions * factors,
        reason=reason,
        importance=None if terms.importance is None else terms.importance * factors,
    )
