import pytest

import kgmotif as km


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store.sqlite"


@pytest.fixture
def live(taste, store):
    with km.Live(taste, store) as live:
        yield live
