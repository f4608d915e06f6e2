"""Holding events out of training.

A user has an item once (see `Interactions`), so a repeated event cannot be on both sides.
"""

import logging
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from kgmotif.arrays import Bool, Int32
from kgmotif.data.dataset import Dataset
from kgmotif.data.ids import Ids
from kgmotif.data.interactions import Interactions
from kgmotif.errors import InputError, unknown_name
from kgmotif.io.linking import joined_dataset
from kgmotif.io.tables.reading import read_table
from kgmotif.io.tables.times import seconds
from kgmotif.sources import Source
from kgmotif.text import count_of

PROTOCOLS = ("last-out", "random", "new-items")
TIES = ("auto", "keep", "shuffle")

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Split:
    """Training data that bears no trace of the test events, and those events.

    Attributes:
        train: The data to fit a model on.
        known: `train`, with the items that only test events name added to its catalogue.
        test: The held-out events. Its users are those of `train`, and its items those of `known`.
        candidates: The items that are ranked.
        is_last_out: Each user has one test item, so it can be ranked against a sample too.
    """

    train: Dataset
    known: Dataset
    test: Interactions
    candidates: Int32
    is_last_out: bool = False


def split(
    data: Dataset,
    protocol: str | None = None,
    *,
    at: object = None,
    test: Source | Interactions | None = None,
    test_share: float = 0.2,
    min_rating: float | None = None,
    ties: str = "auto",
    seed: int = 0,
) -> Split:
    """Split by a protocol (by default "last-out"), or `at` a time, or against given `test` events.

    Args:
        data: The events to split, with their graph.
        protocol: "last-out" holds out each user's last event, "random" a share of each user's
            events, and "new-items" all the events of a share of the items.
        at: A time, such as "2020-04-03 18:30". The events from then on are held out.
        test: The test events. All of `data` is then for training.
        test_share: Of each user's events for "random", and of the items for "new-items".
        min_rating: Drop events with lower ratings first, so that only likes count.
        ties: For "last-out", the order of events with equal times. "keep" is that of the rows.
            "auto" shuffles them only if the rows are sorted by item, which gives the answer away.
        seed: For every random choice.

    Returns:
        The training data and the test events.

    Raises:
        InputError: If more than one of `protocol`, `at` and `test` is given, a value cannot be
            used, or nothing is left to learn from or to test on.
        UnknownIdError: If the protocol or the rule for ties has no such name.
    """
    if sum(choice is not None for choice in (protocol, at, test)) > 1:
        raise InputError("Give only one of a protocol, a time to split at, and test events.")
    if not 0 < test_share < 1:
        raise InputError(f"The test share must be between 0 and 1, not {test_share}.")
    if at is not None:
        return _at_time(data, _time_of(at, data.interactions), min_rating)
    data = replace(data, interactions=_likes(data.interactions, min_rating))
    events = data.interactions
    random = np.random.default_rng(seed)
    if test is not None:
        given = test if isinstance(test, Interactions) else Interactions.read(test, like=events)
        given = given.spelt_like(data.users.text, data.items.text)
        return _against(data, _likes(given, min_rating))
    if protocol in (None, "last-out"):
        return _last_out(data, ties, random)
    if protocol == "random":
        return _divided(data, _random_events(events, test_share, random))
    if protocol == "new-items":
        items = np.unique(events.histories.values)
        new = random.choice(items, max(round(test_share * len(items)), 1), replace=False)
        return _divided(data, np.isin(events.histories.values, new), data.items.take(new))
    raise unknown_name("protocol", str(protocol), PROTOCOLS)


def _likes(events: Interactions, min_rating: float | None) -> Interactions:
    """The events that are not rated below `min_rating`."""
    if min_rating is None:
        return events
    if not (events.ratings >= min_rating).any():
        raise InputError(f"No event has a rating of {min_rating:g} or more.")
    return events.keep(~(events.ratings < min_rating))


