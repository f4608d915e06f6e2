"""Checks posted events against the model in use, and reads posted histories."""

from collections.abc import Iterable
from typing import Any, TypeVar

import numpy as np
import polars as pl

from kgmotif.errors import InputError
from kgmotif.io.events.placeholders import is_placeholder
from kgmotif.io.events.type_spellings import event_type, known_types
from kgmotif.live.records import Choice, Event, validated
from kgmotif.live.snapshot import Snapshot
from kgmotif.models.rating.rater import RatingScorer

# A table may write these for nothing, but the API is documented to take them as ids.
_DOT_IDS = (".", "..")
_HISTORY = {
    "item": pl.String,
    "rating": pl.Float64,
    "timestamp": pl.Float64,
    "event": pl.String,
    "order_id": pl.String,
}

Entry = TypeVar("Entry", bound=Choice)


def checked_events(given: Any, snapshot: Snapshot) -> list[Event]:
    """The events of a post, as they are to be stored. One that cannot be used is an error."""
    events = _with_types(validated(Event, given), snapshot, "events")
    events = [_with_known_ids(event, snapshot) for event in events]
    if isinstance(snapshot.model.scorer, RatingScorer):
        ratings = np.array([event.rating for event in events], np.float64)
        snapshot.model.scorer.check_ratings(ratings)
    return events


def unknown_items(events: list[Event], snapshot: Snapshot) -> list[str]:
    """The items of these events that are not in the catalogue, each once."""
    items = list(dict.fromkeys(event.item for event in events))
    indices = snapshot.model.data.items.find_each(items)
    return [item for item, index in zip(items, indices, strict=True) if index < 0]


def history_table(entries: Iterable[str | Choice], snapshot: Snapshot) -> pl.DataFrame:
    """A posted history as the verbs take it. Its entries mean what posted events do."""
    are_counts = snapshot.model.data.interactions.are_counts
    choices = [
        Choice.model_construct(item=entry) if isinstance(entry, str) else entry for entry in entries
    ]
    rows = []
    for choice in _with_types(choices, snapshot, "history"):
        if choice.type is not None:
            rating = choice.quantity if are_counts and choice.quantity else choice.rating
            rows.append((choice.item, rating, choice.timestamp, choice.type.name, choice.order))
    return pl.DataFrame(rows, _HISTORY, orient="row")


def _with_types(entries: list[Entry], snapshot: Snapshot, name: str) -> list[Entry]:
    """The entries with their types read as the fit's were. An error calls the list by `name`."""
    spellings = {entry.event for entry in entries if entry.event is not None}
    if not spellings:
        return entries
    types = known_types(list(spellings), snapshot.model.data.event_types)
    typed = list(entries)
    for place, entry in enumerate(entries):
        if entry.event is None:
            continue
        try:
            # For a spelling that is not known, `event_type` raises the error.
            meant = types[entry.event] if entry.event in types else event_type(entry.event)
            typed[place] = entry.with_type(meant)
        except InputError as error:
            raise InputError(f"{name}[{place}]: {error}") from None
    return typed


def _with_known_ids(event: Event, snapshot: Snapshot) -> Event:
    """The event with its ids spelt as the model has them.

    A placeholder is refused, or all guests would be one user.
    """
    data = snapshot.model.data
    item = event.item
    if data.items.find_each([item])[0] < 0 and item not in snapshot.store.items:
        twin = data.items.find_twins([item])[0]
        item = item if twin < 0 else data.items[twin]
    user = snapshot.user_id(event.user)
    for role, id_, known in (("user", user, data.users), ("item", item, data.items)):
        if id_ not in _DOT_IDS and is_placeholder(id_, known):
            raise InputError(f"The {role} {id_!r} stands for none. Leave such events out.")
    if (user, item) == (event.user, event.item):
        return event
    return event.model_copy(update={"user": user, "item": item})
