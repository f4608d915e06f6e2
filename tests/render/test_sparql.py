import polars as pl
import pyoxigraph
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgmotif.data.dataset import Dataset
from kgmotif.features.mine import mine_profiles
from kgmotif.mining.query import Query
from kgmotif.mining.shape import Edge, Node, Shape
from kgmotif.patterns.mine import mine
from kgmotif.render.rdf.sparql import sparql_of
from kgmotif.render.rdf.spelling import iri_of
from tests.mining.oracle import graph_of, random_queries, random_rows

TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"


def store_of(graph):
    typed = graph.nodes.take(graph.typed_nodes), graph.classes.take(graph.declared_types)
    rows = graph.triples().rows() + [(node, TYPE, name) for node, name in zip(*typed, strict=True)]
    store = pyoxigraph.Store()
    text = "".join(f"{' '.join(map(iri_of, row))} .\n" for row in rows)
    store.load(text, pyoxigraph.RdfFormat.N_TRIPLES)
    return store


def units(store, query):
    return sorted(str(row["unit"]) for row in store.query(query))


def check_queries(graph, query, min_count=2, **options):
    patterns, store = mine(graph, query, min_count=min_count, **options), store_of(graph)
    for pattern in patterns:
        if len(pattern.sparql) < 8_000:  # A store is slow on queries with many paths.
            assert units(store, pattern.sparql) == sorted(map(iri_of, pattern.units))
    return patterns


@settings(max_examples=40)
@given(random_rows(), random_queries())
def test_a_mined_patterns_query_finds_exactly_its_units(rows, query):
    check_queries(graph_of(rows), query)


SONGS = Query("Album", ends="by", abstract="track")
writers = st.lists(st.sampled_from(["x", "y", "x y"]), min_size=1, max_size=5)


def albums_of(writers_of_songs):
    """`writers_of_songs` has a list for each album."""
    return graph_of(
        ";".join(
            f"a{album} type Album; a{album} track s{album}.{song}; s{album}.{song} by {names}"
            for album, songs in enumerate(writers_of_songs)
            for song, names in enumerate(songs)
        )
    )


@settings(max_examples=10)
@given(st.lists(writers, min_size=2, max_size=4))
def test_queries_with_siblings_are_exact(writers_of_songs):
    check_queries(albums_of(writers_of_songs), SONGS, min_count=1, method="closed")


def test_groups_of_siblings_are_counted_and_share_no_node():
    graph = albums_of([["x"] * 12 + ["y"] * 10, ["x y"] * 21, ["x y"] * 22])
    patterns = check_queries(graph, SONGS, method="chunking", min_count=1)
    [apart] = [pattern for pattern in patterns if len(pattern.edges) == 44]
    assert apart.units == ["a0", "a2"]


def test_classes_that_are_only_inferred_are_spelt_out():
    graph = graph_of("a p x; b p x; c p x; c type C; a q y; b q z; c q y; y r x; z r x; d r x")
    assert check_queries(graph, Query("Thing", abstract="q", max_depth=2))


def test_a_deep_profiles_query_tests_classes_though_the_items_have_none():
    graph = graph_of("a director d; b director e; a writer d; b writer e; c writer w; x writer d")
    events = pl.DataFrame({"user": "u", "item": ["a", "b", "c"]})
    data = Dataset.read(interactions=events, graph=graph)
    profile = mine_profiles(data, method="all", abstract=["director"])["u"]
    [pattern] = [one for one in profile if [edge.predicate for edge in one.edges] == ["writer"]]
    assert sorted(pattern.items) == ["a", "b"]
    assert units(store_of(graph), pattern.sparql) == list(map(iri_of, "abx"))


def test_a_plain_pattern_has_a_plain_query():
    graph = graph_of("a type Film; b type Film; a genre x; b genre x")
    assert mine(graph, Query("Film"), min_count=2)[0].sparql.splitlines() == [
        "SELECT DISTINCT ?unit WHERE {",
        "  ?unit <urn:kgmotif:genre> <urn:kgmotif:x> .",
        "  FILTER(EXISTS { ?unit a <urn:kgmotif:Film> })",
        "  FILTER(?unit NOT IN (<urn:kgmotif:x>))",
        "}",
    ]


def test_a_star_binds_distinct_nodes():
    nodes = Node("Film", "Film", True), Node("a", "a", False), Node("joel", "Joel", False)
    shape = Shape(nodes, (Edge(0, "like", 1), Edge(2, "made", 0)))
    graph = graph_of("a like a; b like a; c like a; joel made a b")
    assert units(store_of(graph), sparql_of(shape, graph)) == ["<urn:kgmotif:b>"]


@pytest.mark.parametrize(
    ("term", "written"),
    [
        ("http://example.org/a#b", "<http://example.org/a#b>"),
        ("urn:isbn:123", "<urn:isbn:123>"),
        ("42", "<urn:kgmotif:42>"),
        ("Genre:16", "<urn:kgmotif:Genre%3A16>"),
        ("urn:kgmotif:42", "<urn:kgmotif:urn%3Akgmotif%3A42>"),
        ("http://a/> } #", "<urn:kgmotif:http%3A%2F%2Fa%2F%3E%20%7D%20%23>"),
    ],
)
def test_only_iris_are_written_as_they_are(term, written):
    assert iri_of(term) == written


@given(st.sampled_from(["", "http://", "http://a/", "urn:"]), st.text())
def test_any_text_becomes_one_valid_iri(start, text):
    written = iri_of(start + text)
    assert str(pyoxigraph.NamedNode(written[1:-1])) == written
