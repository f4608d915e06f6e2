"""Where labels come from, and what is kept out of their patterns."""

import json
import logging

import pandas as pd
import polars as pl
import pytest

import kgmotif as km
from kgmotif.cli import run
from tests.mining.oracle import graph_of

PEOPLE = [f"p{number}" for number in range(40)]
SICK = PEOPLE[:16]
HEAD = """@prefix : <http://e.org/> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
"""
DATE = "<http://www.w3.org/2001/XMLSchema#date>"
BROADER = "<http://www.w3.org/2004/02/skos/core#broader>"
QUERY = km.Query("Person")


def people(tmp_path, sick="", well="", more=""):
    """Forty people. The first 16 are sick; all but one of them smoke, and so do two others."""
    lines = [HEAD, more]
    for number, person in enumerate(PEOPLE):
        habit = "smoking" if 1 <= number < 18 else "running"
        lines.append(f":{person} a :Person ; :habit :{habit} ; :town :t{number % 3} .")
        lines.append((sick if person in SICK else well).format(p=f":{person}", n=number))
    path = tmp_path / "people.ttl"
    path.write_text("\n".join(lines))
    return km.Graph.read(path)


def best(found):
    return {p.label: (p.nodes[1].label, p.count, p.confidence) for p in reversed(found)}


SMOKING = ("smoking", 17, 15 / 17)
RUNNING = ("running", 23, 22 / 23)


@pytest.mark.parametrize(
    ("sick", "well", "target", "expected"),
    [
        ("{p} :ill true .", "{p} :ill false .", "ill", {"true": SMOKING, "false": RUNNING}),
        ("{p} :ill true .", "{p} :ill false .", "ill=True", {"true": SMOKING}),
        ("{p} :ill 1 .", "{p} :ill 0 .", "<http://e.org/ill> = 1", {"1": SMOKING}),
        ("{p} :has :flu .", "{p} :has :cold .", ":has=:flu", {"flu": SMOKING}),
        ("{p} :has :flu, :cold .", "{p} :has :cold .", "has", {"flu": SMOKING}),
        ("{p} :has :flu .", "", "has=flu", {"flu": SMOKING}),
        ("{p} :has :flu .", "", "has", {"flu": SMOKING}),
        ("{p} :age {n} .", "{p} :age {n} .", "age<16", {"age < 16": SMOKING}),
        ("{p} :age {n} .", "{p} :age {n} .", "age >= 16", {"age >= 16": RUNNING}),
        (
            "{p} :born '1950'^^<http://www.w3.org/2001/XMLSchema#gYear> .",
            "",
            "born",
            {"1950": SMOKING},
        ),
        (
            f"{{p}} :born '1949-12-31'^^{DATE} .",
            f"{{p}} :born '1950-01-01'^^{DATE} .",
            "born<=1949",
            {"born <= 1949": SMOKING},
        ),
        ("{p} a :Patient .", "", "type=Patient", {"Patient": SMOKING}),
        ("{p} a :Ill .", "{p} a :Fit .", "type", {"Ill": SMOKING, "Fit": RUNNING}),
    ],
)
def test_a_target_gives_the_labels(tmp_path, sick, well, target, expected):
    found = km.mine(people(tmp_path, sick, well), QUERY, target=target)
    assert (len(found), best(found)) == (len(expected), expected)


def test_an_amount_is_split_at_its_median(tmp_path):
    found = km.mine(people(tmp_path, "{p} :age {n} .", "{p} :age {n} ."), QUERY, target="age")
    assert best(found) == {"under 20": ("smoking", 17, 1), "20 or more": ("running", 23, 20 / 23)}


@pytest.mark.parametrize(
    ("sick", "well", "ontology"),
    [
        (":flu :hits {p} .", ":cold :hits {p} .", ":hits owl:inverseOf :has ."),
        ("{p} :got :flu .", "{p} :got :cold .", ":got rdfs:subPropertyOf :has ."),
        ("{p} :has :flu .", "{p} :has :cold .", ":has rdfs:subPropertyOf :r . :p0 :r :x ."),
        ("{p} :has :flu . :flu :hits {p} .", "{p} :has :cold .", ""),
        ("{p} :has :flu ; a :Ill .", "{p} :has :cold .", ":Ill rdfs:subClassOf :Person ."),
        ("{p} :has :flu .", "{p} :has :cold ; a :Fit .", ":Fit rdfs:subClassOf :Person ."),
    ],
)
def test_nothing_that_restates_the_target_is_used(tmp_path, sick, well, ontology):
    graph = people(tmp_path, sick, well, ontology)
    query = km.Query("Person", specific_types=True, all_edges=True)
    found = km.mine(graph, query, target="has=flu", top=100, method="all")
    assert best(found) == {"flu": SMOKING}
    terms = {node.label for pattern in found for node in pattern.nodes}
    assert terms <= {"Person", "smoking", "running", "t0", "t1", "t2"}


