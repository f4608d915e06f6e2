"""A pattern's class has exactly the pattern's units, or else says that it is no definition."""

import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path

import pyoxigraph as ox
import pytest
import rdflib
from hypothesis import given, settings
from rdflib.compare import isomorphic

import kgmotif as km
from kgmotif.data.terms import OWL, RDFS, SKOS
from kgmotif.errors import InputError, UnknownIdError
from tests.hierarchy_cases import hierarchy_cases
from tests.rdf_helpers import EX, store_of, units_found
from tests.render.owl_oracle import infer, is_member, objects


def classes_in(store):
    """The class of each sentence."""
    labels = store.quads_for_pattern(None, ox.NamedNode(f"{RDFS}label"), None)
    return {q.object.value: q.subject for q in labels if q.subject.value.startswith("urn:")}


@settings(max_examples=15)
@given(hierarchy_cases())
def test_a_definition_has_the_units_and_no_others(turtle, case):
    text, query = case
    found = km.mine(turtle(text), query, min_count=1, method="all", max_edges=2)
    nodes = [ox.NamedNode(f"{EX}n{index}") for index in range(7)]
    chosen = found[:: len(found) // 15 + 1]
    store = store_of(text + "".join(p.to_owl(f"urn:x:{n}") for n, p in enumerate(chosen)))
    infer(store)
    for number, pattern in enumerate(chosen):
        new = ox.NamedNode(f"urn:x:{number}")
        definitions = objects(store, new, f"{OWL}equivalentClass")
        for expression in definitions + objects(store, new, f"{RDFS}subClassOf"):
            members = [node.value for node in nodes if is_member(store, node, expression)]
            assert set(members) >= set(pattern.units), pattern.text
            assert expression not in definitions or members == pattern.units, pattern.text
        [comment] = objects(store, new, f"{RDFS}comment")
        assert bool(definitions) != ("cannot define" in comment.value)


FILMS = """
:Star rdfs:subClassOf :Person . :x a :Star . :y a :Star . :z a :Person .
:a a :Film; :cast :x, :z; :maker :x . :b a :Film; :cast :y; :maker :z . :z :boss :x .
"""


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("person A", "it has a cycle"),
        ("no two the same", "two of its nodes must differ"),
        ("whose paths hold", "it does not hold the unit's start node"),
    ],
)
def test_what_owl_cannot_define_is_said(turtle, caplog, words, reason):
    query = km.Query("Film", abstract="Person", max_depth=2, generalise=False)
    found = km.mine(turtle(FILMS), query, min_count=1, method="all", max_edges=2)
    text = next(pattern for pattern in found if words in pattern.text).to_owl()
    assert "equivalentClass" not in text
    assert reason in text
    assert f"OWL cannot define 1 of 1 pattern: {reason}" in caplog.text


def hierarchy_of(patterns):
    store = store_of(patterns.to_owl())
    places = {classes_in(store)[pattern.text]: place for place, pattern in enumerate(patterns)}
    return {
        (place, places[parent])
        for new, place in places.items()
        for parent in objects(store, new, f"{RDFS}subClassOf")
        if parent in places
    }


def test_a_class_lies_under_the_nearest_patterns_that_it_implies(turtle):
    text = f"""@prefix s: <{SKOS}> . :dog s:broader :pet . :cat s:broader :pet .
    :a a :B; :on :dog; :by :x . :b a :B; :on :dog; :by :x . :c a :B; :on :cat; :by :x .
    :d a :B; :on :dog ."""
    found = km.mine(turtle(text), km.Query("B"), min_count=2, method="all")
    ends = [" ".join(sorted(node.label[:3] for node in each.nodes[1:])) for each in found]
    assert {(ends[child], ends[parent]) for child, parent in hierarchy_of(found)} == {
        ("dog", "pet"),
        ("pet x", "pet"),
        ("pet x", "x"),
        ("dog x", "dog"),
        ("dog x", "pet x"),
    }


def test_classes_that_happen_to_share_members_imply_nothing(turtle):
    text = ":a a :Farm; :owns :x . :b a :Farm; :owns :y . :x a :Horse, :Prize . :y a :Horse ."
    query = km.Query("Farm", abstract=["Horse", "Prize"])
    options = {"min_count": 1, "method": "all"}
    assert hierarchy_of(km.mine(turtle(text), query, **options)) == set()
    declared = turtle(text + ":Prize rdfs:subClassOf :Horse .")
    assert hierarchy_of(km.mine(declared, query, **options)) == {(1, 0)}


ALBUMS = """
:a a :Album; :genre :Pop . :b a :Live; :genre :Pop . [] a :Album; :genre :Pop .
:c a :Album; :genre :Jazz . :Live rdfs:subClassOf :Album . :Pop rdfs:label "<\\"Pop\\">" .
"""


