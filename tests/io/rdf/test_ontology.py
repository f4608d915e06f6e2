from datetime import date
from statistics import NormalDist, fmean, pstdev

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kgmotif as km
from kgmotif.errors import InputError, UnknownIdError
from tests.mining.oracle import graph_of
from tests.rdf_helpers import EX, facts_of, members_of


def test_the_ontology_is_no_fact(turtle):
    graph = turtle("""
        <> a owl:Ontology; :editor :me . :Film a owl:Class; :editor :me; rdfs:comment "x";
            rdfs:subClassOf [ a owl:Restriction; owl:onProperty :p ], [ owl:unionOf (:A :B) ] .
        :a a :Film, owl:NamedIndividual; :creator :joel; owl:sameAs :b .""")
    assert facts_of(graph) == ["a creator joel", "a http://www.w3.org/2002/07/owl#sameAs b"]
    assert graph.nodes.text.to_list() == [f"{EX}a", f"{EX}b", f"{EX}joel"]


def test_a_list_that_a_fact_leads_to_is_kept(turtle):
    assert len(turtle(":a :authors (:x :y) .")) == 5


def test_classes_follow_from_subclasses_and_inherited_declarations(turtle):
    graph = turtle("""
        :Short rdfs:subClassOf :Film . :Film owl:equivalentClass :Movie .
        :directed rdfs:subPropertyOf :made . :made owl:inverseOf :madeBy .
        :madeBy rdfs:range :Person .
        :a a :Short . :b a :Movie . :joel :directed :a .""")
    assert members_of(graph, "Movie") == members_of(graph, "Film") == ["a", "b"]
    assert members_of(graph, "Person") == ["joel"]


@pytest.mark.parametrize(
    ("text", "facts"),
    [
        (":p owl:inverseOf :q . :a :p :b . :b :q :a . :c :q :a . :d :q :a .", "b q a,c q a,d q a"),
        (":p owl:inverseOf :q . :a :p :b, :c . :d :q :a .", "a p b,a p c,a p d"),
        (":a :p :b, :c . :b :q :a . :c :q :a .", "a p b,a p c,b q a,c q a"),
        (":a :p :b, :c, :d . :b :q :a . :c :q :a .", "a p b,a p c,a p d,b q a,c q a"),
        (":p owl:inverseOf :p . :a :p :b, :c . :b :p :a .", "a p b,a p c,b p a,c p a"),
        (":p rdfs:subPropertyOf :q . :a :p :b, 1; :q :b, :c, 1 .", "a p 1,a p b,a q 1,a q b,a q c"),
        (
            ":p rdfs:subPropertyOf :q . :q owl:inverseOf :r . :a :p :b . :c :r :a .",
            "a p b,b r a,c r a",
        ),
        (":p owl:equivalentProperty :q . :a :p :b, :c; :q :d .", "a p b,a p c,a p d"),
        (":p owl:equivalentProperty :q . :a :p 1, 2; :q 3 .", "a p 1,a p 2,a p 3"),
        (":p owl:inverseOf :q . :a :p 1 . :b :q :a . :c :q :a .", "a p 1,a p b,a p c"),
        (":p rdfs:subPropertyOf :q . :a :p :b .", "a p b"),
        (
            ":p rdfs:subPropertyOf :r . :q rdfs:subPropertyOf :r . :a :p 1; :q 1 .",
            "a p 1,a q 1,a r 1",
        ),
    ],
)
def test_a_property_has_one_name_and_every_fact_that_is_implied(turtle, text, facts):
    assert facts_of(turtle(text)) == facts.split(",")