@pytest.mark.parametrize(
    "hierarchy",
    [
        f":flu {BROADER} :viral . :viral {BROADER} :infection . :infection {BROADER} :viral .",
        ":flu rdfs:subClassOf :viral . :viral rdfs:subClassOf :infection .",
        ":in a owl:TransitiveProperty . :flu :in :viral . :viral :in :infection .",
    ],
)
def test_a_target_takes_in_the_values_below_it(tmp_path, hierarchy):
    graph = people(tmp_path, "{p} :has :flu .", "{p} :has :gout .", hierarchy)
    assert best(km.mine(graph, QUERY, target="has=infection")) == {"infection": SMOKING}
    with pytest.raises(km.KgmotifError, match="Unknown value"):
        km.mine(graph, km.Query("Person", generalise=False), target="has=infection")


def test_a_class_says_which_label_it_points_to(tmp_path):
    found = km.mine(people(tmp_path, "{p} :has :flu ."), QUERY, target="has")
    for text in (found.to_owl(), found[0].to_owl()):
        assert "found in 17 units. Of its units, 88% have the label “flu”" in text


@pytest.mark.parametrize("header", ["", "person,outcome\n", "person,label\n", "id,outcome\n"])
def test_two_columns_of_labels_need_no_known_header(tmp_path, header):
    path = tmp_path / "labels.csv"
    path.write_text(header + "".join(f"{one},{'y' if one in SICK else 'n'}\n" for one in PEOPLE))
    found = km.mine(people(tmp_path), QUERY, labels=path)
    assert (found.n_units, best(found)) == (40, {"y": SMOKING, "n": RUNNING})


def test_a_sibling_of_the_target_is_used(tmp_path):
    ontology = ":has rdfs:subPropertyOf :r . :habit rdfs:subPropertyOf :r ."
    graph = people(tmp_path, "{p} :has :flu .", "{p} :has :cold .", ontology)
    assert best(km.mine(graph, QUERY, target="has=flu")) == {"flu": SMOKING}


def test_what_agrees_with_a_rare_target_by_being_rare_is_used():
    rows = [("Adult", "subClassOf", "U")]
    for n in range(300):
        rows.append((f"u{n}", "type", "Adult" if n < 297 else "U"))
        rows.append((f"u{n}", "ill", "yes" if n < 6 else "no"))
        rows.append((f"u{n}", "smokes", "yes" if n < 8 else "no"))
    [found] = km.mine(graph_of(rows), km.Query("U", specific_types=True), target="ill=yes", top=1)
    assert (found.edges[0].predicate, found.confidence) == ("smokes", 6 / 8)
    every = km.mine(
        graph_of(rows), km.Query("U", specific_types=True), target="ill=yes", top=9, method="all"
    )
    assert "Adult" in {pattern.nodes[0].term for pattern in every}


@pytest.mark.parametrize("options", [{}, {"abstract": "Person"}])
def test_no_neighbour_has_a_class_that_restates_the_target(tmp_path, options):
    sick = "{p} :has :flu ; a :Ill ; :knows {p}x . {p}x a :Ill ."
    well = "{p} :has :cold ; :knows {p}x . {p}x a :Person ."
    graph = people(tmp_path, sick, well, ":Ill rdfs:subClassOf :Person .")
    assert best(km.mine(graph, km.Query("Person", **options), target="has=flu")) == {"flu": SMOKING}


def test_the_report_has_a_section_for_each_label(tmp_path):
    graph = people(tmp_path, '{p} :ill "<b>" .', '{p} :ill "no" .')
    page = km.mine(graph, QUERY, target="ill", top=4).html()
    assert "Label: &lt;b&gt;" in page
    assert "24 of the 40 units (60%) have this label." in page
    assert "2 of these patterns may be chance" in page


def test_the_interesting_patterns_are_not_said_to_be_chance(tmp_path):
    graph = people(tmp_path, "{p} :ill true .", "{p} :ill false .")
    found = km.mine(graph, QUERY, target="ill", top=4)
    assert "may be chance" in found.notes[0]
    assert not found.interesting().notes


