"""Events as a model file stores them."""

from typing import Any

from kgmotif.arrays import Ragged
from kgmotif.data.ids import Ids
from kgmotif.data.interactions import COLUMNS, Interactions
from kgmotif.data.ratings import RatingMeaning


def events_to_state(events: Interactions) -> dict[str, Any]:
    """The arrays, tables and JSON values that a model file stores."""
    return {
        "users": events.users.text.to_frame("id"),
        "items": events.items.text.to_frame("id"),
        **_columns(events),
        "are_counts": events.are_counts,
        "unrated": list(events.meaning.unrated),
        "log": None if events.unmerged is None else _columns(events.unmerged),
    }


def events_from_state(state: dict[str, Any]) -> Interactions:
    """The reverse of `events_to_state`."""
    users = Ids(state["users"]["id"])
    items = Ids(state["items"]["id"])
    meaning = RatingMeaning(state["are_counts"], tuple(map(float, state["unrated"])))

    def events(stored: dict[str, Any], unmerged: Interactions | None) -> Interactions:
        histories = Ragged(**stored["histories"])
        columns = {name: stored[name] for name in COLUMNS}
        return Interactions(users, items, histories, **columns, meaning=meaning, unmerged=unmerged)

    return events(state, events(state["log"], None) if state["log"] else None)


def _columns(events: Interactions) -> dict[str, Any]:
    columns = {name: getattr(events, name) for name in COLUMNS}
    return {"histories": events.histories._asdict(), **columns}
