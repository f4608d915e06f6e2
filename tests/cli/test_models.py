import json
import subprocess
import sys
from importlib.metadata import version
from unittest.mock import Mock
from xml.etree import ElementTree

import polars as pl
import pytest
from numba import typeof
from numba.core import event

from kgmotif.cli import compiling_ahead, views
from kgmotif.cli.compiling_ahead import QuickModel, compiling_reasons
from kgmotif.features import gathering, shared_patterns
from tests.evaluation.shop import simulated_shop

DATA = "--interactions events.csv --graph facts.csv"


@pytest.fixture(autouse=True)
def files(example, taste, tmp_path):
    example.interactions.to_frame().write_csv(tmp_path / "events.csv")
    example.graph.triples().write_csv(tmp_path / "facts.csv")
    taste.save(tmp_path / "model.kgm")


def objects(text):
    return [json.loads(line) for line in text.splitlines()]


def test_demo(kgmotif):
    out = kgmotif("demo")
    for part in ("simulated viewers", "Profile of", "Joel Coen: 6 of your", "kgmotif fit"):
        assert part in out


def test_lists_for_everyone_outlast_writing_over_the_model(kgmotif, tmp_path, monkeypatch):
    expected = kgmotif("recommend model.kgm --all --format csv")
    recommendations = views.recommendations

    def after_writing_over(*arguments):
        with (tmp_path / "model.kgm").open("r+b") as file:
            file.write(bytes((tmp_path / "model.kgm").stat().st_size))
        return recommendations(*arguments)

    monkeypatch.setattr(views, "recommendations", after_writing_over)
    assert kgmotif("recommend model.kgm --all --format csv") == expected


def test_what_the_demo_compiles_ahead_is_what_taste_needs(example, taste, monkeypatch):
    for module, name in ((gathering, "_cover"), (shared_patterns, "_find_candidates")):
        monkeypatch.setattr(module, name, Mock(wraps=getattr(module, name)))
    taste.recommend("viewer-1")
    QuickModel().fit(example).recommend("viewer-1")
    for kernel in (gathering._cover, shared_patterns._find_candidates):
        real, ahead = (typeof(call.args) for call in kernel.call_args_list)
        assert ahead == real


def test_a_demo_that_is_stopped_leaves_no_process_compiling(monkeypatch):
    def stopped_demo():
        with compiling_reasons(), event.trigger_event("numba:compile"):
            raise KeyboardInterrupt

    start = Mock()
    monkeypatch.setattr(compiling_ahead.subprocess, "Popen", start)
    monkeypatch.setattr(compiling_ahead, "thread_count", lambda: 2)
    with pytest.raises(KeyboardInterrupt):
        stopped_demo()
    assert [name for name, _, _ in start.return_value.method_calls] == ["kill", "wait"]


@pytest.mark.slow
def test_the_shops_demo_ends_with_commands_that_work(kgmotif):
    out = kgmotif("demo shop")
    for part in ("simulated shop", "Buy again", "Dark Roast Coffee Beans", "Blue Stripe Teacup"):
        assert part in out
    for line in out.split("\n  kgmotif ")[1:]:
        kgmotif(line)
    assert pl.read_csv("lists.csv")["user"].n_unique() == 400


def test_the_shops_export_replaces_no_file(kgmotif, tmp_path):
    (tmp_path / "orders.csv").write_text("mine")
    assert "exists" in kgmotif("demo shop --export orders.csv", fails=True)
    assert (tmp_path / "orders.csv").read_text() == "mine"
    assert "Only the shop" in kgmotif("demo --export films.csv", fails=True)


def test_version(kgmotif):
    assert kgmotif("--version").split() == ["kgmotif", version("kgmotif")]


