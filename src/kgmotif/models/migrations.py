"""Brings the state of an older model file to the current format, as the file is opened."""

from typing import Any

import numpy as np
import polars as pl

from kgmotif.arrays import Float64
from kgmotif.data.dataset import Dataset
from kgmotif.data.event_types import EventType
from kgmotif.data.orders import NO_ORDER
from kgmotif.data.texts import TEXT_SCHEMA
from kgmotif.models.taste.version_1 import taste_parameters


def migrated(state: dict[str, Any]) -> dict[str, Any]:
    """The state that a file would hold if it were written today, from what `read_state` gave."""
    if state.pop("format_version", None) == 1:
        _from_version_1(state)
    return state


def _from_version_1(state: dict[str, Any]) -> None:
    del state["data"]["graph"]["vocabulary"]["annotations"]
    state["data"]["graph"]["texts"] = TEXT_SCHEMA.to_frame()
    state["data"]["graph"]["measures"] = None
    state["words"] = None
    state["data"]["retired"] = pl.DataFrame(schema={"item": pl.String})
    state["data"]["retires_unlisted"] = False
    events = state["data"]["interactions"]
    events["unrated"] = []
    # Of a repeated item, version 1 kept only the last event and their number.
    events["log"] = None
    events["types"] = np.full(len(events["ratings"]), EventType.CHOICE, np.int8)
    events["orders"] = np.full(len(events["ratings"]), NO_ORDER, np.int32)
    if state["settings"].get("poor_below") is None:
        events["are_counts"] = events["are_counts"] or _were_taken_for_counts(events["ratings"])
    # The network was trained on profiles whose minimum count was rounded down.
    if state["model"] == "profile-net":
        state["settings"]["rounding"] = "floor"
    if state["model"] == "taste":
        data = Dataset.from_state(state["data"])
        state["parameters"] = taste_parameters(state["parameters"], state["settings"], data)
    if state["model"] == "taste-rating":
        _update_taste_rating(state["parameters"])


def _were_taken_for_counts(ratings: Float64) -> bool:
    """Version 1 told this anew at each opening, by a rule that its models were fitted under."""
    some = ratings[:: len(ratings) // 2_000_000 + 1]
    given = some[~np.isnan(some)]
    if len(given) == 0:
        return False
    low, high = np.quantile(given, [0.01, 0.99], method="nearest").tolist()
    limit = min(low, 1) + 0.35 * (high - min(low, 1))
    is_yes_or_no = low <= 0 and high == 1
    return bool(high > 100 or ((given < limit).mean() > 0.5 and not is_yes_or_no))


def _update_taste_rating(parameters: dict[str, Any]) -> None:
    """Rename some keys, and add the constants that version 1 scored with but did not store."""
    parameters["standardiser"] = parameters.pop("standard")
    parameters["offsets"]["items"] = parameters["offsets"].pop("own")
    ridges = parameters["ridges"]
    ridges["user_fact"] = ridges.pop("own_fact")
    ridges["user_factor"] = ridges.pop("own_factor")
    ridges["user_offset"] = ridges.pop("own_level")
    levels = {
        "user_shrinkage": 3.0,
        "item_shrinkage": 15.0,
        "prior_noise": 0.6,
        "noise_shrinkage": 10.0,
        "variance_floor": 0.1,
    }
    parameters["config"] = {
        "scale": {"most_levels": 101, "slider_levels": 21},
        "user_effects": {"min_pattern_count": 2, "solver_steps": 100, "tolerance": 1e-5},
        "levels": levels,
        "soft_clip_share": 0.06,
        "least_offset_in_profile": 0.02,
    }
