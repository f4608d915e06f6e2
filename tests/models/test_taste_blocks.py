import numpy as np
import polars as pl
import pytest

import kgmotif as km
from kgmotif.arrays import Ragged
from kgmotif.models.taste.network.batches import Batches
from kgmotif.models.taste.network.config import TrainingConfig
from kgmotif.models.taste.sampling import sampled_users
from kgmotif.models.taste.weighting import EventWeighting, WeightingConfig
from tests.models.helpers import fit_in_blocks

SAMPLE_EVENTS = 3000


@pytest.fixture
def small_blocks(monkeypatch):
    fit_in_blocks(monkeypatch, block_events=500, sample_events=SAMPLE_EVENTS)


def test_an_epoch_reads_each_user_once_in_bounded_blocks(small_blocks):
    random = np.random.default_rng(0)
    lengths = np.append(random.integers(1, 40, 300), 2000)
    users = np.repeat([f"u{user:03}" for user in range(301)], lengths)
    items = np.concatenate([np.arange(length) for length in lengths])
    events = km.Interactions.read(pl.DataFrame({"user": users, "item": items}))
    walks = []

    def read(users):
        walks[-1].append(users)
        return events.select(users)

    weighting = EventWeighting(WeightingConfig({"choice": 1.0}), True, -np.inf, has_counts=False)
    batches = Batches(lengths, read, events.item_counts(), weighting, TrainingConfig(), random)
    for _ in range(2):
        walks.append([])
        n_events = sum(len(shard.gains) for _, shards in batches.epoch() for shard in shards)
        assert n_events == len(events)
    for walk in walks:
        assert sorted(np.concatenate(walk)) == list(range(301))
        assert all(lengths[users].sum() - lengths[users].max() <= 500 for users in walk)
    assert walks[0][0].tolist() != walks[1][0].tolist()


def test_windows_cut_each_history_into_runs_of_at_most_their_size():
    lengths = np.array([1, 4, 0, 5, 6, 23, 10])
    owners = np.repeat(np.arange(len(lengths)), lengths)
    frame = pl.DataFrame({"user": owners, "item": [f"{n:02}" for n in range(len(owners))]})
    events = km.Interactions.read(frame.with_columns(timestamp=np.arange(len(owners))))
    weighting = EventWeighting(WeightingConfig({"choice": 1.0}), True, -np.inf, has_counts=False)
    config = TrainingConfig(window=5)
    random = np.random.default_rng(0)
    counts = events.item_counts()
    batches = Batches(events.histories.lengths, events.select, counts, weighting, config, random)
    for _ in range(20):
        rows = Ragged.stack([shard.windows for _, shards in batches.epoch() for shard in shards])
        windows = sorted(rows.row(row).tolist() for row in range(rows.n_rows))
        assert np.concatenate(windows).tolist() == list(range(len(owners)))
        for owner, length in enumerate(lengths):
            sizes = [len(window) for window in windows if owners[window[0]] == owner]
            assert sum(sizes) == length
            assert max(sizes, default=0) <= 5
            assert set(sizes[1:-1]) <= {5}
            assert len(sizes) <= 1 or length > 5


def test_the_sample_is_everyone_or_just_enough():
    random = np.random.default_rng(0)
    assert sampled_users(np.full(300, 10), SAMPLE_EVENTS, random).tolist() == list(range(300))
    assert len(set(sampled_users(np.full(900, 10), SAMPLE_EVENTS, random))) == 300


@pytest.mark.slow
def test_blocks_and_a_sample_learn_about_as_well_as_the_whole(example, request):
    def quality():
        table = km.evaluate(km.split(example, "last-out"), [km.Taste(width=32), km.Popularity()])
        return table.filter(task="full", metric="NDCG", k=10)["value"].to_list()

    whole, popular = quality()
    request.getfixturevalue("small_blocks")
    assert len(example.interactions) > 2 * SAMPLE_EVENTS
    assert quality()[0] - popular > 0.8 * (whole - popular) > 0
