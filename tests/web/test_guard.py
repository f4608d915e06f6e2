import pytest
from fastapi.testclient import TestClient

from kgmotif.errors import InputError
from kgmotif.web.app import create_app
from kgmotif.web.security import Access

TOKEN = "0123456789abcdef"
EVENT = [{"user": "new", "item": "fargo"}]


def guarded(live, **access):
    """Requests reach the application without any socket."""
    return TestClient(create_app(live, Access(**access)), base_url="http://localhost:8000")


@pytest.mark.parametrize("address", ["0.0.0.0", "::", "", "192.0.2.1", "localhost.example"])
def test_other_addresses_need_a_token(address):
    with pytest.raises(InputError, match="needs a token"):
        Access(address)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"host": "[::1]:8000"}, 200),
        ({"origin": "http://localhost:8000", "sec-fetch-site": "same-origin"}, 200),
        ({"host": "other.example:8000", "origin": "http://other.example:8000"}, 400),
        ({"host": "localhost.other.example"}, 400),
        ({"host": "other.example@localhost"}, 400),
        ({"host": "["}, 400),
        ({"origin": "http://other.example"}, 403),
        ({"origin": "http://localhost:3000"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "cross-site", "sec-fetch-dest": "script"}, 403),
        ({"sec-fetch-site": "same-site"}, 403),
        ({"x-forwarded-for": "::1, ::ffff:127.0.0.1", "forwarded": 'for="[::1]:4711"'}, 200),
        ({"x-forwarded-for": "127.0.0.1, 192.0.2.1"}, 403),
        ({"x-real-ip": "2001:db8::1"}, 403),
        ({"forwarded": "proto=https;For=192.0.2.1"}, 403),
    ],
)
def test_other_sites_can_neither_read_nor_write(live, headers, status):
    client = guarded(live)
    assert client.get("/api/health", headers=headers).status_code == status
    assert client.post("/api/events", json=EVENT, headers=headers).status_code == status
    assert live.snapshot().knows("new") == (status == 200)


def test_a_link_from_another_site_opens_but_its_form_does_not_post(client):
    headers = {"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"}
    assert client.get("/docs", headers=headers).status_code == 200
    assert client.post("/api/events", json=EVENT, headers=headers).status_code == 403


def test_a_proxys_name_can_be_allowed(live):
    client = guarded(live, host_names=("Films.example",))
    for headers in ({"host": "films.example:443"}, {"origin": "https://films.example"}):
        assert client.get("/api/health", headers=headers).status_code == 200
    assert client.get("/api/health", headers={"host": "other.example"}).status_code == 400


def test_every_path_needs_the_token(live):
    client = guarded(live, address="0.0.0.0", token=TOKEN)
    for path in ("/", "/api/health", "/metrics", "/openapi.json", "/docs/assets/swagger-ui.css"):
        assert client.get(path).headers["www-authenticate"] == 'Basic realm="kgmotif"'
    for wrong in (f"Bearer {TOKEN}0", "Bearer", "Basic !", TOKEN, b"Bearer \xff"):
        assert client.get("/api/health", headers={"authorization": wrong}).status_code == 401
    right = {"authorization": f"Bearer {TOKEN}", "host": "recommender:8000"}
    assert client.get("/api/health", headers=right).status_code == 200
    assert client.get("/api/health", auth=("anyone", TOKEN)).status_code == 200


def test_pages_may_run_only_our_own_scripts(client):
    for path in ("/docs", "/api/health", "/missing"):
        parts = client.get(path).headers["content-security-policy"].split("; ")
        assert {"default-src 'self'", "frame-ancestors 'none'"} <= set(parts)
        assert not any(part.startswith("script-src") or "unsafe" in part for part in parts)
