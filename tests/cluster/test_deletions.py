import shutil

import polars as pl
from polars.testing import assert_frame_equal

import kgmotif as km
from kgmotif.live.merging import without_deleted


def test_a_deleted_user_is_in_no_table(cluster, model_file, tmp_path, caplog):
    copy = shutil.copy(model_file, tmp_path)
    with km.Live(copy) as live:
        live.delete_user(7)
        live.add_events({"user": 8, "item": "later"})
    listed = pl.read_parquet(cluster.recommend(copy, tmp_path / "lists", k=1, reasons=False))
    assert set(km.load(model_file).users) - set(listed["user"]) == {"7"}
    assert "7" not in pl.read_parquet(cluster.profiles(copy, tmp_path / "profiles"))["user"]
    assert "not its events" in caplog.text


def test_a_refit_leaves_a_deleted_user_out(cluster, files, local, model_file, tmp_path):
    with km.Live(shutil.copy(model_file, tmp_path)) as live:
        live.delete_user(7)
    sources = {"graph": files / "facts.csv", "users": files / "users.csv"}
    data = cluster.read(interactions=files / "parts", **sources)
    cluster.fit(km.Taste(epochs=2, width=8), data, tmp_path / "second.kgm")
    fitted = km.load(tmp_path / "second.kgm").data
    expected = without_deleted(local, live.store.path)
    assert set(local.users.text) - set(fitted.users.text) == {"7"}
    assert_frame_equal(fitted.interactions.to_frame(), expected.interactions.to_frame())
    assert fitted.user_facts.by_user.values.tolist() == expected.user_facts.by_user.values.tolist()


def test_a_retired_item_is_in_no_list(cluster, model_file, tmp_path):
    copy = shutil.copy(model_file, tmp_path)
    with km.Live(copy) as live:
        best = live.recommend(7)["item"][0]
        live.retire_item(best)
    listed = pl.read_parquet(cluster.recommend(copy, tmp_path / "lists", k=1, reasons=False))
    assert "7" in listed["user"]
    assert best not in listed["item"]
