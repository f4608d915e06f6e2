import numba
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kgmotif as km
from kgmotif.patterns.rules import completion
from kgmotif.patterns.rules.completion import Completion
from tests.rdf_helpers import EX
from tests.rules.oracle import carriers_by_trait, graph_of, pairs_by_path, people, table_of

NODES = st.sampled_from("abcdefg")
FACTS = st.sets(st.tuples(NODES, st.sampled_from(["p", "q"]), NODES), min_size=10, max_size=20)


def facts_in(answers):
    return answers.select("subject", "predicate", "object").rows()


@pytest.mark.slow
@settings(max_examples=10)
@given(FACTS)
def test_answers_are_new_and_their_evidence_and_counts_are_true(facts):
    graph = graph_of(facts)
    asked = [(s, p, None) for s, p, _ in sorted(facts)] + [
        (None, p, o) for _, p, o in sorted(facts)
    ]
    work = Completion(graph, table_of(asked), k=3)
    [rows] = work.parts()
    answers = km.complete(graph, table_of(asked), k=3)
    pairs = pairs_by_path(facts)
    carriers = carriers_by_trait(facts)

    def step(number):
        return graph.properties[number >> 1], not number & 1

    for row, answer in zip(rows.to_dicts(), answers.to_dicts(), strict=True):
        fact = (answer["subject"], answer["predicate"], answer["object"])
        assert fact not in facts
        assert all(
            part in (None, got) for part, got in zip(asked[answer["query"]], fact, strict=True)
        )
        evidence = [tuple(each.values()) for each in answer["evidence"]]
        assert set(evidence) <= facts
        path = tuple(step(row[name]) for name in ("first", "second", "last") if row[name] >= 0)
        head = step(row["head"])
        if row["value"] < 0:
            assert (graph.nodes[row["unit"]], graph.nodes[row["end"]]) in pairs_by_path(evidence)[
                path
            ]
            cases = pairs[path]
        else:
            value = graph.nodes[row["value"]]
            condition = graph.nodes[row["condition"]] if row["condition"] >= 0 else None
            cases = {(unit, value) for unit in carriers[path[0], condition] - {value}}
        given_end = int(row["head"] != row["step"])
        cases = {case for case in cases if case[given_end] in carriers[step(row["step"]), None]}
        assert (row["support"], row["count"]) == (len(cases & pairs[head,]), len(cases))


def test_a_missing_fact_is_found_from_either_end_and_with_no_query():
    graph = graph_of(people())
    queries = table_of([("p0", "nationality", None), ("?", "nationality", "land0")])
    answers = km.complete(graph, queries, k=3)
    assert answers.select("query", "rank").rows() == [(q, r) for q in (0, 1) for r in (1, 2, 3)]
    assert facts_in(answers.filter(rank=1)) == [("p0", "nationality", "land0")] * 2
    assert answers["rule"][0].startswith("People whose birthplace has country X have nationality X")
    alone = km.complete(graph)
    assert facts_in(alone)[0] == ("p0", "nationality", "land0")
    assert ("p1", "nationality", "land1") not in facts_in(alone)


def test_a_node_that_no_rule_fits_gets_the_commonest_answer():
    facts = [(f"p{n}", "colour", "red" if n else "blue") for n in range(4)] + [("x", "size", "big")]
    answers = km.complete(graph_of(facts), table_of([("x", "colour", None)]))
    assert answers["object"].to_list() == ["red", "blue"]
    assert answers["evidence"].to_list() == [[], []]


def test_someone_who_has_the_one_value_that_people_have_is_an_unlikely_answer():
    queries = table_of([(None, "nationality", "land1")])
    answers = km.complete(graph_of([*people(), ("new", "birthplace", "city1")]), queries)
    scores = dict(answers["subject", "score"].iter_rows())
    assert scores["p1"] < 0.1 < 0.9 < scores["new"]


def test_a_node_of_another_class_lacks_no_type():
    facts = [*people(), ("rex", "type", "Dog"), ("rex", "birthplace", "city0")]
    graph = graph_of(
        [*facts, ("rex", "nationality", "land0"), *((f"c{n}", "on", "x") for n in range(60))]
    )
    assert facts_in(km.complete(graph)) == [("p0", "nationality", "land0")]
    outliers = km.rules(graph).outliers().filter(unit="rex")
    assert outliers.select("kind", "object", "found").rows() == [("conflict", "Person", ["Dog"])]


def test_a_merged_mirror_is_answered_under_its_own_name():
    facts = people()
    facts += [(land, "citizen", person) for person, p, land in facts if p == "nationality"]
    graph = graph_of(facts)
    assert len(graph.properties) == 3
    queries = [("p0", "nationality", None), (None, "citizen", "p0"), ("land0", "citizen", None)]
    assert facts_in(km.complete(graph, table_of(queries), k=1)) == [
        ("p0", "nationality", "land0"),
        ("land0", "citizen", "p0"),
        ("land0", "citizen", "p0"),
    ]


def test_types_are_answered_under_the_files_name():
    graph = graph_of(fact for fact in people() if fact != ("p5", "type", "Person"))
    queries = table_of([("p5", "type", None), (None, "rdf:type", "Person")])
    assert facts_in(km.complete(graph, queries, k=1)) == [("p5", "type", "Person")] * 2
    assert facts_in(km.complete(graph)).count(("p5", "type", "Person")) == 1


