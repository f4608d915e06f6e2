"""Muting and boosting: multiplying the weights of some of a user's patterns."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Float64, Int64, Ragged
from kgmotif.compiled import slices
from kgmotif.errors import InputError, UnknownIdError, quoted
from kgmotif.models.contributions import ITEMS_AT_ONCE, Contributions, PatternContributions
from kgmotif.models.scorer import AnyScorer
from kgmotif.models.user_batch import UserBatch
from kgmotif.recommend.steering.names import FactNames
from kgmotif.recommend.steering.options import Named

_STRONGEST_TO_NAME = 3


class _Choice(NamedTuple):
    """One muted or boosted thing. A pattern chooses itself, and a name all patterns that have it.

    Attributes:
        keys: The keys of its features.
        is_exact: Whether a pattern must have no other features.
    """

    keys: Int64
    is_exact: bool
    factor: float
    name: str

    def among(self, patterns: Ragged, feature_keys: Int64) -> Bool:
        """Whether it chooses each of these patterns."""
        n_shared = patterns.keep(np.isin(feature_keys[patterns.values], self.keys)).lengths
        is_chosen = n_shared == len(self.keys)
        if self.is_exact:
            is_chosen &= patterns.lengths == n_shared
        return np.asarray(is_chosen)


@dataclass(frozen=True, eq=False)
class Reweighing:
    """Factors for the patterns of a scorer that `can_reweigh`. A later choice overrides."""

    scorer: AnyScorer
    names: FactNames
    choices: list[_Choice]

    @classmethod
    def of(
        cls, scorer: AnyScorer, names: FactNames, factors: list[tuple[Named, float]]
    ) -> "Reweighing":
        """The reweighing for these factors. A name of a value that no item has chooses nothing."""
        if not scorer.can_reweigh:
            raise InputError(
                f"The score of {scorer.name} is not a plain sum of pattern weights, so none can "
                "be muted or boosted. Use a taste model, or filter with require and exclude."
            )
        choices = []
        for named, factor in factors:
            features = names.find(named)
            if features is not None:
                keys = names.features.keys[features]
                is_exact = not isinstance(named, str)
                choices.append(_Choice(keys, is_exact, factor, names.name(features)))
        return cls(scorer, names, choices)

    def factors(self, patterns: Ragged) -> Float64:
        """What each pattern's weight is to be multiplied by."""
        factors = np.ones(patterns.n_rows)
        for choice in self.choices:
            factors[choice.among(patterns, self.scorer.features.keys)] = choice.factor
        return factors

    def scaled(self, part: Contributions) -> Contributions:
        """Contributions with the factors applied, if they are keyed by patterns."""
        if not isinstance(part, PatternContributions):
            return part
        factors = self.factors(part.patterns)
        return PatternContributions(part.values * factors, part.patterns, factors)

    def shift(self, scores: Float64, users: UserBatch) -> None:
        """Apply the factors to these users' scores, in place."""
        features = self.scorer.features
        keys = np.concatenate([choice.keys for choice in self.choices] or [np.empty(0, np.int64)])
        chosen = np.unique(
            features.by_feature.take(np.flatnonzero(np.isin(features.keys, keys))).values
        )
        for person, own_scores in enumerate(scores):
            user = users.one(person)
            for chunk in slices(len(chosen), ITEMS_AT_ONCE):
                for part in self.scorer.contributions(user, chosen[chunk]):
                    change = self.scaled(part).values - part.values
                    own_scores[chosen[chunk]] += change.sum(axis=1)

    def require_held(self, users: UserBatch) -> None:
        """Raise an error unless each choice is in the profile of at least one of the users."""
        keys = self.scorer.features.keys
        missing = self.choices
        for person in range(users.size):
            patterns, _ = self._profile(users.one(person))
            missing = [choice for choice in missing if not choice.among(patterns, keys).any()]
            if not missing:
                return
        if users.size > 1:
            raise UnknownIdError(f"None of these users' profiles has {missing[0].name!r}.")
        if users.size == 1:
            strongest = self._strongest(users)
            own = f"Its strongest are {quoted(strongest)}" if strongest else "It has no patterns"
            raise UnknownIdError(
                f"The profile has no pattern {missing[0].name!r}. {own}. "
                "To filter on any fact, use require or exclude."
            )

    def _profile(self, user: UserBatch) -> tuple[Ragged, Float64]:
        patterns, weights = self.scorer.patterns(user)
        assert weights is not None
        return patterns.facts, weights

    def _strongest(self, user: UserBatch) -> list[str]:
        """The names of the user's strongest patterns."""
        patterns, weights = self._profile(user)
        names = []
        for row in np.argsort(-weights, stable=True)[:_STRONGEST_TO_NAME].tolist():
            keys = self.scorer.features.keys[patterns.row(row)]
            names.append(self.names.name(np.searchsorted(self.names.features.keys, keys)))
        return names
