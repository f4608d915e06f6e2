import random

import numba
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kgmotif as km
from kgmotif.mining.rules import path_rules, strong, value_rules
from tests.rdf_helpers import EX, store_of
from tests.rules.oracle import carriers_by_trait, graph_of, pairs_by_path, people

NODES = st.sampled_from("abcdefg")
FACTS = st.sets(st.tuples(NODES, st.sampled_from(["p", "q"]), NODES), min_size=6, max_size=16)


def steps_of(hops):
    return tuple((hop.predicate, hop.is_forward) for hop in hops)


def trait_of(hop):
    return (hop.predicate, hop.is_forward), None if hop.node.abstract else hop.node.term


@pytest.mark.slow
@settings(max_examples=25)
@given(FACTS)
def test_all_rules_and_their_counts_are_those_of_brute_force(facts):
    rules = km.rules(graph_of(facts), method="all", min_support=2, min_confidence=0.3)
    found = {}
    for rule in rules:
        _, path, head, _ = rule.chain
        if head.node.abstract:
            key = steps_of(path), steps_of([head])
        else:
            key = trait_of(path[0]), trait_of(head)
        found[key] = (rule.support, rule.count, rule.exceptions)

    expected = {}
    pairs = pairs_by_path(facts)
    for name in "pq":
        subjects, objects = ({pair[end] for pair in pairs[((name, True),)]} for end in (0, 1))
        head = ((name, len(objects) <= 2 * len(subjects)),)
        for path, joined in pairs.items():
            if path != head:
                holding = joined & pairs.get(head, set())
                exceptions = sorted({unit for unit, _ in joined - holding})
                expected[path, head] = (len(holding), len(joined), exceptions)
    carriers = carriers_by_trait(facts)
    for (step, value), concluded in carriers.items():
        for body, units in carriers.items():
            if value is not None and body not in ((step, value), (step, None)):
                cases = units - {value}
                counts = len(cases & concluded), len(cases), sorted(cases - concluded)
                expected[body, (step, value)] = counts
    assert found == {key: c for key, c in expected.items() if c[0] >= 2 and c[0] / c[1] >= 0.3}


def random_turtle():
    """Simulated RDF with subclasses, a subproperty, an inverse, a domain, literals and a blank."""
    choice = random.Random(0).choice
    lines = [
        ":Singer rdfs:subClassOf :Person . :mother rdfs:subPropertyOf :parent .",
        ":homeOf owl:inverseOf :home . :knows a owl:SymmetricProperty . :home rdfs:range :Town .",
        ":saw rdfs:range :Sight . :p0 :home :a, :b, :c ; :saw :a, :b, :c .",
    ]
    for number in range(12):
        other = f":p{choice(range(12))}"
        lines += [
            f":p{number} a {choice([':Singer', ':Person'])} ; :age {number // 2} .",
            f":p{number} {choice([':mother', ':parent'])} {other} ; :knows :p{number ^ 1} .",
            f':p{number} :tag "{choice("xy")}" .',
            choice([f":p{number} :home :t{number % 2} .", f":t0 :homeOf :p{number} ."]),
        ]
    return "\n".join([*lines, "[] :knows :p0, :p1, :p2 ."])


def test_a_rules_query_gives_its_cases(turtle):
    text = random_turtle()
    rules = km.rules(turtle(text, bins=2), method="all", min_support=3, max_length=2)
    store = store_of(text)
    assert {rule.head.predicate.removeprefix(EX)[-4:] for rule in rules} >= {"age", "tag", "type"}
    for rule in rules:
        holds = [row["holds"].value for row in store.query(rule.sparql)]
        assert (holds.count("true"), len(holds)) == (rule.support, rule.count), rule.sparql


def test_rules_that_repeat_the_ontology_are_left_out(turtle):
    text = ":Singer rdfs:subClassOf :Person . :mother rdfs:subPropertyOf :parent ."
    text += " :knows a owl:SymmetricProperty . :m :parent :n ; a :Person ."
    text += "".join(f" :p{n} a :Singer ; :mother :m ; :knows :q{n} ." for n in range(4))
    texts = {rule.text for rule in km.rules(turtle(text), method="all", max_length=1)}
    assert "Singers with mother m have parent m" not in texts
    assert "Singers with mother X have parent X" not in texts
    assert "Singers are people" not in texts
    assert not any("X" in text and "know" in text for text in texts)
    assert {"Singers have mother m", "People with parent X have mother X"} <= texts


