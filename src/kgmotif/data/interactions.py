"""Who chose what, and when."""

import logging
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from kgmotif.arrays import Float64, Indices, Int32, Rows, offsets_of
from kgmotif.data.events.columns import DETAIL_HEADERS, ITEM_HEADERS, USER_HEADERS
from kgmotif.data.events.meanings import IdMeaning, Meanings, meaning_of_ratings
from kgmotif.data.events.ratings import Levels, RatingMeaning, are_codes, are_counts_by_values
from kgmotif.data.ids import Ids
from kgmotif.data.spellings import respelt
from kgmotif.data.tables.float_ids import exact_ids, look_like_floats
from kgmotif.data.tables.headers import is_code, name_of
from kgmotif.data.tables.reading import Source, Table, read_table
from kgmotif.data.tables.values import numbers, seconds
from kgmotif.data.tables.wanted import matching
from kgmotif.errors import InputError, listed, quoted
from kgmotif.text import count_of

_RENAMING = "--{0}-column ({0} in a description, columns in a TableSource)"
_USUAL_CODES = (-1, 99, 999)
_EARLIEST_TIME = 1e8
# Summaries copy no more than this, since the events may be mapped from a far larger file.
_EVENTS_AT_ONCE = 2_000_000
# Rows with the same time are one event, exported twice.
_N_EVENTS = pl.col("timestamp").drop_nulls().n_unique() + pl.col("timestamp").null_count()

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False, repr=False)
class Interactions:
    """Each user's distinct items, oldest first.

    Events without a time come first, and events with the same time keep the order of their rows.
    A user who has an item several times has it once, at its last event, with its last rating.
    Ratings that are counts, such as `plays`, add up.

    Attributes:
        histories: A row of item indices for each user.
        ratings: Parallel to `histories.values`; NaN where there is none. So is `timestamps`.
        repeats: Parallel to `ratings`: how many events that user and item had.
        are_counts: Whether the ratings count something, such as plays, so that none is poor.
        with_repeats: Every event, if some repeat, so that a split in time can see the earlier ones.
        unrated: The numbers that were given for no rating, such as 99. They mean it later too.

    >>> Interactions.read(pl.DataFrame({"user": [1, 1, 2], "item": ["a", "b", "a"]}))
    <Interactions: 3 events, 2 users, 2 items>
    """

    users: Ids
    items: Ids
    histories: Rows
    ratings: Float64
    timestamps: Float64
    repeats: Int32
    are_counts: bool = False
    with_repeats: pl.DataFrame | None = None
    unrated: tuple[float, ...] = ()

    @classmethod
    def read(cls, source: Source, *, like: "Interactions | None" = None) -> "Interactions":
        """Read a `user,item[,rating][,timestamp]` file, query, data frame or `TableSource`.

        Args:
            like: Events whose ratings these share the meaning of, as test events do training's.
        """
        return cls.from_table(event_table(source), like=like)

    @classmethod
    def from_table(
        cls, table: Table, told: Meanings | None = None, *, like: "Interactions | None" = None
    ) -> "Interactions":
        """From what `event_table` gives. `told` is of the whole, if the table is only a part."""
        if table.rows.is_empty():
            raise InputError(f"{table.origin} has no events.")
        table = table.having("user", "item")
        users, user_indices = _indexed(table, "user", told.user if told else None)
        items, item_indices = _indexed(table, "item", told.item if told else None)
        _point_out_unused(table)
        events = _with_details(table, pl.DataFrame({"user": user_indices, "item": item_indices}))
        meaning = told.rating if told else _meaning_of(table, events["rating"], like)
        # The cells take more memory than all that is made of them.
        table = table.with_rows(table.rows.clear())
        lacks_id = (events["user"] < 0) | (events["item"] < 0)
        if lacks_id.all() and not told:
            raise InputError(f"{table.origin} has no events with both a user and an item.")
        if lacks_id.any():
            events = events.filter(~lacks_id)
        found = cls._of(users, items, events, meaning)
        if repeats := len(events) - len(found):
            rule = "their counts add up" if meaning.are_counts else "the last is kept"
            log.info(
                f"{table.origin}: a user and item repeat in {count_of(repeats, 'row')}; {rule}."
            )
        return found.compacted() if lacks_id.any() else found

    @classmethod
    def _of(
        cls, users: Ids, items: Ids, events: pl.DataFrame, meaning: RatingMeaning
    ) -> "Interactions":
        """`events` has the indices of users and items."""
        are_counts, unrated = meaning
        if unrated:
            events = events.with_columns(pl.col("rating").replace(unrated, None))
        events = events.sort("user", "timestamp", maintain_order=True)
        pair = pl.col("user").cast(pl.Int64) * len(items) + pl.col("item")
        pairs = np.sort(events.select(pair).to_series().to_numpy())
        repeated, with_repeats = pl.Series(pairs[1:][pairs[1:] == pairs[:-1]]), None
        counts = np.ones(len(events), np.int32)
        if len(repeated):
            with_repeats = events.with_columns(
                user=users.take(events["user"].to_numpy()),
                item=items.take(events["item"].to_numpy()),
            )
            # Only the rows that repeat are grouped, as millions of groups take gigabytes.
            rows = events.with_row_index().filter(pair.is_in(repeated.implode()))
            so_far = pl.col("rating").cum_sum() if are_counts else pl.col("rating")
            counts[rows["index"]] = rows.select(
                _N_EVENTS.over(pair) * pair.is_last_distinct()
            ).to_series()
            latest = rows.select(so_far.forward_fill().over(pair)).to_series()
            events = events.with_columns(events["rating"].clone().scatter(rows["index"], latest))
            events, counts = events.filter(counts > 0), counts[counts > 0]
        lengths = np.bincount(events["user"].to_numpy(), minlength=len(users))
        return cls(
            users,
            items,
            Rows(offsets_of(lengths), np.array(events["item"])),
            np.array(events["rating"]),
            np.array(events["timestamp"]),
            counts,
            are_counts,
            with_repeats,
            unrated,
        )

    def alike(self, rows: pl.DataFrame) -> "Interactions":
        """Other events, given like those of `to_frame`, whose ratings mean what these do."""
        users, items = Ids.sorted(rows["user"]), Ids.sorted(rows["item"])
        events = rows.with_columns(user=users.find(rows["user"]), item=items.find(rows["item"]))
        meaning = self.rating_meaning
        if not len(self.some_ratings()):
            levels = Levels.of(rows["rating"].to_numpy())
            meaning = meaning._replace(are_counts=self.are_counts or are_counts_by_values(levels))
        return self._of(users, items, events, meaning)

    def spelt_like(self, users: pl.Series, items: pl.Series) -> "Interactions":
        """With each id as these distinct ids spell it. Twins become one user or item."""
        old = {"user": self.users.text, "item": self.items.text}
        new = {"user": respelt(old["user"], users), "item": respelt(old["item"], items)}
        if all(new[role].equals(old[role]) for role in old):
            return self
        respelling = [pl.col(role).replace(old[role], new[role]) for role in old]
        rows = replace(self, with_repeats=None).every_event().with_columns(respelling)
        user_ids = Ids.sorted(new["user"])
        item_ids = Ids.sorted(new["item"])
        events = rows.with_columns(
            user=user_ids.find(rows["user"]), item=item_ids.find(rows["item"])
        )
        merged = self._of(user_ids, item_ids, events, self.rating_meaning)
        if self.with_repeats is None:
            return merged
        return replace(merged, with_repeats=self.with_repeats.with_columns(respelling))

    def every_event(self) -> pl.DataFrame:
        """Like `to_frame`, with repeats. Where only their number is known, they have no details."""
        if self.with_repeats is not None:
            return self.with_repeats
        places = np.repeat(np.arange(len(self.repeats)), self.repeats)
        is_last = pl.Series(places).is_last_distinct()
        return self.to_frame()[places].with_columns(
            pl.when(is_last).then(pl.col("rating", "timestamp"))
        )

    @property
    def rating_meaning(self) -> RatingMeaning:
        """What the numbers that were given as ratings are."""
        return RatingMeaning(self.are_counts, self.unrated)

    def as_ratings(self, given: Float64) -> Float64:
        """Numbers that come later, with NaN for those that mean no rating in these events."""
        unrated = list(self.unrated)
        if not self.are_counts:
            usual = [code for code in _USUAL_CODES if code in given]
            unrated += [code for code in usual if self._levels.would_be_code(code)]
        return np.where(np.isin(given, unrated), np.nan, given) if unrated else given

    @cached_property
    def _levels(self) -> Levels:
        return Levels.of(self.some_ratings())

    @property
    def is_timed(self) -> bool:
        """Whether most events have a time, and not all the same, so that order means something."""
        some = _spaced(self.timestamps)
        times = some[~np.isnan(some)]
        return bool(len(times) * 2 > len(some) and times.min() < times.max())

    def some_ratings(self) -> Float64:
        """Enough to tell their scale: all, or those of millions of evenly spaced events."""
        some = _spaced(self.ratings)
        return some[~np.isnan(some)]

    def item_counts(self) -> Float64:
        """Each item's number of users."""
        counts = np.zeros(len(self.items))
        for part in np.array_split(self.histories.values, len(self) // _EVENTS_AT_ONCE + 1):
            counts += np.bincount(part, minlength=len(counts))
        return counts

    def users_of_items(self) -> Rows:
        """A row of user indices for each item."""
        return self.histories.transpose(len(self.items))

    def take(self, events: Indices) -> "Interactions":
        """Only these events, in this order within each user. Users and items keep their indices."""
        owners = self.histories.owners[events]
        events = events[np.argsort(owners, kind="stable")]
        offsets = offsets_of(np.bincount(owners, minlength=len(self.users)))
        histories = Rows(offsets, self.histories.values[events])
        details = self.ratings[events], self.timestamps[events], self.repeats[events]
        return Interactions(
            self.users, self.items, histories, *details, self.are_counts, unrated=self.unrated
        )

    def with_items(self, items: Ids) -> "Interactions":
        """The same events, indexed into items that include all that have any."""
        values = items.find(self.items.text)[self.histories.values]
        return replace(self, items=items, histories=Rows(self.histories.offsets, values))

    def with_users(self, users: Ids) -> "Interactions":
        """The same events, indexed into sorted users that include all who have any."""
        owners = users.find(self.users.text)[self.histories.owners]
        offsets = offsets_of(np.bincount(owners, minlength=len(users)))
        return replace(self, users=users, histories=Rows(offsets, self.histories.values))

    def compacted(self) -> "Interactions":
        """Without the users and items that have no events."""
        users = Ids(self.users.take(np.flatnonzero(self.histories.lengths)))
        items = Ids(self.items.take(np.flatnonzero(self.item_counts())))
        return self.with_users(users).with_items(items)

    def to_frame(self) -> pl.DataFrame:
        """A table of user, item, rating and timestamp, with a row for each user and item."""
        return pl.DataFrame(
            {
                "user": self.users.take(self.histories.owners),
                "item": self.items.take(self.histories.values),
                "rating": self.ratings,
                "timestamp": self.timestamps,
            },
            nan_to_null=True,
        )

    def __len__(self) -> int:
        return len(self.histories.values)

    def __repr__(self) -> str:
        return (
            f"<Interactions: {len(self):,} events, {len(self.users):,} users, "
            f"{len(self.items):,} items>"
        )

    def to_state(self) -> dict[str, Any]:
        """The arrays, tables and JSON values that a model file stores."""
        return {
            "users": self.users.text.to_frame("id"),
            "items": self.items.text.to_frame("id"),
            "histories": self.histories._asdict(),
            "ratings": self.ratings,
            "timestamps": self.timestamps,
            "repeats": self.repeats,
            "are_counts": self.are_counts,
            "unrated": list(self.unrated),
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Interactions":
        """The reverse of `to_state`."""
        users, items = Ids(state["users"]["id"]), Ids(state["items"]["id"])
        details = state["ratings"], state["timestamps"], state["repeats"], state["are_counts"]
        unrated = tuple(map(float, state["unrated"]))
        return cls(users, items, Rows(**state["histories"]), *details, unrated=unrated)


def event_table(source: Source) -> Table:
    """The columns of events, with their cells as they are written."""
    required = {"user": USER_HEADERS, "item": ITEM_HEADERS}
    return read_table(source, required, DETAIL_HEADERS, renaming=_RENAMING)


def _spaced(values: Float64) -> Float64:
    return values[:: len(values) // _EVENTS_AT_ONCE + 1]


def _indexed(table: Table, role: str, meaning: IdMeaning | None) -> tuple[Ids, Int32]:
    """The index is -1 for a cell that stands for no id."""
    text = table.text(role)
    cells = Ids.sorted(text)
    if table.rows[role].dtype.is_float() or look_like_floats(cells.text).any():
        text = exact_ids(table, role)
        cells = Ids.sorted(text)
    indices = cells.find(text)
    if meaning is None:
        tally = pl.DataFrame({"cell": cells.text, "rows": np.bincount(indices)})
        meaning = IdMeaning.of(table, role, tally)
    meant = meaning.ids(cells.text)
    if meant.equals(cells.text):
        return cells, indices
    ids = Ids.sorted(meant)
    return ids, ids.find(meant)[indices]


def _with_details(table: Table, events: pl.DataFrame) -> pl.DataFrame:
    absent = pl.lit(None, pl.Float64)
    events = events.with_columns(
        rating=numbers(table, "rating") if "rating" in table else absent,
        timestamp=seconds(table, "timestamp") if "timestamp" in table else absent,
    )
    if "rating" in table and "timestamp" in table:
        is_shifted = events["timestamp"].is_null() & (events["rating"] > _EARLIEST_TIME)
        table.reject(is_shifted, "rating", "looks like a time", "Is a separator missing?")
    return events


def _meaning_of(table: Table, ratings: pl.Series, like: Interactions | None) -> RatingMeaning:
    if "rating" not in table:
        return RatingMeaning()
    levels = Levels.of(ratings.to_numpy())
    if like is None or table.layout.rating_scale:
        return meaning_of_ratings(table, levels)
    if like.are_counts:
        return like.rating_meaning
    return RatingMeaning(unrated=(*like.unrated, *levels.values[are_codes(levels)].tolist()))


def _point_out_unused(table: Table) -> None:
    lacking = [
        role for role in DETAIL_HEADERS if role not in table and role not in table.layout.columns
    ]
    others = [header for header in table.unused if not is_code(name_of(header))]
    others = [header for header in others if not matching([*USER_HEADERS, *ITEM_HEADERS], [header])]
    # A wide export with times is one of orders or clicks, which nobody expects to have ratings.
    if lacking and others and ("timestamp" in lacking or len(others) == 1):
        options = listed((f"--{role}-column" for role in lacking), "or")
        log.info(
            f"{table.origin} has no {listed(lacking, 'or')} column. "
            f"If that is among {quoted(others[:8])}, name it with {options}."
        )
