"""From a table of events to `Interactions`: ids become indices, and cells become numbers."""

import logging

import numpy as np
import polars as pl

from kgmotif.arrays import Int32
from kgmotif.data.event_types import EventType
from kgmotif.data.ids import Ids
from kgmotif.data.interactions import Interactions
from kgmotif.data.ratings import Levels, RatingMeaning, are_codes
from kgmotif.errors import InputError, listed, quoted
from kgmotif.io.events.columns import DETAIL_HEADERS, ITEM_HEADERS, SHOP_HEADERS, USER_HEADERS
from kgmotif.io.events.details import with_details, with_usable_columns
from kgmotif.io.events.meanings import IdMeaning, Meanings, meaning_of_ratings
from kgmotif.io.tables.column_matching import matching
from kgmotif.io.tables.float_ids import exact_ids, look_like_floats
from kgmotif.io.tables.headers import is_code
from kgmotif.io.tables.listing import Part
from kgmotif.io.tables.opening import Excerpt
from kgmotif.io.tables.reading import read_table
from kgmotif.io.tables.table import Table
from kgmotif.sources import Layout, Source
from kgmotif.text import count_of, snake_case

RENAMING = "--{0}-column ({0} in a description, columns in a TableSource)"

log = logging.getLogger(__name__)


def read_interactions(source: Source, like: Interactions | None = None) -> Interactions:
    """The events of a table. This is `Interactions.read`, which documents the arguments."""
    return interactions_of(event_table(source), like=like)


def interactions_of(
    table: Table, told: Meanings | None = None, *, like: Interactions | None = None
) -> Interactions:
    """The events in what `event_table` gives.

    Args:
        told: What the whole input means, if the table is only a part of it.
        like: Events whose ratings these share the meaning of.
    """
    if table.rows.is_empty():
        raise InputError(f"{table.origin} has no events.")
    table = table.having("user", "item")
    users, user_indices = _indexed(table, "user", told.user if told else None)
    items, item_indices = _indexed(table, "item", told.item if told else None)
    _point_out_unused(table)
    events = pl.DataFrame({"user": user_indices, "item": item_indices})
    events = with_details(table, events, told)
    meaning = told.rating if told else _meaning_of(table, events["rating"], like)
    # The cells take more memory than all that is made of them.
    table = table.with_rows(table.rows.clear())
    lacks_id = (events["user"] < 0) | (events["item"] < 0)
    if events.is_empty() and not told:
        raise InputError(f"{table.origin} has no events but those that were skipped.")
    if lacks_id.all() and not told:
        raise InputError(f"{table.origin} has no events with both a user and an item.")
    if lacks_id.any():
        events = events.filter(~lacks_id)
    found = Interactions.of_rows(users, items, events, meaning)
    is_plain = (events["type"] == EventType.CHOICE.value).all()
    if is_plain and (repeats := len(events) - len(found)):
        rule = "their counts add up" if meaning.are_counts else "the last is kept"
        log.info(f"{table.origin}: a user and item repeat in {count_of(repeats, 'row')}; {rule}.")
    has_unused_ids = not (found.log.histories.lengths.all() and found.log.item_counts().all())
    return found.compacted() if has_unused_ids else found


def event_table(source: Source | Part | Excerpt, layout: Layout | None = None) -> Table:
    """The columns of events, with their cells as they are written."""
    required = {"user": USER_HEADERS, "item": ITEM_HEADERS}
    optional = DETAIL_HEADERS | SHOP_HEADERS
    return with_usable_columns(read_table(source, required, optional, layout, renaming=RENAMING))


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


def _meaning_of(table: Table, ratings: pl.Series, like: Interactions | None) -> RatingMeaning:
    if "rating" not in table:
        return RatingMeaning()
    levels = Levels.of(ratings.to_numpy())
    if like is None or table.layout.rating_scale:
        return meaning_of_ratings(table, levels)
    if like.are_counts:
        return like.meaning
    return RatingMeaning(
        unrated=(*like.meaning.unrated, *levels.values[are_codes(levels)].tolist())
    )


def _point_out_unused(table: Table) -> None:
    lacking = [
        role for role in DETAIL_HEADERS if role not in table and role not in table.layout.columns
    ]
    others = [header for header in table.unused if not is_code(snake_case(header))]
    others = [header for header in others if not matching([*USER_HEADERS, *ITEM_HEADERS], [header])]
    # A wide export with times is one of orders or clicks, which nobody expects to have ratings.
    if lacking and others and ("timestamp" in lacking or len(others) == 1):
        options = listed((f"--{role}-column" for role in lacking), "or")
        log.info(
            f"{table.origin} has no {listed(lacking, 'or')} column. "
            f"If that is among {quoted(others[:8])}, name it with {options}."
        )
