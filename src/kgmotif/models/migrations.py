"""Brings the state of an older model file to the current format, as the file is opened."""

from typing import Any

import numpy as np

from kgmotif.arrays import Float64


def migrated(state: dict[str, Any], version: int) -> dict[str, Any]:
    """The state that a file of this format version would hold if it were written today."""
    if version == 1:
        _from_version_1(state)
    return state


def _from_version_1(state: dict[str, Any]) -> None:
    del state["data"]["graph"]["vocabulary"]["annotations"]
    events = state["data"]["interactions"]
    events["unrated"] = []
    if state["settings"].get("poor_below") is None:
        events["are_counts"] = events["are_counts"] or _were_taken_for_counts(events["ratings"])
    # The network was trained on profiles whose minimum count was rounded down.
    if state["model"] == "profile-net":
        state["settings"]["rounding"] = "floor"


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
