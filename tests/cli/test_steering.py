import io
import json
import shlex

import polars as pl
import pytest

USER = "model.kgm --user viewer-1"


@pytest.fixture(autouse=True)
def model_file(taste, tmp_path):
    taste.save(tmp_path / "model.kgm")


@pytest.fixture
def objects(kgmotif):
    return lambda line: [json.loads(x) for x in kgmotif(f"{line} --format jsonl").splitlines()]


def name_of(pattern):
    return " & ".join(f"{e.predicate}={pattern.nodes[e.target].label}" for e in pattern.edges)


def test_filters_and_diversity_reach_the_model(objects, taste):
    line = "--require genre=comedy --exclude 'actor=John Goodman' --exclude Romance --diversity 0.7"
    options = {"require": "Comedy", "exclude": ["John Goodman", "Romance"], "diversity": 0.7}
    items = [row["item"] for row in objects(f"recommend {USER} {line}")]
    assert items == taste.recommend("viewer-1", **options)["item"].to_list()
    assert objects(f"explain {USER} --item {items[3]} {line}")[0]["rank"] == 4


def test_every_command_agrees_on_muting_and_boosting(objects, taste, tmp_path):
    boosted, muted = taste.profile("viewer-1")[0], taste.profile("viewer-1")[-1]
    line = shlex.join(["--boost", name_of(boosted), "--boost-factor=3", "--mute", name_of(muted)])
    weights = {row["text"]: row["weight"] for row in objects(f"profile {USER} {line}")}
    steered = taste.profile("viewer-1", boost={boosted: 3}, mute=muted)
    assert weights == pytest.approx({pattern.text: pattern.weight for pattern in steered})
    assert weights[boosted.text] > 2 * boosted.weight
    assert weights[muted.text] == 0
    rows = objects(f"recommend {USER} -k 200 {line}")
    pl.DataFrame([{"user": r["user"], "item": r["item"]} for r in rows]).write_csv(
        tmp_path / "p.csv"
    )
    scores = [row["score"] for row in objects(f"score model.kgm --pairs p.csv {line}")]
    assert scores == pytest.approx([row["score"] for row in rows])
    assert scores != pytest.approx([r["score"] for r in objects("score model.kgm --pairs p.csv")])
    (explained,) = objects(f"explain {USER} --item {rows[0]['item']} {line}")
    assert explained["score"] == pytest.approx(scores[0])


def test_why_not_in_each_format(kgmotif, objects, taste):
    item = taste.recommend("viewer-1", require="genre=Horror")["item"][0]
    line = f"explain {USER} --item {item} -k 3 --exclude horror"
    text = kgmotif(line)
    assert "Why not:\n  Removed by the filter: exclude genre=Horror" in text
    assert "the last of the top 3" in text
    (explained,) = objects(line)
    assert [note["kind"] for note in explained["notes"]][:3] == ["filter", "gap", "lacks"]
    table = pl.read_csv(io.StringIO(kgmotif(f"{line} --format csv")))
    assert "gap" in table["kind"]
    assert table["contribution"].sum() == pytest.approx(explained["score"])


def test_similar_in_each_format(kgmotif, objects, taste):
    line = "similar model.kgm --item fargo -k 3 --require 'joel coen' --exclude genre=Comedy"
    expected = taste.similar("fargo", k=3, require="Joel Coen", exclude="Comedy")
    assert objects(line) == expected.to_dicts()
    assert f"  1. {expected['label'][0]}" in kgmotif(line)
    assert kgmotif(f"{line} --format csv").count("director=Joel Coen") == 3
    assert "No similar item" in kgmotif(f"{line} --require genre=Comedy")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"recommend {USER} --require Comdy", "Did you mean 'genre=Comedy'"),
        (f"recommend {USER} --diversity 2", "from 0 to 1"),
        (f"recommend {USER} --boost-factor 3", "Add --boost"),
        ("recommend model.kgm --history fargo --mute genre=Horror", "no pattern 'genre=Horror'"),
        ("profile --all --interactions events.csv --mute Crime", "need a MODEL"),
        ("similar model.kgm --item frago", "'fargo'"),
    ],
)
def test_mistakes(kgmotif, line, message):
    assert message in kgmotif(line, fails=True)


def test_a_past_item_can_be_ignored(objects):
    rows = objects("recommend model.kgm --history fargo --history alien --ignore alien")
    assert rows == objects("recommend model.kgm --history fargo --exclude item=alien")
