"""Deletions and posted events hold for every command, and for a refit under any name."""

import io
import os
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import kgmotif as km
from kgmotif.data.ids import Ids
from kgmotif.live.lineage import find_store
from kgmotif.live.store import Store, StoreError
from tests.cli.conftest import kgmotif  # noqa: F401

VERSION_1 = Path(__file__).parents[1] / "formats/version-1"
FIT = "fit --interactions events.csv --model item-knn"


def simulated(seed, users="u", items="i"):
    """Each of 40 users has 12 of 30 items, so two such sets share many events by chance."""
    random = np.random.default_rng(seed)
    rows = [
        (f"{users}{user}", f"{items}{item}")
        for user in range(40)
        for item in random.choice(30, 12, replace=False)
    ]
    return pl.DataFrame(rows, ["user", "item"], orient="row")


def dataset(events, label=None):
    if label is None:
        return km.Dataset.read(interactions=events)
    items = events.select("item").unique(maintain_order=True)
    titles = items.with_columns(title=label + pl.col("item"))
    return km.Dataset.read(interactions=events, items=titles)


def post_and_delete(*files):
    with km.Live(*files) as live:
        live.add_events({"user": "ann", "item": "i1"})
        live.delete_user("u7")


@pytest.fixture
def command(kgmotif):  # noqa: F811
    simulated(0).write_csv("events.csv")
    kgmotif(f"{FIT} -o films.kgm")
    return kgmotif


def listed_users(command, model):
    table = pl.read_csv(io.StringIO(command(f"recommend {model} --all -k 1 --format csv")))
    return set(table["user"])


@pytest.mark.slow
def test_commands_answer_as_the_server_does(command, taste, monkeypatch):
    monkeypatch.setattr("kgmotif.live.snapshot._FEW_USERS", 2)
    taste.save("taste.kgm")
    with km.Live("taste.kgm") as live:
        live.add_items({"item": "new", "facts": {"genre": "Crime"}})
        live.delete_user("viewer-2")
        live.delete_user("viewer-3")
        live.add_events([{"user": user, "item": "new"} for user in ("viewer-1", "viewer-3", "ann")])
        command("recommend taste.kgm --all -k 2 --no-reasons -o all.parquet")
        listed = pl.read_parquet("all.parquet")
        assert set(listed["user"]) == {*taste.users, "ann"} - {"viewer-2"}
        for user in ("viewer-1", "viewer-3", "viewer-4", "ann"):
            alone = live.recommend(user, k=2, reasons=False)
            assert_frame_equal(listed.filter(user=user), alone, abs_tol=1e-4)
    Path("pairs.csv").write_text("user,item\nviewer-2,fargo\n")
    lines = ["recommend --user", "profile --user", "explain --item fargo --user"]
    for line in [*(f"{line} viewer-2" for line in lines), "score --pairs pairs.csv"]:
        assert "Unknown user 'viewer-2'" in command(f"{line} taste.kgm", fails=True)
    assert "viewer-2," not in command("profile taste.kgm --all --format csv")
    assert "Crime" in command("similar taste.kgm --item new")


@pytest.mark.parametrize("store", ["films.kgm.sqlite", "updates.db"])
@pytest.mark.parametrize("is_named", [False, True])
def test_a_refit_under_a_new_name_keeps_deletions_and_events(command, store, is_named):
    post_and_delete("films.kgm", store)
    Path("films.kgm").unlink()
    pl.concat([simulated(0)[100:], simulated(1)[:150], simulated(0).filter(user="u7")]).write_csv(
        "events.csv"
    )
    command(f"{FIT} -o second.kgm" + (f" --store {store}" if is_named else ""))
    assert "u7" not in km.load("second.kgm").data.users.text
    assert listed_users(command, "second.kgm") & {"u7", "ann"} == {"ann"}
    with km.Live("second.kgm") as live:
        assert live.store.path.name == store
        assert len(live.history("ann")) == 1


def test_a_deletion_holds_for_a_model_that_was_fitted_before_it(command):
    km.Popularity().fit(dataset(simulated(0))).save("second.kgm")
    post_and_delete("films.kgm")
    assert "Unknown user" in command("recommend second.kgm --user u7", fails=True)


