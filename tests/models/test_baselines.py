"""The baselines against their textbook formulas, in dense arrays."""

import sys
from collections import Counter

import numpy as np
import polars as pl
import psutil
import pytest

import kgmotif as km
from kgmotif.data.event_types import EventType
from kgmotif.errors import LimitError
from tests.evaluation.shop import logged, simulated_orders
from tests.models.helpers import everyone


@pytest.fixture(scope="module")
def matrix(example):
    histories = example.interactions.histories
    matrix = np.zeros((len(example.users), len(example.items)))
    matrix[histories.row_indices, histories.values] = 1
    return matrix


def scores_of(model, data):
    return model.fit(data).scorer.scores(everyone(model))


def test_popularity(example, matrix):
    np.testing.assert_array_equal(scores_of(km.Popularity(), example)[7], matrix.sum(axis=0))


@pytest.mark.parametrize("k", [5, 1000])
def test_item_knn(example, matrix, k):
    counts = matrix.sum(axis=0)
    cosine = matrix.T @ matrix / (np.sqrt(np.outer(counts, counts)) + 3)
    np.fill_diagonal(cosine, 0)
    cosine[np.argsort(np.argsort(-cosine, stable=True)) >= k] = 0
    model = km.ItemKNN(neighbours=k, shrinkage=3)
    np.testing.assert_allclose(scores_of(model, example), matrix @ cosine, atol=1e-12)


def test_ease_is_ridge_regression_of_each_item_on_the_others(example, matrix, monkeypatch):
    monkeypatch.setattr("kgmotif.models.ease._ROWS_AT_ONCE", 40)
    scores = scores_of(km.Ease(regularisation=20), example)
    for item in (0, 50, 148):
        others = np.delete(matrix, item, axis=1)
        weights = np.linalg.solve(others.T @ others + 20 * np.eye(148), others.T @ matrix[:, item])
        np.testing.assert_allclose(scores[:, item], others @ weights, atol=1e-6)


def test_ease_says_how_much_memory_it_lacks(example, monkeypatch):
    monkeypatch.setattr("kgmotif.models.ease.available_memory", lambda: 12 * 149**2 - 1)
    with pytest.raises(LimitError, match=r"GB for the pairs of 149 items.*Use taste"):
        km.Ease().fit(example)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces this limit")
def test_ease_under_a_limit_of_address_space():
    import resource

    items = np.arange(20_000)
    data = km.Dataset.read(interactions=pl.DataFrame({"user": items // 2, "item": items}))
    limits = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 10**9, limits[1]))
    try:
        with pytest.raises(LimitError, match=r"needs 4\.8 GB for the pairs of 20,000 items"):
            km.Ease().fit(data)
    finally:
        resource.setrlimit(resource.RLIMIT_AS, limits)


def test_ease_refuses_a_catalogue_past_its_limit(example):
    with pytest.raises(LimitError, match="149 items are over its limit of 100"):
        km.Ease(max_items=100).fit(example)


def test_trending_counts_the_users_whose_recent_choices_stand():
    orders = simulated_orders()
    others = [
        ("u1", "i1", 199, EventType.VIEW, 0),
        ("new", "i2", 198, EventType.PURCHASE, 0),
        ("new", "i2", 199, EventType.RETURN, 0),
        ("stray", "i3", 9000, EventType.PURCHASE, 0),
    ]
    # A stray date does not move the last days, and counts in them.
    recent = {row[:2] for row in orders if row[2] >= 199.75 - 14} | {("stray", "i3")}
    table = km.Trending().fit(logged(orders + others)).recommend(history=[], k=50)
    for item, score, reasons in table.select("item", "score", "reasons").rows():
        count = sum(chosen == item for _, chosen in recent)
        assert int(score) == count
        if count > 1:
            assert reasons[0]["kind"] == "trend"
            assert reasons[0]["text"] == f"Chosen by {count} users in the last 14 days"


def test_own_frequent_ranks_by_the_users_orders_and_then_like_trending():
    orders = simulated_orders()
    data = logged([*orders, *[("u1", "seen", day, EventType.VIEW, 0) for day in range(9)]])
    table = km.OwnFrequent().fit(data).recommend("u1", k=51, seen="allow")
    counts = Counter(item for user, item, *_ in orders if user == "u1")
    bestsellers = km.Trending().fit(data).recommend(history=[], k=51)["item"]
    assert table["item"].to_list() == sorted(bestsellers, key=lambda item: -counts[item])
    top = table["reasons"][0][0]
    assert (top["kind"], top["text"]) == ("repeat", f"You chose this {max(counts.values())} times")
