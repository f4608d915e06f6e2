import pytest
from fastapi.testclient import TestClient

import kgmotif as km
from kgmotif.web.app import create_app


@pytest.fixture
def live(taste, tmp_path):
    with km.Live(taste, tmp_path / "store.sqlite") as live:
        yield live


@pytest.fixture
def client(live):
    with TestClient(create_app(live), base_url="http://localhost") as client:
        yield client