@pytest.mark.parametrize("axiom", [":p owl:inverseOf :p", ":p a owl:SymmetricProperty"])
@pytest.mark.parametrize("facts", [":a :p :x . :x :p :b", ":a :p :x . :b :p :x . :x :p :a, :b"])
def test_a_symmetric_fact_is_mined_once_however_it_is_written(turtle, axiom, facts):
    graph = turtle(f"{axiom} . :a a :A . :b a :A . {facts} .")
    events = pl.DataFrame({"user": "u", "item": [f"{EX}a", f"{EX}b"]})
    data = km.Dataset.read(interactions=events, graph=graph)
    for (pattern,) in (
        km.mine(graph, km.Query("A"), method="all", min_count=1),
        km.mine_profiles(data, method="all", min_count=1)["u"],
    ):
        assert (pattern.count, len(pattern.edges)) == (2, 1)


@pytest.mark.parametrize(
    ("people", "towns", "names"), [(2, 2, 2), (12, 12, 2), (200, 1, 2), (20, 20, 1), (60, 3, 1)]
)
def test_undeclared_inverses_are_merged_only_beyond_chance(people, towns, names):
    rows = [(f"p{n}", "livesIn", f"t{n % towns}") for n in range(people)]
    rows += [(town, "honours", person) for person, _, town in rows]
    assert len(graph_of(rows).properties) == names


def test_tables_declare_inverses_too():
    rows = ["p inverseOf q", "a p b", "c q a", "a p d"]
    table = pl.DataFrame(
        [row.split() for row in rows], ["subject", "predicate", "object"], orient="row"
    )
    assert facts_of(km.Graph.read(table)) == ["a p b", "a p c", "a p d"]


def test_excluding_a_property_excludes_those_that_imply_it(turtle):
    graph = turtle(
        ":p rdfs:subPropertyOf :q . :r owl:inverseOf :q . :a a :A; :p :b; :s :c . :d :r :a ."
    )
    (pattern,) = km.mine(graph, km.Query("A", exclude_properties="q"), min_count=1)
    assert [edge.predicate for edge in pattern.edges] == [f"{EX}s"]


LABELLED = """
:a a :Q1; :P1 :x . :b a :Q1; :P1 :x . :x rdfs:label "Munich"@en, "München"@de-DE, "Monaco"@it .
:Q1 rdfs:label "city"@en, "ville"@fr . :P1 rdfs:label "twinned with"@en, "jumelage"@fr .
"""


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", "Cities twinned with Munich"),
        ("DE", "Cities twinned with München"),
        ("fr", "Villes with jumelage Munich"),
    ],
)
def test_labels_follow_the_language(turtle, language, text):
    assert km.mine(turtle(LABELLED, language=language), km.Query("Q1"), min_count=2)[0].text == text


def test_a_label_that_two_properties_share_names_neither(turtle):
    graph = turtle(
        ':a a :Band; :member :x . :member rdfs:label "name" .'
        ':name a rdf:Property; rdfs:label "name" .'
    )
    assert km.mine(graph, km.Query("Band"), min_count=1)[0].text == "Bands with member x"


def test_classes_go_by_iri_prefixed_name_local_name_or_label(turtle):
    graph = turtle(LABELLED + "@prefix o: <http://other.org/> . :f a :Film . :g a o:Film .")
    for name in (f"{EX}Q1", f"<{EX}Q1>", ":Q1", "Q1", "q1", "City"):
        assert members_of(graph, name) == ["a", "b"]
    assert (members_of(graph, ":Film"), members_of(graph, "o:Film")) == (["f"], ["g"])
    for name, message in [("Film", "could be"), ("o:Q1", "Unknown"), ("Flim", "mean 'Film'")]:
        with pytest.raises(UnknownIdError, match=message):
            members_of(graph, name)


def test_no_path_leads_through_a_value(turtle):
    graph = turtle(':a a :A; :p true . :b a :B; :q true; :p "1"^^xsd:boolean .')
    assert facts_of(graph) == ["a p true", "b p true", "b q true"]
    assert len(graph.nodes) == 4
    assert "No path" in km.mine(graph, km.Query("A", ends="B"), min_count=1).why_empty
    with pytest.raises(InputError, match="only literal values"):
        km.mine(graph, km.Query("p"), min_count=1)