def _last_out(data: Dataset, ties: str, random: np.random.Generator) -> Split:
    """The split that holds out the last event of each user who has at least two."""
    if ties not in TIES:
        raise unknown_name("rule for ties", ties, TIES)
    events = data.interactions
    times = np.nan_to_num(events.timestamps, nan=-np.inf)
    is_tie = (times[1:] == times[:-1]) & (np.diff(events.histories.row_indices) == 0)
    rises = np.diff(events.histories.values)[is_tie] > 0
    if ties == "shuffle" or (ties == "auto" and len(rises) and abs(rises.mean() - 0.5) > 0.4):
        log.info("Events with equal times are put in random order.")
        events = events.take(
            np.lexsort((random.random(len(events)), times, events.histories.row_indices)),
            events.histories.offsets,
        )
    is_test = np.zeros(len(events), np.bool_)
    is_test[events.histories.offsets[1:][events.histories.lengths >= 2] - 1] = True
    chosen = data.items.take(np.unique(events.histories.values))
    return replace(_divided(replace(data, interactions=events), is_test, chosen), is_last_out=True)


def _random_events(events: Interactions, share: float, random: np.random.Generator) -> Bool:
    """Which events to hold out: a share of each user's, but never all."""
    rows = events.histories
    by_item = np.lexsort((rows.values, rows.row_indices))
    order = by_item[np.lexsort((random.random(len(events)), rows.row_indices))]
    sizes = np.minimum(np.floor(share * rows.lengths + 0.5), rows.lengths - 1)
    is_test = np.empty(len(events), np.bool_)
    is_test[order] = (
        np.arange(len(events)) - rows.offsets[rows.row_indices] < sizes[rows.row_indices]
    )
    return is_test


def _at_time(data: Dataset, time: float, min_rating: float | None) -> Split:
    """The split whose training is the events as they stood at a time, whatever came again later."""
    events = data.interactions.log_frame()
    is_later = pl.col("timestamp") >= time
    if undated := events["timestamp"].null_count():
        log.warning(f"Training takes {count_of(undated, 'event')} with no time.")
    train, test = (
        _likes(data.interactions.alike(part), min_rating).compacted()
        for part in (events.remove(is_later), events.filter(is_later))
    )
    return _against(joined_dataset(train, data.graph, data.user_facts), test)


def _time_of(at: object, events: Interactions) -> float:
    """The seconds since 1970 of a time, which must lie within the events."""
    if np.isnan(events.timestamps).all():
        raise InputError("The events have no timestamps, so they cannot be split at a time.")
    table = read_table(pl.DataFrame({"time": [at]}), {"time": ["time"]})
    try:
        time = seconds(table, "time")
    except InputError:
        raise InputError(f"Cannot split at {at!r}. Write the time like 2020-04-03 18:30.") from None
    times = events.log.timestamps
    first = np.nanmin(times)
    last = np.nanmax(times)
    if not time.is_between(first, last, closed="right").any():
        start, end = (np.datetime64(int(each), "s") for each in (first, last))
        raise InputError(f"Cannot split at {at}: the events run from {start} to {end} (UTC).")
    return float(time[0])


def _divided(data: Dataset, is_test: Bool, candidates: pl.Series | None = None) -> Split:
    """The split that holds out the marked events."""
    if is_test.all() or not is_test.any():
        raise InputError("The events are too few: this split leaves nothing to hold out or learn.")
    events = data.interactions
    # Joined anew, so that not even the list of users or items tells of the test events.
    earlier = events.keep(~is_test).compacted()
    train = joined_dataset(earlier, data.graph, data.user_facts)
    return _against(train, events.keep(is_test).compacted(), candidates)


def _against(train: Dataset, test: Interactions, candidates: pl.Series | None = None) -> Split:
    """The split of these two parts. The default candidates are the items with training events."""
    named = test.items.text if candidates is None else Ids.sorted(test.items.text, candidates).text
    known = train.with_nodes_as_items(named.filter(train.items.find(named) < 0))
    test = test.with_items(known.items)
    users = train.users.find(test.users.text)[test.histories.row_indices]
    seen = train.interactions.histories
    width = np.int64(len(known.items))
    is_seen = np.isin(users * width + test.histories.values, seen.row_indices * width + seen.values)
    for count, why in (
        ((users < 0).sum(), "training does not know their users"),
        (is_seen.sum(), "training has them too"),
    ):
        if count:
            log.info(f"{count:,} test events are left out, because {why}.")
    is_usable = (users >= 0) & ~is_seen
    if not is_usable.any():
        raise InputError("No test event is new and belongs to a user whom training knows.")
    ranked = seen.values if candidates is None else known.items.find(candidates)
    return Split(train, known, test.keep(is_usable).with_users(train.users), np.unique(ranked))
