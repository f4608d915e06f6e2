import re

import pytest

from kgmotif.errors import InputError, LimitError, UnknownIdError
from kgmotif.mining.query import Query
from kgmotif.patterns import pool
from kgmotif.patterns.mine import mine
from tests.mining.oracle import facts_of, graph_of

FILMS = graph_of("""
m0 type Movie; m1 type Movie; m2 type Movie; m3 type Movie; moon type Place
m1 prequel m0; m2 prequel m0; m1 genre Crime; m2 genre Crime; m3 genre Drama
""")
NO_PREQUEL = Query("Movie", exclude_properties="prequel")


def test_only_a_units_own_start_is_abstract_unless_its_class_is_named():
    [pattern] = mine(FILMS, Query("Movie"), min_count=2)
    assert facts_of(pattern) == ["?Movie genre Crime", "?Movie prequel m0"]
    [both] = mine(FILMS, Query("Movie", abstract="Movie"), min_count=2)
    assert facts_of(both) == ["?Movie genre Crime", "?Movie prequel ?Movie"]


def test_specific_types_and_the_other_edges_give_molecules_their_bonds():
    rows = "Carbon subClassOf Atom; Oxygen subClassOf Atom; atom rdfs:domain Compound;"
    for n in "12":
        rows += f"x{n} atom c{n} o{n}; c{n} bond o{n}; o{n} type Oxygen;"
        rows += f"c{n} type Carbon Atom owl:NamedIndividual;"
    query = Query("Compound", abstract="Atom", specific_types=True, all_edges=True)
    [pattern] = mine(graph_of(rows), query, min_count=2)
    assert facts_of(pattern) == [
        "?Carbon bond ?Oxygen",
        "?Compound atom ?Carbon",
        "?Compound atom ?Oxygen",
    ]


def test_patterns_are_a_sequence_that_prints_well():
    patterns = mine(FILMS, NO_PREQUEL, min_count=1)
    assert repr(patterns).splitlines() == [
        "2 patterns in 4 units",
        "  2  Movies with genre Crime",
        "  1  Movies with genre Drama",
    ]
    assert list(patterns) == patterns[:] == [patterns[0], patterns[-1]]
    assert (patterns[0].support, patterns.why_empty) == (0.5, None)
    with pytest.raises(IndexError):
        patterns[2]


def test_the_frame_numbers_abstract_nodes_within_their_class():
    graph = graph_of("track rdfs:domain Album; track rdfs:range Song; a track s t; b track u v")
    patterns = mine(graph, Query("Album", abstract="Song"), min_count=2)
    edges = [{"subject": "?Album1", "predicate": "track", "object": f"?Song{n}"} for n in (1, 2)]
    assert patterns.to_frame().to_dicts() == [{"count": 2, "lift": 1.0, "edges": edges}]
    empty = mine(graph, Query("Album"), min_count=2).to_frame()
    assert (len(empty), empty.schema) == (0, patterns.to_frame().schema)


def test_support_is_not_spoilt_by_rounding():
    graph = graph_of([(f"m{n}", "genre", "Crime" if n < 7 else f"g{n}") for n in range(100)])
    assert len(mine(graph, Query("Thing"), min_support=0.07)) == 1
    assert len(mine(graph, Query("Thing"), min_support=0.071)) == 0


@pytest.mark.parametrize(
    ("graph", "query", "reason"),
    [
        (FILMS, Query("Movie"), "The highest count is 2, below the minimum of 3"),
        (FILMS, Query("Movie", ends="Place"), "No path was found from Movie to Place"),
        (graph_of("A subClassOf B"), Query("B"), "The class B has no members"),
        (
            graph_of("a type A; b type B; c type B; d type C; a p b; c q d"),
            Query("A", ends="C"),
            "No member of A has a complete path",
        ),
    ],
)
def test_an_empty_result_says_why(graph, query, reason):
    patterns = mine(graph, query, min_count=3)
    assert len(patterns) == 0
    assert reason in patterns.why_empty
    assert reason in repr(patterns)


def test_limits_on_units_stop_the_run_only_when_passed():
    assert mine(FILMS, Query("Movie", max_unit_edges=2, max_total_edges=7), min_count=2)
    with pytest.raises(LimitError, match=r"from 'm0' follow more than 1 edges.*max_unit_edges"):
        mine(FILMS, Query("Movie", max_unit_edges=1), min_count=2)
    with pytest.raises(LimitError, match=r"more than 6 edges in all.*max_total_edges"):
        mine(FILMS, Query("Movie", max_total_edges=6), min_count=2)


def test_a_hub_is_refused_with_the_property_to_leave_out():
    graph = graph_of("a type Film; b type Film; a genre x; b genre x; a tag t u v w")
    with pytest.raises(LimitError, match=r"from 'a' .* most often 'tag'.*exclude_properties"):
        mine(graph, Query("Film", max_unit_edges=3), min_count=2)
    assert mine(graph, Query("Film", max_unit_edges=3, exclude_properties="tag"), min_count=2)


@pytest.mark.parametrize(
    "threshold",
    [{}, {"min_count": 2, "min_support": 0.5}, {"min_count": 0}, {"min_support": 5}],
)
def test_there_must_be_one_sensible_threshold(threshold):
    with pytest.raises(InputError, match="min_"):
        mine(FILMS, NO_PREQUEL, **threshold)


def test_mistakes_in_a_query_are_named():
    with pytest.raises(UnknownIdError, match="Did you mean 'Movie'"):
        mine(FILMS, Query("Moovie"), min_count=2)
    with pytest.raises(UnknownIdError, match="Did you mean 'genre'"):
        mine(FILMS, Query("Movie", exclude_properties="genres"), min_count=2)
    with pytest.raises(UnknownIdError, match="Did you mean 'chunking'"):
        mine(FILMS, NO_PREQUEL, min_count=2, method="chunk")
    with pytest.raises(InputError, match="abstract_start"):
        mine(FILMS, Query("Movie", abstract="Movie", abstract_start=False), min_count=2)
    with pytest.raises(InputError, match="max_depth"):
        Query("Movie", min_depth=3, max_depth=2)


TAGGED = graph_of(
    [(f"u{unit}", "tag", f"t{tag}") for unit in range(40) for tag in range(2, 9) if unit % tag == 0]
)


@pytest.mark.parametrize("order", ["count", "lift", "size"])
@pytest.mark.parametrize("threshold", [{}, {"min_count": 3}])
def test_top_gives_the_best_by_the_order(order, threshold):
    every = mine(TAGGED, Query("Thing"), method="all", **{"min_count": 2, **threshold})
    best = mine(TAGGED, Query("Thing"), method="all", top=4, sort=order, **threshold)
    assert best[:] == every.sorted_by(order)[:4]
    assert best.lifts.tolist() == every.sorted_by(order).lifts[:4].tolist()


@pytest.mark.parametrize("limit", ["_MANY", "max_patterns"])
def test_top_says_how_far_down_it_looked(limit, monkeypatch):
    options = {"method": "all", "sort": "size", "top": 2}
    if limit == "_MANY":
        monkeypatch.setattr(pool, limit, 10)
    else:
        options[limit] = 20
    best = mine(TAGGED, Query("Thing"), **options)
    [minimum] = re.findall(r"patterns in (\d+) or more units", best.notes[0])
    assert best[:] == mine(TAGGED, Query("Thing"), min_count=int(minimum), **options)[:]


def test_an_unknown_order_is_named():
    with pytest.raises(UnknownIdError, match="Did you mean 'interest'"):
        mine(TAGGED, Query("Thing"), top=2, sort="interesting")
