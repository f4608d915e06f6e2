"""A pattern's count is that of its sentence, asked in SPARQL written apart from the export."""

from itertools import combinations

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kgmotif as km
from kgmotif.data.terms import OWL, RDFS
from kgmotif.mining.settings import METHODS
from tests.rdf_helpers import EX, store_of, units_found

PREFIXES = f"PREFIX : <{EX}> PREFIX rdfs: <{RDFS}> PREFIX owl: <{OWL}>\n"
IS_A = "a/(rdfs:subClassOf|owl:equivalentClass|^owl:equivalentClass)*"
# Run until nothing changes, these let a plain triple pattern find every implied fact.
ENTAILMENT = """
INSERT { ?s ?q ?o } WHERE {
  ?p (rdfs:subPropertyOf|owl:equivalentProperty|^owl:equivalentProperty)+ ?q . ?s ?p ?o };
INSERT { ?o ?q ?s } WHERE { ?p owl:inverseOf|^owl:inverseOf ?q . ?s ?p ?o };
INSERT { ?o ?p ?s } WHERE { ?p a owl:SymmetricProperty . ?s ?p ?o }
"""


def entailed(text):
    store = store_of(text)
    size = 0
    while size < len(store):
        size = len(store)
        store.update(PREFIXES + ENTAILMENT)
    return store


def units_where(store, conditions):
    return units_found(store, f"{PREFIXES}SELECT DISTINCT ?unit {{ {conditions} }}")


def meaning_of(pattern):
    names = [f"?x{i}" if n.abstract else f"<{n.term}>" for i, n in enumerate(pattern.nodes)]
    names[0] = "?unit"
    lines = [f"{names[s]} <{p}> {names[t]} ." for s, p, t in pattern.shape.facts]
    used = sorted({node for s, _, t in pattern.shape.facts for node in (s, t)})
    for node in used:
        if pattern.nodes[node].abstract:
            lines += [f"{names[node]} {IS_A} <{c}> ." for c in pattern.shape.classes_of(node)]
    lines += [f"FILTER({names[a]} != {names[b]})" for a, b in combinations(used, 2)]
    return " ".join(lines)


def counts(found):
    assert len({pattern.text for pattern in found}) == len(found)
    return {pattern.text: pattern.count for pattern in found}


AXIOMS = [
    ":B rdfs:subClassOf :A",
    ":C rdfs:subClassOf :B",
    ":D rdfs:subClassOf :B",
    ":D owl:equivalentClass :C",
    ":q rdfs:subPropertyOf :p",
    ":r rdfs:subPropertyOf :q",
    ":r rdfs:subPropertyOf :t . :s rdfs:subPropertyOf :t",
    ":s owl:inverseOf :q",
    ":s owl:equivalentProperty :r",
    ":p a owl:SymmetricProperty",
    ":n0 a owl:Class . :n5 a :n0",
]


@st.composite
def cases(draw):
    random = draw(st.randoms(use_true_random=True))
    nodes = [f":n{index}" for index in range(7)]
    lines = random.sample(AXIOMS, random.randint(1, 5))
    for node, first in zip(nodes, "AAABCDB", strict=True):
        lines += [f"{node} a :{name}" for name in {first, random.choice([first, *"ABCD"])}]
    for name in [*"pqrs", *random.choices("pqrs", k=3)]:
        lines.append(f"{random.choice(nodes)} :{name} {random.choice(nodes)}")
    query = km.Query(
        "A",
        ends=random.choice([[], [], ["B"]]),
        abstract=random.sample("ABCD", random.randint(0, 4)),
        max_depth=random.randint(1, 2),
        specific_types=random.random() < 0.3,
        generalise=False,
    )
    return "".join(f"{line} .\n" for line in lines), query


