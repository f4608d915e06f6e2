import numpy as np
import pytest

import kgmotif as km
from kgmotif.models.taste import blocks
from kgmotif.models.taste.blocks import Blocks, sampled_users


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_EVENTS", 500)
    monkeypatch.setattr(blocks, "SAMPLE_EVENTS", 3000)


def test_a_walk_meets_each_user_once_in_bounded_blocks(small_blocks):
    random = np.random.default_rng(0)
    lengths = np.append(random.integers(1, 40, 300), 2000)
    walks = [list(Blocks(lengths, lambda users: users).walk(random)) for _ in range(2)]
    for walk in walks:
        assert sorted(np.concatenate(walk)) == list(range(301))
        assert all(lengths[users].sum() - lengths[users].max() <= 500 for users in walk)
    assert walks[0][0].tolist() != walks[1][0].tolist()


def test_the_sample_is_everyone_or_just_enough(small_blocks):
    random = np.random.default_rng(0)
    assert sampled_users(np.full(300, 10), random).tolist() == list(range(300))
    assert len(set(sampled_users(np.full(900, 10), random))) == 300


def test_blocks_and_a_sample_learn_about_as_well_as_the_whole(example, request):
    def quality():
        table = km.evaluate(example, [km.Taste(), km.Popularity()])
        return table.filter(task="full", metric="NDCG", k=10)["value"].to_list()

    whole, popular = quality()
    request.getfixturevalue("small_blocks")
    assert len(example.interactions) > 2 * blocks.SAMPLE_EVENTS
    assert quality()[0] - popular > 0.8 * (whole - popular) > 0
