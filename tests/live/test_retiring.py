"""Retired items: off every list, and still in histories."""

import shutil
from pathlib import Path

import polars as pl
import pytest
from fastapi.testclient import TestClient

import kgmotif as km
from kgmotif.web.app import create_app
from tests.cli.conftest import kgmotif  # noqa: F401

EVENTS = pl.DataFrame(
    {
        "user": list("aaabbbccdd"),
        "item": ["old", "p1", "p2", "old", "p1", "p3", "old", "p2", "p3", "p4"],
    }
)
TABLE = pl.DataFrame({"sku": ["p1", "p2", "p3", "p4", "p5"], "genre": list("xxyyx")})
FACTS = TABLE.select(subject="sku", predicate=pl.lit("genre"), object="genre")
EVERYTHING = {"old", *TABLE["sku"]}


def fitted(**sources):
    return km.ItemKNN().fit(km.Dataset.read(interactions=EVENTS, **sources))


def listed(model, **options):
    return set(model.recommend(history=[], **options)["item"])


@pytest.fixture
def shop(tmp_path):
    fitted(items=TABLE).save(tmp_path / "shop.kgm")
    return tmp_path / "shop.kgm"


def test_an_item_that_left_the_catalogue_is_on_no_list_but_counts(shop, caplog):
    model = km.load(shop)
    kept = fitted(items=TABLE, unlisted="keep")
    assert listed(kept) == EVERYTHING
    assert listed(model) == EVERYTHING - {"old"}
    assert listed(model, candidates=["old", "p1"]) == {"p1"}
    assert set(model.similar("p1")["item"]) == set(kept.similar("p1")["item"]) - {"old"}
    assert model.recommend(history=["old"]).equals(kept.recommend(history=["old"]))
    explained = model.explain("d", "old")
    assert (explained.rank, explained.notes[0].kind) == (None, "retired")
    fitted(items=TABLE)
    assert "lacks 1 item of the events, such as 'old'" in caplog.text


def test_a_partial_graph_or_a_sample_loses_no_item_unless_asked(caplog):
    assert "old" in listed(fitted(graph=FACTS))
    assert "old" in listed(fitted(graph=FACTS, items=TABLE))
    assert "old" not in listed(fitted(graph=FACTS, unlisted="retire"))
    assert listed(fitted(items=TABLE.head(2))) == EVERYTHING - {"p5"}
    assert "--unlisted retire" in caplog.text
    assert listed(fitted(items=TABLE.head(2), unlisted="retire")) == {"p1", "p2"}
    with pytest.raises(km.KgmotifError, match="all would be retired"):
        fitted(unlisted="retire")
    with pytest.raises(km.KgmotifError, match="retire"):
        fitted(items=TABLE, unlisted="drop")


@pytest.mark.parametrize(("option", "retired"), [("", {"old"}), ("--unlisted keep", set())])
def test_a_saved_description_retires_the_same(kgmotif, tmp_path, option, retired):  # noqa: F811
    EVENTS.write_csv(tmp_path / "e.csv")
    TABLE.write_csv(tmp_path / "i.csv")
    kgmotif(f"inspect --interactions e.csv --items i.csv {option} --save-description d.toml")
    assert km.Dataset.read(tmp_path / "d.toml").retired == retired


def test_a_linked_table_is_no_catalogue(tmp_path):
    EVENTS.write_csv(tmp_path / "e.csv")
    TABLE.with_columns(code="sku").write_csv(tmp_path / "i.csv")
    (tmp_path / "d.toml").write_text(
        'interactions = {file = "e.csv"}\n'
        'links.codes = {file = "i.csv", item = "sku", key = "code"}\n'
        'tables = [{file = "i.csv", item = "code", link = "codes"}]\n'
    )
    assert not km.Dataset.read(tmp_path / "d.toml").retired


def test_retiring_lasts_until_the_item_is_posted_again(shop, kgmotif):  # noqa: F811
    with km.Live(shop) as live:
        before = live.recommend("a")
        live.retire_item("P1")
        live.retire_item("p1")
        assert live.recommend("a").equals(before)
        live.add_events({"user": "e", "item": "p1"})
        live.add_events({"user": "e", "item": "never-listed"})
    left = EVERYTHING - {"old", "p1"}
    assert listed(km.load(shop)) == left
    assert "p1" not in kgmotif("recommend shop.kgm --user d --no-reasons")
    assert "Retired" in kgmotif("explain shop.kgm --user d --item p1")
    data = km.with_store(km.Dataset.read(interactions=EVENTS, items=TABLE), f"{shop}.sqlite")
    refitted = km.ItemKNN().fit(data)
    assert listed(refitted) == left
    refitted.save(shop)
    with km.Live(shop) as live:
        assert listed(live) == left
        live.add_items([{"item": "p1"}, {"item": "old"}])
        assert listed(live) == EVERYTHING
        assert listed(live, require="genre=x") == {"p1", "p2", "p5"}
    assert listed(km.load(shop)) == EVERYTHING


def test_retiring_over_http(shop):
    with km.Live(shop) as live, TestClient(create_app(live), base_url="http://localhost") as client:

        def shown():
            return {row["item"] for row in client.get("/api/users/d/recommendations").json()}

        client.post("/api/items", json=[{"item": "a/b", "facts": {"genre": "x"}}])
        assert client.delete("/api/items/p1").status_code == 204
        assert client.delete("/api/items/a%2Fb").status_code == 204
        assert client.delete("/api/items/p9").status_code == 404
        assert shown() == {"p2", "p5"}
        assert "p1" not in {row["item"] for row in client.get("/api/items/p2/similar").json()}
        explained = client.get("/api/users/d/explanation?item=p1").json()
        assert explained["notes"][0]["kind"] == "retired"
        client.post("/api/items", json=[{"item": "a/b"}])
        assert shown() == {"p2", "p5", "a/b"}


def test_a_store_of_version_1_can_retire(tmp_path):
    released = Path(__file__).parents[1] / "formats/version-1"
    for name in ("popularity.kgm", "updates.sqlite"):
        shutil.copy(released / name, tmp_path)
    with km.Live(tmp_path / "popularity.kgm", tmp_path / "updates.sqlite") as live:
        best = live.recommend(history=[])["item"][0]
        live.retire_item(best)
        assert best not in listed(live)


def test_a_retired_item_has_no_audience_and_no_share_in_anothers(caplog):
    model = km.Popularity().fit(km.Dataset.read(interactions=EVENTS, items=TABLE))
    table = model.audience(["old", "p1"])
    assert "A retired item has no audience: 'old'." in caplog.messages
    # Of the items that c and d have not had, p1 has two users in five, and two in four.
    assert table.select("user", "item", "probability").rows() == [
        ("d", "p1", 0.5),
        ("c", "p1", 0.4),
    ]
