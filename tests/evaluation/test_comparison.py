from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import kgmotif as km
from kgmotif.cli.evaluate_views import comparison_result
from kgmotif.errors import InputError, UnknownIdError
from kgmotif.evaluation.control import with_shuffled_graph
from kgmotif.evaluation.ranks import RankingTask
from kgmotif.models.popularity import PopularityScorer
from tests.evaluation.shop import simulated_shop


def values(table):
    return {row[:3]: row[3] for row in table.select("model", "task", "metric", "value").rows()}


@pytest.mark.parametrize("protocol", ["later", "last-out", "random", "new-items"])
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


@pytest.mark.slow
def test_the_table_has_every_figure_and_leaves_models_unfitted(example):
    model = km.Taste()
    table = km.evaluate(km.split(example, "last-out"), ["popularity", model])
    assert table.select("model", "task", "metric", "k").n_unique() == len(table) == 30 + 9 + 13
    assert table.select((pl.col("value").is_between("low", "high")).all()).item()
    first, second = table.filter(task="full", metric="HR", k=10).to_dicts()
    assert first["difference"] is None
    assert second["difference"] == pytest.approx(second["value"] - first["value"])
    assert 0 < second["difference_low"] < second["difference"] < second["difference_high"]
    with pytest.raises(km.KgmotifError, match="not fitted"):
        model.recommend("viewer-1")


def test_coverage_is_the_share_of_items_in_anyones_list(example):
    held = km.split(example, "last-out")
    lists = km.Ease().fit(held.train).recommend(example.users.text, k=5, reasons=False)
    figure = values(km.evaluate(held, ["ease"], ks=[5]))["ease", "full", "coverage"]
    assert figure == lists["item"].n_unique() / 149


@pytest.mark.slow
def test_items_outside_the_training_catalogue_are_scored_by_their_facts(example):
    untyped = km.Dataset.read(interactions=example.interactions, graph=example.graph.triples())
    held = km.split(untyped, "new-items")
    assert len(held.train.items) == 119
    value = values(km.evaluate(held, ["taste", "popularity"], ks=[5]))
    assert value["popularity", "full", "HR"] == 0
    assert value["taste", "full", "NDCG"] > 0.3


@pytest.fixture(scope="module")
def shop():
    return km.split(simulated_shop(), days=30)


@pytest.mark.parametrize(
    ("seen", "task"), [("exclude", "full"), ("only", "repeats"), ("allow", "all")]
)
def test_each_ranking_measures_the_lists_that_recommend_gives(shop, seen, task):
    parts = {"exclude": [shop.test], "only": [shop.repeats], "allow": [shop.test, shop.repeats]}
    candidates = shop.known.items.take(shop.candidates)
    truth = pl.concat(part.to_frame() for part in parts[seen])
    truth = truth.filter(pl.col("item").is_in(candidates.implode()))
    model = km.Ease(regularisation=5).fit(shop.train)
    recalls = []
    for user, wanted in truth.group_by("user").agg("item").rows():
        listed = model.recommend(user, k=2, seen=seen, candidates=candidates, reasons=False)
        recalls.append(len(set(listed["item"]) & set(wanted)) / len(wanted))

    by_default = values(km.evaluate(shop, [model], task="ranking", ks=[2]))
    assert by_default["ease", task, "recall"] == pytest.approx(np.mean(recalls))
    chosen = km.evaluate(shop, [model], task="ranking", ks=[2], seen=seen)
    assert chosen.select("task", "seen").unique().rows() == [("full", seen)]
    assert values(chosen)["ease", "full", "recall"] == pytest.approx(np.mean(recalls))


@pytest.mark.parametrize(
    ("protocol", "horizon"),
    [("later", "later"), ("last-out", "next"), ("random", "later"), ("new-items", "later")],
)
def test_each_protocol_asks_with_its_horizon(example, protocol, horizon):
    asked = set()

    class ListeningScorer(PopularityScorer):
        def scores(self, users):
            asked.add(users.horizon)
            return super().scores(users)

    class Listening(km.Model):
        scorer_class = ListeningScorer

    km.evaluate(km.split(example, protocol), [Listening()], task="ranking")
    assert asked == {horizon}


