"""Held-out choices, as examples for stacking to learn each occasion's weights from."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from kgmotif.arrays import Bool, Float64, Int64, spans
from kgmotif.data.event_types import EventType
from kgmotif.data.interactions import EARLIEST_DATE, Interactions
from kgmotif.data.orders import CART_ORDER
from kgmotif.data.period import DAY


@dataclass(frozen=True)
class HoldingConfig:
    """The constants of holding events out.

    Attributes:
        most_users: A set of examples is of at most this many users.
        most_orders_a_user: For "next", at most this many of each one's last orders or lone events.
        most_share: For "next", at most this share of all events.
        untimed_share: Without times, this share of each one's events.
        largest_cart: For "cart", at most this many of an order's lines are the cart.
        window_days: For "later", the choices in so many days after a cut.
        least_window_share: A window is longer if it would hold less than this share of the events,
        most_window_share: but it takes no more than this share of the time that the log spans.
        n_windows: How many windows, going back from now.
    """

    most_users: int = 4000
    most_orders_a_user: int = 5
    most_share: float = 0.12
    untimed_share: float = 0.15
    largest_cart: int = 8
    window_days: float = 30.0
    least_window_share: float = 0.04
    most_window_share: float = 1 / 6
    n_windows: int = 2


class Examples(NamedTuple):
    """For each example, a history and what its user went on to choose, with each item once."""

    histories: Interactions
    chosen: Interactions


class HeldOut(NamedTuple):
    """The last events of some users.

    Attributes:
        log: The events that stand.
        is_held: For each, whether it is held out.
        starts: For each example, where its user's events start.
        firsts: Where its held events start. Its history is all that lies between.
        ends: Where they end.
    """

    log: Interactions
    is_held: Bool
    starts: Int64
    firsts: Int64
    ends: Int64

    @staticmethod
    def of(
        log: Interactions, is_timed: bool, config: HoldingConfig, random: np.random.Generator
    ) -> "HeldOut":
        """With times, each of a user's last few orders is an example. Without, a share of all."""
        offsets = log.histories.offsets
        orders = log.by_order().offsets if is_timed else np.arange(len(log) + 1)
        last_orders = np.searchsorted(orders, offsets[1:])
        n_orders = np.diff(last_orders, prepend=0)
        if is_timed:
            share_of_a_user = config.most_users // max(int(np.count_nonzero(n_orders)), 1)
            wanted = np.clip(share_of_a_user, 1, config.most_orders_a_user)
        else:
            wanted = np.ceil(config.untimed_share * n_orders).astype(np.int64)
        taken = np.minimum(np.maximum(n_orders // 5, n_orders > 1), wanted)
        sizes = offsets[1:] - orders[last_orders - taken]
        users = random.permutation(np.flatnonzero(taken))[: config.most_users]
        most_events = max(config.most_share, 0 if is_timed else config.untimed_share) * len(log)
        users = np.sort(users[np.cumsum(sizes[users]) - sizes[users] < most_events])

        is_held = np.zeros(len(log), np.bool_)
        is_held[spans(offsets[users + 1] - sizes[users], sizes[users])] = True
        if not is_timed:
            ends = offsets[users + 1]
            return HeldOut(log, is_held, offsets[users], ends - sizes[users], ends)
        held = spans(last_orders[users] - taken[users], taken[users])
        starts = np.repeat(offsets[users], taken[users])
        return HeldOut(log, is_held, starts, orders[held], orders[held + 1])

    def next_examples(self) -> Examples:
        """Each held order follows all the events before it."""
        histories = self.log.spans(self.starts, self.firsts - self.starts)
        chosen = self.log.spans(self.firsts, self.ends - self.firsts)
        return Examples(histories.each_item_once(), chosen.each_item_once())

    def cart_examples(self, config: HoldingConfig, random: np.random.Generator) -> Examples:
        """Some lines of each held order are the cart. Every other example is a visitor's."""
        has_several = self.ends - self.firsts > 1
        firsts = self.firsts[has_several]
        sizes = self.ends[has_several] - firsts
        n_before = (firsts - self.starts[has_several]) * (np.arange(len(firsts)) % 2)
        n_in_cart = random.integers(1, np.minimum(sizes, config.largest_cart + 1))

        events = self.log.spans(firsts - n_before, n_before + sizes)
        offsets = events.histories.offsets
        rows = events.histories.row_indices
        places = np.arange(len(events)) - offsets[rows] - n_before[rows]
        is_line = places >= 0
        shuffle = np.lexsort((np.where(is_line, random.random(len(events)), -1), rows))
        events = events.take(shuffle, offsets)
        is_chosen = places >= n_in_cart[rows]
        with_cart = replace(
            events,
            timestamps=np.where(is_line, np.nan, events.timestamps),
            orders=np.where(is_line, CART_ORDER, events.orders).astype(np.int32),
        )
        histories = with_cart.keep(~is_chosen).each_item_once()
        return Examples(histories, events.keep(is_chosen).each_item_once())


def later_windows(times: Float64, now: float, config: HoldingConfig) -> list[tuple[float, float]]:
    """The start and the end of each window, going back from now."""
    dates = times[(times >= EARLIEST_DATE) & (times <= now)]
    if len(dates) == 0:
        return []
    first, busy = np.quantile(dates, [0.01, 1 - config.least_window_share])
    length = min(
        max(DAY * config.window_days, now - busy), config.most_window_share * (now - first)
    )
    # A second more, so that the events of this very moment are in the first window.
    ends = now + 1 - length * np.arange(config.n_windows)
    return [(end - length, end) for end in ends.tolist() if length > 0]


def later_examples(
    earlier: Interactions, window: Interactions, config: HoldingConfig, random: np.random.Generator
) -> Examples:
    """The choices in a window of those who had events before it. Both have each item once."""
    window = window.keep(window.types != EventType.DISLIKE)
    is_returning = (earlier.histories.lengths > 0) & (window.histories.lengths > 0)
    users = np.sort(random.permutation(np.flatnonzero(is_returning))[: config.most_users])
    return Examples(earlier.select(users), window.select(users))
