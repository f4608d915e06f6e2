"""Brings the state of an older model file to the current format, as the file is opened."""

from typing import Any

import numpy as np
import polars as pl

from kgmotif.arrays import Float64
from kgmotif.data.event_types import EventType
from kgmotif.data.orders import NO_ORDER
from kgmotif.data.texts import TEXT_SCHEMA


def migrated(state: dict[str, Any], version: int) -> dict[str, Any]:
    """The state that a file of this format version would hold if it were written today."""
    if version == 1:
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
        state["parameters"] = _taste_as_terms(state["parameters"], state["settings"])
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


def _taste_as_terms(old: dict[str, Any], settings: dict[str, Any]) -> dict[str, Any]:
    """The same numbers, divided among the terms."""
    weights = old["weights"]
    tables = {name: table for name, table in old["vectors"].items() if name != "decays"}
    pairs = {name: array for name, array in old["pairs"].items() if name != "decay"}

    def term(state: dict[str, Any], *own_weights: float) -> dict[str, Any]:
        return {"state": state, "weights": np.array(own_weights, np.float64)}

    embeddings = {"layout": old["features"], "parameters": tables}
    terms = {
        "item_embeddings": term(embeddings, weights["vectors"], weights["trust"]),
        "cooccurrence": term(pairs, weights["pairs"]),
        "content_similarity": term({}, weights["kinship"]),
        "item_prior": term({}, weights["bias"], weights["popularity"]),
        "pattern_weights": term(old["profiles"], *weights["strengths"].ravel()),
        "cold_start": term(old["newcomers"] | {"level": old["newcomer_level"]}),
        "demographic_prior": term({}),
    }
    config = _taste_constants(settings, is_timed=old["pattern_decay"] < 1)
    rates = {
        "item_shares": old["rates"]["item_shares"],
        "relation_weights": old["rates"]["salience"],
    }
    return {"config": config, "fact_keys": old["fact_keys"], "rates": rates, "terms": terms}


def _taste_constants(settings: dict[str, Any], *, is_timed: bool) -> dict[str, Any]:
    """The constants that version 1 scored with, but did not store. Those of training are spent."""
    weighting = {
        "is_timed": is_timed,
        "poor_share": 0.35,
        "worst_share": 0.175,
        "poor_weight": 0.5,
        "shrinkage": 1.0,
        "length_power": 0.75,
        "forgotten": 1e-4,
    }
    pattern_rules = {
        "max_facts": settings["max_facts"],
        "decay": 0.9,
        "min_lift": 1.25,
        "min_log_likelihood_ratio": 0.3,
        "shrinkage": 0.3,
        "least_items_apart": 2,
        "min_conjunction_count": 3,
        "conjunction_weight": 0.6,
        "most_single_features": 500,
        "most_features_to_combine": 24,
    }
    embeddings = {
        "width": settings["width"],
        "decays": [0.5, 0.85, 0.97, 0.998],
        "bias_scale": 3.0,
        "new_item_weight": 0.15,
    }
    terms = {
        "item_embeddings": embeddings,
        "cooccurrence": {"decay": 0.4},
        "content_similarity": {"most_items": 150, "decay": 0.6},
        "item_prior": {},
        "pattern_weights": {"rules": pattern_rules, "own_groups": 20},
        "cold_start": {"taste_weight": 1.15, "narrowness_weight": 1.4, "damping": 0.65},
        "demographic_prior": {"shrinkage": 20.0},
    }
    return {"weighting": weighting, "terms": terms}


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
