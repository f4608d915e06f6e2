import os
import time

import numpy as np
import pytest
from fastapi.testclient import TestClient
from prometheus_client.parser import text_string_to_metric_families

import kgmotif as km
from kgmotif.web.app import create_app
from kgmotif.web.shown import ShownLists, shared_memory


def read(client, name):
    """A metric's values, by their labels in the order of their names."""
    families = text_string_to_metric_families(client.get("/metrics").text)
    samples = [each for family in families for each in family.samples if each.name == name]
    return {tuple(value for _, value in sorted(s.labels.items())): s.value for s in samples}


def watch(client, name):
    """A function that gives what a counter has gained. Other tests share the counters."""
    before = read(client, name)
    return lambda: {
        labels: value - before[labels]
        for labels, value in read(client, name).items()
        if value != before[labels]
    }


def test_metrics_name_routes_and_never_ids(client):
    for path in ("/api/users/secret-1/profile", "/secret-2"):
        client.get(path)
    text = client.get("/metrics").text
    assert 'route="profile",status="404"' in text
    assert "secret" not in text


def test_the_age_is_that_of_the_model_in_use(example, tmp_path):
    path = tmp_path / "model.kgm"
    km.Popularity().fit(example).save(path)
    os.utime(path, (0, time.time() - 9000))
    with km.Live(path) as live:
        client = TestClient(create_app(live), base_url="http://localhost")

        def state():
            live.refresh()
            names = ("kgmotif_model_age_seconds", "kgmotif_model_error")
            age, error = (read(client, name)[()] for name in names)
            return round(age / 1000), error

        assert state() == (9, 0)
        end = time.time() - read(client, "kgmotif_model_data_age_seconds")[()]
        assert end == pytest.approx(example.interactions.timestamps.max(), abs=7 * 86400)
        (tmp_path / "junk").write_text("junk")
        (tmp_path / "junk").replace(path)
        assert state() == (9, 1)
        km.Popularity().fit(example).save(path)
        assert state() == (0, 0)


def test_unknown_ids_are_counted_by_what_came_of_them(client):
    gained = watch(client, "kgmotif_unknown_ids_total")
    client.get("/api/users/nobody/recommendations")
    client.get("/api/users/nobody/recommendations?unknown=visitor&cart=x&cart=y&cart=fargo")
    client.get("/api/items/x/similar")
    client.post("/api/recommendations", json={"history": ["x"]})
    client.get("/api/users/viewer-1/recommendations?require=colour=red")
    events = [{"user": "new", "item": item, "id": "1"} for item in ("x", "fargo")]
    for _ in range(2):
        client.post("/api/events", json=events)
    assert gained() == {
        ("user", "refused"): 1,
        ("user", "answered"): 1,
        ("item", "answered"): 2,
        ("item", "refused"): 2,
        ("item", "stored"): 1,
    }


def test_lists_are_counted_by_their_length(client):
    gained = watch(client, "kgmotif_lists_total")
    client.get("/api/users/viewer-1/recommendations")
    client.get("/api/users/viewer-1/recommendations?require=Horror&exclude=Horror")
    client.post("/api/recommendations", json={"history": [], "candidates": ["fargo"]})
    client.get("/api/items/fargo/similar?k=2")
    lengths = {(length, "recommendations"): 1 for length in ("full", "short", "empty")}
    assert gained() == lengths | {("full", "similar"): 1}


def test_events_are_counted_once_by_whether_they_had_been_recommended(client):
    gained = watch(client, "kgmotif_uptake_total")
    listed = client.post("/api/recommendations", json={"user": "viewer-1", "k": 21}).json()
    [welcome] = client.get("/api/users/new/recommendations?unknown=visitor&k=1").json()
    bought = {"user": "viewer-1", "item": listed[0]["item"], "event": "purchase", "id": "1"}
    client.post("/api/events", json=[bought])
    others = [
        {"user": "viewer-1", "item": listed[-1]["item"], "event": "view"},
        {"user": "viewer-2", "item": listed[0]["item"]},
        {"user": "new", "item": welcome["item"]},
        {"user": "new", "item": welcome["item"], "event": "impression"},
    ]
    assert client.post("/api/events", json=[bought, *others]).json()["retries"] == 1
    assert gained() == {
        ("purchase", "yes"): 1,
        ("view", "no"): 1,
        ("choice", "unknown"): 1,
        ("choice", "yes"): 1,
    }


def test_a_user_keeps_their_latest_items(live):
    shown = ShownLists(live.store)
    for start in (0, 20, 40, 0, 60):
        shown.add("ann", [str(item) for item in range(start, start + 20)])
    assert [item for item in range(90) if shown.has("ann", str(item))] == [
        *range(20),
        *range(40, 80),
    ]


def test_nothing_is_kept_of_a_deleted_user(live):
    memory = shared_memory()
    table = np.frombuffer(memory, np.uint32)
    client = TestClient(create_app(live, shared_memory=memory), base_url="http://localhost")
    other_worker = ShownLists(live.store, memory)
    for user, query in (("viewer-1", ""), ("new", "?unknown=visitor")):
        best = client.get(f"/api/users/{user}/recommendations{query}").json()[0]
        assert other_worker.has(user, best["item"])
        client.delete(f"/api/users/{user}")
        assert not table.any()
    # A list that was begun before the deletion, and a deletion by another program.
    other_worker.add("viewer-1", ["fargo"])
    other_worker.add("viewer-2", ["fargo"])
    live.delete_user("viewer-2")
    other_worker.forget_deleted()
    assert not table.any()
