"""Files that a release wrote still open, whole, and give the answers that they gave then."""

import json
import shutil
from pathlib import Path

import pytest

import kgmotif as km
from tests.formats import answers

VERSION_1 = Path(__file__).parent / "version-1"
VERSION_1_MODELS = [
    "taste",
    "taste-rating",
    "profile-net",
    "rating-graph",
    "popularity",
    "item-knn",
    "ease",
    "usual-rating",
]


def assert_same(found, stored, path="answers"):
    """An answer may gain fields and be worded anew, but it keeps what it had."""
    if isinstance(stored, dict):
        for key in stored.keys() - {"text"}:
            assert_same(found[key], stored[key], f"{path}.{key}")
    elif isinstance(stored, list):
        assert len(found) == len(stored), path
        for place, (one, other) in enumerate(zip(found, stored, strict=True)):
            assert_same(one, other, f"{path}[{place}]")
    elif isinstance(stored, float):
        assert found == pytest.approx(stored, abs=1e-4), path
    else:
        assert found == stored, path


def stored_answers(name):
    stored = json.loads((VERSION_1 / f"{name}.json").read_text())
    if name == "taste-rating.kgm":
        # It keeps its scores, but has since divided them into other reasons.
        for recommendation in stored["reasons"]:
            del recommendation["reasons"]
    return stored


@pytest.fixture
def store(tmp_path):
    """A copy, since opening a store may migrate it."""
    return shutil.copy(VERSION_1 / answers.STORE, tmp_path)


@pytest.mark.parametrize("name", VERSION_1_MODELS)
def test_a_model_file_gives_its_answers(name, tmp_path):
    model = km.load(VERSION_1 / f"{name}.kgm")
    assert_same(answers.model_answers(model), stored_answers(f"{name}.kgm"))
    model.save(tmp_path / "again.kgm")
    again = km.load(tmp_path / "again.kgm")
    assert_same(answers.model_answers(again), stored_answers(f"{name}.kgm"))


@pytest.mark.parametrize(
    ("model", "answered"), [("taste.kgm", answers.STORE), (answers.REFITTED, answers.REFITTED)]
)
def test_a_store_keeps_its_events_item_and_deletion(model, answered, store):
    with km.Live(VERSION_1 / model, store) as live:
        assert_same(answers.live_answers(live), stored_answers(answered))
        with pytest.raises(km.UnknownIdError):
            live.history(answers.DELETED)


def test_a_store_still_knows_its_retries(store):
    kept = {"user": answers.POSTER, "item": "fargo", "rating": 5, "timestamp": 1_740_000_000}
    erased = {"user": answers.DELETED, "item": "vertigo", "rating": 3, "timestamp": 1_740_000_180}
    with km.Live(VERSION_1 / "taste.kgm", store) as live:
        answer = live.add_events([kept | {"id": "click-1"}, erased | {"id": "click-3"}])
        assert (answer["added"], answer["retries"]) == (0, 2)
        assert live.add_events([kept | {"item": "psycho", "id": "click-4"}])["added"] == 1
