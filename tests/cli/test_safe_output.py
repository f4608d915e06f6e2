"""Users' text stays text in every output, and a failed run leaves the old file."""

import csv
import io
import json
import re
import shlex
import shutil
import subprocess
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import polars as pl
import pytest
import rdflib

import kgmotif as km
from kgmotif.cli import views
from kgmotif.errors import LimitError
from kgmotif.render.rdf.spelling import iri_of
from kgmotif.text import printable

TEXTS = [
    "=SUM(A1)",
    "+1",
    "-5",
    "-2+3",
    "@x",
    "'=quoted",
    "'plain",
    "007",
    "NA",
    "[red]",
    "[/]",
    "a\x1b[2J\x1b]0;b\x07",
    "c\x9b31m\u202eb",
    'say "hi", \\',
    "two\n=lines",
    "back\r=over\r\nit",
    "tab\t=1;=2",
    "</script><evil onload='1'>",
    "]]><evil/>&amp;",
    '"]; evil [label="',
    "> . } DROP ALL #",
    "{} {noun} {0} %s $1",
]
RAW_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]")
USER, ITEM = shlex.quote(TEXTS[11]), shlex.quote(TEXTS[17])
MINE = "mine {facts} --start {kind} --min-count 2 --method closed"
COMMANDS = [
    "inspect --interactions {events} --graph {facts}",
    f"{MINE} --units",
    "recommend {model} --all -k 3",
    "profile {model} --all",
    "profile --interactions {events} --graph {facts} --all",
    "score {model} --pairs {events}",
    f"explain {{model}} --user {USER} --item {ITEM}",
    f"similar {{model}} --item {ITEM}",
]


@pytest.fixture(scope="module")
def given(tmp_path_factory):
    """Every text is a user, an item, a title, a property and the name of a value."""
    folder, n, kind = tmp_path_factory.mktemp("texts"), len(TEXTS), "=Kind\x1b[1m<evil>[/]"
    events = [(TEXTS[u], TEXTS[(u + step) % n]) for u in range(n) for step in range(6)]
    facts = [(item, "type", kind) for item in TEXTS]
    for place, text in enumerate(TEXTS):
        facts += [(text, "label", f"{TEXTS[place - 1]} I"), (f"{text} value", "label", text)]
        facts += [(TEXTS[place - step], f"{text} of", f"{text} value") for step in range(3)]
    paths = {"events": folder / "events.parquet", "facts": folder / "facts.parquet"}
    pl.DataFrame(events, ["user", "item"], orient="row").write_parquet(paths["events"])
    pl.DataFrame(facts, ["s", "p", "o"], orient="row").write_parquet(paths["facts"])
    data = km.Dataset.read(interactions=paths["events"], graph=paths["facts"])
    km.Taste(width=8, epochs=2).fit(data).save(folder / "model.kgm")
    return paths | {"model": folder / "model.kgm", "kind": shlex.quote(kind)}


@pytest.fixture(scope="module")
def model(given):
    return km.load(given["model"])


@pytest.fixture(scope="module")
def patterns(model):
    return km.mine(
        model.data.graph, km.Query(start=model.data.item_class), min_count=2, method="closed"
    )


def assert_plain(text):
    assert not RAW_CONTROL.search(text)
    assert "\n=lines" not in text


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.names, self.text = set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.names |= {tag, *dict(attributes)}

    def handle_data(self, data):
        self.text += data


def assert_inert(html):
    page = Page(html)
    assert not page.names & {"evil", "onload"}
    assert "<evil" in page.text


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[:20])
def test_a_terminal_a_spreadsheet_and_json_get_text(kgmotif, given, command):
    command = command.format(**given)
    table = kgmotif(command)
    assert_plain(table)
    assert "<evil" in table
    cells = [c for row in csv.reader(io.StringIO(kgmotif(f"{command} --format csv"))) for c in row]
    formulas = [
        c for c in cells if re.match(r"\s*[=+\-@]", c) and not re.fullmatch(r"-[\d.e-]+", c)
    ]
    assert formulas == []
    assert any("<evil" in cell for cell in cells)
    assert all(map(json.loads, kgmotif(f"{command} --format jsonl").rstrip("\n").split("\n")))


def test_markup_is_shown_as_it_is_beside_progress_bars(kgmotif, given, monkeypatch):
    command = "recommend {model} --all".format(**given)
    expected = kgmotif(command)
    for stream in ("sys.stdout", "sys.stderr"):
        monkeypatch.setattr(f"{stream}.isatty", lambda: True)
    assert "[red]" in expected
    assert kgmotif(command) == expected
    assert not RAW_CONTROL.search(kgmotif(f"{command} --format csv"))


@pytest.mark.parametrize(
    "command",
    [
        "recommend {model} --user {text}",
        "recommend {model} --all --mute {text}",
        "recommend {model} --all --format {text}",
        "recommend {model} --all {text}",
        "recommend {text} --all",
        "mine {facts} --start {text} --min-count 2",
        "fit --dataset {text} -o model.kgm",
        "{text}",
    ],
)
def test_errors_quote_text(kgmotif, given, command):
    error = kgmotif(command.format(**given, text="'[/]\x1b[2J\n=lines'"), fails=True)
    assert_plain(error)
    assert "[/]" in error


def test_notes_quote_text(kgmotif, write):
    name = write("[red]\x1b[2J.csv", "user,item,[/]\x1b[2J\nu,i,1\nu,i,2\n")
    notes = kgmotif(f"fit --interactions '{name}' --model popularity -o m.kgm", notes=True)
    assert_plain(notes)
    assert "[red]" in notes
    assert "[/]" in notes


