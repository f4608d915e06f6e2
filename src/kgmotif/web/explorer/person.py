"""What one person's page shows: their items, their profile, and their list with its reasons."""

from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kgmotif.errors import KgmotifError, listed
from kgmotif.explain.results import Explanation
from kgmotif.features.profile import UserPattern
from kgmotif.live.snapshot import Snapshot
from kgmotif.models.rating.rater import RatingScorer
from kgmotif.models.user_batch import UserBatch
from kgmotif.recommend.model import Model, recommender_of
from kgmotif.recommend.steering.options import SteeringOptions
from kgmotif.render.drawing import Trail
from kgmotif.web.explorer.address import View, key_of
from kgmotif.web.explorer.bars import BarScale
from kgmotif.web.explorer.paths import trail_of

_MOST_PAST = 200
_MOST_PATTERNS = 60
_EXAMPLES = 3


class PastItem(NamedTuple):
    """An item of someone's history."""

    item: str
    label: str
    rating: float | None


@dataclass(frozen=True)
class PersonPage:
    """What the templates of `/explore` take.

    Attributes:
        past: The latest items, newest first.
        n_past: How many there are in all.
        cards: The strongest patterns, each with the labels of a few items that match it.
        n_patterns: How many there are in all.
        is_steered: Whether any filter, muting, boosting or diversity applies.
        top: The list, as the explanations of its items.
        moves: How many places steering has raised each item that moved; None if it is new.
        dropped: The labels of the items that steering took off the list, by id.
        chosen: The explanation that is shown in full.
        trail: Its drawing.
        scale: The scale of the bars.
        problem: Why the filters cannot be used.
    """

    past: list[PastItem]
    n_past: int
    cards: list[tuple[UserPattern, list[str]]]
    n_patterns: int
    is_steered: bool
    top: list[Explanation]
    moves: dict[str, int | None]
    dropped: dict[str, str]
    chosen: Explanation | None
    trail: Trail | None
    scale: BarScale
    problem: str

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
    person = _visitor(model, view) if view.user is None else snapshot.person(view.user)
    patterns = model.profile(person).patterns if model.scorer.has_profiles else []
    steerable = _steerable(model, person, patterns, [*view.mute, *view.boost])
    weights: SteeringOptions = {
        "mute": [steerable[key] for key in view.mute if key in steerable],
        "boost": [steerable[key] for key in view.boost if key in steerable],
    }
    steering, shown, problem = _steered_list(model, person, view, weights)
    is_steered = any(steering.values())
    plain = _ranked(model, person, {}) if is_steered else shown
    if any(weights.values()):
        steered = {key_of(pattern): pattern for pattern in model.profile(person, **weights)}
        # Cards keep their places, or one would slip away from under the pointer.
        patterns = [steered[key_of(pattern)] for pattern in patterns]
        # A pattern of a reason may not be in the profile, and needs a card to be switched off.
        patterns += [pattern for key, pattern in steerable.items() if key not in steered]
    to_explain = list(shown)
    if view.why and view.why not in shown:
        model.data.items.require("item", view.why)
        to_explain.append(view.why)
    explained = {item: model.explain(person, item, **steering) for item in to_explain}
    chosen = explained.get(view.why or next(iter(shown), ""))
    return PersonPage(
        past=_past(model, person),
        n_past=len(person.events),
        cards=[(pattern, _examples(model, pattern)) for pattern in patterns[:_MOST_PATTERNS]],
        n_patterns=len(patterns),
        is_steered=is_steered,
        top=[explained[item] for item in shown],
        moves=_moves(list(plain), list(shown)),
        dropped={item: label for item, label in plain.items() if item not in shown},
        chosen=chosen,
        trail=trail_of(chosen, model) if chosen else None,
        scale=BarScale.of([explanation.reasons for explanation in explained.values()]),
        problem=problem,
    )


def _visitor(model: Model, view: View) -> UserBatch:
    """The picks as a history. For a rater, each has the highest rating or the lowest."""
    items = list(dict.fromkeys(view.item))
    ratings = np.full(len(items), np.nan)
    if isinstance(model.scorer, RatingScorer):
        levels = model.scorer.scale.levels
        ratings[:] = [levels[0] if item in view.dislike else levels[-1] for item in items]
    times = np.arange(len(items), dtype=np.float64)
    return model.scorer.visitor(model.data.items.require("item", items), ratings, times)


def _steerable(
    model: Model, person: UserBatch, profile: list[UserPattern], keys: list[str]
) -> dict[str, UserPattern]:
    """The patterns with these keys. A link may outlive a pattern, and then says nothing of it."""
    names = recommender_of(model).names
    past = person.events.histories.values
    is_liked = person.events.is_liked
    if not (model.scorer.can_reweigh and len(past)):
        return {}
    patterns = {key: pattern for pattern in profile if (key := key_of(pattern)) in keys}
    for key in dict.fromkeys(key for key in keys if key not in patterns):
        with suppress(KgmotifError):
            if (features := names.find(key)) is not None:
                pattern = UserPattern.of(features, past, names.features, model.data.items, is_liked)
                if pattern.items and key_of(pattern) == key:
                    patterns[key] = pattern
    return patterns


def _steered_list(
    model: Model, person: UserBatch, view: View, weights: SteeringOptions
) -> tuple[SteeringOptions, dict[str, str], str]:
    """The steering that applies, the list that it gives, and any problem with the filters."""
    require = view.require.strip() or None
    exclude = view.exclude.strip() or None
    steering = weights | {"require": require, "exclude": exclude, "diversity": view.diversity}
    try:
        shown = _ranked(model, person, steering)
        matcher = recommender_of(model).matcher
        matches = [matcher.match(name, is_required=True) for name in (require, exclude) if name]
        warnings = [text for match in matches for text in match.warnings]
    except KgmotifError as error:
        return weights, _ranked(model, person, weights), f"{error} The filters are ignored."
    return steering, shown, " ".join(warnings)


def _ranked(model: Model, person: UserBatch, steering: SteeringOptions) -> dict[str, str]:
    """The labels of the list's items, by id."""
    rows = model.recommendations(person, reasons=False, **steering)
    return {row["item"]: row["label"] for row in rows}


def _moves(before: list[str], after: list[str]) -> dict[str, int | None]:
    moves = {
        item: before.index(item) - place if item in before else None
        for place, item in enumerate(after)
    }
    return {item: move for item, move in moves.items() if move != 0}


def _past(model: Model, person: UserBatch) -> list[PastItem]:
    """The latest items, newest first."""
    items = person.events.histories.values[::-1][:_MOST_PAST].tolist()
    ratings = person.events.ratings[::-1][:_MOST_PAST]
    data = model.data
    return [
        PastItem(data.items[item], data.item_labels[item], None if np.isnan(rating) else rating)
        for item, rating in zip(items, ratings, strict=True)
    ]


def _examples(model: Model, pattern: UserPattern) -> list[str]:
    items = model.data.items.find_each(pattern.items[:_EXAMPLES])
    return model.data.item_labels.gather(items).to_list()
