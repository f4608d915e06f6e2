"""A pattern's query, run by pyoxigraph over the source, finds the units that the miner found."""

import gzip

import polars as pl
import pyoxigraph as ox
from hypothesis import given, reject, settings
from hypothesis import strategies as st

import kgmotif as km
from kgmotif.errors import InputError, UnknownIdError
from tests.rdf_helpers import EX, store_of, units_found

NODES = [":a", ":b", ":c", ":d", ":e", "_:x", "_:y"]
LITERALS = ["1", "2", "3.0", "4e0", '"01"^^xsd:int', '"0.1"^^xsd:float', "0.1", '"INF"^^xsd:double']
LITERALS += ["true", '"1"^^xsd:boolean', '"1"', '"1"@en', '"x"^^xsd:integer', '"NaN"^^xsd:double']
DATES = [f'"{day}"^^xsd:date' for day in ("1999-12-31", "2000-01-01", "2000-02-05", "-0044-03-15")]
DATES += ['"2001"^^xsd:gYear', '"2000-02-05T10:00:00Z"^^xsd:dateTime', '"2000"', "2000"]
AXIOMS = [
    ":B rdfs:subClassOf :A",
    ":C owl:equivalentClass :B",
    ":p owl:inverseOf :q",
    ":q owl:inverseOf :r",
    ":p a owl:SymmetricProperty",
    ":r owl:inverseOf :r",
    ":r rdfs:subPropertyOf :p",
    ":q rdfs:subPropertyOf [ owl:inverseOf :r ]",
    ":v rdfs:subPropertyOf :w",
    ":p owl:equivalentProperty :r",
    ":p rdfs:range :B",
    ":q rdfs:domain :A",
    ":v rdfs:range :C",
    ":e a owl:Class",
    ":d a [ a owl:Restriction ]",
    ":c a owl:NamedIndividual",
    ':d rdfs:label "D"',
]
nodes, classes = st.sampled_from(NODES), st.sampled_from(["A", "B", "C"])


@st.composite
def documents(draw):
    def some(*columns, least=0, most):
        rows = draw(st.lists(st.tuples(*columns), min_size=least, max_size=most))
        return [" ".join(row) for row in rows]

    values = st.sampled_from(draw(st.sampled_from([LITERALS, LITERALS[:3], DATES])) + NODES[:1])
    lines = [":a a :A", ":b a :A", *some(nodes, classes.map("a :{}".format), most=5)]
    lines += some(nodes, st.sampled_from([":p", ":q", ":r"]), nodes, least=5, most=12)
    lines += some(nodes, st.sampled_from([":v", ":w"]), values, least=3, most=10)
    lines += some(st.sampled_from(AXIOMS), most=5)
    return "".join(f"{line} .\n" for line in lines)


queries = st.builds(
    km.Query,
    st.sampled_from(["A", "A", "A", "Thing"]),
    ends=st.lists(st.sampled_from(["A", "B", "v", "w"]), max_size=1),
    abstract=st.lists(st.sampled_from(["A", "B", "v"]), max_size=2),
    exclude_classes=st.sampled_from([[], [], [], ["B"]]),
    max_depth=st.integers(1, 3),
    abstract_start=st.sampled_from([True, True, False]),
    specific_types=st.booleans(),
    all_edges=st.booleans(),
)


def check(patterns, store):
    for pattern in patterns:
        expected = sorted("_" if unit.startswith("_:") else unit for unit in pattern.units)
        assert len(expected) == pattern.count
        assert units_found(store, pattern.sparql) == expected, pattern.sparql


@settings(max_examples=50)
@given(documents(), queries, st.sampled_from([0, 2, 3]))
def test_queries_are_exact_over_the_source(turtle, text, query, bins):
    try:
        found = km.mine(turtle(text, bins=bins), query, min_count=1, method="all", max_edges=2)
    except (UnknownIdError, InputError):
        reject()
    # A store is slow to plan a query with many paths.
    short = [p for p in found[:: len(found) // 25 + 1] if len(p.sparql) < 15_000]
    check(short, store_of(text))


@settings(max_examples=15)
@given(st.text(st.sampled_from('"\\\n\r\t\x00?{}u0041é😀 ') | st.characters(codec="utf-8")))
def test_any_text_stays_a_literal(turtle, text):
    document = f":a a :A; :v {ox.Literal(text)} . :b a :A; :v {ox.Literal(text + '!')} ."
    found = km.mine(turtle(document), km.Query("A"), min_count=1)
    assert text + "!" in {pattern.nodes[1].label for pattern in found}
    assert all(text in pattern.nodes[1].label for pattern in found)
    check(found, store_of(document))


def test_iris_of_any_scheme_are_written_as_they_are(turtle):
    document = "<x:1> a <x:A>; <x:p> <info:é/§> . <x:2> a <x:A>; <x:p> <info:é/§> ."
    (pattern,) = km.mine(turtle(document), km.Query("A"), min_count=2)
    assert units_found(store_of(document), pattern.sparql) == ["x:1", "x:2"]


@settings(max_examples=15)
@given(documents(), st.sampled_from([0, 2]))
def test_a_profiles_query_finds_its_items_under_their_iris(turtle, text, bins):
    events = pl.DataFrame({"user": "u", "item": ["a", "b", "c", "d"]})
    data = km.Dataset.read(interactions=events, graph=turtle(text, bins=bins), item_prefix=EX)
    store = store_of(text)
    for pattern in km.mine_profiles(data, method="closed", min_count=1)["u"]:
        found = {unit.removeprefix(EX) for unit in units_found(store, pattern.sparql)}
        assert found & set(events["item"]) == set(pattern.items), pattern.sparql


def real(real_data, *names):
    paths, store = [real_data / "rdf" / name for name in names], ox.Store()
    for path in paths:
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        store.load(content, ox.RdfFormat.RDF_XML if path.suffix == ".owl" else ox.RdfFormat.TURTLE)
    return km.Graph.read(*paths), store


def test_music(real_data):
    graph, store = real(real_data, "music/music.ttl.gz", "music/music_schema.ttl")
    query = km.Query("Album", ends=["Producer", "Songwriter", "date", "length"], abstract="Song")
    found = km.mine(graph, query, min_count=15, method="closed", max_edges=3)
    assert any("George Martin" in pattern.text for pattern in found)
    check(found[:: len(found) // 30], store)


def test_mutagenesis(real_data):
    graph, store = real(real_data, "mutagenesis/mutagenesis.owl")
    ends = ["Atom", "logp", "hasThreeOrMoreFusedRings"]
    query = km.Query("Compound", ends=ends, abstract=["Atom", "Bond"], specific_types=True)
    found = km.mine(graph, query, min_count=20, method="all", max_edges=2)
    check(found[:: len(found) // 12], store)
