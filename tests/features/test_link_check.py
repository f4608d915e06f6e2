from pathlib import Path

import numpy as np
import polars as pl
import pytest

import kgmotif as km
from kgmotif.features.link_check import check_links


def with_wrong_links(data, seed):
    names = data.items.text
    wrong = pl.col("item").replace(names, names.shuffle(seed))
    events = data.interactions.to_frame().with_columns(wrong)
    return km.Dataset.read(interactions=events, graph=data.graph)


def test_right_links_pass_and_wrong_ones_are_flagged(example):
    assert check_links(example).verdict == "helps"
    assert check_links(example) == check_links(example)
    for seed in range(3):
        check = check_links(with_wrong_links(example, seed))
        assert (check.verdict, check.ratio) == ("no help", pytest.approx(1, abs=0.15))


def test_the_figures_of_a_planted_case():
    """Each user has all 11 items of one genre: alike by 1, and by 10 in 109 when shuffled."""
    items = np.arange(110)
    events = pl.concat(pl.DataFrame({"user": items // 11 * 3 + n, "item": items}) for n in range(3))
    table = pl.DataFrame({"item": items, "genre": [f"g{n // 11}" for n in items]})
    check = check_links(km.Dataset.read(interactions=events, items=table))
    assert (check.items, check.likeness) == (110, pytest.approx(1))
    assert check.shuffled_likeness == pytest.approx(10 / 109, rel=0.1)


@pytest.mark.parametrize("n_users", [1, 3, 10, 20, 30, 50])
def test_few_events_raise_no_false_alarm(example, n_users):
    events = example.interactions.to_frame()
    for seed in range(3):
        users = example.users.text.sample(n_users, seed=seed).implode()
        few = events.filter(pl.col("user").is_in(users))
        verdict = check_links(km.Dataset.read(interactions=few, graph=example.graph)).verdict
        assert verdict == "cannot tell" or (verdict == "helps" and n_users > 10)


def test_without_facts_it_cannot_tell(example):
    assert check_links(km.Dataset.read(interactions=example.interactions)).verdict == "cannot tell"


def test_real_data(real_data, movielens):
    lastfm = real_data / "lastfm"
    plays = km.TableSource(lastfm / "user_artists.dat", columns={"item": "artistID"})
    for data in (
        movielens,
        km.Dataset.read(Path(__file__).parents[2] / "benchmarks/datasets/dbbook.toml"),
        km.Dataset.read(interactions=plays, items=lastfm / "user_taggedartists.dat"),
    ):
        assert check_links(data).verdict == "helps"
    wrong = km.Dataset.read(real_data / "recbole-ml-100k/ml-100k.kg")
    assert check_links(wrong).verdict == "no help"