@settings(max_examples=30)
@given(cases(), st.sampled_from(METHODS))
def test_counts_are_those_of_the_sentences(turtle, case, method):
    text, query = case
    found = km.mine(turtle(text), query, min_count=1, method=method, max_edges=2)
    store = entailed(text)
    source = store_of(text)
    for pattern in found[:: len(found) // 15 + 1]:
        assert units_found(source, pattern.sparql) == pattern.units, pattern.text
        if "paths" not in pattern.text:
            assert units_where(store, meaning_of(pattern)) == pattern.units, pattern.text
        elif pattern.has_start:
            assert set(units_where(store, meaning_of(pattern))) >= set(pattern.units)


@settings(max_examples=20)
@given(cases())
def test_closed_patterns_are_the_same_under_a_limit_that_none_reaches(turtle, case):
    text, query = case
    query = km.Query("A", abstract=query.abstract, specific_types=query.specific_types)
    graph = turtle(text)
    found = [km.mine(graph, query, min_count=2, method="closed", max_edges=n) for n in (None, 99)]
    free, limited = (sorted((p.units, len(p.edges), p.lift) for p in each) for each in found)
    assert free == limited


@settings(max_examples=20)
@given(cases())
def test_each_pattern_has_a_closed_one_with_its_units(turtle, case):
    text, query = case
    graph = turtle(text)
    found = [km.mine(graph, query, min_count=1, method=m, max_edges=2) for m in ("all", "closed")]
    every, closed = ({tuple(each.units_of(i)) for i in range(len(each))} for each in found)
    assert every == closed


STAFF = """
:Clerk rdfs:subClassOf :Person . :kim a :Person .
:lee a :Clerk; :mentor :kim . :max a :Person; :mentor :kim . :ned a :Person; :mentor :lee .
"""


@pytest.mark.parametrize("method", METHODS)
def test_only_the_start_node_maps_to_the_start(turtle, method):
    found = km.mine(
        turtle(STAFF), km.Query("Person", abstract="Person"), min_count=3, method=method
    )
    assert counts(found) == {"People with a mentor (another person)": 3}
    [edges] = found.to_frame()["edges"].to_list()
    assert [(edge["subject"], edge["object"]) for edge in edges] == [
        (f"?{EX}Person1", f"?{EX}Person2")
    ]


def test_a_structure_elsewhere_in_the_unit_is_worded_so(turtle):
    query = km.Query("Person", abstract="Person", max_depth=2)
    text = STAFF + ":kim :city :Oslo . :Oslo a :City ."
    found = counts(km.mine(turtle(text), query, min_count=1, method="all", max_edges=1))
    assert found["People with city Oslo"] == 1
    assert found["People whose paths hold another person (with city Oslo)"] == 2


PETS = """
:Pony rdfs:subClassOf :Horse . :Horse rdfs:subClassOf :Beast . :Hen rdfs:subClassOf :Beast .
:a a :Farm; :owns :x . :b a :Farm; :owns :y . :c a :Farm; :owns :z . :d a :Farm; :owns :w .
:x a :Pony, :Champion . :y a :Horse . :z a :Hen, :Champion . :w a :Champion .
"""


@pytest.mark.parametrize("method", METHODS)
def test_a_member_of_a_subclass_is_a_member(turtle, method):
    query = km.Query("Farm", ends="Beast", abstract=["Beast", "Horse", "Pony"], generalise=False)
    found = km.mine(turtle(PETS), query, min_count=1, method=method)
    assert counts(found) == {
        "Farms owning a beast": 3,
        "Farms owning a horse": 2,
        "Farms owning a pony": 1,
    }
    assert found.lifts.tolist() == [1, 1, 1]
    assert len(km.mine(turtle(PETS), query, min_count=3, method=method)) == 1


@pytest.mark.parametrize("method", ["all", "closed"])
def test_a_node_counts_under_each_of_its_types_but_is_one_node(turtle, method):
    query = km.Query("Farm", abstract=["Beast", "Champion"], generalise=False)
    assert counts(km.mine(turtle(PETS), query, min_count=1, method=method)) == {
        "Farms owning a beast": 3,
        "Farms owning a champion": 3,
        "Farms owning a beast (that is also a champion)": 2,
    }


def test_a_specific_type_takes_in_its_subclasses(turtle):
    query = km.Query("Farm", ends="Beast", abstract="Beast", specific_types=True, generalise=False)
    found = counts(km.mine(turtle(PETS), query, min_count=1, method="all"))
    assert found == {"Farms owning a horse": 2, "Farms owning a pony": 1, "Farms owning a hen": 1}


CREDITS = """
:lead rdfs:subPropertyOf :actor . :actor rdfs:subPropertyOf :credit .
:writer rdfs:subPropertyOf :credit . :wrote owl:inverseOf :writer .
:a a :Film; :lead :uma . :b a :Film; :lead :uma; :actor :uma . :c a :Film; :actor :uma .
:d a :Film; :writer :uma . :e a :Film; :writer :uma . :f a :Film . :uma :wrote :f .
"""
BY_CREDIT = {
    "Films with credit uma": 6,
    "Films with actor uma": 3,
    "Films with writer uma": 3,
    "Films with lead uma": 2,
}


@pytest.mark.parametrize("max_edges", [None, 3])
@pytest.mark.parametrize("method", ["all", "closed"])
def test_a_subpropertys_fact_is_a_fact(turtle, method, max_edges):
    options = {"min_count": 2, "method": method, "max_edges": max_edges}
    graph = turtle(CREDITS)
    assert counts(km.mine(graph, km.Query("Film"), **options)) == BY_CREDIT
    events = pl.DataFrame({"user": "u", "item": list("abcdef")})
    data = km.Dataset.read(interactions=events, graph=graph, item_prefix=EX)
    for abstract in ([], ["Film"]):
        profile = km.mine_profiles(data, abstract=abstract, **options)["u"]
        assert counts(list(profile)) == {
            f"{text}: {count} of your 6": count for text, count in BY_CREDIT.items()
        }


@pytest.mark.parametrize("method", METHODS)
def test_a_value_is_not_repeated_under_a_superproperty(turtle, method):
    text = ':isbn rdfs:subPropertyOf :code . :a a :Book; :isbn "x" . :b a :Book; :isbn "x" .'
    text += ':c a :Book; :code "x" .'
    found = km.mine(turtle(text), km.Query("Book"), min_count=1, method=method)
    assert counts(found) == {"Books with code x": 3, "Books with isbn x": 2}
    assert [len(pattern.edges) for pattern in found] == [1, 1]


def test_a_deep_profile_counts_subclasses(turtle):
    events = pl.DataFrame({"user": "u", "item": list("abc")})
    data = km.Dataset.read(interactions=events, graph=turtle(PETS), item_prefix=EX)
    profile = km.mine_profiles(data, method="all", max_depth=2, abstract=["Beast", "Horse"])["u"]
    assert {pattern.general.text: sorted(pattern.items) for pattern in profile} == {
        "Farms owning a beast": ["a", "b", "c"],
        "Farms owning a horse": ["a", "b"],
    }


def test_a_sentence_says_when_only_complete_paths_count(turtle):
    text = ":a a :Album; :song :s . :s a :Song; :by :w . :w a :Writer . :b a :Album ."
    query = km.Query("Album", ends="Writer", abstract="Song")
    assert "Albums with a song" in counts(km.mine(turtle(text), query, min_count=1, method="all"))
    found = km.mine(turtle(text + ":b :song :t . :t a :Song ."), query, min_count=1, method="all")
    assert counts(found)["Albums with a song, on their paths to writers"] == 1


def test_a_sentence_says_when_two_nodes_must_differ(turtle):
    text = ":a a :Film; :star :x; :maker :x . :b a :Film; :star :x; :maker :y ."
    text += ":x a :Cat . :y a :Cat ."
    found = km.mine(turtle(text), km.Query("Film", abstract="Cat"), min_count=1)
    assert {pattern.text: pattern.units for pattern in found} == {
        "Films with maker cat A, with star cat A": [f"{EX}a"],
        "Films with a maker (a cat), with a star (a cat), no two the same": [f"{EX}b"],
    }


def test_a_concrete_node_is_never_the_start(turtle):
    text = ":ida a :Chef; :friend :x . :joe a :Chef; :friend :x . :x a :Cook; :boss :ida ."
    query = km.Query("Chef", abstract="Cook", max_depth=2)
    found = counts(km.mine(turtle(text), query, min_count=1, method="all", max_edges=2))
    assert found["Chefs (other than ida) with a friend (a cook with boss ida)"] == 1


def test_a_class_named_after_a_property_holds_its_typed_objects_too(turtle):
    text = ":a a :Book; :editor :eve . :b a :Book; :editor :fay . :fay a :Poet ."
    [pattern] = km.mine(turtle(text), km.Query("Book", abstract="editor"), min_count=1)
    assert (pattern.text, pattern.count) == ("Books with an editor", 2)
    assert units_found(store_of(text), pattern.sparql) == pattern.units


def test_blank_nodes_do_not_speak_for_named_ones(turtle):
    text = ":a a :Shop; :depot [ a :Depot ] . :b a :Shop; :depot :north . :north a :Depot ."
    found = km.mine(turtle(text), km.Query("Shop"), min_count=1)
    assert counts(found) == {"Shops with an unnamed depot": 1, "Shops with depot north": 1}


def test_values_that_show_nothing_or_look_alike_are_told_apart(turtle):
    values = ['""', '" "', '"gift"@en', '"gift"@de', '"7"', "7"]
    text = "".join(f":n{index} a :Card; :note {value} ." for index, value in enumerate(values))
    found = counts(km.mine(turtle(text), km.Query("Card"), min_count=1))
    notes = {"“” (empty)", "“ ” (blank)", "gift (en)", "gift (de)", "7 (text)", "7"}
    assert found == {f"Cards with note {note}": 1 for note in notes}


def test_a_class_that_is_also_an_individual_keeps_its_facts(turtle):
    graph = turtle("""
        :Oak a owl:Class, :Taxon; :leaf :Lobed . :Elm a :Taxon; :leaf :Lobed . :old a :Oak .
        :Ash a owl:Class; :bark :Grey . :park a :Park; :tree :Ash .""")
    assert counts(km.mine(graph, km.Query("Taxon"), min_count=1)) == {"Taxa with leaf Lobed": 2}
    found = km.mine(graph, km.Query("Park", max_depth=2), min_count=1)
    assert counts(found) == {"Parks with tree Ash (with bark Grey)": 1}


def test_a_query_means_its_sentence_on_another_graph(turtle):
    query = km.Query("Farm", ends="Beast", abstract="Beast")
    [pattern] = km.mine(turtle(PETS), query, min_count=3)
    other = store_of("""
        :Ranch rdfs:subClassOf :Farm . :Yak rdfs:subClassOf :Ox . :Ox rdfs:subClassOf :Beast .
        :breeds rdfs:subPropertyOf :keeps . :keeps rdfs:subPropertyOf :owns .
        :yak a :Yak . :hen a :Hen . :plough a :Tool .
        :Silkie rdfs:subClassOf :Hen . :silkie a :Silkie . :yard a :Farm; :owns :silkie .
        :ranch a :Ranch; :breeds :yak . :croft a :Farm; :owns :hen .
        :zoo a :Zoo; :owns :yak . :vineyard a :Farm; :owns :plough .""")
    assert units_found(other, pattern.sparql) == [f"{EX}croft", f"{EX}ranch", f"{EX}yard"]


def test_a_profiles_query_asks_for_the_items_class(turtle):
    events = pl.DataFrame({"user": "u", "item": list("de")})
    data = km.Dataset.read(interactions=events, graph=turtle(CREDITS), item_prefix=EX)
    [pattern] = km.mine_profiles(data)["u"]
    other = store_of(":film a :Film . :play a :Play . :uma :wrote :film, :play .")
    assert units_found(other, pattern.sparql) == [f"{EX}film"]


@settings(max_examples=25)
@given(st.randoms(use_true_random=True), st.integers(1, 3))
def test_closed_profiles_of_a_bounded_size_are_those_of_the_general_miner(turtle, random, size):
    text = ":q rdfs:subPropertyOf :p . :r rdfs:subPropertyOf :q . :s rdfs:subPropertyOf :p ."
    for item in "abcde":
        facts = (f":{random.choice('pqrst')} :{random.choice('xy')}" for _ in range(4))
        text += f":{item} a :Film; {'; '.join(facts)} ."
    events = pl.DataFrame({"user": "u", "item": list("abcde")})
    data = km.Dataset.read(interactions=events, graph=turtle(text), item_prefix=EX)
    options = {"method": "closed", "max_edges": size, "min_count": 2}
    quick = km.mine_profiles(data, **options)["u"]
    general = km.mine_profiles(data, abstract=["Film"], **options)["u"]
    assert counts(list(quick)) == counts(list(general))


@pytest.mark.parametrize("name", ["genre", "topic", "subject"])
def test_a_filter_takes_a_superproperty_that_repeats_one_property(turtle, name):
    text = ":subgenre rdfs:subPropertyOf :genre . :genre rdfs:subPropertyOf :topic ."
    text += ":topic rdfs:subPropertyOf :subject . :a :genre :x . :b :subgenre :x . :c :genre :y ."
    events = pl.DataFrame({"user": list("uuuv"), "item": list("abcd")})
    model = km.Popularity().fit(km.Dataset.read(interactions=events, graph=turtle(text)))
    assert model.recommend("v", exclude=[f"{name}=x"])["item"].to_list() == ["c"]


def test_a_filter_never_takes_a_part_for_the_whole(turtle):
    text = ":cut rdfs:subPropertyOf :crew, :team . :shot rdfs:subPropertyOf :crew, :team ."
    graph = turtle(text + ":a :cut :x . :b :shot :x . :c :shot :y .")
    assert graph.stand_ins.get(f"{EX}team") not in (f"{EX}cut", f"{EX}shot")


def test_reasons_use_the_narrowest_property_that_says_the_same(turtle):
    text = ":writer rdfs:subPropertyOf :crew . :star rdfs:subPropertyOf :crew ."
    text += "".join(f":f{n} a :Film; :writer :w{n % 6}; :star :s{n % 5} ." for n in range(48))
    rows = [(f"u{u}", f"f{(u + 6 * n) % 48}") for u in range(48) for n in range(4)]
    events = pl.DataFrame(rows, ["user", "item"], orient="row")
    model = km.Taste().fit(km.Dataset.read(interactions=events, graph=turtle(text)))
    reasons = " ".join(model.explain("u0", "f24").lines())
    assert "ilms with writer w0" in reasons
    assert "crew" not in reasons
    assert [pattern.general.text for pattern in model.profile("u0")] == ["Films with writer w0"]


def test_nodes_with_one_name_are_told_apart(turtle):
    text = ":a a :Shop; :in :fr . :b a :Shop; :in :fr . :c a :Shop; :in :tx . :d a :Shop; :in :it ."
    text += ':fr rdfs:label "Paris" . :tx rdfs:label "Paris" . :it rdfs:label "Rome" .'
    text += ':song a :Song; rdfs:label "Rome" .'
    assert counts(km.mine(turtle(text), km.Query("Shop"), min_count=1)) == {
        "Shops in Paris (fr)": 2,
        "Shops in Paris (tx)": 1,
        "Shops in Rome": 1,
    }
