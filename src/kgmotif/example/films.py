"""The example as a dataset."""

from pathlib import Path

import polars as pl

from kgmotif.data.dataset import Dataset
from kgmotif.example.viewers import simulate
from kgmotif.io.descriptions.mapping import described_graph
from kgmotif.io.descriptions.sections import read_description

_FOLDER = Path(__file__).parent


def film_table() -> pl.DataFrame:
    return pl.read_csv((_FOLDER / "films.csv").read_bytes(), infer_schema=False)


def example_dataset(*, seed: int = 0) -> Dataset:
    """About 150 well-known films, and 400 simulated viewers who each have two planted tastes.

    Args:
        seed: For the simulation of the viewers. The films are always the same.

    Returns:
        The simulated events, with the graph of the films.
    """
    graph = described_graph(read_description(_FOLDER / "films.toml"))
    return Dataset.read(interactions=simulate(film_table(), seed=seed).events, graph=graph)
