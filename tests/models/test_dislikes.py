"""The oracle for a log with dislikes and returns is the same log without them."""

import numpy as np
import polars as pl
import pytest

import kgmotif as km

ITEMS = pl.DataFrame(
    {"item": range(24), "title": [f"Tale {n}" for n in range(24)], "genre": ["x", "y", "z"] * 8}
)
NET = km.ProfileNet(embedding=4, epochs=1)


@pytest.fixture(scope="module")
def logs():
    random = np.random.default_rng(0)
    rows = []
    for user in range(30):
        items = random.permutation(24).tolist()
        rows += [(user, item, "buy") for item in items[:8]]
        rows += [(user, item, "dislike") for item in items[8:14]]
        rows += [(user, items[14], "buy"), (user, items[14], "refund")]
    log = pl.DataFrame(rows, ["user", "item", "event"], orient="row")
    return log, log.filter(pl.row_index() % 16 < 8)


@pytest.fixture(scope="module")
def datasets(logs):
    return [km.Dataset.read(interactions=log, items=ITEMS) for log in logs]


@pytest.mark.parametrize(
    "model",
    [km.Popularity(), km.ItemKNN(), km.Ease(), pytest.param(NET, marks=pytest.mark.slow)],
    ids=lambda model: type(model).__name__,
)
def test_dislikes_and_returned_items_are_no_choices(model, logs, datasets):
    if model is NET:
        pytest.importorskip("torch")
    pairs = [(user, item) for user in range(3) for item in range(24)]
    expected = model.fit(datasets[1]).score(pairs)["score"].to_numpy()
    assert np.allclose(model.fit(datasets[0]).score(pairs)["score"], expected)
    for asked in ({"user": 0}, {"history": logs[0].filter(user=0)}):
        listed = model.recommend(**asked, k=5)
        assert len(listed) == 5
        assert np.allclose(listed["score"], expected[listed["item"].cast(int)])
        totals = listed["reasons"].list.eval(pl.element().struct["contribution"]).list.sum()
        assert np.allclose(totals, listed["score"])


def test_mined_profiles_leave_out_dislikes(datasets):
    found, expected = (km.mine_profiles(data).to_frame() for data in datasets)
    assert len(expected)
    assert found.equals(expected)