def test_a_store_of_version_1_is_known_by_its_model(tmp_path):
    shutil.copy(VERSION_1 / "taste.kgm", tmp_path / "films.kgm")
    store = shutil.copy(VERSION_1 / "updates.sqlite", tmp_path / "films.kgm.sqlite")
    data = km.load(VERSION_1 / "ease.kgm").data
    assert find_store(tmp_path / "second.kgm", data) == store
    (tmp_path / "films.kgm").unlink()
    with pytest.raises(km.InputError, match="Cannot tell"):
        find_store(tmp_path / "second.kgm", data)
    assert find_store(tmp_path / "other.kgm", dataset(simulated(0))) is None


@pytest.mark.parametrize(
    ("events", "label"),
    [(simulated(0, users="v"), "Film "), (simulated(0, items="b"), None), (simulated(1), "Book ")],
    ids=["other users", "other items", "other items under the same ids"],
)
def test_an_unrelated_model_gets_a_store_of_its_own(tmp_path, events, label):
    km.Popularity().fit(dataset(simulated(0), "Film ")).save(tmp_path / "films.kgm")
    post_and_delete(tmp_path / "films.kgm")
    km.Popularity().fit(dataset(events, label)).save(tmp_path / "films-2.kgm")
    with km.Live(tmp_path / "films-2.kgm") as live:
        assert live.store.path.name == "films-2.kgm.sqlite"


def test_the_same_ids_with_other_events_need_a_word_once(command):
    post_and_delete("films.kgm")
    simulated(1).write_csv("events.csv")
    for name in ("next-month.kgm", "other-shop.kgm"):
        command(f"{FIT} -o {name}")
        assert "--store" in command(f"recommend {name} --user u7", fails=True)
    assert "u7" not in listed_users(command, "next-month.kgm --store films.kgm.sqlite")
    km.Live("other-shop.kgm", "other-shop.kgm.sqlite").close()
    assert listed_users(command, "other-shop.kgm") & {"u7", "ann"} == {"u7"}
    km.Live("next-month.kgm", "films.kgm.sqlite").close()
    assert listed_users(command, "next-month.kgm") & {"u7", "ann"} == {"ann"}


def test_other_databases_are_left_alone_and_a_damaged_store_is_not(command, tmp_path):
    with closing(sqlite3.connect("shop.sqlite")) as db:
        db.executescript("PRAGMA journal_mode = WAL; CREATE TABLE own (x)")
    Path("notes.sqlite").write_text("no database " * 100)
    before = set(tmp_path.iterdir())
    assert "u7" in listed_users(command, "films.kgm")
    assert set(tmp_path.iterdir()) == before
    post_and_delete("films.kgm")
    Path("films.kgm.sqlite").write_text("damaged " * 100)
    with pytest.raises(StoreError, match="not a database"):
        find_store("second.kgm", km.load("films.kgm").data)


def test_a_read_only_folder_works(command, tmp_path, monkeypatch):
    post_and_delete("films.kgm")
    shutil.copy("films.kgm", "second.kgm")
    # As a superuser may write anywhere.
    monkeypatch.setattr(os, "access", lambda _, mode: mode != os.W_OK)
    before = set(tmp_path.iterdir())
    tmp_path.chmod(0o555)
    try:
        for model in ("films.kgm", "second.kgm"):
            assert listed_users(command, model) & {"u7", "ann"} == {"ann"}
    finally:
        tmp_path.chmod(0o755)
    assert set(tmp_path.iterdir()) == before


