"""The nodes that pySHACL finds in violation of a shape are the units that lack its pattern."""

import pyshacl
import pytest
import rdflib
from hypothesis import given, settings
from rdflib import RDF, RDFS, SH

import kgmotif as km
from kgmotif.errors import InputError
from tests.hierarchy_cases import hierarchy_cases
from tests.rdf_helpers import EX, HEADER


def violators(shapes, text):
    data = rdflib.Graph().parse(data=HEADER + text, format="turtle")
    _, report, _ = pyshacl.validate(data, shacl_graph=shapes)
    return {str(node) for node in report.objects(None, SH.focusNode)}


def check(found, text, step=1):
    """Check every so many patterns, and return how many of those have shapes."""
    n_shapes = 0
    for pattern in found[::step]:
        shapes = rdflib.Graph().parse(data=pattern.to_shacl(), format="turtle")
        if (None, RDF.type, SH.NodeShape) in shapes:
            assert violators(shapes, text) == set(found.units) - set(pattern.units), pattern.text
            n_shapes += 1
        else:
            assert "It has no shape, since" in next(shapes.objects(None, RDFS.comment))
    return n_shapes


@pytest.mark.slow
@settings(max_examples=10)
@given(hierarchy_cases())
def test_violations_are_the_units_without_the_pattern(turtle, case):
    text, query = case
    found = km.mine(turtle(text), query, min_count=1, method="all", max_edges=2)
    check(found, text, step=len(found) // 8 + 1)


@pytest.mark.parametrize(
    "values",
    [
        ["1", "2.5", "3", '"0.3"^^xsd:double', '"4"^^xsd:float', '"x"'],
        ["0.1e0", "0.3e0", "0.3e0", "0.3e0", "0.7e0"],
        [f'"{year}-01-01"^^xsd:date' for year in (1980, 1999, 2000, 2001)],
        ['"1979"^^xsd:gYear', '"1999-12-31T23:00:00-05:00"^^xsd:dateTime', '"2000"^^xsd:gYear'],
    ],
)
def test_ranges_and_literals(turtle, values):
    text = "".join(f":n{n} a :B; :v {value} ." for n, value in enumerate(values)) + ":z a :B ."
    found = km.mine(turtle(text, bins=2), km.Query("B", any_value=True), min_count=1, method="all")
    assert check(found, text) == len(found) > 2


@pytest.mark.parametrize("start", ["Album", "track", "Thing"])
def test_untyped_units_are_found_by_their_properties(turtle, start):
    text = """:track rdfs:domain :Album . :on owl:inverseOf :track .
    :a :track :s, :t; :year 1 . :b :track :s . :u :on :c . :d a :Album; :year 2 .
    :e a :Single; :track :t . :s :year 1 ."""
    query = km.Query(start, abstract="track", any_value=True)
    assert check(km.mine(turtle(text), query, min_count=1, method="all", max_edges=2), text) > 1


def test_wikidatas_types_are_understood(turtle):
    text = """@prefix wd: <http://www.wikidata.org/entity/> .
    @prefix wdt: <http://www.wikidata.org/prop/direct/> .
    wd:Q2 wdt:P279 wd:Q1 . wd:Q4 wdt:P279 wd:Q3 . wd:Q13 wdt:P31 wd:Q3 . wd:Q12 wdt:P31 wd:Q2 .
    wd:Q10 wdt:P31 wd:Q1; wdt:P106 wd:Q3 . wd:Q11 wdt:P31 wd:Q2; wdt:P106 wd:Q4 ."""
    found = km.mine(turtle(text), km.Query("Q1"), min_count=2)
    assert check(found, text) == 1


def test_shapes_find_what_new_data_lacks(turtle, caplog):
    text = "".join(f":n{n} a :Paper; :year {1990 + n} ." for n in range(9)) + ":z a :Paper ."
    found = km.mine(turtle(text), km.Query("Paper", any_value=True), min_support=0.9)
    shapes = rdflib.Graph().parse(data=found.to_shacl(format="rdfxml"), format="xml")
    new = ":Note rdfs:subClassOf :Paper . :x a :Note . :y a :Paper; :year 1066 . :w a :Film ."
    assert violators(shapes, new) == {f"{EX}x"}
    assert not caplog.text


def test_weak_shapes_are_pointed_out(turtle, caplog):
    km.mine(turtle(":a a :B; :v 1 . :b a :B ."), km.Query("B"), min_count=1).to_shacl()
    assert "1 of 1 shape will be violated by over 10%" in caplog.text


def test_a_collection_has_no_shapes(tmp_path):
    path = tmp_path / "pairs.gspan"
    path.write_text("t # a\nv 0 C\nv 1 O\ne 0 1 x\n")
    found = km.mine(km.Graph.read(path), min_count=1)
    assert "its units are graphs" in found.to_owl()
    with pytest.raises(InputError, match="start class"):
        found.to_shacl()
