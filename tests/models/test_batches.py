"""Working on many users at once: the threads that it leaves, and the way that it scores."""

import threading

import numpy as np
import polars as pl
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import kgmotif as km
from kgmotif.models.lists import Lists
from kgmotif.models.steering.steered import Steered


@pytest.fixture
def threads():
    def counts():
        return threading.active_count(), [each["num_threads"] for each in threadpool_info()]

    with threadpool_limits(2, "blas"):
        yield counts


@pytest.mark.parametrize("step", [(Steered, "with_reasons"), (Lists, "to_frame")])
def test_an_interrupted_call_leaves_the_threads_as_they_were(taste, threads, monkeypatch, step):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(*step, interrupt)
    before = threads()
    with pytest.raises(KeyboardInterrupt) as kept:
        taste.recommend(taste.users)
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
    taste, knn = (model.restored(data, {}) for model in (km.Taste(), km.ItemKNN()))
    long, short = (taste.histories_of(data.users.find_each([user])) for user in ("long", "short"))
    assert taste.are_few(20, short)
    assert not taste.are_few(20, long)
    assert not knn.are_few(20, short)
