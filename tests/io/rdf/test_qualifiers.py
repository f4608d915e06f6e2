"""RDF-star and Wikidata. The oracle is each pattern's query, run by pyoxigraph on the source."""

import pytest
from hypothesis import example, given, reject, settings
from hypothesis import strategies as st

import kgmotif as km
from kgmotif.errors import UnknownIdError
from tests.rdf_helpers import EX, WIKIDATA, facts_of, members_of, store_of, units_found

STAR = """
:a a :Person; :worksAt :X {| :role :Chief; :since 2001 |}, :Y {| :role :Clerk |} .
:b a :Person; :worksAt :X {| :role :Clerk |}, :Y {| :role :Chief |} .
:c a :Person; :worksAt :X ~ :job . :job :role :Chief .
"""
# As a full dump has them.
DUMP = f"""{WIKIDATA}
wikibase:Dump a schema:Dataset; schema:softwareVersion "1.0.0" .
<https://www.wikidata.org/wiki/Special:EntityData/Q1> a schema:Dataset; schema:about wd:Q1 .
<https://en.wikipedia.org/wiki/Ann> a schema:Article; schema:about wd:Q1; schema:name "Ann"@en .
wd:P69 a wikibase:Property; rdfs:label "educated at"@en, "Ausbildung"@de;
  wikibase:directClaim wdt:P69; wikibase:claim p:P69 . wdt:P69 a owl:ObjectProperty .
wd:P512 a wikibase:Property; rdfs:label "degree"@en . wd:P40 rdfs:label "child"@en .
wd:Q5 a wikibase:Item; rdfs:label "human"@en; wdt:P279 wd:Q6 . wd:Q6 rdfs:label "being"@en .
wd:Q10 rdfs:label "Oxford"@mul, "Oksford"@pl . wd:Q20 rdfs:label "PhD"@en, "Dr."@de .
wd:Q1 a wikibase:Item, wdno:P40; rdfs:label "Ann"@mul; schema:description "a poet"@en, "Poetin"@de;
  wdt:P31 wd:Q5; p:P31 s:1; wdt:P69 wd:Q10; p:P69 s:2, s:3; wdtn:P214 <http://viaf.org/1> .
s:1 a wikibase:Statement, wikibase:BestRank; wikibase:rank wikibase:NormalRank; ps:P31 wd:Q5 .
s:2 a wikibase:Statement; wikibase:rank wikibase:PreferredRank; ps:P69 wd:Q10; pq:P512 wd:Q20;
  pqv:P580 :time; <http://www.w3.org/ns/prov#wasDerivedFrom> :reference .
s:3 a wikibase:Statement; wikibase:rank wikibase:DeprecatedRank; ps:P69 wd:Q11; pq:P512 wd:Q21 .
:time a wikibase:TimeValue; wikibase:timePrecision 9 .
:reference a wikibase:Reference; pr:P248 wd:Q30 .
"""


def short_facts(graph):
    return [
        fact.replace("http://www.wikidata.org/entity/", "").replace(
            "http://www.wikidata.org/prop/direct/", ""
        )
        for fact in facts_of(graph)
    ]


def test_a_qualifier_is_a_fact_of_the_subject(turtle):
    graph = turtle(STAR)
    assert facts_of(graph)[:5] == [
        "a worksAt X",
        "a worksAt Y",
        "a worksAt.role Chief",
        "a worksAt.role Clerk",
        "a worksAt.since 2001",
    ]
    assert graph.n_triples == len(store_of(STAR))
    assert len(graph.nodes) == 8
    (pattern,) = km.mine(graph, km.Query("Person"), min_count=3)
    assert "with role Chief (for “works at”)" in pattern.text
    assert not km.mine(graph, km.Query("Person", exclude_properties="worksAt"), min_count=1)


def test_statement_nodes_keep_a_qualifier_with_its_fact(turtle):
    graph = turtle(STAR, qualifiers="nodes")
    query = km.Query("Person", ends=["role", "worksAt.value"])
    found = km.mine(graph, query, min_count=2, method="closed")
    (pattern,) = [
        p for p in found if {"X", "Chief"} <= {n.label for n in p.nodes} and len(p.edges) == 3
    ]
    assert pattern.units == [f"{EX}a", f"{EX}c"]


def test_a_quoted_triple_is_no_fact(write):
    line = f"<< <{EX}a> <{EX}p> <{EX}b> >> <{EX}q> <{EX}c> .\n"
    for name in ("old.nt", "old.ttls", "old.txt"):
        assert facts_of(km.Graph.read(write(name, line))) == ["a p.q c"]


def test_a_full_dump(turtle):
    graph = turtle(DUMP)
    assert short_facts(graph) == ["Q1 P69 Oxford", "Q1 P69.P512 PhD"]
    assert graph.labels.to_list() == ["Ann", "Oxford", "PhD"]
    for name in ("human", "being", "wd:Q5", "Q5", "entity with no child"):
        assert members_of(graph, name) == ["http://www.wikidata.org/entity/Q1"]
    assert graph.texts["text"].to_list() == ["a poet"]
    (pattern,) = km.mine(graph, km.Query("human"), min_count=1)
    assert "educated at Oxford" in pattern.text
    assert "with degree PhD (for “educated at”)" in pattern.text
    german = turtle(DUMP, language="de")
    assert german.labels.to_list() == ["Ann", "Oxford", "Dr."]
    assert german.schema.find_properties("Ausbildung") == [0, 1]


