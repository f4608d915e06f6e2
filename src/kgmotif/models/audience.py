"""True statements about the training events, for the text of reasons."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from kgmotif.arrays import Float64, Int32, Int64, Rows, UInt64
from kgmotif.compiled import kernel
from kgmotif.data.dataset import Dataset
from kgmotif.mining.pattern import Pattern
from kgmotif.models.histories import History
from kgmotif.models.reasons import Reason, Terms

_RECENT = 10
_MOST_BITS_KEPT, _MOST_PRIORS_KEPT = 1 << 29, 1 << 13

InCommon = Callable[[int, int], Pattern | None]
"""What two items both are, such as "films directed by Sidney Lumet", if anything."""


@dataclass(frozen=True, eq=False)
class Audience:
    """Words the terms that speak of an item's users, or of a past item."""

    data: Dataset
    _kept_bits: dict[int, UInt64] = field(default_factory=dict)
    _kept_priors: dict[tuple[int, float], Terms] = field(default_factory=dict)

    def grown(self, data: Dataset) -> "Audience":
        """For the same events, and a catalogue that has gained items at its end."""
        grown = Audience(data)
        if "users_of" in vars(self):
            offsets, users = self.users_of
            padded = np.pad(offsets, (0, len(data.items) + 1 - len(offsets)), "edge")
            vars(grown)["users_of"] = Rows(padded, users)
        return grown

    @cached_property
    def users_of(self) -> Rows:
        return self.data.interactions.users_of_items()

    @cached_property
    def labels(self) -> list[str]:
        return self.data.item_labels.to_list()

    @cached_property
    def _ids(self) -> list[str]:
        return self.data.items.text.to_list()

    @cached_property
    def _n_users(self) -> int:
        return int(np.count_nonzero(self.data.interactions.histories.lengths))

    @cached_property
    def rating_counts(self) -> Int64:
        events = self.data.interactions
        return np.bincount(
            events.histories.values[~np.isnan(events.ratings)], minlength=len(events.items)
        )

    @cached_property
    def mean_ratings(self) -> Float64:
        """NaN for an item that has none."""
        events = self.data.interactions
        totals = np.bincount(
            events.histories.values, np.nan_to_num(events.ratings), len(events.items)
        )
        return totals / np.where(self.rating_counts, self.rating_counts, np.nan)

    def prior_terms(self, item: int, contribution: float) -> Terms:
        """Many lists have the same items, so the latest are kept."""
        if (terms := self._kept_priors.get((item, contribution))) is None:
            if len(self._kept_priors) >= _MOST_PRIORS_KEPT:
                self._kept_priors.clear()
            count = len(self.users_of.row(item))
            text = f"Chosen by {count:,} of {self._n_users:,} users"
            reason = Reason("prior", text if count else "Not yet chosen by anyone", contribution)
            terms = self._kept_priors[item, contribution] = Terms.only(reason)
        return terms

    def history_terms(
        self, history: History, item: int, contributions: Float64, common: InCommon | None = None
    ) -> Terms:
        """`contributions` has a value for each past item."""

        def reason(position: int) -> Reason:
            past, contribution = int(history.items[position]), float(contributions[position])
            text = f"You {_when(history.times, position)}chose {self.labels[past]}"
            in_common = None
            if not history.is_liked[position]:
                text += " but rated it poorly"
            if past == item:
                text += ": this very item"
            elif contribution < 0:
                text += ", which points away from this"
            else:
                in_common = common(past, item) if common else None
                text += self._link(past, item, in_common)
            return Reason("history", text, contribution, (self._ids[past],), None, in_common)

        return Terms(contributions, reason, share=2, is_poor=~history.is_liked)

    def _user_bits(self, item: int) -> UInt64:
        """An item's users. Most reasons speak of a few popular items, so the latest are kept."""
        if (bits := self._kept_bits.get(item)) is None:
            if len(self._kept_bits) * len(self.data.users) >= _MOST_BITS_KEPT:
                self._kept_bits.clear()
            bits = self._kept_bits[item] = _as_bits(self.users_of.row(item), len(self.data.users))
        return bits

    def _link(self, past: int, item: int, in_common: Pattern | None) -> str:
        n_past = len(self.users_of.row(past))
        rarer, commoner = (past, item) if n_past < len(self.users_of.row(item)) else (item, past)
        n_both = _count_among(self.users_of.row(rarer), self._user_bits(commoner))
        links = [f"both are {in_common.phrase}"] if in_common else []
        links += [f"{n_both:,} of its {n_past:,} users chose this too"] * (n_both >= 2)
        return "; " + ", and ".join(links or ["the model finds the two alike"])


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


def _when(times: Float64, position: int) -> str:
    """Only what the times bear out: they may be missing, or equal."""
    if position < len(times) - _RECENT or position == 0:
        return ""
    if position == len(times) - 1 and times[position - 1] < times[position]:
        return "last "
    return "recently " * bool(
        times[0] < times[position] or (times[:position] < times[position]).any()
    )
