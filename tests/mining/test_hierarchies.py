"""Patterns climb hierarchies. Counts are checked against SPARQL written from their meaning."""

from itertools import combinations

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kgmotif as km
from kgmotif.data.terms import SKOS
from kgmotif.errors import LimitError
from kgmotif.mining.settings import METHODS
from tests.hierarchy_cases import hierarchy_cases
from tests.mining.oracle import graph_of
from tests.mining.test_meaning import IS_A, units_where
from tests.rdf_helpers import EX, store_of, units_found

CLIMBS = {
    "broader": f"(<{SKOS}broader>|<{SKOS}broaderTransitive>|^<{SKOS}narrower>)*",
    "transitive": ":in*",
    "subclass": "(rdfs:subClassOf|owl:equivalentClass|^owl:equivalentClass)*",
    "type": IS_A,
}


def meaning_of(pattern):
    names = [f"?x{i}" if n.abstract else f"<{n.term}>" for i, n in enumerate(pattern.nodes)]
    names[0] = "?unit"
    leaves = [pattern.unit_definition.generalisation_of(node) for node in pattern.nodes]
    used = sorted({node for s, _, t in pattern.shape.facts for node in (s, t)})
    lines = []
    for node in used:
        if leaf := leaves[node]:
            names[node] = f"?x{node}"
            if leaf.ladder:
                climb = CLIMBS[leaf.ladder.relation]
                way = f"^({climb})" if leaf.ladder.backwards else climb
                lines.append(f"?x{node} {way} <{leaf.top}> .")
        elif pattern.nodes[node].abstract:
            lines += [f"{names[node]} {IS_A} <{c}> ." for c in pattern.shape.classes_of(node)]
    for s, p, t in pattern.shape.facts:
        path = f"<{p}>|:q" if p == f"{EX}p" else f"<{p}>"
        lines.insert(0, f"{names[s]} {path} {names[t]} FILTER({names[s]} != {names[t]})")
    apart = combinations([node for node in used if not leaves[node]], 2)
    return " ".join(lines + [f"FILTER({names[a]} != {names[b]})" for a, b in apart])


def found_as(patterns):
    """Each pattern as the sorted names at its ends, with "+" after a top, and its count."""

    def name(pattern, node):
        leaf = pattern.unit_definition.generalisation_of(node)
        return (f"{leaf.top or 'any'}+" if leaf else node.term).removeprefix(EX)

    found = {" ".join(sorted(name(p, n) for n in p.nodes[1:])): p.count for p in patterns}
    assert len(found) == len(patterns)
    return found


@pytest.mark.slow
@settings(max_examples=15)
@given(hierarchy_cases(), st.sampled_from(METHODS))
def test_counts_are_those_of_the_meaning(turtle, case, method):
    text, query = case
    found = km.mine(turtle(text), query, min_count=1, method=method, max_edges=2)
    store = store_of(text)
    for pattern in found[:: len(found) // 12 + 1]:
        assert units_found(store, pattern.sparql) == pattern.units, pattern.text
        if "paths" not in pattern.text:
            assert units_where(store, meaning_of(pattern)) == pattern.units, pattern.text


@settings(max_examples=8)
@given(hierarchy_cases())
def test_no_set_of_units_is_lost_at_any_level(turtle, case):
    text, _ = case
    store = store_of(text)
    found = km.mine(turtle(text), km.Query("A"), min_count=1, method="all", max_edges=1)
    units = [pattern.units for pattern in found]
    for top in range(7):
        below = f"?unit {IS_A} :A; :p|:q ?x . ?x {CLIMBS['broader']} :n{top} FILTER(?x != ?unit)"
        assert units_where(store, below) in [[], *units]


TOPICS = f"""@prefix skos: <{SKOS}> .
:dog skos:broader :mammal . :mammal skos:narrower :cat; skos:broaderTransitive :animal .
:bird skos:broader :animal . :animal skos:broader :life .
:a a :Doc; :about :dog . :b a :Doc; :about :cat . :c a :Doc; :about :mammal .
:d a :Doc; :about :bird ."""


@pytest.mark.parametrize("method", METHODS)
def test_concepts_are_climbed_to_the_most_specific_level_that_holds(turtle, method):
    found = km.mine(turtle(TOPICS), km.Query("Doc"), min_count=2, method=method)
    assert found_as(found) == {"animal+": 4, "mammal+": 3}
    assert found.lifts.tolist() == [1, 1]
    assert f"{EX}animal" in found.to_frame()["edges"][0][0]["object"]


def test_a_level_that_only_other_nodes_need_is_left_out(turtle):
    text = TOPICS + ":x a :Film; :about :fern . :fern skos:broader :life ."
    for method in METHODS:
        found = km.mine(turtle(text), km.Query("Doc"), min_count=2, method=method)
        assert found_as(found) == {"animal+": 4, "mammal+": 3}


@pytest.mark.parametrize("off", [{"generalise": False}, {"exclude_properties": "broader"}])
def test_climbing_can_be_turned_off(turtle, off):
    assert not km.mine(turtle(TOPICS), km.Query("Doc", **off), min_count=2)


def test_a_table_has_concepts_too():
    graph = graph_of("a type Doc; b type Doc; a about x; b about y; x skos:broader z; y broader z")
    assert found_as(km.mine(graph, km.Query("Doc"), min_count=2)) == {"z+": 2}


def test_a_transitive_property_is_climbed_towards_its_wholes(turtle):
    graph = turtle("""
        :contains a owl:TransitiveProperty . :uk :contains :kent, :fife . :kent :contains :dover .
        :a a :Poet; :born :dover . :b a :Poet; :born :kent . :c a :Poet; :born :fife .
        :d a :Poet; :born :uk . :dover a :Place . :kent a :Place . :fife a :Place .""")
    found = km.mine(graph, km.Query("Poet"), min_count=2, method="all")
    assert found_as(found) == {"uk+": 4, "kent+": 2}
    places = km.Query("Place", exclude_properties="born")
    assert found_as(km.mine(graph, places, min_count=2, method="all")) == {"uk+": 3, "uk": 2}


PETS = """
:Dog rdfs:subClassOf :Mammal . :Cat rdfs:subClassOf :Mammal . :Mammal rdfs:subClassOf :Animal .
:Bird rdfs:subClassOf :Animal . :rex a :Dog . :tom a :Cat . :pip a :Bird .
:a a :Owner; :owns :rex; :likes :Dog . :b a :Owner; :owns :tom; :likes :Cat .
:c a :Owner; :owns :pip .
"""


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"ends": "Animal", "abstract": "Animal"}, {"Animal": 3, "Mammal": 2}),
        (
            {"ends": "Animal", "abstract": "Animal", "specific_types": True},
            {"Animal": 3, "Mammal": 2},
        ),
        ({"ends": "Animal"}, {"Animal+": 3, "Mammal+": 2}),
        ({"exclude_properties": "owns"}, {"Mammal+": 2}),
    ],
)
def test_subclasses_are_climbed(turtle, method, options, expected):
    found = km.mine(turtle(PETS), km.Query("Owner", **options), min_count=2, method=method)
    assert found_as(found) == expected


