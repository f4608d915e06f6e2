"""The event log: who chose what, and when."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kgmotif.arrays import Bool, Float64, Indices, Int8, Int32, Int64, Ragged, offsets_of, spans
from kgmotif.data.event_types import EventType
from kgmotif.data.ids import Ids
from kgmotif.data.orders import NO_ORDER, are_in_sets, moments_of, order_offsets, sorted_sets
from kgmotif.data.ratings import Levels, RatingMeaning, are_counts_by_values
from kgmotif.data.repeated_items import merge_repeats
from kgmotif.data.returns import are_undoing, undo
from kgmotif.data.spellings import respelt

COLUMNS = ("ratings", "timestamps", "repeats", "types", "orders")
"""The arrays that hold a value for each event, besides its item."""

EARLIEST_DATE = 1e8
"""A smaller number in the time column is a place in a user's history, and no date."""

_USUAL_CODES = (-1, 99, 999)
# Summaries copy no more than this, since the events may be mapped from a far larger file.
_EVENTS_AT_ONCE = 2_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Interactions:
    """Histories of events, each oldest first, in parallel columns.

    What is read has a history for each of `users`, with each item once: at its last event, with its
    last rating, or with the sum if the ratings are counts. That is a view of `log`, which has every
    event, also returns and what they undo. Events without a time come first. Those with the same
    time keep their rows' order, unless they are one order, whose lines are a set.

    Attributes:
        users: The users' ids. A selection, such as `select` gives, keeps them all for reference.
        items: The items' ids.
        histories: A row of item indices for each history. The columns are parallel to its `values`.
        ratings: Each event's rating or count; NaN where there is none.
        timestamps: Each event's time in seconds since 1970; NaN where there is none.
        repeats: How many events each one stands for.
        types: Each event's `EventType`.
        orders: The code of each event's order; see `data.orders`.
        meaning: What the numbers that were given as ratings are.
        unmerged: The log, if some of its items repeat and this is the view with each item once.
        poor_below: A lower rating is poor, so that its item is not liked. A model sets it.
        given_weights: The `weights`, if a model has set them.

    >>> Interactions.read(pl.DataFrame({"user": [1, 1, 2], "item": ["a", "b", "a"]}))
    <Interactions: 3 events, 2 users, 2 items>
    """

    users: Ids
    items: Ids
    histories: Ragged
    ratings: Float64
    timestamps: Float64
    repeats: Int32
    types: Int8
    orders: Int32
    meaning: RatingMeaning
    unmerged: "Interactions | None" = None
    poor_below: float = -np.inf
    given_weights: Float64 | None = None

    @classmethod
    def read(cls, source: Any, *, like: "Interactions | None" = None) -> "Interactions":
        """Read a table of `user,item[,rating][,timestamp]`.

        Args:
            source: A file, a folder, a query, a data frame, a `TableSource`, or a list of those.
            like: Events whose ratings these share the meaning of, as test events do training's.

        Returns:
            The events, with each user's items once.

        Raises:
            InputError: If the table cannot be read, or could be read in two ways.
        """
        from kgmotif.io.events.reading import read_interactions

        return read_interactions(source, like)

    @staticmethod
    def of_rows(
        users: Ids, items: Ids, rows: pl.DataFrame, meaning: RatingMeaning
    ) -> "Interactions":
        """From a table like that of `to_frame` or `log_frame`, with indices for ids."""
        if meaning.unrated:
            rows = rows.with_columns(pl.col("rating").replace(meaning.unrated, None))
        rows = rows.sort("user", "timestamp", maintain_order=True)

        def column(name: str, usual: int, dtype: type[np.integer[Any]]) -> Any:
            if name not in rows.columns:
                return np.full(len(rows), usual, dtype)
            return np.array(rows[name].fill_null(usual), dtype)

        lengths = np.bincount(rows["user"].to_numpy(), minlength=len(users))
        log = Interactions(
            users,
            items,
            Ragged(offsets_of(lengths), np.array(rows["item"])),
            np.array(rows["rating"]),
            np.array(rows["timestamp"]),
            column("repeats", 1, np.int32),
            column("type", EventType.CHOICE, np.int8),
            column("order", NO_ORDER, np.int32),
            meaning,
        )
        return log._with_sets_sorted().each_item_once()

    @staticmethod
    def of_frame(rows: pl.DataFrame, meaning: RatingMeaning) -> "Interactions":
        """Events from a table like that of `to_frame` or `log_frame`, in any order."""
        users = Ids.sorted(rows["user"])
        items = Ids.sorted(rows["item"])
        rows = rows.with_columns(user=users.find(rows["user"]), item=items.find(rows["item"]))
        return Interactions.of_rows(users, items, rows, meaning)

    @staticmethod
    def stack(parts: "Sequence[Interactions]") -> "Interactions":
        """The histories of some selections from the same events, one part after another."""
        columns: dict[str, Any] = {
            name: np.concatenate([getattr(part, name) for part in parts]) for name in COLUMNS
        }
        histories = Ragged.stack([part.histories for part in parts])
        has_logs = any(part.unmerged is not None for part in parts)
        log = Interactions.stack([part.log for part in parts]) if has_logs else None
        return replace(parts[0], histories=histories, unmerged=log, given_weights=None, **columns)

    def alike(self, rows: pl.DataFrame) -> "Interactions":
        """Other events, given as to `of_frame`, whose ratings mean what these do."""
        meaning = self.meaning
        if not len(self.some_ratings()) and not meaning.are_counts:
            levels = Levels.of(rows["rating"].to_numpy())
            meaning = meaning._replace(are_counts=are_counts_by_values(levels))
        return Interactions.of_frame(rows, meaning)

    def of_one(
        self,
        items: Int32,
        ratings: Float64,
        times: Float64,
        repeats: Int32 | None = None,
        types: Int8 | None = None,
        orders: Int32 | None = None,
    ) -> "Interactions":
        """One history of these events, in any order, whose ratings mean what these do."""
        log = replace(
            self,
            histories=Ragged(np.array([0, len(items)]), items),
            ratings=self.as_ratings(ratings),
            timestamps=times,
            repeats=np.ones(len(items), np.int32) if repeats is None else repeats,
            types=np.full(len(items), EventType.CHOICE, np.int8) if types is None else types,
            orders=np.full(len(items), NO_ORDER, np.int32) if orders is None else orders,
        )
        return log._sorted(np.zeros(len(items), np.int32), 1)

    def with_events(
        self, owners: Int32, items: Int32, columns: Sequence[NDArray[Any]]
    ) -> "Interactions":
        """The histories of this log with more events, whose `COLUMNS` are given in that order."""
        joined: dict[str, Any] = {
            name: np.concatenate([getattr(self, name), added])
            for name, added in zip(COLUMNS, columns, strict=True)
        }
        items = np.concatenate([self.histories.values, items])
        log = replace(self, histories=Ragged(np.array([0, len(items)]), items), **joined)
        return log._sorted(np.concatenate([self.histories.row_indices, owners]), self.n_histories)

    def _sorted(self, owners: Int32, n_histories: int) -> "Interactions":
        """These events, which are in any order, in their owners' histories, with each item once."""
        # Complex numbers sort by both their parts in one pass, which gains from sorted runs.
        keys = owners.astype(np.complex128)
        keys.imag = np.where(np.isnan(self.timestamps), -np.inf, self.timestamps)
        offsets = offsets_of(np.bincount(owners, minlength=n_histories))
        return self.take(keys.argsort(stable=True), offsets)._with_sets_sorted().each_item_once()

    def _with_sets_sorted(self) -> "Interactions":
        """A log in time order, with the lines of orders in a sequence that rows have no say in."""
        is_in_set = self._are_in_sets
        if not is_in_set.any():
            return self
        moments = moments_of(self.histories, self.timestamps)
        places = sorted_sets(moments, self.orders, self.histories.values, self.types, is_in_set)
        return self.take(places, self.histories.offsets)

    def each_item_once(self) -> "Interactions":
        """The view of a log in which one event stands for all of a user's with an item."""
        events = self.standing()
        # Rows at one time with no order are one event that was exported twice.
        is_alone = (events.orders == NO_ORDER) & ~np.isnan(events.timestamps)
        moments = moments_of(events.histories, events.timestamps)
        occasions = np.where(is_alone, -moments, events.by_order().row_indices)
        ratings, repeats = merge_repeats(
            events.histories,
            events.types,
            events.ratings,
            events.repeats,
            occasions,
            events._n_items_used,
            self.are_counts,
        )
        if events is self and repeats.all():
            return self
        view = replace(events, ratings=ratings, repeats=repeats).keep(repeats > 0)
        return replace(view, unmerged=self)

    def standing(self) -> "Interactions":
        """The log without returns, removals from a cart, and what those undo."""
        log = self.log
        is_undoing = are_undoing(log.types, log.ratings, log.are_counts)
        if not is_undoing.any():
            return log
        quantities = log.ratings if log.are_counts else np.full(len(log), np.nan)
        stands, left = undo(
            log.histories, log.types, quantities, log.timestamps, is_undoing, log._n_items_used
        )
        return (replace(log, ratings=left) if log.are_counts else log).keep(stands)

    def by_order(self) -> Ragged:
        """The items of all histories, with a row for each order or lone event."""
        offsets = self.histories.offsets
        starts = order_offsets(offsets, self.orders, self.timestamps, self._are_in_sets)
        return Ragged(starts, self.histories.values)

    def chosen(self) -> "Interactions":
        """The same histories without dislikes, which are no choices."""
        is_chosen = self.is_chosen
        return self if is_chosen.all() else self.keep(is_chosen)

    @property
    def is_chosen(self) -> Bool:
        """For each event, whether it is no dislike."""
        return np.asarray(self.types != EventType.DISLIKE)

    @property
    def _are_in_sets(self) -> Bool:
        return are_in_sets(self.orders, self.timestamps, self.ratings, self.are_counts)

    @property
    def _n_items_used(self) -> int:
        return int(self.histories.values.max(initial=0)) + 1

    @property
    def log(self) -> "Interactions":
        """Every event, repeated ones too."""
        return self if self.unmerged is None else self.unmerged

    def take(self, events: Indices | Bool | slice, offsets: Int64) -> "Interactions":
        """These events, divided into histories by `offsets`. They are their own log."""
        return Interactions(
            self.users,
            self.items,
            Ragged(offsets, self.histories.values[events]),
            self.ratings[events],
            self.timestamps[events],
            self.repeats[events],
            self.types[events],
            self.orders[events],
            self.meaning,
            poor_below=self.poor_below,
            given_weights=None if self.given_weights is None else self.given_weights[events],
        )

    def keep(self, is_kept: Bool) -> "Interactions":
        """The same histories with only these events."""
        return self.take(is_kept, offsets_of(is_kept.astype(np.int32))[self.histories.offsets])

    def select(self, histories: Indices | slice) -> "Interactions":
        """Some of the histories, with their log. No others are touched, so they may be on disk."""
        offsets = self.histories.offsets
        if isinstance(histories, slice):
            own = offsets[histories.start : histories.stop + 1]
            selected = self.take(slice(own[0], own[-1]), own - own[0])
        else:
            starts = offsets[histories]
            selected = self.spans(starts, offsets[histories + 1] - starts)
        if self.unmerged is None:
            return selected
        return replace(selected, unmerged=self.unmerged.select(histories))

    def one(self, history: int) -> "Interactions":
        """One of the histories."""
        return self.select(slice(history, history + 1))

    def spans(self, starts: Int64, lengths: Int64) -> "Interactions":
        """Runs of consecutive events, each as a history."""
        return self.take(spans(starts, lengths), offsets_of(lengths))

    def shuffled(self, random: np.random.Generator) -> "Interactions":
        """Each history in a random order that does not depend on the order it had."""
        owners = self.histories.row_indices.astype(np.int64) << 32
        by_item = np.argsort(owners + self.histories.values)
        order = np.argsort(owners + random.integers(1 << 32, size=len(owners)), stable=True)
        return self.take(by_item[order], self.histories.offsets)

    def rated(self) -> "Interactions":
        """The same histories with only the events that have a rating."""
        return self.keep(~np.isnan(self.ratings))

    def with_items(self, items: Ids) -> "Interactions":
        """The same events, indexed into items that include all that have any."""
        values = items.find(self.items.text)[self.histories.values]
        histories = Ragged(self.histories.offsets, values)
        unmerged = None if self.unmerged is None else self.unmerged.with_items(items)
        return replace(self, items=items, histories=histories, unmerged=unmerged)

    def with_users(self, users: Ids) -> "Interactions":
        """The same events, indexed into sorted users that include all who have any."""
        owners = users.find(self.users.text)[self.histories.row_indices]
        offsets = offsets_of(np.bincount(owners, minlength=len(users)))
        histories = Ragged(offsets, self.histories.values)
        unmerged = None if self.unmerged is None else self.unmerged.with_users(users)
        return replace(self, users=users, histories=histories, unmerged=unmerged)

    def compacted(self) -> "Interactions":
        """The same events, without the users and items that have none."""
        users = Ids(self.users.take(np.flatnonzero(self.log.histories.lengths)))
        items = Ids(self.items.take(np.flatnonzero(self.log.item_counts())))
        return self.with_users(users).with_items(items)

    def spelt_like(self, users: pl.Series, items: pl.Series) -> "Interactions":
        """The same events, with each id as these distinct ids spell it. Twins become one."""
        old = {"user": self.users.text, "item": self.items.text}
        new = {"user": respelt(old["user"], users), "item": respelt(old["item"], items)}
        if all(new[role].equals(old[role]) for role in old):
            return self
        respelling = [pl.col(role).replace(old[role], new[role]) for role in old]
        merged = Interactions.of_frame(self.log_frame().with_columns(respelling), self.meaning)
        return merged.with_users(Ids.sorted(new["user"])).with_items(Ids.sorted(new["item"]))

    @property
    def n_histories(self) -> int:
        """The number of histories."""
        return self.histories.n_rows

    @property
    def are_counts(self) -> bool:
        """Whether the ratings count something, such as plays, so that none is poor."""
        return self.meaning.are_counts

    @property
    def weights(self) -> Float64:
        """How much each event counts: 1, unless a model has weighed them."""
        return np.ones(len(self)) if self.given_weights is None else self.given_weights

    @property
    def is_liked(self) -> Bool:
        """For each event, whether its item is liked: it is, unless rated poorly or disliked."""
        is_poor = (self.ratings < self.poor_below) | (self.types == EventType.DISLIKE)
        return np.asarray(~is_poor)

    @property
    def is_timed(self) -> bool:
        """Whether most events have a time, and not all the same, so that order means something."""
        some = _evenly_spaced(self.timestamps)
        times = some[~np.isnan(some)]
        return bool(len(times) * 2 > len(some) and times.min() < times.max())

    @property
    def is_dated(self) -> bool:
        """Whether most times are real dates, so that they can be compared between users."""
        is_date = _evenly_spaced(self.timestamps) >= EARLIEST_DATE
        return self.is_timed and bool(is_date.mean() > 0.5)

    def some_ratings(self) -> Float64:
        """Enough ratings to tell their scale: all, or those of millions of evenly spaced events."""
        some = _evenly_spaced(self.ratings)
        return some[~np.isnan(some)]

    def as_ratings(self, given: Float64) -> Float64:
        """Numbers that come later, with NaN for those that mean no rating in these events."""
        unrated = list(self.meaning.unrated)
        if not self.are_counts:
            usual = [code for code in _USUAL_CODES if code in given]
            unrated += [code for code in usual if self._levels.would_be_code(code)]
        return np.where(np.isin(given, unrated), np.nan, given) if unrated else given

    @cached_property
    def _levels(self) -> Levels:
        return Levels.of(self.some_ratings())

    def item_counts(self) -> Float64:
        """Each item's number of events. With each item once, that is its number of users."""
        counts = np.zeros(len(self.items))
        for part in np.array_split(self.histories.values, len(self) // _EVENTS_AT_ONCE + 1):
            counts += np.bincount(part, minlength=len(counts))
        return counts

    def to_frame(self) -> pl.DataFrame:
        """The events as a table.

        Returns:
            The columns `user`, `item`, `rating` and `timestamp`, and a row for each user and item.
        """
        columns = {
            "user": self.users.take(self.histories.row_indices),
            "item": self.items.take(self.histories.values),
            "rating": self.ratings,
            "timestamp": self.timestamps,
        }
        return pl.DataFrame(columns, nan_to_null=True)

    def log_frame(self) -> pl.DataFrame:
        """Like `to_frame`, with a row for every event of the log, and all its columns."""
        log = self.log
        return log.to_frame().with_columns(repeats=log.repeats, type=log.types, order=log.orders)

    def __len__(self) -> int:
        return len(self.histories.values)

    def __repr__(self) -> str:
        return (
            f"<Interactions: {len(self):,} events, {len(self.users):,} users, "
            f"{len(self.items):,} items>"
        )


def _evenly_spaced(values: Float64) -> Float64:
    return values[:: len(values) // _EVENTS_AT_ONCE + 1]
