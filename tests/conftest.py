import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import kgmotif as km
from tests.rdf_helpers import HEADER

# No deadline: the first example of a test may compile a kernel.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("KGMOTIF_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("KGMOTIF_DATA does not name a folder of real data")
    return Path(folder)


@pytest.fixture(scope="session")
def example():
    return km.example_dataset()


@pytest.fixture(scope="session")
def taste(example):
    return km.Taste().fit(example)


@pytest.fixture(scope="session")
def movielens(real_data):
    return km.Dataset.read(Path(__file__).parents[1] / "benchmarks/datasets/ml-small-lean.toml")


@pytest.fixture
def write(tmp_path):
    """Write text or bytes to a file in a new folder."""

    def write(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


@pytest.fixture(scope="session")
def turtle(tmp_path_factory):
    """Read a graph from Turtle that leaves out the usual prefixes."""
    path = tmp_path_factory.mktemp("turtle") / "graph.ttl"

    def turtle(text, **options):
        path.write_text(HEADER + text)
        return km.Graph.read(path, **options)

    return turtle
