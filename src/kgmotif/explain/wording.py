"""The sentence for a contribution that is keyed by a past item, by a pattern, or by the item alone.

Every count in a sentence is a true count of the training events.
"""

from functools import lru_cache, partial

import numpy as np

from kgmotif.arrays import Float64, Int32, UInt64
from kgmotif.compiled import kernel
from kgmotif.data.interactions import Interactions
from kgmotif.errors import listed
from kgmotif.explain.results import Reason
from kgmotif.features.profile import UserPattern
from kgmotif.features.training_stats import TrainingStats
from kgmotif.models.scorer import AnyScorer
from kgmotif.patterns.pattern import Pattern

_RECENT_EVENTS = 10
_EXAMPLES = 2
_MOST_BITS_KEPT = 1 << 29
_MOST_PRIORS_KEPT = 1 << 13


class Wording:
    """Words the reasons of a model that ranks items.

    Attributes:
        tells_both_signs: Whether even a short list tells what counts against an item.
    """

    tells_both_signs = False

    def __init__(self, scorer: AnyScorer) -> None:
        self.scorer = scorer
        self.catalogue = scorer.catalogue
        self.stats = scorer.catalogue.stats
        # Most reasons speak of a few popular items. A cached method would keep `self` alive.
        self.prior = lru_cache(_MOST_PRIORS_KEPT)(partial(_prior, self.stats))
        n_users = len(scorer.data.users)
        self._user_bits = lru_cache(_MOST_BITS_KEPT // n_users)(partial(_user_bits, self.stats))

    def pattern(
        self, history: Interactions, features: Int32, weight: float, factor: float
    ) -> Reason:
        """Such as "Crime films: 6 of your 18, such as Fargo and Heat"."""
        ids = self.catalogue.data.items
        past = history.histories.values
        pattern = UserPattern.of(
            features, past, self.scorer.features, ids, history.is_liked, weight
        )
        examples = ids.find_each(pattern.items[:_EXAMPLES]).tolist()
        titles = listed(self.catalogue.labels[item] for item in examples)
        text = f"{pattern.text}, such as {titles}"
        if factor != 1:
            text += f" (weight times {factor:g})"
        return Reason("pattern", text, weight, pattern.items, pattern)

    def past_item(self, history: Interactions, event: int, item: int, value: float) -> Reason:
        """Such as "You last chose Fargo; both are crime films"."""
        past = int(history.histories.values[event])
        text = f"You {_when(history.timestamps, event)}chose {self.catalogue.labels[past]}"
        in_common = None
        if not history.is_liked[event]:
            text += " but rated it poorly"
        if past == item:
            text += ": this very item"
        elif value < 0:
            text += ", which points away from this"
        else:
            shared = self.scorer.shared_features(past, item)
            in_common = self.scorer.features.pattern(shared) if len(shared) else None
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
