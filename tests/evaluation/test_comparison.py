from pathlib import Path

import polars as pl
import pytest

import kgmotif as km
from kgmotif.errors import UnknownIdError
from kgmotif.evaluation.ranks import RankingTask


def values(table):
    return {row[:3]: row[3] for row in table.select("model", "task", "metric", "value").rows()}


@pytest.mark.parametrize("protocol", ["last-out", "random", "new-items"])
def test_ranks_equal_a_sort_through_the_public_interface(example, protocol):
    held = km.split(example, protocol)
    model, task = km.Popularity().fit(held.train), RankingTask(held, 99, seed=0)
    ranks, _ = task.ranks(model.scorer, 10)
    for row in range(0, len(task.users), 25):
        wanted = set(example.items.take(task.wanted.row(row)))
        pools = {"full": held.candidates} | (
            {"sampled": task.rivals.row(row)} if task.rivals else {}
        )
        for name, pool in pools.items():
            candidates = [*example.items.take(pool), *wanted]
            table = model.recommend(example.users[task.users[row]], k=999, candidates=candidates)
            assert name == "full" or len(table) == 100
            # Popularity has many ties, which count against the test items.
            order = sorted(table.select(-pl.col("score"), pl.col("item").is_in(wanted)).rows())
            expected = [place for place, (_, is_wanted) in enumerate(order, 1) if is_wanted]
            assert ranks[name].row(row).tolist() == expected


def test_the_table_has_every_figure_and_leaves_models_unfitted(example):
    model = km.Taste()
    table = km.evaluate(example, ["popularity", model])
    assert table.select("model", "task", "metric", "k").n_unique() == len(table) == 30 + 6 + 8
    assert table.select((pl.col("value").is_between("low", "high")).all()).item()
    first, second = table.filter(task="full", metric="HR", k=10).to_dicts()
    assert first["difference"] is None
    assert second["difference"] == pytest.approx(second["value"] - first["value"])
    assert 0 < second["difference_low"] < second["difference"] < second["difference_high"]
    with pytest.raises(km.KgmotifError, match="not fitted"):
        model.recommend("viewer-1")


def test_coverage_is_the_share_of_items_in_anyones_list(example):
    held = km.split(example)
    lists = km.Ease().fit(held.train).recommend(example.users.text, k=5, reasons=False)
    figure = values(km.evaluate(held, ["ease"], ks=[5]))["ease", "full", "coverage"]
    assert figure == lists["item"].n_unique() / 149


def test_items_outside_the_training_catalogue_are_scored_by_their_facts(example):
    untyped = km.Dataset.read(interactions=example.interactions, graph=example.graph.triples())
    held = km.split(untyped, "new-items")
    assert len(held.train.items) == 119
    value = values(km.evaluate(held, ["taste", "popularity"], ks=[5]))
    assert value["popularity", "full", "HR"] == 0
    assert value["taste", "full", "NDCG"] > 0.3


def test_an_unknown_model(example):
    with pytest.raises(UnknownIdError, match="Did you mean 'ease'"):
        km.evaluate(example, {"mine": "EASE"})


def test_ranking_on_movielens(movielens):
    value = values(km.evaluate(movielens, ["popularity", "ease", "taste"], task="ranking", ks=[10]))
    assert value["popularity", "sampled", "HR"] == pytest.approx(0.547, abs=0.03)
    assert value["ease", "sampled", "HR"] == pytest.approx(0.720, abs=0.03)
    assert value["taste", "full", "NDCG"] >= 1.3 * value["ease", "full", "NDCG"]


def test_rating_on_movielens(real_data):
    data = km.Dataset.read(Path(__file__).parents[2] / "benchmarks/datasets/ml-small-papers.toml")
    models = ["usual-rating", "rating-graph", "taste-rating"]
    value = values(km.evaluate(km.split(data, "random"), models, task="rating"))
    print(value)
    assert value["usual-rating", "rating", "RMSE"] == pytest.approx(0.968, abs=0.02)
    assert value["rating-graph", "rating", "accuracy"] >= 0.31
    assert value["taste-rating", "rating", "accuracy"] >= 0.385
    assert value["taste-rating", "rating", "RMSE"] <= 0.845
