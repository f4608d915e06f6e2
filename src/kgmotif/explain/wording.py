"""The sentence for a contribution that is keyed by a past item, by a pattern, or by the item alone.

Every count in a sentence is a true count of the training events.
"""

from collections.abc import Collection
from functools import lru_cache, partial

import numpy as np

from kgmotif.arrays import Float64, Int32, UInt64
from kgmotif.compiled import kernel
from kgmotif.data.event_types import EventType
from kgmotif.data.interactions import Interactions
from kgmotif.errors import listed
from kgmotif.explain.results import Reason
from kgmotif.features.profile import UserPattern
from kgmotif.features.training_stats import TrainingStats
from kgmotif.models.scorer import AnyScorer
from kgmotif.patterns.pattern import Pattern
from kgmotif.text import count_of

_RECENT_EVENTS = 10
_DEEDS = {kind.value: " ".join(kind.past_tense("").split()) for kind in EventType}
# These need no verb: the items are simply the user's.
_PLAIN_DEEDS = {_DEEDS[EventType.CHOICE]}
_MOST_BITS_KEPT = 1 << 29
_MOST_PRIORS_KEPT = 1 << 13


class Wording:
    """Words the reasons whose keys all models share."""

    def __init__(self, scorer: AnyScorer) -> None:
        self.scorer = scorer
        self.catalogue = scorer.catalogue
        self.stats = scorer.catalogue.stats
        # Most reasons speak of a few popular items. A cached method would keep `self` alive.
        self.prior = lru_cache(_MOST_PRIORS_KEPT)(partial(_prior, self.stats))
        n_users = len(scorer.data.users)
        self._user_bits = lru_cache(_MOST_BITS_KEPT // n_users)(partial(_user_bits, self.stats))

    def user_pattern(self, history: Interactions, features: Int32) -> UserPattern:
        """Some features as a pattern in a history."""
        ids = self.catalogue.data.items
        past = history.histories.values
        return UserPattern.of(features, past, self.scorer.features, ids, history.is_liked)

    def group(self, pattern: UserPattern, deeds: Collection[str], examples: list[int]) -> str:
        """Such as "Your 6 Crime films, such as Fargo and Heat", or "You bought 6 ...".

        Args:
            deeds: What the user did with the pattern's items, as `deeds_of` has it.
            examples: Two of those items.
        """
        n_liked = len(pattern.items)
        n_poor = pattern.count - n_liked
        phrase = pattern.general.phrase
        titles = listed(self.catalogue.labels[item] for item in examples)
        named = f"{phrase}: {titles}" if n_liked == len(examples) else f"{phrase}, such as {titles}"
        if not set(deeds) <= _PLAIN_DEEDS:
            text = f"You {listed(sorted(deeds), 'or')} {n_liked:,} {named}"
            return f"{text}; you did not like {count_of(n_poor, 'other')}" if n_poor else text
        if n_poor:
            return f"You liked {n_liked:,} of your {pattern.count:,} {named}"
        return f"Your {n_liked:,} {named}"

    def past_item(
        self,
        history: Interactions,
        event: int,
        item: int,
        value: float,
        in_common: Pattern | None = None,
    ) -> Reason:
        """Such as "You last bought Fargo; both are crime films"."""
        past = int(history.histories.values[event])
        label = "this very item" if past == item else self.catalogue.labels[past]
        text = f"You {_when(history.timestamps, event)}{_deed(history, event, label)}"
        if past != item and value < 0:
            text += ", which points away from this"
        elif past != item:
            text += f"; {self._link(past, item, in_common)}"
        return Reason("history", text, value, (self.catalogue.ids[past],), None, in_common)

    def _link(self, past: int, item: int, in_common: Pattern | None) -> str:
        """What two items have to do with each other."""
        users_of_past = self.stats.users_of(past)
        users_of_item = self.stats.users_of(item)
        if len(users_of_past) < len(users_of_item):
            n_both = _count_among(users_of_past, self._user_bits(item))
        else:
            n_both = _count_among(users_of_item, self._user_bits(past))
        links = []
        if in_common:
            links.append(f"both are {in_common.phrase}")
        if n_both >= 2:
            links.append(f"{n_both:,} of its {len(users_of_past):,} users chose this too")
        return ", and ".join(links) or "the model finds the two alike"


def _prior(stats: TrainingStats, item: int, value: float) -> Reason:
    count = len(stats.users_of(item))
    if count == 0:
        return Reason("prior", "Not yet chosen by anyone", value)
    return Reason("prior", f"Chosen by {count:,} of {stats.n_active_users:,} users", value)


def deeds_of(history: Interactions) -> list[str]:
    """For each event, what the user did, such as "bought" or "put in the cart"."""
    return [_DEEDS[kind] for kind in history.types.tolist()]


def _deed(history: Interactions, event: int, label: str) -> str:
    """Such as "bought Fargo", "rated Fargo at 4.5" or "rated Fargo poorly, at 1"."""
    kind = EventType(history.types[event])
    rating = history.ratings[event]
    if history.are_counts or np.isnan(rating) or kind == EventType.DISLIKE:
        return kind.past_tense(label)
    how = f"poorly, at {rating:g}" if rating < history.poor_below else f"at {rating:g}"
    if kind == EventType.CHOICE:
        return f"rated {label} {how}"
    return f"{kind.past_tense(label)} and rated it {how}"


def _when(times: Float64, event: int) -> str:
    """A word for how late an event is, if the times bear one out. They may be missing, or equal."""
    if event < len(times) - _RECENT_EVENTS or event == 0:
        return ""
    if event == len(times) - 1 and times[event - 1] < times[event]:
        return "last "
    if times[0] < times[event] or (times[:event] < times[event]).any():
        return "recently "
    return ""


def _user_bits(stats: TrainingStats, item: int) -> UInt64:
    """An item's users, as a bit set."""
    return _as_bits(stats.users_of(item), len(stats.events.users))


@kernel
def _as_bits(members: Int32, size: int) -> UInt64:
    bits = np.zeros(size // 64 + 1, np.uint64)
    for member in members:
        bits[np.uint32(member >> 6)] |= np.uint64(1) << np.uint64(member & 63)
    return bits


@kernel
def _count_among(members: Int32, bits: UInt64) -> int:
    count = 0
    for member in members:
        count += (bits[np.uint32(member >> 6)] >> np.uint64(member & 63)) & np.uint64(1) != 0
    return count
