"""gSpan files, and what can be done with any result: lift, sorting and the matrix."""

import gzip
import random
import subprocess
import sys

import networkx as nx
import pytest

from kgmotif.errors import InputError, UnknownIdError
from kgmotif.io.gspan import read_gspan
from kgmotif.mining.query import Query
from kgmotif.patterns.mine import mine
from tests.mining.oracle import graph_of

MOLECULES = """# Vertices may have any numbers, in any order.
t # water * 1
v 7 H
v 3 O
v 5 H
e 7 3 single
e 3 5 single
e 5 3 single
e 3 3 loop

t # empty
t # peroxide\r
v 0 H
v 1 O
v 2 O
v 3 H
e\t0 1  single
e 2 1 double
e 3 2 single
t # -1
"""


def read(tmp_path, text):
    (tmp_path / "graphs.gspan").write_text(text)
    return read_gspan(tmp_path / "graphs.gspan")


def test_a_file_is_read_gzipped_or_not(tmp_path):
    (tmp_path / "graphs.gz").write_bytes(gzip.compress(MOLECULES.encode()))
    for graph in (read(tmp_path, MOLECULES), read_gspan(tmp_path / "graphs.gz")):
        assert graph.collection.units.text.to_list() == ["water", "empty", "peroxide"]
        assert graph.classes.take(graph.declared_types).to_list() == [*"OHHHOOH"]
        assert graph.triples().rows() == [
            ("water/3", "single", "water/5"),
            ("water/3", "single", "water/7"),
            ("peroxide/0", "single", "peroxide/1"),
            ("peroxide/1", "double", "peroxide/2"),
            ("peroxide/2", "single", "peroxide/3"),
        ]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("v 0 C", "line 1: a vertex comes before"),
        ("t # 0\nv 0 C\n\nv 0 N", "line 4: this graph already has"),
        ("t # 0\nv 0 C\nv 1 C\nt # 1\nv 0 C\ne 0 1 a", "line 6: the edge names a vertex"),
        ("t # 0\nv 0 C\nt # 0", "line 3: an earlier graph"),
        ("t # 0\nv x C", "line 2: expected"),
        ("t # 0\nv 0 C\nv 1 C\ne 0 1", "line 4: expected .* It reads 'e 0 1'"),
        ("t # 0\nv 0 C 1", "line 2: expected"),
        ("subject,predicate,object", "line 1: expected"),
        ("", "holds no graphs"),
    ],
)
def test_an_error_names_the_file_and_the_line(tmp_path, text, problem):
    with pytest.raises(InputError, match=f"graphs.gspan.*{problem}"):
        read(tmp_path, text)


def test_a_missing_or_broken_file_is_named(tmp_path):
    (tmp_path / "cut.gz").write_bytes(gzip.compress(MOLECULES.encode())[:40])
    for name in ("cut.gz", "absent.gspan"):
        with pytest.raises(InputError, match=f"Cannot read .*{name}"):
            read_gspan(tmp_path / name)


@pytest.mark.parametrize("method", ["chunking", "closed", "all"])
def test_a_collection_is_mined_without_a_query(tmp_path, method):
    graph = read(tmp_path, MOLECULES)
    [pattern] = mine(graph, min_count=2, method=method)
    assert (pattern.units, pattern.support, pattern.is_directed) == (
        ["water", "peroxide"],
        2 / 3,
        False,
    )
    assert (
        pattern.text == "Graphs with vertices A (label H) and B (label O); edges A-B (label single)"
    )
    assert ("single" in pattern.tree(), " -- " in pattern.dot()) == (True, True)
    assert pattern._repr_svg_().startswith("<svg")
    with pytest.raises(InputError, match="give no query"):
        mine(graph, Query("H"), min_count=2)
    with pytest.raises(InputError, match="Give a query"):
        mine(graph_of("a p b"), min_count=2)


def test_a_collection_without_edges_says_so(tmp_path):
    for method in ("chunking", "all"):
        assert (
            mine(read(tmp_path, "t # 0"), top=3, method=method).why_empty == "No graph has an edge."
        )


@pytest.mark.parametrize("max_edges", [None, 3])
def test_undirected_chunks_have_their_true_units(tmp_path, max_edges):
    rng, graphs, lines = random.Random(0), {}, []
    for name in map(str, range(25)):
        graph = graphs[name] = nx.gnm_random_graph(7, 8, seed=int(name))
        nx.set_node_attributes(graph, {node: rng.choice("CCCO") for node in graph}, "term")
        lines += [f"t # {name}", *(f"v {node} {term}" for node, term in graph.nodes(data="term"))]
        lines += ["e {} {} bond".format(*rng.sample(edge, 2)) for edge in graph.edges]
    patterns = mine(read(tmp_path, "\n".join(lines)), min_count=3, max_edges=max_edges)
    assert (max(len(pattern.edges) for pattern in patterns) == 3) == bool(max_edges)
    for pattern in patterns:
        own = nx.Graph((source, target) for source, _, target in pattern.edges)
        nx.set_node_attributes(own, {i: node.term for i, node in enumerate(pattern.nodes)}, "term")
        matchers = {n: nx.isomorphism.GraphMatcher(g, own, dict.__eq__) for n, g in graphs.items()}
        assert pattern.units == [
            n for n, each in matchers.items() if each.subgraph_is_monomorphic()
        ]


ALBUMS = graph_of("""
track rdfs:range Song; a type Album; b type Album; c type Album; d type Album
a genre Pop; b genre Pop; c genre Pop; a by Ann; b by Ann; a track s t; b track u v; d track w
""")


@pytest.fixture(scope="module")
def patterns():
    return mine(ALBUMS, Query("Album", abstract="Song"), min_count=2, method="all")


def test_lift_compares_with_independent_edges(patterns):
    # The share of albums that have at least so many such edges.
    chances = {"genre": [1, 3 / 4], "by": [1, 2 / 4], "track": [1, 3 / 4, 2 / 4]}
    assert len(patterns) == 11
    for pattern, stored in zip(patterns, patterns.to_frame()["lift"], strict=True):
        expected = 4
        for name, shares in chances.items():
            expected *= shares[sum(edge.predicate == name for edge in pattern.edges)]
        assert pattern.to_dict()["lift"] == stored == pytest.approx(pattern.count / expected)


def test_sorting_keeps_each_pattern_with_its_figures(patterns):
    keys = {"lift": lambda p: p.lift, "size": lambda p: len(p.edges), "count": lambda p: p.count}
    for name, key in keys.items():
        ordered = patterns.sorted_by("size").sorted_by(name)
        expected = sorted(patterns, key=key, reverse=True)
        assert [(p, p.lift, p.units) for p in ordered] == [(p, p.lift, p.units) for p in expected]
    with pytest.raises(UnknownIdError, match="Did you mean 'lift'"):
        patterns.sorted_by("lifts")


def test_the_matrix_has_a_row_for_every_unit(patterns):
    ordered = patterns.sorted_by("lift")
    assert ordered.units == [*"abcd"]
    expected = [[unit in pattern.units for pattern in ordered] for unit in "abcd"]
    assert ordered.to_matrix().toarray().tolist() == expected


@pytest.mark.slow
def test_a_pattern_can_be_imported_without_numba():
    check = "import sys, kgmotif.patterns.pattern; assert 'numba' not in sys.modules"
    subprocess.run([sys.executable, "-c", check], check=True)