def test_a_blank_node_is_always_abstract(turtle):
    graph = turtle(":a a :Shop; :address [ :city :Bonn ] . :b a :Shop; :address [ :city :Bonn ] .")
    found = km.mine(graph, km.Query("Shop", ends="city"), min_count=2)
    assert found[0].text == "Shops with an address (with city Bonn)"


def valued(values):
    return "".join(f":n{number} :p {value} .\n" for number, value in enumerate(values))


def bounds_of(graph):
    rows = graph.triples().join(graph.values, left_on="object", right_on="term")
    return {
        int(node.removeprefix(f"{EX}n")): ends
        for node, *ends in rows["subject", "low", "high"].rows()
    }


@pytest.mark.slow
@settings(max_examples=25)
@given(st.lists(st.integers(-(10**6), 10**6) | st.floats(-1e9, 1e9), min_size=1), st.integers(2, 5))
def test_every_number_lies_in_its_range(turtle, numbers, bins):
    graph = turtle(valued(f'"{number}"^^xsd:double' for number in numbers), bins=bins)
    bounds = bounds_of(graph)
    assert len(graph.values) <= bins
    for index, number in enumerate(numbers):
        low, high = bounds[index]
        assert low <= number < high or low == number == high


def test_without_ranges_each_date_stays_itself(turtle):
    days = ["1990-05-01", "1990-05-02", "1995-01-01", "2000-01-01"]
    graph = turtle(valued(f'"{day}"^^xsd:date' for day in days), bins=0)
    assert graph.labels.gather(graph.objects).to_list() == days


@pytest.mark.slow
@settings(max_examples=25)
@given(st.lists(st.integers(0, 60), min_size=1), st.sampled_from([1, 10, 500]), st.integers(2, 5))
def test_every_date_lies_in_its_range(turtle, steps, stride, bins):
    days = [date(1960, 1, 1).toordinal() + step * stride for step in steps]
    bounds = bounds_of(
        turtle(valued(f'"{date.fromordinal(day)}"^^xsd:date' for day in days), bins=bins)
    )
    for index, day in enumerate(days):
        assert bounds[index][0] <= day - date(1970, 1, 1).toordinal() < bounds[index][1]


def test_ranges_have_readable_names(turtle):
    years = turtle(valued(f'"{year}"^^xsd:gYear' for year in range(1960, 1991)), bins=3)
    assert set(years.labels.gather(years.objects)) == {"before 1970", "1970-1979", "1980 or later"}
    numbers = turtle(valued(range(31)), bins=3)
    assert set(numbers.labels.gather(numbers.objects)) == {"under 10", "10-20", "20 or more"}
    assert facts_of(turtle(valued([3, 3.0, 4]))) == ["n0 p 3", "n1 p 3", "n2 p 4"]


def test_close_large_numbers_keep_their_ranges_apart(turtle):
    graph = turtle(valued(10**14 + step for step in range(20)), bins=4)
    assert graph.triples()["object"].value_counts()["count"].to_list() == [5] * 4


def test_cuts_can_be_normal_and_can_be_reused(turtle):
    numbers = [n * n for n in range(20)]
    graph = turtle(valued(numbers), bins=4, binning="normal")
    fitted = NormalDist(fmean(numbers), pstdev(numbers))
    assert sorted(graph.bins["low"])[1:] == pytest.approx(fitted.quantiles(4), abs=1)
    later = turtle(valued([1000]), bins=graph.bins)
    assert later.nodes[later.objects[0]] == graph.bins.sort("low")["term"][-1]


@pytest.mark.parametrize("options", [{"bins": 1}, {"bins": pl.DataFrame()}, {"binning": "even"}])
def test_bad_options_are_refused(turtle, options):
    with pytest.raises(km.KgmotifError, match="bin"):
        turtle("", **options)


def test_integers_too_large_for_floats_stay_apart(write):
    lines = [f"<urn:x:{n}> <urn:x:id> {2**53 + n} ." for n in range(-2, 12)]
    assert (
        km.Graph.read(write("ids.ttl", "\n".join(lines)), bins=4).triples()["object"].n_unique()
        == 14
    )
