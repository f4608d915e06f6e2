import gc
import os
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings
from numba.core.compiler_lock import global_compiler_lock
from numba.core.dispatcher import Dispatcher

import kgmotif as km
from tests.rdf_helpers import HEADER

# No deadline: the first example of a test may compile a kernel.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

# Numba's compiler makes millions of objects, which the collector would visit again and again.
gc.set_threshold(50_000)

SLOW_FIXTURES = {"real_data", "processes", "postgresql", "virtuoso", "browser"}
"""Those that read real data or start other programs."""


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A test is slow if it uses one of `SLOW_FIXTURES`, even through another fixture."""
    for item in items:
        if SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session", autouse=True)
def _compile_each_kernel_once(tmp_path_factory):
    """Make a parallel worker wait for a kernel that another is compiling, and then load it.

    Numba's cache has no lock, so two writers can also file one's code under the other's types.
    """
    if "PYTEST_XDIST_WORKER" not in os.environ:
        yield
        return
    shared = tmp_path_factory.getbasetemp().parent
    compile_or_load = Dispatcher.compile

    def in_turn(kernel, signature):
        if not kernel.stats.cache_path:
            return compile_or_load(kernel, signature)
        name = f"{kernel.py_func.__module__}.{kernel.py_func.__name__}"
        # In this order, locks are taken only from caller to callee, so there is no deadlock.
        with global_compiler_lock, FileLock(shared / f"{name}.lock", is_singleton=True):
            return compile_or_load(kernel, signature)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Dispatcher, "compile", in_turn)
        yield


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
