"""What one person's page shows: their items, their profile, and their list with its reasons."""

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

_MOST_PAST, _MOST_PATTERNS, _EXAMPLES = 200, 60, 3


class PastItem(NamedTuple):
    item: str
    label: str
    rating: float | None


@dataclass(frozen=True)
class PersonPage:
    """What the templates of `/explore` take.

    Attributes:
        past: The latest items, newest first.
        cards: The strongest patterns, each with the labels of a few items that match it.
        moves: How many places steering has raised each item that moved; None if it is new.
        dropped: The labels of the items that steering took off the list, by id.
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
        n_new = sum(move is None for move in self.moves.values())
        counts = {"new": n_new, "moved": len(self.moves) - n_new, "dropped": len(self.dropped)}
        changes = listed(f"{count} {what}" for what, count in counts.items() if count)
        return f"Steered: {changes or 'the order is the same'}."


def person_page(now: Snapshot, view: View) -> PersonPage:
    model = now.model
    person = _visitor(model, view) if view.user is None else now.person(view.user)
    patterns = model.profile(person).patterns if model.scorer.has_profiles else []
    # A link may outlive a pattern, and then says nothing of it.
    by_key = {key_of(pattern): pattern for pattern in patterns if model.scorer.can_reweigh}
    weights: SteeringOptions = {
        "mute": [by_key[key] for key in view.mute if key in by_key],
        "boost": [by_key[key] for key in view.boost if key in by_key],
    }
    steering, problem = weights | _filters(view), ""
    try:
        shown = _ranked(model, person, steering)
        names = filter(None, [view.require.strip(), view.exclude.strip()])
        problem = " ".join(
            text for name in names for text in recommender_of(model).selector.warnings(name)
        )
    except KgmotifError as error:
        steering = weights
        problem = f"{error} The filters are ignored."
        shown = _ranked(model, person, steering)
    is_steered = any(steering.values())
    plain = _ranked(model, person, {}) if is_steered else shown
    if any(weights.values()):
        steered = {key_of(pattern): pattern for pattern in model.profile(person, **weights)}
        # Cards keep their places, or one would slip away from under the pointer.
        patterns = [steered[key] for key in by_key]
    if view.why:
        model.data.items.require("item", view.why)
    explained = {
        item: model.explain(person, item, **steering)
        for item in dict.fromkeys([*shown, view.why] if view.why else shown)
    }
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
        scale=BarScale.of([each.reasons for each in explained.values()]),
        problem=problem,
    )


def _visitor(model: Model, view: View) -> UserBatch:
    items = list(dict.fromkeys(view.item))
    ratings, times = np.full(len(items), np.nan), np.arange(len(items), dtype=np.float64)
    if isinstance(model.scorer, RatingScorer):
        ratings[:] = [
            model.scorer.scale.levels[0 if item in view.dislike else -1] for item in items
        ]
    return model.scorer.visitor(model.data.items.require("item", items), ratings, times)


def _filters(view: View) -> SteeringOptions:
    require, exclude = view.require.strip() or None, view.exclude.strip() or None
    return {"require": require, "exclude": exclude, "diversity": view.diversity}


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
    history, latest = person.events, slice(None, -_MOST_PAST - 1, -1)
    return [
        PastItem(model.data.items[item], model.data.item_labels[item], None if np.isnan(r) else r)
        for item, r in zip(
            history.histories.values[latest].tolist(), history.ratings[latest], strict=True
        )
    ]


def _examples(model: Model, pattern: UserPattern) -> list[str]:
    items = model.data.items.find_each(pattern.items[:_EXAMPLES])
    return model.data.item_labels.gather(items).to_list()
