from dataclasses import replace

import polars as pl
import pytest

import kgmotif as km
from kgmotif.arrays import Ragged
from tests.models.helpers import restored

USERS = [f"u{n}" for n in range(30)]


@pytest.fixture(scope="module")
def model():
    """Ten users with events are in the club, and twenty in the town. The newcomer is in both."""
    rows = [(user, f"p{(n // 10 + step) % 6}") for n, user in enumerate(USERS) for step in (0, 1)]
    events = pl.DataFrame(rows, ["user", "item"], orient="row")
    clubs = ["chess"] * 11 + ["golf"] * 20
    towns = ["Ulm"] * 21 + ["Rome"] * 10
    users = pl.DataFrame({"user": ["new", *USERS], "club": clubs, "town": towns})
    return km.Taste(epochs=2).fit(km.Dataset.read(interactions=events, users=users))


def groups_cited(asked):
    explanation = asked.explain("new", "p1")
    assert sum(each.contribution for each in explanation.reasons) == pytest.approx(
        explanation.score
    )
    texts = " ".join(each.text for each in explanation.reasons)
    return [group for group in ("club chess", "town Ulm") if group in texts]


def test_a_stored_fact_of_one_other_user_adds_nothing(model):
    facts = model.data.user_facts
    rows = [[0] if user in ("new", "u0") else [] for user in model.users]
    facts = replace(
        facts, by_user=Ragged.of([pl.Series(row, dtype=pl.Int32).to_numpy() for row in rows])
    )
    model = restored(model, replace(model.data, user_facts=facts), model.scorer.parameters)
    assert model.recommend("new").drop("user").equals(model.recommend(history=[]).drop("user"))


def test_a_deletion_that_leaves_nine_silences_that_group(model, tmp_path):
    with km.Live(model, tmp_path / "a.sqlite") as live:
        assert groups_cited(live) == ["club chess", "town Ulm"]
        live.delete_user("u0")
        assert groups_cited(live) == ["town Ulm"]
        assert "chess" not in str(live.recommendations("new"))
    refitted = km.Taste(epochs=2).fit(km.with_store(model.data, tmp_path / "a.sqlite"))
    assert groups_cited(refitted) == ["town Ulm"]
