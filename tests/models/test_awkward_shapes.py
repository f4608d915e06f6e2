"""Small copies of the shapes that benchmarks/scale.py tries at full size."""

import numpy as np
import polars as pl
import pytest

import kgmotif as km
from benchmarks.simulated import Simulation, Size

N_ITEMS = 300
HUBS = ("3", "4")


@pytest.fixture(scope="module")
def model():
    """User 0 has most items. Each hub is linked both ways with many items, some of them shared."""
    simulation = Simulation(Size(users=150, items=N_ITEMS, events=2_000))
    heavy = pl.DataFrame({"user": 0, "item": np.arange(4, 280)})
    events = pl.concat([*simulation.events(), heavy], how="diagonal_relaxed")
    links = [
        link
        for step, hub in enumerate(HUBS, 2)
        for item in map(str, range(10, N_ITEMS, step))
        for link in ((item, "follows", hub), (hub, "sequel", item))
    ]
    facts = simulation.facts()
    facts = pl.concat([facts, pl.DataFrame(links, facts.schema, orient="row")])
    return km.Taste(epochs=2).fit(km.Dataset.read(interactions=events, graph=facts))


@pytest.mark.parametrize("item", [*HUBS, "16", "290"])
@pytest.mark.parametrize("whom", [{"user": "0"}, {"history": ["16", "4"]}, {"history": HUBS}])
def test_reasons_add_up_among_hubs(model, whom, item):
    explained = model.explain(item=item, **whom)
    assert sum(each.contribution for each in explained.reasons) == pytest.approx(explained.score)


def test_a_run_of_users_gets_the_lists_that_they_get_in_any_order(model):
    users = model.users[5:25]
    run, shuffled = (model.recommend(each, reasons=False) for each in (users, users.reverse()))
    columns = ["user", "rank", "item"]
    assert run.select(columns).sort(columns).equals(shuffled.select(columns).sort(columns))
