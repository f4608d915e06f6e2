import csv
import io
import json
import math
import re
import sys
from pathlib import Path
from xml.etree import ElementTree

import polars as pl
import pyoxigraph as ox
import pytest

import kgmotif as km

HOSTILE = '<script>"\\N[red]\x1b[2J'
SHOWN = '<script>"\\N[red]\\x1b[2J'
MINE = "mine facts.csv --start Album --end Producer --end Songwriter --abstract Song"
FACTS = """
track rdfs:domain Album; track rdfs:range Song
producer rdfs:domain Album; writer rdfs:range Songwriter; producer rdfs:range Producer
a1 producer George; a1 track s1; s1 writer Paul; a1 label Help
a2 producer George; a2 track s2; s2 writer Paul; a2 label Revolver
a3 producer Phil; a3 track s3; s3 writer John
a4 producer Phil; a4 track s4; s4 writer Ringo
a5 producer Phil
"""


@pytest.fixture(autouse=True)
def facts(kgmotif):
    rows = [fact.split() for fact in FACTS.strip().replace("\n", ";").split(";")]
    table = pl.DataFrame(rows, ["subject", "predicate", "object"], orient="row")
    table.with_columns(pl.col("object").replace("Phil", HOSTILE)).write_csv("facts.csv")


@pytest.fixture
def expected():
    query = km.Query("Album", ends=["Producer", "Songwriter"], abstract=["Song"])
    return km.mine(km.Graph.read("facts.csv"), query, min_count=2)


def records(text):
    return [json.loads(line) for line in text.splitlines()]


def test_json_lines_are_the_librarys_patterns(kgmotif, expected):
    assert len(expected) > 1
    found = records(kgmotif(f"{MINE} --min-count 2 --format jsonl"))
    assert found == [pattern.to_dict() for pattern in expected]
    assert records(kgmotif(f"{MINE} --min-support 0.4 --format jsonl")) == found


@pytest.mark.parametrize("order", ["count", "lift", "size"])
def test_every_format_lists_the_same_units_in_the_same_order(kgmotif, expected, order, monkeypatch):
    monkeypatch.setattr("kgmotif.cli.mine_views._PATTERNS_A_PART", 1)
    monkeypatch.setattr("kgmotif.patterns.patterns._PATTERNS_A_FRAME", 1)
    line = f"{MINE} --min-count 2 --units --sort {order}"
    wanted = [(pattern.count, pattern.units) for pattern in expected.sorted_by(order)]
    assert [(r["count"], r["units"]) for r in records(kgmotif(f"{line} --format jsonl"))] == wanted
    rows = csv.DictReader(io.StringIO(kgmotif(f"{line} --format csv")))
    assert [(int(row["count"]), row["units"].split("|")) for row in rows] == wanted
    kgmotif(f"{line} -o out.parquet")
    assert pl.read_parquet("out.parquet").select("count", "units").rows() == wanted


def test_the_table_has_trees_and_units_by_label_and_no_escapes(kgmotif):
    out = kgmotif(f"{MINE} --min-count 2 --tree --units")
    # The lift is 0.4 / (0.4 * 0.8 * 0.4).
    assert re.search(r"2 +0\.400 +3\.1[23]  Albums with producer George, with a track", out)
    assert "└─ writer → Paul" in out
    assert "In: Help; Revolver" in out
    assert f"producer → {SHOWN}" in out
    assert "\x1b" not in out


def test_top_needs_no_minimum_and_max_edges_bounds_the_size(kgmotif):
    assert len(records(kgmotif(f"{MINE} --top 2 --format jsonl"))) == 2
    small = records(kgmotif(f"{MINE} --min-count 2 --max-edges 1 --format jsonl"))
    assert {len(pattern["edges"]) for pattern in small} == {1}


