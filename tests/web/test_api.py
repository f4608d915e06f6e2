import json
import re
import sqlite3
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from typing import get_args
from urllib.parse import quote

import polars as pl
import pytest
import schemathesis
from fastapi.testclient import TestClient
from hypothesis import HealthCheck, given, settings
from pydantic import TypeAdapter
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

import kgmotif as km
from kgmotif import schemas
from kgmotif.web import responses
from kgmotif.web.app import create_app
from kgmotif.web.requests import MAX_BATCH, MAX_HISTORY, MAX_K
from kgmotif.web.security import MAX_BODY_BYTES

JSON = {"content-type": "application/json"}


def test_answers_are_the_models(client, taste):
    def get(what, **query):
        return client.get(f"/api/{what}", params=query).json()

    steering = {"exclude": ["genre=Horror", "decade=1950s"], "mute": "director=Joel Coen"}
    assert get("users/viewer-1/recommendations") == taste.recommendations("viewer-1")
    assert get("users/viewer-1/recommendations", k=3, diversity=0.5, **steering) == (
        taste.recommendations("viewer-1", k=3, diversity=0.5, **steering)
    )
    assert get("users/viewer-1/profile") == taste.profile("viewer-1").to_dicts()
    explained = taste.explain("viewer-1", "psycho")
    assert get("users/viewer-1/explanation", item="psycho") == explained.to_dict()
    assert get("users/viewer-1/scores", item="psycho")[0]["score"] == pytest.approx(explained.score)
    assert get("items/fargo/similar", k=3) == taste.similar("fargo", k=3).to_dicts()
    assert [found["item"] for found in get("items", q="LEBOWSKI big")] == ["big-lebowski"]
    assert get("users", q="viewer-1", k=2) == [{"user": "viewer-1"}, {"user": "viewer-10"}]


@pytest.mark.parametrize(
    ("path", "shape"),
    [
        ("users/viewer-1/recommendations", list[schemas.RecommendationDict]),
        ("users/viewer-1/explanation?item=psycho&exclude=Horror", schemas.ExplanationDict),
        ("users/viewer-1/profile", list[schemas.ProfilePatternDict]),
        ("users/viewer-1/history", list[schemas.PastEventDict]),
        ("items/fargo/similar", list[schemas.SimilarItemDict]),
        ("items?q=fargo", list[schemas.FoundItemDict]),
        ("facts?q=coen", list[schemas.FoundFactDict]),
        ("properties", list[schemas.PropertyDict]),
        ("health", responses.Health),
    ],
)
def test_the_schema_declares_every_field_of_an_answer(client, path, shape):
    answer = TypeAdapter(shape).validate_json(client.get(f"/api/{path}").text, extra="forbid")
    assert answer


def test_the_schema_declares_every_kind_of_note(client):
    def kinds():
        text = client.get("/api/users/viewer-1/explanation?item=psycho&exclude=Horror").text
        answer = TypeAdapter(schemas.ExplanationDict).validate_json(text, extra="forbid")
        return {note["kind"] for note in answer["notes"]}

    on_offer = kinds()
    assert on_offer == set(get_args(schemas.NoteKind)) - {"retired"}
    client.delete("/api/items/psycho").raise_for_status()
    assert kinds() - on_offer == {"retired"}


def test_the_schema_has_plain_names_and_descriptions(client):
    shapes = client.get("/openapi.json").json()["components"]["schemas"]
    assert not [name for name in shapes if name.endswith("Dict")]
    assert shapes["Reason"]["properties"]["pattern"]["$ref"].endswith("/Pattern")
    assert "user's items" in shapes["ProfilePattern"]["properties"]["count"]["description"]


def test_a_posted_history_is_served_like_a_user(client, taste):
    def post(what, **body):
        return client.post(f"/api/{what}", json=body).json()

    past = client.get("/api/users/viewer-1/history").json()
    history = [{name: event[name] for name in ("item", "rating", "timestamp")} for event in past]
    pattern = post("profile", history=history)[0]
    asked = {"candidates": ["big-lebowski", "psycho"], "boost": [pattern], "boost_factor": 3}
    wanted = taste.recommendations("viewer-1", **asked)
    assert post("recommendations", user="viewer-1", **asked) == wanted
    assert post("recommendations", history=history, **asked) == [r | {"user": None} for r in wanted]
    assert post("explanation", history=["fargo"], item="psycho") == (
        taste.explain(history=["fargo"], item="psycho").to_dict()
    )


def test_a_rater_predicts_ratings(example, tmp_path):
    rater = km.UsualRating().fit(example)
    with km.Live(rater, tmp_path / "store") as live:
        client = TestClient(create_app(live), base_url="http://localhost")
        found = client.get("/api/users/viewer-1/scores?item=psycho&item=fargo").json()
        assert found == rater.score([("viewer-1", "psycho"), ("viewer-1", "fargo")]).to_dicts()
        body = {"history": [{"item": "fargo", "rating": 2}], "items": ["psycho"]}
        assert client.post("/api/scores", json=body).json()[0]["predicted"] == 2


