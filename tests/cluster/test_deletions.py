import shutil

import polars as pl

import kgmotif as km


def test_a_deleted_user_is_in_no_table(cluster, model_file, tmp_path, caplog):
    copy = shutil.copy(model_file, tmp_path)
    with km.Live(copy) as live:
        live.delete_user(7)
        live.add_events({"user": 8, "item": "later"})
    listed = pl.read_parquet(cluster.recommend(copy, tmp_path / "lists", k=1, reasons=False))
    assert set(km.load(copy).users) - set(listed["user"]) == {"7"}
    assert "7" not in pl.read_parquet(cluster.profiles(copy, tmp_path / "profiles"))["user"]
    assert "not its events" in caplog.text
