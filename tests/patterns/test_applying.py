"""Patterns in other graphs, and as features for scikit-learn."""

import pickle
import random

import numpy as np
import pandas as pd
import pyoxigraph
import pytest
from hypothesis import given, settings
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import kgmotif as km
from kgmotif.sklearn import PatternFeatures
from tests.mining.oracle import graph_of, random_queries, random_rows
from tests.mining.test_contrast import baskets_graph, collection_of, random_molecules
from tests.patterns.test_contrast import BROADER, HEAD

ONTOLOGY = """:Dog rdfs:subClassOf :Pet . :Cat rdfs:subClassOf :Pet .
:Vet rdfs:subClassOf :Owner . :owns owl:inverseOf :ownedBy . :weight rdfs:subPropertyOf :size .
"""


def units_by_pattern(matches):
    return [{matches.units[row] for row in np.flatnonzero(column)} for column in columns(matches)]


def columns(result):
    return result.to_matrix().toarray().T


@settings(max_examples=15)
@given(random_rows(), random_queries())
def test_a_graph_with_other_indices_gives_the_same_units(rows, query):
    found = km.mine(graph_of(rows), query, min_count=1, method="all", max_edges=3)
    other = graph_of([*rows, ("a0", "aa", "a1"), ("a0", "type", "A0")])
    assert units_by_pattern(found.apply(other)) == [set(pattern.units) for pattern in found]


def test_the_mined_graphs_thesaurus_holds_for_new_units(tmp_path):
    old = tmp_path / "old.ttl"
    old.write_text(f"""{HEAD} :dogs {BROADER} :mammals . :cats {BROADER} :mammals .
        :bats {BROADER} :mammals . :a a :Book ; :on :dogs . :b a :Book ; :on :cats .""")
    new = tmp_path / "new.ttl"
    new.write_text(f"""{HEAD} :pugs {BROADER} :dogs . :c a :Book ; :on :pugs .
        :d a :Book ; :on :bats . :e a :Book ; :on :ferns .""")
    found = km.mine(km.Graph.read(old), km.Query("Book"), min_count=2)
    expected = {"http://e.org/c", "http://e.org/d"}
    assert units_by_pattern(found.apply(km.Graph.read(new))) == [expected]


def owners(rng, prefix, n, link, lightest):
    lines = []
    for owner in (f":{prefix}{number}" for number in range(n)):
        lines.append(f"{owner} a {rng.choice([':Owner', ':Vet'])} ; :age {rng.randint(20, 26)} .")
        for pet in (f"{owner}-{number}" for number in range(rng.randint(0, 2))):
            weight = lightest + rng.randint(0, 20)
            lines.append(link.format(owner=owner, pet=pet))
            lines.append(f"{pet} a {rng.choice([':Dog', ':Cat'])} ; :weight {weight} .")
    return "\n".join(lines)


@pytest.mark.parametrize("specific_types", [False, True])
def test_another_graph_gives_what_the_patterns_queries_give(tmp_path, specific_types):
    """It has other quantiles, the inverse property and no ontology."""
    rng = random.Random(0)
    old = tmp_path / "old.ttl"
    old.write_text(HEAD + ONTOLOGY + owners(rng, "a", 30, "{owner} :owns {pet} .", 0))
    new = tmp_path / "new.ttl"
    new.write_text(HEAD + owners(rng, "b", 20, "{pet} :ownedBy {owner} .", 8))
    query = km.Query("Owner", abstract=["Pet", "Dog"], max_depth=2, specific_types=specific_types)
    found = km.mine(km.Graph.read(old, bins=3), query, min_count=2, method="all", max_edges=2)
    store = pyoxigraph.Store()
    store.load(path=new)
    expected = [{row["unit"].value for row in store.query(pattern.sparql)} for pattern in found]
    assert sum(map(bool, expected)) > len(found) / 2
    assert units_by_pattern(found.apply(km.Graph.read(new))) == expected