@pytest.mark.slow
def test_the_baselines_come_by_default_where_they_apply(example, shop):
    def models(held, **options):
        return set(km.evaluate(held, task="ranking", **options)["model"])

    assert models(shop) == {"taste", "trending", "own-frequent"}
    assert models(shop, seen="exclude") == {"taste", "trending"}
    assert models(km.split(example, "last-out")) == {"taste"}


def test_a_log_of_repeats_alone_is_ranked():
    events = {"user": list("aabb"), "item": list("xxyy"), "timestamp": [1, 2, 1, 2]}
    data = km.Dataset.read(interactions=events)
    assert set(km.evaluate(data, ["own-frequent"], task="ranking")["task"]) == {"repeats", "all"}
    with pytest.raises(InputError, match="Only repeats"):
        km.evaluate(data, ["own-frequent"], seen="exclude")


def test_a_shuffled_graph_gives_each_item_all_that_another_had():
    names = [f"thing-{number}" for number in range(12)]
    items = {
        "item": names,
        "title": [f"Title {number}" for number in range(12)],
        "colour": ["red", "green", "blue"] * 4,
    }
    events = {"user": np.repeat(np.arange(6), 4), "item": names * 2}
    data = km.Dataset.read(interactions=events, items=items)
    texts = pl.DataFrame({"term": names, "property": "blurb", "text": names[::-1]})
    held = km.split(replace(data, graph=replace(data.graph, texts=texts)), "random")

    def described(data):
        facts = data.graph.triples()
        texts = data.graph.texts
        return [
            (
                label,
                facts.filter(subject=item)["object"].to_list(),
                texts.filter(term=item).row(0)[1:],
            )
            for item, label in zip(data.items.text, data.item_labels, strict=True)
        ]

    control = with_shuffled_graph(held, seed=0)
    real = described(held.train)
    shuffled = described(control.train)
    assert sorted(real) == sorted(shuffled)
    assert all(one != other for one, other in zip(real, shuffled, strict=True))
    assert control.train.interactions is held.train.interactions


@pytest.mark.slow
def test_a_twin_on_a_shuffled_graph_is_compared_with_its_own_model(example):
    held = km.split(example, "new-items")
    table = km.evaluate(held, ["popularity", "taste"], task="ranking", shuffled_graph=True)
    _, real, twin = table.filter(metric="NDCG", k=10).to_dicts()
    assert twin["model"] == "taste (shuffled graph)"
    assert twin["difference"] == pytest.approx(twin["value"] - real["value"])
    *_, line = comparison_result(table).lines()
    assert f"NDCG@10 of taste goes from {real['value']:.3f} to {twin['value']:.3f}" in line
    assert line.endswith("Your graph helps.")


def test_a_control_that_would_show_nothing_is_refused(example, shop):
    with pytest.raises(InputError, match="None of these models uses the graph"):
        km.evaluate(example, ["ease"], shuffled_graph=True)
    with pytest.raises(InputError, match="no graph to shuffle"):
        km.evaluate(shop, shuffled_graph=True)


def test_an_unknown_model(example):
    with pytest.raises(UnknownIdError, match="Did you mean 'ease'"):
        km.evaluate(example, {"mine": "EASE"})


def test_ranking_on_movielens(movielens):
    held = km.split(movielens, "last-out")
    value = values(km.evaluate(held, ["popularity", "item-knn", "taste"], task="ranking", ks=[10]))
    assert value["popularity", "sampled", "HR"] == pytest.approx(0.547, abs=0.03)
    assert value["item-knn", "sampled", "HR"] == pytest.approx(0.666, abs=0.03)
    assert value["taste", "full", "NDCG"] >= 2.3 * value["item-knn", "full", "NDCG"]


def test_rating_on_movielens(real_data):
    data = km.Dataset.read(Path(__file__).parents[2] / "benchmarks/datasets/ml-small-papers.toml")
    models = ["usual-rating", "rating-graph", "taste-rating"]
    value = values(km.evaluate(km.split(data, "random"), models, task="rating"))
    assert value["usual-rating", "rating", "RMSE"] == pytest.approx(0.968, abs=0.02)
    assert value["rating-graph", "rating", "accuracy"] >= 0.31
    assert value["taste-rating", "rating", "accuracy"] >= 0.385
    assert value["taste-rating", "rating", "RMSE"] <= 0.845