def test_a_rule_keeps_the_case_of_a_noun_such_as_mrna(turtle):
    text = "".join(f" :m{n} a :mRNA ; :from :g{n % 2} ; :codes :p{n % 2} ." for n in range(8))
    rules = km.rules(turtle(text), method="all", max_length=1, properties="codes")
    openings = {rule.text.split()[0] for rule in rules}
    assert "mRNAs" in openings
    assert "MRNAs" not in openings


def test_a_property_with_no_facts_of_its_own_is_concluded_only_on_request(turtle):
    text = ":mother rdfs:subPropertyOf :parent . :father rdfs:subPropertyOf :parent ."
    graph = turtle(text + "".join(f" :p{n} :mother :m ; :father :f ." for n in range(4)))
    for properties, heads in (((), {"mother", "father"}), ("parent", {"parent"})):
        rules = km.rules(graph, method="all", properties=properties)
        assert {rule.head.predicate.removeprefix(EX) for rule in rules} == heads


def test_a_planted_rule_leads_and_its_instances_are_not_repeated():
    rules = km.rules(graph_of(people()))
    assert str(rules[0]) == "People whose birthplace has country X have nationality X: 97%, of 60"
    assert rules.to_frame()["predicate"].to_list().count("nationality") == 1
    assert [(edge.source, edge.target) for edge in rules[0].shape.edges] == [(0, 1), (1, 2), (0, 2)]
    assert "stroke-dasharray" in rules[0].svg()


def test_outliers_are_the_wrong_fact_and_then_the_missing_one():
    outliers = km.rules(graph_of(people())).outliers()
    assert outliers.select("unit", "kind", "predicate", "object", "found").rows() == [
        ("p1", "conflict", "nationality", "land1", ["land4"]),
        ("p0", "missing", "nationality", "land0", []),
    ]
    assert [tuple(fact.values()) for fact in outliers["evidence"][0]] == [
        ("p1", "birthplace", "city1"),
        ("city1", "country", "land1"),
    ]


def test_noise_has_no_interesting_rule():
    rng = random.Random(0)
    facts = [
        (f"u{unit}", f"p{predicate}", f"v{predicate}-{rng.randrange(2 + predicate**2)}")
        for unit in range(200)
        for predicate in range(5)
    ]
    graph = graph_of(facts)
    assert "by more than chance" in km.rules(graph).why_empty
    assert len(km.rules(graph, method="all")) > 20


def test_counts_go_through_hubs():
    facts = [(f"p{n}", "home", "Paris" if n < 250 else f"town{n % 5}") for n in range(300)]
    facts += [("France", "holds", f"town{n}") for n in range(5)] + [("France", "holds", "Paris")]
    facts += [("France", "motto", "m"), *((f"p{n}", "motto", "m") for n in range(290))]
    rules = km.rules(graph_of(facts), method="all", properties="motto")
    by_path = {
        steps_of(r.chain.path): (r.support, r.count) for r in rules if r.chain.head.node.abstract
    }
    assert by_path[("home", True), ("home", False), ("motto", True)] == (300 - 10, 300)


def test_neither_row_order_nor_threads_change_the_rules(monkeypatch):
    first = km.rules(graph_of(people()), method="all").to_frame()
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 3)
    assert km.rules(graph_of(people()[::-1]), method="all").to_frame().equals(first)


@pytest.mark.parametrize(
    ("module", "limit"), [(strong, "MAX_RULES"), (value_rules, "MAX_TRAIT_PAIRS")]
)
def test_a_search_stops_at_its_limit(module, limit, monkeypatch):
    monkeypatch.setattr(module, limit, 1)
    with pytest.raises(km.LimitError, match="Raise min_support"):
        km.rules(graph_of(people()))