@pytest.mark.parametrize(
    "name", ["a/b", "/a//b/", "a/history", "a b+c", "100%", "..", "a/../b", "映画", "a\nb", "?#"]
)
def test_any_id_works_in_every_route(client, name):
    path = quote(name, safe="").replace(".", "%2E")
    client.post("/api/items", json=[{"item": name, "facts": {"genre": "Crime"}}])
    client.post("/api/events", json=[{"user": name, "item": name}])
    assert client.get(f"/api/users/{path}/history").json()[0]["item"] == name
    for route in ("recommendations?", "explanation?item=fargo", "scores?item=" + path):
        answer = client.get(f"/api/users/{path}/{route}").json()
        assert (answer[0] if isinstance(answer, list) else answer)["user"] == name
    assert client.get(f"/api/users/{path}/profile").status_code == 200
    assert client.get(f"/api/items/{path}/similar").json()[0]["item"] != name
    assert client.get(f"/api/items?q={path}").json()[0]["item"] == name
    assert client.get(f"/api/users?q={path}").json() == [{"user": name}]
    assert client.delete(f"/api/users/{path}").status_code == 204
    assert client.get(f"/api/users/{path}/history").status_code == 404


def test_only_a_whole_user_is_deleted(client):
    assert client.delete("/api/users/viewer-1/history").status_code == 405


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        (f"users/viewer-1/recommendations?k={MAX_K + 1}", None, 422, "k.*1000"),
        ("users/viewer-1/recommendations?diversity=nan", None, 422, "diversity"),
        ("users/viewer-1/recommendations?requires=x", None, 422, "requires"),
        ("users/viewer-1/recommendations?require=Crim", None, 404, "genre=Crime"),
        ("users/nobody/recommendations", None, 404, "Unknown user"),
        (f"users/{'x' * 1001}/profile", None, 422, "1000 characters"),
        ("recommendations", '{"history": ["farg"]}', 404, "fargo"),
        ("recommendations", "{}", 422, "user or a history"),
        ("recommendations", json.dumps({"history": [1] * (MAX_HISTORY + 1)}), 422, "10000"),
        ("recommendations", r'{"history": [], "\ud800": 1}', 422, "unicode|Extra"),
        ("profile", r'{"user": 1, "mute": [{"nodes": [{"term": "\ud800"}]}]}', 422, "unicode"),
        ("events", '[{"user": "u", "item": "fargo", "rating": NaN}]', 422, r"\[0\].rating"),
        ("events", r'[{"user": "\ud800", "item": "fargo"}]', 422, "user"),
        ("events", '{"user": "u", "item": "fargo"}', 422, "list"),
        ("events", json.dumps([{"user": 1, "item": 1}] * (MAX_BATCH + 1)), 422, "10000"),
        ("events", "[{", 422, "JSON"),
        ("events", "[" * 100_000, 400, "body"),
        ("events", " " * (MAX_BODY_BYTES + 1), 413, "8 MiB"),
        ("items", r'[{"item": "i", "facts": {"\udc00": 1e999}}]', 422, "facts"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_request_is_told_the_cause(client, path, body, status, cause):
    answer = client.request("POST" if body else "GET", f"/api/{path}", content=body, headers=JSON)
    assert answer.status_code == status
    assert re.search(cause, answer.json()["detail"])


def test_a_body_must_say_that_it_is_json(client):
    assert client.post("/api/events", content="[]").status_code == 415


def test_a_chunked_body_has_the_same_limit(client):
    chunks = (b" " * (MAX_BODY_BYTES // 4) for _ in range(5))
    assert client.post("/api/events", content=chunks, headers=JSON).status_code == 413


@pytest.mark.parametrize("model", [km.Taste, km.TasteRating, km.Ease])
def test_the_examples_fit_the_model_name_no_user_and_store_nothing(model, tmp_path):
    rows = [
        (f"secret-{u}", f"sku-{(u + n) % 9}", 1 + u * n % 3) for u in range(12) for n in range(4)
    ]
    events = pl.DataFrame(rows, ["user", "item", "rating"], orient="row")
    items = pl.DataFrame(
        {"item": [f"sku-{n}" for n in range(9)], "colour": ["red", "tan", "sky"] * 3}
    )
    data = km.Dataset.read(interactions=events, items=items)
    if model is km.Ease:
        data = data.with_event_types({"impression": "view"})
    with km.Live(model().fit(data), tmp_path / "store") as live:
        client = TestClient(create_app(live), base_url="http://localhost")
        schema = client.get("/openapi.json")
        assert "secret" not in schema.text
        posts = {
            path: ways["post"] for path, ways in schema.json()["paths"].items() if "post" in ways
        }
        if not live.snapshot().model.scorer.has_profiles:
            del posts["/api/profile"]
        for path, post in posts.items():
            body = post["requestBody"]["content"]["application/json"]["example"]
            assert client.post(path, json=body).status_code == 200, path
        assert len(posts) >= 5
        assert live.store.is_empty()


def test_the_api_docs_need_no_other_host(client):
    page = client.get("/docs").text
    files = re.findall(r'(?:src|href)="(?!data:)([^"]+)"', page)
    assert [client.get(f"/{name}").status_code for name in files] == [200] * 3


@pytest.mark.slow
def test_generated_requests_get_answers_that_fit_the_schema(client):
    schema = schemathesis.openapi.from_dict(client.get("/openapi.json").json())
    checks = [status_code_conformance, content_type_conformance, response_schema_conformance]
    for operation in (result.ok() for result in schema.get_all_operations()):

        @settings(max_examples=3, suppress_health_check=list(HealthCheck))
        @given(operation.as_strategy())
        def fits(case):
            for name, known in (("user", "viewer-1"), ("item", "fargo")):
                if name in case.path_parameters and case.method == "GET":
                    case.path_parameters[name] = known
            request = case.as_transport_kwargs(base_url="http://localhost")
            del request["cookies"]
            case.validate_response(client.request(**request), checks=checks)

        fits()


def test_an_unknown_user_is_not_deleted_with_success(client):
    users = ["viewer-1", "viewer-1", "veiwer-1", "veiwer-1"]
    assert [client.delete(f"/api/users/{u}").status_code for u in users] == [204, 204, 404, 404]


def test_health_fails_with_the_store(client, live):
    live.store.path.unlink()
    answer = client.get("/api/health")
    assert answer.status_code == 503
    assert "removed" in answer.json()["detail"]
    assert client.post("/api/events", json=[{"user": 1, "item": 1}]).status_code == 503


def test_reads_are_answered_while_posts_wait_for_a_lock(client, live):
    def post():
        return client.post("/api/events", json=[{"user": "u", "item": "fargo"}]).status_code

    threads = client.app.state.write_threads
    n_posts = threads.total_tokens + 5
    with ThreadPoolExecutor(n_posts) as pool:
        with closing(sqlite3.connect(live.store.path)) as other:
            other.execute("BEGIN IMMEDIATE")
            posts = [pool.submit(post) for _ in range(n_posts)]
            while threads.available_tokens:
                assert not wait(posts, 0.01).done
            for path in ("api/users/viewer-1/history", "api/users/viewer-1/profile", "api/health"):
                assert client.get(f"/{path}").status_code == 200
            for path in ("", "explore?user=viewer-1", "metrics", "static/theme.css"):
                assert client.get(f"/{path}").status_code == 200
            assert not any(each.done() for each in posts)
        assert [each.result() for each in posts] == [200] * n_posts


def test_a_history_with_types_and_orders_is_as_if_it_were_posted(client):
    entries = [
        {"item": "psycho", "order": "A-1", "quantity": 1, "timestamp": 1.72e9},
        {"item": "vertigo", "order": "A-1", "quantity": 2, "timestamp": 1.72e9},
        {"item": "fargo", "event": "view_item", "timestamp": 1.721e9},
        {"item": "sicario", "event": "impression", "timestamp": 1.722e9},
        {"item": "vertigo", "quantity": -2, "timestamp": 1.723e9},
    ]
    receipt = client.post("/api/events", json=[entry | {"user": "cem"} for entry in entries])
    assert receipt.json() == {"added": 4, "retries": 0, "unknown_items": [], "skipped": 1}
    history = client.get("/api/users/cem/history").json()
    assert [event["event"] for event in history] == ["purchase", "purchase", "view", "return"]
    posted = client.get("/api/users/cem/recommendations").json()
    given = client.post("/api/recommendations", json={"history": entries}).json()
    assert [row | {"user": None} for row in posted] == given
    assert "vertigo" in [row["item"] for row in given]
    refused = client.post("/api/events", json=[{"user": "cem", "item": "fargo", "event": "warp"}])
    assert refused.status_code == 422
    assert "'warp' is no type of event" in refused.json()["detail"]


def test_a_past_item_can_be_ignored(client, taste):
    gift = taste.profile("viewer-1")[0].items[0]
    expected = taste.recommend("viewer-1", ignore=gift)["item"].to_list()
    got = client.get("/api/users/viewer-1/recommendations", params={"ignore": gift})
    posted = client.post("/api/recommendations", json={"user": "viewer-1", "ignore": [gift]})
    assert got.json() == posted.json()
    assert [row["item"] for row in got.json()] == expected
    assert expected != taste.recommend("viewer-1")["item"].to_list()


@pytest.mark.parametrize(
    "path", ["/docs", "/audience", "/api/items?q=a%26b", "/api/users/viewer-1/recommendations?k=2"]
)
def test_a_trailing_slash_leads_to_the_path_without_it(client, path):
    route, mark, query = path.partition("?")
    answer = client.get(f"{route}/{mark}{query}")
    assert (answer.status_code, answer.url) == (200, f"http://localhost{path}")
    assert answer.history[0].headers["location"].startswith("../")


def test_a_post_follows_a_trailing_slash_but_a_deletion_does_not(client):
    assert client.post("/api/events/", json=[{"user": "ann", "item": "fargo"}]).json()["added"] == 1
    assert client.delete("/api/users/ann/").status_code == 405
    assert len(client.get("/api/users/ann/history").json()) == 1
    assert "/docs lists the routes" in client.get("/api/nothing/").json()["detail"]