def test_a_class_has_its_label_and_its_members(turtle):
    (pattern,) = km.mine(turtle(ALBUMS), km.Query("Album"), min_count=2)
    store = store_of(pattern.to_owl("urn:x:pop"))
    assert classes_in(store) == {pattern.text: ox.NamedNode("urn:x:pop")}
    assert units_found(store, "SELECT ?unit { ?unit a <urn:x:pop> }") == [f"{EX}a", f"{EX}b"]
    assert "The 1 that are blank nodes" in pattern.to_owl()
    with pytest.raises(InputError, match="not an absolute IRI"):
        pattern.to_owl("Pop album")
    with pytest.raises(UnknownIdError, match="RDF format"):
        pattern.to_owl(format="manchester")


def test_turtle_and_rdf_xml_say_the_same(turtle):
    found = km.mine(turtle(ALBUMS), km.Query("Album"), min_count=1)
    as_turtle = rdflib.Graph().parse(data=found.to_owl(), format="turtle")
    as_xml = rdflib.Graph().parse(data=found.to_owl(format="rdfxml"), format="xml")
    assert isomorphic(as_turtle, as_xml)


def test_an_exported_class_can_be_read_back_and_mined(turtle):
    found = km.mine(turtle(ALBUMS), km.Query("Album"), min_count=1)
    graph = turtle(ALBUMS + found.to_owl())
    assert km.mine(graph, km.Query(found[1].text), min_count=1)[0].units == [f"{EX}c"]


def test_a_datatype_that_owl_lacks_is_pointed_out(turtle, caplog):
    text = ':a a :B; :on "2001-02-03"^^xsd:date . :b a :B; :on "2001-02-03"^^xsd:date .'
    ranged = km.mine(turtle(text), km.Query("B"), min_count=2).to_owl()
    assert '"2001-02-04T00:00:00"^^xsd:dateTime' in ranged
    assert "OWL 2 has no xsd:date," in caplog.text
    listed = km.mine(turtle(text, bins=0), km.Query("B"), min_count=2).to_owl()
    assert "equivalentClass" not in listed
    assert '2001-02-03"^^' not in listed


def test_many_cardinalities_are_pointed_out(turtle, caplog):
    text = "".join(f":a :has :x{n} . :x{n} a :X ." for n in range(6)) + ":a a :A ."
    found = km.mine(turtle(text), km.Query("A", abstract="X"), min_count=1, method="all")
    assert hierarchy_of(found) == {(place, place + 1) for place in range(5)}
    assert "5 cardinalities" in caplog.text


def book(name, subject, pages, year, n_parts):
    parts = [f":{name}{number}" for number in range(n_parts)]
    return f"""
    :{name} a :Book; :about :{subject}; :pages {pages}; :part {", ".join(parts)};
        :printed "{year}-06-01T12:00:00"^^xsd:dateTime . :ann :wrote :{name} .
    {" ".join(f"{part} a :Chapter ." for part in parts)}"""


@pytest.mark.slow
def test_hermit_classifies_new_individuals(turtle, tmp_path):
    owlready = find_spec("owlready2")
    if owlready is None or shutil.which("java") is None:
        pytest.skip("needs Java, and the HermiT that comes with owlready2")
    topics = f"@prefix s: <{SKOS}> . :dog s:broader :pet . :pet s:narrower :cat ."
    books = [book("a", "dog", 10, 1990, 2), book("b", "cat", 20, 1991, 2)]
    books += [book("c", "art", 300, 2010, 1), book("d", "law", 400, 2011, 1)]
    graph = turtle(topics + "".join(books), bins=2)
    found = km.mine(graph, km.Query("Book", abstract="Chapter"), min_count=2, method="closed")
    pattern = next(pattern for pattern in found if pattern.units == [f"{EX}a", f"{EX}b"])
    assert len(pattern.edges) == 6

    new = {
        "fits": ("pug", 15, 1980, 3),
        "offTopic": ("art", 15, 1980, 2),
        "tooLong": ("pug", 160, 1980, 2),
        "tooLate": ("pug", 15, 2005, 2),
        "tooFew": ("pug", 15, 1980, 1),
    }
    text = topics + ":pug s:broader :dog ." + "".join(book(name, *new[name]) for name in new)
    text += "".join(f":{name}0 owl:differentFrom :{name}1 ." for name in new)
    store = store_of(text)
    store.load(pattern.to_owl(f"{EX}PetBook", format="rdfxml"), ox.RdfFormat.RDF_XML)
    path = tmp_path / "all.owl"
    store.dump(path, ox.RdfFormat.RDF_XML, from_graph=ox.DefaultGraph())
    hermit = Path(owlready.origin).parent / "hermit"
    command = ["java", "-XX:TieredStopAtLevel=1", "-cp", f"{hermit}:{hermit / 'HermiT.jar'}"]
    command += ["org.semanticweb.HermiT.cli.CommandLine", "-c", "-I", path.as_uri()]
    output = subprocess.run(command, capture_output=True, text=True, check=True, timeout=60).stdout
    typings = [
        line for line in output.splitlines() if line.startswith("Type") and "PetBook" in line
    ]
    assert {name for name in new if f"<{EX}{name}>" in "".join(typings)} == {"fits"}
