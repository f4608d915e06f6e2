"""The situations of the 2021 paper's section 2.1, on instances made up for its ontology."""

import pytest

from kgmotif.mining.query import Query
from kgmotif.patterns.mine import mine
from tests.mining.oracle import facts_of, graph_of

TABLE_1 = [
    ("WatchingEvent", "WatchedMovie", "Movie"),
    ("Movie", "AssociatedWith", "Movie"),
    ("Person", "Acting", "Movie"),
    ("Rating", "RatingEvent", "WatchingEvent"),
    ("Movie", "DirectedBy", "Person"),
    ("User", "UserWatched", "WatchingEvent"),
    ("Movie", "MadeBy", "Company"),
    ("Movie", "ClassifiedBy", "Genre"),
    ("Person", "EducatedFrom", "Academy"),
]
ONTOLOGY = "".join(f"{p} rdfs:domain {s}; {p} rdfs:range {o};" for s, p, o in TABLE_1)
INSTANCES = """
U1 UserWatched W1; U2 UserWatched W2; U3 UserWatched W3 W4
W1 WatchedMovie M1; W2 WatchedMovie M2; W3 WatchedMovie M3; W4 WatchedMovie M4
R40 RatingEvent W1; R50 RatingEvent W2 W3; R30 RatingEvent W4
M1 DirectedBy P1; P1 Acting M1; M2 DirectedBy P2; M3 DirectedBy P2
P1 EducatedFrom AC1; P2 EducatedFrom AC2; M4 DirectedBy P3
M1 ClassifiedBy G1; M4 ClassifiedBy G1; M5 ClassifiedBy G2
M1 AssociatedWith M5; M2 AssociatedWith M2; M1 MadeBy C1; M2 MadeBy C1
"""
GRAPH = graph_of(ONTOLOGY + INSTANCES)
TO_MOVIE = "User -UserWatched-> WatchingEvent -WatchedMovie-> Movie"


def equation_2(**options):
    ends, abstract = ["Academy", "Genre", "Rating"], ["WatchingEvent", "Movie"]
    return Query("User", ends=ends, abstract=abstract, abstract_start=False, **options)


def test_by_default_only_the_shortest_paths_are_kept():
    assert set(mine(GRAPH, equation_2(), min_count=2).paths) == {
        "User -UserWatched-> WatchingEvent <-RatingEvent- Rating",
        f"{TO_MOVIE} -ClassifiedBy-> Genre",
        f"{TO_MOVIE} -DirectedBy-> Person -EducatedFrom-> Academy",
        f"{TO_MOVIE} <-Acting- Person -EducatedFrom-> Academy",
    }


def test_a_depth_adds_reflexive_and_parallel_properties_but_repeats_none():
    paths = mine(GRAPH, equation_2(max_depth=6), min_count=2).paths
    assert {
        f"{TO_MOVIE} -AssociatedWith-> Movie -ClassifiedBy-> Genre",
        f"{TO_MOVIE} <-Acting- Person <-DirectedBy- Movie -ClassifiedBy-> Genre",
        f"{TO_MOVIE} -DirectedBy-> Person -Acting-> Movie -ClassifiedBy-> Genre",
    } <= set(paths)
    assert all(path.count(name) <= 1 for path in paths for _, name, _ in TABLE_1)
    assert not any("MadeBy" in path for path in paths)


def test_a_unit_is_its_complete_paths_and_nothing_else():
    # With a minimum of 1, chunking goes on until each unit is one chunk.
    patterns = mine(GRAPH, equation_2(max_depth=6), min_count=1)
    units = {patterns.units_of(index)[0]: facts_of(p) for index, p in enumerate(patterns)}
    assert units["U2"] == [  # No self-loop, and no company.
        "?Movie DirectedBy P2",
        "?WatchingEvent WatchedMovie ?Movie",
        "P2 EducatedFrom AC2",
        "R50 RatingEvent ?WatchingEvent",
        "U2 UserWatched ?WatchingEvent",
    ]
    assert {"?Movie AssociatedWith ?Movie", "P1 Acting ?Movie", "?Movie DirectedBy P1"} <= set(
        units["U1"]
    )
    assert "?Movie DirectedBy P3" not in units["U3"]  # P3 has no academy.


def test_a_pattern_counts_once_in_a_unit():
    query = Query("User", ends="Movie", abstract=["WatchingEvent", "Movie"], abstract_start=False)
    [pattern] = mine(GRAPH, query, min_count=2)
    assert facts_of(pattern) == ["?WatchingEvent WatchedMovie ?Movie"]
    assert (pattern.count, pattern.support) == (3, 1)


@pytest.mark.parametrize("depth", [None, 6])
def test_chunking_finds_the_four_triples_of_figure_16(depth):
    patterns = mine(GRAPH, equation_2(max_depth=depth), min_support=0.5)
    assert [(facts_of(pattern), pattern.count) for pattern in patterns] == [
        (
            [
                "?Movie DirectedBy P2",
                "?WatchingEvent WatchedMovie ?Movie",
                "P2 EducatedFrom AC2",
                "R50 RatingEvent ?WatchingEvent",
            ],
            2,
        ),
        (["?Movie ClassifiedBy G1", "?WatchingEvent WatchedMovie ?Movie"], 2),
    ]
    assert patterns.units_of(0) == ["U2", "U3"]