def test_crowded_units_keep_the_class_that_was_asked_for(turtle, caplog):
    text = PETS + "".join(f":a :owns :dog{n} . :dog{n} a :Dog ." for n in range(20))
    query = km.Query("Owner", ends="Animal", abstract="Animal")
    with caplog.at_level("INFO", "kgmotif"):
        assert found_as(km.mine(turtle(text), query, min_count=2, method="all")) == {"Animal": 3}
    assert "too many members of Animal" in caplog.text


@pytest.mark.parametrize("method", METHODS)
def test_some_value_is_a_pattern(turtle, method):
    graph = turtle(':a a :B; :year 1, 2 . :b a :B; :year 1 . :c a :B; :year "?" . :d a :B .')
    options = {"min_count": 2, "method": method}
    assert found_as(km.mine(graph, km.Query("B", abstract="year"), **options)) == {"any+": 3}
    found = km.mine(graph, km.Query("B", any_value=True), **options)
    assert found_as(found) == {"any+": 3, "year 1": 2}


def ladder_of(depth, documents, *, is_ring=False):
    rows = [(f"c{n}", "broader", f"c{n + 1}") for n in range(depth)]
    rows += [(f"c{depth}", "broader", "c0")] if is_ring else []
    for number, level in enumerate(documents):
        rows += [(f"d{number}", "type", "Doc"), (f"d{number}", "about", f"c{level}")]
    return graph_of(rows)


@pytest.mark.parametrize("method", METHODS)
def test_deep_hierarchies_and_cycles_are_safe(method):
    def mined(graph):
        return km.mine(graph, km.Query("Doc"), min_count=2, method=method)

    assert found_as(mined(ladder_of(5000, [0, 7]))) == {"c7+": 2}
    assert found_as(mined(ladder_of(500, [3, 7, 90], is_ring=True))) == {"c0+": 3}
    # Every subset of these levels is frequent, so a search must not try them.
    assert found_as(mined(ladder_of(60, range(60)))) == {f"c{n}+": n + 1 for n in range(1, 60)}


def test_only_so_many_levels_of_classes_are_tried(caplog):
    rows = "".join(f"C{n} subClassOf C{n + 1}; x{n} type C{n}; d{n} has x{n};" for n in range(50))
    graph = graph_of(rows + "".join(f"d{n} type Doc;" for n in range(50)))
    with caplog.at_level("INFO", "kgmotif"):
        found = km.mine(graph, km.Query("Doc", abstract="C50"), min_count=2, method="closed")
    assert found_as(found) == {f"C{n}": n + 1 for n in range(30, 50)}
    assert "Only the 20 broadest of 50 kinds of C50" in caplog.text


def test_too_many_ancestors_stop_the_run():
    with pytest.raises(LimitError, match="generalise=False"):
        km.mine(ladder_of(100, range(100)), km.Query("Doc", max_total_edges=1000), min_count=2)


def test_profiles_do_not_climb(turtle):
    events = pl.DataFrame({"user": "u", "item": list("abcd")})
    data = km.Dataset.read(interactions=events, graph=turtle(TOPICS), item_prefix=EX)
    assert not list(km.mine_profiles(data, method="all", abstract=["Doc"])["u"])
