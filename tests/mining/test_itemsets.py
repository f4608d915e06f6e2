import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgmotif.arrays import Ragged
from kgmotif.compiled import stop_flag
from kgmotif.mining.graph_database import GraphDatabase
from kgmotif.mining.itemsets.methods import database_of, mine_itemsets
from kgmotif.mining.itemsets.stars import Stars
from kgmotif.mining.methods import find_subgraphs
from kgmotif.mining.query import Query
from kgmotif.mining.settings import METHODS, MiningSettings
from kgmotif.patterns.mine import mine
from tests.mining.oracle import graph_of, plain_itemsets

MAX_EDGES = st.sampled_from([None, None, 1, 2, 3])


def settings_of(method, max_edges=None):
    return MiningSettings.of(method, max_edges, 10**6, 10**6, 10**5)


def as_database(baskets, minimum):
    rows = Ragged.of([np.array(sorted(basket), np.int32) for basket in baskets])
    return database_of(rows, np.arange(len(baskets), dtype=np.int32), minimum, np.zeros(64, "i4"))


def as_dict(sets):
    found = {frozenset(sets.facts.row(i).tolist()): n for i, n in enumerate(sets.counts.tolist())}
    assert len(found) == len(sets.counts)
    return found


def mined(baskets, minimum, method, max_edges=None):
    settings = settings_of(method, max_edges)
    return as_dict(mine_itemsets(as_database(baskets, minimum), minimum, settings, stop_flag()))


BASKETS = st.lists(st.frozensets(st.integers(0, 6)), min_size=1, max_size=12)


@given(BASKETS, st.sampled_from([1, 25]), st.integers(1, 3), MAX_EDGES)
def test_exact_sets_are_those_of_brute_force(baskets, copies, minimum, max_edges):
    # With copies, a set of units takes several words.
    baskets, minimum = baskets * copies, minimum * copies
    for method in ("all", "closed"):
        expected = plain_itemsets(baskets, minimum, method, max_edges)
        assert mined(baskets, minimum, method, max_edges) == expected


@pytest.mark.parametrize(("method", "target"), [("all", "s"), ("closed", "c")])
def test_exact_sets_are_those_of_pyfim(method, target):
    fim = pytest.importorskip("fim")
    held = np.random.default_rng(0).random((300, 40)) < np.linspace(0.02, 0.6, 40)
    # With an empty basket no set is in all of them, which pyfim would leave out.
    baskets = [[], *(np.flatnonzero(row).tolist() for row in held)]
    expected = {frozenset(facts): n for facts, n in fim.fpgrowth(baskets, target=target, supp=-12)}
    assert len(expected) > 5_000
    assert mined(baskets, 12, method) == expected


@st.composite
def star_rows(draw):
    """Facts in both directions, and leaves that several facts reach."""
    random = draw(st.randoms(use_true_random=True))
    rows = []
    for film in (f"m{number}" for number in range(random.randint(2, 14))):
        rows += [(film, "type", "Film"), (film, "p", random.choice("abc"))]
        for _ in range(random.randint(0, 6)):
            fact = (film, random.choice("pq"), random.choice("aabbcd"))
            rows.append(fact if random.random() < 0.8 else fact[::-1])
    return rows


def described(found):
    """No label repeats in a star, so labels can stand for nodes."""
    patterns = []
    for row in range(found.n_patterns):
        labels, triples, supporting = (rows.row(row).tolist() for rows in found)
        edges = zip(triples[::3], triples[1::3], triples[2::3], strict=True)
        patterns.append(
            (sorted(labels), sorted((labels[s], p, labels[t]) for s, p, t in edges), supporting)
        )
    return sorted(patterns)


@pytest.mark.parametrize("method", METHODS)
@given(star_rows(), st.integers(1, 3), MAX_EDGES)
def test_the_star_route_gives_what_the_general_one_gives(method, rows, minimum, max_edges):
    database, settings = (
        GraphDatabase.of(graph_of(rows), Query("Film")),
        settings_of(method, max_edges),
    )
    general = find_subgraphs(database.units, database.arc_types, minimum, settings)
    special = Stars.of(database.units, database.arc_types).mine(minimum, settings)
    assert described(special) == described(general)


@pytest.mark.parametrize(
    "options", [{"max_depth": 2}, {"abstract": "actor"}, {"abstract_start": False}]
)
def test_other_units_are_not_taken_for_stars(options):
    graph = graph_of("m type Film; n type Film; m actor a b; n actor a; a born York")
    database = GraphDatabase.of(graph, Query("Film", **options))
    assert Stars.of(database.units, database.arc_types) is None


def test_a_class_of_the_start_does_not_count_as_an_edge():
    graph = graph_of("A subClassOf U; a type A; b type U; a p x; b p x")
    found = mine(graph, Query("U", specific_types=True), min_count=1, method="all", max_edges=1)
    assert [(one.nodes[0].term, one.count) for one in found] == [("U", 2), ("A", 1)]
