"""The patterns that recur in many users' profiles."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from statistics import fmean
from threading import Lock
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from kgmotif.arrays import Int64
from kgmotif.features.mine import mine_profiles
from kgmotif.features.profiles import Profiles
from kgmotif.patterns.pattern import Pattern
from kgmotif.recommend.model import Model
from kgmotif.web.explorer.address import AudienceView

# These bound the cost, whatever the size of the model.
_MOST_USERS, _MOST_EVENTS, _MOST_PATTERNS = 1_000, 200_000, 2_000
_MOST_MINED_FACTS = 3
_LEAST_USERS = 2
_EXAMPLES = 3


class SharedPattern(NamedTuple):
    """A pattern that several users favour.

    Attributes:
        pattern: Its units are the catalogue's items.
        strengths: By user, strongest first: its weight, or else its count among their items.
        examples: The labels of the most chosen items that match it, by id.
    """

    pattern: Pattern
    strengths: dict[str, float]
    examples: dict[str, str]

    @property
    def strength(self) -> float:
        return fmean(self.strengths.values())


@dataclass(frozen=True)
class AudiencePatterns:
    """The patterns that some users share.

    Attributes:
        is_cut: Whether the rarest were left out.
    """

    users: list[str]
    patterns: list[SharedPattern]
    is_sample: bool
    is_cut: bool
    has_weights: bool

    def without(self, gone: Collection[str]) -> "AudiencePatterns":
        if not gone:
            return self
        patterns = [
            each._replace(strengths={u: s for u, s in each.strengths.items() if u not in gone})
            for each in self.patterns
        ]
        return replace(
            self,
            users=[user for user in self.users if user not in gone],
            patterns=[each for each in patterns if len(each.strengths) >= _LEAST_USERS],
        )

    def found(self, browsing: AudienceView) -> list[SharedPattern]:
        def place(each: SharedPattern) -> tuple[float, int]:
            orders = {
                "users": 0,
                "influence": -sum(each.strengths.values()),
                "size": -len(each.pattern.edges),
            }
            return orders[browsing.order], -len(each.strengths)

        words = browsing.q.casefold().split()
        found = (
            each
            for each in self.patterns
            if all(word in each.pattern.text.casefold() for word in words)
        )
        return sorted(found, key=place)


_audiences: WeakKeyDictionary[Model, AudiencePatterns] = WeakKeyDictionary()
_lock = Lock()


def audience_of(model: Model) -> AudiencePatterns:
    """Worked out at the first call, and kept for as long as the model is."""
    with _lock:
        if model not in _audiences:
            _audiences[model] = _survey(model)
        return _audiences[model]


def _survey(model: Model) -> AudiencePatterns:
    users = list(model.data.users.each(_sample(model)))
    if model.scorer.has_profiles:
        profiles = model.profiles(users)
    else:
        profiles = mine_profiles(model.data, users=users, max_edges=_MOST_MINED_FACTS)
    held = [each for each in _holders(profiles).items() if len(each[1]) >= _LEAST_USERS]
    held.sort(key=lambda each: -len(each[1]))
    data, patterns = model.data, []
    for key, strengths in held[:_MOST_PATTERNS]:
        facts = np.array(key, np.int32)
        items = profiles.features.matching(facts)
        best = items[
            np.argsort(-model.scorer.catalogue.item_counts[items], stable=True)[:_EXAMPLES]
        ].tolist()
        shape, share = profiles.features.pattern(facts).shape, len(items) / len(data.items)
        patterns.append(
            SharedPattern(
                Pattern(shape, len(items), share, data.graph),
                dict(sorted(strengths.items(), key=lambda each: -each[1])),
                {data.items[item]: data.item_labels[item] for item in best},
            )
        )
    return AudiencePatterns(
        users,
        patterns,
        is_sample=len(users) < len(data.users),
        is_cut=len(held) > len(patterns),
        has_weights=profiles.weights is not None,
    )


def _sample(model: Model) -> Int64:
    lengths = model.data.interactions.histories.lengths
    users = np.random.default_rng(0).permutation(len(lengths))[:_MOST_USERS]
    n_events_before = np.cumsum(lengths[users]) - lengths[users]
    return np.sort(users[n_events_before < _MOST_EVENTS])


def _holders(profiles: Profiles) -> dict[tuple[int, ...], dict[str, float]]:
    """For each set of facts, the users who favour it, and how strongly."""
    holders: dict[tuple[int, ...], dict[str, float]] = {}
    for position, (user, sets) in enumerate(zip(profiles.users, profiles.itemsets, strict=True)):
        strengths = sets.counts if profiles.weights is None else profiles.weights[position]
        for row in np.flatnonzero(strengths > 0).tolist():
            key = tuple(sorted(sets.facts.row(row).tolist()))
            holders.setdefault(key, {})[user] = float(strengths[row])
    return holders
