"""Holding events out of training.

Training keeps its part of the log as it is, with repeats, types and orders. What is tested is the
real choices that stand after returns.
"""

import logging
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from kgmotif.advice import advice
from kgmotif.arrays import Bool, Int32, Int64
from kgmotif.data.choices import are_choices, lowest_choice
from kgmotif.data.dataset import Dataset
from kgmotif.data.ids import Ids
from kgmotif.data.interactions import Interactions
from kgmotif.data.period import DAY
from kgmotif.errors import InputError, unknown_name
from kgmotif.evaluation.last_out import last_orders
from kgmotif.evaluation.later import Window, last_days, suitable_window
from kgmotif.io.linking import joined_dataset
from kgmotif.io.tables.reading import read_table
from kgmotif.io.tables.times import seconds
from kgmotif.schemas import Horizon
from kgmotif.sources import Source
from kgmotif.text import count_of

PROTOCOLS = ("later", "last-out", "random", "new-items")

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Split:
    """Training data that bears no trace of the test events, and those events.

    Attributes:
        train: The data to fit a model on.
        known: `train`, with the items that only test events name added to its catalogue.
        test: The held-out choices of items that are new to their users. Its users are those of
            `train`, and its items those of `known`.
        repeats: The same for the items that their users have in `train` too.
        candidates: The items that are ranked.
        protocol: The protocol's name, or None if the test events were given.
    """

    train: Dataset
    known: Dataset
    test: Interactions
    repeats: Interactions
    candidates: Int32
    protocol: str | None

    @property
    def horizon(self) -> Horizon | None:
        """What the models are asked for. With given test events, they tell it from each history."""
        if self.protocol is None:
            return None
        return "next" if self.protocol == "last-out" else "later"


def split(
    data: Dataset,
    protocol: str | None = None,
    *,
    at: object = None,
    days: float | None = None,
    test: Source | Interactions | None = None,
    test_share: float = 0.2,
    min_rating: float | None = None,
    ties: str = "auto",
    seed: int = 0,
) -> Split:
    """Hold events out of training by a protocol, or test on given `test` events.

    The default is "later" if the events have dates and enough users return, and else "last-out".

    Args:
        data: The events to split, with their graph.
        protocol: "later" holds out everyone's events from a time on, "last-out" each user's last
            order, "random" a share of each user's items, and "new-items" a share of the items.
        at: For "later", the time, such as "2020-04-03 18:30". By default, `days` before the end.
        days: For "later", how many days to test on. By default, all that follow a given `at`, or
            else 30 if that suits the log.
        test: The test events. All of `data` is then for training.
        test_share: Of each user's items for "random", and of the items for "new-items".
        min_rating: Drop events with lower ratings first, so that only likes count.
        ties: For "last-out", the order of events with equal times. "keep" is that of the rows.
            "auto" shuffles them only if the rows are sorted by item, which gives the answer away.
        seed: For every random choice.

    Returns:
        The training data and the test events.

    Raises:
        InputError: If the arguments belong to different protocols, a value cannot be used, or
            nothing is left to learn from or to test on.
        UnknownIdError: If the protocol or the rule for ties has no such name.
    """
    if protocol not in (None, *PROTOCOLS):
        raise unknown_name("protocol", str(protocol), PROTOCOLS)
    is_later = protocol == "later" or at is not None or days is not None
    ways = [is_later, protocol not in (None, "later"), test is not None]
    if sum(ways) > 1:
        raise InputError("Give only one of a protocol, a time to split at, and test events.")
    if not 0 < test_share < 1:
        raise InputError(f"The test share must be between 0 and 1, not {test_share}.")
    if is_later:
        return _later(data, _window(data.interactions.log, at, days), min_rating)

    events = _likes(data.interactions, min_rating)
    if test is not None:
        given = test if isinstance(test, Interactions) else Interactions.read(test, like=events)
        given = _likes(given.spelt_like(data.users.text, data.items.text), min_rating)
        choices = given.keep(are_choices(given.types, lowest_choice(events)))
        return _against(replace(data, interactions=events), choices, None)
    if protocol is None and events.log.is_dated:
        window, has_enough_users = suitable_window(events.log)
        if has_enough_users:
            return _later(data, window, min_rating)
        log.info("Too few users return to test on a later period, so last-out is used.")

    data = replace(data, interactions=events)
    random = np.random.default_rng(seed)
    if protocol == "random":
        return _random(data, test_share, random)
    if protocol == "new-items":
        return _new_items(data, test_share, random)
    return _last_out(data, ties, random)


def _window(events: Interactions, at: object, days: float | None) -> Window:
    """The window of the protocol "later" that the arguments ask for."""
    if days is not None and not 0 < days < np.inf:
        raise InputError(advice("{--days} must be a number above 0, not {days}.", days=days))
    if at is not None and days is None:
        return Window(_time_of(at, events))
    if not events.is_dated:
        raise InputError("The events have no dates, so there are no later days. Use last-out.")
    if days is None:
        return suitable_window(events)[0]
    if at is None:
        return last_days(events, days)
    start = _time_of(at, events)
    return Window(start, start + days * DAY)


