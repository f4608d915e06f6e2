"""The rough scores by which one user's list is found in a very large catalogue."""

import numpy as np
import polars as pl
import pytest

from kgmotif.recommend import scoring


def test_rough_scores_are_off_by_no_more_than_they_say(taste):
    scorer = taste.scorer
    for user in range(20):
        batch = scorer.known_users(np.array([user]))._replace(horizon="next")
        rough, error = scorer.rough_scores(batch)
        exact = scorer.scores(batch)
        assert 0 < np.abs(rough - exact).max() <= error < 0.05 * np.ptp(exact)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"k": 1},
        {"k": 10**15},
        {"seen": "only"},
        {"require": "genre=Crime", "k": 3},
        {"exclude": "genre=Drama", "k": 3},
        {"diversity": 0.8, "k": 3},
        {"boost": "genre=Crime"},
        {"mute": "genre=Drama"},
    ],
)
def test_a_shortlist_holds_the_best_items_however_rough_the_scores(taste, monkeypatch, options):
    def lists():
        asked = {"horizon": "next", "reasons": False} | options
        return pl.concat(taste.recommend(user, **asked) for user in taste.users[:10])

    def misleading(scorer, user):
        asked.append(user)
        exact = scorer.scores(user)
        return exact + 0.4 * np.random.default_rng(0).choice([-1, 1], exact.shape), 0.4

    expected = lists()
    asked = []
    monkeypatch.setattr(scoring, "_LEAST_ITEMS_FOR_ROUGH_SCORES", 0)
    monkeypatch.setattr(type(taste.scorer), "rough_scores", misleading)
    found = lists()
    assert found.drop("score").equals(expected.drop("score"))
    assert found["score"].to_numpy() == pytest.approx(expected["score"])
    # Rough scores know nothing of mutes and boosts.
    assert len(asked) == (0 if options.keys() & {"mute", "boost"} else 10)
