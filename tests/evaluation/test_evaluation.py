import numpy as np
import polars as pl
import pytest
from scipy.stats import binomtest

import kgmotif as km
from kgmotif.errors import InputError, UnknownIdError
from kgmotif.evaluation.metrics import mean_with_interval, ndcg
from kgmotif.evaluation.ranks import held_out_ranks, sample_rivals
from kgmotif.evaluation.splits import last_out


def dataset(**columns):
    return km.Dataset.read(interactions=pl.DataFrame(columns))


def held_out(split):
    items = split.train.items.take(split.held_out)
    return dict(zip(split.train.users.take(split.users), items, strict=True))


def test_the_last_event_is_held_out_with_all_its_repeats():
    data = dataset(user=list("aaaab"), item=list("xyzxy"), timestamp=[1, 2, None, 9, 1])
    split = last_out(data)
    assert held_out(split) == {"a": "x"}
    assert split.train.interactions.to_frame()["item"].to_list() == ["z", "y", "y"]


def test_ties_are_shuffled_only_when_their_order_gives_the_answer_away():
    users = np.repeat(np.arange(40), 6)
    ascending = dataset(user=users, item=np.tile(np.arange(6), 40), timestamp=1)
    assert set(held_out(last_out(ascending, ties="keep")).values()) == {"5"}
    assert len(set(held_out(last_out(ascending)).values())) > 3
    mixed = dataset(user=users, item=np.tile([3, 1, 4, 0, 5, 2], 40), timestamp=1)
    assert set(held_out(last_out(mixed)).values()) == {"2"}


def test_ranks_equal_a_count_through_the_public_interface(example):
    split = last_out(example)
    model, rivals = km.Popularity().fit(split.train), sample_rivals(split, 99, seed=0)
    ranks = held_out_ranks(model, split, rivals)
    for row, (user, item) in list(enumerate(held_out(split).items()))[::25]:
        scores = dict(model.recommend(user, k=1000).select("item", "score").rows())
        sampled = example.items.take(rivals.row(row))
        assert sampled.n_unique() == 99
        assert item not in sampled
        # Popularity has many ties, which count against the item.
        assert ranks["full"][row] == sum(score >= scores[item] for score in scores.values())
        assert ranks["sampled"][row] == 1 + sum(scores[each] >= scores[item] for each in sampled)


@pytest.mark.parametrize("hits", [0, 3, 50])
def test_the_interval_of_a_hit_rate_is_wilsons(hits):
    expected = binomtest(hits, 50).proportion_ci(method="wilson")
    _, *interval = mean_with_interval((np.arange(50) < hits).astype(float))
    assert interval == pytest.approx(list(expected), abs=1e-6)


def test_the_interval_of_ndcg_covers_the_truth():
    gains = ndcg(np.arange(1, 101), 10)
    samples = np.random.default_rng(0).choice(gains, (2000, 300))
    intervals = [mean_with_interval(sample)[1:] for sample in samples]
    assert 0.93 < np.mean([low <= gains.mean() <= high for low, high in intervals]) < 0.97


def test_the_table_has_every_figure_and_leaves_models_unfitted(example):
    model = km.Taste()
    table = km.evaluate(example, [model, "popularity"])
    assert table.select("model", "ranking", "metric", "k").n_unique() == len(table) == 24
    assert table.select((pl.col("value").is_between("low", "high")).all()).item()
    hits = table.filter(ranking="full", metric="HR", k=10)
    assert hits["low"][0] > hits["high"][1]
    assert not hasattr(model, "parameters")


def test_mistakes(example):
    with pytest.raises(UnknownIdError, match="Did you mean 'ease'"):
        km.evaluate(example, ["EASE"])
    with pytest.raises(InputError, match="nothing to hold out"):
        km.evaluate(dataset(user=["a"], item=["x"]), ["ease"])


def test_movielens_figures(movielens):
    table = km.evaluate(movielens, ["popularity", "ease", "taste"], ks=[10])
    value = {row[:3]: row[3] for row in table.select("model", "ranking", "metric", "value").rows()}
    assert value["popularity", "sampled", "HR"] == pytest.approx(0.547, abs=0.03)
    assert value["ease", "sampled", "HR"] == pytest.approx(0.720, abs=0.03)
    assert value["taste", "full", "NDCG"] >= 1.3 * value["ease", "full", "NDCG"]
