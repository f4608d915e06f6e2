"""The example bodies of `/docs`. They fit the served model, name no user, and store nothing."""

from typing import Any

from kgmotif.io.events.type_spellings import IGNORE, known_types
from kgmotif.live.snapshot import Snapshot

_IMPRESSION = "impression"


def example_bodies(snapshot: Snapshot) -> dict[str, Any]:
    """A body for each path that takes a POST."""
    scorer = snapshot.model.scorer
    popular = [found["item"] for found in snapshot.search.popular_items(3)]
    *past, item = popular or [scorer.data.items[0]]
    history: list[Any] = list(past)
    if scorer.predicts_ratings:
        history = [{"item": each, "rating": scorer.catalogue.stats.top_rating} for each in past]
    # A fit may have been told that impressions count.
    is_skipped = known_types([_IMPRESSION], scorer.data.event_types)[_IMPRESSION] is None
    event = {"user": "ann", "item": item, "event": _IMPRESSION if is_skipped else IGNORE}
    return {
        "/api/recommendations": {"history": history, "k": 5},
        "/api/explanation": {"history": history, "item": item},
        "/api/profile": {"history": history},
        "/api/scores": {"history": history, "items": [item]},
        "/api/events": [event | {"id": "click-1"}],
        "/api/items": [],
    }
