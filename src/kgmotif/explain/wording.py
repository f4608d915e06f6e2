"""The sentence for a contribution that is keyed by a past item, by a pattern, or by the item alone.

Every count in a sentence is a true count of the training events.
"""

from functools import lru_cache, partial

import numpy as np

from kgmotif.arrays import Bool, Float64, Int32, Ragged, UInt64
from kgmotif.compiled import kernel
from kgmotif.data.event_types import EventType
from kgmotif.data.interactions import EARLIEST_DATE, Interactions
from kgmotif.data.period import DAY
from kgmotif.errors import listed
from kgmotif.explain.results import Reason
from kgmotif.features.index import have_all
from kgmotif.features.profile import UserPattern
from kgmotif.features.training_stats import TrainingStats
from kgmotif.models.scorer import AnyScorer
from kgmotif.patterns.pattern import Pattern

_RECENT_EVENTS = 10
_RECENT_SPAN = 60 * DAY
# What nearly all items have, such as the top of their categories, links no two of them.
_MOST_TELLING_SHARE = 0.95
_DEEDS = {kind.value: " ".join(kind.past_tense("").split()) for kind in EventType}
_UNTYPED = {EventType.CHOICE.value}
_MOST_BITS_KEPT = 1 << 29
_MOST_PRIORS_KEPT = 1 << 13
_MOST_PATTERNS_KEPT = 1 << 14


class Wording:
    """Words the reasons whose keys all models share."""

    def __init__(self, scorer: AnyScorer) -> None:
        self.scorer = scorer
        self.catalogue = scorer.catalogue
        self.stats = scorer.catalogue.stats
        # Most reasons speak of a few popular items. A cached method would keep `self` alive.
        self.prior = lru_cache(_MOST_PRIORS_KEPT)(partial(_prior, self.stats))
        self._named = lru_cache(_MOST_PATTERNS_KEPT)(partial(_named, scorer))
        n_users = len(scorer.data.users)
        self._user_bits = lru_cache(_MOST_BITS_KEPT // n_users)(partial(_user_bits, self.stats))

    def user_pattern(
        self, history: Interactions, is_liked: Bool, features: tuple[int, ...]
    ) -> tuple[UserPattern, str]:
        """Some features as a pattern in a history, and words such as "You bought 6 Crime films"."""
        general, share = self._named(features)
        is_match = have_all(
            self.scorer.features.by_item, history.histories.values, np.array(features)
        )
        is_evidence = is_match & is_liked
        ids = self.catalogue.data.items.each(history.histories.values[is_evidence][::-1])
        count = int(np.count_nonzero(is_match))
        pattern = UserPattern.counted(general, ids, count, len(history), share)
        kinds = set(history.types[is_evidence].tolist())
        if kinds != _UNTYPED:
            deeds = listed([_DEEDS[kind] for kind in sorted(kinds, reverse=True)], "or")
            return pattern, f"You {deeds} {len(ids):,} {general.phrase}"
        if count > len(ids):
            return pattern, f"You liked {len(ids):,} of your {count:,} {general.phrase}"
        return pattern, f"Your {count:,} {general.phrase}"

    def with_examples(self, text: str, pattern: UserPattern, first: int, second: int) -> str:
        """The words for a pattern, followed by two of its items."""
        titles = f"{self.catalogue.labels[first]} and {self.catalogue.labels[second]}"
        return f"{text}: {titles}" if len(pattern.items) == 2 else f"{text}, such as {titles}"

    def past_item(
        self,
        history: Interactions,
        event: int,
        item: int,
        value: float,
        shared: tuple[int, ...] = (),
    ) -> Reason:
        """Such as "You last bought Fargo; both are crime films", if they have `shared` features."""
        past = int(history.histories.values[event])
        label = "this very item" if past == item else self.catalogue.labels[past]
        when = _when(history.timestamps, event, self.stats.now)
        text = f"You {when}{_deed(history, event, label)}"
        in_common, share = self._named(shared) if shared else (None, 1.0)
        if share > _MOST_TELLING_SHARE:
            in_common = None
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
        guess = ", so this is an estimate from how other items do" if value else ""
        return Reason("prior", f"Not yet chosen by anyone{guess}", value)
    return Reason("prior", f"Chosen by {count:,} of {stats.n_active_users:,} users", value)


def _named(scorer: AnyScorer, features: tuple[int, ...]) -> tuple[Pattern, float]:
    """The pattern that best names these features' items, and their share of the catalogue."""
    assert scorer.vocabulary
    known = scorer.features
    named = known.with_twins(Ragged.of([np.array(features)]), scorer.vocabulary.max_facts).values
    return known.pattern(named), len(known.matching(named)) / len(scorer.catalogue)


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


def _when(times: Float64, event: int, now: float) -> str:
    """A word for how late an event is, if the times bear one out. They may be missing, or equal."""
    if event < len(times) - _RECENT_EVENTS or event == 0:
        return ""
    if event == len(times) - 1 and times[event - 1] < times[event]:
        return "last "
    if EARLIEST_DATE <= times[event] < max(now, times[-1]) - _RECENT_SPAN:
        return ""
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
