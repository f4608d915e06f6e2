"""The rough scores by which one user's list is found in a very large catalogue."""

import numpy as np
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
    "options", [{}, {"k": 1}, {"k": 999}, {"seen": "only"}, {"require": "genre=Crime", "k": 3}]
)
def test_a_shortlist_holds_the_best_items_however_rough_the_scores(taste, monkeypatch, options):
    def lists():
        asked = {"horizon": "next", "reasons": False} | options
        return [taste.recommendations(user, **asked) for user in taste.users[:10]]

    def misleading(scorer, user):
        asked.append(user)
        exact = scorer.scores(user)
        return exact + 0.4 * np.random.default_rng(0).choice([-1, 1], exact.shape), 0.4

    expected = lists()
    asked = []
    monkeypatch.setattr(scoring, "_LISTS_FOR_ROUGH_SCORES", 0)
    monkeypatch.setattr(scoring, "_COST_OF_A_USER", 0)
    monkeypatch.setattr(type(taste.scorer), "rough_scores", misleading)
    assert lists() == expected
    assert len(asked) == 10
