import json
import shlex
from xml.etree import ElementTree

import pytest

from kgmotif.data.names import find_term, shortest_names
from kgmotif.data.vocabulary import Vocabulary
from tests.rdf_helpers import EX, HEADER

FILMS = (
    HEADER + "@prefix other: <http://other.org/> . :x a other:Film . :Short rdfs:subClassOf :Film ."
)
FILMS += "".join(
    f":m{n} a :Film; :by :p{n % 3}; :minutes {90 + n} . :p{n % 3} a :Person ." for n in range(12)
)


def proposed(kgmotif, *files):
    """The patterns of the command that `inspect` proposes."""
    summary = json.loads(
        kgmotif(shlex.join(["inspect", "--format=jsonl", *(f"--graph={f}" for f in files)]))
    )
    lines = kgmotif(summary["proposal"].removeprefix("kgmotif ") + " --format jsonl").splitlines()
    return summary, [json.loads(line) for line in lines]


@pytest.mark.slow
def test_counts_and_a_proposal_that_runs(kgmotif, write):
    write("-Joel's $films.ttl", FILMS)
    summary, patterns = proposed(kgmotif, "-Joel's $films.ttl")
    assert summary["triples"] == 2 + 12 * 3 + 3
    assert {"class": f"{EX}Film", "members": 12} in summary["classes"]
    assert sorted(pattern["text"] for pattern in patterns) == [f"Films by p{n}" for n in range(3)]


def test_the_table_uses_names_that_options_take(kgmotif, write):
    rows = [
        line.split() for line in kgmotif(f"inspect --graph {write('a.ttl', FILMS)}").split("\n")
    ]
    assert ["by", ":Film", "Person", "12"] in rows
    assert ["other:Film", "1"] in rows


@pytest.mark.parametrize("text", ["", ":a :p :b .", ":A rdfs:subClassOf :B ."])
def test_where_nothing_recurs_nothing_is_proposed(kgmotif, write, text):
    write("a.ttl", HEADER + text)
    assert "kgmotif mine" not in kgmotif("inspect --graph a.ttl")
    assert "<svg" in kgmotif("inspect --graph a.ttl --format svg")


def test_the_schema_is_drawn(kgmotif, write, tmp_path):
    write("a.ttl", FILMS + ':Person rdfs:label "<b>" .')
    kgmotif("inspect --graph a.ttl -o schema.svg")
    texts = set(ElementTree.parse(tmp_path / "schema.svg").getroot().itertext())
    assert {"Film (12)", "by (12)", "<b> (3)"} <= texts
    assert kgmotif("inspect --graph a.ttl --format dot").count("->") == 2


@pytest.mark.slow
def test_data_options_reach_the_reader(kgmotif, write):
    write("a.ttl", FILMS)
    write("events.csv", "user,item\nu,0\nu,3\nv,1\n")
    data = f"--interactions events.csv --graph a.ttl --item-prefix {EX}m --bins 2"
    assert "Films by p0, with minutes under 96: 2 of" in kgmotif(f"profile {data} --user u")
    assert "12 of 12 items" in kgmotif(f"inspect {data}")
    assert "--bins does not go" in kgmotif("inspect --dataset d.toml --bins 2", fails=True)


@pytest.mark.parametrize(
    ("folder", "words"),
    [
        ("music", ["John Lennon", "Paul McCartney"]),
        ("mutagenesis", ["nitrogen-38", "carbon-22"]),
        ("doremus", ["took place at", "categorized as"]),
    ],
)
def test_proposals_for_real_graphs(kgmotif, real_data, folder, words):
    _, patterns = proposed(kgmotif, *sorted((real_data / "rdf" / folder).iterdir()))
    assert any(all(word in pattern["text"] for word in words) for pattern in patterns)


def test_files_are_given_as_to_mine(kgmotif, write):
    write("a.ttl", FILMS)
    write("b.tsv", "x\tlikes\ty\n")
    expected = kgmotif("inspect --graph a.ttl --graph b.tsv")
    assert kgmotif("inspect a.ttl b.tsv") == kgmotif("inspect a.ttl --graph b.tsv") == expected


def test_a_large_schema_fits_on_a_screen_or_two_and_is_labelled(kgmotif, write):
    lines = [f":n{n} a :C{n}, :C0; :P{n} :n{n // 2}; :P0 :n1 ." for n in range(100)]
    lines += [f':C{n} rdfs:label "kind {"very " * n}{n}" .' for n in range(100)]
    write("a.ttl", HEADER + "".join(lines) + ':P0 rdfs:label "knows" .')
    brief = kgmotif("inspect a.ttl").partition("A first query")[0].splitlines()
    assert len(brief) < 65
    assert max(map(len, brief)) <= 105
    assert ["knows", "kind", "0", "kind", "0", "101"] in [line.split() for line in brief]
    assert "These are the 15 largest of 100 classes." in brief
    whole = kgmotif("inspect a.ttl --all")
    assert all(f"kind {'very ' * n}{n} " in whole and f"\nP{n} " in whole for n in range(1, 100))


def test_every_name_that_is_shown_leads_back_to_its_term():
    labels = {"Q1": "film", "Q2": "Film", "Q3": "Q4", "Q5": "human", "Q6": "a/b: c", "my_X": "My x"}
    vocabulary = Vocabulary(labels={EX + name: label for name, label in labels.items()})
    terms = [*vocabulary.labels, f"{EX}Q4"]
    names = shortest_names(terms, vocabulary)
    assert list(names.values()) == [
        *("film (Q1)", "Film (Q2)", "Q4 (Q3)", "human", "a/b: c (Q6)", "my_X", "Q4")
    ]
    assert [find_term("class", name, terms, vocabulary) for name in names.values()] == terms