def test_a_number_that_looks_like_an_id_keeps_its_spelling():
    facts = [(str(n), "genre", "Silent") for n in range(1920, 1925)]
    facts += [(str(n), "year", "1921") for n in range(1920, 1924)]
    queries = table_of([("1924", "year", None), (None, "year", "1921")])
    assert facts_in(km.complete(graph_of(facts), queries, k=1)) == [("1924", "year", "1921")] * 2


def test_rdf_is_asked_by_prefixed_name_label_and_literal(turtle):
    text = ':made owl:inverseOf :by . :f9 rdfs:label "Nine" ; :genre :Short .'
    text += "".join(f" :f{n} :genre :Short ; :minutes {5 + n} ; :by :ann ." for n in range(3))
    text += "".join(f" :g{n} :genre :Epic ; :minutes {200 + n} ; :by :bob ." for n in range(3))
    queries = [("Nine", "minutes", None), (None, "minutes", "6"), (":ann", ":made", None)]
    graph = turtle(text, bins=2)
    short = graph.labels[int(graph.objects[graph.predicates == 2][0])]
    assert facts_in(km.complete(graph, table_of(queries), k=1)) == [
        (f"{EX}f9", f"{EX}minutes", short),
        (f"{EX}f9", f"{EX}minutes", short),
        (f"{EX}ann", f"{EX}made", f"{EX}f9"),
    ]


def test_unknown_names_lose_only_their_own_queries(caplog):
    graph = graph_of(people())
    queries = [("p00", "nationality", None), ("p0", "nation", None), ("p0", "nationality", None)]
    assert km.complete(graph, table_of(queries), k=1)["query"].to_list() == [2]
    assert "Unknown node 'p00'. Did you mean 'p0'" in caplog.text
    assert "Unknown property 'nation'. Did you mean 'nationality'" in caplog.text
    with pytest.raises(km.UnknownIdError, match="p00"):
        km.complete(graph, table_of(queries[:1]))


@pytest.mark.parametrize("query", [("p0", "nationality", "land0"), (None, "nationality", None)])
def test_a_query_needs_exactly_one_end(query):
    with pytest.raises(km.InputError, match="one end"):
        km.complete(graph_of(people(4)), table_of([query]))


def test_neither_row_order_nor_threads_nor_parts_change_the_answers(monkeypatch):
    queries = table_of(
        [(f"p{n}", "birthplace", None) for n in range(3)] + [(None, "country", "land0")]
    )
    first = km.complete(graph_of(people()), queries)
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 3)
    monkeypatch.setattr(completion, "_ROWS_A_PART", 20)
    assert km.complete(graph_of(people()[::-1]), queries).equals(first)


def test_missing_facts_are_of_many_properties_and_types_come_last():
    facts = [fact for fact in people(200) if fact != ("p50", "type", "Person")]
    facts += [(f"p{n}", "language", f"tongue{n % 5}") for n in range(6, 200)]
    facts += [(f"p{n}", "club", f"club{n % 10}") for n in range(200) if not 20 <= n < 28]
    found = km.complete(graph_of(facts), k=100)
    assert set(found["predicate"][:3]) == {"nationality", "language", "club"}
    assert facts_in(found).index(("p50", "type", "Person")) >= 15
    assert found["score"].is_sorted(descending=True)
    assert found[:5].equals(km.complete(graph_of(facts), k=5))


def test_having_some_type_makes_no_node_an_answer():
    graph = graph_of([*people(), ("city0", "type", "Town")])
    answers = km.complete(graph, table_of([(None, "nationality", "land1")]), k=100)
    assert "p1" in answers["subject"]
    assert "city0" not in answers["subject"]


@pytest.mark.parametrize("text", ["7 1 ?\n", "subject,predicate,object\n7.0,1,\n"])
def test_numeric_queries_may_be_saved_with_spaces_or_as_floats(text, tmp_path):
    facts = [(str(n), "0", "20") for n in range(8)] + [(str(n), "1", "30") for n in range(7)]
    (tmp_path / "queries.txt").write_text(text)
    assert facts_in(km.complete(graph_of(facts), tmp_path / "queries.txt")) == [("7", "1", "30")]


@pytest.mark.parametrize("date", ["1951", "1951-03", "1951-03-04"])
def test_a_date_stands_for_its_range(date, turtle):
    text = ":new :era :early ."
    for era, year in (("early", 1950), ("late", 1990)):
        born = '"{}-03-04"^^<http://www.w3.org/2001/XMLSchema#date>'.format
        text += "".join(f" :{era}{n} :era :{era} ; :born {born(year + n)} ." for n in range(4))
    answers = km.complete(turtle(text, bins=2), table_of([(None, "born", date)]), k=1)
    assert answers["subject"].to_list() == [f"{EX}new"]


def test_queries_without_an_answer_are_counted(caplog):
    with caplog.at_level("INFO"):
        answers = km.complete(graph_of([("a", "p", "b")]), table_of([("a", "p", None)]))
    assert answers.is_empty()
    assert "No rule gives a new answer to 1 query." in caplog.text
