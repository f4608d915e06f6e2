"""The sentence for a contribution that is keyed by a past item, by a pattern, or by the item alone.

Every count in a sentence is a true count of the training events.
"""

from functools import cache, lru_cache, partial
from math import isnan

import numpy as np

from kgmotif import errors
from kgmotif.arrays import Float64, Int32, Int64, Ragged, UInt64
from kgmotif.compiled import kernel
from kgmotif.data.event_types import EventType
from kgmotif.data.interactions import EARLIEST_DATE, Interactions
from kgmotif.data.period import DAY
from kgmotif.explain.table import ReasonTable
from kgmotif.features.index import matching_events
from kgmotif.features.profile import CountedPattern
from kgmotif.features.training_stats import TrainingStats
from kgmotif.models.listed_items import ListedItems
from kgmotif.models.scorer import AnyScorer
from kgmotif.patterns.pattern import Pattern

_RECENT_EVENTS = 10
_RECENT_SPAN = 60 * DAY
# What nearly all items have, such as the top of their categories, links no two of them.
_MOST_TELLING_SHARE = 0.95
_LOWEST_TYPE = min(EventType).value
_UNTYPED = 1 << (EventType.CHOICE - _LOWEST_TYPE)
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
        self._prior = lru_cache(_MOST_PRIORS_KEPT)(partial(_prior, self.stats))
        self._named = lru_cache(_MOST_PATTERNS_KEPT)(partial(_named, scorer))
        n_users = len(scorer.data.users)
        self._user_bits = lru_cache(_MOST_BITS_KEPT // n_users)(partial(_user_bits, self.stats))

    def priors(self, rows: Int64, items: Int32, values: Float64) -> ReasonTable:
        """Such as "Chosen by 40 of 900 users"."""
        texts = list(map(self._prior, items.tolist(), (values != 0).tolist()))
        return ReasonTable.of("prior", rows, texts, values)

    def patterns(
        self,
        events: Interactions,
        listed: ListedItems,
        rows: Int64,
        features: Int32,
        examples: Int32,
        values: Float64,
    ) -> ReasonTable:
        """Such as "You bought 6 Crime films, such as Fargo and Heat".

        Args:
            rows: The listed item of each reason.
            features: A row for each, filled up with -1.
            examples: A row for each: two events, counted from the start of their history.
        """
        histories = events.histories
        owners = listed.owners[rows]
        index = self.scorer.features.index_covering(histories.values)
        matching = matching_events(index, features, owners, histories)
        liked = matching.keep(events.is_liked[matching.values])
        bits = np.int16(1) << (events.types[liked.values] - _LOWEST_TYPE)
        types = np.bitwise_or.reduceat(bits, liked.offsets[:-1]).tolist()
        patterns = [
            CountedPattern(general, count, n_liked, n_items, share)
            for (general, share), count, n_liked, n_items in zip(
                map(self._named, *np.sort(features).T.tolist()),
                matching.lengths.tolist(),
                liked.lengths.tolist(),
                histories.lengths[owners].tolist(),
                strict=True,
            )
        ]
        past = histories.values[listed.starts[rows, None] + examples]
        first, second = (map(self.catalogue.labels.__getitem__, each) for each in past.T.tolist())
        texts = list(map(_pattern_text, patterns, types, first, second))
        evidence = Ragged(liked.offsets, histories.values[liked.values])
        table = ReasonTable.of("pattern", rows, texts, values)
        return table._replace(evidence=evidence, patterns=patterns)

    def past_items(
        self,
        events: Interactions,
        listed: ListedItems,
        by_event: Float64,
        rows: Int64,
        chosen: Int32,
        shared: Int32 | None = None,
    ) -> ReasonTable:
        """Such as "You last bought Fargo; both are crime films".

        Args:
            by_event: What each event adds to each listed item.
            rows: The listed item of each reason.
            chosen: Its event, counted from the start of its history.
            shared: A row for each, filled up with -1: the features to name.
        """
        offsets = events.histories.offsets
        starts = listed.starts[rows]
        values = by_event[listed.places[rows], starts + chosen]
        pasts = events.histories.values[starts + chosen]
        links = [None] * len(rows) if shared is None else self._in_common(shared)
        texts = []
        for start, end, event, past, item, value, in_common in zip(
            starts.tolist(),
            offsets[listed.owners[rows] + 1].tolist(),
            chosen.tolist(),
            pasts.tolist(),
            listed.items[rows].tolist(),
            values.tolist(),
            links,
            strict=True,
        ):
            label = "this very item" if past == item else self.catalogue.labels[past]
            when = _when(events.timestamps[start:end], event, self.stats.now)
            text = f"You {when}{_deed(events, start + event, label)}"
            if past != item and value < 0:
                text += ", which points away from this"
            elif past != item:
                text += f"; {self._link(past, item, in_common)}"
            texts.append(text)
        table = ReasonTable.of("history", rows, texts, values)
        return table._replace(evidence=Ragged(np.arange(len(rows) + 1), pasts), in_common=links)

    def _in_common(self, shared: Int32) -> list[Pattern | None]:
        """The pattern of each row of features, if it has any and they tell something."""
        rows = np.sort(shared).tolist()
        named = (self._named(*row) if row[-1] >= 0 else (None, 1.0) for row in rows)
        return [pattern if share <= _MOST_TELLING_SHARE else None for pattern, share in named]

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


def _prior(stats: TrainingStats, item: int, adds_something: bool) -> str:
    count = len(stats.users_of(item))
    if count == 0:
        guess = ", so this is an estimate from how other items do" if adds_something else ""
        return f"Not yet chosen by anyone{guess}"
    return f"Chosen by {count:,} of {stats.n_active_users:,} users"


def _pattern_text(pattern: CountedPattern, types: int, first: str, second: str) -> str:
    """The sentence of a pattern, given the types of its liked events as bits, and two titles."""
    n_liked = pattern.n_liked
    if types != _UNTYPED:
        lead = f"You {_deeds(types)} {n_liked:,}"
    elif pattern.count > n_liked:
        lead = f"You liked {n_liked:,} of your {pattern.count:,}"
    else:
        lead = f"Your {n_liked:,}"
    joint = ":" if n_liked == 2 else ", such as"
    return f"{lead} {pattern.general.phrase}{joint} {first} and {second}"


@cache
def _deeds(types: int) -> str:
    """Such as "bought or viewed", for a set of types as bits."""
    kinds = [kind for kind in reversed(EventType) if types >> (kind - _LOWEST_TYPE) & 1]
    return errors.listed([" ".join(kind.past_tense("").split()) for kind in kinds], "or")


def _named(scorer: AnyScorer, *features: int) -> tuple[Pattern, float]:
    """The pattern that best names these features' items, and their share of the catalogue."""
    assert scorer.vocabulary
    known = scorer.features
    given = np.array([feature for feature in features if feature >= 0], np.int32)
    pattern = Ragged(np.array([0, len(given)]), given)
    named = known.with_twins(pattern, scorer.vocabulary.max_facts).values
    return known.pattern(named), len(known.matching(named)) / len(scorer.catalogue)


def _deed(history: Interactions, event: int, label: str) -> str:
    """Such as "bought Fargo", "rated Fargo at 4.5" or "rated Fargo poorly, at 1"."""
    kind = EventType(history.types[event])
    rating = history.ratings[event]
    if history.are_counts or isnan(rating) or kind == EventType.DISLIKE:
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
