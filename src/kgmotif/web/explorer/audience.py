"""The patterns that recur in many users' profiles."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import compress
from threading import Lock
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from kgmotif.arrays import Int32, Int64
from kgmotif.data.label_index import LabelIndex
from kgmotif.features.mine import mine_profiles
from kgmotif.features.profiles import Profiles
from kgmotif.patterns.pattern import Pattern
from kgmotif.recommend.model import Model
from kgmotif.web.explorer.address import AudienceView

# These bound the cost, whatever the size of the model.
_MOST_USERS = 1_000
_MOST_EVENTS = 200_000
_MOST_PATTERNS = 2_000
_MOST_MINED_FACTS = 3
_LEAST_USERS = 2
_EXAMPLES = 3


class SharedPattern(NamedTuple):
    """A pattern that several users favour.

    Attributes:
        pattern: Its units are the catalogue's items.
        strengths: By user, strongest first: its weight, or else its count among their items.
        examples: The labels of the most chosen items that match it.
    """

    pattern: Pattern
    strengths: dict[str, float]
    examples: list[str]

    @property
    def influence(self) -> float:
        """The sum of `strengths`."""
        return sum(self.strengths.values())


@dataclass(frozen=True)
class AudiencePatterns:
    """The patterns that some users share.

    Attributes:
        users: The users who were looked at.
        patterns: Their shared patterns, commonest first.
        is_sample: Whether the model has more users than these.
        is_cut: Whether the rarest patterns were left out.
        has_weights: Whether strengths are weights, and not counts.
    """

    users: list[str]
    patterns: list[SharedPattern]
    is_sample: bool
    is_cut: bool
    has_weights: bool

    def without(self, gone: Collection[str]) -> "AudiencePatterns":
        """The patterns without these users, who were deleted."""
        if not gone:
            return self
        patterns = []
        for shared in self.patterns:
            strengths = {
                user: value for user, value in shared.strengths.items() if user not in gone
            }
            if len(strengths) >= _LEAST_USERS:
                patterns.append(shared._replace(strengths=strengths))
        users = [user for user in self.users if user not in gone]
        return replace(self, users=users, patterns=patterns)

    def found(self, browsing: AudienceView) -> list[SharedPattern]:
        """The patterns that have the page's words, in its order."""

        def sort_key(shared: SharedPattern) -> tuple[float, int]:
            first_keys = {
                "users": 0,
                "influence": -shared.influence,
                "size": -len(shared.pattern.edges),
            }
            return first_keys[browsing.order], -len(shared.strengths)

        found = self.patterns
        if browsing.q.strip():
            texts = pl.Series([shared.pattern.text for shared in found], dtype=pl.String)
            found = list(compress(found, LabelIndex.of(texts).closeness(browsing.q)))
        return sorted(found, key=sort_key)


_audiences: WeakKeyDictionary[Model, AudiencePatterns] = WeakKeyDictionary()
_lock = Lock()


def audience_of(model: Model) -> AudiencePatterns:
    """A model's shared patterns, worked out at the first call and kept as long as the model is."""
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
    strengths = _strengths_by_facts(profiles)
    shared = [facts for facts in strengths if len(strengths[facts]) >= _LEAST_USERS]
    shared.sort(key=lambda facts: -len(strengths[facts]))
    patterns = [
        _shared_pattern(model, profiles, np.array(facts, np.int32), strengths[facts])
        for facts in shared[:_MOST_PATTERNS]
    ]
    return AudiencePatterns(
        users,
        patterns,
        is_sample=len(users) < len(model.data.users),
        is_cut=len(shared) > len(patterns),
        has_weights=profiles.weights is not None,
    )


def _shared_pattern(
    model: Model, profiles: Profiles, facts: Int32, strengths: dict[str, float]
) -> SharedPattern:
    data = model.data
    items = profiles.features.matching(facts)
    examples = model.scorer.catalogue.most_chosen(items, _EXAMPLES).tolist()
    shape = profiles.features.pattern(facts).shape
    return SharedPattern(
        pattern=Pattern(shape, len(items), len(items) / len(data.items), data.graph),
        strengths=dict(sorted(strengths.items(), key=lambda pair: -pair[1])),
        examples=[data.item_labels[item] for item in examples],
    )


def _sample(model: Model) -> Int64:
    """Users drawn at random, within the bounds on users and events."""
    lengths = model.data.interactions.histories.lengths
    users = np.random.default_rng(0).permutation(len(lengths))[:_MOST_USERS]
    n_events_before = np.cumsum(lengths[users]) - lengths[users]
    return np.sort(users[n_events_before < _MOST_EVENTS])


def _strengths_by_facts(profiles: Profiles) -> dict[tuple[int, ...], dict[str, float]]:
    """For each set of facts, the users who favour it, and how strongly."""
    by_facts: dict[tuple[int, ...], dict[str, float]] = {}
    for position, (user, sets) in enumerate(zip(profiles.users, profiles.itemsets, strict=True)):
        strengths = sets.counts if profiles.weights is None else profiles.weights[position]
        for row in np.flatnonzero(strengths > 0).tolist():
            key = tuple(sorted(sets.facts.row(row).tolist()))
            by_facts.setdefault(key, {})[user] = float(strengths[row])
    return by_facts
