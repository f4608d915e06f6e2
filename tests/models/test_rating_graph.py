import numpy as np
import polars as pl
import pytest

import kgmotif as km
from kgmotif.models.rating.entropy import Entropies

# The 2021 paper's Table 3: each triple's frequency and NTE at rating 3.0, then at 4.0.
TABLE_3 = np.array(
    [
        *[(0, 0.000, 2, 0.031)] * 4,
        *[(2, 0.046, 0, 0.000)] * 8,
        (3, 0.069, 0, 0.000),
        (12, 0.278, 0, 0.000),
        (4, 0.093, 2, 0.031),
        (0, 0.000, 5, 0.077),
        (4, 0.093, 0, 0.000),
        (2, 0.046, 3, 0.046),
        (8, 0.185, 5, 0.077),
        (8, 0.185, 6, 0.092),
        (26, 0.601, 26, 0.399),
        (3, 0.069, 2, 0.031),
    ]
)
# Table 4: the shared and added facts that fit each row, and its similarities, at 3.0 and at 4.0.
TABLE_4 = [
    ((6, 3), (0, 3), (4.011, 1.888)),
    ((6, 5), (1, 2), (3.894, 3.967)),
    ((4, 2), (1, 3), (1.894, 0.888)),
    ((5, 2), (1, 4), (2.894, 0.808)),
    ((4, 2), (0, 2), (2.011, 0.967)),
    ((2, 3), (1, 0), (-0.106, 2.126)),
]


def test_table_3():
    entropies = Entropies.of(TABLE_3[:, ::2])
    assert entropies.nte == pytest.approx(TABLE_3[:, 1::2], abs=5e-4)
    # The printed totals and RGE (102, 65; 0.611, 0.389) disagree with the table's own columns.
    assert entropies.rge == pytest.approx([86 / 143, 57 / 143])
    assert entropies.nte.sum(axis=0) == pytest.approx([1.989, 0.874], abs=5e-4)
    assert entropies.ante == pytest.approx([0.117, 0.079], abs=5e-4)


@pytest.mark.parametrize(("shared", "added", "printed"), TABLE_4)
def test_table_4(shared, added, printed):
    entropies = Entropies.of(TABLE_3[:, ::2])
    found = entropies.similarities(np.array(shared), np.zeros(2), np.array(added), "table")
    assert found == pytest.approx(printed, abs=6e-4)


def contracted(items, minimum, chunk=frozenset()):
    """Plain chunking of sets of facts: how many items each fact is contracted in."""
    counts, left = {}, list(items)
    while True:
        facts = sorted({fact for item in left for fact in item} - chunk)
        best = max(facts, key=lambda fact: sum(fact in item for item in left), default=None)
        group = [item for item in left if best in item]
        if len(group) < minimum:
            return counts
        left = [item for item in left if best not in item]
        for fact, count in (
            contracted(group, minimum, chunk | {best}) | {best: len(group)}
        ).items():
            counts[fact] = counts.get(fact, 0) + count


def plain_prediction(rated, item):
    """The ratings that the paper's text allows; more than one where it leaves a tie."""
    graphs = {level: contracted([f for f, r in rated if r == level], 2) for _, level in rated}
    graphs = {level: graph for level, graph in graphs.items() if graph}
    known = item & {fact for graph in graphs.values() for fact in graph}
    similarity = {}
    for level, graph in graphs.items() if known else ():
        rge = sum(graph.values()) / sum(sum(each.values()) for each in graphs.values())
        nte = {fact: rge * count / max(graph.values()) for fact, count in graph.items()}
        deleted = sum(cost for fact, cost in nte.items() if fact not in item)
        added = len(known - set(graph)) * np.mean(list(nte.values()))
        similarity[level] = rge * len(known & set(graph)) - deleted - added
    options = list(similarity.items()) or [(level, -len(facts ^ item)) for facts, level in rated]
    best = {level for level, value in options if value > max(v for _, v in options) - 1e-9}
    times = {level: sum(rating == level for _, rating in rated) for level in best}
    return {level for level in best if times[level] == max(times.values())}, bool(known)


@pytest.mark.slow
def test_predictions_equal_a_plain_reading_of_the_paper(example):
    model, routes = km.RatingGraph().fit(example), set()
    facts = example.graph.triples().group_by("subject").agg("predicate", "object")
    facts = {item: set(zip(*columns, strict=True)) for item, *columns in facts.rows()}
    for user in example.users.text[:12]:
        events = example.interactions.to_frame().filter(user=user).select("item", "rating")
        rated = [(facts[item], rating) for item, rating in events.rows()]
        table = model.score([(user, item) for item in facts])
        assert table["expected"].equals(table["predicted"])
        for item, predicted in table.select("item", "predicted").rows():
            allowed, by_graphs = plain_prediction(rated, facts[item])
            assert predicted in allowed
            routes.add(by_graphs)
    assert routes == {True, False}


@pytest.fixture(scope="module")
def small():
    events = pl.DataFrame({"user": "u", "item": list("abcde"), "rating": [90, 90, 10, 30, 30]})
    rows = [
        row.split()
        for row in ["a by joel", "b by joel", "c by wes", "x by joel", "y by wes", "z label Z"]
    ]
    facts = pl.DataFrame(rows, ["subject", "predicate", "object"], orient="row")
    return km.RatingGraph().fit(km.Dataset.read(interactions=events, graph=facts))


def test_each_route_explains_itself_on_any_scale(small):
    by_graph, by_neighbour, by_habit = (small.explain("u", item) for item in "xyz")
    assert (by_graph.score, by_neighbour.score) == (90, 10)
    shared, whole = by_graph.reasons
    assert (shared.kind, shared.contribution, set(shared.evidence)) == ("pattern", 0, {"a", "b"})
    assert "you gave 90 to 2" in shared.text
    assert whole.contribution == 90
    assert by_neighbour.reasons[0].evidence == ("c",)
    assert by_habit.score in (30, 90)
    assert "most common" in by_habit.reasons[0].text
    assert [pattern.count for pattern in small.profile("u")] == [2]