@pytest.mark.parametrize("is_named", [False, True])
@pytest.mark.parametrize(
    ("before", "after"), [("${1}.0", "$1"), ("$1", "${1}.0"), ("U$1@x.org", "u$1@x.org")]
)
def test_a_refit_that_spells_users_otherwise_keeps_them(tmp_path, before, after, is_named):
    def spelt(spelling):
        data = dataset(simulated(0))
        ids = data.users.text.str.replace(r"u(\d+)", spelling)
        return replace(data, interactions=replace(data.interactions, users=Ids(ids)))

    old = spelt(before)
    new = spelt(after)
    event = {"user": old.users[3], "item": "new", "id": "click"}
    km.Popularity().fit(old).save(tmp_path / "films.kgm")
    with km.Live(tmp_path / "films.kgm") as live:
        live.add_events(event)
        live.delete_user(old.users[7])
        n_events = len(live.history(old.users[3]))
    data = km.with_store(new, tmp_path / "films.kgm.sqlite") if is_named else new
    km.Popularity().fit(data).save(tmp_path / "second.kgm")
    with km.Live(tmp_path / "second.kgm") as live:
        assert set(live.users) == set(new.users.text) - {new.users[7]}
        assert live.add_events(event)["retries"] == 1
        assert len(live.history(new.users[3])) == len(live.history(old.users[3])) == n_events
        live.delete_user(new.users[3])
        assert live.store.users() == []


def test_version_1_knew_users_as_floats(tmp_path):
    path = shutil.copy(VERSION_1 / "updates.sqlite", tmp_path)
    with Store(path, is_writer=False) as store:
        hashes = [store.hasher.text("17.0"), store.hasher.text("18.0")]
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(
            "INSERT INTO events VALUES (1, '17.0', 'i1', NULL, 5, NULL, ?, NULL)", hashes[:1]
        )
        db.execute("INSERT INTO deleted VALUES (?)", hashes[1:])
    for is_writer in (False, True):
        with Store(path, is_writer=is_writer) as store:
            assert store.user_status("17") == store.user_status("17.0") == (1, False)
            assert len(store.events_of("17")) == 1
            assert store.deleted_among(["17", "18", "18.0"]) == ["18", "18.0"]


def test_an_emptied_store_is_refused_until_it_is_removed(command):
    post_and_delete("films.kgm")
    os.utime("films.kgm.sqlite-lock", (0, 0))
    os.truncate("films.kgm.sqlite", 0)
    assert "has been emptied" in command("recommend films.kgm --user u7", fails=True)
    assert "has been emptied" in command(f"{FIT} -o second.kgm", fails=True)
    with pytest.raises(StoreError, match="has been emptied"):
        km.Live("films.kgm")
    Path("films.kgm.sqlite").unlink()
    post_and_delete("films.kgm")
    Path("prepared.sqlite").touch()
    post_and_delete("films.kgm", "prepared.sqlite")


def test_a_loaded_model_does_not_answer_for_a_deleted_user(taste, tmp_path):
    taste.save(tmp_path / "films.kgm")
    gone = taste.users[int(taste.data.interactions.histories.lengths.argmax())]
    with km.Live(tmp_path / "films.kgm") as live:
        live.delete_user(gone)
    taste.save(tmp_path / "second.kgm")
    for name in ("films.kgm", "second.kgm"):
        model = km.load(tmp_path / name)
        assert set(taste.users) - set(model.users) == {gone}
    for verb, arguments in [
        (model.recommend, [[model.users[0], gone]]),
        (model.profile, [gone]),
        (model.explain, [gone, "fargo"]),
        (model.score, [[(gone, "fargo")]]),
    ]:
        with pytest.raises(km.UnknownIdError, match=gone):
            verb(*arguments)
    other = model.users[0]
    assert_frame_equal(model.recommend(other), taste.recommend(other))
    # Only `Live` takes the deleted user's events out of the trend.
    with km.Live(model, live.store.path) as again, km.Live(taste, live.store.path) as whole:
        assert_frame_equal(again.recommend(other), whole.recommend(other))


def test_loading_warns_of_a_store_that_may_be_the_models(tmp_path, caplog):
    km.Popularity().fit(dataset(simulated(0))).save(tmp_path / "films.kgm")
    post_and_delete(tmp_path / "films.kgm")
    km.Popularity().fit(dataset(simulated(1))).save(tmp_path / "second.kgm")
    assert "u7" in km.load(tmp_path / "second.kgm").users
    assert "Cannot tell" in caplog.text
    assert "u7" not in km.load(tmp_path / "second.kgm", store=tmp_path / "films.kgm.sqlite").users
