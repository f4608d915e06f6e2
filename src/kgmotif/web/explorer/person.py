"""What one person's page shows: their items, their profile, and their list with its reasons."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kgmotif.data.event_types import EventType
from kgmotif.errors import listed
from kgmotif.explain.results import Explanation
from kgmotif.features.profile import UserPattern
from kgmotif.live.snapshot import Snapshot
from kgmotif.models.rating.rater import RatingScorer
from kgmotif.models.user_batch import UserBatch
from kgmotif.recommend.model import Model
from kgmotif.recommend.steering.options import SteeringOptions
from kgmotif.schemas import Seen
from kgmotif.web.explorer.address import View, key_of
from kgmotif.web.explorer.bars import BarScale
from kgmotif.web.explorer.paths import DrawnReasons, drawing_of
from kgmotif.web.explorer.repair import repaired
from kgmotif.web.explorer.steering import Setting, held_pattern, options_of, settings_of

_MOST_PAST = 200
_MOST_PATTERNS = 60
_DEEDS = {
    EventType.VIEW: "viewed",
    EventType.WISH: "saved",
    EventType.CART: "in the cart",
    EventType.DISLIKE: "disliked",
}


class PastItem(NamedTuple):
    """An item of someone's history. `note` tells its rating, its count or the kind of event."""

    item: str
    label: str
    note: str


@dataclass(frozen=True)
class PersonPage:
    """What the templates of `/explore` take.

    Attributes:
        view: The page's state, with only what the model can use.
        notices: What was left out of it.
        past: The latest items, newest first.
        n_past: How many there are in all.
        patterns: The strongest patterns.
        n_patterns: How many there are in all.
        settings: The mutes, boosts and filters.
        top: The list, as the explanations of its items.
        moves: How many places steering has raised each item that moved; None if it is new.
        dropped: The labels of the items that steering took off the list, by id.
        chosen: The explanation that is shown in full.
        drawing: Its largest reasons as paths.
        scale: The scale of the bars.
    """

    view: View
    notices: list[str]
    past: list[PastItem]
    n_past: int
    patterns: list[UserPattern]
    n_patterns: int
    settings: list[Setting]
    top: list[Explanation]
    moves: dict[str, int | None]
    dropped: dict[str, str]
    chosen: Explanation | None
    drawing: DrawnReasons | None
    scale: BarScale

    @property
    def has_problems(self) -> bool:
        """Whether the page warns of anything."""
        return bool(self.notices) or any(setting.problem for setting in self.settings)

    @property
    def change(self) -> str:
        """What steering did to the list, as a sentence."""
        n_new = sum(move is None for move in self.moves.values())
        counts = {"new": n_new, "moved": len(self.moves) - n_new, "dropped": len(self.dropped)}
        changes = listed(f"{count} {what}" for what, count in counts.items() if count)
        return f"Steered: {changes or 'the order is the same'}."


def person_page(snapshot: Snapshot, view: View) -> PersonPage:
    """All that the page with this address shows."""
    model = snapshot.model
    view, notices = repaired(view, model)
    own = visitor_of(model, view) if view.user is None else snapshot.person(view.user)
    person = own.with_cart(model.data.items.find_each(view.cart))._replace(horizon=view.horizon)
    profile = _profile(model, person, {})
    held = _held(view, profile, model, person)
    settings = settings_of(view, model, held)
    view = view.changed(
        mute=[each.value for each in settings if each.part == "mute"],
        boost=[each.value for each in settings if each.part == "boost"],
    )
    steering = options_of(settings)
    if view.diversity:
        steering["diversity"] = view.diversity
    shown = _ranked(model, person, view.seen, steering)
    plain = _ranked(model, person, view.seen, {}) if steering else shown
    to_explain = dict.fromkeys([*shown, *filter(None, [view.why])])
    explained = {
        item: model.explain(person, item, seen=view.seen, **steering) for item in to_explain
    }
    chosen = explained.get(view.why or next(iter(shown), ""))
    if first := held.get(view.pattern or ""):
        profile = {key_of(first): first} | profile
    if "mute" in steering or "boost" in steering:
        # Cards keep their places, or one would slip away from under the pointer.
        profile |= _profile(model, person, steering)
    return PersonPage(
        view=view,
        notices=notices,
        past=_past(model, own),
        n_past=len(own.events),
        patterns=list(profile.values())[:_MOST_PATTERNS],
        n_patterns=len(profile),
        settings=settings,
        top=[explained[item] for item in shown],
        moves=_moves(list(plain), list(shown)),
        dropped={item: label for item, label in plain.items() if item not in shown},
        chosen=chosen,
        drawing=drawing_of(chosen, model) if chosen else None,
        scale=BarScale.of([explanation.reasons for explanation in explained.values()]),
    )


def visitor_of(model: Model, view: View) -> UserBatch:
    """The picks as a history. For a rater, each has the highest rating or the lowest."""
    ratings = np.full(len(view.item), np.nan)
    if isinstance(model.scorer, RatingScorer):
        levels = model.scorer.scale.levels
        ratings[:] = [levels[0] if item in view.dislike else levels[-1] for item in view.item]
    times = np.arange(len(view.item), dtype=np.float64)
    return model.scorer.visitor(model.data.items.find_each(view.item), ratings, times)


def labels_of(items: Sequence[str], model: Model) -> list[str]:
    """The labels of some items of the catalogue."""
    return model.data.item_labels.gather(model.data.items.find_each(items)).to_list()


def _held(
    view: View, profile: dict[str, UserPattern], model: Model, person: UserBatch
) -> dict[str, UserPattern]:
    """The person's patterns that the view names. Those of reasons may not be in the profile."""
    keys = filter(None, [view.pattern, *view.mute, *view.boost])
    found = {key: profile.get(key) or held_pattern(key, model, person) for key in keys}
    return {key: pattern for key, pattern in found.items() if pattern}


def _profile(model: Model, person: UserBatch, steering: SteeringOptions) -> dict[str, UserPattern]:
    """The patterns of the profile by key, with the weights that steering leaves them."""
    if not model.scorer.has_profiles:
        return {}
    profile = model.profile(person, mute=steering.get("mute"), boost=steering.get("boost"))
    return {key_of(pattern): pattern for pattern in profile}


def _ranked(
    model: Model, person: UserBatch, seen: Seen, steering: SteeringOptions
) -> dict[str, str]:
    """The labels of the list's items, by id."""
    rows = model.recommendations(person, reasons=False, seen=seen, **steering)
    return {row["item"]: row["label"] for row in rows}


def _moves(before: list[str], after: list[str]) -> dict[str, int | None]:
    moves = {
        item: before.index(item) - place if item in before else None
        for place, item in enumerate(after)
    }
    return {item: move for item, move in moves.items() if move != 0}


def _past(model: Model, person: UserBatch) -> list[PastItem]:
    """The latest items, newest first."""
    events = person.events
    past = []
    for event in range(len(events))[::-1][:_MOST_PAST]:
        notes = [_DEEDS.get(events.types[event], "")]
        if not np.isnan(rating := events.ratings[event]):
            sign = "\N{MULTIPLICATION SIGN}" if events.are_counts else "★"
            notes.append(f"{sign} {rating:g}")
        elif events.repeats[event] > 1:
            notes.append(f"{events.repeats[event]:,} times")
        item = int(events.histories.values[event])
        note = ", ".join(filter(None, notes))
        past.append(PastItem(model.data.items[item], model.data.item_labels[item], note))
    return past
