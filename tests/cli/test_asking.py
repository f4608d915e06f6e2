"""Seen items, horizons, carts, unknown ids, visitors and audiences on the command line."""

import json
from pathlib import Path

import pytest

import kgmotif as km


@pytest.fixture(autouse=True)
def model_file(taste, tmp_path):
    taste.save(tmp_path / "model.kgm")


@pytest.fixture
def objects(kgmotif):
    return lambda line: [json.loads(x) for x in kgmotif(f"{line} --format jsonl").splitlines()]


def ranking(rows):
    return [(row["user"], row["item"], pytest.approx(row["score"])) for row in rows]


@pytest.mark.parametrize(
    ("line", "options"),
    [
        ("--user viewer-1 --seen only", {"user": "viewer-1", "seen": "only"}),
        ("--user viewer-1 --horizon next", {"user": "viewer-1", "horizon": "next"}),
        ("--user viewer-1 --cart fargo", {"user": "viewer-1", "cart": ["fargo"]}),
        ("--cart fargo --cart alien", {"cart": ["alien", "fargo"]}),
        ("--history fargo --cart gone --unknown skip", {"history": ["fargo"]}),
        ("", {"history": []}),
        ("--history ''", {"history": []}),
    ],
)
def test_the_options_reach_the_model(objects, taste, line, options):
    expected = taste.recommendations(**options)
    assert ranking(objects(f"recommend model.kgm {line}")) == ranking(expected)
    [explained] = objects(f"explain model.kgm --item {expected[2]['item']} {line}")
    assert explained["rank"] == 3


def test_a_command_that_names_nobody_says_so(kgmotif):
    assert "for a new visitor" in kgmotif("recommend model.kgm", notes=True)
    assert kgmotif("recommend model.kgm").startswith("For a new visitor:")


def test_a_new_user_on_a_mailing_list(kgmotif, objects):
    Path("list.csv").write_text("customer_id\nviewer-1\nnew\nviewer-1\n")
    line = "recommend model.kgm --user-file list.csv -k 1"
    assert "--unknown skip to leave such users out" in kgmotif(line, fails=True)
    assert "Skipped 1 unknown user: 'new'." in kgmotif(f"{line} --unknown skip", notes=True)
    assert [row["user"] for row in objects(f"{line} --unknown visitor")] == ["viewer-1", "new"]
    profiles = objects("profile model.kgm --user-file list.csv --unknown skip --horizon later")
    assert {row["user"] for row in profiles} == {"viewer-1"}


def test_score_skips_unknown_pairs(objects, taste):
    Path("pairs.csv").write_text("user,item\nnew,fargo\nviewer-1,gone\nviewer-1,fargo\n")
    rows = objects("score model.kgm --pairs pairs.csv --unknown skip --horizon next")
    expected = taste.score([("viewer-1", "fargo")], horizon="next")
    assert ranking(rows) == ranking(expected.to_dicts())


def test_an_audience_in_each_format(kgmotif, objects, taste):
    line = "audience model.kgm --item fargo --item alien -k 2 --seen allow"
    expected = taste.audience(["fargo", "alien"], k=2, seen="allow")
    assert ranking(objects(line)) == ranking(expected.to_dicts())
    first = f"The audience of Fargo:\n  1. user {expected['user'][0]}  probability 0."
    assert kgmotif(line).startswith(first)
    header = "user,item,rank,probability,score,label,reasons\n"
    assert kgmotif(f"{line} --format csv").startswith(header)


def test_an_audience_follows_the_store(objects, taste):
    first, second, *_ = taste.audience("fargo")["user"]
    with km.Live("model.kgm") as live:
        live.delete_user(first)
        live.add_events([{"user": second, "item": "fargo"}, {"user": "ann", "item": "true-grit"}])
    users = {row["user"] for row in objects("audience model.kgm --item fargo -k 999 --no-reasons")}
    assert users == set(taste.audience("fargo", k=999)["user"]) - {first, second} | {"ann"}
