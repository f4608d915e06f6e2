import numpy as np
import polars as pl
import pytest

import kgmotif as km
from benchmarks.simulated import Simulation, Size

SIZE = Size(users=400, items=2_000, events=16_000)


def test_the_events_are_distinct_seeded_and_heavy_tailed():
    events, again, other = (pl.concat(Simulation(SIZE, seed).events()) for seed in (0, 0, 1))
    assert events.equals(again)
    assert not events.equals(other)
    assert events.n_unique(["user", "item"]) == len(events) == SIZE.events
    assert events["user"].n_unique() == SIZE.users
    for column in ("user", "item"):
        counts = events[column].unique_counts()
        assert counts.max() > 10 * counts.median()


def test_an_impossible_size_is_refused():
    with pytest.raises(ValueError, match="events for each user"):
        Simulation(Size(users=10, items=20, events=200))


@pytest.mark.slow
def test_taste_recovers_the_planted_tastes(tmp_path):
    """Taste counts for little in the hits, and users have seen the hits of their own kind."""
    simulation = Simulation(SIZE)
    events, facts = simulation.write(tmp_path, "csv")
    model = km.Taste().fit(km.Dataset.read(interactions=events, graph=facts))
    users = np.flatnonzero(simulation.activity >= 20)
    no_hits = np.argsort(-simulation.popularity)[SIZE.items // 10 :].tolist()
    listed = model.recommend(users.tolist(), k=5, candidates=no_hits, reasons=False)
    listed = listed.select(pl.col("user", "item").cast(pl.Int64))
    for name, tastes in simulation.tastes.items():
        links = set(zip(*simulation.links[name], strict=True))
        own, others = (
            np.mean([(each[user], item) in links for user, item in listed.rows()])
            for each in (tastes, np.roll(tastes, 1))
        )
        assert own > 2 * others
