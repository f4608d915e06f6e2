"""Posted events follow the rules of ids and ratings that the files of the fit did."""

import polars as pl
import pytest

import kgmotif as km

EVENTS = pl.DataFrame(
    {
        "user": [f"{n % 9}.0" for n in range(60)],
        "item": [f"K{n % 14}" for n in range(60)],
        "rating": [1, 2, 3, 4, 5, 98] * 10,
    }
)


@pytest.fixture
def live(tmp_path):
    model = km.UsualRating().fit(km.Dataset.read(interactions=EVENTS))
    with km.Live(model, tmp_path / "updates.sqlite") as live:
        yield live


def test_twins_are_the_known_user_and_item(live):
    receipt = live.add_events({"user": "3.0", "item": "k5", "rating": 98, "timestamp": 9})
    assert receipt["unknown_items"] == []
    assert live.history(3)[-1]["item"] == "K5"
    assert live.history("3.0") == live.history(3)
    live.delete_user("3.0")
    with pytest.raises(km.UnknownIdError):
        live.history(3)


def test_new_users_who_differ_in_case_stay_two_and_a_code_is_no_rating(live):
    live.add_events([{"user": "aB", "item": "K1", "rating": 2}, {"user": "Ab", "item": "K1"}])
    live.add_events({"user": "aB", "item": "K2", "rating": 98})
    assert len(live.history("Ab")) == 1
    assert live.score([("aB", "K3")])["expected"].to_list() == [2]


@pytest.mark.parametrize("ids", [{"user": "undefined"}, {"user": "guest"}, {"item": "null"}])
def test_a_placeholder_is_refused(live, ids):
    with pytest.raises(km.InputError, match="stands for none"):
        live.add_events({"user": "1", "item": "K1"} | ids)
