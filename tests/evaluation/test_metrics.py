import numpy as np
import pytest
from scipy.stats import binomtest, ttest_rel
from sklearn import metrics

from kgmotif.arrays import Ragged
from kgmotif.evaluation.metrics import Figure, ranking_figures, rating_figures


@pytest.mark.parametrize("hits", [0, 3, 50])
def test_the_interval_of_a_hit_rate_is_wilsons(hits):
    expected = binomtest(hits, 50).proportion_ci(method="wilson")
    interval = Figure.mean((np.arange(50) < hits).astype(float)).interval()
    assert interval == pytest.approx(tuple(expected), abs=1e-6)


def test_a_difference_has_the_paired_interval():
    one, noise = np.random.default_rng(0).random((2, 2000))
    other = 0.9 * one + 0.1 * noise
    interval = Figure.mean(one).minus(Figure.mean(other)).interval()
    assert interval == pytest.approx(tuple(ttest_rel(one, other).confidence_interval()), rel=0.01)


def test_intervals_of_ndcg_and_rmse_cover_the_truth():
    random, covered = np.random.default_rng(0), []
    ndcg = (1 / np.log2(np.arange(2, 12))).sum() / 100
    for _ in range(1000):
        ranks = Ragged(np.arange(301), random.integers(1, 101, 300))
        counts = random.integers(1, 20, 300)
        rmse = Figure.ratio(4 * random.chisquare(counts), counts).root()
        figures = ((ranking_figures(ranks, 10)["NDCG"], ndcg), (rmse, 2))
        covered.append([f.interval()[0] <= truth <= f.interval()[1] for f, truth in figures])
    assert np.mean(covered, axis=0) == pytest.approx(0.95, abs=0.02)


def test_ndcg_is_scikit_learns():
    relevant = np.random.default_rng(0).random((40, 30)) < 0.3
    ranks = Ragged.of([np.flatnonzero(row) + 1 for row in relevant])
    expected = metrics.ndcg_score(relevant, np.tile(-np.arange(30), (40, 1)), k=8)
    assert ranking_figures(ranks, 8)["NDCG"].value == pytest.approx(expected)


def test_rating_figures_are_scikit_learns_by_user():
    random = np.random.default_rng(0)
    actual = Ragged.of([random.integers(4, size=size) for size in (1, 5, 30)])
    predicted = Ragged(actual.offsets, random.integers(4, size=36))
    figures = rating_figures(actual, predicted.values, predicted.values - actual.values, 5)
    users = [(actual.row(user), predicted.row(user)) for user in range(3)]
    options = {"labels": range(5), "average": "macro", "zero_division": 0}
    p, r = np.array([metrics.precision_recall_fscore_support(*u, **options)[:2] for u in users]).T
    assert {name: figure.value for name, figure in figures.items()} == pytest.approx(
        {
            "RMSE": metrics.root_mean_squared_error(actual.values, predicted.values),
            "MAE": metrics.mean_absolute_error(actual.values, predicted.values),
            "accuracy": np.mean([metrics.accuracy_score(*user) for user in users]),
            "macro precision": p.mean(),
            "macro recall": r.mean(),
            "macro F1": np.mean([2 * a * b / (a + b or 1) for a, b in zip(p, r, strict=True)]),
        }
    )