def test_ids_survive_our_own_csv(kgmotif, given, model):
    kgmotif("recommend {model} --all -k 99 -o all.csv".format(**given))
    kgmotif("score {model} --pairs all.csv -o scores.parquet".format(**given))
    kgmotif("recommend {model} --all -k 99 --candidates all.csv -o again.csv".format(**given))
    expected = model.recommend(model.users, k=99).select("user", "item")
    assert set(expected["user"]) == set(expected["item"]) == set(TEXTS)
    assert pl.read_parquet("scores.parquet").select("user", "item").equals(expected)
    assert Path("again.csv").read_bytes() == Path("all.csv").read_bytes()


@pytest.mark.parametrize("command", [COMMANDS[0], MINE], ids=["inspect", "mine"])
def test_drawings_hold_text(kgmotif, given, command):
    svg, dot = (kgmotif(f"{command.format(**given)} --format {kind}") for kind in ("svg", "dot"))
    assert ElementTree.fromstring(svg).tag.endswith("svg")
    assert_inert(svg)
    assert_plain(dot)
    if not shutil.which("dot"):
        pytest.skip("Graphviz is not installed")
    drawn = subprocess.run(["dot", "-Tjson"], input=dot, capture_output=True, text=True, check=True)
    assert "evil" not in {each["name"] for each in json.loads(drawn.stdout)["objects"]}
    assert "evil [label=" in drawn.stdout


def test_the_report_holds_text(kgmotif, given):
    report = kgmotif(f"{MINE.format(**given)} --format html")
    assert_inert(report)
    assert_plain(report)


def test_classes_hold_text(kgmotif, given, patterns):
    classes = rdflib.Graph().parse(data=kgmotif(f"{MINE.format(**given)} --format turtle"))
    counts = [
        (str(label), len(list(classes.subjects(rdflib.RDF.type, named))))
        for named, label in classes.subject_objects(rdflib.RDFS.label)
    ]
    assert sorted(counts) == sorted((printable(each.text), each.count) for each in patterns)
    standard = tuple(map(str, (rdflib.RDF, rdflib.RDFS, rdflib.OWL)))
    assert all(str(predicate).startswith(standard) for predicate in classes.predicates())
    labels = [label for label, _ in counts]
    assert all(any(text in label for label in labels) for text in ("[red]", '"hi", \\', "DROP ALL"))


@pytest.mark.parametrize("as_rdf", [False, True])
def test_a_query_finds_its_text_and_no_other(as_rdf):
    """Each text is a value of two units: a literal in RDF, and from a table part of an IRI."""
    rows = [(f"urn:u{n}-{twin}", "urn:p", text) for n, text in enumerate(TEXTS) for twin in "ab"]
    source = rdflib.Graph()
    for unit, predicate, text in rows:
        value = rdflib.Literal(text) if as_rdf else rdflib.URIRef(iri_of(text, False)[1:-1])
        source.add((rdflib.URIRef(unit), rdflib.URIRef(predicate), value))
    table = pl.DataFrame(rows, ["s", "p", "o"], orient="row")
    graph = km.Graph.read(source if as_rdf else table, bins=0)
    patterns = km.mine(graph, km.Query(start="Thing"), min_count=2, method="closed")
    assert len(patterns) == len(TEXTS)
    for pattern in patterns:
        assert "\x1b" not in pattern.sparql
        assert sorted(str(unit) for (unit,) in source.query(pattern.sparql)) == pattern.units


def test_explanations_and_profiles_show_text_in_python_and_in_a_notebook(model):
    for shown in (model.explain(TEXTS[11], TEXTS[18]), model.profile(TEXTS[14])):
        assert_inert(shown._repr_html_())
        assert_plain(repr(shown))
    assert_plain(" ".join(map(str, model.profile(TEXTS[11]))))


def test_patterns_show_text_in_python_and_in_a_notebook(patterns):
    assert_plain(repr(patterns))
    assert_inert("".join(pattern._repr_svg_() for pattern in patterns))
    for pattern in patterns:
        assert_plain(f"{pattern} {pattern!r} {pattern.tree()}")


@pytest.mark.parametrize("ending", ["csv", "jsonl", "parquet", "txt"])
@pytest.mark.parametrize("failure", [LimitError("Too many."), KeyboardInterrupt()], ids=type)
def test_a_run_that_fails_midway_leaves_the_old_file(
    kgmotif, given, write, monkeypatch, ending, failure
):
    def failing(batches):
        yield next(batches)
        raise failure

    view, old = views.recommendations, write(f"result.{ending}", "old")
    monkeypatch.setattr(views, "recommendations", lambda rows, whom: view(failing(rows), whom))
    error = kgmotif(f"recommend {given['model']} --all -o {old}", fails=True)
    assert str(failure) in error
    assert [(each, each.read_text()) for each in old.parent.iterdir()] == [(old, "old")]


@pytest.mark.parametrize(
    ("name", "content", "command"),
    [
        ("events.csv", "user,item\nu,i\n", "fit --interactions events.csv --model popularity"),
        ("g.gspan", "t # 0\nv 0 C\nv 1 O\ne 0 1 x\n", "mine g.gspan --min-count 1 --format csv"),
        ("g.ttl", "<a:s> <a:p> <a:o> .", "mine g.ttl --start p --min-count 1"),
        ("g.nt", "<a:s> <a:p> <a:o> .", "inspect --graph g.nt --format csv"),
    ],
)
def test_an_input_is_never_replaced(kgmotif, write, name, content, command):
    path = write(name, content)
    assert "also an input" in kgmotif(f"{command} -o {name}", fails=True)
    assert path.read_text() == content