def test_statements_stand_in_for_direct_claims_that_a_slice_lacks(turtle):
    graph = turtle(DUMP.replace("wdt:P31 wd:Q5;", "").replace("wdt:P69 wd:Q10;", ""))
    assert short_facts(graph) == ["Q1 P69 Oxford", "Q1 P69.P512 PhD"]
    assert len(members_of(graph, "human")) == 1


def test_wikidatas_places_are_climbed(turtle):
    text = f"""{WIKIDATA} wd:Q1 wdt:P31 wd:Q5; wdt:P19 wd:Q10 .
        wd:Q2 wdt:P31 wd:Q5; wdt:P19 wd:Q11 .
        wd:Q10 wdt:P131 wd:Q12 . wd:Q12 wdt:P131 wd:Q13 . wd:Q11 wdt:P131 wd:Q13 ."""
    [pattern] = km.mine(turtle(text), km.Query("Q5"), min_count=2)
    assert "Q13" in pattern.text
    assert len(list(store_of(text).query(pattern.sparql))) == 2


def test_a_class_wins_over_a_property_with_its_label(turtle):
    text = 'wd:Q1 wdt:P31 wd:Q6; wdt:P17 wd:Q2 . wd:Q6 rdfs:label "country" . '
    graph = turtle(f'{WIKIDATA} {text} wd:P17 rdfs:label "country" .')
    assert members_of(graph, "country") == ["http://www.wikidata.org/entity/Q1"]
    assert members_of(graph, "country (P17)") == ["http://www.wikidata.org/entity/Q2"]


def test_a_query_follows_the_subclasses_of_another_graph(turtle):
    graph = turtle(f"{WIKIDATA} wd:Q1 wdt:P31 wd:Q5; wdt:P17 wd:Q2 .")
    (pattern,) = km.mine(graph, km.Query("Q5"), min_count=1)
    other = store_of(f"{WIKIDATA} :x wdt:P31 wd:Q6; wdt:P17 wd:Q2 . wd:Q6 wdt:P279 wd:Q5 .")
    assert units_found(other, pattern.sparql) == [f"{EX}x"]


def one_of(words):
    return st.sampled_from(words.split())


@st.composite
def annotated(draw):
    nodes = one_of(":a :b :c _:x")
    forms = st.sampled_from(
        [
            "{0} {1} {2} {{| {3} {4} |}} .",
            "{0} {1} {2} {{| {3} {4}; :r :a |}} .",
            "{0} {1} {2} ~ :named {{| {3} {4} |}} .",
            "<< {0} {1} {2} >> {3} {4} .",
            "{0} {3} {4} .",
        ]
    )
    objects = nodes | one_of('1 2 3 "x"')
    rows = st.tuples(forms, nodes, one_of(":p :q"), objects, one_of(":q :r"), objects)
    lines = [form.format(*terms) for form, *terms in draw(st.lists(rows, min_size=2, max_size=6))]
    return ":a a :Q5 . :b a :Q5 . " + " ".join(lines)


@st.composite
def dumps(draw):
    items = one_of("wd:Q1 wd:Q2 wd:Q3")
    claims = st.tuples(one_of("P1 P2"), items | one_of("1 2 3"))
    claims |= st.tuples(st.just("P31"), one_of("wd:Q5 wd:Q6 wd:Q7"))
    qualifiers = st.sampled_from(["", "pq:P3 wd:Q1", "pq:P3 wd:Q4; pq:P4 7", "pq:P4 8"])
    rows = st.tuples(items, claims, one_of("Preferred Normal Deprecated"), qualifiers)
    rows = [
        ("wd:Q1", ("P31", "wd:Q5"), "Normal", ""),
        *draw(st.lists(rows, min_size=3, max_size=7)),
    ]
    has_direct_claims = draw(st.booleans())
    lines = [WIKIDATA, "wd:Q6 wdt:P279 wd:Q5 ."]
    for number, (item, (id_, value), rank, qualifier) in enumerate(rows):
        lines.append(f"{item} a wikibase:Item; p:{id_} s:{number} .")
        lines.append(
            f"s:{number} wikibase:rank wikibase:{rank}Rank; ps:{id_} {value}; {qualifier} ."
        )
        if has_direct_claims and rank != "Deprecated":
            lines.append(f"{item} wdt:{id_} {value} .")
    return "\n".join(lines)


@pytest.mark.slow
@settings(max_examples=20)
@example(":a a :Q5 . _:x :q 3 ~ :named {| :r 1 |} . _:y :p _:x .", "nodes", "Thing", 1)
@given(annotated() | dumps(), one_of("facts nodes"), one_of("Q5 Q5 Thing"), st.integers(1, 2))
def test_queries_are_exact_over_the_source(turtle, text, form, start, depth):
    graph = turtle(text, qualifiers=form, bins=2)
    try:
        found = km.mine(
            graph, km.Query(start, max_depth=depth), min_count=1, method="all", max_edges=2
        )
    except UnknownIdError:
        reject()
    store = store_of(text)
    for pattern in found[:: len(found) // 10 + 1]:
        expected = sorted("_" if unit.startswith("_:") else unit for unit in pattern.units)
        assert units_found(store, pattern.sparql) == expected, pattern.sparql
