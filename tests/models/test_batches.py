"""Working on many users at once: the threads that it leaves, and the way that it scores."""

import threading

import numpy as np
import polars as pl
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import kgmotif as km
from kgmotif.recommend.lists import Lists
from kgmotif.recommend.model import untrained_scorer
from kgmotif.recommend.requests import Request
from kgmotif.recommend.scoring import are_few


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


def test_terms_are_added_up_only_where_that_is_quicker():
    users = np.repeat(["long", "short", "rest"], [10_000, 10, 40_000])
    events = pl.DataFrame({"user": users, "item": np.arange(len(users))})
    data = km.Dataset.read(interactions=events)
    taste = untrained_scorer(km.Taste(), data)
    knn = untrained_scorer(km.ItemKNN(), data)
    long = taste.known_users(data.users.find_each(["long"]))
    short = taste.known_users(data.users.find_each(["short"]))
    assert are_few(taste, short, 20)
    assert not are_few(taste, long, 20)
    assert not are_few(knn, short, 20)