def test_a_terminal_shows_the_first_patterns_and_a_file_all(kgmotif, expected, monkeypatch):
    monkeypatch.setattr("kgmotif.cli.mine_views._MOST_ON_A_TERMINAL", 1)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    *_, row, last = kgmotif(f"{MINE} --min-count 2").splitlines()
    assert row.split()[0] == str(expected[0].count)
    assert last.startswith(f"Only the first 1 of {len(expected)} patterns")
    assert "Only" not in kgmotif(f"{MINE} --min-count 2 --show {len(expected)}")
    kgmotif(f"{MINE} --min-count 2 -o all.txt")
    assert len(Path("all.txt").read_text("utf-8").splitlines()) == 2 + len(expected)


def test_pictures_hold_every_pattern_or_say_that_they_do_not(kgmotif, expected):
    kgmotif(f"{MINE} --min-count 2 -o out.svg")
    groups = ElementTree.parse("out.svg").findall(".//{*}g[@class]")
    boxes = [group for group in groups if group.get("class").startswith("box")]
    assert len(boxes) == sum(len(pattern.nodes) for pattern in expected)
    dot = kgmotif(f"{MINE} --min-count 2 --format dot")
    assert dot.count(" -> ") == sum(len(pattern.edges) for pattern in expected)
    for format_ in ("svg", "dot", "html"):
        assert "the first 1" in kgmotif(f"{MINE} --min-count 2 --show 1 --format {format_}")
        assert "the first" not in kgmotif(f"{MINE} --min-count 2 --format {format_}")


@pytest.mark.parametrize("ending", ["txt", "csv", "jsonl", "parquet", "svg", "dot", "html", "ttl"])
def test_an_empty_result_is_still_written(kgmotif, ending):
    kgmotif(f"{MINE} --min-count 9 -o out.{ending}" + " --units" * (ending in ("csv", "parquet")))
    says_why = b"The highest count is" in Path(f"out.{ending}").read_bytes()
    assert says_why == (ending in ("svg", "dot", "html"))


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("mine facts.csv", r"--start CLASS.*Album \(5\).*kgmotif inspect --graph facts.csv"),
        ("mine --start Album --top 1", "graph files or --dataset"),
        ("mine absent.csv --start Album", "either --min-count .* --min-support .* just --top"),
        (f"{MINE} --min-count 2 --min-support 0.5", "not both"),
        (f"{MINE} --min-support 2", "--min-support is a share"),
        (f"{MINE} --top 5 --max-patterns 4", "--top must be from 1 to --max-patterns"),
        (f"{MINE} --min-count 2 --max-patterns 1", "raise --max-patterns"),
        (f"{MINE} --min-count 2 --max-unit-edges 1", "--exclude-property.*--max-unit-edges"),
        (f"{MINE} --min-count 2 --min-depth 3 --max-depth 2", r"\(--min-depth\). Raise --max-d"),
        ("mine facts.csv --start max_depth --top 1", "'max_depth'"),
        ("mine absent.csv --start Album --top 1 --method chunk", "Did you mean 'chunking'"),
        ("mine absent.csv --tree -o out.csv", "--tree draws in a table"),
        ("mine absent.csv --units -o out.svg", "--units needs"),
        ("mine absent.csv --show 3 -o out.csv", "give --top"),
        ("mine absent.csv -o out.png", r"End it in .*\.html"),
        ("recommend absent.kgm --all -o out.svg", "cannot write svg. Choose table, csv"),
    ],
)
def test_a_mistake_gets_advice_in_terms_of_options(kgmotif, line, advice):
    assert re.search(advice, kgmotif(line, fails=True))
    assert [path.name for path in Path().iterdir()] == ["facts.csv"]


def test_the_reason_for_no_patterns_names_options_too(kgmotif):
    line = "mine facts.csv --start Album --end Songwriter --max-depth 1 --top 1 --format html"
    assert "with --max-depth 1" in kgmotif(line)


