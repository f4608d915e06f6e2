import polars as pl
import pytest
from distributed import Client

import kgmotif as km
from benchmarks.dask_processes import dask_processes
from benchmarks.simulated import Simulation, Size
from tests.cli.conftest import kgmotif  # noqa: F401


@pytest.fixture(scope="session")
def processes(tmp_path_factory):
    with dask_processes(tmp_path_factory.mktemp("dask"), 2) as started:
        yield started


@pytest.fixture(scope="session")
def client(processes):
    with Client(processes[0], set_as_default=False) as client:
        yield client


@pytest.fixture
def cluster(client, tmp_path):
    return km.Cluster(client, tmp_path / "work", part_size=1500)


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    """Simulated events in no order, with repeats, equal times and gaps; whole and in two files."""
    folder, simulation = tmp_path_factory.mktemp("data"), Simulation(Size(300, 150, 4000))
    events = pl.concat(simulation.events()).with_columns(pl.col("timestamp") // 10**8 * 10**8)
    again = events.sample(600, seed=1).with_columns(pl.col("rating").reverse())
    events = pl.concat([events, again]).sample(fraction=1, shuffle=True, seed=0)
    events = events.with_columns(
        pl.when(pl.row_index() % gap > 0).then(name)
        for name, gap in (("rating", 7), ("timestamp", 9))
    )
    (folder / "parts").mkdir()
    (folder / "parts/_SUCCESS").touch()
    events.write_csv(folder / "events.csv")
    events[:3500].write_parquet(folder / "parts/a.parquet")
    events[3500:].write_parquet(folder / "parts/b.parquet")
    simulation.facts().write_csv(folder / "facts.csv")
    users = pl.DataFrame({"user": range(305), "city": [f"city {n % 3}" for n in range(305)]})
    users.write_csv(folder / "users.csv")
    return folder


@pytest.fixture(scope="session")
def local(files):
    return km.Dataset.read(
        interactions=files / "events.csv", graph=files / "facts.csv", users=files / "users.csv"
    )


@pytest.fixture(scope="session")
def model_file(files, local):
    km.Taste(epochs=2, width=16).fit(local).save(files / "model.kgm")
    return files / "model.kgm"
