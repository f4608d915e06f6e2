"""Checks posted events against the model in use, before they are stored."""

from typing import Any

import numpy as np

from kgmotif.errors import InputError
from kgmotif.io.events.placeholders import is_placeholder
from kgmotif.live.records import Event, validated
from kgmotif.live.snapshot import Snapshot
from kgmotif.models.rating.rater import RatingScorer

# A table may write these for nothing, but the API is documented to take them as ids.
_DOT_IDS = (".", "..")


def checked_events(given: Any, snapshot: Snapshot) -> list[Event]:
    """The events of a post, as they are to be stored. One that cannot be used is an error."""
    events = [_with_known_ids(event, snapshot) for event in validated(Event, given)]
    if isinstance(snapshot.model.scorer, RatingScorer):
        ratings = np.array([event.rating for event in events], np.float64)
        snapshot.model.scorer.check_ratings(ratings)
    return events


def unknown_items(events: list[Event], snapshot: Snapshot) -> list[str]:
    """The items of these events that are not in the catalogue, each once."""
    items = list(dict.fromkeys(event.item for event in events))
    indices = snapshot.model.data.items.find_each(items)
    return [item for item, index in zip(items, indices, strict=True) if index < 0]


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
