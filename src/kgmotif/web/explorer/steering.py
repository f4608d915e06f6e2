"""The mutes, boosts and filters of a view. Each is tried alone, so a faulty one spoils no other."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Literal, NamedTuple

import numpy as np

from kgmotif.arrays import Int32
from kgmotif.errors import KgmotifError
from kgmotif.features.profile import UserPattern
from kgmotif.models.user_batch import UserBatch
from kgmotif.recommend.model import Model, recommender_of
from kgmotif.recommend.steering.options import SteeringOptions
from kgmotif.render.sentences import sentence_of
from kgmotif.web.explorer.address import View, key_of

Part = Literal["mute", "boost", "require", "exclude"]


class Setting(NamedTuple):
    """One mute, boost or filter.

    Attributes:
        part: Which of those it is.
        value: How the address names it.
        text: How the page names it.
        applied: What the model is given, or None if it cannot be used.
        problem: What is wrong with it, if anything.
        n_items: How many items a filter matches.
    """

    part: Part
    value: str
    text: str
    applied: str | UserPattern | None
    problem: str = ""
    n_items: int = 0


def settings_of(view: View, model: Model, held: Mapping[str, UserPattern]) -> list[Setting]:
    """All the view's mutes, boosts and filters. `held` has the person's patterns by name."""
    weights = [_weight("mute", key, held.get(key), model) for key in view.mute]
    weights += [_weight("boost", key, held.get(key), model) for key in view.boost]
    # As in the model, muting overrides boosting.
    by_key: dict[str, Setting] = {}
    for setting in weights:
        by_key.setdefault(setting.value, setting)
    return [
        *by_key.values(),
        *(filter_of("require", rule, model) for rule in view.require),
        *(filter_of("exclude", rule, model) for rule in view.exclude),
    ]


def options_of(settings: list[Setting]) -> SteeringOptions:
    """The settings that can be used, as the model's verbs take them."""
    options: SteeringOptions = {}
    for part in ("mute", "boost", "require", "exclude"):
        if applied := [each.applied for each in settings if each.part == part and each.applied]:
            options[part] = applied
    return options


def filter_of(part: Part, rule: str, model: Model) -> Setting:
    """A rule as a filter. One on a value that no item has stands, with a warning."""
    try:
        match = recommender_of(model).matcher.match(rule, is_required=part == "require")
    except KgmotifError as error:
        return Setting(part, rule, rule, None, str(error))
    return Setting(
        part, rule, match.text, rule, " ".join(match.warnings), len(np.unique(match.items))
    )


def features_named(key: str, model: Model) -> Int32 | None:
    """The features of the pattern with this key or name, if the model has them."""
    with suppress(KgmotifError):
        return recommender_of(model).names.find(key)
    return None


def held_pattern(key: str, model: Model, person: UserBatch) -> UserPattern | None:
    """The pattern with this key or name, if an item that the person likes matches it."""
    features = features_named(key, model)
    past = person.events.histories.values
    if features is None or not len(past):
        return None
    known = recommender_of(model).names.features
    pattern = UserPattern.of(features, past, known, model.data.items, person.events.is_liked)
    return pattern if pattern.items else None


def _weight(part: Part, key: str, pattern: UserPattern | None, model: Model) -> Setting:
    if pattern is None:
        return Setting(part, key, key, None, "No liked item here matches it.")
    text = sentence_of(pattern.shape, pattern.graph)
    if not model.scorer.can_reweigh:
        return Setting(part, key, text, None, f"The {model.name} model cannot {part}.")
    return Setting(part, key_of(pattern), text, pattern)