def test_a_rule_that_is_too_costly_is_left_out_and_not_miscounted(monkeypatch, caplog):
    monkeypatch.setattr(path_rules, "_WORK_PER_FACT", 0)
    monkeypatch.setattr(path_rules, "_SAMPLED_WORK", 30)
    with caplog.at_level("INFO"):
        rules = km.rules(graph_of(people()), method="all", properties="nationality")
    assert not any(rule.implication.is_path_rule for rule in rules)
    assert "too costly" in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_confidence": 80}, "min_confidence must be above 0 and at most 1"),
        ({"min_support": 1}, "min_support must be 2 or more"),
        ({"max_length": 4}, "max_length must be 1, 2 or 3"),
        ({"method": "al"}, "Did you mean 'all'"),
        ({"properties": "nationalty"}, "Did you mean 'nationality'"),
    ],
)
def test_a_bad_setting_is_named(options, message):
    with pytest.raises(km.KgmotifError, match=message):
        km.rules(graph_of(people(4)), **options)


def singers_and_labels(n_labels, n_other_labels=0):
    """Simulated singers with a genre, and record labels with one and without."""
    facts = [(f"s{n}", "type", "Singer") for n in range(60)]
    facts += [(f"s{n}", "genre", f"g{n % 7}") for n in range(60)]
    facts += [(f"l{n}", "type", "Label") for n in range(n_labels + n_other_labels)]
    facts += [(f"l{n}", "genre", f"g{n}") for n in range(n_labels)]
    return [*facts, *((f"t{n}", "near", f"u{n}") for n in range(60))]


@pytest.mark.parametrize(
    ("n_labels", "n_other_labels", "n_outliers"), [(1, 0, 1), (4, 4, 0), (4, 400, 4)]
)
def test_a_class_that_breaks_a_rule_as_a_whole_is_no_error(n_labels, n_other_labels, n_outliers):
    outliers = km.rules(graph_of(singers_and_labels(n_labels, n_other_labels))).outliers()
    assert len(outliers.filter(kind="conflict", object="Singer")) == n_outliers


def test_a_class_that_some_members_share_is_no_conflict():
    facts = singers_and_labels(1) + [(node, "type", "Owner") for node in ("s0", "l0")]
    outliers = km.rules(graph_of(facts)).outliers()
    assert outliers.filter(unit="l0", object="Singer")["kind"].to_list() == ["missing"]


def test_a_number_just_across_a_cut_is_no_error(turtle):
    ages = {f":p{n}": (n // 30, n // 30) for n in range(120)}
    ages |= {":near": (0, 1), ":far": (0, 3)}
    graph = turtle(
        "".join(f"{p} :form :f{form} ; :age {age} . " for p, (form, age) in ages.items())
    )
    ranged = turtle(
        "".join(f"{p} :form :f{form} ; :age {age}.{len(p)} . " for p, (form, age) in ages.items()),
        bins=4,
    )
    for each, units in ((graph, {"near", "far"}), (ranged, {"far"})):
        outliers = km.rules(each, properties="age").outliers()
        assert {unit.removeprefix(EX) for unit in outliers["unit"]} == units


def test_a_rule_names_the_class_of_its_units_or_of_nearly_all():
    facts = singers_and_labels(1) + [(f"s{n}", "plays", f"i{n % 7}") for n in range(60)]
    rules = {rule.text: rule for rule in km.rules(graph_of(facts), method="all", max_length=1)}
    assert rules["Singers with genre g1 play i1"].count == 9
    assert rules["Singers and others with genre g0 play i0"].count == 10
    assert "Things with a genre are singers" in rules


def test_a_path_that_fails_through_hubs_is_not_counted_in_full(monkeypatch):
    facts = [(f"p{n}", "home", "Paris" if n < 1_500 else f"town{n // 2}") for n in range(1_600)]
    facts += [(f"p{n}", "spouse", f"p{n ^ 1}") for n in range(1_500, 1_600)]
    graph = graph_of(facts)
    count = path_rules._count
    counted_in_full = []

    def spy(links, rows, shares, starts, rules, enough, *rest):
        if enough.starts == 0:
            counted_in_full.extend(rules.paths.tolist())
        count(links, rows, shares, starts, rules, enough, *rest)

    monkeypatch.setattr(path_rules, "_count", spy)
    km.rules(graph, properties="spouse")
    assert [-1, -1, 3] in counted_in_full
    assert [-1, 0, 1] not in counted_in_full