@pytest.mark.slow
def test_help_loads_no_numerical_library():
    code = "import sys, kgmotif.cli; print({'numpy', 'polars', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_from_two_plain_files_to_the_contracts_shapes(kgmotif, tmp_path):
    kgmotif(f"fit {DATA} -o own.kgm")
    for name in ("events.csv", "facts.csv"):
        (tmp_path / name).unlink()
    rows = objects(kgmotif("recommend own.kgm --user viewer-1 --user viewer-2 -k 3 --format jsonl"))
    assert [list(row) for row in rows] == [
        ["user", "item", "rank", "score", "label", "reasons"]
    ] * 6
    for reason in (reason for row in rows for reason in row["reasons"]):
        extra = {"pattern", "parts"} if reason["kind"] == "pattern" else set()
        assert set(reason) == {"kind", "text", "contribution", "evidence"} | extra
    pattern = rows[0]["reasons"][0]["pattern"]
    assert {"text", "count", "support", "nodes", "edges", "sparql"} <= set(pattern)
    assert pattern["nodes"][0] == {"term": "Item", "label": "Item", "abstract": True}


def test_score_and_explain_give_the_served_score(kgmotif):
    kgmotif("recommend model.kgm --all -k 2 -o all.csv")
    served = pl.read_csv("all.csv")
    kgmotif("score model.kgm --pairs all.csv -o scores.parquet")
    assert len(served) == 800
    assert pl.read_parquet("scores.parquet")["score"].to_list() == pytest.approx(
        list(served["score"])
    )
    user, item, _, score = served.row(0)[:4]
    (explained,) = objects(kgmotif(f"explain model.kgm --user {user} --item {item} --format jsonl"))
    assert sum(reason["contribution"] for reason in explained["reasons"]) == pytest.approx(score)
    assert "rank 1\n" in kgmotif(f"explain model.kgm --user {user} --item {item}")


def test_history_candidates_and_parquet(kgmotif, write, taste):
    write("pool.csv", "item\nfargo\npsycho\nalien\n")
    out = kgmotif(
        "recommend model.kgm --history fargo --candidates pool.csv --no-reasons --format csv"
    )
    assert set(pl.read_csv(out.encode())["item"]) == {"psycho", "alien"}
    kgmotif("recommend model.kgm --all -k 1 -o all.parquet")
    assert pl.read_parquet("all.parquet").equals(taste.recommend(taste.users, k=1))


@pytest.mark.parametrize("source", ["model.kgm", DATA, f"{DATA} --method closed"])
def test_profiles(kgmotif, source):
    rows = objects(kgmotif(f"profile {source} --user viewer-1 --format jsonl"))
    assert all(f": {row['count']} of your 18" in row["text"] for row in rows)
    assert all(row["text"] in kgmotif(f"profile {source} --user viewer-1") for row in rows[:2])
    kgmotif(f"profile {source} --all -o all.parquet")
    table = pl.read_parquet("all.parquet").filter(user="viewer-1")
    assert sorted(table["count"]) == sorted(row["count"] for row in rows)
    assert table["edges"][0][0]["subject"].startswith("?")


def test_evaluate(kgmotif):
    out = kgmotif(f"evaluate {DATA} --model ease popularity --model item-knn --protocol last-out")
    assert all(word in out for word in ("ease", "popularity", "item-knn", "NDCG@20", "Sampled"))


def test_evaluate_tells_new_items_from_repeats(kgmotif):
    simulated_shop().interactions.log.to_frame().drop("rating").write_csv("orders.csv")
    line = "evaluate --interactions orders.csv --model trending own-frequent --task ranking"
    assert "Testing on the 30 days from 2024-06-19" in kgmotif(line, notes=True)
    assert kgmotif(line).count("Full ranking of") == 3
    out = kgmotif(f"{line} --seen only --days 7")
    assert out.count("Full ranking of") == out.count("Full ranking of repeats") == 1


def test_test_events_are_read_like_the_others(kgmotif, write):
    write("train.csv", "a|x\na|y\nb|x\nb|z\nc|z\n")
    write("test.csv", "a|z\nc|x\n")
    line = "evaluate --interactions train.csv --header user,item --separator | --test test.csv"
    assert "Full ranking, for 2 users" in kgmotif(f"{line} --model popularity --task ranking")