def _later(data: Dataset, window: Window, min_rating: float | None) -> Split:
    """The split whose training is the log as it stood at a time, whatever was returned later."""
    whole = data.interactions.log
    if whole.is_dated:
        log.info(f"Testing on {window}, after training on all that came before.")
    if undated := int(np.isnan(whole.timestamps).sum()):
        log.warning(f"Training takes {count_of(undated, 'event')} with no time.")
    earlier = whole.keep(~(whole.timestamps >= window.start))
    standing = whole.standing()
    within = standing.keep(
        (standing.timestamps >= window.start) & (standing.timestamps < window.end)
    )
    if len(earlier) == 0 or len(within) == 0:
        side = "before" if len(within) else "in"
        raise InputError(f"There are no events {side} the test period, which is {window}.")
    train = _likes(earlier.each_item_once(), min_rating)
    return _divided(data, train, _likes(within.each_item_once(), min_rating), "later")


def _last_out(data: Dataset, ties: str, random: np.random.Generator) -> Split:
    """The split that holds out the last order of each user who has events before it."""
    events = data.interactions
    earlier, last = last_orders(events, ties, random)
    if len(last):
        train = earlier.each_item_once()
        test = last.each_item_once()
    else:
        log.info("Nobody has two orders, so one item of each user's order is held out.")
        is_test = _random_choices(events, np.ones(events.n_histories, np.int64), random)
        train = _without(events, is_test)
        test = events.keep(is_test)
    chosen = data.items.take(np.unique(events.histories.values))
    return _divided(data, train, test, "last-out", chosen)


def _random(data: Dataset, share: float, random: np.random.Generator) -> Split:
    """The split that holds out a share of each user's choices, with all events of their items."""
    events = data.interactions
    n_choices = events.histories.keep(are_choices(events.types, lowest_choice(events))).lengths
    is_test = _random_choices(events, np.floor(share * n_choices + 0.5).astype(np.int64), random)
    return _divided(data, _without(events, is_test), events.keep(is_test), "random")


def _new_items(data: Dataset, share: float, random: np.random.Generator) -> Split:
    """The split that holds out every event of a share of the items."""
    events = data.interactions
    items = np.unique(events.histories.values)
    new = random.choice(items, min(max(round(share * len(items)), 1), len(items)), replace=False)
    train = events.log.keep(~np.isin(events.log.histories.values, new)).each_item_once()
    test = events.keep(np.isin(events.histories.values, new))
    return _divided(data, train, test, "new-items", data.items.take(new))


def _likes(events: Interactions, min_rating: float | None) -> Interactions:
    """The events without the items that their users rated below `min_rating`."""
    if min_rating is None:
        return events
    if not (events.ratings >= min_rating).any():
        raise InputError(f"No event has a rating of {min_rating:g} or more.")
    return _without(events, events.ratings < min_rating)


def _without(events: Interactions, is_dropped: Bool) -> Interactions:
    """The events without the marked ones, and without all events of the log behind those."""
    if events.unmerged is None:
        return events.keep(~is_dropped)
    is_kept = ~np.isin(_pairs(events.log), _pairs(events)[is_dropped])
    return events.log.keep(is_kept).each_item_once()


def _pairs(events: Interactions) -> Int64:
    """A number for each event that tells its user and its item."""
    return _pair_codes(events.histories.row_indices, events.histories.values)


def _pair_codes(users: Int32, items: Int32) -> Int64:
    return (users.astype(np.int64) << 32) + items


def _random_choices(events: Interactions, sizes: Int64, random: np.random.Generator) -> Bool:
    """Which events to hold out: this many of each user's choices, but never all their events."""
    rows = events.histories
    by_item = np.lexsort((rows.values, rows.row_indices))
    is_choice = are_choices(events.types, lowest_choice(events))
    draws = random.random(len(events))
    order = by_item[np.lexsort((draws, ~is_choice[by_item], rows.row_indices))]
    sizes = np.minimum(sizes, rows.lengths - 1)
    is_test = np.empty(len(events), np.bool_)
    is_test[order] = (
        np.arange(len(events)) - rows.offsets[rows.row_indices] < sizes[rows.row_indices]
    )
    return is_test & is_choice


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


def _divided(
    data: Dataset,
    train: Interactions,
    test: Interactions,
    protocol: str,
    candidates: pl.Series | None = None,
) -> Split:
    """The split into two parts of the data's events, each with its users' items once."""
    choices = test.keep(are_choices(test.types, lowest_choice(data.interactions)))
    if len(train) == 0 or len(choices) == 0:
        raise InputError("The events are too few: this split leaves nothing to hold out or learn.")
    # Joined anew, so that not even the list of users or items tells of the test events.
    joined = joined_dataset(train.compacted(), data.graph, data.user_facts)
    return _against(joined, choices.compacted(), protocol, candidates)


def _against(
    train: Dataset, test: Interactions, protocol: str | None, candidates: pl.Series | None = None
) -> Split:
    """The split of these two parts. The default candidates are the items with training events."""
    named = test.items.text if candidates is None else Ids.sorted(test.items.text, candidates).text
    known = train.with_nodes_as_items(named.filter(train.items.find(named) < 0))
    test = test.with_items(known.items)
    users = train.users.find(test.users.text)[test.histories.row_indices]
    is_known = users >= 0
    if not is_known.any():
        raise InputError("No test event belongs to a user whom training knows.")
    if n_unknown := int((~is_known).sum()):
        log.info(f"{n_unknown:,} test events are left out: training does not know their users.")
    is_repeat = np.isin(_pair_codes(users, test.histories.values), _pairs(train.interactions))
    new = test.keep(is_known & ~is_repeat).with_users(train.users)
    repeats = test.keep(is_repeat).with_users(train.users)
    had = train.interactions.histories.values
    ranked = had if candidates is None else known.items.find(candidates)
    return Split(train, known, new, repeats, np.unique(ranked), protocol)