def test_turtle_has_a_class_for_each_pattern_with_its_units_as_members(kgmotif, expected):
    kgmotif(f"{MINE} --min-count 2 -o classes.ttl")
    store = ox.Store()
    store.load(path="classes.ttl")
    query = (
        "SELECT (COUNT(?unit) AS ?n) { ?unit a ?new . "
        "?new a <http://www.w3.org/2002/07/owl#Class> } GROUP BY ?new"
    )
    # Solutions that are kept under a name may be collected on another thread, which they refuse.
    assert sorted(int(row["n"].value) for row in store.query(query)) == sorted(expected.counts)


def test_rdf_xml_goes_by_its_ending(kgmotif, expected):
    kgmotif(f"{MINE} --min-count 2 -o classes.owl")
    triples = ox.parse(path="classes.owl", format=ox.RdfFormat.RDF_XML)
    labels = [each.object.value for each in triples if each.predicate.value.endswith("#label")]
    assert labels == [pattern.text.replace("\x1b", r"\x1b") for pattern in expected]


def test_shapes_are_single_facts_that_nearly_all_units_have(kgmotif):
    rows = [f"p{n},type,Paper\np{n},venue,v{n % 2}\np{n},year,y{n}\n" for n in range(9)]
    Path("papers.csv").write_text("".join(["subject,predicate,object\n", *rows, "z,type,Paper\n"]))
    kgmotif("mine papers.csv --start Paper --format shacl -o shapes.ttl")
    triples = ox.parse(path="shapes.ttl")
    paths = [each.object.value for each in triples if each.predicate.value.endswith("#path")]
    assert sorted(paths) == ["urn:kgmotif:venue", "urn:kgmotif:year"]


def test_reading_options_reach_the_reader(kgmotif):
    Path("towns.ttl").write_text(
        "@prefix : <http://example.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> ."
        ':de rdfs:label "Germany"@en, "Deutschland"@de .'
        + "".join(f":t{i} a :Town ; :country :de ; :size {i} ." for i in range(40))
    )
    line = "mine towns.ttl --start Town --min-count 15 --format csv"
    assert "Deutschland" in kgmotif(f"{line} --language de")
    assert "size" not in kgmotif(line)
    assert "size" in kgmotif(f"{line} --bins 2 --binning normal")
    assert "The classes are Town (40)" in kgmotif("mine towns.ttl", fails=True)


def test_a_gspan_file_needs_no_query_and_is_drawn_without_direction(kgmotif):
    Path("two.gspan").write_text("".join(f"t # {i}\nv 0 C\nv 1 O\ne 0 1 double\n" for i in (4, 7)))
    out = kgmotif("mine two.gspan --min-count 2 --tree --units")
    assert "└─ double ─ ?" in out
    assert "In: 4; 7" in out
    assert kgmotif("mine two.gspan --top 1 --format dot").startswith("graph {")
    assert "SPARQL" not in kgmotif("mine two.gspan --top 1 --format html")
    assert "Leave out --start" in kgmotif("mine two.gspan --top 1 --end C", fails=True)


def test_interest_gives_a_few_patterns_with_their_p_values(kgmotif, write):
    rows = [
        f"u{n},type,Unit\nu{n},hue,h{n % 3}\nu{n},form,f{n % 3}\nu{n},in,c{n % 2}\n"
        for n in range(60)
    ]
    write("units.csv", "subject,predicate,object\n" + "".join(rows))
    command = json.loads(kgmotif("inspect units.csv --format jsonl"))["proposal"]
    line = command.removeprefix("kgmotif ")
    assert line.endswith("--sort interest --top 20")
    found = records(kgmotif(f"{line} --format jsonl"))
    assert [(one["count"], len(one["edges"])) for one in found] == [(20, 2)] * 3
    assert found[0]["p_value"] == pytest.approx(1 / math.comb(60, 20), rel=1e-9, abs=0)
    assert re.search(r"p_value +pattern\n.*\n +20 +0\.333 +3\.00 +2e-16  Units", kgmotif(line))
    assert len(records(kgmotif(f"{line.replace('20', '2')} --format jsonl"))) == 2
    assert "Nothing is significant" in kgmotif(f"{line} --alpha 1e-20 --format html")