def test_a_rater_is_given_ratings_in_a_history_file(kgmotif, write):
    write("past.csv", "item,rating\nfargo,2\n")
    kgmotif(f"fit {DATA} --model usual-rating -o a.kgm")
    assert "--history-file" in kgmotif("recommend a.kgm --history fargo", notes=True)
    assert kgmotif("recommend a.kgm --history-file past.csv", notes=True) == ""
    assert "score 2.000" in kgmotif("recommend a.kgm --history-file past.csv")


@pytest.mark.slow
def test_a_rater_from_fit_to_evaluation(kgmotif, write):
    kgmotif(f"fit {DATA} --model taste-rating:width=4 -o own.kgm")
    write("pairs.csv", "user,item\nviewer-1,true-grit\n")
    (row,) = objects(kgmotif("score own.kgm --pairs pairs.csv --format jsonl"))
    assert row["predicted"] in (4, 5)
    assert 3.5 < row["expected"] < 5
    models = "--model usual-rating taste-rating popularity"
    out = kgmotif(f"evaluate {DATA} {models} --protocol random --chart chart.svg")
    assert all(word in out for word in ("RMSE", "macro F1", "recall@10", "coverage@10", " *"))
    texts = {element.text for element in ElementTree.parse("chart.svg").iter()}
    assert {"RMSE", "NDCG@10, full", "taste-rating"} <= texts


def test_labels_stay_text(kgmotif, write):
    write("events.csv", "user,item\na,x\nb,x\nb,y\n")
    write("facts.csv", "subject,predicate,object\ny,label,=1+1 [red]\x1b[2J\n")
    kgmotif(f"fit {DATA} --model popularity -o own.kgm")
    assert "=1+1 [red]\\x1b[2J" in kgmotif("recommend own.kgm --user a")
    assert ",'=1+1" in kgmotif("recommend own.kgm --user a --format csv")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("recommend model.kgm --user viewer1", "Did you mean 'viewer-1'"),
        ("recommend model.kgm --all --user viewer-1", "only one of --user and --all"),
        ("profile model.kgm", "exactly one of --user, --user-file, --history, --history-file"),
        ("recommend events.csv --all", "not a kgmotif model file"),
        ("recommend model.kgm --all -o all.xyz", "Cannot tell a format"),
        ("recommend model.kgm --all --format parquet", "needs a file"),
        ("fit --graph facts.csv -o own.kgm", "--interactions"),
        (f"fit {DATA} -o absent/own.kgm", "does not exist"),
        (f"fit {DATA} -o events.csv", "is also an input"),
        (f"profile {DATA} --all -o facts.csv", "is also an input"),
        ("recommend model.kgm --all --format csv -o ./model.kgm", "is also an input"),
        (f"fit {DATA} --model ease:ridge=1 -o own.kgm", "Unknown setting of ease"),
        (f"fit {DATA} --model taste:width=wide -o own.kgm", "width takes a value of type int"),
        (f"evaluate {DATA} --model ease --task rating", "ease predicts no ratings"),
        (f"evaluate {DATA} --model ease --at 1999-01-01", "the events run from 2024"),
        (f"evaluate {DATA} --model ease --chart chart.png", "end chart.png in .svg"),
        (f"fit {DATA} --model tastes -o own.kgm", "Did you mean 'taste'"),
        ("profile model.kgm --all --method closed", "not both"),
    ],
)
def test_mistakes_get_a_message(kgmotif, line, message):
    assert message in kgmotif(line, fails=True)


def test_a_run_that_fails_halfway_leaves_the_old_output(kgmotif, write, monkeypatch, taste):
    def batches(*arguments, **options):
        yield first
        raise OSError("No space left on device")

    old, first = write("out.csv", "old"), taste.recommend("viewer-1")
    monkeypatch.setattr(type(taste), "recommend_batches", batches)
    assert "No space left" in kgmotif("recommend model.kgm --all -o out.csv", fails=True)
    assert old.read_text() == "old"
