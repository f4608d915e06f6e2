import json
import sqlite3
from contextlib import closing

import polars as pl
import pytest

import kgmotif as km
from kgmotif.example.films import film_table
from tests.rdf_helpers import HEADER

DATA = "--interactions events.csv --items films.csv"


@pytest.fixture(autouse=True)
def files(example, tmp_path, write):
    example.interactions.to_frame().write_csv(tmp_path / "events.csv")
    film_table().with_columns(summary="title").write_csv(tmp_path / "films.csv")
    write("users.csv", "user,age,country\nviewer-1,30,Chile\nviewer-2,41,Peru\nnew,30,Chile\n")


@pytest.mark.slow
def test_two_files_to_reasons_in_one_command(kgmotif):
    at_once = kgmotif(f"recommend {DATA} --user viewer-1")
    assert "directed by" in at_once
    kgmotif(f"fit {DATA} -o a.kgm")
    assert kgmotif("recommend a.kgm --user viewer-1") == at_once
    assert "not both" in kgmotif(f"recommend a.kgm {DATA} --all", fails=True)
    assert "Give a MODEL" in kgmotif("recommend --all", fails=True)
    assert "Unknown user" in kgmotif(f"recommend {DATA} --user nobody", fails=True)


@pytest.mark.slow
def test_a_history_with_ratings_and_tables_from_a_database(kgmotif, write):
    kgmotif(f"fit {DATA} -o a.kgm")
    history = pl.DataFrame({"item": ["psycho", "fargo"], "rating": [5, 1]})
    history.write_csv("past.csv")
    shown = kgmotif("recommend a.kgm --history-file past.csv --format jsonl").splitlines()
    expected = km.load("a.kgm").recommend(history=history)["score"].to_list()
    assert [json.loads(line)["score"] for line in shown] == pytest.approx(expected)
    assert "Psycho" in kgmotif("explain a.kgm --history-file past.csv --item vertigo")
    assert kgmotif("profile a.kgm --history-file past.csv")
    assert "--history-file" in kgmotif("profile a.kgm --all --history-file past.csv", fails=True)
    with closing(sqlite3.connect("a.db")) as database:
        database.execute("CREATE TABLE t AS SELECT 'viewer-1' AS user, 'vertigo' AS item")
    assert "vertigo" in kgmotif("score a.kgm --pairs sqlite:///a.db#t")
    assert "vertigo" in kgmotif("recommend a.kgm --history psycho --candidates sqlite:///a.db#t")


def test_the_saved_description_reads_the_same(kgmotif, write, tmp_path):
    write("a.ttl", HEADER + ":psycho :minutes 109 . :vertigo :minutes 128 .")
    (tmp_path / "sub").mkdir()
    more = "--users users.csv --graph a.ttl --bins 2 --timestamp-column '' --decimal ."
    shown = kgmotif(f"inspect {DATA} {more} --save-description sub/a.toml")
    assert "the item's description: words" in shown
    assert 'kind = "text"' in (tmp_path / "sub/a.toml").read_text()
    kgmotif(f"fit {DATA} {more} --model popularity -o a.kgm")
    kgmotif("fit --dataset sub/a.toml --model popularity -o b.kgm")
    assert (tmp_path / "a.kgm").read_bytes() == (tmp_path / "b.kgm").read_bytes()
    assert km.load("b.kgm").data.user_facts.texts[0] == "age 30"
    assert "also an input" in kgmotif(f"inspect {DATA} --save-description films.csv", fails=True)


def test_events_alone_get_one_line_about_facts(kgmotif):
    shown = kgmotif("inspect --interactions events.csv").splitlines()
    assert len(shown) == 2
    assert shown[1].endswith("items, with no facts.")


def test_wrong_links_are_reported(kgmotif, caplog):
    def check():
        return json.loads(kgmotif(f"inspect {DATA} --format jsonl"))["link_check"]

    kgmotif(f"fit {DATA} --model popularity -o a.kgm")
    assert (check()["verdict"], "do not help" in caplog.text) == ("helps", False)
    film_table().with_columns(pl.col("id").shuffle(0)).write_csv("films.csv")
    kgmotif(f"fit {DATA} --model popularity -o a.kgm")
    assert (check()["verdict"], "do not help" in caplog.text) == ("no help", True)
