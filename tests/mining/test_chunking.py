from itertools import combinations

import networkx as nx
import numba
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgmotif.mining import chunking, matching, pieces, units
from kgmotif.mining.query import Query
from kgmotif.patterns.mine import mine
from tests.mining.oracle import (
    as_networkx,
    contains,
    facts_of,
    graph_of,
    isomorphic,
    plain_chunks,
    plain_units,
    random_queries,
    random_rows,
    rows_of,
)

minimums = st.sampled_from([2, 2, 3, 1])


@given(random_rows(), random_queries(), minimums)
def test_counts_are_true_and_no_two_patterns_are_isomorphic(rows, query, min_count):
    graph = graph_of(rows)
    patterns, expected = mine(graph, query, min_count=min_count), plain_units(graph, query)
    shapes = [as_networkx(pattern) for pattern in patterns]
    for index, (pattern, shape) in enumerate(zip(patterns, shapes, strict=True)):
        supporting = {root for root, unit in expected.items() if contains(unit, shape)}
        assert set(patterns.units_of(index)) == supporting
        assert pattern.count == len(supporting) >= min_count
        assert nx.is_weakly_connected(shape)
    assert not any(isomorphic(*pair) for pair in combinations(shapes, 2))
    ranks = [(pattern.count, len(pattern.edges)) for pattern in patterns]
    assert ranks == sorted(ranks, reverse=True)


@given(random_rows(), random_queries())
def test_a_minimum_of_one_gives_back_the_units(rows, query):
    graph = graph_of(rows)
    shapes = [as_networkx(pattern) for pattern in mine(graph, query, min_count=1)]
    expected = [unit for unit in plain_units(graph, query).values() if unit]

    def is_whole(unit, shape):
        sizes = [sum(len(p) for *_, p in each.edges(data="properties")) for each in (unit, shape)]
        return sizes[0] == sizes[1] and contains(unit, shape)

    assert all(any(is_whole(unit, shape) for shape in shapes) for unit in expected)
    assert all(any(is_whole(unit, shape) for unit in expected) for shape in shapes)


@given(st.randoms(use_true_random=True), st.integers(2, 4), st.integers(1, 2))
def test_chunks_are_those_of_a_full_recount(random, min_count, depth):
    rows = [(f"v{index}", "s", f"v{random.randrange(5)}") for index in range(4)]
    for item in (f"i{index}" for index in range(random.randint(4, 25))):
        rows.append((item, "type", "Item"))
        rows += [(item, random.choice("pq"), f"v{random.randrange(5)}") for _ in range(4)]
    graph = graph_of(rows)
    query = Query("Item", max_depth=depth, exclude_classes="Item")
    expected = plain_chunks(list(plain_units(graph, query).values()), min_count)
    found = [facts_of(pattern) for pattern in mine(graph, query, min_count=min_count)]
    texts = (sorted(" ".join(edge).replace("!", "?") for edge in chunk) for chunk in expected)
    assert sorted(found) == sorted(texts)


@settings(max_examples=30)
@given(random_rows(), random_queries(), st.randoms(use_true_random=True))
def test_row_order_threads_and_part_sizes_change_nothing(rows, query, random):
    def result(rows):
        return [(p.shape, p.units, p.lift) for p in mine(graph_of(rows), query, min_count=2)]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(numba.config, "NUMBA_NUM_THREADS", 1)
        expected = result(rows)
        patch.setattr(numba.config, "NUMBA_NUM_THREADS", 3)
        patch.setattr(units, "_LEAST_ROOTS_A_PART", 2)
        patch.setattr(matching, "_EDGES_PER_PART", 5)
        patch.setattr(chunking, "_EDGES_PER_CALL", 1)
        patch.setattr(chunking, "_GRAPHS_PER_CALL", 2)
        patch.setattr(pieces, "_GRAPHS_PER_CALL", 2)
        assert result(random.sample(rows, len(rows))) == expected


@given(st.randoms(use_true_random=True))
def test_renaming_the_abstract_nodes_of_trees_changes_nothing(random):
    edges = [
        (10 * tree + random.randrange(node), random.choice("ppq"), 10 * tree + node)
        for tree in range(6)
        for node in range(1, 10)
    ]

    def shapes(names):
        rows = [(f"n{names[s]}", predicate, f"n{names[t]}") for s, predicate, t in edges]
        rows += [(f"u{node // 10}", "has", f"n{names[node]}") for node in range(60)]
        rows += [("has", "rdfs:domain", "Unit")] + [(f"n{name}", "type", "N") for name in names]
        query = Query("Unit", abstract="N", abstract_start=False, all_edges=True)
        return [(p.count, as_networkx(p)) for p in mine(graph_of(rows), query, min_count=2)]

    first, second = shapes(range(60)), shapes(random.sample(range(60), 60))
    assert first
    assert all(a[0] == b[0] and isomorphic(a[1], b[1]) for a, b in zip(first, second, strict=True))


def mine_parts(units, min_count=2):
    """Each unit is some edges between abstract nodes, named by one letter: "a p b; b q c"."""
    rows = [("has", "rdfs:domain", "Unit"), ("has", "rdfs:range", "N")]
    for index, text in enumerate(units):
        for source, predicate, target in rows_of(text):
            rows.append((f"{source}{index}", predicate, f"{target}{index}"))
            rows += [(f"u{index}", "has", f"{node}{index}") for node in (source, target)]
    query = Query("Unit", abstract="N", abstract_start=False, all_edges=True)
    return mine(graph_of(rows), query, min_count=min_count)


def test_an_edge_remembers_which_node_of_a_chunk_it_touches():
    patterns = mine_parts(["a p b; a q c", "a p b; b q c"])
    assert [facts_of(pattern) for pattern in patterns] == [["?N p ?N"]]


def test_symmetric_places_in_a_chunk_are_one_candidate():
    [pattern] = mine_parts(["a p b c; b q d", "a p b c; c q d"])
    assert (len(pattern.edges), pattern.count) == (3, 2)


def test_an_edge_inside_a_chunk_closes_a_cycle():
    [pattern] = mine_parts(["a p b; b q c; c r a"] * 2)
    assert (len(pattern.nodes), len(pattern.edges)) == (3, 3)


def test_an_edge_within_a_branch_differs_from_one_between_branches():
    branches = "a p b c; b q d; c q e;"
    [pattern] = mine_parts([branches + "d r b", branches + "d r c"])
    assert len(pattern.edges) == 4


def test_chunks_that_refinement_cannot_tell_apart_both_survive():
    hub = "h k a b c d e f;"
    ring = hub + "a p b; b p c; c p d; d p e; e p f; f p a"
    triangles = hub + "a p b; b p c; c p a; d p e; e p f; f p d"
    patterns = mine_parts([ring, triangles] * 2)
    assert [(len(pattern.edges), pattern.count) for pattern in patterns] == [(12, 2), (12, 2)]


def test_the_count_includes_units_where_the_pattern_was_not_contracted():
    graph = graph_of("a g X Y; b g X Y; c g X; d g X; e g X; f g Y; h g Y; i g Z")
    found = {tuple(facts_of(p)): p.count for p in mine(graph, Query("Thing"), min_count=2)}
    assert found == {("?Thing g X",): 5, ("?Thing g Y",): 4, ("?Thing g X", "?Thing g Y"): 2}
