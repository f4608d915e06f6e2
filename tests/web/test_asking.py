"""Seen items, horizons, carts, unknown ids and audiences over HTTP."""

from urllib.parse import unquote

import pytest
from pydantic import TypeAdapter

from kgmotif.live.snapshot import Snapshot
from kgmotif.schemas import AudienceMemberDict


@pytest.mark.parametrize(
    "options",
    [{"seen": "only"}, {"horizon": "next"}, {"cart": ["fargo", "alien"], "seen": "allow"}],
)
def test_the_options_reach_the_model(client, taste, options):
    expected = taste.recommendations("viewer-1", **options)
    body = {"user": "viewer-1", **options}
    assert client.get("/api/users/viewer-1/recommendations", params=options).json() == expected
    assert client.post("/api/recommendations", json=body).json() == expected
    item = {"item": expected[1]["item"]}
    assert client.get("/api/users/viewer-1/explanation", params=options | item).json()["rank"] == 2
    assert client.post("/api/explanation", json=body | item).json()["rank"] == 2


def test_a_cart_alone_is_enough(client, taste):
    cart = {"cart": ["fargo"]}
    assert client.post("/api/recommendations", json=cart).json() == taste.recommendations(**cart)
    scores = client.post("/api/scores", json=cart | {"items": ["alien"]}).json()
    assert scores == taste.score_items(items=["alien"], **cart).to_dicts()
    for body in ({}, cart | {"user": "viewer-1", "history": []}, cart | {"seen": "no"}):
        assert client.post("/api/recommendations", json=body).status_code == 422


def test_the_headers_name_what_was_skipped(client, taste):
    body = {"user": "née", "cart": ["fargo", "a,b\r\nc"], "candidates": ["alien", "gone"]}
    refused = client.post("/api/recommendations", json=body)
    assert refused.status_code == 404
    assert 'unknown="visitor"' in refused.json()["detail"]
    answer = client.post("/api/recommendations", json=body | {"unknown": "visitor"})
    [expected] = taste.recommendations(cart=["fargo"], candidates=["alien"])
    assert answer.json() == [expected | {"user": "née"}]
    assert unquote(answer.headers["Unknown-Users"]) == "née"
    assert [*map(unquote, answer.headers["Unknown-Items"].split(","))] == ["a,b\r\nc", "gone"]
    plain = client.get("/api/users/viewer-1/recommendations?unknown=skip")
    assert [name for name in plain.headers if name.startswith("unknown")] == []


def test_a_long_report_is_cut_between_ids_and_counts_them_all(client):
    unknown = [f"gone-{number}" for number in range(1000)]
    body = {"history": [], "candidates": unknown, "unknown": "skip"}
    headers = client.post("/api/recommendations", json=body).headers
    named = headers["Unknown-Items"].split(",")
    assert 100 < len(named) < 1000
    assert named == unknown[: len(named)]
    assert headers["Unknown-Items-Count"] == "1000"


def test_an_audience_has_posted_users_and_no_deleted_ones(client, live, taste):
    deleted = taste.audience("fargo")["user"][0]
    client.delete(f"/api/users/{deleted}")
    client.post("/api/events", json=[{"user": "ann", "item": "true-grit"}])
    rows = client.get("/api/items/fargo/audience?k=1000&horizon=next").json()
    TypeAdapter(list[AudienceMemberDict]).validate_python(rows, strict=True)
    scores = {row["user"]: row["score"] for row in rows}
    assert deleted not in scores
    assert scores["ann"] == pytest.approx(live.explain("ann", "fargo", horizon="next").score)
    assert client.get("/api/items/gone/audience").status_code == 404


def test_a_user_who_is_deleted_during_the_pass_is_left_out(live, monkeypatch):
    before = live.users
    live.delete_user("viewer-1")
    monkeypatch.setattr(Snapshot, "users", before)
    users = live.audience("fargo", k=1000, seen="allow", reasons=False)["user"]
    assert "viewer-2" in users
    assert "viewer-1" not in users