def test_hierarchies_and_dates_are_those_of_the_mined_graph(tmp_path):
    def documents(topics, years):
        skos = "<http://www.w3.org/2004/02/skos/core#broader>"
        date = "<http://www.w3.org/2001/XMLSchema#date>"
        lines = [HEAD, *(f":{topic} {skos} :animals ." for topic in topics)]
        for n, (topic, year) in enumerate(zip(topics, years, strict=True)):
            lines.append(f":d{n} a :Doc ; :about :{topic} ; :on '{year}-05-01'^^{date} .")
        (tmp_path / "docs.ttl").write_text("\n".join(lines))
        return km.Graph.read(tmp_path / "docs.ttl", bins=2)

    old = documents(["cats", "dogs", "cows", "hens"], [1990, 1991, 2000, 2001])
    found = km.mine(old, km.Query("Doc"), min_count=2, method="all", max_edges=1)
    matches = found.apply(documents(["bees", "ants", "owls"], [1999, 2010, 2020]))
    held = {
        one.nodes[1].label: int(n) for one, n in zip(found, columns(matches).sum(1), strict=True)
    }
    assert held == {"animals or narrower": 3, "before 1996": 0, "1996 or later": 3}


def test_two_classes_of_a_node_are_both_needed():
    graph = graph_of("u type U; u has x; x type A B; v type U; v has y z; y type A; z type B")
    found = km.mine(graph, km.Query("U", abstract=["A", "B"]), min_count=1, method="all")
    other = graph_of("w type U; w has y z; y type A; z type B")
    assert columns(found.apply(other))[:, 0].tolist() == ["v" in one.units for one in found]


def test_a_collection_is_matched_by_its_labels(tmp_path):
    units = random_molecules(random.Random(0), 12)
    found = km.mine(collection_of(units, tmp_path / "a.gspan"), min_count=2, method="all")
    other = collection_of({"new": ([-5, -5], [(0, -5, 1)]), **units}, tmp_path / "b.gspan")
    matches = found.apply(other, ["7", "new", 3, "7"])
    assert matches.units == ["7", "new", "3", "7"]
    assert units_by_pattern(matches) == [{"3", "7"} & set(pattern.units) for pattern in found]
    with pytest.raises(km.UnknownIdError, match="Unknown unit 'old'"):
        found.apply(other, "old")
    with pytest.raises(km.InputError, match="collection"):
        found.apply(graph_of("a p b"))


def test_a_graph_without_units_is_refused():
    found = km.mine(graph_of("u type U; u has x"), km.Query("U"), min_count=1)
    assert found.apply(graph_of("v type U")).to_frame().is_empty()
    with pytest.raises(km.InputError, match="no member of U"):
        found.apply(graph_of("v type V; v has x"))


@pytest.fixture(scope="module")
def baskets():
    has = np.random.default_rng(0).random((120, 150)) < 0.3
    units = {f"u{n}": [f"f{fact}" for fact in np.flatnonzero(row)] for n, row in enumerate(has)}
    return baskets_graph(units), list(units), has


def test_cross_validation_finds_a_signal_and_none_in_noise(baskets):
    graph, ids, has = baskets
    features = PatternFeatures(graph, km.Query("Basket"), top=20, max_edges=1)
    model = make_pipeline(features, LogisticRegression())
    assert cross_val_score(model, ids, has[:, 0] | has[:, 1], cv=3).mean() > 0.85
    noise = np.arange(len(ids)) % 2
    leaked = cross_val_score(LogisticRegression(), features.fit_transform(ids, noise), noise, cv=3)
    assert cross_val_score(model, ids, noise, cv=3).mean() < 0.62 < leaked.mean()


def test_the_transformer_keeps_scikit_learns_conventions(baskets):
    graph, ids, has = baskets
    features = PatternFeatures(graph, km.Query("Basket"), top=1, max_edges=2)
    with pytest.raises(NotFittedError):
        features.transform(ids)
    table = pd.DataFrame({"id": ids, "y": has[:, 0] & has[:, 1]})
    both = make_column_transformer((clone(features), ["id"])).set_output(transform="pandas")
    fitted = pickle.loads(pickle.dumps(both.fit(table[:80], table["y"][:80])))
    [(name, column)] = fitted.transform(table[80:]).items()
    assert name.startswith("patternfeatures__true: Baskets")
    assert column.tolist() == table["y"][80:].tolist()
    with pytest.raises(km.InputError, match="one label for each"):
        features.fit(ids, [1, 2])
    with pytest.raises(km.InputError, match="one column"):
        features.fit(table, table["y"])


def test_the_transformer_keeps_the_target_out(baskets):
    graph, ids, has = baskets
    rows = [(unit, "y", str(label)) for unit, label in zip(ids, has[:, 0], strict=True)]
    graph = graph_of([*graph.triples().rows(), *rows, *((u, "type", "Basket") for u in ids)])
    features = PatternFeatures(graph, km.Query("Basket"), target="y", top=4, max_edges=1)
    assert {p.edges[0].predicate for p in features.fit(ids, has[:, 0]).patterns_} == {"has"}
