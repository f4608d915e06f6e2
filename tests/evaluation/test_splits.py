from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import kgmotif as km
from kgmotif.errors import InputError

SPLITS = [{}, {"protocol": "random"}, {"protocol": "new-items"}, {"at": "2024-10-01"}]


def dataset(**columns):
    return km.Dataset.read(interactions=pl.DataFrame(columns))


def pairs(events):
    return set(events.to_frame().select("user", "item").rows())


def test_the_last_event_is_held_out_with_all_its_repeats():
    held = km.split(dataset(user=list("aaaab"), item=list("xyzxy"), timestamp=[1, 2, None, 9, 1]))
    assert pairs(held.test) == {("a", "x")}
    assert held.train.interactions.to_frame()["item"].to_list() == ["z", "y", "y"]
    assert held.train.items.text.to_list() == ["y", "z"]


def test_ties_are_shuffled_only_when_their_order_gives_the_answer_away():
    def last_items(order, **options):
        data = dataset(user=np.repeat(np.arange(40), 6), item=np.tile(order, 40), timestamp=1)
        return {item for _, item in pairs(km.split(data, **options).test)}

    assert last_items(np.arange(6), ties="keep") == {"5"}
    assert len(last_items(np.arange(6))) > 3
    assert last_items([3, 1, 4, 0, 5, 2]) == {"2"}


@pytest.mark.parametrize("options", SPLITS)
def test_repeated_events_are_on_one_side(example, options):
    events = example.interactions.to_frame()
    earlier = events.with_columns(pl.col("timestamp") - 30 * 86400)
    held = km.split(km.Dataset.read(interactions=pl.concat([events, earlier])), **options)
    train, test = pairs(held.train.interactions), pairs(held.test)
    assert not train & test
    assert train | test == pairs(example.interactions)


def test_each_protocol_holds_out_what_it_says(example):
    lengths = example.interactions.histories.lengths
    assert (
        km.split(example, "random").test.histories.lengths.tolist()
        == np.round(lengths / 5).tolist()
    )

    held = km.split(example, "new-items")
    assert len(held.candidates) == 30
    assert set(held.candidates) == set(held.test.histories.values)
    assert not set(held.candidates) & set(held.train.interactions.histories.values)

    held = km.split(example, at="2024-10-01")
    assert held.train.interactions.timestamps.max() < 1727740800 <= held.test.timestamps.min()

    held = km.split(example, "random", min_rating=4)
    assert held.train.interactions.ratings.min() == held.test.ratings.min() == 4


def test_given_test_events_lose_what_training_has_and_unknown_users():
    test = pl.DataFrame({"user": list("aabc"), "item": list("xnyx")})
    held = km.split(dataset(user=list("aab"), item=list("xyx")), test=test)
    assert pairs(held.test) == {("a", "n"), ("b", "y")}


@pytest.mark.parametrize("options", [{}, {"at": "2024-10-01"}])
@pytest.mark.parametrize("model", [km.Taste(epochs=2), km.TasteRating(), km.Ease()], ids=repr)
def test_nothing_learned_depends_on_the_test_events(example, model, options, tmp_path):
    """Give every test event another rating and a new item: the model file keeps every byte."""
    held = km.split(example, **options)
    altered = held.test.to_frame().with_columns(item="new-" + pl.col("item"), rating=pl.lit(0.25))
    events = pl.concat([held.train.interactions.to_frame(), altered])
    other = km.split(km.Dataset.read(interactions=events, graph=example.graph), **options)
    assert not pairs(other.test) & pairs(held.test)
    for name, each in (("one", held), ("other", other)):
        model.fit(each.train).save(tmp_path / name)
    assert (tmp_path / "one").read_bytes() == (tmp_path / "other").read_bytes()


def test_mistakes(example):
    with pytest.raises(InputError, match="too few"):
        km.split(dataset(user=["a"], item=["x"]))
    with pytest.raises(InputError, match="only one of"):
        km.split(example, "random", at=5)
    untimed = replace(example.interactions, timestamps=np.full(len(example.interactions), np.nan))
    with pytest.raises(InputError, match="no timestamps"):
        km.split(replace(example, interactions=untimed), at=5)


def test_a_later_repeat_does_not_rewrite_the_past():
    data = dataset(user="a", item=list("xyzx"), rating=[1, 3, 3, 5], timestamp=[10, 20, 200, 300])
    held = km.split(data, at=100)
    assert held.train.interactions.to_frame().rows() == [("a", "x", 1, 10), ("a", "y", 3, 20)]
    assert pairs(held.test) == {("a", "z")}


def test_a_user_known_only_by_their_facts_is_tested():
    events = pl.DataFrame({"user": list("aab"), "item": list("xyx")})
    users = pl.DataFrame({"user": list("abc"), "club": ["chess", "judo", "chess"]})
    test = pl.DataFrame({"user": list("cd"), "item": list("yy")})
    held = km.split(km.Dataset.read(interactions=events, users=users), test=test)
    assert pairs(held.test) == {("c", "y")}


def test_zero_is_a_time_to_split_at():
    events = {"user": ["a", "b", "a"], "item": ["x", "y", "y"], "timestamp": [-9, -5, 7]}
    held = km.split(km.Dataset.read(interactions=pl.DataFrame(events)), at=0)
    assert (len(held.train.interactions), len(held.test)) == (2, 1)