def test_unlabelled_units_take_no_part(tmp_path):
    labels = {person: "sick" if person in SICK else "well" for person in PEOPLE[4:30]}
    found = km.mine(people(tmp_path), QUERY, labels=labels | {"p0": None}, top=2)
    assert found.n_units == 26
    assert best(found) == {"sick": ("smoking", 14, 12 / 14), "well": ("running", 12, 1)}


def test_labels_come_in_many_forms(tmp_path, caplog):
    graph = people(tmp_path)
    flags = [person in SICK for person in PEOPLE]
    path = tmp_path / "labels.csv"
    rows = [f"{str(flag).lower()};:{person}" for person, flag in zip(PEOPLE, flags, strict=True)]
    path.write_text("\n".join(["Label;Unit", *rows, "true;nobody"]))
    iris = [f"http://e.org/{person}" for person in PEOPLE]
    for labels in (path, pd.Series(flags, PEOPLE), pl.DataFrame({"unit": iris, "label": flags})):
        assert best(km.mine(graph, QUERY, labels=labels)) == {"true": SMOKING, "false": RUNNING}
    [warning] = [record for record in caplog.records if record.levelno == logging.WARNING]
    assert "skipped 1 name of no unit, such as 'nobody'" in warning.message


@pytest.mark.parametrize(
    ("top", "counts"), [(1, [1]), (3, [1, 1, 1]), (4, [1, 1, 2]), (6, [2] * 3)]
)
def test_the_top_is_shared_among_the_labels(top, counts):
    rows = [(f"u{n}", "type", "U") for n in range(30)]
    rows += [(f"u{n}", "y", "abc"[n // 10]) for n in range(30)]
    rows += [(f"u{n}", "near", f"x{n // 5}") for n in range(30)]
    found = km.mine(graph_of(rows), km.Query("U"), target="y", top=top)
    assert sorted(found.to_frame()["label"].value_counts()["count"]) == counts


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "habits"}, "Did you mean 'habit'"),
        ({"target": "habit=smokng"}, "Did you mean 'smoking'"),
        ({"target": "habit>3"}, "does not compare two numbers"),
        ({"target": "=3"}, "A target is PROPERTY"),
        ({"target": "type=Person"}, "nothing to compare it with"),
        ({"target": "habit", "labels": {"p0": 1}}, "not both"),
        ({"labels": {"x": 1}}, "names none of the units"),
        ({"labels": {"p0": 1, "p1": 2}}, "No two units have the same label"),
        ({"labels": {"p0": None}}, "no unit has a label"),
        ({"target": "habit", "method": "chunking"}, "exact"),
    ],
)
def test_bad_input_is_named(tmp_path, options, message):
    with pytest.raises(km.KgmotifError, match=message):
        km.mine(people(tmp_path), QUERY, **options)


def test_the_command_gives_the_figures_in_each_format(tmp_path, capsys):
    people(tmp_path, "{p} :ill true .", "{p} :ill false .")

    def output(*words):
        line = ["mine", str(tmp_path / "people.ttl"), "--start=Person", "--target=ill", "--top=4"]
        with pytest.raises(SystemExit) as ended:
            run([*line, *words])
        assert ended.value.code == 0
        return capsys.readouterr()

    table = output()
    assert table.out.split("\n")[2].split()[:3] == ["false", "23", "0.957"]
    assert "2 of these patterns may be chance" in table.err
    records = [json.loads(line) for line in output("--format=jsonl").out.splitlines()]
    figures = ["label", "confidence", "p_value", "adjusted_p_value"]
    expected = pl.DataFrame(records).select(figures)
    assert expected["label"].sort().to_list() == ["false", "false", "true", "true"]
    written = pl.read_csv(output("--format=csv").out.encode(), schema_overrides=expected.schema)
    assert written.select(figures).equals(expected)
    output("-o", str(tmp_path / "out.parquet"))
    assert pl.read_parquet(tmp_path / "out.parquet").select(figures).equals(expected)

    new = tmp_path / "new.ttl"
    new.write_text(f"{HEAD} :zoe a :Person ; :habit :smoking . :max a :Person .")
    [match] = output("--apply", str(new), "--format=jsonl").out.splitlines()
    assert (json.loads(match)["unit"], json.loads(match)["label"]) == ("http://e.org/zoe", "true")
