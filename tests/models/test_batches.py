"""Working on many users at once: the threads that it leaves, and the way that it scores."""

import threading

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import kgmotif as km
from kgmotif.recommend.lists import Lists
from kgmotif.recommend.model import untrained_scorer
from kgmotif.recommend.requests import Request
from kgmotif.recommend.scoring import are_few
from kgmotif.recommend.steering.steered_scorer import SteeredScorer


@pytest.fixture
def threads():
    def counts():
        return threading.active_count(), [each["num_threads"] for each in threadpool_info()]

    with threadpool_limits(2, "blas"):
        yield counts


@pytest.mark.parametrize(
    ("verb", "step"),
    [
        ("recommend", (Request, "reasons")),
        ("recommend", (Lists, "to_frame")),
        ("recommendations", (Lists, "to_dicts")),
    ],
)
def test_an_interrupted_call_leaves_the_threads_as_they_were(
    taste, threads, monkeypatch, verb, step
):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(*step, interrupt)
    before = threads()
    with pytest.raises(KeyboardInterrupt) as kept:
        getattr(taste, verb)(taste.users)
    assert kept.tb is not None
    assert threads() == before


def test_batches_may_be_abandoned_in_any_order(taste, threads):
    before = threads()
    first, second = (taste.recommend_batches(taste.users, reasons=False) for _ in range(2))
    assert next(first).equals(next(second))
    del first
    del second
    assert threads() == before


def test_items_are_scored_apart_only_where_that_is_quicker():
    data = km.Dataset.read(interactions={"user": ["ann"] * 2000, "item": list(range(2000))})
    taste, knn = (
        SteeredScorer(untrained_scorer(model, data), [], None, 0.0)
        for model in (km.Taste(), km.ItemKNN())
    )
    ann = taste.scorer.known_users(np.array([0]))
    assert are_few(taste, ann, 20)
    assert not are_few(taste, ann, 500)
    assert not are_few(knn, ann, 20)
