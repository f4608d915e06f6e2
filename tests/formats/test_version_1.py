"""Files of version 1 still open, whole, and give the answers that they gave then.

The parameters of `taste` are mapped to other terms, so most of its lists stay, but no score does.
"""

import json
import shutil
from pathlib import Path

import pytest

import kgmotif as km
from tests.formats import answers
from tests.formats.comparing import assert_same

VERSION_1 = Path(__file__).parent / "version-1"
EXACT_MODELS = [
    "taste-rating",
    "profile-net",
    "rating-graph",
    "popularity",
    "item-knn",
    "ease",
    "usual-rating",
]


def share_kept(found, stored):
    """The share of the stored lists' items that the same users are still given."""
    pairs = [{(row.get("user"), row["item"]) for row in rows} for rows in (found, stored)]
    return len(pairs[0] & pairs[1]) / len(pairs[1])


def next_lists(model, stored):
    users = list(dict.fromkeys(row["user"] for row in stored))
    return model.recommend(users, k=5, horizon="next", reasons=False).to_dicts()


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


@pytest.mark.parametrize("name", EXACT_MODELS)
def test_a_model_file_gives_its_answers(name, tmp_path):
    model = km.load(VERSION_1 / f"{name}.kgm")
    assert_same(answers.model_answers(model), stored_answers(f"{name}.kgm"))
    model.save(tmp_path / "again.kgm")
    again = km.load(tmp_path / "again.kgm")
    assert_same(answers.model_answers(again), stored_answers(f"{name}.kgm"))


def test_taste_keeps_its_users_and_settings_and_most_of_its_lists():
    model = km.load(VERSION_1 / "taste.kgm")
    found = answers.model_answers(model)
    stored = stored_answers("taste.kgm")
    for name in ("settings", "users"):
        assert_same(found[name], stored[name], name)
    assert model.data.interactions.to_frame().equals(
        km.load(VERSION_1 / "popularity.kgm").data.interactions.to_frame()
    )
    assert share_kept(next_lists(model, stored["lists"]), stored["lists"]) > 2 / 3
    assert share_kept(found["visitor"], stored["visitor"]) > 2 / 3
    assert share_kept(found["similar"], stored["similar"]) > 0.5
    for row in found["reasons"]:
        assert sum(each["contribution"] for each in row["reasons"]) == pytest.approx(row["score"])


@pytest.mark.parametrize(("horizon", "total"), [("next", 1477.9645), ("later", 1364.7239)])
def test_no_change_of_defaults_moves_the_mapped_scores_of_taste(horizon, total):
    model = km.load(VERSION_1 / "taste.kgm")
    lists = model.recommend(model.users, k=20, horizon=horizon, reasons=False)
    assert lists["score"].sum() == pytest.approx(total, abs=0.01)


def test_a_saved_copy_of_taste_gives_equal_answers(tmp_path):
    model = km.load(VERSION_1 / "taste.kgm")
    model.save(tmp_path / "again.kgm")
    again = km.load(tmp_path / "again.kgm")
    assert answers.model_answers(again) == answers.model_answers(model)
    assert again.recommend(again.users, horizon="next").equals(
        model.recommend(model.users, horizon="next")
    )


@pytest.mark.parametrize(
    ("model", "answered"), [("taste.kgm", answers.STORE), (answers.REFITTED, answers.REFITTED)]
)
def test_a_store_keeps_its_events_item_and_deletion(model, answered, store):
    with km.Live(VERSION_1 / model, store) as live:
        found = answers.live_answers(live)
        stored = stored_answers(answered)
        assert_same(found["histories"], stored["histories"])
        assert share_kept(next_lists(live, stored["lists"]), stored["lists"]) > 0.5
        assert share_kept(found["similar"], stored["similar"]) > 0.5
        with pytest.raises(km.UnknownIdError):
            live.history(answers.DELETED)


def test_a_store_still_knows_its_retries(store):
    kept = {"user": answers.POSTER, "item": "fargo", "rating": 5, "timestamp": 1_740_000_000}
    erased = {"user": answers.DELETED, "item": "vertigo", "rating": 3, "timestamp": 1_740_000_180}
    with km.Live(VERSION_1 / "taste.kgm", store) as live:
        answer = live.add_events([kept | {"id": "click-1"}, erased | {"id": "click-3"}])
        assert (answer["added"], answer["retries"]) == (0, 2)
        assert live.add_events([kept | {"item": "psycho", "id": "click-4"}])["added"] == 1
