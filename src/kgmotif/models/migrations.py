"""Brings the state of an older model file to the current format, as the file is opened."""

from typing import Any


def migrated(state: dict[str, Any], version: int) -> dict[str, Any]:
    """The state that a file of this format version would hold if it were written today."""
    if version == 1:
        _from_version_1(state)
    return state


def _from_version_1(state: dict[str, Any]) -> None:
    del state["data"]["graph"]["vocabulary"]["annotations"]
    # The network was trained on profiles whose minimum count was rounded down.
    if state["model"] == "profile-net":
        state["settings"]["rounding"] = "floor"
