"""A model that keeps what it has derived as items are added, against one that derives it anew."""

from dataclasses import replace

import numpy as np
import pytest

import kgmotif as km
from kgmotif.arrays import Ragged
from kgmotif.data.text_lookup import PlacesByText
from kgmotif.features import facts
from kgmotif.features.matrix import ItemFeatures
from kgmotif.models.taste import profile
from kgmotif.recommend.model import with_items
from tests.features.test_paths import planted

FILMS = [
    {"item": "a", "label": "The Big Fargo", "facts": {"director": "Joel Coen", "genre": "Crime"}},
    {"item": "b", "facts": {"actor": ["Nobody Known", "Frances McDormand"], "mood": "bleak"}},
    {"item": "c", "facts": {"^admires": "Joel Coen", "actor": "Nobody Known", "decade": 1996}},
    {"item": "d"},
]
WITH_PATHS = [{"item": "a", "facts": {"director": "d240"}}, {"item": "b", "facts": {"genre": "x"}}]


def anew(model, data):
    """The model for a copy of this data, from which it can inherit nothing."""
    return with_items(model, replace(data, graph=replace(data.graph)))


def answers(model, user):
    asked = [{"user": user}, {"user": user, "horizon": "next"}, {"history": ["a", "b"]}]
    rows = [row for options in asked for row in model.recommendations(k=999, **options)]
    texts = [[reason["text"] for reason in row["reasons"]] for row in rows]
    return [row["item"] for row in rows], texts, pytest.approx([row["score"] for row in rows])


def assert_alike_one_by_one(model, store, items, user):
    with km.Live(model, store) as live:
        for item in items:
            live.add_items(item)
            live.recommendations(user)
        grown = live.refresh().model
    assert grown.data.keeps_items_of(model.data)
    assert grown.scorer.features.fitted is model.scorer.features
    ranked, texts, scores = answers(anew(model, grown.data), user)
    found = answers(grown, user)
    assert (found[0], found[1], found[2].expected) == (ranked, texts, scores)
    whole = ItemFeatures.of(grown.data, model.scorer.features.keys, grown.scorer.catalogue.words)
    np.testing.assert_equal(grown.scorer.features.by_feature, whole.by_feature)
    every_fact = grown.scorer.catalogue.features
    whole = anew(model, grown.data).scorer.catalogue.features
    for name in ("keys", "by_item", "by_feature"):
        np.testing.assert_equal(getattr(every_fact, name), getattr(whole, name))
    with km.Live(model, store) as restarted:
        together = restarted.refresh().model.data.graph
    assert together.nodes.text.equals(grown.data.graph.nodes.text)
    assert together.labels.equals(grown.data.graph.labels)
    assert together.triples().equals(grown.data.graph.triples())


def test_items_that_come_one_by_one_are_as_if_all_were_derived_anew(taste, store):
    assert_alike_one_by_one(taste, store, FILMS, "viewer-1")


def test_so_are_their_paths(store):
    model = km.Taste(epochs=2, width=8).fit(planted())
    assert model.scorer.features.paths
    assert_alike_one_by_one(model, store, WITH_PATHS, "u0")


@pytest.mark.parametrize(
    "change",
    [
        {"item": "a", "facts": {"genre": "Romance"}},
        {"item": "fargo", "label": "Brainerd"},
        {"item": "Person:Joel Coen"},
        {"item": "b", "facts": {"sequel": "a"}},
    ],
)
def test_a_post_that_bears_on_an_earlier_item_inherits_nothing(live, change):
    live.add_items(FILMS[0])
    before = live.refresh().model.data
    live.add_items(change)
    assert not live.refresh().model.data.keeps_items_of(before)


@pytest.mark.parametrize("item", ["a", "fargo"])
def test_to_retire_an_item_and_bring_it_back_leaves_the_graph_alone(live, item):
    live.add_items(FILMS[0])
    graph = live.refresh().model.data.graph
    live.retire_item(item)
    assert live.refresh().model.data.retired == {item}
    live.add_items({"item": item})
    assert not live.refresh().model.data.retired
    assert live.refresh().model.data.graph is graph


def test_values_are_found_after_a_post_without_indexing_the_earlier_ones(live, monkeypatch):
    def items_with(value):
        return set(live.recommend(history=[], k=999, require=value)["item"])

    def noting(texts):
        indexed.extend(texts)
        return PlacesByText(texts)

    by_joel = items_with("director=joel coen")
    indexed = []
    monkeypatch.setattr(facts, "PlacesByText", noting)
    for item in FILMS:
        live.add_items(item)
        assert items_with("director=joel coen") == by_joel | {"a"}
    assert items_with("NOBODY KNOWN") == {"b", "c"}
    assert items_with("^admires=joel coen") == {"c"}
    assert "nobody known" in indexed
    assert "ethan coen" not in indexed


def test_twins_of_the_fit_are_not_named_of_an_item_that_has_only_one(taste, live):
    def directors(model):
        features = model.scorer.features
        joel = features.edges.struct.unnest().with_row_index()
        joel = joel.filter(predicate="director", object="Person:Joel Coen")["index"].to_numpy()
        return features.with_twins(Ragged.of([joel]), 3).values

    assert len(directors(taste)) == 2
    live.add_items({"item": "both", "facts": {"director": ["Joel Coen", "Ethan Coen"]}})
    assert len(directors(live.refresh().model)) == 2
    live.add_items(FILMS[0])
    assert len(directors(live.refresh().model)) == 1


def test_a_profile_after_a_post_indexes_all_items_only_if_it_needs_the_new_one(
    taste, live, monkeypatch
):
    monkeypatch.setattr(profile, "_BEST_ITEMS", 5)
    live.add_items(FILMS[3])
    grown = live.refresh().model
    assert len(grown.profile("viewer-1")) == len(taste.profile("viewer-1")) > 0
    assert "index" not in vars(grown.scorer.features)
    live.add_items(FILMS[0])
    [first, *_] = live.refresh().model.profile(history=["fargo", "a"])
    assert set(first.items) == {"fargo", "a"}
